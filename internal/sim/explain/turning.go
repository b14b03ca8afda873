package explain

import (
	"sort"

	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// turning is the step at which a failing run leaves every passing one.
type turning struct {
	from, to int // the times of its events
	// hopeless is set if no run passes at all.
	hopeless bool
	// certain is set if every run on from the step was searched, and not only some sampled.
	certain bool
}

func (t turning) holds(e *event) bool { return e != nil && t.from <= e.at && e.at < t.to }

// The effort of finding the step, in steps. Past it, a long run is explained without one.
const (
	turningEffort   = 60_000
	searchedEffort  = 3000
	sampledPerProbe = 12
)

// prober asks whether a run can still pass after some of its steps.
type prober struct {
	*search.Player
	steps  []model.Name
	effort int
}

// findTurning takes the times at which each step's events end.
func findTurning(m *model.Machine, run *search.Run, ends []int) turning {
	p := prober{search.NewPlayer(m, run), run.Steps, turningEffort}
	// A run that cannot pass after some steps cannot after more.
	doomed := sort.Search(len(p.steps), func(taken int) bool { return !p.samplePasses(taken) })
	if p.effort <= 0 {
		return turning{}
	}
	var t turning
	for p.effort = searchedEffort; doomed < len(p.steps); doomed++ {
		if !p.searchPasses(p.after(doomed), map[uint64]bool{}) {
			break
		}
	}
	if t.certain, t.hopeless = p.effort > 0, doomed == 0; doomed > 0 {
		t.from, t.to = ends[doomed-1], ends[doomed]
	}
	return t
}

func (p *prober) after(taken int) *model.State {
	s := p.Begin()
	_ = p.Play(s, p.steps[:taken]) // the whole run has been played already
	return s
}

// A wave that spins on its own runs this many instructions in one step, which then costs as much as many others.
const longStep, longStepCost = 2048, 256

func (p *prober) samplePasses(taken int) bool {
	if p.effort -= taken; p.effort <= 0 {
		return false
	}
	start := p.after(taken)
	if p.passesInTurns(p.Fork(start)) {
		return true
	}
	for seed := range uint64(sampledPerProbe) {
		s := p.Fork(start)
		walker := search.NewWalker(p.Stepper, s, seed)
		for s.Fault == nil && !s.Ended() && p.effort > 0 {
			before := p.Instructions
			_, stuck := walker.Next()
			if p.effort -= 1 + longStepCost*int((p.Instructions-before)/longStep); stuck != "" {
				break
			}
		}
		if s.Fault == nil && s.Ended() {
			return true
		}
	}
	return false
}

// passesInTurns keeps the waves level, which hostile samples seldom do, and which most races survive.
func (p *prober) passesInTurns(s *model.State) bool {
	const idleTurns = 16
	for idle := 0; s.Fault == nil && !s.Ended() && idle < idleTurns && p.effort > 0; idle++ {
		before := s.Activity()
		if p.effort -= 1 + len(p.TakeTurns(s)); s.Activity() != before {
			idle = 0
		}
	}
	return s.Fault == nil && s.Ended()
}

func (p *prober) searchPasses(s *model.State, seen map[uint64]bool) bool {
	if s.Fault != nil || s.Ended() {
		return s.Fault == nil
	}
	key, _ := p.Hash(s)
	if seen[key] {
		return false
	}
	seen[key] = true
	for _, step := range p.Steps(s, nil) {
		if p.effort--; p.effort <= 0 {
			return false
		}
		next := p.Fork(s)
		if p.Take(next, &step); p.searchPasses(next, seen) {
			return true
		}
	}
	return false
}

// turningEvent returns the event that stands for the turning step, or nil.
func (x *explainer) turningEvent() *event {
	for _, e := range x.evidence {
		if x.turning.holds(e) {
			return e
		}
	}
	moves := x.first(x.turning.from, x.turning.to, func(e *event) bool { return e.reads() || e.writes() || e.Kind == model.WroteBack })
	if moves != nil {
		return moves
	}
	return x.first(x.turning.from, x.turning.to, func(*event) bool { return true })
}

func (t turning) String() string {
	if t.certain {
		return "from here on, every run fails"
	}
	return "from here on, every run that was tried fails"
}
