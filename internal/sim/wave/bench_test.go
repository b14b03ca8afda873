//go:build unix

package wave

import (
	"bytes"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// cpuTime is what the process has used, which other load on the machine changes far less than wall time.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkKernel runs integer and memory code on full waves, against the host's -O3 build of the same source.
func BenchmarkKernel(b *testing.B) {
	const source, threads, hostRounds = "testdata/speed.hip", 256, 1000
	host := exec.CommandContext(b.Context(), buildForHost(b, source, "-O3", fmt.Sprint("-DROUNDS=", hostRounds)))
	want, err := host.Output()
	if err != nil {
		b.Fatal(err)
	}
	hostTime := (host.ProcessState.UserTime() + host.ProcessState.SystemTime()) / hostRounds
	for _, target := range []string{"gfx90a", "gfx942", "gfx1100", "gfx1201"} {
		b.Run(target, func(b *testing.B) {
			o := testkit.Build(b, target, source)
			l, start := newLaunch(b, o, len(want)), cpuTime(b)
			executed := 0
			for b.Loop() {
				if err := l.run(l.waves(o.Kernels[0], [3]uint32{}, [3]uint32{threads, 1, 1})); err != nil {
					b.Fatal(err)
				}
				executed, l.executed = executed+l.executed, 0
			}
			used := cpuTime(b) - start
			if !bytes.Equal(l.data, want) {
				b.Fatal("the output differs from the host's")
			}
			b.ReportMetric(float64(executed)/used.Seconds()/1e6, "M-instr/cpu-s")
			b.ReportMetric(used.Seconds()/float64(b.N)/hostTime.Seconds(), "x-host")
		})
	}
}

// BenchmarkState measures what a search pays for each state, on a wave in the benchmark kernel's loop.
func BenchmarkState(b *testing.B) {
	for _, target := range []string{"gfx942", "gfx1100"} {
		o := testkit.Build(b, target, "testdata/speed.hip")
		l := newLaunch(b, o, 1<<19)
		w := l.waves(o.Kernels[0], [3]uint32{}, [3]uint32{64, 1, 1})[0]
		for range 100 {
			if err := l.step(w); err != nil {
				b.Fatal(err)
			}
		}
		measure := func(name string, f func()) {
			b.Run(target+"/"+name, func(b *testing.B) {
				start := cpuTime(b)
				for b.Loop() {
					f()
				}
				b.ReportMetric(float64(cpuTime(b)-start)/float64(b.N), "cpu-ns/op")
			})
		}
		measure("Clone", func() { w.Clone() })
		measure("CloneAndRelease", func() { w.Clone().Release() })
		measure("Hash", func() { w.Hash() })
	}
}
