package flow

import "slices"

// Forces reports whether one outcome of a test, in any turn of a loop, is enough to make a lane run instruction i.
func (f *Func) Forces(l *Loop, test *Value, i int) bool {
	inTurn, entering := f.Exec(f.Blocks[l.Header].First), f.entering(l)
	if f.Exec(i) == entering || f.Exec(i) == inTurn { // only the wave's branches lead to it
		return false
	}
	return slices.ContainsFunc([]bool{false, true}, func(outcome bool) bool {
		return f.decide(f.Exec(i), map[*Value]bool{inTurn: true, entering: true, test: outcome}) == yes
	})
}

// decide returns what a mask is in a lane for which the assumed masks have the given values.
func (f *Func) decide(mask *Value, assumed map[*Value]bool) truth {
	const mostSteps = 512
	steps := 0
	var decide func(*Value) truth
	decide = func(v *Value) truth {
		if set, ok := assumed[v]; ok {
			return truthOf(set)
		}
		if steps++; steps > mostSteps {
			return unknown
		}
		return f.combine(v, decide)
	}
	return decide(mask)
}

// truth is ordered so that min is a conjunction, max a disjunction and minus a negation.
type truth int

const (
	no truth = iota - 1
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

func (f *Func) combine(v *Value, decide func(*Value) truth) truth {
	if v.Is(0) || v.Is(^uint32(0)) {
		return truthOf(v.Const != 0)
	}
	if v.Op < Phi || v.Op > Not || v.Op == Select || v.Op == Phi && f.isHeader(v) {
		return unknown
	}
	args := f.Args(v)
	first := decide(args[0])
	switch v.Op {
	case And:
		return min(first, decide(args[1]))
	case AndNot:
		return min(first, -decide(args[1]))
	case Or:
		return max(first, decide(args[1]))
	case OrNot:
		return max(first, -decide(args[1]))
	case Xor:
		return -first * decide(args[1])
	case Not:
		return -first
	}
	if slices.ContainsFunc(args[1:], func(arg *Value) bool { return decide(arg) != first }) {
		return unknown
	}
	return first
}
