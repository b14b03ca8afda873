package live

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// binaryLaunches returns the launches of a file as run meets them: with no IR.
func binaryLaunches(t testing.TB, target, path string, flags ...string) []*launch.Spec {
	t.Helper()
	o, err := codeobj.Parse(testkit.Code(t, target, path, flags...))
	if err != nil {
		t.Fatal(err)
	}
	o.Input = path
	specs, err := testkit.Find(launch.Flags{}, o, testkit.Text(t, target, path))
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

func planOf(t testing.TB, spec *launch.Spec) *plan.Plan {
	t.Helper()
	p, err := spec.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// runAlone runs the one dispatch of a plan, on the plan's own memory.
func runAlone(t testing.TB, p *plan.Plan, seed uint64) []monitor.Report {
	t.Helper()
	reports, failure := runUntilFailure(t, p, seed)
	if failure != "" {
		t.Fatal(failure)
	}
	return reports
}

func runUntilFailure(t testing.TB, p *plan.Plan, seed uint64) (reports []monitor.Report, failure string) {
	t.Helper()
	watcher := monitor.New(p.Memory)
	s, err := NewSimulation(p.Object.Target, 1, finding.Model{}, p.Memory, watcher, seed)
	if err != nil {
		t.Fatal(err)
	}
	work := new(order.Host).Submit(&order.Stream{}, "hipLaunchKernel")
	work.Start()
	for s.Start(p.Streams[0].Operations[0].Dispatch, work, true, true); len(s.Advance(4096)) == 0; {
		if s.Faulted() || s.Stuck() {
			failure = s.Failure().Message
			s.Stop()
			break
		}
	}
	return watcher.Reports(), failure
}

func summarise(reports []monitor.Report) string {
	var lines []string
	for _, r := range reports {
		lines = append(lines, fmt.Sprintf("%s %s %s", r.Severity, r.Kind, r.Remedies[0].Action))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), ", ")
}

func TestFindings(t *testing.T) {
	const path = "testdata/races.hip"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, build := range []string{"gfx90a -O3", "gfx942 -O3", "gfx1100 -O3", "gfx90a -O0", "gfx942 -O0", "gfx1100 -O0"} {
		target, level, _ := strings.Cut(build, " ")
		for _, spec := range binaryLaunches(t, target, path, level) {
			wants := regexp.MustCompile(`(?m)^// want `+spec.Name()+`(?: `+target+`| `+build+`)?: ?(.*)`).FindAllSubmatch(text, -1)
			if len(wants) == 0 {
				t.Fatalf("%s has no line that says what it wants", spec.Name())
			}
			for seed := range uint64(3) {
				reports := runAlone(t, planOf(t, spec), seed)
				got, want := summarise(reports), string(wants[len(wants)-1][1])
				if level == "-O0" { // what matters here is which accesses count as deliberate
					got, want = strings.ReplaceAll(got, "warning", "error"), strings.ReplaceAll(want, "warning", "error")
				}
				if got != want {
					t.Errorf("%s on %s, seed %d: got %q, want %q", spec.Name(), build, seed, got, want)
					for _, r := range reports {
						t.Log(r.Message, "\n", r.Cause)
					}
					break
				}
			}
		}
	}
}

func TestUnwrittenReadIsShownBesideTheFailureThatItCauses(t *testing.T) {
	path := testkit.Write(t, "index.hip", `#include <hip/hip_runtime.h>
// wavecheck: grid=1 block=64 args=(out)
// wavecheck: buffer out u32[64]
__global__ void scatter(unsigned *out) {
  __shared__ unsigned index[64];
  if (threadIdx.x < 32) index[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[index[63 - threadIdx.x]] = 1;
}`)
	reports, failure := runUntilFailure(t, planOf(t, binaryLaunches(t, "gfx942", path)[0]), 1)
	if got := summarise(reports); failure == "" || !strings.HasPrefix(got, "warning unwritten-read") {
		t.Errorf("got the failure %q and %q", failure, got)
	}
}

func contentsOf(p *plan.Plan) (all []byte) {
	for _, a := range p.Memory.All() {
		all = append(all, a.Bytes...)
	}
	return all
}

func TestCoresChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, spec := range binaryLaunches(t, "gfx942", "testdata/races.hip") {
		var contents [2][]byte
		var reports [2]string
		for i, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			p := planOf(t, spec)
			for _, r := range runAlone(t, p, 7) {
				reports[i] += fmt.Sprint(r.Finding)
			}
			contents[i] = contentsOf(p)
		}
		if !bytes.Equal(contents[0], contents[1]) || reports[0] != reports[1] {
			t.Errorf("%s depends on the number of cores:\n%s\n%s", spec.Name(), reports[0], reports[1])
		}
	}
}
