package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Address returns the low word of the address that instruction i accesses.
func (f *Func) Address(i int) Sum {
	address := f.recall(i, addressMemo, 0)
	if address == nil {
		in := &f.Insts[i]
		sum, scale := Sum{Const: uint32(in.Offset)}, uint32(1)
		if in.Has(isa.ScaleOffset) {
			scale = uint32(in.Op.Bytes)
		}
		sum = sum.plus(f.Sum(f.Operand(i, in.Base(), 0)), 1).
			plus(f.Sum(f.Operand(i, in.Address(), 0)), scale).
			plus(f.Sum(f.Operand(i, in.ScalarOffset(), 0)), scale)
		address = f.remember(i, addressMemo, 0, f.newValue(Value{sum: &sum}))
	}
	return *address.sum
}

// InLDS reports whether access i certainly goes to LDS.
func (f *Func) InLDS(i int) bool {
	in := &f.Insts[i]
	if in.Op.Space != isa.Flat {
		return in.Op.Space == isa.LDS
	}
	const nearby = 32
	steps, found := 0, false
	f.Trace(func(v *Value) bool {
		steps++
		found = found || v.Op == Entry && v.place == special(isa.SharedBase)
		return !found && steps < nearby && v.Op != Read && !v.IsComparison()
	}, f.aperture(i))
	return found
}

// PointsToStack reports whether access i is a flat one that goes to the lane's own stack, as most do at -O0.
func (f *Func) PointsToStack(i int) bool {
	if f.Insts[i].Op.Space != isa.Flat {
		return false
	}
	high := f.aperture(i)
	if high.Op == Select && f.Args(high)[0].Is(0) { // the cast keeps a null pointer null
		high = f.Args(high)[1]
	} else if high.Op == Select && f.Args(high)[1].Is(0) {
		high = f.Args(high)[0]
	}
	return high.Op == Entry && high.place == special(isa.PrivateBase)
}

// aperture returns the high word of a flat access's pointer.
func (f *Func) aperture(i int) *Value {
	pointer := f.Insts[i].Address()
	if pointer.Count < 2 {
		pointer = f.Insts[i].Base()
	}
	return f.Operand(i, pointer, 1)
}

// Distance returns how many bytes access i lies after access j, if that is a constant.
func (f *Func) Distance(i, j int) (bytes int, ok bool) {
	bytes, ok = f.Address(i).Distance(f.Address(j))
	return bytes, ok && f.shareSpace(i, j)
}

func (f *Func) shareSpace(i, j int) bool {
	a, b := f.Insts[i].Op.Space, f.Insts[j].Op.Space
	return (a == isa.LDS) == (b == isa.LDS) || f.InLDS(i) && f.InLDS(j)
}

// Overlap reports whether, in any one lane, two accesses certainly share a byte.
func (f *Func) Overlap(i, j int) bool {
	bytes, ok := f.Distance(i, j)
	return ok && bytes < int(f.Insts[j].Op.Bytes) && -bytes < int(f.Insts[i].Op.Bytes)
}

// MayAlias reports whether access i starts where j does if a choice in its address falls one way,
// or is a part of the word that j has rounded its address down to.
func (f *Func) MayAlias(i, j int) bool {
	address, other := f.Address(i), f.Address(j)
	same := func(a, b Sum) bool {
		bytes, ok := a.Distance(b)
		return ok && bytes == 0 && f.shareSpace(i, j)
	}
	for _, t := range address.Terms {
		if t.Value.Op == Phi && slices.ContainsFunc(f.Args(t.Value), func(arg *Value) bool { return same(address.replace(t, f.Sum(arg)), other) }) {
			return true
		}
	}
	const wholeWords = ^uint32(3)
	return slices.ContainsFunc(other.Terms, func(t Term) bool {
		exact, mask, ok := f.WithConstant(t.Value, And)
		return ok && mask == wholeWords && same(address, other.replace(t, f.Sum(exact)))
	})
}

// Related reports whether two accesses go through one pointer or into one variable, and may share a byte.
func (f *Func) Related(i, j int) bool {
	if _, known := f.Distance(i, j); known || !f.shareSpace(i, j) {
		return f.Overlap(i, j)
	}
	if variable := f.Variable(i); variable != nil {
		return variable == f.Variable(j)
	}
	others := f.Pointers(j)
	return slices.ContainsFunc(f.Pointers(i), func(p *Value) bool {
		return slices.ContainsFunc(others, func(q *Value) bool { return f.Same(p, q) })
	})
}

// Pointers returns the arguments and loaded values that access i may take as its base, however a loop advances it.
func (f *Func) Pointers(i int) (pointers []*Value) {
	f.eachBase(i, func(s Sum) {
		for _, t := range s.Terms {
			if t.Factor == 1 && (t.Value.Op == Read || t.Value.Op == Entry) {
				pointers = append(pointers, t.Value)
			}
		}
	})
	return pointers
}

// Variable returns the variable of the code object that access i goes into, or nil.
func (f *Func) Variable(i int) (variable *codeobj.Variable) {
	if f.Insts[i].Op.Space == isa.LDS {
		return nil
	}
	f.eachBase(i, func(s Sum) {
		throughPointer := slices.ContainsFunc(s.Terms, func(t Term) bool { return t.Factor == 1 && t.Value.Op == Read })
		if variable == nil && !throughPointer {
			variable = f.Object.VariableAt(uint64(s.Const))
		}
	})
	return variable
}

// eachBase visits the address of access i, and the values that a Phi or a Select in it may stand for.
func (f *Func) eachBase(i int, visit func(Sum)) {
	const mostChoices = 32
	var choices []*Value
	add := func(s Sum) {
		visit(s)
		for _, t := range s.Terms {
			isChoice := t.Value.Op == Phi || t.Value.Op == Select
			if t.Factor == 1 && isChoice && len(choices) < mostChoices && !slices.Contains(choices, t.Value) {
				choices = append(choices, t.Value)
			}
		}
	}
	add(f.Address(i))
	for k := 0; k < len(choices); k++ { //nolint:intrange // the list grows
		for _, arg := range f.chosenFrom(choices[k]) {
			add(f.Sum(arg))
		}
	}
}

// chosenFrom returns the values that a Phi or a Select may be.
func (f *Func) chosenFrom(v *Value) []*Value {
	if v.Op == Select {
		return f.Args(v)[:2]
	}
	return f.Args(v)
}
