package hip_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// usage is what one command cost, the processes that it waited for included.
type usage struct {
	printed               string
	cpuSeconds, peakBytes float64
}

type speedProgram struct{ wavecheck, path string }

func buildSpeedProgram(b *testing.B) speedProgram {
	p := speedProgram{filepath.Join(b.TempDir(), "wavecheck"), testkit.Program(b, "gfx942", "testdata/speed.hip", "-O3")}
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", p.wavecheck, "../../cmd/wavecheck").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	p.measure(b, "device", "stream", 256) // builds the stand-in
	return p
}

// measure runs the host build under wavecheck too, since the real runtime may not load here.
func (p speedProgram) measure(b *testing.B, where, work string, count int) usage {
	command := exec.CommandContext(b.Context(), p.wavecheck, "run", p.path, where, work, fmt.Sprint(count))
	printed, err := command.Output()
	if err != nil {
		b.Fatal(err)
	}
	state := command.ProcessState
	return usage{string(printed), (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss << 10)}
}

// BenchmarkSlowdown gives the simulator's CPU time as a multiple of the host build's, each without its start-up.
func BenchmarkSlowdown(b *testing.B) {
	p := buildSpeedProgram(b)
	for _, c := range []struct {
		work  string
		count int
	}{{"mix", 1 << 20}, {"stream", 1 << 25}, {"histogram", 1 << 22}} {
		b.Run(c.work, func(b *testing.B) {
			var onHost, simulated float64
			for b.Loop() {
				idle := p.measure(b, "host", c.work, 1024)
				host, device := p.measure(b, "host", c.work, c.count), p.measure(b, "device", c.work, c.count)
				if host.printed != device.printed {
					b.Fatalf("the host computes %s and the device %s", host.printed, device.printed)
				}
				onHost, simulated = onHost+host.cpuSeconds-idle.cpuSeconds, simulated+device.cpuSeconds-idle.cpuSeconds
			}
			b.ReportMetric(simulated/onHost, "x-host")
		})
	}
}

// BenchmarkMemory gives the growth of peak resident memory for each byte more that the program allocates.
func BenchmarkMemory(b *testing.B) {
	const small, large, elementBytes = 1 << 22, 1 << 24, 4
	p := buildSpeedProgram(b)
	for _, work := range []string{"stream", "histogram"} {
		b.Run(work, func(b *testing.B) {
			for b.Loop() {
				before, after := p.measure(b, "device", work, small), p.measure(b, "device", work, large)
				b.ReportMetric((after.peakBytes-before.peakBytes)/(elementBytes*(large-small)), "bytes/byte")
				b.ReportMetric(after.peakBytes/(1<<20), "peak-MiB")
			}
		})
	}
}
