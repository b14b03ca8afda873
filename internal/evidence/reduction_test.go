package evidence

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var morePattern = flag.String("more", "", "a pattern of HIP files to compare the searches on, besides the examples")

func hipFiles(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s (%v)", pattern, err)
	}
	return paths
}

const examples = "../../examples/*.hip"

// conclusions is what a reduction must not change. A search that fails may stop before it has all outcomes and races.
func conclusions(r finding.Result, races bool) []string {
	all := []string{string(r.Verdict), summary(r)}
	if r.Verdict == finding.Verified {
		all = append(all, fmt.Sprint("races: ", races))
		for _, f := range r.Findings {
			all = append(all, string(f.Kind))
		}
		for _, o := range r.Outcomes {
			all = append(all, fmt.Sprint(o))
		}
	}
	slices.Sort(all[2:])
	return all
}

func wasCut(r finding.Result) bool { return r.Verdict == finding.NoBugFound }

// compareSearches returns how the reduced search differs from the unreduced one, or from the replay of its failure.
func compareSearches(t *testing.T, spec *launch.Spec, options check.Options, figures *tally) string {
	t.Helper()
	options.Outcomes, options.Samples = true, 1
	reduced, races := runPastRaces(t, spec, options)
	for _, f := range reduced.Findings {
		if f.Run == nil {
			continue
		}
		if options.Warm && f.Severity == finding.Error {
			f.Kind = finding.MissingAcquire
		}
		if replayed, err := check.Replay(t.Context(), spec, f.Run); err != nil || summary(replayed) != string(f.Kind) {
			return fmt.Sprintf("the run of the %s replays as %s (%v)", f.Kind, summary(replayed), err)
		}
	}
	// Without outcomes to list, the search also leaves out the memory that nothing reads.
	if terse := options; reduced.Verdict == finding.Verified {
		terse.Outcomes = false
		if r, terseRaces := runPastRaces(t, spec, terse); summary(r) != summary(reduced) || terseRaces != races {
			return fmt.Sprintf("without outcomes it gives %s (races: %t)", summary(r), terseRaces)
		}
	}
	unreduced, unreducedRaces := reduced, races
	if options.Unreduced, options.States = true, 4*options.States; !wasCut(reduced) {
		unreduced, unreducedRaces = runPastRaces(t, spec, options)
	}
	if reduced.Verdict == finding.Failed && summary(reduced) != summary(unreduced) {
		// The budget may have stopped one of them after its first error, and before a graver one.
		reduced, _ = runPastRaces(t, spec, check.Options{Warm: options.Warm})
		unreduced, _ = runPastRaces(t, spec, check.Options{Warm: options.Warm, Unreduced: true})
	}
	if wasCut(unreduced) {
		t.Logf("%s is too large to compare: %s", spec.Name(), unreduced.Reason)
		figures.add("too large to compare", 1)
		return ""
	}
	// A search ends at a hang that it has confirmed, and finds one only if no other error has ended it first.
	if reduced.Verdict == finding.Failed && unreduced.Verdict == finding.Failed && summary(reduced) == string(finding.Hang) {
		unreduced = reduced
	}
	if reduced.Verdict == finding.Unsupported {
		return "unsupported: " + reduced.Reason
	}
	figures.add("compared", 1)
	figures.add("compared: "+summary(unreduced), 1)
	if reduced.Verdict == finding.Verified {
		figures.add("outcomes", len(unreduced.Outcomes))
		figures.add("states, reduced", reduced.States)
		figures.add("states, unreduced", unreduced.States)
	}
	return cmp.Diff(conclusions(unreduced, unreducedRaces), conclusions(reduced, races))
}

func TestReductionOnFiles(t *testing.T) {
	figures, paths := newTally(t), hipFiles(t, examples)
	if *morePattern != "" {
		paths = append(paths, hipFiles(t, *morePattern)...)
	}
	for i, path := range paths {
		for _, b := range someDefaultBuilds(i) {
			for _, variant := range []string{"-UFIXED", "-DFIXED"} {
				t.Run(fmt.Sprint(filepath.Base(path), "/", b, variant), func(t *testing.T) {
					t.Parallel()
					for _, spec := range testkit.Launches(t, b.target, path, variant) {
						if diff := compareSearches(t, spec, check.Options{States: sized(5_000, 1_000_000)}, figures); diff != "" {
							t.Errorf("%s (-unreduced +reduced):\n%s", spec.Name(), diff)
						}
					}
				})
			}
		}
	}
}

func compareOnGenerated(t *testing.T, count int, generate func(build, int) string) {
	figures := newTally(t)
	eachBatch(t, count, func(t *testing.T, b build, seeds []int) {
		for i, spec := range b.launches(t, sources(b, seeds, generate)) {
			options := check.Options{States: sized(1_000, 4_000), Warm: startsWarm(seeds[i])}
			if diff := compareSearches(t, spec, options, figures); diff != "" {
				t.Errorf("%s(warm: %t; -unreduced +reduced):\n%s", generate(b, seeds[i]), options.Warm, diff)
			}
		}
	})
}

func TestReductionOnLitmusTests(t *testing.T)  { compareOnGenerated(t, sized(4, 100), litmusSource) }
func TestReductionOnTeams(t *testing.T)        { compareOnGenerated(t, sized(8, 200), teamSource) }
func TestReductionOnRacyPrograms(t *testing.T) { compareOnGenerated(t, sized(12, 200), racySource) }

func TestReductionOnRelays(t *testing.T) { compareOnGenerated(t, sized(10, 200), relaySource) }

func TestReductionOnGathers(t *testing.T) { compareOnGenerated(t, sized(4, 60), gatherSource) }

// TestReductionOnSlotsInTurn has an outcome for which one workgroup must outlast two others that share the second slot.
func TestReductionOnSlotsInTurn(t *testing.T) {
	compareOnGenerated(t, sized(2, 6), func(_ build, seed int) string {
		return fmt.Sprintf(`
// wavecheck: grid=3 block=1 resident=2 args=(words, seen)
// wavecheck: buffer words u32[192]
// wavecheck: buffer seen u32
extern "C" __global__ void in_turn_%d(unsigned *words, unsigned *seen) {
  unsigned role = (blockIdx.x + %[1]d) %% 3;
  if (role == 0 || __atomic_load_n(&words[64 * (role - 1)], __ATOMIC_SEQ_CST)) __atomic_store_n(&words[64 * role], 1, __ATOMIC_SEQ_CST);
  if (role == 0) *seen = __atomic_load_n(&words[128], __ATOMIC_SEQ_CST);
}
`, seed)
	})
}

// TestReductionOnSlots gives the workgroups of other programs too few slots.
func TestReductionOnSlots(t *testing.T) {
	compareOnGenerated(t, sized(2, 30), func(b build, seed int) string {
		source := pick(newDice(^seed), litmusSource, litmusSource, racySource)(b, seed)
		if strings.Contains(source, "resident=") {
			return source
		}
		return strings.Replace(source, " block=", fmt.Sprintf(" resident=%d block=", pick(newDice(seed), 1, 2, 2)), 1)
	})
}
