package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Retry is a compare-and-swap that a loop repeats with a fresh expected value until it succeeds.
type Retry struct {
	Loop *Loop
	Inst int
	// Expected and Desired hold each word of the old and the new value.
	Expected, Desired []*Value
}

// Retries returns the retried compare-and-swaps, by address. One that waits for a fixed value is a Spin instead.
func (f *Func) Retries() []Retry {
	if !f.found.retries {
		f.found.retries = true
		for _, i := range f.Memory {
			if in := &f.Insts[i]; in.Op.Atomic == isa.AtomicCmpSwap && in.Returns() && f.LoopOf(i) != nil {
				if retry, ok := f.retryOf(i); ok {
					f.retries = append(f.retries, retry)
				}
			}
		}
	}
	return f.retries
}

// belongsToRetry reports whether a test in a loop, on the given reads, only decides whether to retry.
func (f *Func) belongsToRetry(l *Loop, test *Value, reads []int) bool {
	return slices.ContainsFunc(reads, func(i int) bool {
		if f.Insts[i].Op.Atomic != isa.AtomicCmpSwap {
			return false
		}
		k, found := slices.BinarySearchFunc(f.Retries(), i, func(r Retry, i int) int { return r.Inst - i })
		return found && (f.retries[k].Loop == l || f.testsSuccess(f.retries[k], test))
	})
}

// testsSuccess reports whether v compares what a retried swap found with what it expected.
func (f *Func) testsSuccess(r Retry, v *Value) bool {
	return (v.Op == Equal || v.Op == NotEqual) && slices.Contains(f.Args(v), r.Expected[0]) &&
		slices.ContainsFunc(f.Args(v), func(arg *Value) bool { return arg.Op == Read && arg.Inst == r.Inst })
}

// Insists reports whether only success ends a retry.
func (f *Func) Insists(r Retry) bool {
	for v := range f.Deciders(r.Loop) {
		if f.Variation(r.Loop, v) != Invariant && !f.testsSuccess(r, v) {
			return false
		}
	}
	return true
}

// Swapped returns the words that compare-and-swap i expects and those that it writes.
func (f *Func) Swapped(i int) (expected, desired []*Value) {
	in := &f.Insts[i]
	words := int(in.Op.Bytes) / 4
	for word := range words {
		desired = append(desired, f.Operand(i, in.Data(), word))
		if in.Op.Space == isa.LDS {
			expected = append(expected, f.Operand(i, in.Data2(), word))
		} else {
			expected = append(expected, f.Operand(i, in.Data(), words+word))
		}
	}
	return expected, desired
}

func (f *Func) retryOf(i int) (Retry, bool) {
	retry := Retry{Loop: f.LoopOf(i), Inst: i}
	retry.Expected, retry.Desired = f.Swapped(i)
	refreshed := false
	f.Trace(func(v *Value) bool {
		inside := f.Contains(retry.Loop, v.Block)
		refreshed = refreshed || inside && v.Op == Read && (v.Inst == i || f.Overlap(v.Inst, i))
		return inside && v.Op != Read && !refreshed
	}, retry.Expected...)
	return retry, refreshed && f.AddressVariation(retry.Loop, i) != Advancing
}
