package search

import (
	"hash/maphash"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// trial takes the two accesses of a suspect in one order, and then gives the waves their turns.
type trial struct {
	*Player
	s       *model.State
	suspect *monitor.Suspect
	slow    monitor.Side // if set, its wave stands still while the others go as far as they can
	taken   []model.Name
}

// ending is equal for runs that end alike.
type ending struct {
	kind    finding.Kind // of the failure, if any
	outputs uint64
	cut     bool
}

// takeBoth lets the first access miss the second or, with swapped, come after it.
func (t *trial) takeBoth(swapped bool) {
	first, second := t.suspect.First, t.suspect.Second
	switch {
	case t.slow != monitor.Side{} && swapped == (t.slow == first):
		t.runOthers()
		t.perform(t.slow.Step, true)
	case t.slow != monitor.Side{}:
		t.perform(t.slow.Step, false)
		t.evictFrom(t.slow)
		t.runOthers()
	case swapped:
		t.perform(second.Step, false)
		t.evict()
		t.perform(first.Step, true)
	default:
		t.perform(first.Step, false)
		t.evictFrom(first)
		t.perform(second.Step, false)
	}
	t.evict()
}

// runOthers gives all waves but the slow one their turns, until they have ended or only wait.
func (t *trial) runOthers() {
	slow := t.slow.Step
	isOther := func(n model.Name) bool {
		return n.Verb != model.Perform && n.Verb != model.Resume || n.Stream != slow.Stream || n.Group != slow.Group || n.Wave != slow.Wave
	}
	for idle := 0; idle < shortLoop && t.s.Fault == nil && len(t.taken) < trialEffort/16; idle++ {
		before := t.s.Activity()
		if t.taken = append(t.taken, t.takeTurnsOf(t.s, isOther)...); t.s.Activity() != before {
			idle = 0
		}
	}
	t.evict()
}

func (t *trial) takeIf(steps []model.Step, test func(model.Step) bool) bool {
	i := slices.IndexFunc(steps, test)
	if i >= 0 && t.s.Fault == nil {
		t.Take(t.s, &steps[i])
		t.taken = append(t.taken, steps[i].Name)
	}
	return i >= 0 && t.s.Fault == nil
}

// perform takes a step, after those of its workgroup that must come before it. With other, a load reads the
// latest bytes, and colliding lanes go downwards.
func (t *trial) perform(name model.Name, other bool) {
	const longestQueue = 256
	isWanted := func(step model.Step) bool {
		return step.Verb == name.Verb && step.Stream == name.Stream && step.Site == name.Site && step.Addr == name.Addr &&
			(!other || !step.Stale && step.Downwards == t.suspect.Lanes)
	}
	for range longestQueue {
		t.steps = t.StepsLike(t.s, name, t.steps[:0])
		if name == (model.Name{}) || t.takeIf(t.steps, isWanted) || t.s.GroupOf(name) < 0 {
			return
		}
		if t.takeIf(t.steps, func(step model.Step) bool { return step.Verb == model.Resume && step.Site == name.Site }) {
			continue
		}
		t.steps = t.Steps(t.s, t.steps[:0])
		if !t.takeIf(t.steps, func(step model.Step) bool {
			return step.Verb == model.Perform && step.Stream == name.Stream && step.Group == name.Group
		}) {
			return
		}
	}
}

func (t *trial) evictWhere(test func(model.Step) bool) {
	for evicted := !t.suspect.LDS; evicted; {
		t.steps = t.Steps(t.s, t.steps[:0])
		evicted = t.takeIf(t.steps, func(step model.Step) bool {
			return step.Verb == model.Evict && step.Addr == t.suspect.Line && test(step)
		})
	}
}

// evict writes the suspect's line back from every L2.
func (t *trial) evict() { t.evictWhere(func(model.Step) bool { return true }) }

// evictFrom writes it back from the L2s of one side, if that has written it.
func (t *trial) evictFrom(side monitor.Side) {
	if side.Instr == nil || side.Instr.Op.Class == isa.Load {
		return
	}
	t.evictWhere(func(step model.Step) bool {
		return step.Group == side.Step.Group && step.Stream == side.Step.Stream || step.Group == model.NoGroup && step.Stream == side.Actor.Device
	})
}

func (t *trial) finish(outputs []plan.Range) ending {
	start := t.Instructions
	for turn := 1; t.s.Fault == nil && !t.s.Ended(); turn++ {
		if uint64(len(t.taken))+(t.Instructions-start)/instructionsPerStep > trialEffort {
			return ending{cut: true}
		}
		before := t.s.Activity()
		t.taken = append(t.taken, t.TakeTurns(t.s)...)
		if turn >= shortLoop && turn&(turn-1) == 0 && t.s.Activity().Global == before.Global && Stuck(t.Stepper, t.s, stuckBudget) != "" {
			return ending{kind: finding.Hang}
		}
	}
	if t.s.Fault != nil {
		return ending{kind: t.s.Fault.Kind}
	}
	return ending{outputs: digest(t.s, outputs)}
}

var outputSeed = maphash.MakeSeed()

// digest is equal for states that hold the same outputs.
func digest(s *model.State, outputs []plan.Range) uint64 {
	var sum maphash.Hash
	sum.SetSeed(outputSeed)
	for _, r := range outputs {
		bytes := make([]byte, r.Size)
		s.Read(r.Addr, bytes)
		_, _ = sum.Write(bytes) // never fails
	}
	return sum.Sum64()
}
