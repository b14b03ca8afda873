package monitor

import (
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// Intent says whether an access is deliberate: meant to meet the accesses of other threads in any order.
type Intent struct {
	Reason Reason
	// Scope holds those towards whom the access is deliberate. It is access.Wave for one that is not.
	Scope access.Scope
	// Unmarked is set for a store that may be atomic for all that shows: there is no source, and the target has no
	// mark for it. It counts as deliberate if deliberate loads read the word.
	Unmarked bool
	// Awaited is set for a load that a loop waits on, whatever its reason.
	Awaited bool
	// Updates is set for the load of a volatile update.
	Updates bool
}

// Reason is what makes an access deliberate.
type Reason uint8

// The reasons.
const (
	Plain      Reason = iota
	Atomic            // a read-modify-write, or what the source marks atomic
	Marked            // a scope or a nontemporal mark in the instruction
	Poll              // a load that a loop waits on
	FirstGuess        // a load that gives a compare-and-swap the value to expect
)

// Towards reports whether the access is deliberate towards another wave. The scope is the narrowest that holds both.
func (i Intent) Towards(scope access.Scope) bool { return i.Reason != Plain && i.Scope >= scope }

// widen keeps the reason that reaches furthest, and the earlier of two that reach as far.
func (i *Intent) widen(reason Reason, scope access.Scope) {
	if scope > i.Scope {
		*i = Intent{Reason: reason, Scope: scope}
	}
}

// Intents works out the intent of each access when it is first asked for one in the same function. The zero value is
// ready for use, from any number of goroutines.
type Intents struct {
	functions sync.Map // *codeobj.Function to func() map[uint64]intentBySpace
}

// intentBySpace is needed because the lanes of a flat access may go to either.
type intentBySpace struct{ global, lds Intent }

// Of returns the intent of the instruction at one of the object's own addresses, for its lanes in LDS or for the others.
func (s *Intents) Of(o *codeobj.Object, address uint64, lds bool) Intent {
	function := o.FunctionAt(address)
	if function == nil {
		return Intent{}
	}
	table, ok := s.functions.Load(function)
	if !ok {
		table, _ = s.functions.LoadOrStore(function, sync.OnceValue(func() map[uint64]intentBySpace { return intentsOf(flow.New(o, function)) }))
	}
	intent := table.(func() map[uint64]intentBySpace)()[address]
	if lds {
		return intent.lds
	}
	return intent.global
}

func intentsOf(f *flow.Func) map[uint64]intentBySpace {
	roles := rolesOfLoads(f)
	intents := map[uint64]intentBySpace{}
	for _, i := range f.Memory {
		if f.Insts[i].Op.IsAccess() {
			intents[f.Insts[i].Addr] = intentBySpace{intentOf(f, i, roles[i], false), intentOf(f, i, roles[i], true)}
		}
	}
	for _, load := range volatileUpdates(f) {
		if roles[load] == Plain {
			intents[f.Insts[load].Addr] = intentBySpace{global: Intent{Updates: true}}
		}
	}
	for i := range f.Insts {
		// This runs as atomics, at the addresses within it.
		for in, at := &f.Insts[i], f.Insts[i].Addr; in.Op.Name == "ds_gws_barrier" && at < in.Next(); at++ {
			intents[at] = intentBySpace{global: Intent{Reason: Atomic, Scope: access.System}}
		}
	}
	return intents
}

func intentOf(f *flow.Func, i int, role Reason, lds bool) (intent Intent) {
	in, a := &f.Insts[i], f.Access(i)
	scope, known := scopeInSource(f, i)
	intent.widen(Atomic, scope)
	switch {
	case in.Op.Class == isa.Atomic:
		intent.widen(Atomic, max(a.Stated, access.Workgroup))
	// LDS has no caches, so there the bits of a flat access only hint at the source: an atomic, or else a volatile.
	case !lds || !known && (a.Scope <= access.Workgroup || !isVolatile(f, i)):
		intent.widen(Marked, markedScope(f.Target, in, a))
	}
	if role != Plain && intent.Reason == Plain {
		intent.widen(role, access.System)
	}
	// Another GPU's write can hide from such a poll only in L2, and then the loop stalls. RCCL polls uncached memory so.
	if intent.Awaited = role == Poll; intent.Awaited && intent.Scope == access.Agent {
		intent.Scope = access.System
	}
	intent.Unmarked = intent.Reason == Plain && in.Op.Class == isa.Store && !known && (lds || !marksStores(f.Target))
	return intent
}

// scopeInSource returns the scope at which the source makes an access atomic, and whether it is known to say no more.
func scopeInSource(f *flow.Func, i int) (scope access.Scope, known bool) {
	in := &f.Insts[i]
	isAtomic := func(o codeobj.Operation) bool { return o.Order != codeobj.NotAtomic && implements(in.Op.Class, o.Kind) }
	isOrdinary := func(o codeobj.Operation) bool { return o.Order == codeobj.NotAtomic && implements(in.Op.Class, o.Kind) }
	isAssembly := func(o codeobj.Operation) bool { return o.Kind == codeobj.InlineAssembly }
	position := positionInClause(f, i)
	operations, placed := f.Object.OperationsAt(in.Addr, position == 1)
	// Where an atomic shares its place with an ordinary access, as in a macro, only the machine code can tell them apart.
	if !placed || position > 1 || slices.ContainsFunc(operations, isAtomic) && slices.ContainsFunc(operations, isOrdinary) {
		operations, known = f.Object.OperationsIn(f.Source)
		return access.Wave, known && !slices.ContainsFunc(operations, isAtomic) && !slices.ContainsFunc(operations, isAssembly)
	}
	for _, operation := range operations {
		if isAtomic(operation) {
			scope = max(scope, operation.Scope)
		}
	}
	return scope, !slices.ContainsFunc(operations, isAssembly)
}

// positionInClause counts from 1, and is 0 outside any s_clause. All of a clause get the place of the first that has one.
func positionInClause(f *flow.Func, i int) int {
	const longest = 64
	for start := i - 1; start >= max(0, i-longest); start-- {
		if in := &f.Insts[start]; in.Op.Name == "s_clause" && i-start-1 <= int(in.Imm())%longest {
			return i - start
		}
	}
	return 0
}

// implements reports whether an instruction can be part of an operation. An update may be a loop that starts with a load.
func implements(class isa.Class, kind codeobj.OperationKind) bool {
	return kind == codeobj.Update && class != isa.Store || kind == codeobj.Load && class == isa.Load || kind == codeobj.Store && class == isa.Store
}

func marksStores(t *target.Target) bool { return t.Family == target.GFX942 || t.Family >= target.GFX12 }

// markedScope is the scope that the bits of a load or a store give it.
func markedScope(t *target.Target, in *isa.Inst, a access.Access) access.Scope {
	switch {
	case a.Nontemporal:
		return access.System
	case in.Op.Unit == isa.ScalarMemory && a.Hits&access.ScalarCache == 0:
		return max(a.Scope, access.Agent)
	case in.Op.Space == isa.LDS, in.Op.Class == isa.Store && !marksStores(t):
		return access.Wave
	}
	return a.Scope
}
