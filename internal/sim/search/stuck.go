package search

import (
	"context"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
)

// stuckBudget is enough for any loop that only waits.
const stuckBudget = 4096

// Stuck returns Hang if no run from s can end, and Stall if none can without an eviction. It returns ""
// if it cannot show either within a budget of states.
//
// It needs no graph of the whole launch: if no wave can change anything by itself, then no schedule can.
func Stuck(st *model.Stepper, s *model.State, budget int) finding.Kind {
	st = st.Trial()
	c := standstill{st: st, budget: budget}
	if !c.holdsForAll(s) {
		return ""
	}
	refreshed := st.Fork(s)
	st.Refresh(refreshed)
	c.budget += budget
	switch {
	case !refreshed.Ended() && c.holdsForAll(refreshed):
		return finding.Hang
	case c.budget > 0:
		return finding.Stall
	}
	return ""
}

// stuckCounting is Stuck for waves that may count their turns. It also reports whether any does, and whether one
// that seemed stuck leaves its loop at last.
func stuckCounting(ctx context.Context, k *reduce.Knowledge, m *model.Machine, s *model.State, budget int) (kind finding.Kind, counted, givesUp bool) {
	k = k.WithLoopsOf(m, s)
	st := k.NewStepper(m, reduce.Reduction{Counters: true})
	if kind = Stuck(st, s, budget); kind == "" {
		return "", false, false
	}
	if givesUp = k.GivesUpLater(ctx, st, s); givesUp || ctx.Err() != nil {
		return "", false, givesUp
	}
	return kind, k.KnowsLoops(), false
}

// standstill tests whether waves, left to themselves, can change anything.
type standstill struct {
	st     *model.Stepper
	budget int
}

// shortLoop is a number of states by which most loops that wait have repeated one.
const shortLoop = 8

func isOwed(step model.Step) bool { return !step.Optional }

func (c *standstill) holdsForAll(s *model.State) bool {
	if slices.ContainsFunc(c.st.OuterSteps(s, nil), isOwed) {
		return false
	}
	for group := range s.Groups() {
		if slices.ContainsFunc(c.st.Evictions(s, group, nil), isOwed) {
			return false
		}
		for wave := range s.Waves(group) {
			// Waves that affect each other, as at a barrier, are tried together.
			if !c.holds(s, group, wave, wave+1) {
				if s.Waves(group) == 1 || !c.holds(s, group, 0, s.Waves(group)) {
					return false
				}
				break
			}
		}
	}
	return true
}

// holds reports whether some waves of a workgroup, left to themselves, do nothing that any other can notice.
func (c *standstill) holds(start *model.State, group, firstWave, endWave int) bool {
	wholeGroup := endWave-firstWave == start.Waves(group)
	before := start.Activity()
	seen := map[uint64]bool{}
	var steps []model.Step
	for stack := []*model.State{start}; len(stack) > 0; {
		s := stack[len(stack)-1]
		stack, steps = stack[:len(stack)-1], steps[:0]
		for wave := firstWave; wave < endWave; wave++ {
			steps = c.st.WaveSteps(s, group, wave, steps)
		}
		if endWave-firstWave == 1 {
			// While nothing changes, one wave reads the same in any order. Oldest first is a fair one.
			steps = steps[:min(len(steps), 1)]
			if count := len(seen); count >= shortLoop && count&(count-1) == 0 && onlyCounts(c.st, s, group, firstWave) {
				return true
			}
		}
		for i := range steps {
			if steps[i].Optional {
				continue
			}
			next := c.st.Fork(s)
			c.st.Take(next, &steps[i])
			now := next.Activity()
			if c.budget--; c.budget <= 0 || now.Global != before.Global || !wholeGroup && now != before || next.Groups() != s.Groups() {
				return false
			}
			if key, _ := c.st.Hash(next); !seen[key] {
				seen[key] = true
				stack = append(stack, next)
			}
		}
	}
	return true
}

// StaleReadLimit is how many stale reads in a row make a stall.
const StaleReadLimit = 64

// loopsOnStaleBytes reports whether a stale load begins a long loop of them that fresh bytes would end.
func loopsOnStaleBytes(st *model.Stepper, s *model.State, load *model.Step) bool {
	// The wave may have issued the next loads before it looks at this one.
	const readsAhead = 4
	return countReads(st, s, load, false, StaleReadLimit+1) > StaleReadLimit && countReads(st, s, load, true, readsAhead+1) <= readsAhead
}

// countReads runs a load's workgroup alone, and counts how often it repeats the load in a row.
func countReads(st *model.Stepper, start *model.State, load *model.Step, fresh bool, limit int) (reads int) {
	const longestLoop = 64
	s := st.Fork(start)
	var steps []model.Step
	for gap := 0; gap < longestLoop && reads < limit; gap++ {
		group := s.GroupOf(load.Name)
		steps = steps[:0]
		for i := 0; group >= 0 && i < s.Waves(group) && len(steps) == 0; i++ {
			steps = st.WaveSteps(s, group, (load.Wave+i)%s.Waves(group), steps)
		}
		if len(steps) == 0 {
			break
		}
		step := &steps[0]
		if fresh {
			step = &steps[slices.IndexFunc(steps, func(step model.Step) bool { return !step.Stale })]
		}
		if step.Site == load.Site && step.Addr == load.Addr && step.Wave == load.Wave {
			if !fresh && !step.Stale {
				break
			}
			reads, gap = reads+1, 0
		}
		st.Take(s, step)
	}
	return reads
}
