package check_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// queue has one final state for each order of its workgroups.
func queue(t *testing.T, grid int, assertion string) *launch.Spec {
	t.Helper()
	return testkit.Launch(t, "gfx942", fmt.Sprintf(`
__device__ unsigned size __attribute__((aligned(256))), items[32] __attribute__((aligned(256)));
// wavecheck: grid=%d block=1
__global__ void push() {
  unsigned at = atomicAdd(&size, 1u);
  items[at] = blockIdx.x + 1;
  assert(%s);
}`, grid, assertion))
}

func TestACutSearchIsNeverVerified(t *testing.T) {
	spec := queue(t, 9, "true")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for reason, c := range map[string]struct {
		ctx context.Context
		check.Options
	}{
		"states":      {t.Context(), check.Options{States: 500}},
		"memory":      {t.Context(), check.Options{Memory: 1}},
		"time":        {t.Context(), check.Options{Time: 1}},
		"samples":     {t.Context(), check.Options{SampleOnly: true}},
		"interrupted": {cancelled, check.Options{}},
	} {
		c.Samples, c.Outcomes = 8, true
		r, err := check.Run(c.ctx, spec, c.Options)
		if err != nil || r.Verdict != finding.NoBugFound || !strings.Contains(r.Reason, reason) {
			t.Errorf("%s: got %s (%q), %v", reason, r.Verdict, r.Reason, err)
		}
	}
}

func TestAForgottenVersionIsNeverVerified(t *testing.T) {
	r := run(t, testkit.Launch(t, "gfx1201", `
__device__ unsigned count[1];
// wavecheck: grid=2 block=1
__global__ void k() {
  if (blockIdx.x == 0)
    for (unsigned i = 1; i < 20; i++) __scoped_atomic_store_n(count, i, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
  else assert(count[threadIdx.x] < 20);
}`), check.Options{Warm: true, Samples: 4})
	if r.Verdict != finding.NoBugFound || !strings.Contains(r.Reason, "versions") {
		t.Errorf("got %s (%q)", r.Verdict, r.Reason)
	}
}

func TestOutcomesAndNondeterminism(t *testing.T) {
	spec := queue(t, 2, "true")
	want := []finding.Outcome{{"size": "2", "items[0]": "1", "items[1]": "2"}, {"size": "2", "items[0]": "2", "items[1]": "1"}}
	if diff := cmp.Diff(want, run(t, spec, check.Options{Outcomes: true}).Outcomes); diff != "" {
		t.Error(diff)
	}
	r := run(t, spec, check.Options{Deterministic: true})
	if outcome(r) != string(finding.Nondeterminism) || !strings.HasPrefix(r.Findings[0].Message, "items[0] ends as") {
		t.Fatalf("got %+v", r)
	}
	if replayed, err := check.Replay(t.Context(), spec, r.Findings[0].Run); err != nil || replayed.Verdict != finding.Failed {
		t.Errorf("the replay gives %s, %v", replayed.Verdict, err)
	}
}

func TestWorkersDoNotChangeTheResult(t *testing.T) {
	spec := queue(t, 6, "true")
	one, four := run(t, spec, check.Options{Outcomes: true}), run(t, spec, check.Options{Outcomes: true, Workers: 4})
	if one.OutcomeCount != 720 || one.States != four.States || !cmp.Equal(one.Outcomes, four.Outcomes) {
		t.Errorf("%d outcomes of 720 in %d states on one worker, and %d in %d on four", one.OutcomeCount, one.States, four.OutcomeCount, four.States)
	}
}

func TestSamplingShortensItsFailure(t *testing.T) {
	r := run(t, queue(t, 30, "at != 1 || blockIdx.x % 2"), check.Options{SampleOnly: true})
	if r.Verdict != finding.Failed || len(r.Findings[0].Run.Choices) != 2 {
		t.Errorf("want a run of two atomics, got %+v", r.Findings)
	}
}

// No wave can open the barrier alone, and none changes memory on its way there.
func TestSamplingTakesNoLongWayToABarrierForAHang(t *testing.T) {
	r := run(t, testkit.Launch(t, "gfx1201", `
__device__ unsigned flag;
// wavecheck: grid=2 block=129
__global__ void k() {
  if (blockIdx.x == 0) return __scoped_atomic_store_n(&flag, 0u, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
#pragma nounroll
  for (int i = 0; i < 60; i++) assert(__scoped_atomic_load_n(&flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE) == 0);
  __syncthreads();
}`), check.Options{SampleOnly: true, Samples: 32})
	if len(r.Findings) > 0 || r.Samples == 0 {
		t.Errorf("got %+v in %d samples", r.Findings, r.Samples)
	}
}

// Each try makes the line dirty again, which is no progress.
func TestSamplingTakesNoHeldLockForAStall(t *testing.T) {
	r := run(t, testkit.Launch(t, "gfx1100", `
// wavecheck: devices=2 grid=1 block=1 args=(lock)
// wavecheck: buffer lock u32 = 1 kind=coarse
__global__ void k(unsigned *lock) {
  while (atomicExch(lock, 1u)) {}
}`), check.Options{SampleOnly: true, Samples: 8})
	if len(r.Findings) != 1 || r.Findings[0].Kind != finding.Hang {
		t.Errorf("want a hang, got %+v", r.Findings)
	}
}

func TestShardsShareTheSamples(t *testing.T) {
	spec := queue(t, 8, "true")
	seen := map[string]bool{}
	for shard := range 2 {
		r := run(t, spec, check.Options{SampleOnly: true, Samples: 16, Shard: shard, Shards: 2, Outcomes: true})
		if r.Samples != 8 {
			t.Errorf("shard %d took %d samples of 16", shard, r.Samples)
		}
		seen[fmt.Sprint(r.Outcomes)] = true
	}
	if len(seen) != 2 {
		t.Error("both shards took the same schedules")
	}
}

func TestReplayNamesWhatDoesNotFit(t *testing.T) {
	spec := queue(t, 2, "at == blockIdx.x")
	saved := *run(t, spec, check.Options{}).Findings[0].Run
	for want, spoil := range map[string]func(*finding.Run){
		"another binary":     func(r *finding.Run) { r.Code = "0" },
		"launch is":          func(r *finding.Run) { r.Launch = "grid=3 block=1" },
		"kind is":            func(r *finding.Run) { r.Kind = "" },
		"cycle is":           func(r *finding.Run) { r.Cycle = 99 },
		"tearing is 3":       func(r *finding.Run) { r.Model.Tearing = 3 },
		"unknown assumption": func(r *finding.Run) { r.Model.Without = []string{"luck"} },
		"is not a step":      func(r *finding.Run) { r.Choices = []string{"jump"} },
		"is not possible":    func(r *finding.Run) { r.Choices = []string{strings.Replace(r.Choices[0], "wave=0", "wave=7", 1)} },
		"do not lead to":     func(r *finding.Run) { r.Choices = nil },
	} {
		spoilt := saved
		spoil(&spoilt)
		if _, err := check.Replay(t.Context(), spec, &spoilt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

// A change in these counts is a change in the reductions, and should be looked at in review.
func TestStateCounts(t *testing.T) {
	got := map[string][2]int{}
	for _, spec := range testkit.Launches(t, "gfx942", "testdata/progress.hip") {
		if name := spec.Name(); name == "workgroups_share_a_lock" || name == "ticket_lock" {
			got[name] = [2]int{run(t, spec, check.Options{}).States, run(t, spec, check.Options{Unreduced: true}).States}
		}
	}
	want := map[string][2]int{"workgroups_share_a_lock": {9, 964}, "ticket_lock": {13, 3544}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("reduced and unreduced states (-want +got):\n%s", diff)
	}
}
