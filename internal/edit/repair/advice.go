package repair

import (
	"context"
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// adviceTrials is the budget for one launch's advice: a few edits, or a few false starts.
const adviceTrials = 10

// TryAdvice repairs each failing launch by itself, on all its targets, and puts what came of that in its findings.
// The time is for all of them together.
func TryAdvice(ctx context.Context, job Job, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for i, result := range job.Results {
		for j := range result.Findings {
			if hasSource(job.Specs[i]) {
				result.Findings[j].Proof = finding.Untried
			}
		}
	}
	for _, indices := range launchesWithErrors(job) {
		one := job
		one.Specs, one.Results, one.Trials = nil, nil, adviceTrials
		for _, i := range indices {
			one.Specs, one.Results = append(one.Specs, job.Specs[i]), append(one.Results, job.Results[i])
		}
		outcome, err := Run(ctx, one)
		if err != nil {
			return err
		}
		for _, result := range one.Results {
			for i := range result.Findings {
				if f := &result.Findings[i]; f.Severity == finding.Error {
					outcome.Judge(f)
				}
			}
		}
	}
	return nil
}

func hasSource(spec *launch.Spec) bool {
	return toolchain.LanguageOf(spec.Kernel().Object.Input) != toolchain.NotSource
}

// launchesWithErrors groups the indices of a job's results by launch, for those that have source and fail somewhere.
func launchesWithErrors(job Job) (launches [][]int) {
	isSame := func(a, b *launch.Spec) bool {
		return a.Kernel().Object.Input == b.Kernel().Object.Input && a.Name() == b.Name() && a.String() == b.String()
	}
	for i, spec := range job.Specs {
		if at := slices.IndexFunc(launches, func(l []int) bool { return isSame(job.Specs[l[0]], spec) }); at >= 0 {
			launches[at] = append(launches[at], i)
		} else if hasSource(spec) {
			launches = append(launches, []int{i})
		}
	}
	return slices.DeleteFunc(launches, func(indices []int) bool {
		return !slices.ContainsFunc(indices, func(i int) bool { return job.Results[i].Verdict == finding.Failed })
	})
}

// Judge marks the advice of one of the job's findings with what came of it.
func (o *Outcome) Judge(f *finding.Finding) {
	switch {
	case o.Patch != nil:
		f.Advise(o.Remedies...)
		f.Proof, f.Patch = finding.Proved, o.Patch
		if slices.ContainsFunc(o.Results, func(r finding.Result) bool { return r.Verdict != finding.Verified }) {
			f.Proof = finding.Sampled
		}
	case o.Cut == nil && slices.ContainsFunc(f.Remedies, func(r finding.Remedy) bool { return slices.Contains(o.refuted, r.String()) }):
		f.Advise()
		f.Proof, f.Attempts = finding.Refuted, o.Attempts
	default:
		f.Proof = finding.Untried
		// An attempt that quotes a remedy, and no code, says what stood in its way.
		f.Attempts = slices.DeleteFunc(slices.Clone(o.Attempts), func(a finding.Attempt) bool {
			return !slices.ContainsFunc(f.Remedies, func(r finding.Remedy) bool { return r.String() == a.What })
		})
		f.Attempts = slices.CompactFunc(f.Attempts, func(a, b finding.Attempt) bool { return a.Result == b.Result })
	}
}
