package explain_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestCauses(t *testing.T) {
	for name, c := range map[string]struct {
		target, source string
		cause          string // a pattern
		actions        []finding.Action
		turningLine    int // of the step from which every run fails
	}{
		"a write overtakes an earlier read": {"gfx942", `
// wavecheck: grid=1 block=128
__global__ void k() {
  __shared__ unsigned s[128];
  s[threadIdx.x] = 1;
  __syncthreads();
  unsigned other = s[(threadIdx.x + 64) % blockDim.x];
  s[threadIdx.x] = 2;
  __syncthreads();
  assert(other + s[0] == 3);
}`, `^the store at test.hip:8 of .* overwrites s\[\d+\] before the load at test.hip:7`, []finding.Action{finding.AddBarrier}, 8},

		"a load into LDS overtakes an earlier read": {"gfx950", `
// wavecheck: grid=1 block=128 args=(in)
// wavecheck: buffer in u32[64] = 2
__global__ void k(unsigned *in) {
  __shared__ unsigned s[64];
  if (threadIdx.x < 64) s[threadIdx.x] = 1;
  __syncthreads();
  unsigned old = s[threadIdx.x % 64];
  asm volatile("s_waitcnt lgkmcnt(0)" : "+v"(old) :: "memory");
  if (threadIdx.x < 64) __builtin_amdgcn_global_load_lds(in + threadIdx.x, (__attribute__((address_space(3))) unsigned *)s, 4, 0, 0);
  __syncthreads();
  assert(old + s[0] == 3);
}`, `^the load into LDS at test.hip:10 of .* overwrites s\[\d+\] before the load at test.hip:8`, []finding.Action{finding.AddBarrier}, 10},

		"an awaited value is overwritten": {"gfx1100", `
// wavecheck: grid=2 block=1 args=(slot)
// wavecheck: buffer slot i32[2] = {1, 0}
__global__ void k(volatile int *slot) {
  for (int me = blockIdx.x, turn = me; turn < 3; turn += 2) {
    while (slot[me] == 0) {}
    slot[1 - me] = 1;
    slot[me] = 0;
  }
}`, `test.hip:7 of workgroup \d sets slot\[\d\] = 1, but the store at test.hip:8 .* overwrites that`, []finding.Action{finding.KeepAwaitedValue}, 7},

		"a barrier's count is reset before the last arrival has seen it": {"gfx942", `
__device__ unsigned arrived;
// wavecheck: grid=2 block=1
__global__ void k() {
  atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) != 2) {}
  if (blockIdx.x == 0) atomicExch(&arrived, 0);
}`, `test.hip:5 of workgroup \d sets arrived = 2, but the atomic at test.hip:7 .* overwrites that`, []finding.Action{finding.KeepAwaitedValue}, 0},

		"a helper is named with its calls": {"gfx942", `
__device__ unsigned data[64], flag;
__device__ void put(unsigned *f, int order) { __scoped_atomic_store_n(f, 1u, order, __MEMORY_SCOPE_DEVICE); }
__device__ void unlock() { put(&flag, __ATOMIC_RELAXED); }
// wavecheck: grid=2 block=1
__global__ void k() {
  if (blockIdx.x == 0) { data[threadIdx.x] = 42; unlock(); }
  else if (__scoped_atomic_load_n(&flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) assert(data[threadIdx.x] == 42);
}`, `\nthe store at test.hip:3 is called from test.hip:4, from test.hip:7$`, []finding.Action{finding.MakeRelease}, 0},

		"a fence in a later turn of a loop is no release": {"gfx942", `
// wavecheck: grid=2 block=1 args=(data, flag, 1, 1)
// wavecheck: buffer data u32[64]
// wavecheck: buffer flag u32[2]
__global__ void k(unsigned *data, unsigned *flag, int turns, int some) {
  if (blockIdx.x == 1) {
    if (__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) assert(data[threadIdx.x] == 42);
    return;
  }
#pragma unroll 1
  for (int i = 0; i < turns; i++) {
    if (i < some) data[threadIdx.x + i] = 42;
    if (i % 3 == threadIdx.x) atomicExch(flag + i, 1);
    __threadfence();
  }
}`, `^nothing (writes|waits)`, []finding.Action{finding.MakeRelease}, 0},

		"lanes lose each other's updates": {"gfx942", `
// wavecheck: grid=1 block=4 args=(bins)
// wavecheck: buffer bins u32[2]
// wavecheck: expect bins = 2
__global__ void k(unsigned *bins) {
  bins[threadIdx.x % 2]++;
}`, `^lanes 0, 2 of workgroup 0 both load bins\[0\]`, []finding.Action{finding.UpdateAtomically}, 0},

		"a loop that waits for nothing has no load to blame": {"gfx942", `
// wavecheck: grid=1 block=1 args=(1)
__global__ void k(unsigned n) {
  while (n) asm volatile("s_nop 0");
}`, `its condition stays true`, []finding.Action{finding.CheckLoopCondition}, 0},

		"a wait is too loose": {"gfx942", `
// wavecheck: grid=1 block=1 args=(in)
// wavecheck: buffer in u32
__global__ void k(unsigned *in) {
  unsigned v;
  asm volatile("global_load_dword %0, %1, off\ns_waitcnt vmcnt(1)" : "=v"(v) : "v"(in));
  assert(v == 0);
}`, "`s_waitcnt vmcnt\\(1\\)` between them is too loose", []finding.Action{finding.WaitInSameAsm}, 0},

		"a poll is deleted": {"gfx942", `
__device__ unsigned data[64], flag;
__device__ void wait(unsigned *f) { while (!*f) {} }
// wavecheck: grid=2 block=1
__global__ void k() {
  if (blockIdx.x == 0) { data[threadIdx.x] = 42; __threadfence(); atomicExch(&flag, 1); return; }
  wait(&flag);
  assert(data[threadIdx.x] == 42);
}`, `the compiler has removed the loop at test.hip:3`, []finding.Action{finding.MakeAtomic}, 8},

		"the memory's kind defeats an acquire": {"gfx1100", `
// wavecheck: devices=2 grid=1 block=1 args=(data, flag, device)
// wavecheck: buffer data u32[2] home=1
// wavecheck: buffer flag u32 home=1 kind=fine
__global__ void k(unsigned *data, unsigned *flag, int rank) {
  if (rank == 0) {
    data[threadIdx.x] = 42;
    return __scoped_atomic_store_n(flag, 1u, __ATOMIC_RELEASE, __MEMORY_SCOPE_SYSTEM);
  }
  if (__scoped_atomic_load_n(flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)) assert(data[threadIdx.x] == 42);
}`, `is (a release|an acquire), but none`, []finding.Action{finding.UseFineMemory}, 0},

		"a word in a name is no release": {"gfx90a", `
__device__ unsigned data[64], flag;
__device__ void lock_release(unsigned *f) { atomicExch(f, 1); }
// wavecheck: grid=2 block=1
__global__ void k() {
  if (blockIdx.x == 0) { data[threadIdx.x] = 42; lock_release(&flag); }
  else if (atomicOr(&flag, 0)) assert(data[threadIdx.x] == 42);
}`, `test.hip:3`, []finding.Action{finding.MakeRelease, finding.MakeAcquire}, 7},

		"stores of one clause keep their own lines": {"gfx1100", `
// wavecheck: grid=2 block=1 args=(p)
// wavecheck: buffer p u32[128]
__global__ void k(unsigned *p) {
  if (blockIdx.x == 0) {
    p[threadIdx.x] = 42;
    __scoped_atomic_store_n(&p[threadIdx.x + 64], 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  } else if (__scoped_atomic_load_n(&p[64], __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) assert(p[threadIdx.x] == 42);
}`, `the store at test.hip:6 before the store at test.hip:7`, []finding.Action{finding.MakeRelease}, 8},

		"a result is never written": {"gfx942", `
// wavecheck: grid=2 block=1 args=(out, ticket)
// wavecheck: buffer out u32[2]
// wavecheck: buffer ticket u32
// wavecheck: expect out = 1
__global__ void k(unsigned *out, unsigned *ticket) {
  if (atomicAdd(ticket, 1) == 0) out[0] = 1;
}`, `^nothing writes out\[1\]`, []finding.Action{finding.CheckResultIsWritten}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := check.Run(t.Context(), testkit.Launch(t, c.target, c.source), check.Options{Workers: 1})
			if err != nil || len(result.Findings) == 0 {
				t.Fatal(result, err)
			}
			f := result.Findings[0]
			var actions []finding.Action
			for _, r := range f.Remedies {
				actions = append(actions, r.Action)
			}
			if !regexp.MustCompile(c.cause).MatchString(f.Cause) || !slices.Equal(actions, c.actions) {
				t.Errorf("got %s: %s\n%s\n%s", f.Kind, f.Message, f.Cause, f.Fix)
			}
			turning := slices.IndexFunc(f.Trace, func(s finding.Step) bool { return strings.Contains(s.Note, "from here on") })
			if c.turningLine != 0 && (turning < 0 || f.Trace[turning].Location.Line != c.turningLine) {
				t.Errorf("want the turning step at line %d, not step %d of %v", c.turningLine, turning+1, fmt.Sprint(f.Trace))
			}
		})
	}
}
