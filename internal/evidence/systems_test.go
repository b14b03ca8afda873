package evidence

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// The verdicts in this file were worked out from the documented caches and mappings, not taken from the machine.

// judge compares the summary of each case in a file with what a function of the case's name expects.
func judge(t *testing.T, b build, path string, o check.Options, want func(name string) string, flags ...string) {
	t.Run(fmt.Sprint(b, flags), func(t *testing.T) {
		t.Parallel()
		for _, spec := range testkit.Launches(t, b.target, path, b.flags(flags...)...) {
			if got := run(t, spec, o); summary(got) != want(spec.Name()) {
				t.Errorf("%s: got %s %s, want %s", spec.Name(), summary(got), got.Reason, want(spec.Name()))
			}
		}
	})
}

// judgeTable takes, for each case, a row with a column for each build.
func judgeTable(t *testing.T, path string, builds []build, rows map[string]string) {
	for column, b := range builds {
		judge(t, b, path, check.Options{}, func(name string) string { return expected(rows[name], column) })
	}
}

func TestScopesBetweenTwoGPUs(t *testing.T) {
	const all, l2Holds = ". . . . .", "assertion assertion assertion assertion assertion"
	judgeTable(t, "testdata/peers.hip", defaultBuilds, map[string]string{
		// Before gfx12, RDNA has no instruction that writes back or invalidates L2.
		"at_system/coarse":      ". . . assertion .",
		"at_system/fine":        all,
		"at_system/fine-writer": all,
		"at_system/uncached":    all,
		"at_system/host":        all,
		"at_system/host-coarse": ". . . assertion .",

		// gfx90a and gfx1100 map fine-grained memory so that no L2 holds it back; gfx942 does that for the host's.
		// Where the bits show a scope that leaves the reader out, and nothing fails, the race on the flag is a warning.
		"at_agent/coarse":      l2Holds,
		"at_agent/fine":        ". assertion assertion . assertion",
		"at_agent/fine-writer": ". assertion assertion . assertion",
		"at_agent/uncached":    ". race race . race",
		"at_agent/host":        ". race assertion . assertion",
		"at_agent/host-coarse": "assertion race assertion assertion assertion",
		"within_one_gpu":       all,
	})
}

func TestHostCopyEngineAndSequences(t *testing.T) {
	const all, none = ". . . . .", "assertion assertion assertion assertion assertion"
	judgeTable(t, "testdata/streams.hip", defaultBuilds, map[string]string{
		"receive/host-in-order":       all,
		"receive/host-flag-first":     none,
		"receive/host-never-signals":  "hang hang hang hang hang",
		"receive/put-then-signal":     all,
		"receive/signal-beside-put":   none,
		"receive/put-into-coarse":     ". . . assertion .",
		"receive_relaxed":             none,
		"consume/in-order":            all,
		"consume/together":            none,
		"consume/other-gpu-in-order":  all,
		"consume/host-write-in-order": all,
		"answer<0>/system":            all,
		"answer<1>/agent":             ". . stall . stall",
		"answer_plainly/host":         ". . stall . stall",
		"answer_plainly/uncached":     all,
	})
}

// Waves of one workgroup share a first-level cache, except in WGP mode and under tgsplit.
func TestModes(t *testing.T) {
	for _, b := range append(slices.Clone(allBuilds), build{"gfx1100", "-mwavefrontsize64"}) {
		family := target.Must(b.target).Family
		apart := b.mode == "-mtgsplit" || family >= target.GFX10 && family != target.GFX1250 && b.mode != "-mcumode"
		judge(t, b, "testdata/modes.hip", check.Options{}, func(name string) string {
			if name == "plain_poll" && apart {
				return "stall"
			}
			return verified
		})
	}
}

func TestEveryTarget(t *testing.T) {
	for _, gpu := range target.All() {
		for variant, want := range map[string]string{"-UFIXED": "assertion", "-DFIXED": verified} {
			judge(t, build{target: gpu.Name}, example{name: "scope-drift"}.path(), check.Options{}, func(string) string { return want }, variant)
		}
	}
}

func TestTearing(t *testing.T) {
	for _, b := range sized(defaultBuilds[1:2], defaultBuilds) {
		for variant, smallestUnit := range map[string]int{"-UFIXED": 64, "-DFIXED": 8} {
			spec := testkit.Launches(t, b.target, example{name: "wide-line"}.path(), variant)[0]
			for _, unit := range []int{0, 128, 64, 32, 8} {
				want := verified
				if unit != 0 && unit < smallestUnit {
					want = "assertion"
				}
				if got := run(t, spec, check.Options{Tearing: unit}); summary(got) != want {
					t.Errorf("%s %s in units of %d bytes: got %s %s, want %s", b, variant, unit, summary(got), got.Reason, want)
				}
			}
		}
	}
}

func TestDeterministicAndOutcomes(t *testing.T) {
	const source = `// wavecheck: grid=3 block=1 args=(sum)
// wavecheck: buffer sum %s
template <class T> __global__ void add(T *sum) { atomicAdd(sum, blockIdx.x ? T(1) : T(1 << 24)); }
template __global__ void add(%[1]s *);`
	// Adding 1 to 2^24 is lost in a float, unless both ones come first.
	for element, want := range map[string]string{"int": "verified 1", "float": "nondeterminism 2"} {
		spec := defaultBuilds[1].launches(t, fmt.Sprintf(source, element))[0]
		got := fmt.Sprint(summary(run(t, spec, check.Options{Deterministic: true})), " ", len(run(t, spec, check.Options{Outcomes: true}).Outcomes))
		if got != want {
			t.Errorf("%s: got %s, want %s", element, got, want)
		}
	}
}
