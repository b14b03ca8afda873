package flow

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Deciders yields the comparisons, and any other values, that a loop's exits combine by logic alone.
func (f *Func) Deciders(l *Loop) iter.Seq[*Value] {
	var conditions []*Value
	for from := range f.Exits(l) {
		if condition := f.Condition(from); condition != nil {
			conditions = append(append(conditions, condition), f.Guards(from, l)...)
		}
	}
	return f.Leaves(l, conditions)
}

// Leaves follows conditions back through a loop's logic, and yields the values that it starts from, nearest first.
func (f *Func) Leaves(l *Loop, conditions []*Value) iter.Seq[*Value] {
	return func(yield func(*Value) bool) { f.yieldLeaves(l, conditions, yield) }
}

func (f *Func) yieldLeaves(l *Loop, conditions []*Value, yield func(*Value) bool) {
	wanted := true
	f.trace(func(v *Value) []*Value {
		switch inside := f.Contains(l, v.Block); {
		case !wanted:
		case inside && f.countsToTwo(l, v):
			wanted = yield(v)
		case inside && v.Op == Phi && f.isHeader(v) && v.Block == l.Header:
			return slices.DeleteFunc(slices.Clone(f.Args(v)), func(arg *Value) bool { return !f.Contains(l, arg.Block) })
		case inside && v.Op == Phi:
			return append(f.Choosers(v), f.Args(v)...)
		case inside && f.isLogic(v):
			return f.Args(v)
		case v.IsComparison(), v.Op != Const && v.place != isa.EXEC:
			wanted = yield(v)
		}
		return nil
	}, conditions)
}

// isLogic reports whether v combines truth values, or moves one between a mask, SCC and a number.
func (f *Func) isLogic(v *Value) bool {
	if !v.IsComparison() {
		return v.Op < Add
	}
	args := f.Args(v)
	return args[0].Op == Const && f.isTruth(args[1], 0) || args[1].Op == Const && f.isTruth(args[0], 0)
}

// isTruth reports whether v stands for the outcome of comparisons, and for no data.
func (f *Func) isTruth(v *Value, depth int) bool {
	const deepest = 4
	switch {
	case v.Op == Const, v.IsComparison(), v.place == isa.EXEC:
		return true
	case v.Op < Phi || v.Op > Not || depth == deepest:
		return false
	}
	args := f.Args(v)
	if v.Op == Select {
		args = args[:2]
	}
	return !slices.ContainsFunc(args, func(arg *Value) bool { return arg != v && !f.isTruth(arg, depth+1) })
}

// Endless reports whether a loop touches no memory and has no way to end that it did not have on its first turn.
// The conditions then decide whether a wave stays in it for ever.
func (f *Func) Endless(l *Loop) (conditions []*Value, endless bool) {
	if f.partial(l) || len(l.children) > 0 || f.anyIn(l, func(i int) bool { return f.Insts[i].Op.Class != isa.Sleep }) {
		return nil, false
	}
	for v := range f.Deciders(l) {
		if conditions = append(conditions, v); f.Variation(l, v) != Invariant || f.picksLanes(v) {
			return nil, false
		}
	}
	if len(conditions) > 0 || len(l.blocks) > 1 && f.hasExit(l) {
		return conditions, true
	}
	guards := f.Guards(l.Header, nil)
	return guards[:min(1, len(guards))], true
}

// picksLanes reports whether v compares a value with what one lane holds of it. That holds for some lane in every
// turn, which is how a compiler serves a register index or a descriptor that differs between lanes.
func (f *Func) picksLanes(v *Value) bool {
	if v.Op != Equal {
		return false
	}
	isLaneOf := func(a, b *Value) bool { return a.Op == OneLane && f.Operand(v.Inst, f.Insts[a.Inst].Src[0], 0) == b }
	a, b := f.Args(v)[0], f.Args(v)[1]
	return isLaneOf(a, b) || isLaneOf(b, a)
}

func (f *Func) hasExit(l *Loop) bool {
	for range f.Exits(l) {
		return true
	}
	return false
}

// UsedAfter reports whether code that follows a loop closely uses what read i brought in it.
func (f *Func) UsedAfter(l *Loop, i int) (used bool) {
	const nearby = 1000
	var blocks []int
	var sources []*Value
	for _, to := range f.Exits(l) {
		blocks = append(blocks, to)
	}
	for k := 0; k < len(blocks) && len(sources) < nearby; k++ {
		block := &f.Blocks[blocks[k]]
		for j := block.First; j < block.End && len(sources) < nearby; j++ {
			sources = f.appendSources(sources, j)
		}
		for _, succ := range block.Succs {
			if !f.Contains(l, succ) && !slices.Contains(blocks, succ) {
				blocks = append(blocks, succ)
			}
		}
	}
	f.Trace(func(v *Value) bool {
		used = used || v.Op == Read && v.Inst == i
		return !used && v.Op != Read && v.Block != none && f.Blocks[v.Block].rank >= f.Blocks[l.Header].rank
	}, sources...)
	return used
}

// appendSources appends the values in the registers that instruction i reads.
func (f *Func) appendSources(sources []*Value, i int) []*Value {
	var buffer [isa.MaxRegs]isa.Operand
	for _, o := range f.Insts[i].Reads(buffer[:0]) {
		for word := range int(o.Count) {
			if o.IsReg() && o.Type != isa.LaneMask && !o.Is(isa.Scalar, isa.EXEC) {
				sources = append(sources, f.Operand(i, o, word))
			}
		}
	}
	return sources
}
