package repair_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// A file in testdata/patches is a wrong source with its repair: the lines that start with - are only in the one, and
// those that start with + only in the other. Its first line names its targets.
func splitPatch(text string) (before, after string, targets []string) {
	for line := range strings.Lines(text) {
		switch line[0] {
		case '-':
			before += line[1:]
		case '+':
			after += line[1:]
		default:
			before, after = before+line, after+line
		}
	}
	first, _, _ := strings.Cut(text, "\n")
	return before, after, strings.Fields(strings.TrimPrefix(first, "// on "))
}

func repairText(t *testing.T, name, text string, targets []string) (string, repair.Outcome) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	job := subject{path: path, targets: targets}.check(t)
	if firstFailure(job.Results) < 0 {
		t.Fatalf("it does not fail: %+v", job.Results)
	}
	outcome := fix(t, job)
	if read(t, path) != text {
		t.Error("the file was changed")
	}
	if outcome.Patch == nil {
		return text, outcome
	}
	for _, result := range outcome.Results {
		if result.Verdict != finding.Verified {
			t.Errorf("with the patch, %s is %s on %s", result.Kernel, result.Verdict, result.Target)
		}
	}
	return outcome.Changes[0].After, outcome
}

func TestPatches(t *testing.T) {
	for _, path := range glob(t, "testdata/patches/*") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			before, want, targets := splitPatch(read(t, path))
			if got, outcome := repairText(t, strings.TrimSuffix(filepath.Base(path), ".txt"), before, targets); got != want {
				f := outcome.Results[max(firstFailure(outcome.Results), 0)].Findings
				t.Errorf("got\n%s\nafter %v\n%+v", got, outcome.Attempts, f[:min(len(f), 1)])
			}
		})
	}
}

func TestAPatchKeepsLineEndsTabsAndTheByteOrderMark(t *testing.T) {
	before, want, targets := splitPatch(read(t, "testdata/patches/tree.hip.txt"))
	vary := func(text string) string {
		return "\ufeff" + strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(text)
	}
	if got, _ := repairText(t, "a 'tree' é.hip", vary(before), targets); got != vary(want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheGivenFilesChange(t *testing.T) {
	folder := t.TempDir()
	header, path := filepath.Join(folder, "flag.h"), filepath.Join(folder, "k.hip")
	must(t, os.WriteFile(header, []byte(`#include <hip/hip_runtime.h>
template <class T> __device__ void publish(T *data, T value, unsigned *flag) {
  *data = value;
  __scoped_atomic_store_n(flag, 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
`), 0o600))
	must(t, os.WriteFile(path, []byte(`#include "flag.h"
__device__ unsigned data[64], flag;
// wavecheck: grid=2 block=1
__global__ void k() {
  if (blockIdx.x == 0) return publish(&data[threadIdx.x], 42u, &flag);
  if (__scoped_atomic_load_n(&flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) assert(data[threadIdx.x] == 42);
}
`), 0o600))
	job := subject{path: path, targets: []string{"gfx942"}}.check(t)
	if o := fix(t, job); o.Patch != nil || !strings.Contains(fmt.Sprint(o.Attempts), "flag.h is not among the paths") {
		t.Errorf("got %v after %v", o.Patch, o.Attempts)
	}
	job.Editable = append(job.Editable, header)
	if o := fix(t, job); len(o.Changes) != 1 || o.Changes[0].After != strings.Replace(read(t, header), "RELAXED", "RELEASE", 1) {
		t.Errorf("got %v after %v", o.Changes, o.Attempts)
	}
}

// BenchmarkRepair reports, for each test patch, a whole repair's CPU time over one check's.
// Both build and check for the five default targets, and a repair starts with a check.
func BenchmarkRepair(b *testing.B) {
	cpuTime := func() (total time.Duration) {
		for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
			var usage syscall.Rusage
			must(b, syscall.Getrusage(who, &usage))
			total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
		return total
	}
	var defaults []string
	for _, t := range target.Defaults() {
		defaults = append(defaults, t.Name)
	}
	for _, path := range glob(b, "testdata/patches/*") {
		before, after, _ := splitPatch(read(b, path))
		if before == after || strings.Contains(before, "asm") || strings.HasSuffix(path, ".s.txt") {
			continue // these have no repair, or build for one target only
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		b.Run(name, func(b *testing.B) {
			s := subject{path: testkit.Write(b, name, before), targets: defaults}
			var checking, repairing time.Duration
			for b.Loop() {
				start := cpuTime()
				job := s.check(b)
				if checking += cpuTime() - start; fix(b, job).Patch == nil {
					b.Error("it is not repaired")
				}
				repairing += cpuTime() - start
			}
			b.ReportMetric(float64(repairing)/float64(checking), "checks/repair")
		})
	}
}
