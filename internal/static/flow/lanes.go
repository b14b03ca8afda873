package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// isThreadID reports whether v is the register in which the work-item IDs arrive, x in its low bits.
func (f *Func) isThreadID(v *Value) bool {
	const inKernel, inFunction = 0, 31
	if f.Source.Kernel != nil {
		return v.IsEntry(isa.Vector, inKernel)
	}
	return v.IsEntry(isa.Vector, inFunction)
}

// Uniform reports whether v is certainly the same in every lane.
func (f *Func) Uniform(v *Value) bool {
	uniform := true
	f.Trace(func(v *Value) bool {
		switch {
		case v.Op == Const, f.isScalar(v):
			return false
		case v.Op == Read:
			uniform = uniform && f.Insts[v.Inst].Op.Class == isa.Load
		case v.Op == Select:
			uniform = uniform && f.uniformMask(f.Args(v)[2])
		case v.Op <= Phi, v.Op == LaneCount, v.Op == Opaque:
			uniform = false
		}
		return uniform
	}, v)
	return uniform
}

// isScalar reports whether v is one number for the whole wave, as opposed to a vector or a comparison of vectors.
func (f *Func) isScalar(v *Value) bool {
	if v.IsComparison() {
		return v.place == scc
	}
	return v.place < firstVector || v.Op == Entry && !v.place.isVector()
}

// uniformMask reports whether a mask certainly holds for all active lanes or for none.
func (f *Func) uniformMask(mask *Value) bool {
	return mask.Op == Select && f.isScalar(mask) || mask.IsComparison() && !slices.ContainsFunc(f.Args(mask), func(arg *Value) bool {
		return arg.Op != Const && !f.isScalar(arg)
	})
}

// UniformSum is Uniform for a sum.
func (f *Func) UniformSum(s Sum) bool {
	return !slices.ContainsFunc(s.Terms, func(t Term) bool { return !f.Uniform(t.Value) })
}

// Distinct reports whether a sum differs between any two lanes. It takes a wave to lie along the x axis.
func (f *Func) Distinct(s Sum) bool {
	varying := slices.DeleteFunc(slices.Clone(s.Terms), func(t Term) bool { return f.Uniform(t.Value) })
	// The x ID, and multiples of y and z, make up a linear ID.
	varying = slices.DeleteFunc(varying, func(t Term) bool { return len(varying) > 1 && f.isOtherAxis(t.Value) })
	return len(varying) == 1 && f.distinct(varying[0].Value)
}

func (f *Func) distinct(v *Value) bool {
	isDistinct := func(v *Value) bool { return f.Distinct(f.Sum(v)) }
	keepsLane := func(mask *Value) bool { return mask.Op == Const && ^mask.Const&uint32(f.WaveSize-1) == 0 }
	if f.depth++; f.depth > maxDepth {
		v = f.constant(0)
	}
	defer func() { f.depth-- }()
	switch args := f.Args(v); v.Op {
	case Entry:
		return f.isThreadID(v)
	case LaneCount:
		return true
	case And:
		return keepsLane(args[0]) && isDistinct(args[1]) || keepsLane(args[1]) && isDistinct(args[0])
	case Xor, Or:
		for k, arg := range args {
			if other := args[1-k]; (f.Uniform(other) || f.isOtherAxis(other)) && isDistinct(arg) {
				return true
			}
		}
		return v.Op == Or && (isDistinct(args[0]) || isDistinct(args[1])) // zero only where both are
	case Field:
		return args[1].Is(0) && args[2].Op == Const && 1<<(args[2].Const%32) >= f.WaveSize && isDistinct(args[0])
	}
	return false
}

// isOtherAxis reports whether v is made of the y and z IDs and uniform values.
func (f *Func) isOtherAxis(v *Value) bool {
	only := true
	f.Trace(func(v *Value) bool {
		switch {
		case v.Op == Const, f.isScalar(v):
			return false
		case f.Source.Kernel != nil && (v.IsEntry(isa.Vector, 1) || v.IsEntry(isa.Vector, 2)):
			return false
		case (v.Op == Field || v.Op == ShiftRight) && f.isThreadID(f.Args(v)[0]) && f.Args(v)[1].Const >= 10:
			return false
		}
		only = only && v.Op > Select && v.Op <= ShiftLeft
		return only
	}, v)
	return only
}
