package audit_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/audit"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	library = flag.String("library", "", "the binary to measure (default: copies of the test kernels)")
	only    = flag.String("target", "", "measure only its code objects for this target, unpacked")
)

// BenchmarkAgainstObjdump runs the whole command, and llvm-objdump -d on the same code objects, and compares
// their CPU time and their elapsed time. Only the command has to unpack a library.
func BenchmarkAgainstObjdump(b *testing.B) {
	program, folder := filepath.Join(b.TempDir(), "wavecheck"), b.TempDir()
	new(cost).run(b, "go", "build", "-o", program, "../../../cmd/wavecheck")
	objects, input := unpack(b, folder), *library
	if input == "" || *only != "" {
		input = folder
	}
	var ours, theirs cost
	for b.Loop() {
		ours.run(b, program, "audit", input)
		theirs.run(b, "llvm-objdump-22", append([]string{"-d"}, objects...)...)
	}
	b.ReportMetric(ours.cpu.Seconds()/float64(b.N), "audit-cpu-s")
	b.ReportMetric(theirs.cpu.Seconds()/float64(b.N), "objdump-cpu-s")
	b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "times-less-cpu")
	b.ReportMetric(theirs.elapsed.Seconds()/ours.elapsed.Seconds(), "times-as-fast")
	b.ReportMetric(float64(ours.peakKiB)/1024, "peak-MiB")
}

type cost struct {
	cpu, elapsed time.Duration
	peakKiB      int64
}

// run adds the cost of a command. It accepts the exit statuses that report findings.
func (c *cost) run(b *testing.B, program string, args ...string) {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), program, args...)
	var messages strings.Builder
	cmd.Stderr = &messages
	start := time.Now()
	if err := cmd.Run(); err != nil && (messages.Len() > 0 || cmd.ProcessState == nil) {
		b.Fatalf("%s: %v\n%s", program, err, &messages)
	}
	c.elapsed += time.Since(start)
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.peakKiB = max(c.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

func unpack(b *testing.B, folder string) (paths []string) {
	b.Helper()
	write := func(o *codeobj.Object) {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(len(paths), ".co")))
		if err := os.WriteFile(paths[len(paths)-1], o.File(), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	if *library == "" {
		const copies = 50
		for _, rule := range audit.Rules() {
			o := testkit.Build(b, "gfx942", "testdata/"+string(rule.Name)+".hip", "-g0")
			for range copies {
				write(o)
			}
		}
		return paths
	}
	for o, err := range codeobj.Select(*library, func(id string) bool { return strings.HasPrefix(id, *only) }) {
		if err == nil { // the command does not judge the others either
			write(o)
		}
	}
	return paths
}

// BenchmarkScaling shows whether the time for each instruction stays level as one function grows.
func BenchmarkScaling(b *testing.B) {
	const poll = "1: global_load_dword v1, v0, s[0:1] sc1\n s_waitcnt vmcnt(0)\n v_cmp_eq_u32 vcc, v1, v2\n"
	for name, piece := range map[string]string{
		"polls":       poll + "s_cbranch_vccz 1b",
		"exits":       poll + "s_cbranch_vccz 1b\n s_cbranch_scc0 2f\n s_endpgm\n 2:",
		"locks":       strings.Replace(poll, "load_dword v1, v0, s[0:1] sc1", "atomic_swap v1, v0, v3, s[0:1] sc0", 1) + "s_or_b64 s[2:3], vcc, s[2:3]\n s_andn2_b64 exec, exec, s[2:3]\n s_cbranch_execnz 1b\n s_or_b64 exec, exec, s[2:3]\n global_store_dword v0, v2, s[0:1]",
		"barriers":    "ds_write_b32 v0, v1\n s_barrier\n ds_read_b32 v2, v3\n s_waitcnt lgkmcnt(0)",
		"write-backs": "global_store_dword v0, v2, s[0:1]\n buffer_wbl2 sc1\n global_store_dword v0, v2, s[2:3] sc1\n buffer_inv sc1\n s_load_dword s4, s[20:21], 0\n s_waitcnt lgkmcnt(0)",
	} {
		for _, pieces := range []int{500, 4000} {
			b.Run(fmt.Sprint(name, "/", pieces), func(b *testing.B) {
				o := testkit.Assembly(b, "gfx942", fmt.Sprintf(".type f,@function\nf: s_nop 0\n.rept %d\n%s\n.endr\ns_endpgm\n", pieces, piece), "-g0")
				instructions := 0
				for b.Loop() {
					result, _ := audit.Object(b.Context(), o)
					instructions += result.Instructions
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(instructions), "ns/instruction")
			})
		}
	}
}
