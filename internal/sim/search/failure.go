// Package search searches the states of a machine: exhaustively with reduction, or by sampling.
// It knows no instruction. docs/search.md gives the reasons why its reductions lose nothing.
package search

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Run is a list of steps, with what must be known to replay them.
type Run struct {
	Sharing finding.Sharing
	Steps   []model.Name
}

// Failure is a run that shows a finding. One that shows a hang or a stall ends where the waiting begins.
type Failure struct {
	Kind finding.Kind
	Run
	Cycle int  // of a livelock: how many of the last steps can repeat for ever
	Other *Run // of nondeterminism and of a race: a run that leaves other results
	Race  *Race
	// Accepted is set if the user has accepted the finding, which then stops no search.
	Accepted bool

	// sketchy is set if the run hides requests that have since turned out to be shared.
	sketchy bool
	counted bool // its waves count their turns, so no state of theirs repeats in a replay
	order   int  // in which its key was first found
}

// Kinds lists what a search can find, gravest first. Those before Livelock are errors.
var Kinds = []finding.Kind{
	finding.WaitState, finding.WaitHazard, finding.BadAccess, finding.BadBarrier, finding.Assertion, finding.Nondeterminism, finding.Hang, finding.Stall,
	finding.Race, finding.Livelock, model.Unsupported,
}

// IsError reports whether the failure shows the launch to be wrong.
func (f *Failure) IsError() bool {
	return f.Kind != finding.Livelock && f.Kind != model.Unsupported && (f.Race == nil || f.Race.Harm != Harmless)
}

// key tells apart the failures that a user may accept one by one.
type key struct {
	kind          finding.Kind
	first, second place
}

type place struct {
	finding.Location
	address uint64
	writes  bool
}

func faultKey(f *model.Fault) key {
	if f.Instr == nil {
		return key{kind: f.Kind}
	}
	return key{kind: f.Kind, first: place{address: f.Instr.Addr}}
}

// Found collects what the searches of one machine find.
type Found struct {
	// Outputs are the results of a run.
	Outputs []plan.Range
	// Intents switches the search for races on.
	Intents *monitor.Intents
	// KeepsEnds fills Ends, and Deterministic makes two different results a failure too.
	KeepsEnds, Deterministic bool
	// Accepts, if set, says whether the user has accepted a failure.
	Accepts func(*Failure) bool
	// Ends holds one final state for each distinct result.
	Ends []*model.State

	failures  map[key]*Failure
	hasError  bool
	raceKeys  map[[2]*wave.Instr]key
	sightings map[key]int
	memories  map[uint64]bool
	results   map[uint64]bool
	firstRun  *Run
}

// Failures returns every race and every accepted failure, and the shortest other failure of each kind, gravest first.
func (f *Found) Failures() (failures []*Failure) {
	rank := func(f *Failure) int { return 2*slices.Index(Kinds, f.Kind) + flag(!f.IsError() || f.Accepted) }
	// Of the races between two lines, one with a load says most.
	length := func(f *Failure) int {
		if f.Race != nil {
			return flag(f.Race.First.Instr == nil || f.Race.First.Instr.Op.Class != isa.Load)
		}
		return len(f.Steps)
	}
	for _, failure := range slices.SortedFunc(maps.Values(f.failures), func(a, b *Failure) int {
		return cmp.Or(rank(a)-rank(b), flag(a.sketchy)-flag(b.sketchy), length(a)-length(b), a.order-b.order)
	}) {
		repeats := failure.Race == nil && !failure.Accepted && len(failures) > 0 && failures[len(failures)-1].Kind == failure.Kind
		// Whatever leads into a hang also cannot end without an eviction, or goes round for ever.
		explained := f.Has(finding.Hang) && failure.Kind == finding.Stall || f.hasError && failure.Kind == finding.Livelock
		if !repeats && !explained {
			failures = append(failures, failure)
		}
	}
	return failures
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// HasError reports whether the launch is known to be wrong.
func (f *Found) HasError() bool { return f.hasError }

// HasAcceptedStop reports whether an accepted failure has ended a run that real hardware would go on with.
func (f *Found) HasAcceptedStop() bool {
	return slices.ContainsFunc(Kinds[:slices.Index(Kinds, finding.Assertion)], f.Has)
}

// Has reports whether a kind has been found.
func (f *Found) Has(kind finding.Kind) bool {
	for k := range f.failures {
		if k.kind == kind {
			return true
		}
	}
	return false
}

// wants reports whether a run of some length would show a failure better than the one kept.
func (f *Found) wants(k key, length int) bool {
	kept := f.failures[k]
	return kept == nil || kept.sketchy || length < len(kept.Steps) && !kept.Accepted
}

func (f *Found) add(k key, failure *Failure) {
	if f.wants(k, len(failure.Steps)) {
		f.keep(k, failure)
	}
}

func (f *Found) keep(k key, failure *Failure) {
	if f.failures == nil {
		f.failures = map[key]*Failure{}
	}
	if failure.order = len(f.failures); f.failures[k] != nil {
		failure.order = f.failures[k].order
	}
	failure.Accepted = f.Accepts != nil && failure.Kind != model.Unsupported && f.Accepts(failure)
	f.failures[k], f.hasError = failure, false
	for _, kept := range f.failures {
		f.hasError = f.hasError || kept.IsError() && !kept.Accepted
	}
}

func (f *Found) isNewEnd(s *model.State) bool { return f.KeepsEnds && !f.memories[s.MemoryHash()] }

// addEnd records the final state of a run that has not failed.
func (f *Found) addEnd(s *model.State, run func() Run) {
	if !f.isNewEnd(s) {
		return
	}
	if f.memories == nil {
		f.memories, f.results = map[uint64]bool{}, map[uint64]bool{}
	}
	f.memories[s.MemoryHash()] = true
	if results := digest(s, f.Outputs); !f.results[results] {
		f.results[results] = true
		f.Ends = append(f.Ends, s)
		switch {
		case f.Deterministic && f.firstRun == nil:
			f.firstRun = new(run())
		case f.Deterministic && !f.Has(finding.Nondeterminism):
			f.add(key{kind: finding.Nondeterminism}, &Failure{Kind: finding.Nondeterminism, Run: run(), Other: f.firstRun})
		}
	}
}

// adopt lets steppers act on what has been learned.
func (f *Found) adopt(k *reduce.Knowledge) {
	if k.SharingOutdated() {
		for _, failure := range f.failures {
			failure.sketchy = true
		}
		clear(f.sightings)
	}
	k.Adopt()
}
