// Package search searches the states of a machine: exhaustively with reduction, or by sampling.
// It knows no instruction. docs/search.md gives the reasons why its reductions lose nothing.
package search

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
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
	Other *Run // of nondeterminism: a run that leaves other results

	// sketchy is set if the run hides requests that have since turned out to be shared.
	sketchy bool
}

// Kinds lists what a search can find, gravest first. Those before Livelock are errors.
var Kinds = []finding.Kind{
	finding.WaitHazard, finding.BadAccess, finding.Assertion, finding.Nondeterminism, finding.Hang, finding.Stall,
	finding.Livelock, model.Unsupported,
}

// Found collects what the searches of one machine find.
type Found struct {
	// Results, if set, gives the digest of what a run has left that the user wants compared or listed.
	Results func(*model.State) uint64
	// Deterministic makes two different results a failure.
	Deterministic bool
	// Ends holds one final state for each distinct result.
	Ends []*model.State

	failures map[finding.Kind]*Failure
	memories map[uint64]bool
	results  map[uint64]bool
	firstRun *Run
}

// Failures returns one failure of each kind found, gravest first.
func (f *Found) Failures() (failures []*Failure) {
	for _, kind := range Kinds {
		// Whatever leads into a hang also cannot end without an eviction, or goes round for ever.
		explained := f.failures[finding.Hang] != nil && kind == finding.Stall || f.HasError() && kind == finding.Livelock
		if f.failures[kind] != nil && !explained {
			failures = append(failures, f.failures[kind])
		}
	}
	return failures
}

// HasError reports whether the launch is known to be wrong.
func (f *Found) HasError() bool {
	errors := Kinds[:slices.Index(Kinds, finding.Livelock)]
	return slices.ContainsFunc(errors, func(kind finding.Kind) bool { return f.failures[kind] != nil })
}

// Has reports whether a kind has been found.
func (f *Found) Has(kind finding.Kind) bool { return f.failures[kind] != nil }

// wants reports whether a run of some length would show a kind better than the one kept.
func (f *Found) wants(kind finding.Kind, length int) bool {
	kept := f.failures[kind]
	return kept == nil || kept.sketchy || length < len(kept.Steps)
}

func (f *Found) add(failure *Failure) {
	if f.failures == nil {
		f.failures = map[finding.Kind]*Failure{}
	}
	if f.wants(failure.Kind, len(failure.Steps)) {
		f.failures[failure.Kind] = failure
	}
}

// addEnd records the final state of a run that has not failed.
func (f *Found) addEnd(s *model.State, run func() Run) {
	if f.Results == nil || f.memories[s.MemoryHash()] {
		return
	}
	if f.memories == nil {
		f.memories, f.results = map[uint64]bool{}, map[uint64]bool{}
	}
	f.memories[s.MemoryHash()] = true
	if digest := f.Results(s); !f.results[digest] {
		f.results[digest] = true
		f.Ends = append(f.Ends, s)
		switch {
		case f.Deterministic && f.firstRun == nil:
			f.firstRun = new(run())
		case f.Deterministic && !f.Has(finding.Nondeterminism):
			f.add(&Failure{Kind: finding.Nondeterminism, Run: run(), Other: f.firstRun})
		}
	}
}

// adopt lets steppers act on what has been learned.
func (f *Found) adopt(k *reduce.Knowledge) {
	if k.SharingOutdated() {
		for _, failure := range f.failures {
			failure.sketchy = true
		}
	}
	k.Adopt()
}
