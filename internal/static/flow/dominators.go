package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// prepare finds each block's dominator, the registers that it writes and those whose values merge at its start.
func (f *Func) prepare() {
	if f.prepared {
		return
	}
	f.prepared = true
	f.findDominators()
	f.written, f.merged = resized(f.written, len(f.Blocks)), resized(f.merged, len(f.Blocks))
	for b := range f.Blocks {
		f.addWrites(&f.written[b], &f.Blocks[b])
	}
	for f.spreadMerges() {
	}
}

// findDominators is the iteration of Cooper, Harvey and Kennedy.
func (f *Func) findDominators() {
	for _, b := range f.order {
		f.Blocks[b].dominator = none
		if preds := f.Blocks[b].Preds; len(preds) > 0 && f.Blocks[preds[0]].rank < f.Blocks[b].rank {
			f.Blocks[b].dominator = preds[0]
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range f.order {
			block := &f.Blocks[b]
			if len(block.Preds) < 2 || block.dominator == none {
				continue
			}
			common := block.Preds[len(block.Preds)-1] // from the deepest, so that a long chain is climbed once
			for _, pred := range slices.Backward(block.Preds) {
				common = f.commonDominator(common, pred)
			}
			common = f.commonDominator(common, block.dominator)
			changed = changed || common != block.dominator
			block.dominator = common
		}
	}
}

func (f *Func) commonDominator(a, b int) int {
	for a != b {
		if f.Blocks[a].rank < f.Blocks[b].rank {
			a, b = b, a
		}
		a = f.Blocks[a].dominator
	}
	return a
}

// spreadMerges takes one step towards the iterated dominance frontiers of all registers at once.
// It reports whether a block in a loop changed, since only that can call for another step.
func (f *Func) spreadMerges() (again bool) {
	for _, b := range f.order {
		if block := &f.Blocks[b]; len(block.Preds) > 1 || block.dominator == none {
			before := f.merged[b]
			f.eachBetween(b, func(x int) { f.merged[b].include(&f.written[x], &f.merged[x]) })
			again = again || block.Loop != nil && f.merged[b] != before
		}
	}
	return again
}

// eachBetween visits the dominators of a block's predecessors that lie below its own dominator.
func (f *Func) eachBetween(b int, visit func(x int)) {
	f.climbs++
	for _, x := range f.Blocks[b].Preds {
		for ; x != f.Blocks[b].dominator && f.Blocks[x].climb != f.climbs; x = f.Blocks[x].dominator {
			f.Blocks[x].climb = f.climbs
			visit(x)
		}
	}
}

// Dominates reports whether every path to instruction j passes instruction i first.
func (f *Func) Dominates(i, j int) bool {
	f.prepare()
	a, b := f.BlockOf(i), f.BlockOf(j)
	if a == b {
		return i < j
	}
	if len(f.subtrees) == 0 {
		f.numberDominators()
	}
	return f.subtrees[a].first <= f.subtrees[b].first && f.subtrees[b].first < f.subtrees[a].end
}

// subtree is the range of numbers that a block and those that it dominates have in a preorder.
type subtree struct{ first, end, size int32 }

func (f *Func) numberDominators() {
	f.subtrees = resized(f.subtrees, len(f.Blocks))
	for _, b := range slices.Backward(f.order) {
		if f.subtrees[b].size++; f.Blocks[b].dominator != none {
			f.subtrees[f.Blocks[b].dominator].size += f.subtrees[b].size
		}
	}
	var next int32
	for _, b := range f.order {
		s, free := &f.subtrees[b], &next
		if above := f.Blocks[b].dominator; above != none {
			free = &f.subtrees[above].end
		}
		s.first, s.end = *free, *free+1
		*free += s.size
	}
}

// Condition returns what the branch that ends a block tests, or nil if it has no choice.
func (f *Func) Condition(b int) *Value {
	last := f.Blocks[b].End - 1
	switch f.Insts[last].Op.Cond {
	case isa.IfSCC0, isa.IfSCC1:
		return f.before(last, scc)
	case isa.IfVCCZ, isa.IfVCCNZ:
		return f.before(last, isa.VCC)
	case isa.IfEXECZ, isa.IfEXECNZ:
		if f.Divergent(b) {
			return f.Exec(last)
		}
	}
	return nil
}

// Guards returns the conditions of the branches that can keep a block from running, nearest first.
// With a loop, they are those that can do so in one turn of it.
func (f *Func) Guards(b int, within *Loop) []*Value {
	f.prepare()
	var guards []*Value
	for ; f.Blocks[b].dominator != none && (within == nil || b != within.Header); b = f.Blocks[b].dominator {
		if above := f.Blocks[b].dominator; f.isChosenBy(b, above) {
			if condition := f.Condition(above); condition != nil {
				guards = append(guards, condition)
			}
		}
	}
	return guards
}

// isChosenBy reports whether b is one arm of its dominator's branch: not a join, nor what follows a loop or a check.
func (f *Func) isChosenBy(b, dominator int) bool {
	above := &f.Blocks[dominator]
	return f.isEnteredOnlyFrom(b, dominator) && len(above.Succs) == 2 && !f.doomed(above.Succs[0]+above.Succs[1]-b) &&
		(above.Loop == nil || f.Contains(above.Loop, b))
}

// isEnteredOnlyFrom reports whether every other edge to b closes a loop that b heads.
func (f *Func) isEnteredOnlyFrom(b, dominator int) bool {
	return !slices.ContainsFunc(f.Blocks[b].Preds, func(pred int) bool { return pred != dominator && !f.descends(pred, b) })
}
