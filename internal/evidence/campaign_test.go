package evidence

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	full      = flag.Bool("full", false, "run the whole campaigns, not a slice of each")
	firstSeed = flag.Int("seed", 0, "the seed of the first generated program")
	programs  = flag.Int("programs", 0, "generate this many programs for each build, not the campaign's own number")
)

// sized picks between the slice that always runs and the whole campaign.
func sized[T any](slice, whole T) T {
	if *full {
		return whole
	}
	return slice
}

// build is a target with the flags that choose its mode.
type build struct {
	target string
	mode   string // a flag of clang's, or empty
}

func (b build) String() string { return b.target + b.mode }

func (b build) flags(more ...string) []string { return append(strings.Fields(b.mode), more...) }

func (b build) waveSize() int {
	if b.mode == "-mwavefrontsize64" {
		return 64
	}
	return target.Must(b.target).WaveSize()
}

func (b build) launches(t *testing.T, source string, flags ...string) []*launch.Spec {
	t.Helper()
	return testkit.Launches(t, b.target, testkit.Write(t, "test.hip", "#include <hip/hip_runtime.h>\n"+source), b.flags(flags...)...)
}

var (
	defaultBuilds = []build{{"gfx90a", ""}, {"gfx942", ""}, {"gfx950", ""}, {"gfx1100", ""}, {"gfx1201", ""}}
	// otherBuilds has the remaining families, and each mode that changes which waves share a cache.
	otherBuilds = []build{
		{"gfx906", ""}, {"gfx1030", ""}, {"gfx1250", ""}, {"gfx90a", "-mtgsplit"}, {"gfx942", "-mtgsplit"},
		{"gfx1030", "-mcumode"}, {"gfx1100", "-mcumode"}, {"gfx1201", "-mcumode"},
	}
	allBuilds = slices.Concat(defaultBuilds, otherBuilds)
)

// someDefaultBuilds takes turns through the builds in the slice, and gives them all in the whole campaign.
func someDefaultBuilds(turn int) []build {
	return sized(defaultBuilds[turn%len(defaultBuilds):][:1], defaultBuilds)
}

// eachBatch hands out the seeds of every build in batches, each of which is compiled at once.
// No two builds get the same seeds.
func eachBatch(t *testing.T, count int, test func(t *testing.T, b build, seeds []int)) {
	const batchSize, seedsPerBuild = 100, 1_000_000
	if *programs > 0 {
		count = *programs
	}
	for i, b := range allBuilds {
		seeds := make([]int, count)
		for n := range seeds {
			seeds[n] = i*seedsPerBuild + *firstSeed + n
		}
		for batch := range slices.Chunk(seeds, batchSize) {
			t.Run(fmt.Sprintf("%s/%d", b, batch[0]), func(t *testing.T) {
				t.Parallel()
				test(t, b, batch)
			})
		}
	}
}

// run checks a launch on one core. Its budget counts states, so that load on the machine changes no verdict.
func run(t testing.TB, spec *launch.Spec, o check.Options) finding.Result {
	t.Helper()
	o.Workers, o.States, o.VerdictOnly = 1, cmp.Or(o.States, 200_000), true
	result, err := check.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatalf("%s: %v", spec.Name(), err)
	}
	return result
}

func isRace(f finding.Finding) bool { return f.Kind == finding.Race }

// runPastRaces is run for a program that may race on purpose. It leaves the races out, and reports whether there were any.
func runPastRaces(t testing.TB, spec *launch.Spec, o check.Options) (result finding.Result, races bool) {
	t.Helper()
	o.Accepts = isRace
	result = run(t, spec, o)
	races = slices.ContainsFunc(result.Findings, isRace)
	result.Findings = slices.DeleteFunc(result.Findings, func(f finding.Finding) bool {
		return isRace(f) || f.Kind == finding.NothingAsserted || f.Kind == finding.DivergentBarrier
	})
	return result, races
}

// summary is the kind of a result's first finding or, if it has none, its verdict.
func summary(r finding.Result) string {
	if len(r.Findings) > 0 {
		return string(r.Findings[0].Kind)
	}
	return string(r.Verdict)
}

const verified = string(finding.Verified)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// tally holds a campaign's figures, and logs them once all its parts have run.
type tally struct {
	mutex  sync.Mutex
	counts map[string]int
}

func newTally(t *testing.T) *tally {
	y := &tally{counts: map[string]int{}}
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(y.counts)) {
			t.Logf("%9d %s", y.counts[name], name)
		}
	})
	return y
}

func (y *tally) add(name string, n int) {
	y.mutex.Lock()
	defer y.mutex.Unlock()
	y.counts[name] += n
}
