package syncdiff_test

import (
	"flag"
	"runtime"
	"syscall"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	library = flag.String("library", "", "a binary to compare with itself, in place of random kernels")
	gpu     = flag.String("gpu", "gfx942", "the target to take from it")
)

func eachObject(b *testing.B, visit func(*codeobj.Object)) {
	if *library == "" {
		visit(testkit.HIP(b, *gpu, randomKernels()))
		return
	}
	for o, err := range codeobj.Open(*library) {
		if err == nil && o.Target.Name == *gpu {
			visit(o)
		}
	}
}

// BenchmarkDiff reads a build and compares it with itself. The baseline only decodes it and finds its control flow.
func BenchmarkDiff(b *testing.B) {
	var baseline, reading, comparing float64
	for b.Loop() {
		var builds []*syncdiff.Build
		var f flow.Func
		eachObject(b, func(o *codeobj.Object) {
			baseline += cpuSeconds(b, func() {
				for _, source := range o.Functions {
					f.Load(o, source)
				}
			})
			reading += cpuSeconds(b, func() { builds = append(builds, syncdiff.Read(o)) })
		})
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc>>20), "MiB-kept")
		comparing += cpuSeconds(b, func() {
			if r := syncdiff.Compare(builds, builds); r.Compared == 0 || len(r.Findings) > 0 {
				b.Errorf("compared %d pairs, and found %d differences", r.Compared, len(r.Findings))
			}
		})
	}
	b.ReportMetric(baseline/float64(b.N), "baseline-cpu-s")
	b.ReportMetric(reading/baseline, "read/baseline")
	b.ReportMetric(comparing/baseline, "compare/baseline")
}

func cpuSeconds(b *testing.B, work func()) float64 {
	now := func() float64 {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	start := now()
	work()
	return now() - start
}
