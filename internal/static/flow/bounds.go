package flow

import (
	"math"
	"math/bits"
)

// LargestWorkgroup is the most work-items that any workgroup has.
const LargestWorkgroup = 1024

// Range returns the least and the greatest value of a sum in a workgroup of some size, if each term has a bound.
func (f *Func) Range(s Sum, workgroupSize int) (least, greatest int64, ok bool) {
	const deepest = 6
	return bounder{f, uint64(workgroupSize), deepest}.span(s)
}

// fitsIn reports whether a sum certainly has no more than some bits.
func (f *Func) fitsIn(s Sum, width int) bool {
	least, greatest, ok := f.Range(s, LargestWorkgroup)
	return ok && least >= 0 && greatest < 1<<width
}

type bounder struct {
	*Func
	workgroupSize uint64
	stepsLeft     int
}

const unbounded = math.MaxUint32

func (b bounder) span(s Sum) (least, greatest int64, ok bool) {
	least, greatest = int64(int32(s.Const)), int64(int32(s.Const))
	for _, t := range s.Terms {
		bound := b.bound(t.Value)
		if bound > math.MaxUint16 {
			return 0, 0, false
		}
		reach := int64(int32(t.Factor)) * int64(bound)
		least, greatest = least+min(reach, 0), greatest+max(reach, 0)
	}
	return least, greatest, true
}

// bound returns the most that a term can be, as an unsigned number.
func (b bounder) bound(v *Value) uint64 {
	b.stepsLeft--
	arg := func(k int) uint64 {
		if least, greatest, ok := b.span(b.Sum(b.Args(v)[k])); ok && least >= 0 {
			return min(uint64(greatest), unbounded)
		}
		return unbounded
	}
	switch {
	case b.isThreadID(v):
		return b.workgroupSize - 1
	case v.Op == LaneCount:
		return uint64(b.WaveSize - 1)
	case b.stepsLeft < 0:
	case v.Op == And:
		return min(arg(0), arg(1))
	case v.Op == Or, v.Op == Xor:
		return 1<<bits.Len64(arg(0)|arg(1)) - 1
	case v.Op == Select:
		return max(arg(0), arg(1))
	case v.Op == OneLane:
		return arg(0)
	case v.Op == ShiftRight && b.Args(v)[1].Op == Const:
		return arg(0) >> (arg(1) % 32)
	case v.Op == Field && b.Args(v)[2].Op == Const:
		return 1<<(arg(2)%32) - 1
	}
	return unbounded
}
