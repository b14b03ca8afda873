package search

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// shorteningEffort bounds the steps that are replayed to shorten one run.
const shorteningEffort = 300_000

type shortener struct {
	*Player
	start  *model.State
	shows  func(*model.State) bool
	effort int
}

// Shorten removes the steps that a failure does not need.
func Shorten(m *model.Machine, f *Failure) {
	h := shortener{Player: NewPlayer(m, &f.Run), effort: shorteningEffort}
	h.start = h.Begin()
	end := h.Fork(h.start)
	if h.Play(end, f.Steps) != nil {
		return
	}
	switch fault := end.Fault; {
	case fault != nil:
		h.shows = func(s *model.State) bool {
			return s.Fault != nil && s.Fault.Kind == fault.Kind && s.Fault.Instr == fault.Instr
		}
	case f.Kind == finding.Stall && h.hasStaleLoop(end):
		h.shows = h.hasStaleLoop
	case (f.Kind == finding.Stall || f.Kind == finding.Hang) && !f.counted:
		f.Steps = h.withoutLoops(append(f.Steps, h.settle(end)...))
		return
	default:
		return
	}
	f.Steps = h.withoutChunks(h.withoutGroups(f.Steps))
}

func (h *shortener) hasStaleLoop(s *model.State) bool {
	return slices.ContainsFunc(h.Steps(s, nil), func(step model.Step) bool {
		if !step.Stale || step.Optional {
			return false
		}
		h.effort -= StaleReadLimit
		return loopsOnStaleBytes(h.Trial(), s, &step)
	})
}

// settle lets the waves that have no part in a hang finish, since a reduced search may have ignored them.
func (h *shortener) settle(s *model.State) (steps []model.Name) {
	const turns = 256
	for range turns {
		if Stuck(h.Stepper, s, stuckBudget) != "" && s.Fault == nil {
			return steps
		}
		steps = append(steps, h.TakeTurns(s)...)
	}
	return nil
}

// withoutLoops cuts out the stretches after which the state is what it was.
func (h *shortener) withoutLoops(steps []model.Name) (kept []model.Name) {
	s := h.Fork(h.start)
	key, _ := h.Hash(s)
	keys, index := []uint64{key}, map[uint64]int{key: 0}
	for _, name := range steps {
		step, _ := h.find(s, name)
		h.Take(s, step)
		key, _ = h.Hash(s)
		if at, seen := index[key]; seen && at < len(keys) && keys[at] == key {
			kept, keys = kept[:at], keys[:at+1]
			continue
		}
		index[key] = len(keys)
		kept, keys = append(kept, name), append(keys, key)
	}
	return kept
}

// try takes those of some steps that are possible, and returns them if they show the failure.
func (h *shortener) try(steps []model.Name) (taken []model.Name, ok bool) {
	s := h.Fork(h.start)
	h.effort -= len(steps) + 1
	for _, name := range steps {
		if step, possible := h.find(s, name); possible && s.Fault == nil {
			taken = append(taken, step.Name)
			h.Take(s, step)
		}
	}
	return taken, h.shows(s)
}

func (h *shortener) withoutGroups(steps []model.Name) []model.Name {
	tried := map[[2]int]bool{}
	for _, name := range slices.Clone(steps) {
		if group := [2]int{name.Stream, name.Group}; !tried[group] && h.effort > shorteningEffort/2 {
			tried[group] = true
			rest := slices.DeleteFunc(slices.Clone(steps), func(n model.Name) bool { return [2]int{n.Stream, n.Group} == group })
			if shorter, ok := h.try(rest); ok {
				steps = shorter
			}
		}
	}
	return steps
}

func (h *shortener) withoutChunks(steps []model.Name) []model.Name {
	for size := (len(steps) + 1) / 2; size > 0; size /= 2 {
		for end := len(steps); end > 0 && h.effort > 0; end = min(end-size, len(steps)) {
			if shorter, ok := h.try(slices.Concat(steps[:max(end-size, 0)], steps[end:])); ok {
				steps = shorter
			}
		}
	}
	return steps
}
