package flow

import (
	"math"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// fact is the outcome of a test that a path has passed: how a sum compares with a constant.
type fact struct {
	subject uint64 // the hash of the sum's terms
	offset  uint32 // the sum's own constant
	against uint32
	orders  orders
	signed  bool
	rank    int // of the latest block that computes a term; a jump back to there makes the fact void
}

// orders is a set of the ways in which two numbers can compare.
type orders uint8

const (
	less orders = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

var ordersByName = map[string]orders{
	"eq": equal, "lg": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
}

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
			if x, ok := f.factOfEdge(above, b); ok {
				facts = append(facts, x)
			}
		}
	}
	slices.Reverse(facts)
	return facts
}

// factsAfter returns a new list of what is known past an edge, and whether a path with these facts can take it.
func (f *Func) factsAfter(facts []fact, from, to int) (after []fact, possible bool) {
	after = slices.Clone(facts)
	if x, ok := f.factOfEdge(from, to); ok && !slices.Contains(after, x) {
		if after = append(after, x); !satisfiable(after, x.subject) {
			return nil, false
		}
	}
	if rank := f.Blocks[to].rank; rank <= f.Blocks[from].rank {
		after = slices.DeleteFunc(after, func(x fact) bool { return x.rank >= rank })
	}
	return after[max(0, len(after)-mostFacts):], true
}

// satisfiable reports whether some value of a subject meets every fact about it. If any does, one next to a bound does.
func satisfiable(facts []fact, subject uint64) bool {
	meetsAll := func(value uint32) bool {
		return !slices.ContainsFunc(facts, func(x fact) bool { return x.subject == subject && !x.admits(value) })
	}
	if subject == (Sum{}).hash() { // a constant
		return meetsAll(0)
	}
	return slices.ContainsFunc(facts, func(x fact) bool {
		bounds := []uint32{x.against - 1, x.against, x.against + 1, 0, math.MaxInt32, math.MaxInt32 + 1, math.MaxUint32}
		return x.subject == subject && slices.ContainsFunc(bounds, func(bound uint32) bool { return meetsAll(bound - x.offset) })
	})
}

func (x fact) admits(value uint32) bool {
	a, b := int64(value+x.offset), int64(x.against)
	if x.signed {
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

// factOfEdge returns what a wave has found out by going from one block to another.
func (f *Func) factOfEdge(from, to int) (x fact, ok bool) {
	block := &f.Blocks[from]
	cond := f.Insts[block.End-1].Op.Cond
	if len(block.Succs) != 2 || cond < isa.IfSCC0 || cond > isa.IfVCCNZ {
		return fact{}, false
	}
	taken := to == block.Succs[0]
	test, holds := f.Condition(from), taken == (cond == isa.IfSCC1 || cond == isa.IfVCCNZ)
	if scalar, negated := f.scalarTest(test, 0); scalar != nil {
		test, holds = scalar, holds != negated
	}
	subject, x := f.factOfTest(test)
	if !holds {
		x.orders ^= anyOrder
	}
	x.subject, x.offset, x.rank = Sum{Terms: subject.Terms}.hash(), subject.Const, none
	for _, t := range subject.Terms {
		if t.Value.Block != none {
			x.rank = max(x.rank, f.Blocks[t.Value.Block].rank)
		}
	}
	return x, true
}

// factOfTest says what it means that a test holds. Of all but a comparison of two words, that is only that it is not 0.
func (f *Func) factOfTest(test *Value) (subject Sum, x fact) {
	words := strings.Split(test.Name, "_")
	if !test.IsComparison() || len(words) != 4 || !strings.HasPrefix(test.Name, "s_cmp") || words[3] != "u32" && words[3] != "i32" {
		return f.Sum(test), fact{orders: less | greater}
	}
	x = fact{orders: ordersByName[words[2]], signed: words[3] == "i32"}
	switch a, b := f.Sum(f.Args(test)[0]), f.Sum(f.Args(test)[1]); {
	case len(b.Terms) == 0:
		x.against = b.Const
		return a, x
	case test.Op != Compare:
		return a.Minus(b), x
	}
	return f.Sum(test), fact{orders: less | greater}
}

// scalarTest finds the scalar comparison that a compiler has kept as a lane mask, or as a number, to branch on later.
func (f *Func) scalarTest(v *Value, depth int) (test *Value, negated bool) {
	const deepest = 8
	if v.Op < Select || v.Op > Flag || depth == deepest {
		return nil, false
	}
	through := func(arg *Value, flips bool) (*Value, bool) {
		test, negated := f.scalarTest(arg, depth+1)
		return test, negated != flips
	}
	switch args := f.Args(v); {
	case v.Op == Flag, v.Op == Not:
		return through(args[0], v.Op == Not)
	case v.Op == Select && args[0].Op == Const && args[1].Op == Const && args[0].Is(0) != args[1].Is(0):
		return through(args[2], args[1].Is(0))
	case (v.Op == And || v.Op == AndNot) && f.isExecOf(v, args[0]):
		return through(args[1], v.Op == AndNot)
	case v.Op == And && f.isExecOf(v, args[1]), v.Op == Xor && args[1].Is(math.MaxUint32):
		return through(args[0], v.Op == Xor)
	case v.Op == Equal || v.Op == NotEqual:
		for k, arg := range args[:2] {
			if choice := args[1-k]; arg.Op == Const && choice.Op == Select && f.Args(choice)[0].Op == Const && f.Args(choice)[1].Op == Const {
				if ifClear, ifSet := f.Args(choice)[0] == arg, f.Args(choice)[1] == arg; ifClear != ifSet {
					return through(f.Args(choice)[2], ifSet != (v.Op == Equal))
				}
			}
		}
	}
	if v.IsComparison() && v.place == scc {
		return v, false
	}
	return nil, false
}

// isExecOf reports whether arg is the lanes that run the instruction of v.
func (f *Func) isExecOf(v, arg *Value) bool { return arg == f.Exec(v.Inst) }
