package matrix

import "github.com/wavecheck/wavecheck/internal/gpu/target"

// An operand's registers hold a list of items in each lane. A place is an item's number times the lanes of the
// wave, plus its lane. The place of an element is the sum of a part for its row and a part for its column.

// layout says where a family keeps the elements of its matrices. A row of A lies in one lane of each group of
// lanes, and so does a column of B. The groups take turns to hold a run of its elements.
type layout struct {
	// run gives the length of such a run, by the bits of an element. A sparse product's B has runs twice as long.
	run map[int]int
	// sparseBRunsAlike is set where that B has the runs of a dense one instead.
	sparseBRunsAlike bool
	// resultRun is the same for the columns of C and the result.
	resultRun int
	// replicated is set if each group holds all of A and B.
	replicated bool
	// splitsItems is set if a wave of 64 lanes has the layout of 32, with the later half of the items in its upper lanes.
	splitsItems bool
}

var (
	mfmaLayout = &layout{run: map[int]int{64: 1, 32: 4, 16: 8, 8: 16, 6: 32, 4: 32}, sparseBRunsAlike: true, resultRun: 4}
	layouts    = map[target.Family]*layout{
		target.GFX9: mfmaLayout, target.GFX90A: mfmaLayout, target.GFX942: mfmaLayout,
		target.GFX11:   {run: map[int]int{16: 16, 8: 16, 4: 16}, resultRun: 1, replicated: true},
		target.GFX12:   {run: map[int]int{16: 4, 8: 8, 4: 16}, resultRun: 8, splitsItems: true},
		target.GFX1250: {run: map[int]int{64: 2, 32: 2, 16: 8, 8: 8, 6: 32, 4: 32}, resultRun: 8},
	}
)

// spread deals the elements of one row or column out to groups of lanes.
type spread struct {
	lanes      int // of the wave
	groupLanes int
	groups     int
	run        int
	items      int  // in each lane
	split      bool // see layout.splitsItems
}

// newSpread lays out so many elements. They are not split if they would fill less than a register.
func (l *layout) newSpread(lanes, groupLanes, elements, run, bits int) spread {
	s := spread{lanes: lanes, groupLanes: groupLanes, groups: lanes / groupLanes}
	if l.splitsItems {
		s.groups = 2
	}
	s.items = elements / s.groups
	s.run = min(run, s.items)
	if s.split = l.splitsItems && lanes == 64 && s.items*bits > 32; s.split {
		s.items /= 2
	}
	return s
}

func (s spread) place(n int) int {
	item, lane := n/(s.run*s.groups)*s.run+n%s.run, n/s.run%s.groups*s.groupLanes
	if s.split {
		item, lane = item%s.items, lane+item/s.items*32
	}
	return item*s.lanes + lane
}

// factorSpread lays out the elements of a row of A, or of a column of B.
func (s *shape) factorSpread(factor int) spread {
	bits, length := s.factors[factor].bits, s.k
	run := s.layout.run[bits]
	switch {
	case s.layout.replicated:
		return spread{lanes: s.lanes, groups: 1, run: run, items: length}
	case s.sparse && factor == 0:
		length /= 2
	case s.sparse && !s.layout.sparseBRunsAlike:
		run *= 2
	case s.anyFormat && bits == 8:
		run = 16
	}
	return s.layout.newSpread(s.lanes, s.n*s.blocks, length, run, bits)
}

// rowOfA returns the place of a row's first element. A matrix of 32 by 16 is two of 16 by 16, one after the other.
func (s *shape) rowOfA(block, row, resultLane int) int {
	if s.layout.replicated {
		return resultLane + row
	}
	return row/s.n*s.factorSpread(0).items*s.lanes + block*s.n + row%s.n
}

// firstColumnOfB returns the place of the first element of a block's first column.
func (s *shape) firstColumnOfB(block, resultLane int) int {
	if s.layout.replicated {
		return resultLane
	}
	return block * s.n
}

// rowOfResult returns the place of a row's first element. The others follow it, lane by lane.
func (s *shape) rowOfResult(block, row int) int {
	run := s.layout.resultRun
	if s.result == float64s && s.layout == mfmaLayout {
		run = 1
	}
	if s.m == 4 { // the blocks lie side by side
		return s.layout.newSpread(s.lanes, s.n*s.blocks, s.m, run, 32).place(row) + block*s.n
	}
	return s.layout.newSpread(s.lanes, s.n, s.m*s.blocks, run, 32).place(block*s.m + row)
}

// laneGroupsOfB gives, for each BLGP, the group of 16 lanes that each group reads.
var laneGroupsOfB = [8][4]int{
	{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0}, {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3},
}
