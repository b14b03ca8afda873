package migrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/edit/migrate"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
)

// Each shape repeats a piece, with its number for §, in one file or in a file each.
var shapes = []struct {
	name, piece string
	separate    bool
}{
	{"calls", "void f§(int *p, float *q) { __hip_atomic_store(q, __hip_atomic_load(p, 0, 4), 0, __HIP_MEMORY_SCOPE_AGENT); }\n", false},
	{"one-line", "__hip_atomic_store(p, §, 0, 4); ", false},
	{"names", "constexpr int s§ = 4; template <int S> void f§(int *p, int scope) { __hip_atomic_load(p, 0, S ? S : scope); }\n" +
		"void g§() { f§<s§>(0, s§); }\n", false},
	{"namesakes", "namespace n§ { struct T { int *p; }; constexpr int s = 4; void f(T t) { __hip_atomic_load(t.p, 0, s); } }\n", false},
	{"redefined", "#undef S\n#define S 4\nconstexpr int s = S; void f§(int *p) { __hip_atomic_load(p, 0, s); }\n", false},
	{"files", "#include \"0.hip\"\n#define S 4\nvoid f(int *p, int s = S) { __hip_atomic_load(p, 0, s); }\n", true},
}

// BenchmarkScaling reports how much longer ten times the source takes.
func BenchmarkScaling(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			small, large := generate(b, shape.piece, shape.separate, 2000), generate(b, shape.piece, shape.separate, 20000)
			var smallTime, largeTime time.Duration
			for b.Loop() {
				for range 10 {
					smallTime += cpuTimeToPort(b, small) / 10
				}
				largeTime += cpuTimeToPort(b, large)
			}
			b.ReportMetric(float64(largeTime)/float64(smallTime), "x-for-10x")
			b.ReportMetric(float64(largeTime.Milliseconds())/float64(b.N), "cpu-ms-large")
		})
	}
}

func generate(b *testing.B, piece string, separate bool, count int) string {
	folder, files := b.TempDir(), map[int][]byte{0: nil}
	for i := 1; i <= count; i++ {
		file := 0
		if separate {
			file = i
		}
		files[file] = append(files[file], strings.ReplaceAll(piece, "§", fmt.Sprint(i))...)
	}
	for i, text := range files {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".hip")), text, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	return folder
}

func cpuTimeToPort(b *testing.B, folder string) time.Duration {
	start := cpuTime(b)
	if m := migrate.Plan(load(b, folder), migrate.Options{}); patch.Unified(m.Changes) == "" || m.Left > 0 {
		b.Fatalf("%d calls were ported and %d left", m.Ported, m.Left)
	}
	return cpuTime(b) - start
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
