package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// addRuns joins shards of run as one command would have joined their seeds.
func (r *Report) addRuns(shards []*Report) {
	var whole finding.Result
	var sightings []finding.Sighting
	var lacking []string
	for _, shard := range shards {
		for _, result := range shard.Results {
			whole = finding.Result{File: result.File, Target: result.Target, TargetID: result.TargetID, Model: result.Model, Verdict: finding.NoBugFound}
			if result.Verdict == finding.Unsupported {
				lacking = append(lacking, strings.Split(result.Reason, "\n")...)
			}
			for _, f := range result.Findings {
				s := finding.Sighting{Finding: f}
				if f.Severity == finding.Error {
					s.In = &result
				}
				sightings = append(sightings, s)
			}
		}
	}
	summary := r.Summary.(*finding.RunSummary)
	if whole.Samples = summary.Passed + len(summary.FailingSeeds); len(lacking) > 0 {
		slices.Sort(lacking)
		whole.Verdict, whole.Reason = finding.Unsupported, strings.Join(slices.Compact(lacking), "\n")
	}
	seed := func(s finding.Sighting) uint64 { return *cmp.Or(s.Seed, new(uint64)) }
	slices.SortStableFunc(sightings, func(a, b finding.Sighting) int { return cmp.Compare(seed(a), seed(b)) })
	r.Results = finding.JoinRuns(whole, sightings)
}

func sumRuns(parts []*Report) *finding.RunSummary {
	sum := &finding.RunSummary{FailingSeeds: []uint64{}}
	for _, part := range parts {
		sum.Add(*part.Summary.(*finding.RunSummary))
	}
	slices.Sort(sum.FailingSeeds)
	return sum
}
