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

// ProgramFailure is the kind of finding for a program that exits with a status other than 0, or is killed.
const ProgramFailure finding.Kind = "program-failure"

// PreferredTarget is the GPU whose caches hide the most. It is simulated unless the user or the program's code asks for another.
const PreferredTarget = "gfx942"

// Results is the judgement of all the runs.
type Results struct {
	Results     []finding.Result
	Summary     Summary
	Interrupted bool
	Warnings    []string
	Killed      int // processes that the program left running
}

// Summary counts the runs.
type Summary struct {
	Runs         int      `json:"runs"`
	Passed       int      `json:"passed"`
	FailingSeeds []uint64 `json:"failing_seeds"`
	Launches     int      `json:"launches"` // of kernels, in all runs
}

func (s Summary) String() string {
	const shown = 10
	text := fmt.Sprintf("runs: %d, passed: %d, kernel launches: %d", s.Runs, s.Passed, s.Launches)
	if len(s.FailingSeeds) > 0 {
		text += ", failing seeds: " + strings.Trim(fmt.Sprint(s.FailingSeeds[:min(shown, len(s.FailingSeeds))]), "[]")
	}
	if len(s.FailingSeeds) > shown {
		text += fmt.Sprintf(" and %d more", len(s.FailingSeeds)-shown)
	}
	return text
}

// Judge gives one result for each kernel that failed, or else one for the program.
func Judge(program, targetID string, outcomes []*Outcome) *Results {
	r := &Results{Summary: Summary{Runs: len(outcomes), FailingSeeds: []uint64{}}}
	whole := finding.Result{File: program, TargetID: targetID, Verdict: finding.NoBugFound}
	var lacking []string
	for _, o := range outcomes {
		r.Interrupted = r.Interrupted || o.Interrupted
		r.Summary.Passed += count(o.passed())
		r.Summary.Launches += o.Launches
		r.Warnings = append(r.Warnings, o.Warnings...)
		if o.failed() {
			r.Summary.FailingSeeds = append(r.Summary.FailingSeeds, o.Seed)
		}
		if o.Interrupted && whole.Reason == "" {
			whole.Reason = strings.Join(o.Unfinished, "\n")
		}
		whole.TargetID, lacking = cmp.Or(whole.TargetID, o.TargetID), append(lacking, o.Unsupported...)
	}
	r.Warnings = slices.Compact(slices.Sorted(slices.Values(r.Warnings)))
	whole.TargetID = cmp.Or(whole.TargetID, PreferredTarget)
	whole.Target, _, _ = strings.Cut(whole.TargetID, ":")
	whole.Samples = r.Summary.Passed + len(r.Summary.FailingSeeds)

	passing := summarisePassing(outcomes)
	for _, o := range outcomes {
		for _, found := range o.findings(passing) {
			r.add(whole, found, o)
		}
	}
	if len(lacking) > 0 {
		slices.Sort(lacking)
		whole.Verdict, whole.Reason = finding.Unsupported, strings.Join(slices.Compact(lacking), "\n")
	}
	if len(lacking) > 0 || len(r.Results) == 0 {
		r.Results = append(r.Results, whole)
	}
	return r
}

// add reports a finding, unless an earlier seed has shown it.
func (r *Results) add(whole finding.Result, found *FoundError, o *Outcome) {
	i := slices.IndexFunc(r.Results, func(result finding.Result) bool { return result.Kernel == found.Kernel })
	if i < 0 {
		whole.Verdict, whole.Kernel, whole.Launch = finding.Failed, found.Kernel, found.Launch
		i, r.Results = len(r.Results), append(r.Results, whole)
	}
	result, f := &r.Results[i], found.Finding
	if slices.ContainsFunc(result.Findings, func(known finding.Finding) bool {
		return known.Kind == f.Kind && (known.Location == f.Location || f.Kind == ProgramFailure)
	}) {
		return
	}
	f.Target, f.TargetID, f.Input, f.Seed = whole.Target, whole.TargetID, whole.File, &o.Seed
	result.Findings = append(result.Findings, f)
	if o.Timed {
		result.Reason = "the timing of the host's threads played a part, so the seed alone may not repeat this run"
	}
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
	if len(o.Found) > 0 || !o.failed() {
		return o.Found
	}
	f := finding.Finding{
		Kind: ProgramFailure, Severity: finding.Error, Message: fmt.Sprintf("the program exits with status %d", o.Status.ExitStatus()),
		Cause: "no load returned stale data, so the caches played no part",
		Fix:   "see the program's own output; if only some seeds fail, look for streams, waves or workgroups that nothing orders",
	}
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
		f.Cause, f.Fix = "it ran no kernel", "see the program's own output"
	}
	return []*FoundError{{Finding: f}}
}
