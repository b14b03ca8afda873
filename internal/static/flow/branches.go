package flow

import (
	"math"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// factsOfEdge returns what a wave has found out by going from one block to another.
func (f *Func) factsOfEdge(from, to int) []fact {
	block := &f.Blocks[from]
	cond := f.Insts[block.End-1].Op.Cond
	if len(block.Succs) != 2 || cond < isa.IfSCC0 || cond > isa.IfVCCNZ {
		return nil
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
	if len(subject.Terms) != 1 {
		return []fact{f.about(subject, x)}
	}
	term := subject.Terms[0]
	if whole, mask, ok := f.WithConstant(term.Value, And); ok && mask == 1 && term.Factor == 1 && subject.Const == 0 {
		x.parity = true
		return []fact{f.about(f.Sum(whole), x)}
	}
	// The turn in which a loop that is unrolled by two ends tells whether its count was odd.
	if start, ok := f.stepsEvenlyFrom(term.Value); ok && x.orders == equal {
		return []fact{f.about(subject, x), f.about(subject.replace(term, start), fact{orders: equal, against: x.against & 1, parity: true})}
	}
	return []fact{f.about(subject, x)}
}

// about gives a fact its subject.
func (f *Func) about(subject Sum, x fact) fact {
	x.subject, x.offset, x.rank = Sum{Terms: subject.Terms}.hash(), subject.Const, none
	for _, t := range subject.Terms {
		if t.Value.Block != none {
			x.rank = max(x.rank, f.Blocks[t.Value.Block].rank)
		}
	}
	return x
}

// stepsEvenlyFrom returns the first value of a loop's counter, if each turn adds an even number to it.
func (f *Func) stepsEvenlyFrom(v *Value) (start Sum, ok bool) {
	if v.Op != Phi || !f.isHeader(v) || len(f.Args(v)) != 2 {
		return Sum{}, false
	}
	step, constant := f.Sum(f.Args(v)[1]).Distance(f.Sum(v))
	return f.Sum(f.Args(v)[0]), constant && step%2 == 0
}

var ordersByName = map[string]orders{
	"eq": equal, "lg": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
}

// factOfTest says what it means that a test holds. Of all but a comparison of two words, that is only that it is not 0.
func (f *Func) factOfTest(test *Value) (subject Sum, x fact) {
	notZero := fact{orders: less | greater}
	if test.Op == Flag && f.Args(test)[0].Op == And && f.Insts[test.Inst].Dst[0].Count == 1 {
		return f.Sum(f.Args(test)[0]), notZero
	}
	words := strings.Split(test.Name, "_")
	if !test.IsComparison() || len(words) != 4 || !strings.HasPrefix(test.Name, "s_cmp") || words[3] != "u32" && words[3] != "i32" {
		return f.Sum(test), notZero
	}
	x = fact{orders: ordersByName[words[2]], signed: words[3] == "i32"}
	switch a, b := f.Sum(f.Args(test)[0]), f.Sum(f.Args(test)[1]); {
	case len(b.Terms) == 0:
		x.against = b.Const
		return a, x
	case test.Op != Compare:
		return a.Minus(b), x
	}
	return f.Sum(test), notZero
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
