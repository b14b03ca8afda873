package syncdiff_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const prelude = `
typedef unsigned line_t __attribute__((ext_vector_type(4)));
__device__ line_t fifo[64];
__device__ unsigned counter[64];
__shared__ unsigned tile[64];
#define LOAD(p, order, scope) __scoped_atomic_load_n(p, __ATOMIC_##order, __MEMORY_SCOPE_##scope)
#define STORE(p, order, scope) __scoped_atomic_store_n(p, 1u, __ATOMIC_##order, __MEMORY_SCOPE_##scope)
#define KEEP asm volatile("" ::: "memory")
`

// edits are changes to the body of a kernel, with the errors and warnings that they give on gfx942.
var edits = []struct{ name, before, after, want string }{
	{
		"narrow_scope", "STORE(flag, RELAXED, SYSTEM);", "STORE(flag, RELAXED, DEVICE);",
		"narrower-scope: the store to flag narrows from system to agent scope",
	},
	{
		"swap_scopes",
		"STORE(flag, RELAXED, SYSTEM);\nSTORE(flag + 1, RELAXED, DEVICE);", "STORE(flag, RELAXED, DEVICE);\nSTORE(flag + 1, RELAXED, SYSTEM);",
		"narrower-scope: the store to flag narrows from system to agent scope",
	},
	{
		"drop_nontemporal", "while (!__builtin_nontemporal_load(flag + t)) KEEP;", "while (!flag[t]) KEEP;",
		"lost-bypass: the load from flag no longer bypasses the first-level cache",
	},
	{
		"hoist_poll", "while (!flag[t]) KEEP;", "unsigned seen = flag[t]; while (!seen) KEEP;",
		"lost-poll: the load from flag is no longer repeated by the loop that waits for it",
	},
	{
		"split_store", "*(volatile line_t *)&fifo[t] = line_t{t, 1, t, 1};", "for (int i = 0; i < 4; i++) ((volatile unsigned *)&fifo[t])[i] = t;",
		"split-access: the store to fifo is no longer one access of 16 bytes",
	},
	{
		"split_plain_copy", "((line_t *)data)[t] = fifo[t];", "for (int i = 0; i < 4; i++) { data[4 * t + i] = fifo[t][i]; KEEP; }", "",
	},
	{
		"shrink_poll", "while ((*(volatile line_t *)&fifo[t]).y != 1) {}", "while (((volatile unsigned *)&fifo[t])[1] != 1) {}", "",
	},
	{
		"fence_too_early",
		"data[t] = 1; __threadfence(); STORE(flag, RELAXED, DEVICE);", "__threadfence(); data[t] = 1; STORE(flag, RELAXED, DEVICE);",
		"lost-release: a write-back of the XCD's L2 no longer stands between the store to data and the store to flag",
	},
	{
		"data_after_flag", "data[t] = 1; STORE(flag, RELEASE, DEVICE);", "STORE(flag, RELEASE, DEVICE); data[t] = 1;",
		"lost-release: a wait no longer stands between the store to data and the store to flag",
	},
	{
		"fence_for_order",
		"data[t] = 1; STORE(flag, RELEASE, DEVICE);",
		`data[t] = 1; __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent"); STORE(flag, RELAXED, DEVICE);`, "",
	},
	{
		"drop_barrier", "tile[t] = t; __syncthreads(); data[t] = tile[63 - t];", "tile[t] = t; data[t] = tile[63 - t];",
		"lost-barrier: a barrier no longer stands between the store to LDS and the load from LDS",
	},
	{
		"plain_update", "atomicAdd(&counter[t], 2u);", "counter[t] += 2;",
		"lost-atomicity: the atomic add on counter is now a separate load and store",
	},
	{
		"handwritten_loop", "atomicMax(&counter[t], t);",
		"unsigned old = counter[t], seen; while ((seen = atomicCAS(&counter[t], old, old * 3)) != old) old = seen;",
		"new-retry-loop: the atomic max on counter is now a compare-and-swap loop",
	},
	{
		"added_loop", "data[t] = 1;",
		"unsigned old = counter[t], seen; while ((seen = atomicCAS(&counter[t], old, old * 3)) != old) old = seen;",
		"new-retry-loop: the atomic compare-and-swap on counter is in a new retry loop",
	},
	{
		"swap_to_plain_store", "atomicExch(flag, 1u);", "*flag = 1;",
		"narrower-scope: the store to flag narrows from agent to wave scope",
	},
	{"store_to_swap", "STORE(flag, RELAXED, DEVICE);", "atomicExch(flag, 1u);", ""},
	{
		"drop_first_barrier",
		"tile[t] = t;\n__syncthreads();\nfor (int h = 4; h; h /= 2) { if (t < h) tile[t] += tile[t + h];\n__syncthreads(); }\ndata[t] = tile[0];",
		"tile[t] = t;\nfor (int h = 4; h; h /= 2) { if (t < h) tile[t] += tile[t + h];\n__syncthreads(); }\ndata[t] = tile[0];",
		"lost-barrier: a barrier no longer stands between the store to LDS and the load from LDS",
	},
	{
		"drop_barrier_before_update",
		"tile[t] = t;\n__syncthreads();\nunsigned left = tile[t ^ 1];\n__syncthreads();\ntile[t] += left;\n__syncthreads();\ndata[t] = tile[0];",
		"tile[t] = t;\n__syncthreads();\nunsigned left = tile[t ^ 1];\ntile[t] += left;\n__syncthreads();\ndata[t] = tile[0];",
		"lost-barrier: a barrier no longer stands between the load from LDS and the store to LDS",
	},
	{
		"add_barrier", "__syncthreads(); data[t] += 1; __threadfence(); atomicExch(flag, 0u);",
		"__syncthreads(); data[t] += 1; __threadfence();\n__syncthreads(); atomicExch(flag, 0u);", "",
	},
	{
		"relax_within_one_line",
		"STORE(flag + 2, RELAXED, DEVICE); STORE(flag, RELEASE, DEVICE); STORE(flag + 1, RELEASE, DEVICE);",
		"STORE(flag + 2, RELAXED, DEVICE); STORE(flag, RELAXED, DEVICE); STORE(flag + 1, RELEASE, DEVICE);",
		"lost-release: a write-back of the XCD's L2 no longer stands between the store to flag and the store to flag",
	},
	{"drop_atomic", "data[t] = 1; atomicAdd(&counter[t], 2u);", "data[t] = 1;", "lost-access: the atomic add on counter is gone"},
	{
		"exchange_branches",
		"if (t) STORE(flag, RELAXED, SYSTEM);\nelse data[t] = LOAD(flag + 1, RELAXED, DEVICE);",
		"if (!t) data[t] = LOAD(flag + 1, RELAXED, DEVICE);\n\nelse STORE(flag, RELAXED, SYSTEM);", "",
	},
	{
		"add_plain_work", "data[t] = 1; STORE(flag, RELEASE, DEVICE);", "data[t] = 1;\ndata[t + 64] = counter[t];\nSTORE(flag, RELEASE, DEVICE);", "",
	},
}

func TestEdits(t *testing.T) {
	before, after := prelude, "\n\n"+prelude
	for _, e := range edits {
		const kernel = `extern "C" __global__ void %s(unsigned *data, unsigned *flag) {` + "\nunsigned t = threadIdx.x;\n%s\n}\n"
		before, after = before+fmt.Sprintf(kernel, e.name, e.before), after+fmt.Sprintf(kernel, e.name, e.after)
	}
	got := map[string][]string{}
	for _, f := range compare(testkit.HIP(t, "gfx942", before), testkit.HIP(t, "gfx942", after)).Findings {
		if f.Severity != "note" {
			got[f.Sites[0].Function] = append(got[f.Sites[0].Function], fmt.Sprintf("%s: %s", f.Kind, f.Message))
		}
	}
	for _, e := range edits {
		if text := strings.Join(got[e.name], "\n"); text != e.want {
			t.Errorf("%s: got %q, want %q", e.name, text, e.want)
		}
	}
}

func TestMatching(t *testing.T) {
	const common = `
__device__ unsigned flag;
__device__ __attribute__((noinline)) unsigned down(unsigned n) { return n < 2 ? atomicAdd(&flag, 1u) : down(n - 1) * down(n - 2); }
__global__ void recursive(unsigned n) { flag = down(n); }
`
	before := common + `
__global__ void retyped(int n) { atomicAdd(&flag, n); }
__global__ void removed() {}
__global__ void damaged() {}`
	after := common + `
__global__ void retyped(long n) { atomicAdd(&flag, n); }
__global__ void added() {}
__global__ void damaged() { asm volatile(".long 0xffffffff"); }`
	read := func(gpu, source string) *syncdiff.Build { return syncdiff.Read(testkit.HIP(t, gpu, source)) }
	r := syncdiff.Compare([]*syncdiff.Build{read("gfx942", before), read("gfx90a", common)}, []*syncdiff.Build{read("gfx942", after)})
	var got []string
	for _, u := range r.Unmatched {
		got = append(got, fmt.Sprintf("%s %s: %s", u.Target, u.Function, u.Reason))
	}
	slices.Sort(got)
	want := []string{
		"gfx90a : only the old build has it",
		"gfx942 added(): only the new build has it",
		"gfx942 damaged(): some instructions do not decode",
		"gfx942 removed(): only the old build has it",
	}
	if diff := cmp.Diff(want, got); diff != "" || r.Compared != 2 || len(r.Findings) > 0 {
		t.Errorf("compared %d pairs and found %v; unmatched (-want +got):\n%s", r.Compared, r.Findings, diff)
	}
}

// TestDispatcher has a kernel that reaches far more code than can be inlined, as a collective library's does.
func TestDispatcher(t *testing.T) {
	source := prelude + `
#define OUT_OF_LINE __device__ __attribute__((noinline, disable_tail_calls))
template <int depth> OUT_OF_LINE void relay(unsigned *flag) { relay<depth - 1>(flag); relay<depth - 1>(flag); }
template <> OUT_OF_LINE void relay<0>(unsigned *flag) { PUBLISH; }
__global__ void dispatch(unsigned *flag) { relay<18>(flag); }`
	build := func(scope string) *syncdiff.Build {
		code := strings.Replace(source, "PUBLISH", "STORE(flag, RELAXED, "+scope+")", 1)
		return syncdiff.Read(testkit.HIP(t, "gfx942", code))
	}
	strong := build("SYSTEM")
	r := syncdiff.Compare([]*syncdiff.Build{strong}, []*syncdiff.Build{build("DEVICE")})
	if len(r.Findings) != 1 || r.Findings[0].Kind != syncdiff.NarrowerScope || len(r.Unmatched) > 0 {
		t.Errorf("found %v, and could not compare %v", r.Findings, r.Unmatched)
	}
	if profiles := strong.Profiles(""); len(profiles) != 1 || profiles[0].Accesses[0].Scope != "system" {
		t.Errorf("got %d profiles, want one with the store", len(profiles))
	}
}

func TestHashInSymbolIsNoDifference(t *testing.T) {
	build := func(hash string) *codeobj.Object {
		return testkit.HIP(t, "gfx942", fmt.Sprintf(`
__device__ void f(int *p) asm("_ZL1fPi.intern.%[1]s"), f(long *p) asm("_ZL1fPl.intern.%[1]s");
__device__ __attribute__((used)) void f(int *p) { *p = 1; }
__device__ __attribute__((used)) void f(long *p) { *p = 1; }`, hash))
	}
	if r := compare(build("562af8b1"), build("7c01d2e9")); r.Compared != 2 || len(r.Unmatched) > 0 {
		t.Errorf("compared %d pairs, and not %v", r.Compared, r.Unmatched)
	}
}
