package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Lanes is how many lanes can run an instruction together.
type Lanes uint8

// The counts.
const (
	Single  Lanes = iota // at most one
	Several              // a condition that is not understood chooses them
	All                  // as many as entered the function
)

// Lanes says how many lanes can run instruction i together.
func (f *Func) Lanes(i int) Lanes { return f.lanesOf(f.Exec(i)) }

// LanesEntering says how many lanes can enter a loop together.
func (f *Func) LanesEntering(l *Loop) Lanes {
	for l.Parent != nil && l.Parent.Header == l.Header {
		l = l.Parent
	}
	return f.lanesOf(f.entering(l))
}

func (f *Func) lanesOf(exec *Value) Lanes {
	switch {
	case exec == nil:
		return Several
	case exec.IsEntry(isa.Scalar, isa.EXEC):
		return All
	case (&election{f, map[claim]bool{}}).single(exec, true):
		return Single
	}
	return Several
}

// election proves that masks hold one lane at most.
type election struct {
	*Func
	proved map[claim]bool
}

// claim is that a mask is set, or clear, for no more than one lane.
type claim struct {
	mask *Value
	set  bool
}

func (e *election) single(mask *Value, set bool) bool {
	const mostClaims = 4096
	c := claim{mask, set}
	result, known := e.proved[c]
	if !known && len(e.proved) < mostClaims {
		e.proved[c] = true // a loop keeps the claim if each turn does
		result = e.prove(mask, set)
		e.proved[c] = result
	}
	return result
}

func (e *election) prove(mask *Value, set bool) bool {
	args := e.Args(mask)
	// both proves a conjunction of the arguments, or its negation. A union of single lanes is taken for one,
	// since that is how a compiler merges the same flag from two paths.
	both := func(first, second, conjunction bool) bool {
		if conjunction {
			return e.single(args[0], first) || e.single(args[1], second)
		}
		return e.single(args[0], !first) && e.single(args[1], !second)
	}
	switch mask.Op {
	case Const:
		return set && mask.Const&(mask.Const-1) == 0 || !set && mask.Const == ^uint32(0)
	case Phi:
		return !slices.ContainsFunc(args, func(arg *Value) bool { return !e.single(arg, set) })
	case And:
		return both(true, true, set)
	case AndNot:
		return both(true, false, set)
	case Or:
		return both(false, false, !set)
	case OrNot:
		return both(false, true, !set)
	case Not:
		return e.single(args[0], !set)
	case Xor:
		return e.proveXor(args[0], args[1], set) || e.proveXor(args[1], args[0], set)
	case Equal, NotEqual:
		return e.proveComparison(args, set == (mask.Op == Equal))
	}
	return false
}

// proveXor knows the two uses of xor on masks: a negation, and the lanes of whole that part left out.
func (e *election) proveXor(whole, part *Value, set bool) bool {
	if whole.Is(^uint32(0)) {
		return e.single(part, !set)
	}
	if !set || part.Op == Phi && whole.Op == Phi {
		return false
	}
	if part.Op == And && slices.Contains(e.Args(part), whole) {
		return e.single(whole, true) || slices.ContainsFunc(e.Args(part), func(c *Value) bool { return c != whole && e.single(c, false) })
	}
	if part.Op == Xor && slices.Contains(e.Args(part), whole) { // what is left after an else
		return slices.ContainsFunc(e.Args(part), func(c *Value) bool { return c != whole && e.single(c, true) })
	}
	return e.single(whole, true) && e.single(part, true)
}

// proveComparison proves that two values are equal, or unequal, in one lane at most.
func (e *election) proveComparison(args []*Value, equal bool) bool {
	if equal && e.Distinct(e.Sum(args[0]).Minus(e.Sum(args[1]))) {
		return true
	}
	for k, v := range args[:2] {
		constant := args[1-k]
		if constant.Op != Const {
			continue
		}
		if v.Op == Select && e.Args(v)[0].Op == Const && e.Args(v)[1].Op == Const { // a flag kept as a number
			return e.single(e.Args(v)[2], equal == (e.Args(v)[1] == constant))
		}
		if constant.Is(0) && e.findsLaneInBallot(v) {
			return true
		}
	}
	return false
}

// findsLaneInBallot reports whether v is computed from both a lane's number and a set of lanes, and from no lane's
// own data. There are many ways to elect a lane by such bits, and hardly another use for them.
func (e *election) findsLaneInBallot(v *Value) bool {
	lane, ballot, data := false, false, false
	e.trace(func(v *Value) []*Value {
		lane = lane || v.Op == LaneCount || e.isThreadID(v)
		ballot = ballot || v.place == isa.EXEC || v.IsComparison() && !e.isScalar(v)
		data = data || v.Op == Read && !e.Uniform(v)
		switch {
		case data, v.Op == Read, v.IsComparison(), v.place == isa.EXEC:
			return nil
		case v.Op == Select:
			return e.chosenFrom(v)
		}
		return e.Args(v)
	}, []*Value{v})
	return lane && ballot && !data
}
