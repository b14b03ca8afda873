package audit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// judgeAssembly returns the names of the functions in which a rule finds more than a note.
func judgeAssembly(t *testing.T, gpu string, kind finding.Kind, functions map[string]string) map[string]bool {
	t.Helper()
	var source strings.Builder
	for name, body := range functions {
		fmt.Fprintf(&source, ".type %[1]s,@function\n%[1]s:\n%s\ns_endpgm\n.size %[1]s, .-%[1]s\n", name, strings.ReplaceAll(body, ";", "\n"))
	}
	found := map[string]bool{}
	for _, f := range findings(t, testkit.Assembly(t, gpu, source.String(), "-g0"), kind) {
		for _, site := range f.Sites {
			found[site.Function] = found[site.Function] || f.Severity != finding.Note
		}
	}
	return found
}

// requireWrong checks that a rule finds the functions whose names say that they are wrong, and no other.
func requireWrong(t *testing.T, gpu string, kind finding.Kind, functions map[string]string) {
	t.Helper()
	found := judgeAssembly(t, gpu, kind, functions)
	for name := range functions {
		if want := strings.HasPrefix(name, "wrong"); found[name] != want {
			t.Errorf("%s on %s: %s is reported: %t, want %t", name, gpu, kind, found[name], want)
		}
	}
}

func TestBranchesMustAgree(t *testing.T) {
	// The first branch skips a second load, and the second a use of the first load that counts on it.
	prefetch := func(skipsLoad, between, skipsUse string) string {
		return "global_load_dword v2, v0, s[4:5];" + skipsLoad + " 1f; global_load_dword v3, v0, s[4:5]; 1:" + between + ";" +
			skipsUse + " 2f; s_waitcnt vmcnt(1); v_not_b32 v4, v2; 2: s_waitcnt vmcnt(0)"
	}
	const isOne, asMask = "s_cmp_eq_u32 s6, 1; s_cbranch_scc1", "s_cmp_eq_u32 s6, 1; s_cselect_b64 s[8:9], -1, 0;"
	// A loop that is unrolled by two loads v2 and v3 by turns, and the parity of its count picks the one to read.
	unrolled := func(skipsUse string) string {
		return "s_mov_b32 s7, s6; 1: global_load_dword v2, v0, s[4:5]; s_waitcnt vmcnt(1); s_sub_u32 s6, s6, 1; s_cmp_eq_i32 s6, 0; s_cbranch_scc1 2f;" +
			"global_load_dword v3, v0, s[4:5]; s_waitcnt vmcnt(1); s_sub_u32 s6, s6, 1; s_cmp_eq_i32 s6, 0; s_cbranch_scc0 1b;" +
			"2: s_and_b32 s8, s7, 1;" + skipsUse + " 3f; v_not_b32 v4, v2; 3: s_waitcnt vmcnt(0)"
	}
	requireWrong(t, "gfx942", "missing-wait", map[string]string{
		"same":             prefetch(isOne, "", isOne),
		"opposite":         prefetch(isOne, "", "s_cmp_lg_u32 s6, 1; s_cbranch_scc0"),
		"implied":          prefetch(isOne, "", "s_cmp_le_i32 s6, 2; s_cbranch_scc1"),
		"counted_down":     prefetch(isOne, "s_sub_u32 s6, s6, 1", "s_cmpk_eq_u32 s6, 0; s_cbranch_scc1"),
		"registers":        prefetch("s_cmp_lt_u32 s6, s7; s_cbranch_scc1", "", "s_cmp_lt_u32 s6, s7; s_cbranch_scc1"),
		"mask":             prefetch(asMask+"s_cbranch_scc1", "", "s_and_b64 vcc, exec, s[8:9]; s_cbranch_vccnz"),
		"negated_mask":     prefetch(asMask+"s_cbranch_scc1", "", "s_andn2_b64 vcc, exec, s[8:9]; s_cbranch_vccz"),
		"number":           prefetch(asMask+"s_cbranch_scc1", "v_cndmask_b32 v9, 0, 1, s[8:9]", "v_cmp_ne_u32 vcc, 1, v9; s_cbranch_vccz"),
		"guarded":          isOne + " 3f;" + prefetch(isOne, "", "s_cbranch_execz") + "; 3:",
		"parity":           unrolled("s_cbranch_scc1"),
		"wrong_parity":     unrolled("s_cbranch_scc0"),
		"wrong_mask":       prefetch(asMask+"s_cbranch_scc1", "", "s_andn2_b64 vcc, exec, s[8:9]; s_cbranch_vccnz"),
		"wrong_number":     prefetch(asMask+"s_cbranch_scc1", "v_cndmask_b32 v9, 0, 1, s[8:9]", "v_cmp_ne_u32 vcc, 1, v9; s_cbranch_vccnz"),
		"wrong_constant":   prefetch(isOne, "", "s_cmp_eq_u32 s6, 2; s_cbranch_scc1"),
		"wrong_register":   prefetch(isOne, "", "s_cmp_eq_u32 s7, 1; s_cbranch_scc1"),
		"wrong_changed":    prefetch(isOne, "s_sub_u32 s6, s6, 1", isOne),
		"wrong_sign":       prefetch("s_cmp_lt_i32 s6, 2; s_cbranch_scc1", "", "s_cmp_lt_u32 s6, 2; s_cbranch_scc1"),
		"wrong_other_turn": "global_load_dword v2, v0, s[4:5]; 1:" + isOne + " 2f; s_sub_u32 s6, s6, 1; s_branch 1b; 2: v_not_b32 v4, v2",
		"wrong_next_turn": "1:" + isOne + " 2f; s_waitcnt vmcnt(0); global_load_dword v2, v0, s[4:5]; s_sub_u32 s6, s6, 1; s_branch 1b;" +
			"2: v_not_b32 v4, v2",
		"wrong_polled_again": "s_load_dword s6, s[4:5], 0; s_waitcnt lgkmcnt(0);" +
			prefetch(isOne, "s_load_dword s6, s[4:5], 4; s_waitcnt lgkmcnt(0)", isOne),
	})
}

func TestIndexingLoopIsNoPoll(t *testing.T) {
	loop := func(compared string) string {
		return "v_mov_b32 v2, s20; v_mov_b32 v3, s21; global_load_dword v7, v[2:3], off; s_waitcnt vmcnt(0);" +
			"s_mov_b64 exec, s[22:23]; v_xor_b32 v7, 1, v7; 1: v_readfirstlane_b32 s2, v7; v_cmp_eq_u32 vcc, " + compared + ", v7; s_and_saveexec_b64 vcc, vcc;" +
			"s_set_gpr_idx_on s2, gpr_idx(SRC0); v_mov_b32 v9, v4; s_set_gpr_idx_off; s_xor_b64 exec, exec, vcc; s_cbranch_execnz 1b"
	}
	requireWrong(t, "gfx90a", "stale-poll", map[string]string{"indexes": loop("s2"), "wrong_waits": loop("s3")})
}

func TestKernelsOfOneFamilyMakeOneFinding(t *testing.T) {
	var source strings.Builder
	for _, name := range []string{"gemm_nt_64x64", "gemm_nt_128x64_k2", "copy"} {
		fmt.Fprintf(&source, ".type %[1]s,@function\n%[1]s: global_load_dword v2, v0, s[4:5]\nv_not_b32 v4, v2\ns_endpgm\n", name)
	}
	got := findings(t, testkit.Assembly(t, "gfx942", source.String(), "-g0"), "missing-wait")
	if len(got) != 2 || len(got[0].Sites) != 2 || got[1].Sites[0].Function != "copy" {
		t.Errorf("got %+v, want one finding for both products and one for the copy", got)
	}
}

func TestAdviceWarnsOfLostUpdatesFirst(t *testing.T) {
	const source = `__global__ void sum(float *total, unsigned *bits) {
  [[clang::atomic(fine_grained_memory, remote_memory)]] {
    __hip_atomic_fetch_add(total + threadIdx.x, 1.0f, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
    __hip_atomic_fetch_xor(bits + threadIdx.x, 1u, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
  }
}`
	for _, gpu := range []string{"gfx90a", "gfx942", "gfx1100"} {
		got := findings(t, testkit.HIP(t, gpu, source), "cas-loop")
		if len(got) != 2 {
			t.Errorf("%s: got %+v, want both loops", gpu, got)
		}
		for _, f := range got {
			if warning, advice := strings.Index(f.Fix, " updates"), strings.Index(f.Fix, "[[clang::"); warning < 0 || advice < warning {
				t.Errorf("%s: %s", gpu, f.Fix)
			}
		}
	}
}
