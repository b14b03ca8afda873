package hip_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// usage is what one command cost, the processes that it waited for included.
type usage struct {
	printed                        string
	seconds, cpuSeconds, peakBytes float64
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
	start := time.Now()
	printed, err := command.Output()
	if err != nil {
		b.Fatal(err)
	}
	state := command.ProcessState
	return usage{string(printed), time.Since(start).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss << 10)}
}

// compare gives the simulator's time, elapsed and of all cores, as a multiple of the host build's. Each is without what a run of the least size takes.
func (p speedProgram) compare(b *testing.B, work string, least, size int) {
	b.Run(work, func(b *testing.B) {
		var onHost, simulated, elapsed float64
		for b.Loop() {
			idle := p.measure(b, "host", work, least)
			host, device := p.measure(b, "host", work, size), p.measure(b, "device", work, size)
			if host.printed != device.printed {
				b.Fatalf("the host computes %s and the device %s", host.printed, device.printed)
			}
			onHost, simulated = onHost+host.cpuSeconds-idle.cpuSeconds, simulated+device.cpuSeconds-idle.cpuSeconds
			elapsed += device.seconds - idle.seconds
		}
		b.ReportMetric(elapsed/onHost, "x-host")
		b.ReportMetric(simulated/onHost, "x-host-cpu")
		b.ReportMetric(simulated/float64(b.N), "cpu-s")
	})
}

func BenchmarkSlowdown(b *testing.B) {
	p := buildSpeedProgram(b)
	p.compare(b, "mix", 1024, 1<<20)
	p.compare(b, "stream", 1024, 1<<25)
	p.compare(b, "histogram", 1024, 1<<22)
}

// BenchmarkProducts compares matrix products, race checks included, with three plain loops on the host.
func BenchmarkProducts(b *testing.B) {
	p := buildSpeedProgram(b)
	p.path = testkit.Program(b, "gfx942", "testdata/products.hip", "-O3")
	p.compare(b, "tiled", 16, 512)
	p.compare(b, "half", 16, 1024)
	p.compare(b, "bytes", 16, 1024)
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
