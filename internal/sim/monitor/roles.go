package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// rolesOfLoads finds the polls and the first guesses of a function.
func rolesOfLoads(f *flow.Func) map[int]Reason {
	roles := map[int]Reason{}
	for _, i := range f.Memory {
		for _, load := range guesses(f, i) {
			roles[load] = FirstGuess
		}
	}
	polls := pollsOfSleepers(f)
	for _, spin := range f.Spins() {
		for _, test := range spin.Tests {
			polls = append(polls, test.Reads...)
		}
	}
	for _, poll := range polls {
		for _, load := range turnsOf(f, poll) {
			roles[load] = Poll
		}
	}
	return roles
}

// guesses returns the loads of a compare-and-swap's own word that its expected value is computed from. In unoptimised
// code the swap is a call, which takes the pointer first.
func guesses(f *flow.Func, swap int) (loads []int) {
	var expected []*flow.Value
	isOfWord := func(load int) bool { return f.Overlap(load, swap) || f.MayAlias(load, swap) || f.MayAlias(swap, load) }
	switch op := f.Insts[swap].Op; {
	case op.Atomic == isa.AtomicCmpSwap:
		expected, _ = f.Swapped(swap)
	case op.Class == isa.Call && f.LoopOf(swap) != nil:
		argument := func(reg uint16) *flow.Value {
			return f.Operand(swap, isa.Operand{File: isa.Vector, Reg: reg, Count: 1}, 0)
		}
		expected, isOfWord = []*flow.Value{argument(2)}, func(load int) bool {
			bytes, ok := f.Address(load).Distance(f.Sum(argument(0)))
			return ok && bytes == 0 && swaps(f.Object, f.Callee(swap), wrappers)
		}
	}
	f.Trace(func(v *flow.Value) bool {
		if v.Op == flow.Read && isOfWord(v.Inst) {
			loads = append(loads, v.Inst)
		}
		return v.Op != flow.Read
	}, expected...)
	// A swap that returns nothing tells nobody whether the guess was right, so nothing else may rely on it.
	if in := &f.Insts[swap]; len(loads) > 0 && in.Op.Class == isa.Atomic && !in.Returns() {
		loads = slices.DeleteFunc(loads, func(load int) bool { return isStored(f, load) })
	}
	return loads
}

// isStored reports whether the data or the address of a store is computed from a load.
func isStored(f *flow.Func, load int) (found bool) {
	var operands []*flow.Value
	for _, i := range f.Memory {
		if in := &f.Insts[i]; in.Op.Class == isa.Store {
			for word := range int(in.Data().Count) {
				operands = append(operands, f.Operand(i, in.Data(), word))
			}
			operands = append(operands, f.Operand(i, in.Address(), 0))
		}
	}
	f.Trace(func(v *flow.Value) bool {
		found = found || v.Op == flow.Read && v.Inst == load
		return v.Op != flow.Read
	}, operands...)
	return found
}

// wrappers is how many functions may lie around a compare-and-swap.
const wrappers = 3

// swaps reports whether a function, which may be nil, reaches a compare-and-swap within some depth of calls.
func swaps(o *codeobj.Object, function *codeobj.Function, depth int) bool {
	if function == nil || depth == 0 {
		return false
	}
	f := flow.New(o, function)
	return slices.ContainsFunc(f.Memory, func(i int) bool { return f.Insts[i].Op.Atomic == isa.AtomicCmpSwap }) ||
		slices.ContainsFunc(f.Calls(), func(i int) bool { return swaps(o, f.Callee(i), depth-1) })
}

// turnsOf returns a poll, and the copies of it that a compiler puts before the loop.
func turnsOf(f *flow.Func, poll int) []int {
	earlier := f.Memory[:max(0, slices.Index(f.Memory, poll))]
	const nearby = 8 // accesses and fences
	loads := []int{poll}
	for _, i := range earlier[max(0, len(earlier)-nearby):] {
		if f.Insts[i].Op.Class == isa.Load && f.Dominates(i, poll) && f.Overlap(i, poll) {
			loads = append(loads, i)
		}
	}
	return loads
}

// volatileUpdates returns the load of each `*p += x` on a volatile. Its scope does not make the update atomic.
func volatileUpdates(f *flow.Func) (loads []int) {
	for _, store := range f.Memory {
		if f.Insts[store].Op.Class != isa.Store || !isVolatile(f, store) {
			continue
		}
		f.Trace(func(v *flow.Value) bool {
			if v.Op == flow.Read && f.Straight(v.Inst, store) && f.Overlap(v.Inst, store) && isVolatile(f, v.Inst) {
				loads = append(loads, v.Inst)
			}
			return v.Op != flow.Read && v.Block == f.BlockOf(store)
		}, f.Operand(store, f.Insts[store].Data(), 0))
	}
	return loads
}

// isVolatile tells a load or a store to global memory that the source does not make atomic. Without source, the wait that
// follows every volatile access shows that.
func isVolatile(f *flow.Func, i int) bool {
	op := f.Insts[i].Op
	if op.Class == isa.Atomic || op.Space != isa.Global && op.Space != isa.Flat || f.Access(i).Nontemporal {
		return false
	}
	if scope, known := scopeInSource(f, i); known {
		return scope == access.Wave
	}
	next := slices.IndexFunc(f.Insts[i+1:], func(in isa.Inst) bool { return in.Op.Class != isa.Nop })
	if next < 0 {
		return false
	}
	limit, named := f.Access(i + 1 + next).Waits.Limit(f.Access(i).Counter)
	return named && limit == 0
}
