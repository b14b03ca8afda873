package search

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
)

// Player replays runs.
type Player struct {
	*model.Stepper
	steps []model.Step
}

// NewPlayer returns a player for the runs that were found under some sharing.
func NewPlayer(m *model.Machine, run *Run) *Player {
	return &Player{Stepper: reduce.KnowledgeOf(run.Sharing).NewStepper(m, reduce.Reduction{})}
}

// replays reports whether a failure's run can be taken again, and ends as it did. One that was found while a line was
// turning out to be contended may not, since one wave's requests were then always put ahead of the others'.
func (f *Failure) replays(m *model.Machine) bool {
	player := NewPlayer(m, &f.Run)
	s := player.Begin()
	if player.Play(s, f.Steps) != nil {
		return false
	} else if s.Fault != nil {
		return s.Fault.Kind == f.Kind
	}
	return !s.Ended() && (f.Kind == finding.Stall && (&shortener{Player: player}).hasStaleLoop(s) || Stuck(player.Stepper, s, stuckBudget) == f.Kind)
}

// Play takes steps, or says which of them is not possible.
func (p *Player) Play(s *model.State, names []model.Name) error {
	for i, name := range names {
		step, ok := p.find(s, name)
		if !ok || step.Name != name {
			return fmt.Errorf("step %d (%v) is not possible", i+1, name)
		}
		p.Take(s, step)
	}
	return nil
}

// find returns the step with a name or, failing that, the same request with the bytes that it is owed.
func (p *Player) find(s *model.State, name model.Name) (*model.Step, bool) {
	p.steps = p.StepsLike(s, name, p.steps[:0])
	for i := range p.steps {
		p.steps[i].Pauses, p.steps[i].Replayed = name.Pauses, true
	}
	i := slices.IndexFunc(p.steps, func(step model.Step) bool { return step.Name == name })
	if i < 0 {
		i = slices.IndexFunc(p.steps, func(step model.Step) bool {
			step.Value = name.Value
			return step.Name == name
		})
	}
	if i < 0 {
		return nil, false
	}
	return &p.steps[i], true
}

// TakeTurns gives each wave, in turn, the first step that it is owed. It returns the steps taken.
func (p *Player) TakeTurns(s *model.State) []model.Name {
	return p.takeTurnsOf(s, func(model.Name) bool { return true })
}

func (p *Player) takeTurnsOf(s *model.State, takesPart func(actor model.Name) bool) (taken []model.Name) {
	var actors []model.Name
	for _, step := range p.Steps(s, nil) {
		actor := model.Name{Verb: step.Verb, Stream: step.Stream, Group: step.Group, Wave: step.Wave}
		if !step.Optional && takesPart(actor) && (len(actors) == 0 || actors[len(actors)-1] != actor) {
			actors = append(actors, actor)
		}
	}
	for _, actor := range actors {
		p.steps = p.StepsLike(s, actor, p.steps[:0])
		if i := slices.IndexFunc(p.steps, isOwed); i >= 0 {
			p.Take(s, &p.steps[i])
			taken = append(taken, p.steps[i].Name)
		}
	}
	return taken
}
