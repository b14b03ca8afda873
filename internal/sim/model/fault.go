package model

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Unsupported is the kind of a fault that is the model's, not the program's.
const Unsupported finding.Kind = "unsupported"

// Fault is a failure that one step shows.
type Fault struct {
	Kind  finding.Kind
	Actor Actor
	Instr *wave.Instr
	Wave  *wave.Wave // the registers of the wave that failed
	What  string     // what was unsupported, or wrong with an access

	Load        *wave.Instr          // of a wait hazard: the load that no wait had covered
	TooSoon     *wave.WaitStateError // of missing wait states
	Addr        uint64               // of a bad access to global memory
	Global      bool                 // whether Addr is set
	PastLDS     bool                 // whether the access lies past the LDS of its workgroup
	Expectation *plan.Expectation    // the result that was wrong; such a fault has no wave
}

// fail stops a wave for good.
func (st *Stepper) fail(g *Group, w *Wavefront, in *wave.Instr, f *Fault) {
	w.status = failed
	st.state.activity.Global++
	if st.state.Fault == nil {
		f.Actor, f.Instr, f.Wave = ActorOf(g, w), in, w.Registers
		st.state.Fault = f
		st.emit(g, w, Event{Kind: Failed, Instr: in})
	}
}

// DismissFault lets the waves that have failed try their instruction again. The state must be one that runs in place.
func (s *State) DismissFault() {
	s.Fault = nil
	for _, g := range s.Workgroups {
		for _, w := range g.Waves {
			if w.status == failed {
				w.status = yielded
			}
		}
	}
}

func faultOf(err error) *Fault {
	if fault, ok := errors.AsType[*wave.FaultError](err); ok {
		return &Fault{Kind: finding.BadAccess, What: fault.What}
	}
	if tooSoon, ok := errors.AsType[*wave.WaitStateError](err); ok {
		return &Fault{Kind: finding.WaitState, TooSoon: tooSoon}
	}
	if unsupported, ok := errors.AsType[*wave.UnsupportedError](err); ok {
		return &Fault{Kind: Unsupported, What: unsupported.What}
	}
	return &Fault{Kind: Unsupported, What: err.Error()}
}

// ldsGranule is how far past the stated size a load that the compiler has widened can reach.
const ldsGranule = 16

func checkLDS(k *Kernel, r *wave.Request) *Fault {
	limit := uint64(roundUp(k.LDSBytes, 4))
	if r.Instr.Op.Class == isa.Load {
		limit = uint64(roundUp(k.LDSBytes, ldsGranule))
	}
	if r.IsPlain() && r.End <= limit {
		return nil
	}
	check := func(lane int, offset uint64) *Fault {
		if offset+uint64(r.LDSBytes()) > limit {
			what := fmt.Sprintf("lane %d reaches %d bytes at offset %d of LDS, which has %d bytes", lane, r.LDSBytes(), offset, k.LDSBytes)
			return &Fault{Kind: finding.BadAccess, What: what, PastLDS: true}
		}
		if isMisalignedAtomic(r, offset) {
			return &Fault{Kind: finding.BadAccess, What: fmt.Sprintf("lane %d has a misaligned atomic at offset %d of LDS", lane, offset)}
		}
		return nil
	}
	for offset, lane := range ldsOffsets(r) {
		if fault := check(lane, offset); fault != nil {
			return fault
		}
	}
	return nil
}

func isMisalignedAtomic(r *wave.Request, addr uint64) bool {
	return r.Instr.Op.Class == isa.Atomic && addr%uint64(r.Bytes) != 0
}

// checkGlobal also returns the allocation that holds every lane's bytes, if one does. It sends the lanes
// that use a mapping to the memory behind it.
func (m *Machine) checkGlobal(d *plan.Dispatch, r *wave.Request) (*memory.Allocation, *Fault) {
	whole, fault := m.checkBounds(d, r)
	if fault != nil {
		return nil, fault
	}
	if lane, left := r.Overrun(); left != nil {
		what := fmt.Sprintf("lane %d's %d bytes are outside %s", lane, r.BytesOf(lane), left.SourceName())
		return nil, &Fault{Kind: finding.BadAccess, What: what, Addr: r.Addr[0][lane], Global: true}
	}
	if whole == nil && m.Memory.HasMappings() || whole != nil && whole.Backing != nil {
		r.Translate(func(addr uint64) uint64 {
			to, _ := m.Memory.Translate(addr, 1)
			return to
		})
		if whole != nil {
			whole = whole.Backing
		}
	}
	return whole, nil
}

func (m *Machine) checkBounds(d *plan.Dispatch, r *wave.Request) (*memory.Allocation, *Fault) {
	writes := r.Instr.Op.Class != isa.Load
	a := m.Memory.Find(r.Low)
	if a != nil && r.IsPlain() && r.Within(a.Base, len(a.Bytes)) && d.Reaches(a, writes) && !(writes && a.ReadOnly) {
		return a, nil
	}
	a = nil
	lookups := 0
	for lane := range members(r.Global) {
		addr, size := r.Addr[0][lane], uint64(r.BytesOf(lane))
		problem := ""
		if a == nil || !a.Holds(addr, size) {
			lookups++
			if a = m.Memory.Find(addr); a == nil || !a.Holds(addr, size) {
				lookups++
				a = m.widenedAccess(r, addr)
			}
		}
		switch {
		case a == nil:
			problem = "out of bounds"
		case !a.HeldBy(d.Process):
			problem = "in another process's memory"
		case a.Bars(d.Device, writes):
			problem = "in memory that this GPU has no access to"
		case writes && a.ReadOnly:
			problem = "in read-only memory"
		case isMisalignedAtomic(r, addr):
			problem = "misaligned for an atomic"
		}
		if problem != "" {
			what := fmt.Sprintf("lane %d's %d bytes are %s", lane, size, problem)
			return nil, &Fault{Kind: finding.BadAccess, What: what, Addr: addr, Global: true}
		}
	}
	if lookups == 1 {
		return a, nil
	}
	return nil, nil
}

// widenedAccess returns the allocation that an access was meant for, if the compiler may have widened it:
// a load up to its alignment, and an access to part of a word to that word.
func (m *Machine) widenedAccess(r *wave.Request, addr uint64) *memory.Allocation {
	class := r.Instr.Op.Class
	switch overlapping := m.Memory.Overlapping(addr, r.Bytes); {
	case class == isa.Store || len(overlapping) == 0 || addr%(1<<bits.Len(uint(r.Bytes-1))) != 0:
		return nil
	case r.Bytes == 4 || class == isa.Load && overlapping[0].Base <= addr:
		return overlapping[0]
	}
	return nil
}
