package flow

import "github.com/wavecheck/wavecheck/internal/isa"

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
	args     []*Value
	expanded bool
	same     *Value // what a Phi comes to: itself, unless all its arguments are one value
	id       uint64 // see identity
	sum      *Sum
	bound    uint32 // 0 until asked for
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
	known           map[valueKey]*Value
	arena           []Value
	depth           int

	spins   []*Spin
	retries []Retry
	found   struct{ spins, retries bool }
}

type valueKey struct {
	kind  keyKind
	at    int32
	place place
}

type keyKind uint32

const (
	constantKey keyKind = iota
	entryKey
	phiKey
	resultKey
	partialKey
)

// maxDepth bounds every recursion over values. What lies deeper is Opaque.
const maxDepth = 10000

func (s *values) reset() {
	const worthKeeping = 1024 // clearing a map costs as much as its largest size
	if s.known == nil || len(s.known) > worthKeeping {
		s.known = map[valueKey]*Value{}
	}
	clear(s.known)
	*s = values{written: s.written, merged: s.merged, known: s.known, arena: s.arena[:0]}
}

func (s *values) newValue(v Value) *Value {
	if len(s.arena) == cap(s.arena) {
		s.arena = make([]Value, 0, max(256, 2*cap(s.arena)))
	}
	s.arena = append(s.arena, v)
	return &s.arena[len(s.arena)-1]
}

func (s *values) intern(key valueKey, v Value) *Value {
	found := s.known[key]
	if found == nil {
		found = s.newValue(v)
		s.known[key] = found
	}
	return found
}

func (s *values) constant(c uint32) *Value {
	return s.intern(valueKey{constantKey, 0, place(c)}, Value{Op: Const, Const: c, Inst: none, Block: none})
}

func (s *values) entry(p place) *Value {
	return s.intern(valueKey{entryKey, 0, p}, Value{Op: Entry, Inst: none, Block: none, place: p})
}

// Operand returns one word of an operand as instruction i reads it.
func (f *Func) Operand(i int, o isa.Operand, word int) *Value {
	return f.simplified(f.operand(i, o, word))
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

// Trace visits the roots and, once each, the arguments of every value for which visit returns true.
func (f *Func) Trace(visit func(*Value) bool, roots ...*Value) {
	f.trace(func(v *Value) []*Value {
		if visit(v) {
			return f.Args(v)
		}
		return nil
	}, roots)
}

// trace visits the roots and, once each, the values that visit returns.
func (f *Func) trace(visit func(*Value) []*Value, roots []*Value) {
	seen := map[*Value]bool{}
	for pending := append(make([]*Value, 0, 16), roots...); len(pending) > 0; {
		v := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; !seen[v] {
			seen[v] = true
			pending = append(pending, visit(v)...)
		}
	}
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
	switch {
	case at == none:
		return f.entry(p)
	case writer == none:
		return f.intern(valueKey{phiKey, int32(at), p}, Value{Op: Phi, Inst: none, Block: at, place: p})
	case p.isVector() && f.missesLanes(writer, i):
		return f.intern(valueKey{partialKey, int32(writer), p}, Value{Op: Phi, Inst: writer, Block: at, place: p})
	}
	return f.result(writer, p)
}

// lastWrite returns the instruction that gave p its value, and its block. There is only a block where several
// values merge, and neither where the function has not written p.
func (f *Func) lastWrite(b, i int, p place) (writer, block int) {
	f.prepare()
	for {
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
	key := valueKey{resultKey, int32(i), p}
	v := f.known[key]
	if v == nil {
		if f.depth++; f.depth > maxDepth {
			v = f.newValue(Value{Op: Opaque, Inst: i, Block: f.BlockOf(i), place: p})
		} else {
			v = f.define(i, p)
		}
		f.depth--
		f.known[key] = v
	}
	return v
}
