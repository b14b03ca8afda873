package search

import (
	"errors"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Race is what a failure of that kind adds. Its Run and its Other begin alike, and then take two accesses in
// either order.
type Race struct {
	monitor.Suspect
	Lead int // how many steps the runs share
	Harm Harm
}

// Harm says whether the order of a race matters.
type Harm uint8

// The answers.
const (
	Harmless Harm = iota // both runs end alike
	Harmful
	Untried // a run was too long to finish
)

const (
	// firstTrials is how many states with one race are tried in a row. Later ones are tried ever more rarely.
	firstTrials     = 16
	triedInOneState = 4
	// mostRaces bounds those that are listed once the launch is known to be wrong.
	mostRaces = 16
	// trialEffort bounds the steps of one run of a trial.
	trialEffort = 1 << 18
)

// raceKey groups suspects by their pair of source lines or, in code that has none, of instructions.
func raceKey(suspect *monitor.Suspect) key {
	placeOf := func(side monitor.Side) place {
		if side.Instr == nil {
			return place{}
		}
		if at := side.Actor.Dispatch.Kernel.Object.Location(side.Instr.Addr); at.Line != 0 {
			return place{Location: at, writes: side.Instr.Op.Class != isa.Load}
		}
		return place{address: side.Instr.Addr}
	}
	return key{finding.Race, placeOf(suspect.First), placeOf(suspect.Second)}
}

// examine tries both orders of the suspects of a state, and keeps the races that are new or have turned out harmful.
func (f *Found) examine(st *model.Stepper, s *model.State, suspects []monitor.Suspect, lead func() Run) {
	for i := range suspects {
		if k := f.keyOf(&suspects[i]); f.isWorthTrying(k) {
			// Finding the way to a state costs more than trying it.
			if harm, isRace := f.try(&Player{Stepper: st.Trial()}, s, &suspects[i], nil); isRace && f.isNews(k, harm) {
				f.addRace(st.Machine, lead(), k)
			}
		}
	}
}

// examineRun is examine for the state at the end of a run.
func (f *Found) examineRun(m *model.Machine, suspect *monitor.Suspect, lead func() Run) {
	if k := f.keyOf(suspect); f.isWorthTrying(k) {
		f.addRace(m, lead(), k)
	}
}

func (f *Found) isWorthTrying(k key) bool {
	kept := f.failures[k]
	if kept == nil && f.HasError() && len(f.failures) >= mostRaces || kept != nil && !kept.sketchy && kept.IsError() {
		return false
	}
	f.sightings[k]++
	count := f.sightings[k]
	return count <= firstTrials || count&(count-1) == 0
}

func (f *Found) isNews(k key, harm Harm) bool {
	kept := f.failures[k]
	return kept == nil || harm != Harmless || kept.sketchy && !kept.IsError()
}

func (f *Found) addRace(m *model.Machine, lead Run, k key) {
	if failure := f.witness(m, lead, k); failure != nil && f.isNews(k, failure.Race.Harm) {
		f.keep(k, failure)
	}
}

func (f *Found) keyOf(suspect *monitor.Suspect) key {
	pair := [2]*wave.Instr{suspect.First.Instr, suspect.Second.Instr}
	k, known := f.raceKeys[pair]
	if !known {
		if f.raceKeys == nil {
			f.raceKeys, f.sightings = map[[2]*wave.Instr]key{}, map[key]int{}
		}
		k = raceKey(suspect)
		f.raceKeys[pair] = k
	}
	return k
}

// witness finds a race again at the end of a run, where symmetry may have given it to other workgroups, and
// records its two orders as a replay will take them.
func (f *Found) witness(m *model.Machine, lead Run, k key) (failure *Failure) {
	player := NewPlayer(m, &lead)
	s := player.Begin()
	if player.Play(s, lead.Steps) != nil {
		return nil
	}
	suspects := slices.DeleteFunc(suspectsOf(player.Stepper, s, f.Intents), func(suspect monitor.Suspect) bool { return f.keyOf(&suspect) != k })
	for _, suspect := range suspects[:min(len(suspects), triedInOneState)] {
		var orders [2][]model.Name
		harm, isRace := f.try(player, s, &suspect, &orders)
		if isRace && (failure == nil || harm != Harmless) {
			failure = &Failure{
				Kind: finding.Race, Race: &Race{suspect, len(lead.Steps), harm},
				Run:   Run{lead.Sharing, slices.Concat(lead.Steps, orders[0])},
				Other: &Run{lead.Sharing, slices.Concat(lead.Steps, orders[1])},
			}
		}
		if harm != Harmless {
			break
		}
	}
	return failure
}

func suspectsOf(st *model.Stepper, s *model.State, intents *monitor.Intents) (suspects []monitor.Suspect) {
	overlaps := monitor.Overlaps{Intents: intents}
	for _, step := range st.Steps(s, nil) {
		suspects = append(suspects, overlaps.Find(st, s, &step)...)
	}
	return suspects
}

// FindRace completes a failure that was loaded with its two runs alone.
func (f *Found) FindRace(m *model.Machine, failure *Failure, lead int) error {
	if failure.Other == nil || lead < 0 || lead > len(failure.Steps) {
		return errors.New("a race needs another run, and the steps that the two share")
	}
	player := NewPlayer(m, &failure.Run)
	s := player.Begin()
	if err := player.Play(s, failure.Steps[:lead]); err != nil {
		return err
	}
	for _, suspect := range suspectsOf(player.Stepper, s, f.Intents) {
		for _, slow := range f.slowSides(&suspect) {
			var orders [2][]model.Name
			harm, isRace := f.compare(trial{Player: player, s: s, suspect: &suspect, slow: slow}, &orders)
			if isRace && slices.Equal(orders[0], failure.Steps[lead:]) && slices.Equal(orders[1], failure.Other.Steps[min(lead, len(failure.Other.Steps)):]) {
				failure.Race = &Race{suspect, lead, harm}
				return nil
			}
		}
	}
	return errors.New("the steps do not lead to the race that the run is said to show")
}

// try looks for a schedule under which the order of a suspect matters. If orders is set, it gets the steps of the two runs.
func (f *Found) try(player *Player, s *model.State, suspect *monitor.Suspect, orders *[2][]model.Name) (harm Harm, isRace bool) {
	for i, slow := range f.slowSides(suspect) {
		var taken [2][]model.Name
		if found, is := f.compare(trial{Player: player, s: s, suspect: suspect, slow: slow}, &taken); i == 0 || found == Harmful {
			if harm, isRace = found, is; orders != nil {
				*orders = taken
			}
		}
		if harm != Harmless || !isRace {
			break
		}
	}
	return harm, isRace
}

// slowSides starts with the zero side, which takes the two accesses one straight after the other. Later accesses can
// hide what that order did, so each side is also tried before and after all that the other waves can do without it.
// A deliberate one is not, since it may meet others in any order.
func (f *Found) slowSides(suspect *monitor.Suspect) []monitor.Side {
	sides := []monitor.Side{{}}
	for _, side := range []monitor.Side{suspect.First, suspect.Second} {
		if side.Instr == nil || suspect.Second == (monitor.Side{}) {
			continue
		}
		if intent := f.Intents.Of(side.Actor.Dispatch.Kernel.Object, side.Instr.Addr, suspect.LDS); intent.Reason == monitor.Plain && !intent.Unmarked {
			sides = append(sides, side)
		}
	}
	return sides
}

// compare runs a launch to its end after either order of a trial's suspect, and leaves the trial's state as it is.
func (f *Found) compare(start trial, orders *[2][]model.Name) (harm Harm, isRace bool) {
	var ends [2]ending
	isRead := false
	if start.suspect.Unmarked {
		start.Player = &Player{Stepper: start.NewStepper(start.Policy.Trial())}
		start.Listen(f.Intents.WatchDeliberateReads(start.suspect, &isRead))
	}
	for order := range ends {
		t := start
		t.s = t.Fork(t.s)
		t.takeBoth(order == 1)
		ends[order] = t.finish(f.Outputs)
		orders[order] = t.taken
	}
	switch {
	// If both orders fail alike, that failure is the finding, and hides what the race does.
	case isRead, ends[0].kind != "" && ends[0] == ends[1]:
		return Harmless, false
	case ends[0].cut || ends[1].cut:
		return Untried, true
	case ends[0] == ends[1]:
		return Harmless, start.slow != monitor.Side{} || !f.isDropped(start, false, ends[0])
	// The other order also shifts the waves against each other, which may be all that changes the result.
	case f.isDropped(start, false, ends[0]) && f.isDropped(start, true, ends[1]):
		return Harmless, false
	}
	return Harmful, true
}

// isDropped reports whether a suspect is a load whose value has no say at all. Compilers move loads out of their
// conditions, and widen them.
func (f *Found) isDropped(start trial, swapped bool, plain ending) bool {
	load := start.suspect.First
	if in := load.Instr; in == nil || in.Op.Class != isa.Load || in.Has(isa.LDSDirect) || in.Access.Scope > access.Wave && !start.suspect.LDS {
		return false
	}
	// They move no atomic load, though one of workgroup scope may have no mark.
	if f.Intents.Of(load.Actor.Dispatch.Kernel.Object, load.Instr.Addr, start.suspect.LDS).Reason == monitor.Atomic {
		return false
	}
	return !slices.ContainsFunc([]byte{0, 0x7f, 0x80, 0xff}, func(garbage byte) bool {
		t := start
		t.Player, t.s = &Player{Stepper: start.NewStepper(start.Policy.Trial())}, start.Fork(start.s)
		t.Listen(monitor.Garble(t.suspect, garbage))
		t.takeBoth(swapped)
		return t.finish(f.Outputs) != plain
	})
}
