package hip_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// BenchmarkProducts gives the CPU time of a simulated matrix product, race checks included, as a multiple of that
// of three plain loops on the host. Each is without its start-up.
func BenchmarkProducts(b *testing.B) {
	p := buildSpeedProgram(b)
	p.path = testkit.Program(b, "gfx942", "testdata/products.hip", "-O3")
	for _, c := range []struct {
		work string
		size int
	}{{"tiled", 512}, {"half", 1024}, {"bytes", 1024}} {
		b.Run(c.work, func(b *testing.B) {
			var onHost, simulated float64
			for b.Loop() {
				idle := p.measure(b, "host", c.work, 16)
				host, device := p.measure(b, "host", c.work, c.size), p.measure(b, "device", c.work, c.size)
				if host.printed != device.printed {
					b.Fatalf("the host computes %s and the device %s", host.printed, device.printed)
				}
				onHost, simulated = onHost+host.cpuSeconds-idle.cpuSeconds, simulated+device.cpuSeconds-idle.cpuSeconds
			}
			b.ReportMetric(simulated/onHost, "x-host")
			b.ReportMetric(simulated/float64(b.N), "cpu-s")
		})
	}
}
