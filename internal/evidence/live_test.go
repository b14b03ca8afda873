package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/live"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	simorder "github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// liveRun is one schedule of a launch on the engine of run.
type liveRun struct {
	*plan.Plan
	failure finding.Kind
	races   bool
}

// isOneStage reports whether a launch is dispatches that all run together.
func isOneStage(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Streams, func(s plan.Stream) bool {
		return len(s.Operations) > 1 || s.Operations[0].Dispatch == nil || s.Operations[0].Dispatch.Resident != 0
	})
}

func runLive(t *testing.T, spec *launch.Spec, seed uint64) liveRun {
	t.Helper()
	r := liveRun{Plan: testkit.Must(spec.Plan())}
	watcher := monitor.New(r.Memory)
	s := testkit.Must(live.NewSimulation(r.Object.Target, r.Devices, finding.Model{}, r.Memory, watcher, seed))
	var host simorder.Host
	for _, stream := range r.Streams {
		work := host.Submit(&simorder.Stream{}, "hipLaunchKernel")
		work.Start()
		s.Start(stream.Operations[0].Dispatch, work, len(r.Streams) == 1, seed%2 == 0)
	}
	for ended, rounds := 0, 0; ended < len(r.Streams) && r.failure == ""; rounds++ {
		if ended += len(s.Advance(256)); s.Faulted() || s.Stuck() {
			r.failure = s.Failure().Kind
		} else if rounds > 1<<12 {
			r.failure = finding.Livelock
		}
	}
	s.Stop()
	r.races = slices.ContainsFunc(watcher.Reports(), func(report monitor.Report) bool {
		return isRace(report.Finding) || report.Kind == finding.MissingAcquire
	})
	return r
}

// outcomeLike spells out what the run has left in the scalars that an outcome names.
func (r liveRun) outcomeLike(named finding.Outcome) finding.Outcome {
	outcome := finding.Outcome{}
	for _, a := range r.Memory.All() {
		for addr := a.Base; !a.ReadOnly && a.Element != nil && addr < a.End(); {
			e := a.ElementAt(addr)
			if _, isNamed := named[e.Name]; isNamed {
				outcome[e.Name] = e.Format(a.Bytes[e.Offset:][:e.Size])
			}
			addr = max(addr+1, a.Base+e.Offset+uint64(e.Size))
		}
	}
	return outcome
}

// compareEngines returns what run shows and check does not, and whether each finds a race.
func compareEngines(t *testing.T, spec *launch.Spec, figures *tally) (complaint string, inCheck, inRun, compared bool) {
	t.Helper()
	if !isOneStage(testkit.Must(spec.Plan())) {
		return "", false, false, false
	}
	// With warm caches, check has a schedule for each line that run may leave in a cache.
	result, inCheck := runPastRaces(t, spec, check.Options{Outcomes: true, Samples: 1, Warm: true, States: sized(2_000, 20_000)})
	if result.Verdict != finding.Verified || len(result.Findings) > 0 || result.OutcomeCount > len(result.Outcomes) {
		figures.add("not compared: too large, or failing", 1)
		return "", false, false, false
	}
	figures.add("compared", 1)
	seen := map[string]bool{}
	for seed := range uint64(sized(8, 32)) {
		r := runLive(t, spec, seed)
		outcome := r.outcomeLike(result.Outcomes[0])
		if r.failure != "" || !slices.ContainsFunc(result.Outcomes, func(o finding.Outcome) bool { return maps.Equal(o, outcome) }) {
			return fmt.Sprintf("with seed %d, run gives %s %v; check gives only %v", seed, r.failure, outcome, result.Outcomes), false, false, false
		}
		seen[fmt.Sprint(outcome)], inRun = true, inRun || r.races
	}
	figures.add("outcomes in check", len(result.Outcomes))
	figures.add("outcomes in run", len(seen))
	return "", inCheck, inRun, true
}

func TestRunShowsOnlyWhatCheckDoes(t *testing.T) {
	figures := newTally(t)
	generate := func(b build, seed int) string {
		return pick(newDice(^seed), litmusSource, teamSource, racySource)(b, seed)
	}
	eachBatch(t, sized(9, 150), func(t *testing.T, b build, seeds []int) {
		for i, spec := range b.launches(t, sources(b, seeds, generate)) {
			if complaint, _, _, _ := compareEngines(t, spec, figures); complaint != "" {
				t.Errorf("%s, in\n%s", complaint, generate(b, seeds[i]))
			}
		}
	})
}

// TestRacesOfRelays has three judges: the states of check, the clocks of run, and the generator, which knows
// whether it has left every link whole or one out. A link that is only weakened may still hold on some targets.
func TestRacesOfRelays(t *testing.T) {
	figures := newTally(t)
	eachBatch(t, sized(8, 150), func(t *testing.T, b build, seeds []int) {
		for i, spec := range b.launches(t, sources(b, seeds, relaySource)) {
			r, source := newRelay(b, seeds[i]), relaySource(b, seeds[i])
			complaint, inCheck, inRun, compared := compareEngines(t, spec, figures)
			if compared && inCheck && !r.weakened && strings.HasPrefix(b.target, "gfx9") {
				figures.add("whole, but for the compiler: "+releaseWithoutWait.name, 1)
				complaint, inCheck, inRun, compared = compareEngines(t, releaseWithoutWait.repair(t, b, source), figures)
			}
			switch {
			case complaint != "":
				t.Errorf("%s, in\n%s", complaint, source)
			case !compared:
			// In the model a load also completes the earlier stores of its CU to its line. The clocks do not count on that.
			case inRun && !inCheck && r.weakened && !r.unordered && r.waves > 1:
				figures.add("weakened, and a race for run alone", 1)
			case inCheck != inRun, r.unordered && !inCheck, !r.weakened && inCheck:
				t.Errorf("a race in check: %t, in run: %t; weakened: %t, a link left out: %t, in\n%s", inCheck, inRun, r.weakened, r.unordered, source)
			default:
				figures.add(fmt.Sprintf("weakened: %t, has a race: %t", r.weakened, inCheck), 1)
			}
		}
	})
}

// At workgroup scope the compiler puts no wait between two loads, and counts on the order of a CU's requests.
func TestRunKeepsTheOrderOfOneCU(t *testing.T) {
	const source = `
// wavecheck: grid=1 block=65 args=(words, seen)
// wavecheck: buffer words u32[128]
// wavecheck: buffer seen u32[2]
extern "C" __global__ void k(unsigned *words, unsigned *seen) {
  unsigned zero;
  asm volatile("v_mov_b32 %0, 0" : "=v"(zero));
  unsigned *data = words + zero, *flag = data + 64;
  if (threadIdx.x == 0) {
    *data = 1 + *(volatile unsigned *)(data + 32);  // so that the reader may come first
    __scoped_atomic_store_n(flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP);
  } else if (threadIdx.x == 64) {
    unsigned set = __scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_WRKGRP);
    seen[0] = __scoped_atomic_load_n(data, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP) + 2 * set;
  }
}`
	for _, b := range []build{{"gfx90a", ""}, {"gfx942", ""}} {
		spec, seen := b.launches(t, source)[0], map[string]bool{}
		for seed := range uint64(400) {
			seen[runLive(t, spec, seed).outcomeLike(finding.Outcome{"seen[0]": ""})["seen[0]"]] = true
		}
		if got := slices.Sorted(maps.Keys(seen)); slices.Contains(got, "2") || len(got) < 2 {
			t.Errorf("%s: the reader sees %v; want several results, and never the flag alone (2)", b, got)
		}
	}
}
