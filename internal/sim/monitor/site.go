package monitor

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// site is an instruction, for its lanes in LDS or for the others.
type site struct {
	siteKey
	id     uint32
	object *codeobj.Object
	intent Intent
	// line is shared by the sites that are judged and reported as one: those of one class on one source line.
	line func() string
	// polled is set for an unmarked store once a deliberate load has read its word.
	polled atomic.Bool
}

type siteKey struct {
	instr *wave.Instr
	lds   bool
}

// scope holds those towards whom the site is deliberate.
func (s *site) scope() access.Scope {
	if s.intent.Unmarked && s.polled.Load() {
		return access.System
	}
	return s.intent.Scope
}

// sites numbers the instructions that have run, from 1.
type sites struct {
	intents Intents

	mutex sync.Mutex
	byKey map[siteKey]*site
	byID  []*site
}

func (s *sites) of(o *codeobj.Object, key siteKey) *site {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if known := s.byKey[key]; known != nil {
		return known
	}
	if s.byKey == nil {
		s.byKey, s.byID = map[siteKey]*site{}, []*site{nil}
	}
	found := &site{siteKey: key, id: uint32(len(s.byID)), object: o, intent: s.intents.Of(o, key.instr.Addr, key.lds)}
	found.line = sync.OnceValue(func() string {
		// One line of a template or a helper is many things, so its function is part of the name.
		at, function := o.Location(key.instr.Addr), o.FunctionAt(key.instr.Addr)
		if at.File == "" {
			return fmt.Sprintf("%p %x %t", o, key.instr.Addr, key.lds)
		}
		return fmt.Sprintf("%p %s:%d %t", function, at.File, at.Line, key.lds)
	})
	s.byKey[key], s.byID = found, append(s.byID, found)
	return found
}

// at returns the site of a stamp, or nil for that of a copy or a fill.
func (s *sites) at(a stamp) *site {
	if a.traits < 1<<traitBits {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.byID[a.traits>>traitBits]
}

// stamp is one access. Waves are numbered from 1, in the order of their dispatches; a copy or a fill has a number too.
type stamp struct {
	wave   uint32
	count  uint32 // which of the wave's instructions on its counter it is
	traits traits
}

func (a stamp) isBy(s *site) bool { return s != nil && uint32(a.traits>>traitBits) == s.id }

// traits holds what ordering an access depends on, below the number of its site.
type traits uint32

const counterMask traits = 7

const (
	scopeShift = 3 // two bits: towards whom it is deliberate
	traitBits  = 12
)

const (
	writes traits = 1 << (5 + iota)
	staysInDie
	staysInDevice
	unmarked
	valueKept // the page holds what it wrote, which memory may not yet
	repeats   // an unordered write had left the same value
	intoLDS   // it is the LDS side of a load into LDS
)

func (t traits) has(some traits) bool     { return t&some != 0 }
func (t traits) counter() access.Counter  { return access.Counter(t & counterMask) }
func (t traits) scope() access.Scope      { return access.Scope(t >> scopeShift & 3) }
func (t traits) throughVectorQueue() bool { return !t.has(intoLDS) && isVectorCounter(t.counter()) }
func isVectorCounter(c access.Counter) bool {
	return c != access.LDSCounter && c != access.ScalarCounter
}

// counterOf gives scalar loads their own counter on every target, since they complete in no order.
func counterOf(in *wave.Instr) access.Counter {
	if in.Access.Unordered || in.Op.Unit == isa.ScalarMemory {
		return access.ScalarCounter
	}
	return in.Access.Counter
}
