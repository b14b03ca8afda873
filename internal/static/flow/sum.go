package flow

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Sum is a value as a constant plus multiples of other values, modulo 2^32. Two addresses are compared by the
// sums of their low words, which needs no carries and errs only if they lie a multiple of 4 GiB apart.
type Sum struct {
	Const uint32
	Terms []Term
}

// Term is a multiple of a value. Values that are computed alike make one term.
type Term struct {
	Value  *Value
	Factor uint32
}

// Sum returns v as a sum.
func (f *Func) Sum(v *Value) Sum {
	const mostTerms = 12
	if v.sum == nil {
		f.depth++
		sum, ok := f.expandSum(v)
		if !ok || len(sum.Terms) > mostTerms {
			f.identity(v)
			sum = Sum{Terms: []Term{{v, 1}}}
		}
		f.depth--
		v.sum = &sum
	}
	return *v.sum
}

func (f *Func) expandSum(v *Value) (Sum, bool) {
	if v.Op == Const {
		return Sum{Const: v.Const}, true
	}
	if f.depth > maxDepth || v.Op != Or && (v.Op < Add || v.Op > ShiftLeft) {
		return Sum{}, false
	}
	a, b := f.Sum(f.Args(v)[0]), f.Sum(f.Args(v)[1])
	if len(a.Terms) == 0 && (v.Op == Mul || v.Op == Or) {
		a, b = b, a
	}
	switch {
	case v.Op == Add:
		return a.plus(b, 1), true
	case v.Op == Sub:
		return a.Minus(b), true
	case v.Op == Or: // compilers add with an or where no bit is in both
		return a.plus(b, 1), f.fitsIn(b, a.alignment()) || f.fitsIn(a, b.alignment())
	case v.Op == Mul:
		return Sum{}.plus(a, b.Const), len(b.Terms) == 0
	}
	return Sum{}.plus(a, 1<<(b.Const%32)), len(b.Terms) == 0
}

// Minus returns s - t.
func (s Sum) Minus(t Sum) Sum { return s.plus(t, ^uint32(0)) }

// replace returns s with another sum in the place of one term's value.
func (s Sum) replace(t Term, with Sum) Sum {
	return s.Minus(Sum{Terms: []Term{t}}).plus(with, t.Factor)
}

// plus returns s + factor*t.
func (s Sum) plus(t Sum, factor uint32) Sum {
	s.Const += factor * t.Const
	if len(t.Terms) == 0 {
		return s
	}
	terms := append(make([]Term, 0, len(s.Terms)+len(t.Terms)), s.Terms...)
	for _, term := range t.Terms {
		k, found := slices.BinarySearchFunc(terms, term, func(a, b Term) int { return cmp.Compare(a.Value.id, b.Value.id) })
		if !found {
			terms = slices.Insert(terms, k, Term{Value: term.Value})
		}
		terms[k].Factor += factor * term.Factor
	}
	return Sum{s.Const, slices.DeleteFunc(terms, func(t Term) bool { return t.Factor == 0 })}
}

// alignment is the number of low bits that are certainly zero.
func (s Sum) alignment() int {
	all := s.Const
	for _, t := range s.Terms {
		all |= t.Factor
	}
	return bits.TrailingZeros32(all)
}

// Distance returns s - t, if that is a constant.
func (s Sum) Distance(t Sum) (bytes int, ok bool) {
	same := slices.EqualFunc(s.Terms, t.Terms, func(a, b Term) bool { return a.Value.id == b.Value.id && a.Factor == b.Factor })
	return int(int32(s.Const - t.Const)), same
}

var seed = maphash.MakeSeed()

// identity is a hash that is equal for values that are computed alike. It takes two plain loads from one
// address to agree, as they do where a compiler reloads a pointer.
func (f *Func) identity(v *Value) uint64 {
	if v.id != 0 {
		return v.id
	}
	v.id = maphash.Comparable(seed, v)
	f.depth++
	switch {
	case f.depth > maxDepth, v.Op <= Phi, v.Op == Opaque, v.Op == OneLane:
	case v.Op == Read:
		if f.Insts[v.Inst].Op.Class == isa.Load {
			address := f.Address(v.Inst)
			address.Const += 4 * uint32(v.Word)
			v.id = mix(uint64(Read), address.hash())
		}
	default:
		id := uint64(v.Op)
		if v.Op == Other || v.IsComparison() {
			id = mix(maphash.String(seed, v.Name), uint64(v.Word))
		}
		for _, arg := range f.Args(v) {
			id = mix(id, f.Sum(arg).hash())
		}
		v.id = id
	}
	f.depth--
	return v.id
}

func (s Sum) hash() uint64 {
	h := uint64(s.Const)
	for _, t := range s.Terms {
		h = mix(mix(h, t.Value.id), uint64(t.Factor))
	}
	return h
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

// Same reports whether two values are certainly equal.
func (f *Func) Same(a, b *Value) bool {
	if a == b {
		return true
	}
	distance, ok := f.Sum(a).Distance(f.Sum(b))
	return ok && distance == 0
}
