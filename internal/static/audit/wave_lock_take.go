package audit

// This file recognises the ways of taking a lock.

import (
	"math"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// takerAround finds the swap by which a loop, this one or one around it, sets a bit that a load has seen clear.
func (p *pass) takerAround(spin *flow.Spin, load int) (flow.Retry, bool) {
	for _, r := range p.Retries() {
		if r.Inst != load && r.Desired[0].Op == flow.Or && p.Contains(r.Loop, spin.Loop.Latch) && p.Divergent(r.Loop.Latch) && p.Overlap(r.Inst, load) {
			return r, true
		}
	}
	return flow.Retry{}, false
}

// takes reports whether instruction i is an atomic that, where it succeeds, makes the next one fail.
func (p *pass) takes(i int) bool {
	in := &p.Insts[i]
	switch in.Op.Atomic {
	case isa.AtomicSwap:
		return true
	case isa.AtomicOr:
		return !p.Operand(i, in.Data(), 0).Is(0)
	case isa.AtomicAnd:
		return !p.Operand(i, in.Data(), 0).Is(^uint32(0))
	case isa.AtomicMax:
		raised := p.Operand(i, in.Data(), 0)
		return raised.Op == flow.Const && int32(raised.Const) > 0
	case isa.AtomicCmpSwap:
		expected, desired := p.Swapped(i)
		passesTurnOn := !p.Uniform(expected[0]) && len(p.Sum(desired[0]).Minus(p.Sum(expected[0])).Terms) == 0
		return !slices.Equal(expected, desired) && !passesTurnOn
	}
	return p.Accumulates(i)
}

// choosesBit reports whether the lanes of an atomic may each go for a different bit of the word.
func (p *pass) choosesBit(i int) bool {
	in := &p.Insts[i]
	if in.Op.Atomic == isa.AtomicCmpSwap {
		expected, desired := p.Swapped(i)
		return !p.Uniform(expected[0]) || desired[0].Op == flow.Or
	}
	bits := p.Operand(i, in.Data(), 0)
	mayBeGathered := p.Lanes(i) == flow.Single && bits.Op != flow.Const
	return (in.Op.Atomic == isa.AtomicOr || in.Op.Atomic == isa.AtomicAnd) && (mayBeGathered || !p.Uniform(bits))
}

// awaitsTurn reports whether each lane waits for a shared word to reach a number of its own: a ticket, or its ID.
func (p *pass) awaitsTurn(spin *flow.Spin, test flow.Test, read int) bool {
	if !test.Value.IsComparison() {
		return false
	}
	isTicket := func(v *flow.Value) bool { return v.Op == flow.Read && p.Insts[v.Inst].Op.Class == isa.Atomic }
	return slices.ContainsFunc(p.Args(test.Value)[:2], func(awaited *flow.Value) bool {
		if p.Variation(spin.Loop, awaited) != flow.Invariant || p.Uniform(awaited) {
			return false
		}
		return p.UniformSum(p.Address(read)) && p.Distinct(p.Sum(awaited)) ||
			slices.ContainsFunc(p.Sum(awaited).Terms, func(t flow.Term) bool { return isTicket(t.Value) })
	})
}

// expectsFreeBit reports whether lanes retry a swap that succeeds only while a bit is clear, and then sets it.
func (p *pass) expectsFreeBit(r flow.Retry) bool {
	_, kept, clears := p.WithConstant(r.Expected[0], flow.And)
	_, set, sets := p.WithConstant(r.Desired[0], flow.Or)
	return clears && sets && set&^kept != 0 && p.Divergent(r.Loop.Latch) && p.Insists(r)
}

// admitsOthers reports whether a lane's success with atomic i leaves the test open to the next lane: it looks at
// other bits, as a reader does for a writer's, or each turn chooses anew which bit to ask for.
func (p *pass) admitsOthers(test flow.Test, i int) bool {
	op := p.Insts[i].Op.Atomic
	if (op == isa.AtomicOr || op == isa.AtomicAnd) && len(test.Reads) > 1 {
		return true
	}
	changed, known := p.changedBits(i)
	if !known || !test.Value.IsComparison() {
		return false
	}
	if bit := p.Args(test.Value)[1]; strings.HasPrefix(test.Value.Name, "s_bitcmp") {
		return bit.Op == flow.Const && changed>>bit.Const&1 == 0
	}
	if op == isa.AtomicAdd && changed <= mostReaders && p.looksFarOff(test.Value) {
		return true
	}
	return slices.ContainsFunc(p.Args(test.Value)[:2], func(arg *flow.Value) bool {
		_, mask, masks := p.WithConstant(arg, flow.And)
		return masks && mask&changed == 0
	})
}

const mostReaders = math.MaxInt16

// looksFarOff reports whether a comparison asks for the sign of a count, or for more than readers can add up to.
func (p *pass) looksFarOff(test *flow.Value) bool {
	a, b := p.Args(test)[0], p.Args(test)[1]
	below := strings.Contains(test.Name, "_lt_") || strings.Contains(test.Name, "_ge_") // or its negation
	return test.Op == flow.Compare && (max(a.Const, b.Const) > mostReaders || below && b.Is(0) || !below && a.Is(0))
}

// changedBits returns the bits of its low word that one lane's and, or or add is meant to change.
func (p *pass) changedBits(i int) (bits uint32, known bool) {
	in := &p.Insts[i]
	data := p.Sum(p.Operand(i, in.Data(), 0))
	switch op := in.Op.Atomic; {
	case op == isa.AtomicAdd && len(data.Terms) == 1 && p.Lanes(i) == flow.Single: // a multiple of the number of lanes
		return data.Terms[0].Factor, true
	case op == isa.AtomicAnd:
		return ^data.Const, len(data.Terms) == 0
	default:
		return data.Const, len(data.Terms) == 0 && (op == isa.AtomicOr || op == isa.AtomicAdd)
	}
}
