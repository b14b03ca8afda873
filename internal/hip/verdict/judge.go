// Package verdict judges what became of the runs of a program.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// PreferredTarget is the GPU whose caches hide the most. It is simulated unless the user or the program's code asks for another.
const PreferredTarget = "gfx942"

// Results is the judgement of all the runs.
type Results struct {
	Results     []finding.Result
	Summary     finding.RunSummary
	CutShort    []string // why runs that did not fail were not finished
	Interrupted bool
	Warnings    []string
	Killed      int // processes that the program left running
}

// Judge gives one result for each kernel that failed, or else one for the program, whose File, TargetID and Model are given.
func Judge(whole finding.Result, outcomes []*Outcome) *Results {
	r := &Results{Summary: finding.RunSummary{FailingSeeds: []uint64{}}}
	whole.Verdict = finding.NoBugFound
	var lacking []string
	for _, o := range outcomes {
		r.Summary.Add(o.summary())
		r.Interrupted, r.Warnings = r.Interrupted || o.Interrupted, append(r.Warnings, o.Warnings...)
		if o.Interrupted && whole.Reason == "" {
			whole.Reason = strings.Join(o.Unfinished, "\n")
		}
		if o.stoppedBy != nil && !o.counts(o.stoppedBy) {
			r.CutShort = append(r.CutShort, fmt.Sprintf("the program cannot go on after the accepted %s, so the rest of it did not run", o.stoppedBy.Kind))
		}
		whole.TargetID, lacking = cmp.Or(whole.TargetID, o.TargetID), append(lacking, o.Unsupported...)
	}
	r.Warnings, r.CutShort = sortedSet(r.Warnings), sortedSet(r.CutShort)
	whole.TargetID = cmp.Or(whole.TargetID, PreferredTarget)
	whole.Target, _, _ = strings.Cut(whole.TargetID, ":")
	whole.Samples = r.Summary.Passed + len(r.Summary.FailingSeeds)

	var sightings []finding.Sighting
	passing := summarisePassing(outcomes)
	for _, o := range outcomes {
		for _, found := range o.findings(passing) {
			sightings = append(sightings, o.sighting(whole, found))
		}
	}
	if len(lacking) > 0 {
		whole.Verdict, whole.Reason = finding.Unsupported, strings.Join(sortedSet(lacking), "\n")
	}
	r.Results = finding.JoinRuns(whole, sightings)
	return r
}

func sortedSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func (o *Outcome) sighting(whole finding.Result, found *FoundError) finding.Sighting {
	s := finding.Sighting{Finding: found.Finding}
	s.Target, s.TargetID, s.Input, s.Seed = whole.Target, whole.TargetID, whole.File, &o.Seed
	if !o.counts(found) {
		return s
	}
	whole.Verdict, whole.Kernel, whole.Launch, whole.Reason = finding.Failed, found.Kernel, found.Launch, ""
	if len(o.Unsupported) > 0 {
		whole.Reason = "an unsupported kernel did not write its results in this run, which may have played a part"
	} else if o.Timed {
		whole.Reason = "the timing of the host's threads played a part, so the seed alone may not repeat this run"
	}
	s.In = &whole
	return s
}

// passingRuns is what a failing run is compared with.
type passingRuns struct {
	first      *Outcome // nil if there is none
	staleSites map[finding.Site]bool
}

func summarisePassing(outcomes []*Outcome) passingRuns {
	passing := passingRuns{staleSites: map[finding.Site]bool{}}
	for _, o := range outcomes {
		if o.passed() {
			passing.first = cmp.Or(passing.first, o)
			for _, stale := range o.StaleReads {
				passing.staleSites[stale.Read.Site] = true
			}
		}
	}
	return passing
}

func (o *Outcome) findings(passing passingRuns) []*FoundError {
	if !o.failedByItself() {
		return o.Found
	}
	f := finding.Finding{
		Kind: finding.ProgramFailure, Severity: finding.Error, Message: fmt.Sprintf("the program exits with status %d", o.Status.ExitStatus()),
		Cause: "no load returned stale data, so the caches played no part",
	}
	f.Advise(finding.Remedy{Action: finding.ReadOutput}, finding.Remedy{Action: finding.LookForUnordered})
	if o.Status.Signaled() {
		f.Message = fmt.Sprintf("the program is killed by %s (%v)", unix.SignalName(o.Status.Signal()), o.Status.Signal())
	}
	if passing.first != nil {
		f.Message += fmt.Sprintf(", but passes under seed %d", passing.first.Seed)
	}
	if len(o.StaleReads) > 0 {
		blameStaleReads(&f, o.StaleReads, passing.staleSites)
	}
	if len(o.Unfinished) > 0 {
		f.Cause += "\n" + strings.Join(o.Unfinished, "\n")
	}
	if o.Launches == 0 {
		f.Cause = "it ran no kernel"
		f.Advise(finding.Remedy{Action: finding.ReadOutput})
	}
	return append(slices.Clip(o.Found), &FoundError{Finding: f})
}
