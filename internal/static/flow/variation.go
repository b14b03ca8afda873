package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Variation says what can make a value differ from one turn of a loop to the next.
type Variation uint8

// The variations. A value has the greatest of those of its sources.
const (
	Invariant Variation = iota
	Polled              // only another writer: it comes from reading the same addresses again
	Advancing           // the loop itself, through a counter, a pointer, a clock or its own writes
)

// cycleNode is a value's place in Tarjan's search for the cycles of the loop that last asked about it.
type cycleNode struct {
	loop       *Loop
	index, low int32
	Variation
	onStack bool
}

// Variation says how v varies between the turns of l.
func (f *Func) Variation(l *Loop, v *Value) Variation {
	if !f.Contains(l, v.Block) {
		return Invariant
	}
	if v.cycle.loop != l {
		search := cycleSearch{Func: f, loop: l, stack: make([]*Value, 0, 16)}
		search.visit(v)
	}
	return v.cycle.Variation
}

// AddressVariation says how the address of access i varies between the turns of l.
func (f *Func) AddressVariation(l *Loop, i int) Variation {
	worst := Invariant
	for _, o := range addressOperands(&f.Insts[i]) {
		if worst != Advancing && f.mayWrite(l, o) {
			worst = max(worst, f.Variation(l, f.Operand(i, o, 0)))
		}
	}
	return worst
}

// mayMove reports whether a loop may write a register of the address of access i.
func (f *Func) mayMove(l *Loop, i int) bool {
	operands := addressOperands(&f.Insts[i])
	return slices.ContainsFunc(operands[:], func(o isa.Operand) bool { return f.mayWrite(l, o) })
}

// mayWrite spares a search for a value far before the loop.
func (f *Func) mayWrite(l *Loop, o isa.Operand) bool {
	f.prepare()
	p, ok := placeOf(o)
	return ok && f.merged[l.Header].has(p)
}

type cycleSearch struct {
	*Func
	loop  *Loop
	stack []*Value
}

func (s *cycleSearch) visit(v *Value) {
	base, node := len(s.stack), &v.cycle
	*node = cycleNode{loop: s.loop, index: int32(base), low: int32(base), onStack: true}
	s.stack = append(s.stack, v)
	var inputs []*Value
	if s.depth++; s.depth > maxDepth || v.Op == Opaque || v.Op == Read && s.Accumulates(v.Inst) || s.countsToTwo(s.loop, v) {
		node.Variation = Advancing
	} else if v.Op != Read || s.mayMove(s.loop, v.Inst) {
		inputs = s.inputs(v)
	}
	for _, arg := range inputs {
		if node.Variation == Advancing {
			break
		}
		if !s.Contains(s.loop, arg.Block) {
			continue
		}
		next := &arg.cycle
		if next.loop != s.loop {
			s.visit(arg)
		}
		if next.onStack {
			node.low = min(node.low, next.low)
		}
		node.Variation = max(node.Variation, next.Variation)
	}
	if v.Op == Read && node.Variation != Advancing {
		node.Variation = s.rereading(v.Inst)
	}
	s.depth--
	if node.low == node.index {
		s.closeCycle(base)
	}
}

// countsToTwo reports whether v is one constant in the first turn of a loop and another from then on.
// That is all that a compiler leaves of the counter of a loop of two turns.
func (f *Func) countsToTwo(l *Loop, v *Value) bool {
	if v.Op != Phi || v.Inst != none || v.Block != l.Header {
		return false
	}
	args := f.Args(v)
	return len(args) == 2 && args[0].Op == Const && args[1].Op == Const && args[0] != args[1]
}

// inputs are the arguments of v, and for a choice among invariants, what makes the choice.
func (s *cycleSearch) inputs(v *Value) []*Value {
	args := s.Args(v)
	switch {
	case v.Op == OneLane && !s.Uniform(args[0]):
		return append(slices.Clip(args), s.Exec(v.Inst))
	case v.Op == Phi && !slices.ContainsFunc(args, func(arg *Value) bool { return s.Contains(s.loop, arg.Block) }):
		return s.Choosers(v)
	case v.Op >= And && v.Op <= OrNot && v.place != isa.EXEC: // to a lane that is running, EXEC is simply true
		return slices.DeleteFunc(slices.Clone(args), func(arg *Value) bool { return arg.place == isa.EXEC && arg.Op == Phi })
	}
	return args
}

// closeCycle gives one variation to the values from base up. They advance if they compute, turn after turn,
// on their own results; a cycle that only passes flags and masks along does not.
func (s *cycleSearch) closeCycle(base int) {
	members := s.stack[base:]
	s.stack = s.stack[:base]
	worst, computes, carried := Invariant, false, false
	for _, v := range members {
		worst = max(worst, v.cycle.Variation)
		computes = computes || len(members) > 1 && s.computes(v)
		carried = carried || v.Op == Phi && v.Inst == none && v.Block == s.loop.Header
	}
	if computes && carried {
		worst = Advancing
	}
	for _, v := range members {
		v.cycle.Variation, v.cycle.onStack = worst, false
	}
}

// computes reports whether v is arithmetic on data, and not on truth values.
func (f *Func) computes(v *Value) bool {
	if !v.place.isVector() || v.Op == Read {
		return v.Op >= Add
	}
	return (v.Op >= Add || v.Op == Xor) && slices.ContainsFunc(f.Args(v), func(arg *Value) bool { return !f.isTruth(arg, 0) })
}

// rereading says how the result of read i varies, given that it does not accumulate and its address does not advance.
func (s *cycleSearch) rereading(i int) Variation {
	if s.Insts[i].Op.Class == isa.Atomic {
		return Polled
	}
	isLDS := s.Insts[i].Op.Space == isa.LDS
	for _, w := range s.WritesIn(s.loop) {
		// A load may spin beside the atomic that tries to take what it waits for.
		if isLDS == (s.Insts[w].Op.Space == isa.LDS) && (!s.Insts[w].Returns() || s.Accumulates(w)) && s.Overlap(i, w) {
			return Advancing
		}
	}
	return Polled
}

// Accumulates reports whether instruction i is an atomic that changes memory each time.
func (f *Func) Accumulates(i int) bool {
	switch in := &f.Insts[i]; in.Op.Atomic {
	case isa.NoAtomic, isa.AtomicSwap, isa.AtomicCmpSwap, isa.AtomicAnd, isa.AtomicOr, isa.AtomicMin, isa.AtomicMax, isa.AtomicMaskOr:
		return false
	case isa.AtomicAdd, isa.AtomicSub, isa.AtomicXor:
		return !f.Operand(i, in.Data(), 0).Is(0)
	}
	return true
}

// WritesIn returns the instructions of a loop for which Writes holds.
func (f *Func) WritesIn(l *Loop) []int {
	if l.writes == nil {
		l.writes = []int{}
		for i := range f.Body(l) {
			if f.Writes(i) {
				l.writes = append(l.writes, i)
			}
		}
	}
	return l.writes
}
