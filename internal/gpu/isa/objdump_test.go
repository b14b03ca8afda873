package isa_test

import (
	"bufio"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var (
	binaries = flag.String("binaries", "", "a `pattern` of files to decode in place of the examples")
	onlyGPUs = flag.String("gpus", "", "the `targets` to take from those files, if not all")
)

func objdump(t testing.TB, o *codeobj.Object) *exec.Cmd {
	return exec.Command("llvm-objdump-22", "-d", "-z", testkit.Write(t, "code.hsaco", string(o.File())))
}

func decodeAll(insts []isa.Inst, o *codeobj.Object, f *codeobj.Function) []isa.Inst {
	return isa.NewDecoder(o.Target, o.Target.WaveSize()).Append(insts[:0], f.Code, f.Address)
}

// compareWithObjdump returns how many instructions it compared.
func compareWithObjdump(t *testing.T, o *codeobj.Object) (compared int) {
	cmd := objdump(t, o)
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatalf("cannot run %s", cmd)
	}
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, 1<<20)
	textAt := func(address uint64) string {
		for lines.Scan() {
			text, comment, _ := strings.Cut(lines.Text(), "// ")
			digits, _, _ := strings.Cut(comment, ":")
			if at, err := strconv.ParseUint(digits, 16, 64); err == nil && at >= address {
				return strings.Join(strings.Fields(text), " ")
			}
		}
		return ""
	}
	var insts []isa.Inst
	differences := 0
	for _, f := range o.Functions {
		insts = decodeAll(insts, o, f)
		for i := range insts {
			if got, want := insts[i].String(), textAt(insts[i].Addr); got != want || insts[i].Op.Class == isa.Unknown {
				if differences++; differences <= 10 {
					t.Errorf("%s on %s at %#x: got %q, want %q", o, o.Target, insts[i].Addr, got, want)
				}
			}
		}
		compared += len(insts)
	}
	textAt(1 << 63)
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	return compared
}

func TestCompiledCodeAgreesWithObjdump(t *testing.T) {
	if *binaries != "" {
		t.Run("decodes", func(t *testing.T) { countByTarget(t, decodeWithoutUnknowns) })
		t.Run("text", func(t *testing.T) { countByTarget(t, compareWithObjdump) })
		return
	}
	examples, _ := filepath.Glob("../../../examples/*.hip")
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, gpu := range target.Defaults() {
		t.Run(gpu.Name, func(t *testing.T) {
			t.Parallel()
			for _, path := range examples {
				if compareWithObjdump(t, testkit.Build(t, gpu.Name, path)) == 0 {
					t.Errorf("%s has no code", path)
				}
			}
		})
	}
}

// decodeWithoutUnknowns is the quicker check, for libraries that would keep llvm-objdump busy for an hour.
func decodeWithoutUnknowns(t *testing.T, o *codeobj.Object) (decoded int) {
	var insts []isa.Inst
	for _, f := range o.Functions {
		insts = decodeAll(insts, o, f)
		if at := slices.IndexFunc(insts, func(in isa.Inst) bool { return in.Op.Class == isa.Unknown }); at >= 0 {
			t.Errorf("%s on %s at %#x: %s does not decode", o, o.Target, insts[at].Addr, &insts[at])
		}
		decoded += len(insts)
	}
	return decoded
}

func countByTarget(t *testing.T, check func(*testing.T, *codeobj.Object) int) {
	counts, total := map[string]int{}, 0
	eachBinary(t, func(o *codeobj.Object) {
		n := check(t, o)
		counts[o.Target.Name], total = counts[o.Target.Name]+n, total+n
	})
	if t.Logf("%d instructions: %v", total, counts); total == 0 {
		t.Error("nothing was checked")
	}
}

func eachBinary(t testing.TB, visit func(*codeobj.Object)) {
	paths, _ := filepath.Glob(*binaries)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", *binaries)
	}
	for _, path := range paths {
		for o, err := range codeobj.Open(path) {
			if err != nil {
				t.Log(err)
			} else if *onlyGPUs == "" || slices.Contains(strings.Split(*onlyGPUs, ","), o.Target.Name) {
				visit(o)
			}
		}
	}
}

// BenchmarkDecode decodes, and asks for the registers, of the given binaries or else of a large generated kernel.
func BenchmarkDecode(b *testing.B) {
	var objects []*codeobj.Object
	if *binaries != "" {
		eachBinary(b, func(o *codeobj.Object) { objects = append(objects, o) })
	} else {
		source := "__global__ void k(double *p, float *q, int n) {\n"
		for i := range 3000 {
			source += fmt.Sprintf("if (q[threadIdx.x + %d] > n) p[threadIdx.x * %d] /= q[n + %d];\n", i, i, i)
		}
		objects = append(objects, testkit.HIP(b, "gfx942", source+"}"))
	}
	var baseline time.Duration
	for _, o := range objects {
		cmd := objdump(b, o)
		if err := cmd.Run(); err != nil {
			b.Fatal(err)
		}
		baseline += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	var insts []isa.Inst
	regs, decoded, start := make([]isa.Operand, 0, 2*isa.MaxRegs), 0, cpuTime(b)
	for b.Loop() {
		for _, o := range objects {
			for _, f := range o.Functions {
				insts = decodeAll(insts, o, f)
				for i := range insts {
					insts[i].Writes(insts[i].Reads(regs))
				}
				decoded += len(insts)
			}
		}
	}
	spent := cpuTime(b) - start
	b.ReportMetric(float64(spent)/float64(decoded), "cpu-ns/instruction")
	b.ReportMetric(float64(baseline)*float64(b.N)/float64(spent), "times-objdump")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
