package monitor_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/static/flow"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const intentKernels = `
__device__ void put(int *p, int v, bool atomic) {
  if (atomic) __scoped_atomic_store_n(p, v, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); else *p = v;
}
extern "C" {
__global__ void inlined(int *p) { put(p + threadIdx.x, 1, true); put(p + 999, 2, false); }
__global__ void narrow(int *p) { p[9] = __scoped_atomic_load_n(p, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP); }
__global__ void guess(unsigned *p) {
  unsigned seen = p[threadIdx.x], old;
  do { old = seen; seen = atomicCAS(p + threadIdx.x, old, old * 3); } while (seen != old);
}
__global__ void sleeper(int *trace) {
  __shared__ volatile int flag;
  for (int turn = 0; !flag && turn < 999999; ++turn) {
    if (turn % 1000 == 0) __builtin_nontemporal_store((int)flag, trace + turn);
    __builtin_amdgcn_s_sleep(1);
  }
}
__global__ void poll(int *p) {
  __shared__ volatile int flag, word;
  while (!flag) {}
  *p = word;
}
}`

// describeIntents lists the different intents of a kernel's accesses, but for the loads of its arguments.
func describeIntents(t *testing.T, o *codeobj.Object, kernel string) string {
	t.Helper()
	var intents monitor.Intents
	var words []string
	f := flow.New(o, testkit.Function(t, o, kernel))
	for _, i := range f.Memory {
		if in := &f.Insts[i]; in.Op.IsAccess() && in.Op.Unit != isa.ScalarMemory {
			intent := intents.Of(o, in.Addr, f.InLDS(i))
			word := [...]string{"plain", "atomic", "marked", "poll", "guess"}[intent.Reason]
			if intent.Unmarked {
				word = "unmarked"
			} else if intent.Reason == monitor.Atomic && in.Op.Class != isa.Atomic {
				word = fmt.Sprint(word, ":", intent.Scope)
			}
			words = append(words, word)
		}
	}
	return strings.Join(slices.Compact(words), " ")
}

func TestALoopThatSleepsPolls(t *testing.T) {
	o := testkit.HIP(t, "gfx90a", intentKernels, "-g0")
	if got := describeIntents(t, o, "sleeper"); !strings.Contains(got, "poll") || strings.Contains(got, "plain") {
		t.Errorf("got %q, want only polls and a store", got)
	}
}

func TestIntents(t *testing.T) {
	for _, c := range []struct {
		target, flag string
		want         map[string]string
	}{
		{"gfx90a", "-g", map[string]string{"inlined": "atomic:agent plain", "narrow": "atomic:workgroup plain", "guess": "guess atomic", "poll": "poll plain"}},
		{"gfx1100", "-g", map[string]string{"inlined": "atomic:agent unmarked", "guess": "guess atomic", "poll": "poll plain"}},
		{"gfx90a", "-g0", map[string]string{"inlined": "unmarked", "guess": "guess atomic"}},
		{"gfx942", "-g0", map[string]string{"inlined": "marked plain", "narrow": "marked plain", "guess": "guess atomic"}},
	} {
		o := testkit.HIP(t, c.target, intentKernels, c.flag)
		for kernel, want := range c.want {
			if got := describeIntents(t, o, kernel); got != want {
				t.Errorf("%s %s %s: got %q, want %q", c.target, c.flag, kernel, got, want)
			}
		}
	}
}

// On gfx942 every atomic load and store of global memory has a mark, which is a second witness to what the source says.
func TestOnlyAtomicsTakeTheirIntentFromTheSource(t *testing.T) {
	atomics := 0
	for _, path := range testkit.Must(filepath.Glob("../../check/testdata/*.hip")) {
		o := testkit.Build(t, "gfx942", path)
		var intents monitor.Intents
		for _, k := range o.Kernels {
			f := flow.New(o, k.Function)
			// The loop that stands for an update starts with a plain load.
			hasLoop := slices.ContainsFunc(f.Memory, func(i int) bool { return f.Insts[i].Op.Atomic == isa.AtomicCmpSwap })
			for _, i := range f.Memory {
				in := &f.Insts[i]
				if in.Op.Class == isa.Atomic || in.Op.Space == isa.LDS || hasLoop || intents.Of(o, in.Addr, false).Reason != monitor.Atomic {
					continue
				}
				if atomics++; f.Access(i).Stated == access.Wave {
					t.Errorf("%s at %v is taken for an atomic", in, o.Location(in.Addr))
				}
			}
		}
	}
	if atomics == 0 {
		t.Error("no access is taken for an atomic")
	}
}
