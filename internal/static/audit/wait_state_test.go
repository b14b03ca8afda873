package audit_test

import (
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Each pair that is not wrong occurs in code that AMD generates or that LLVM has padded.
func TestWaitStatesThatShippedCodeLeavesOut(t *testing.T) {
	const intoLDS = "s_add_u32 m0, m0, 4; buffer_load_dword v1, s[4:7], 0 offen lds"
	const small, other = "v_mfma_f64_4x4x4f64 a[0:1], v[2:3], v[4:5], a[0:1];", "v_mfma_f64_4x4x4f64 a[2:3], v[2:3], v[4:5], a[2:3];"
	requireWrong(t, "gfx90a", finding.WaitState, map[string]string{
		"buffer_into_lds":       intoLDS,
		"wrong_global_into_lds": "s_add_u32 m0, m0, 4; global_load_dword v[0:1], off lds",
		"two_chains":            small + other + small,
		"wrong_one_chain":       small + "s_nop 0;" + small,
	})
	const large, store = "v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], v[0:7]; s_nop 10;", "ds_write_b64 v12, v[0:1]"
	requireWrong(t, "gfx942", finding.WaitState, map[string]string{
		"wrong_buffer_into_lds": intoLDS,
		"vector_between":        large + "v_mov_b32 v13, 0;" + store,
		"wrong_scalar_between":  large + "s_mov_b32 s0, 0;" + store,
	})
	carry := func(between string) string {
		return strings.Join([]string{"v_mov_b32 v0, s10", "v_add_co_u32 v1, s10, v1, v2", between, "v_add_co_ci_u32 v3, null, v3, 0, s10"}, ";")
	}
	const setsVCC, readsVCC = "v_mov_b32 v0, vcc_lo; s_mov_b64 vcc, s[4:5];", "v_add_co_ci_u32 v3, null, v3, 0, vcc_lo"
	requireWrong(t, "gfx1201", finding.WaitState, map[string]string{
		"scalar_reads_its_result": carry("s_bitset0_b32 s20, 31"),
		"wrong_scalar_only_sets":  carry("s_mov_b32 s20, 31"),
		"vcc_written_again":       setsVCC + "v_add_co_u32 v1, vcc_lo, v1, v2; s_wait_alu 0xfffd;" + readsVCC,
		"wrong_vcc":               setsVCC + readsVCC,
	})
}
