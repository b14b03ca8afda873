package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// checkAssembly checks a kernel of two waves that runs some assembly. In it, %0 and %1 are VGPRs, %2 an address in
// global memory, %3 a flat one in LDS and %4 an SGPR that holds 1.
func checkAssembly(t *testing.T, gpu, assembly string, flags ...string) finding.Result {
	t.Helper()
	return run(t, testkit.Launch(t, gpu, fmt.Sprintf(`__device__ unsigned cell;
// wavecheck: grid=1 block=128 args=(1)
__global__ void k(int one) {
#ifdef NO_LDS
  unsigned *near = &cell;
#else
  __shared__ unsigned near[1];
  if (!threadIdx.x) near[0] = 0;
  __syncthreads();
#endif
  unsigned a = 1, b = 2;
  asm volatile("%s" : "+&v"(a), "+&v"(b) : "v"(&cell), "v"(+near), "s"(one) : "memory", "scc");
}`, strings.ReplaceAll(assembly, ";", `\n`)), flags...), check.Options{})
}

func TestCountersWaitStatesAndSplitBarriers(t *testing.T) {
	const (
		load, use, drain = "global_load_dword %0, %2, off;", "v_not_b32 %0, %0;", "s_waitcnt vmcnt(0) lgkmcnt(0);"
		flat             = "flat_load_dword %1, %3;"
		write, shift     = "v_not_b32 %0, %0;", "v_mov_b32_dpp %1, %0 row_shr:1 bound_ctrl:1;"
		isOne            = "s_cmp_eq_u32 %4, 1; s_nop 1;"
		signal, wait     = "s_barrier_signal -1;", "s_barrier_wait -1;"
	)
	for _, c := range []struct {
		name, gpu, assembly string
		want                finding.Kind
		flags               []string
	}{
		{name: "behind a flat load", gpu: "gfx942", assembly: load + flat + "s_waitcnt vmcnt(1);" + use + drain, want: finding.WaitHazard},
		{name: "the same from gfx10 on", gpu: "gfx1030", assembly: load + flat + "s_waitcnt vmcnt(1);" + use + drain},
		{name: "the same under tgsplit", gpu: "gfx942", assembly: load + flat + "s_waitcnt vmcnt(1);" + use + drain, flags: []string{"-DNO_LDS", "-mtgsplit"}},
		{name: "behind an invalidate", gpu: "gfx942", assembly: load + "buffer_inv sc1; s_waitcnt vmcnt(1);" + use + drain},

		{name: "too soon", gpu: "gfx90a", assembly: write + "s_nop 0;" + shift, want: finding.WaitState},
		{name: "padded", gpu: "gfx90a", assembly: write + "s_nop 1;" + shift},
		{name: "a branch that is taken", gpu: "gfx90a", assembly: isOne + write + "s_cbranch_scc1 1f; s_nop 1; 1:" + shift, want: finding.WaitState},
		{name: "one that is not", gpu: "gfx90a", assembly: isOne + write + "s_cbranch_scc0 1f; s_nop 1; 1:" + shift},
		{name: "a first instruction that is skipped", gpu: "gfx90a", assembly: isOne + "s_cbranch_scc1 1f;" + write + "1:" + shift},
		{
			name: "the next turn of a loop", gpu: "gfx90a", want: finding.WaitState,
			assembly: "s_cmp_eq_u32 0, 1; s_nop 1; 1:" + shift + "s_cselect_b32 m0, 0, 1; s_cmp_eq_u32 m0, 1;" + write + "s_cbranch_scc1 1b",
		},
		{name: "what only LLVM pads", gpu: "gfx942", assembly: "v_cmp_eq_u32 vcc, 0, %0; v_cndmask_b32 %0, 0, %1, vcc"},

		{name: "a signal and its wait", gpu: "gfx1201", assembly: signal + use + wait},
		{name: "two signals", gpu: "gfx1201", assembly: signal + signal + wait, want: finding.BadBarrier},
		{name: "a signal and the end", gpu: "gfx1201", assembly: signal, want: finding.BadBarrier},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := checkAssembly(t, c.gpu, c.assembly, c.flags...)
			switch {
			case c.want == "" && r.Verdict != finding.Verified, c.want != "" && (r.Verdict != finding.Failed || r.Findings[0].Kind != c.want):
				t.Errorf("got %s %s with %+v, want %q", r.Verdict, r.Reason, r.Findings, c.want)
			case c.want == finding.WaitState:
				if remedy := r.Findings[0].Remedies[0]; remedy.Action != finding.AddPadding || remedy.Subject != "s_nop 0" || remedy.Other.Address == 0 {
					t.Errorf("got the remedy %#v", remedy)
				}
			}
		})
	}
}
