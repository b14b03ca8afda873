package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Spin is a loop that waits for another writer: it reads the same addresses again until they end it.
type Spin struct {
	Loop  *Loop
	Tests []Test
	// Bounded is set if a counter or a clock has a say in ending the loop.
	Bounded bool
	// Divergent is set if lanes leave one by one, and then wait for the rest.
	Divergent bool
}

// Test is a comparison that can end a Spin, and that only another writer can change.
type Test struct {
	Value *Value
	Reads []int // the loads and atomics whose results it compares
}

// Polls reports whether a test of the spin compares the result of instruction i.
func (s *Spin) Polls(i int) bool {
	return slices.ContainsFunc(s.Tests, func(t Test) bool { return slices.Contains(t.Reads, i) })
}

// Spins returns the loops that wait, inner before outer. A compare-and-swap that is merely retried is no wait.
func (f *Func) Spins() []*Spin {
	if !f.found.spins {
		f.found.spins = true
		for _, l := range f.Loops {
			if spin := f.spinOf(l); spin != nil {
				f.spins = append(f.spins, spin)
			}
		}
	}
	return f.spins
}

func (f *Func) spinOf(l *Loop) *Spin {
	if !f.anyIn(l, f.Reads) || f.partial(l) && f.forks(l) {
		return nil
	}
	spin := Spin{Loop: l}
	polled := f.polledDeciders(&spin)
	for _, v := range polled {
		if reads := f.readsBehind(l, v); len(reads) > 0 && !f.belongsToRetry(l, v, reads) {
			spin.Tests = append(spin.Tests, Test{v, reads})
		}
	}
	if len(spin.Tests) == 0 {
		return nil
	}
	for from := range f.Exits(l) {
		spin.Divergent = spin.Divergent || f.Divergent(from)
	}
	slices.SortFunc(spin.Tests, func(a, b Test) int { return a.Value.Inst - b.Value.Inst })
	return new(spin)
}

// polledDeciders sorts out what ends a loop. It returns nothing if the loop ends by itself and gets on with other
// data, since that only looks at a flag in passing.
func (f *Func) polledDeciders(spin *Spin) (polled []*Value) {
	l := spin.Loop
	mayWait := func(v *Value) bool {
		switch variation := f.Variation(l, v); {
		case variation == Polled, variation == Advancing && (f.countsItselfIn(l, v) || f.testsCombinedBits(l, v)):
			polled = append(polled, v)
		case variation == Advancing && !spin.Bounded:
			spin.Bounded = true
			return !f.partial(l) && !f.Works(l)
		}
		return true
	}
	// In a small loop counters come first: they cost less to judge than reads, and mostly settle the matter.
	later := make([]*Value, 0, 8)
	for v := range f.Deciders(l) {
		if len(l.children) == 0 && f.comparesRead(v) {
			later = append(later, v)
		} else if !mayWait(v) {
			return nil
		}
	}
	if slices.ContainsFunc(later, func(v *Value) bool { return !mayWait(v) }) {
		return nil
	}
	return polled
}

func (f *Func) comparesRead(v *Value) bool {
	return v.IsComparison() && slices.ContainsFunc(f.Args(v), func(arg *Value) bool { return arg.Op == Read })
}

// countsItselfIn reports whether v tests an addition that serves as a try-lock or a semaphore: a loop that
// does nothing else repeats it until it finds zero, or undoes it each time that it fails.
func (f *Func) countsItselfIn(l *Loop, v *Value) bool {
	if !v.IsComparison() || len(l.children) > 0 || !f.anyIn(l, f.Accumulates) {
		return false
	}
	reads := f.readsBehind(l, v)
	if len(reads) != 1 || !f.Accumulates(reads[0]) || f.Works(l) {
		return false
	}
	findsZero := v.Op != Compare && f.Insts[reads[0]].Op.Atomic != isa.AtomicSub && len(f.WritesIn(l)) == 1
	return findsZero || slices.ContainsFunc(f.WritesIn(l), func(i int) bool { return i != reads[0] && f.Overlap(i, reads[0]) })
}

// testsCombinedBits reports whether v tests a try-lock that a compiler has made one lane do for the whole wave.
// The code that gathers the lanes' bits and shares the result out only seems to advance.
func (f *Func) testsCombinedBits(l *Loop, v *Value) bool {
	if l.size > 2 || len(f.WritesIn(l)) != 1 {
		return false
	}
	i := f.WritesIn(l)[0]
	op := f.Insts[i].Op.Atomic
	return (op == isa.AtomicAnd || op == isa.AtomicOr || op == isa.AtomicMax) && f.Combined(i, v)
}

// Combined reports whether one lane does atomic i for the whole wave, and a test compares each lane's own share of the result.
func (f *Func) Combined(i int, test *Value) bool {
	isResult := func(v *Value) bool { return v.Op == Read && v.Inst == i }
	return test.IsComparison() && f.Lanes(i) == Single && slices.ContainsFunc(f.Args(test), func(arg *Value) bool {
		return !f.Uniform(arg) && f.Depends(func(v *Value) bool { return v.Op == OneLane && f.Depends(isResult, v) }, arg)
	})
}

func (f *Func) anyIn(l *Loop, matches func(i int) bool) bool {
	for i := range f.Body(l) {
		if matches(i) {
			return true
		}
	}
	return false
}

// readsBehind returns the reads of a loop that v is computed from, without those that only give an address.
func (f *Func) readsBehind(l *Loop, v *Value) (reads []int) {
	f.Trace(func(v *Value) bool {
		inside := f.Contains(l, v.Block)
		if inside && v.Op == Read {
			reads = append(reads, v.Inst)
		}
		return inside && v.Op != Read
	}, v)
	slices.Sort(reads)
	return slices.Compact(reads)
}

// Works reports whether a loop calls a function, has a loop inside that writes, or moves on through memory.
func (f *Func) Works(l *Loop) bool {
	return f.delegates(l) || f.anyIn(l, func(i int) bool {
		return f.Insts[i].Op.IsAccess() && !f.IsPrivate(i) && f.AddressVariation(l, i) == Advancing
	})
}

// delegates is the part of Works that needs no values.
func (f *Func) delegates(l *Loop) bool {
	return f.anyIn(l, func(i int) bool { return f.Insts[i].Op.Class == isa.Call || f.LoopOf(i) != l && f.Writes(i) })
}
