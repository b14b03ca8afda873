package finding

import (
	"fmt"
	"slices"
	"strings"
)

// ProgramFailure is the kind of finding for a program that exits with a status other than 0, or is killed.
const ProgramFailure Kind = "program-failure"

// RunSummary counts the runs of a whole program.
type RunSummary struct {
	Runs         int      `json:"runs"`
	Passed       int      `json:"passed"`
	FailingSeeds []uint64 `json:"failing_seeds"`
	Launches     int      `json:"launches"` // of kernels, in all runs
}

// Add counts more runs.
func (s *RunSummary) Add(more RunSummary) {
	s.Runs, s.Passed, s.Launches = s.Runs+more.Runs, s.Passed+more.Passed, s.Launches+more.Launches
	s.FailingSeeds = append(s.FailingSeeds, more.FailingSeeds...)
}

func (s RunSummary) String() string {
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

// Sighting is a finding of one run, with the result that holds it.
type Sighting struct {
	Finding
	// In is failed and names the kernel, or else is nil: a warning or an accepted error fails none.
	In *Result
}

// JoinRuns shows each problem once: as its first error, or else as first seen. It gives a result for each kernel
// that has failed, and the whole program's if none has or something was unsupported.
func JoinRuns(whole Result, sightings []Sighting) (results []Result) {
	for _, s := range distinctProblems(sightings) {
		if s.In == nil {
			whole.Findings = append(whole.Findings, s.Finding)
			continue
		}
		i := slices.IndexFunc(results, func(r Result) bool { return r.Kernel == s.In.Kernel })
		if i < 0 {
			i, results = len(results), append(results, *s.In)
			results[i].Findings, results[i].Samples = nil, whole.Samples
		}
		results[i].Findings = append(results[i].Findings, s.Finding)
	}
	if len(results) == 0 || whole.Verdict == Unsupported {
		return append(results, whole)
	}
	results[0].Findings = append(results[0].Findings, whole.Findings...)
	return results
}

func distinctProblems(sightings []Sighting) (problems []Sighting) {
	for _, s := range sightings {
		i := slices.IndexFunc(problems, func(known Sighting) bool { return SameProblem(&known.Finding, &s.Finding) })
		if i < 0 {
			problems = append(problems, s)
			continue
		}
		known := &problems[i]
		if known.In == nil && (s.In != nil || s.Severity == Error && known.Severity != Error) {
			*known, s = s, *known
		}
		for _, site := range s.Sites {
			if s.Kind != ProgramFailure && !slices.ContainsFunc(known.Sites, func(k Site) bool { return k.Function == site.Function }) {
				known.Sites = append(slices.Clip(known.Sites), site)
			}
		}
	}
	return problems
}
