package flow

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// Value is 32 bits, as one lane sees them, in static single assignment form. Copies and spills are looked
// through, so equal pointers are equal values. Of a lane mask, only the low word is followed.
type Value struct {
	Op    Op
	Const uint32
	Inst  int    // that computes it, or -1
	Block int    // that holds Inst or the Phi, or -1
	Word  int    // of the instruction's result
	Name  string // of the instruction's operation

	place    place
	part     part
	expanded bool
	marks    uint8 // see trace
	args     []*Value
	same     *Value // what a Phi comes to: itself, unless all its arguments are one value

	// What has been worked out so far.
	id    uint64 // see identity
	sum   *Sum
	cycle cycleNode
}

// Op is how a Value comes from its arguments.
type Op uint8

// The operations. Those that cannot change a value from one turn of a loop to the next come first.
const (
	Const  Op = iota
	Entry     // what a register holds when the function starts
	Phi       // one of the arguments, by the path that the lane took
	Select    // the second argument where the third holds, else the first
	And
	Or
	Xor
	AndNot // a &^ b
	OrNot  // a | ^b
	Not
	Equal // of a pair of arguments for each word
	NotEqual
	Compare // any other comparison
	Flag    // the SCC that comes with the argument

	Add
	Sub
	Mul
	ShiftLeft
	ShiftRight
	Field     // bits of the first argument: where they start, and how many
	LaneCount // the second argument, plus the set bits of the first that stand for lower lanes
	OneLane   // what one lane holds of the argument
	Read      // from memory; the arguments add up to the address
	Other     // any other function of the arguments
	Opaque    // a clock, the result of a call, or whatever lies too far to follow

	copyOf
	programCounter
)

// IsComparison reports whether the value is the result of one.
func (v *Value) IsComparison() bool { return v.Op >= Equal && v.Op <= Compare }

// Is reports whether the value is a given constant.
func (v *Value) Is(constant uint32) bool { return v.Op == Const && v.Const == constant }

// IsEntry reports whether the value is what a register held when the function started.
func (v *Value) IsEntry(file isa.File, reg int) bool {
	p, _ := placeOf(isa.Operand{File: file, Reg: uint16(reg)})
	return v.Op == Entry && v.place == p
}

type values struct {
	prepared        bool
	written, merged []placeSet // for each block
	subtrees        []subtree  // likewise, once Dominates has been asked
	arena           []Value
	argsArena       []*Value
	depth           int

	leaves    map[leafKey]*Value
	farWrites map[farWrite][2]int // spares climbing a long chain of dominators twice
	// memos holds a list for each instruction: its results, and the Phis of the block that it leads.
	// A summary names the head of the list, from 1.
	memos []memo

	tracing int      // how many traces are under way
	traced  []*Value // that they have reached

	spins   []*Spin
	retries []Retry
	found   struct{ spins, retries bool }
}

// farWrite names a search for a place from the end of a block.
type farWrite struct {
	block int
	place place
}

type leafKey struct {
	op   uint32
	name uint32 // the constant, or the place
}

type memo struct {
	kind  memoKind
	place place
	next  int32
	value *Value
}

type memoKind uint8

const (
	resultMemo memoKind = iota
	phiMemo
	partialMemo
	addressMemo
)

// maxDepth bounds every recursion over values. What lies deeper is Opaque.
const maxDepth = 10000

func (s *values) reset() {
	if len(s.leaves) > 0 || s.leaves == nil {
		s.leaves = map[leafKey]*Value{}
	}
	*s = values{
		written: s.written, merged: s.merged, subtrees: s.subtrees[:0], leaves: s.leaves,
		arena: s.arena[:0], argsArena: s.argsArena[:0], memos: s.memos[:0], traced: s.traced[:0],
	}
}

func (s *values) newValue(v Value) *Value {
	if len(s.arena) == cap(s.arena) {
		s.arena = make([]Value, 0, max(256, 2*cap(s.arena)))
	}
	s.arena = append(s.arena, v)
	return &s.arena[len(s.arena)-1]
}

// newArgs returns an empty list with room for n values.
func (s *values) newArgs(n int) []*Value {
	if len(s.argsArena)+n > cap(s.argsArena) {
		s.argsArena = make([]*Value, 0, max(256, n, 2*cap(s.argsArena)))
	}
	start := len(s.argsArena)
	s.argsArena = s.argsArena[:start+n]
	return s.argsArena[start : start : start+n]
}

func (s *values) leaf(op Op, constant uint32, p place) *Value {
	key := leafKey{uint32(op), constant | uint32(p)}
	v := s.leaves[key]
	if v == nil {
		v = s.newValue(Value{Op: op, Const: constant, Inst: none, Block: none, place: p})
		s.leaves[key] = v
	}
	return v
}

func (s *values) constant(c uint32) *Value { return s.leaf(Const, c, 0) }
func (s *values) entry(p place) *Value     { return s.leaf(Entry, 0, p) }

func (f *Func) recall(i int, kind memoKind, p place) *Value {
	for k := f.summaries[i].memos; k != 0; k = f.memos[k-1].next {
		if m := &f.memos[k-1]; m.place == p && m.kind == kind {
			return m.value
		}
	}
	return nil
}

func (f *Func) remember(i int, kind memoKind, p place, v *Value) *Value {
	f.memos = append(f.memos, memo{kind, p, f.summaries[i].memos, v})
	f.summaries[i].memos = int32(len(f.memos))
	return v
}

// Operand returns one word of an operand as instruction i reads it.
func (f *Func) Operand(i int, o isa.Operand, word int) *Value {
	return f.simplified(f.operand(i, o, word))
}

// Result returns the first word of what instruction i puts in its destination, which must be a register.
func (f *Func) Result(i int) *Value {
	first, _ := placeOf(f.Insts[i].Dst[0])
	return f.simplified(f.result(i, first))
}

// Exec returns the lanes that run instruction i.
func (f *Func) Exec(i int) *Value { return f.before(i, isa.EXEC) }

// Args returns the values that v is computed from.
func (f *Func) Args(v *Value) []*Value {
	if !v.expanded {
		args := f.arguments(v)
		for k, arg := range args {
			args[k] = f.simplified(arg)
		}
		v.args, v.expanded = args, true
	}
	return v.args
}

// WithConstant splits a value that applies a commutative operation to a constant.
func (f *Func) WithConstant(v *Value, op Op) (other *Value, constant uint32, ok bool) {
	if v.Op == op {
		for k, arg := range f.Args(v)[:2] {
			if arg.Op == Const {
				return f.Args(v)[1-k], arg.Const, true
			}
		}
	}
	return nil, 0, false
}

// Trace visits the roots and, once each, the arguments of every value for which visit returns true.
func (f *Func) Trace(visit func(*Value) bool, roots ...*Value) {
	f.trace(func(v *Value) []*Value {
		if visit(v) {
			return f.Args(v)
		}
		return nil
	}, roots)
}

// trace visits the roots and, once each and nearest first, the values that visit returns.
// A visit may start a trace of its own, which marks values with another bit.
func (f *Func) trace(visit func(*Value) []*Value, roots []*Value) {
	mark, start := uint8(1)<<f.tracing, len(f.traced)
	f.tracing++
	for k, next := start, roots; ; k++ {
		for _, v := range next {
			if v.marks&mark == 0 {
				v.marks |= mark
				f.traced = append(f.traced, v)
			}
		}
		if k == len(f.traced) {
			break
		}
		next = visit(f.traced[k])
	}
	for _, v := range f.traced[start:] {
		v.marks &^= mark
	}
	f.traced = f.traced[:start]
	f.tracing--
}

// Depends reports whether any of the roots is computed, without passing through memory, from a value that matches.
func (f *Func) Depends(matches func(*Value) bool, roots ...*Value) (found bool) {
	f.Trace(func(v *Value) bool {
		found = found || matches(v)
		return !found && v.Op != Read
	}, roots...)
	return found
}

func (f *Func) before(i int, p place) *Value { return f.simplified(f.lookUp(f.BlockOf(i), i, p)) }

// operand is Operand, but may return a Phi that is not needed.
func (f *Func) operand(i int, o isa.Operand, word int) *Value {
	if p, ok := placeOf(o); ok {
		return f.lookUp(f.BlockOf(i), i, p+place(word))
	}
	switch {
	case o.IsConst():
		return f.constant(uint32(f.Insts[i].Value(o) >> (32 * word)))
	case o.File == isa.Special:
		return f.entry(special(o.Reg))
	}
	return f.constant(0)
}

// special is the place of a read-only source, such as the base of an aperture.
func special(reg uint16) place { return ^place(reg) }

// lookUp returns what p holds in block b just before instruction i, which may be the block's End.
func (f *Func) lookUp(b, i int, p place) *Value {
	writer, at := f.lastWrite(b, i, p)
	if at == none {
		return f.entry(p)
	}
	holder, kind := writer, partialMemo
	if writer == none {
		holder, kind = f.Blocks[at].First, phiMemo
	} else if !p.isVector() || !f.missesLanes(writer, i) {
		return f.result(writer, p)
	}
	if phi := f.recall(holder, kind, p); phi != nil {
		return phi
	}
	return f.remember(holder, kind, p, f.newValue(Value{Op: Phi, Inst: writer, Block: at, place: p}))
}

// lastWrite returns the instruction that gave p its value, and its block. There is only a block where several
// values merge, and neither where the function has not written p.
func (f *Func) lastWrite(b, i int, p place) (writer, block int) {
	f.prepare()
	const shortClimb, stride = 256, 61
	for steps := 0; ; steps++ {
		if steps > shortClimb && b%stride == 0 {
			key := farWrite{b, p}
			found, known := f.farWrites[key]
			if !known {
				if f.farWrites == nil {
					f.farWrites = map[farWrite][2]int{}
				}
				found[0], found[1] = f.lastWrite(b, i, p)
				f.farWrites[key] = found
			}
			return found[0], found[1]
		}
		if f.written[b].has(p) {
			for j := i - 1; j >= f.Blocks[b].First; j-- {
				if f.writesPlace(j, p) {
					return j, b
				}
			}
		}
		if f.merged[b].has(p) {
			return none, b
		}
		if b = f.Blocks[b].dominator; b == none {
			return none, none
		}
		i = f.Blocks[b].End
	}
}

// result returns what instruction i leaves in p.
func (f *Func) result(i int, p place) *Value {
	v := f.recall(i, resultMemo, p)
	if v == nil {
		if f.depth++; f.depth > maxDepth {
			v = f.newValue(Value{Op: Opaque, Inst: i, Block: f.BlockOf(i), place: p})
		} else {
			v = f.define(i, p)
		}
		f.depth--
		f.remember(i, resultMemo, p, v)
	}
	return v
}
