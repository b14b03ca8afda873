package hip

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/live"
)

// ProgramFailure is the kind of finding for a program that exits with a status other than 0, or is killed.
const ProgramFailure finding.Kind = "program-failure"

// outcome is what became of one run.
type outcome struct {
	seed        uint64
	status      syscall.WaitStatus
	interrupted bool
	found       []*foundError
	unsupported []string
	refusal     error

	targetID   string
	launches   int
	timed      bool
	staleReads []live.StaleRead
	unfinished []string // where kernels stood when their process ended
}

func (o *outcome) passed() bool {
	return o.status == 0 && !o.interrupted && len(o.found) == 0 && len(o.unsupported) == 0 && o.refusal == nil
}

// failed is false for a program that exited only because it was stopped.
func (o *outcome) failed() bool {
	return len(o.found) > 0 || o.status != 0 && !o.interrupted && len(o.unsupported) == 0 && o.refusal == nil
}

func (o *outcome) showsMoreThan(other *outcome) bool {
	rank := func(o *outcome) int32 { return flag(!o.failed()) + flag(o.passed()) }
	return cmp.Or(cmp.Compare(rank(o), rank(other)), cmp.Compare(o.seed, other.seed)) < 0
}

// Results is the judgement of all the runs.
type Results struct {
	Results     []finding.Result
	Summary     Summary
	Interrupted bool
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

// judge gives one result for each kernel that failed, or else one for the program.
func judge(options *Options, outcomes []*outcome) *Results {
	r := &Results{Summary: Summary{Runs: len(outcomes), FailingSeeds: []uint64{}}}
	whole := finding.Result{File: options.Command[0], TargetID: options.Target, Verdict: finding.NoBugFound}
	var lacking []string
	for _, o := range outcomes {
		r.Interrupted = r.Interrupted || o.interrupted
		r.Summary.Passed += int(flag(o.passed()))
		r.Summary.Launches += o.launches
		if o.failed() {
			r.Summary.FailingSeeds = append(r.Summary.FailingSeeds, o.seed)
		}
		if o.interrupted && whole.Reason == "" {
			whole.Reason = strings.Join(o.unfinished, "\n")
		}
		whole.TargetID, lacking = cmp.Or(whole.TargetID, o.targetID), append(lacking, o.unsupported...)
	}
	whole.TargetID = cmp.Or(whole.TargetID, preferredTargets[0].Name)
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
func (r *Results) add(whole finding.Result, found *foundError, o *outcome) {
	i := slices.IndexFunc(r.Results, func(result finding.Result) bool { return result.Kernel == found.kernel })
	if i < 0 {
		whole.Verdict, whole.Kernel, whole.Launch = finding.Failed, found.kernel, found.launch
		i, r.Results = len(r.Results), append(r.Results, whole)
	}
	result, f := &r.Results[i], found.Finding
	if slices.ContainsFunc(result.Findings, func(known finding.Finding) bool {
		return known.Kind == f.Kind && (known.Location == f.Location || f.Kind == ProgramFailure)
	}) {
		return
	}
	f.Target, f.TargetID, f.Input, f.Seed = whole.Target, whole.TargetID, whole.File, &o.seed
	result.Findings = append(result.Findings, f)
	if o.timed {
		result.Reason = "the timing of the host's threads played a part, so the seed alone may not repeat this run"
	}
}

// passingRuns is what a failing run is compared with.
type passingRuns struct {
	first      *outcome // nil if there is none
	staleSites map[finding.Site]bool
}

func summarisePassing(outcomes []*outcome) passingRuns {
	passing := passingRuns{staleSites: map[finding.Site]bool{}}
	for _, o := range outcomes {
		if o.passed() {
			passing.first = cmp.Or(passing.first, o)
			for _, stale := range o.staleReads {
				passing.staleSites[stale.Read.Site] = true
			}
		}
	}
	return passing
}

func (o *outcome) findings(passing passingRuns) []*foundError {
	if len(o.found) > 0 || !o.failed() {
		return o.found
	}
	f := finding.Finding{
		Kind: ProgramFailure, Severity: finding.Error, Message: fmt.Sprintf("the program exits with status %d", o.status.ExitStatus()),
		Cause: "no load returned stale data, so the caches played no part",
		Fix:   "see the program's own output; if only some seeds fail, look for streams, waves or workgroups that nothing orders",
	}
	if o.status.Signaled() {
		f.Message = fmt.Sprintf("the program is killed by %s (%v)", unix.SignalName(o.status.Signal()), o.status.Signal())
	}
	if passing.first != nil {
		f.Message += fmt.Sprintf(", but passes under seed %d", passing.first.seed)
	}
	if len(o.staleReads) > 0 {
		blameStaleReads(&f, o.staleReads, passing.staleSites)
	}
	if len(o.unfinished) > 0 {
		f.Cause += "\n" + strings.Join(o.unfinished, "\n")
	}
	if o.launches == 0 {
		f.Cause, f.Fix = "it ran no kernel", "see the program's own output"
	}
	return []*foundError{{Finding: f}}
}
