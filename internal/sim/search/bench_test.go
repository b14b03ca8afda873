package search_test

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/search"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// Workgroups push onto a stack under a lock, in any order, which leaves the reductions a large search.
const contendedStack = `
__device__ unsigned lock __attribute__((aligned(256))), size __attribute__((aligned(256))), items[32] __attribute__((aligned(256)));
// wavecheck: grid=%d block=1
__global__ void push() {
  while (__scoped_atomic_exchange_n(&lock, 1u, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) {}
  items[(&size)[threadIdx.x]++] = blockIdx.x;
  __scoped_atomic_store_n(&lock, 0u, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}`

func build(t testing.TB, target, source string) *model.Machine {
	t.Helper()
	p, err := testkit.Launch(t, target, source).Plan()
	if err != nil {
		t.Fatal(err)
	}
	m, err := model.New(p, finding.Model{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

type measurement struct {
	statesPerSecond, bytesPerState float64
	states                         int
}

// measure searches on some cores, the collector included. Memory is the peak of the live heap, frontier and all.
func measure(b *testing.B, m *model.Machine, cores int, unreduced bool) measurement {
	b.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	read := func() uint64 {
		metrics.Read(live)
		return live[0].Value.Uint64()
	}
	runtime.GC()
	before := read()
	peak := before
	s := search.Search{Machine: m, Knowledge: reduce.NewKnowledge(), Found: &search.Found{}, Workers: cores, Unreduced: unreduced}
	s.Between = func() error {
		peak = max(peak, read())
		return nil
	}
	start := time.Now()
	if err := s.Run(b.Context()); err != nil || s.Found.HasError() {
		b.Fatal(err, s.Found.Failures())
	}
	return measurement{float64(s.Total) / time.Since(start).Seconds(), float64(peak-before) / float64(s.States), s.States}
}

func BenchmarkSearch(b *testing.B) {
	m := build(b, "gfx942", fmt.Sprintf(contendedStack, 8))
	for b.Loop() {
		one, two := measure(b, m, 1, false), measure(b, m, 2, false)
		b.ReportMetric(float64(one.states), "states")
		b.ReportMetric(one.statesPerSecond, "states/s")
		b.ReportMetric(one.bytesPerState, "B/state")
		b.ReportMetric(two.statesPerSecond/one.statesPerSecond, "two-cores/one")
	}
}

// The launch is smaller here, so that the unreduced search ends.
func BenchmarkReduction(b *testing.B) {
	m := build(b, "gfx942", fmt.Sprintf(contendedStack, 7))
	for b.Loop() {
		reduced, unreduced := measure(b, m, 1, false), measure(b, m, 1, true)
		b.ReportMetric(float64(reduced.states)/float64(unreduced.states), "states/unreduced")
		b.ReportMetric(reduced.statesPerSecond/unreduced.statesPerSecond, "speed/unreduced")
		b.ReportMetric(reduced.bytesPerState/unreduced.bytesPerState, "B/state/unreduced")
	}
}
