package evidence

import (
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var baseline = flag.String("baseline", "", "another wavecheck, for BenchmarkSize to measure beside this one")

// sizeBudget is in states. A search that needs more is cut, and reports verified 0.
const sizeBudget = 100_000

// BenchmarkSize gives the states and the CPU time of the whole command against threads and against workgroups.
func BenchmarkSize(b *testing.B) {
	current := filepath.Join(b.TempDir(), "wavecheck")
	if output, err := exec.CommandContext(b.Context(), "go", "build", "-o", current, "../../cmd/wavecheck").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	code := testkit.Write(b, "sizes.hsaco", string(testkit.Code(b, "gfx942", "testdata/sizes.hip")))
	threads, workgroups := [][2]int{{2, 16}, {2, 64}, {2, 256}, {2, 1024}}, [][2]int{{2, 256}, {4, 256}, {8, 256}, {16, 256}}
	for _, series := range []struct {
		kernel string
		sizes  [][2]int
	}{{"hand_over", threads}, {"flag_in_each_word", threads}, {"ticket_lock", workgroups}, {"flag_barrier", workgroups}, {"last_workgroup", workgroups}} {
		for _, size := range series.sizes {
			b.Run(fmt.Sprintf("%s/%dx%d", series.kernel, size[0], size[1]), func(b *testing.B) {
				args := []string{
					"check", code, "--kernel", series.kernel, "--grid", strconv.Itoa(size[0]), "--block", strconv.Itoa(size[1]),
					"--states", strconv.Itoa(sizeBudget), "--time", "0", "--samples", "1", "--jobs", "1", "--format", "json",
				}
				for b.Loop() {
					own := measureCommand(b, "", current, args)
					if *baseline != "" {
						b.ReportMetric(own.Seconds()/measureCommand(b, "baseline-", *baseline, args).Seconds(), "cpu/baseline")
					}
				}
			})
		}
	}
}

func measureCommand(b *testing.B, prefix, program string, args []string) time.Duration {
	b.Helper()
	command := exec.CommandContext(b.Context(), program, args...)
	output, err := command.Output()
	var report struct{ Results []finding.Result }
	if json.Unmarshal(output, &report) != nil || len(report.Results) != 1 || report.Results[0].Verdict == finding.Failed {
		b.Fatalf("%s: %v: %s", program, err, output)
	}
	result, cpu, isVerified := report.Results[0], command.ProcessState.UserTime()+command.ProcessState.SystemTime(), 0.0
	if result.Verdict == finding.Verified {
		isVerified = 1
	}
	b.ReportMetric(isVerified, prefix+"verified")
	b.ReportMetric(float64(result.States), prefix+"states")
	b.ReportMetric(cpu.Seconds(), prefix+"cpu-s")
	return cpu
}
