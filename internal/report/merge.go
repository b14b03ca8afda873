package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/stored"
)

// Shard says which part of a larger job a report covers.
type Shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	Job   string `json:"job"` // digest of the code, the launches and the options, which all the shards share
}

// Merge reads the JSON reports of check or of run, and returns one. They are either all the shards of one job, or none is a shard.
// A missing shard is listed as not judged.
func Merge(paths []string) (*Report, error) {
	parts, err := readParts(paths)
	if err != nil {
		return nil, err
	}
	merged := &Report{Command: parts[0].Command, Results: []finding.Result{}, Sampled: true}
	for _, part := range parts {
		merged.Built = appendNew(merged.Built, part.Built)
		merged.Unjudged = appendNew(merged.Unjudged, part.Unjudged)
		merged.Warnings = appendNew(merged.Warnings, part.Warnings)
		merged.Ignored = appendNew(merged.Ignored, part.Ignored)
		merged.Accepted = append(merged.Accepted, part.Accepted...)
		merged.Sampled = merged.Sampled && part.Sampled
		merged.Interrupted = merged.Interrupted || part.Interrupted
	}
	if merged.Command == runCommand {
		merged.Summary = sumRuns(parts)
	}
	if parts[0].Shard == nil {
		for _, part := range parts {
			merged.Results = append(merged.Results, part.Results...)
		}
		return merged, nil
	}
	slices.SortFunc(parts, func(a, b *Report) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	if merged.Command == runCommand {
		merged.addRuns(parts)
	} else {
		merged.addChecks(parts)
	}
	merged.noteMissing(parts)
	return merged, nil
}

func readParts(paths []string) (parts []*Report, err error) {
	for _, path := range paths {
		part := &Report{Summary: &finding.RunSummary{}}
		if err := stored.Read(path, "JSON report of check or run", Version, part); err != nil {
			return nil, err
		}
		if err := part.fits(parts); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

const runCommand = "run"

// MaxShards is the most that a job can be split into.
const MaxShards = 1 << 16

func (r *Report) fits(others []*Report) error {
	for _, result := range r.Results {
		if !slices.Contains(verdictOrder, result.Verdict) {
			return fmt.Errorf("verdict: expected one of %v, not %q", verdictOrder, result.Verdict)
		}
	}
	switch s := r.Shard; {
	case r.Results == nil:
		return errors.New("results: missing; expected a report of check or run")
	case r.Command == runCommand && r.Summary == nil:
		return errors.New("summary: missing; a report of run has one")
	case s != nil && (s.Index < 1 || s.Index > s.Count || s.Count > MaxShards):
		return fmt.Errorf("shard: %d/%d is no shard", s.Index, s.Count)
	case len(others) == 0:
	case r.Command != others[0].Command:
		return fmt.Errorf("command: expected %s, as in the first report, not %s", others[0].Command, r.Command)
	case (s == nil) != (others[0].Shard == nil):
		return errors.New("shard: expected every report to be a shard, or none")
	case s == nil:
	case s.Count != others[0].Shard.Count:
		return fmt.Errorf("shard: expected one of %d, not of %d", others[0].Shard.Count, s.Count)
	case s.Job != others[0].Shard.Job:
		return errors.New("shard: belongs to another job; every shard needs the same code, launches and options")
	case slices.ContainsFunc(others, func(other *Report) bool { return other.Shard.Index == s.Index }):
		return fmt.Errorf("shard: %d/%d is given twice", s.Index, s.Count)
	}
	return nil
}

func appendNew[T comparable](list, more []T) []T {
	var unique []T
	for _, same := range groupBy(slices.Concat(list, more), func(item T) T { return item }) {
		unique = append(unique, same[0])
	}
	return unique
}

// addChecks undoes the split: shards that sample each run every check, and the others take turns.
func (r *Report) addChecks(shards []*Report) {
	for position := 0; ; position++ {
		var round []finding.Result
		for _, shard := range shards {
			if position < len(shard.Results) {
				round = append(round, shard.Results[position])
			}
		}
		if round == nil {
			break
		}
		if r.Sampled {
			round = []finding.Result{combineSamples(round)}
		}
		r.Results = append(r.Results, round...)
	}
}

func (r *Report) noteMissing(shards []*Report) {
	count := shards[0].Shard.Count
	for index := 1; index <= count; index++ {
		if len(shards) > 0 && shards[0].Shard.Index == index {
			shards = shards[1:]
		} else {
			r.Unjudged = append(r.Unjudged, Unjudged{fmt.Sprintf("shard %d/%d", index, count), "its report is missing"})
		}
	}
}

// combineSamples keeps the worst verdict, with the shortest run that shows it.
func combineSamples(results []finding.Result) finding.Result {
	steps := func(r finding.Result) int {
		if len(r.Findings) == 0 {
			return math.MaxInt
		}
		return len(r.Findings[0].Trace)
	}
	combined := slices.MinFunc(results, func(a, b finding.Result) int {
		return cmp.Or(cmp.Compare(slices.Index(verdictOrder, a.Verdict), slices.Index(verdictOrder, b.Verdict)), cmp.Compare(steps(a), steps(b)))
	})
	var outcomes []finding.Outcome
	combined.Samples, combined.Outcomes = 0, nil
	for _, r := range results {
		combined.Samples += r.Samples
		combined.OutcomeCount = max(combined.OutcomeCount, r.OutcomeCount)
		outcomes = append(outcomes, r.Outcomes...)
	}
	for _, same := range groupBy(outcomes, func(o finding.Outcome) string { return fmt.Sprint(o) }) {
		combined.Outcomes = append(combined.Outcomes, same[0])
	}
	combined.OutcomeCount = max(combined.OutcomeCount, len(combined.Outcomes))
	return combined
}
