//go:build linux

package live

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// eachKernel visits the kernels of speed.hip, each with a function that gives a fresh plan of up to ten times its least size.
func eachKernel(b *testing.B, visit func(b *testing.B, planAt func(scale int) *plan.Plan)) {
	const path = "testdata/speed.hip"
	o, text := testkit.Build(b, "gfx942", path), testkit.Text(b, "gfx942", path)
	for _, c := range []struct {
		kernel string
		groups int
	}{{"stream", 400}, {"stencil", 400}, {"scatter", 200}, {"permute", 200}, {"reduce", 200}, {"tiles", 24}, {"histogram", 24}} {
		b.Run(c.kernel, func(b *testing.B) {
			visit(b, func(scale int) *plan.Plan {
				specs, err := testkit.Find(launch.Flags{Kernel: c.kernel, Grid: fmt.Sprint(scale * c.groups)}, o, text)
				if err != nil {
					b.Fatal(err)
				}
				return planOf(b, specs[0])
			})
		})
	}
}

// runUnwatched is runAlone on one core, with no monitor.
func runUnwatched(b *testing.B, p *plan.Plan) {
	m, err := model.NewEmpty(p.Object.Target, p.Memory, 1, finding.Model{})
	if err != nil {
		b.Fatal(err)
	}
	policy, d := newPolicy(m), p.Streams[0].Operations[0].Dispatch
	e := &engine{policy: policy, stepper: policy.st, state: policy.st.BeginInPlace()}
	if traits := (knownCode{}).traitsOf(d.Kernel.Object, d.Kernel.Function); traits.synchronises {
		e.reseed(1)
		e.stepper.Observe = (&Simulation{engine: e, stale: newStaleness(m)}).observe
		e.stepper.AddDispatch(e.state, 0, d, &notes{sampling: policy.sample(d)})
	} else {
		e.startPart(m.Place(d), 0, d.Grid.Count(), &notes{codeTraits: traits}, 1)
	}
	if failure := e.finish(func() bool { return true }); failure != "" {
		b.Fatal(failure)
	}
}

func runWatched(b *testing.B, p *plan.Plan) {
	if reports := runAlone(b, p, 1); len(reports) > 0 {
		b.Fatal(reports[0].Message)
	}
}

func cpuSeconds(b *testing.B, run func(*testing.B, *plan.Plan), p *plan.Plan) float64 {
	var before, after syscall.Rusage
	runtime.GC()
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	if run(b, p); err != nil || syscall.Getrusage(syscall.RUSAGE_SELF, &after) != nil {
		b.Fatal("no CPU time to be had")
	}
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()).Seconds()
}

// BenchmarkChecks gives the CPU time of a run on one core as a multiple of one that nothing watches.
func BenchmarkChecks(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachKernel(b, func(b *testing.B, planAt func(int) *plan.Plan) {
		runtime.GOMAXPROCS(1)
		var watched, unwatched float64
		for b.Loop() {
			watched, unwatched = watched+cpuSeconds(b, runWatched, planAt(10)), unwatched+cpuSeconds(b, runUnwatched, planAt(10))
		}
		b.ReportMetric(watched/unwatched, "x-unwatched")
		b.ReportMetric(1e3*unwatched/float64(b.N), "unwatched-ms")
	})
}

// BenchmarkShadow gives the memory that a run leaves in use for each byte of its buffers, at two sizes.
func BenchmarkShadow(b *testing.B) {
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	eachKernel(b, func(b *testing.B, planAt func(int) *plan.Plan) {
		for b.Loop() {
			for _, scale := range []int{1, 10} {
				p := planAt(scale)
				before := inUse()
				runWatched(b, p)
				b.ReportMetric((inUse()-before)/float64(len(contentsOf(p))), fmt.Sprintf("bytes/byte-at-%dx", scale))
			}
		}
	})
}

// BenchmarkCores gives how many times as fast two cores are as one. It needs a machine that is otherwise idle.
func BenchmarkCores(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachKernel(b, func(b *testing.B, planAt func(int) *plan.Plan) {
		var took [2]time.Duration
		for b.Loop() {
			for i := range took {
				p := planAt(10)
				runtime.GC()
				runtime.GOMAXPROCS(i + 1)
				start := time.Now()
				runWatched(b, p)
				took[i] += time.Since(start)
			}
		}
		b.ReportMetric(took[0].Seconds()/took[1].Seconds(), "x-one-core")
	})
}
