package flow

import (
	"math"
	"slices"
)

// fact is the outcome of a test that a path has passed: how a sum compares with a constant.
type fact struct {
	subject uint64 // the hash of the sum's terms
	offset  uint32 // the sum's own constant
	against uint32
	orders  orders
	signed  bool
	parity  bool // only the lowest bit is compared
	rank    int  // of the latest block that computes a term; a jump back to there makes the fact void
}

// orders is a set of the ways in which two numbers can compare.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

// FollowFeasible is a slower Follow that leaves out the paths on which the branches contradict each other,
// as where one test decides both whether to issue a load and whether to count on it.
func (f *Func) FollowFeasible(flight Flight, visit func(i int) bool) {
	// Paths that meet with the same count keep only the facts that they share, which bounds the work.
	start := position{inst: flight.Inst + 1}
	known := map[position][]fact{}
	leave := func(b, later int, facts []fact) (reached []position) {
		for _, succ := range f.Blocks[b].Succs {
			after, possible := f.factsAfter(facts, b, succ)
			next := position{f.Blocks[succ].First, later}
			before, seen := known[next]
			if seen {
				after = slices.DeleteFunc(after, func(x fact) bool { return !slices.Contains(before, x) })
			}
			if possible && (!seen || len(after) < len(before)) {
				known[next], reached = after, append(reached, next)
			}
		}
		return reached
	}
	var pending []position
	for at, b, facts := start, f.BlockOf(flight.Inst), f.factsAt(f.BlockOf(flight.Inst)); ; {
		if later, end := f.followBlock(&flight, at, f.Blocks[b].End, visit); end == outstanding {
			pending = append(pending, leave(b, later, facts)...)
		}
		if len(pending) == 0 {
			return
		}
		at, pending = pending[0], pending[1:]
		b, facts = f.BlockOf(at.inst), known[at]
	}
}

// mostFacts bounds what one path remembers. The oldest go first.
const mostFacts = 16

// factsAt returns the outcomes of the nearest branches that every path to a block has passed.
func (f *Func) factsAt(b int) (facts []fact) {
	const farthest = 64
	f.prepare()
	for climbed := 0; b != none && climbed < farthest && len(facts) < mostFacts/2; b, climbed = f.Blocks[b].dominator, climbed+1 {
		if above := f.Blocks[b].dominator; above != none && f.isEnteredOnlyFrom(b, above) {
			facts = append(facts, f.factsOfEdge(above, b)...)
		}
	}
	slices.Reverse(facts)
	return facts
}

// factsAfter returns a new list of what is known past an edge, and whether a path with these facts can take it.
func (f *Func) factsAfter(facts []fact, from, to int) (after []fact, possible bool) {
	after = slices.Clone(facts)
	for _, x := range f.factsOfEdge(from, to) {
		if !slices.Contains(after, x) {
			after = append(after, x)
		}
		if !satisfiable(after, x.subject) {
			return nil, false
		}
	}
	if rank := f.Blocks[to].rank; rank <= f.Blocks[from].rank {
		after = slices.DeleteFunc(after, func(x fact) bool { return x.rank >= rank })
	}
	return after[max(0, len(after)-mostFacts):], true
}

// satisfiable reports whether some value of a subject meets every fact about it. If any does, one near a bound does.
func satisfiable(facts []fact, subject uint64) bool {
	meetsAll := func(value uint32) bool {
		return !slices.ContainsFunc(facts, func(x fact) bool { return x.subject == subject && !x.admits(value) })
	}
	if subject == (Sum{}).hash() { // a constant
		return meetsAll(0)
	}
	return slices.ContainsFunc(facts, func(x fact) bool {
		for _, bound := range []uint32{x.against, 0, math.MaxInt32} {
			for step := -2; step <= 2 && x.subject == subject; step++ {
				if meetsAll(bound + uint32(step) - x.offset) {
					return true
				}
			}
		}
		return false
	})
}

func (x fact) admits(value uint32) bool {
	a, b := int64(value+x.offset), int64(x.against)
	if x.parity {
		a &= 1
	} else if x.signed {
		a, b = int64(int32(a)), int64(int32(b))
	}
	switch {
	case a < b:
		return x.orders&less != 0
	case a > b:
		return x.orders&greater != 0
	}
	return x.orders&equal != 0
}
