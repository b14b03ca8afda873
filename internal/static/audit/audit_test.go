package audit_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/audit"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const templates = `template <int N> __device__ void wait(int *p) {
  while (p[threadIdx.x] != N) asm volatile("" ::: "memory");
}
template <int N> __global__ void kernel(int *p) { wait<N>(p); }
template __global__ void kernel<1>(int *);
template __global__ void kernel<2>(int *);`

func TestSitesOfOneLineMakeOneFinding(t *testing.T) {
	for flag, line := range map[string]int{"-g": 2, "-g0": 0} {
		got := findings(t, testkit.HIP(t, "gfx942", templates, flag), "stale-poll")
		if len(got) != 1 || got[0].Location.Line != line || len(got[0].Sites) != 2 || got[0].Sites[1].Function != "void kernel<2>(int*)" {
			t.Errorf("%s: got %+v, want one finding at line %d with a site in each kernel", flag, got, line)
		}
	}
}

func TestDoubtsOfOneLineMakeOneFinding(t *testing.T) {
	got := findings(t, testkit.HIP(t, "gfx942", `__device__ void hold(int *lock, volatile int *sum) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *sum = 1;
  atomicExch(lock, 0);
}
__global__ void chosen(int *locks, int *sum) { hold(locks + locks[threadIdx.x], sum); }
__global__ void some(int *lock, int *sum) { if (sum[threadIdx.x]) hold(lock, sum); }`), "wave-lock")
	const doubts = "; it hangs if two lanes want the same lock; or it hangs if two lanes get here together"
	if len(got) != 1 || len(got[0].Sites) != 2 || !strings.HasSuffix(got[0].Cause, doubts) {
		t.Fatalf("got %+v, want one finding with both doubts", got)
	}
	if r := got[0].Remedies[0]; r.Action != finding.TakeLockByTurns || r.At.Line != 2 || r.At.Column != 10 || r.At.What != "atomic" {
		t.Errorf("got the remedy %#v", r)
	}
}

func TestDeviceLibraryGivesOnlyNotes(t *testing.T) {
	got := findings(t, testkit.HIP(t, "gfx942", `extern "C" __device__ __attribute__((used)) void __ockl_wait(int *p) {
  while (!*p) asm volatile("" ::: "memory");
}
__global__ void inlined() {
  int *hostCalls = ((int **)__builtin_amdgcn_implicitarg_ptr())[10];
  while (!((int **)hostCalls)[1][threadIdx.x]) asm volatile("" ::: "memory");
}`), "stale-poll")
	if len(got) != 2 || slices.ContainsFunc(got, func(f finding.Finding) bool { return f.Severity != finding.Note }) {
		t.Errorf("got %+v, want two notes", got)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if result, err := audit.Object(ctx, testkit.HIP(t, "gfx942", templates)); !errors.Is(err, context.Canceled) || result.Functions > 0 {
		t.Errorf("judged %d functions, with error %v", result.Functions, err)
	}
}

// withCode audits other code in the place of an object's functions.
func withCode(t *testing.T, o *codeobj.Object, like *codeobj.Function, code []byte) {
	t.Helper()
	changed, function := *o, *like
	function.Code, changed.Functions = code, []*codeobj.Function{&function}
	result, err := audit.Object(t.Context(), &changed)
	if err != nil || result.Instructions > (len(code)+3)/4 || result.Undecoded > 0 && len(result.Unjudged) == 0 {
		t.Errorf("%x: %+v, %v", code, result, err)
	}
}

// TestDamagedCode swaps words and flips bits of real functions, which leaves most of their structure.
func TestDamagedCode(t *testing.T) {
	rounds := 30
	if *full {
		rounds = 3000
	}
	r := rand.New(rand.NewPCG(1, 2))
	for file, target := range map[string]string{"wave-lock": "gfx1201", "stale-poll": "gfx942", "cas-loop": "gfx90a", "lds-in-flight": "gfx1250"} {
		o := testkit.Build(t, target, "testdata/"+file+".hip", "-g0")
		for _, f := range o.Functions {
			for range rounds {
				code := slices.Clone(f.Code)
				for range 1 + r.IntN(3) {
					copy(code[4*r.IntN(len(code)/4):][:4], f.Code[4*r.IntN(len(code)/4):])
					code[r.IntN(len(code))] ^= 1 << r.IntN(8)
				}
				withCode(t, o, f, code)
			}
		}
	}
}

func FuzzCode(f *testing.F) {
	var objects []*codeobj.Object
	for k, target := range []string{"gfx90a", "gfx1201"} {
		objects = append(objects, testkit.Build(f, target, "testdata/torn-poll.hip", "-g0"))
		for _, function := range objects[k].Functions {
			f.Add(uint8(k), function.Code)
		}
	}
	f.Fuzz(func(t *testing.T, k uint8, code []byte) {
		o := objects[int(k)%len(objects)]
		withCode(t, o, o.Functions[0], code)
	})
}
