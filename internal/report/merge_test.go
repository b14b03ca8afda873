package report_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func shardFile(t *testing.T, shard *report.Shard, sampled bool, results ...finding.Result) string {
	t.Helper()
	r := &report.Report{Shard: shard, Sampled: sampled, Results: append([]finding.Result{}, results...)}
	return testkit.Write(t, "shard.json", written(t, r, report.JSON))
}

func TestMergeUndoesAnySplit(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		checks, count := rapid.IntRange(0, 9).Draw(r, "checks"), rapid.IntRange(1, 4).Draw(r, "shards")
		dealt := make([][]finding.Result, count)
		for i := range checks {
			dealt[i%count] = append(dealt[i%count], result("gfx942", finding.Verified, i))
		}
		var paths []string
		for i, results := range dealt {
			paths = append(paths, shardFile(t, &report.Shard{Index: i + 1, Count: count}, false, results...))
		}
		merged := testkit.Must(report.Merge(rapid.Permutation(paths).Draw(r, "order")))
		if len(merged.Results) != checks || !merged.Complete() {
			r.Fatalf("%d checks became %+v", checks, merged)
		}
		for i, got := range merged.Results {
			if got.States != i {
				r.Fatalf("check %d is in place %d", got.States, i)
			}
		}
	})
}

func TestMergeAddsSamplesAndKeepsTheFailure(t *testing.T) {
	clean := result("gfx942", finding.NoBugFound, 0)
	clean.Samples, clean.Outcomes = 10, []finding.Outcome{{"x": "1"}}
	other := clean
	other.Outcomes = []finding.Outcome{{"x": "2"}, {"x": "1"}}
	merged := testkit.Must(report.Merge([]string{
		shardFile(t, &report.Shard{Index: 1, Count: 3}, true, clean, clean),
		shardFile(t, &report.Shard{Index: 3, Count: 3}, true, other, result("gfx942", finding.Failed, 0, staleEntry("gfx942"))),
	}))
	testkit.Equal(t, "samples", merged.Results[0].Samples, 20)
	testkit.Equal(t, "outcomes", fmt.Sprint(merged.Results[0].Outcomes), "[map[x:1] map[x:2]]")
	testkit.Equal(t, "second verdict", merged.Results[1].Verdict, finding.Failed)
	testkit.Equal(t, "missing", merged.Unjudged, []report.Unjudged{{Input: "shard 2/3", Reason: "its report is missing"}})
}

func TestMergeRefusesWhatDoesNotFit(t *testing.T) {
	first := shardFile(t, &report.Shard{Index: 1, Count: 2, Job: "a"}, false)
	for want, second := range map[string]string{
		"given twice":           first,
		"another job":           shardFile(t, &report.Shard{Index: 2, Count: 2, Job: "b"}, false),
		"one of 2, not of 3":    shardFile(t, &report.Shard{Index: 2, Count: 3, Job: "a"}, false),
		"3/2 is no shard":       shardFile(t, &report.Shard{Index: 3, Count: 2, Job: "a"}, false),
		"to be a shard, or non": shardFile(t, nil, false),
		"verdict: expected":     shardFile(t, nil, false, result("gfx942", "fine", 0)),
		"results: missing":      testkit.Write(t, "audit.json", `{"version": 1, "findings": []}`),
		"version 1, not 2":      testkit.Write(t, "new.json", `{"version": 2, "novelty": 1}`),
		"cut.json:2: not a":     testkit.Write(t, "cut.json", "{\n\"version\""),
	} {
		if _, err := report.Merge([]string{first, second}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
