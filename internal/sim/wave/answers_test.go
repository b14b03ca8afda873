package wave

import (
	"fmt"
	"strings"
	"testing"
)

// Operations that clang emits only for builtins, or seldom. Each runs on three inputs, which are in s1 to s3 and
// in v2 to v4, and leaves its result in s0 or v1.
var knownAnswers = map[string][]struct {
	code          string
	a, b, c, want uint32
}{
	"gfx950": {
		{"v_perm_b32 v1, v2, v3, v4", 0x80112233, 0x44556677, 0x0d0b0805, 0xffff0022},
		{"v_alignbyte_b32 v1, v2, v3, v4", 0x00112233, 0x44556677, 5, 0x33445566},
		{"v_bfm_b32 v1, v2, v3", 35, 4, 0, 0x70},
		{"v_sad_u8 v1, v2, v3, v4", 0x01020304, 0x04030201, 10, 18},
		{"v_sad_hi_u8 v1, v2, v3, v4", 0x01020304, 0x04030201, 10, 0x8000a},
		{"v_sad_u16 v1, v2, v3, v4", 0x00010100, 0x00030001, 1, 0x102},
		{"v_cvt_pk_u16_u32 v1, v2, v3", 0x10000, 5, 0, 0x0005ffff},
		{"v_cvt_pk_i16_i32 v1, v2, v3", 0x8000, 0xffff0000, 0, 0x80007fff},
		{"v_sat_pk_u8_i16 v1, v2", 0x0123ffff, 0, 0, 0xff00},
		{"v_ashr_pk_i8_i32 v1, v2, v3, v4", 0x1000, 0xffffffe0, 4, 0xfe7f},
		{"v_ashr_pk_u8_i32 v1, v2, v3, v4", 0x0900, 0xffffffe0, 4, 0x0090},
		{"v_mad_u32_u24 v1, v2, v3, v4 clamp", 0xffffff, 0x1000, 0, 0xffffffff},
		{"v_mul_i32_i24 v1, v2, v3 clamp", 0x800000, 0x1000, 0, 0x80000000},
		{"v_dot4_i32_i8 v1, v2, v3, v4", 0xff020304, 0x05010101, 100, 104},
		{"v_dot8_u32_u4 v1, v2, v3, v4 clamp", 0xffffffff, 0x11111111, 0xfffffff0, 0xffffffff},
		{"v_dot2_f32_f16 v1, v2, v3, v4", 0x40003c00, 0x42004400, 0x3f800000, 0x41300000},
		{"v_cvt_pk_bf16_f32 v1, v2, v3", 0x3f808000, 0x3f818000, 0, 0x3f823f80},
		{"v_cvt_pk_f16_f32 v1, v2, v3", 0x3f800000, 0x477ff000, 0, 0x7c003c00},
		{"v_cvt_scalef32_pk_fp4_f32 v1, v2, v3, v4 op_sel:[0,0,1,0]", 0x40400000, 0xc2c80000, 0x40000000, 0xf300},
		{"v_cvt_scalef32_pk_f16_fp4 v1, v2, v3 op_sel:[1,0,0]", 0xa700, 0x3f000000, 0, 0xb8004200},
		{"v_cvt_scalef32_2xpk16_fp6_f32 v[80:85], v[2:17], v[4:19], 1.0; v_and_b32 v1, 0x3ffff, v80", 0x3f800000, 0x40f00000, 0xbe000000, 0x1f848},
		{"v_cvt_scalef32_pk32_f32_bf6 v[80:111], v[2:7], 2.0; v_mov_b32 v1, v85", 0xc0000000, 7, 0, 0x42600000},
		{"v_prng_b32 v1, v2", 0x80000001, 0, 0, 199},
		{"v_cvt_f32_bf16 v1, v2", 0xc040, 0, 0, 0xc0400000},
		{"v_cvt_off_f32_i4 v1, v2", 0x18, 0, 0, 0xbf000000},
		{"v_cvt_rpi_i32_f32 v1, v2", 0xc0200000, 0, 0, 0xfffffffe},
		{"v_cvt_u32_f32 v1, v2", 0xbf800000, 0, 0, 0},
		{"v_cvt_i32_f32 v1, v2", 0x7f800000, 0, 0, 0x7fffffff},
		{"v_fract_f32 v1, v2", 0xb0000000, 0, 0, 0x3f7fffff},
		{"v_mul_legacy_f32 v1, v2, v3", 0x7f800000, 0x80000000, 0, 0},
		{"v_exp_f32 v1, v2", 0xc0400000, 0, 0, 0x3e000000},
		{"v_log_f32 v1, v2", 0x3e000000, 0, 0, 0xc0400000},
		{"v_cos_f32 v1, v2", 0x3fc00000, 0, 0, 0xbf800000},
		{"v_sin_f32 v1, v2", 0x3f400000, 0, 0, 0xbf800000},
		{"v_rsq_f32 v1, v2", 0x00000001, 0, 0, 0x7f800000},
		{"s_flbit_i32_i64 s0, s[2:3]", 0, 0xffff, 0, 48},
		{"s_ff0_i32_b32 s0, s1", 0xffffffff, 0, 0, 0xffffffff},
		{"s_bcnt0_i32_b32 s0, s1", 0xf0f, 0, 0, 24},
		{"s_wqm_b32 s0, s1", 0x80010200, 0, 0, 0xf00f0f00},
		{"s_quadmask_b32 s0, s1", 0x80010200, 0, 0, 0x94},
		{"s_bitreplicate_b64_b32 s[0:1], s1", 0x8005, 0, 0, 0xc0000033},
		{"s_absdiff_i32 s0, s1, s2", 2, 0xfffffffb, 0, 7},
		{"s_getreg_b32 s0, hwreg(HW_REG_SH_MEM_BASES, 16, 16)", 0, 0, 0, sharedAperture >> 48},
	},
	"gfx1100": {
		{"v_msad_u8 v1, v2, v3, v4", 0x01020304, 0x04000200, 10, 14},
		{"v_lerp_u8 v1, v2, v3, v4", 0xff010100, 0xff020203, 0x00010000, 0xff020101},
		{"v_mullit_f32 v1, v2, v3, v4", 0x40000000, 0x40400000, 0, 0xff7fffff},
		{"v_cvt_pk_u8_f32 v1, v2, v3, v4", 0x43960000, 2, 0x11223344, 0x11ff3344},
		{"v_cvt_pk_i16_f32 v1, v2, v3", 0xc0200000, 0x7f800000, 0, 0x7ffffffe},
		{"v_cvt_pk_norm_i16_f32 v1, v2, v3", 0xc0000000, 0x3e800000, 0, 0x20008001},
		{"v_cvt_norm_u16_f16 v1, v2", 0x3c00, 0, 0, 0xffff},
		{"s_mov_b32 vcc_lo, -1; v_add_co_ci_u32 v1, vcc_lo, v2, v3, vcc_lo clamp", 0xfffffff0, 15, 0, 0xffffffff},
		{"v_add_f32 v1, v2, v2 mul:2", 0x3f800000, 0, 0, 0x40000000},
		{"v_permlane64_b32 v1, v2", 5, 0, 0, 0},
		{"v_div_scale_f32 v5, s0, v2, v3, v2", 0x3f800000, 0, 0, 0xffffffff},
		{"v_div_scale_f32 v5, s0, v2, v3, v2", 0x0f800000, 0x3f800000, 0, 0xffffffff},
		{"v_div_scale_f32 v5, s0, v2, v3, v2", 0x10000000, 0x3f800000, 0, 0},
	},
	"gfx942": {
		{"v_cvt_pk_fp8_f32 v1, v2, v3 op_sel:[0,0,1]", 0x3f800000, 0x447a0000, 0, 0x80400000},
		{"v_cvt_sr_bf8_f32 v1, v2, v3 op_sel:[0,0,1,0]", 0x3f900000, 0x80000000, 0, 0x4100},
		{"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1; v_cvt_pk_fp8_f32 v1, v2, -v2", 0x447a0000, 0, 0, 0xff7f},
		{"v_cvt_f16_f32 v1, v2", 0x4b000000, 0, 0, 0x7bff},
	},
	"gfx900": {
		{"v_mad_f32 v1, v2, v3, v4", 0x3f800001, 0x3f800001, 0xbf800002, 0},
		{"v_fma_f32 v1, v2, v3, v4", 0x3f800001, 0x3f800001, 0xbf800002, 0x28800000},
		{"v_mad_mix_f32 v1, v2, |v3|, v4 op_sel:[1,0,0] op_sel_hi:[1,1,0]", 0x40000000, 0xc200, 0x3f800000, 0x40e00000},
	},
	"gfx1201": {
		{"v_dot4_i32_iu8 v1, v2, v3, v4 neg_lo:[1,0,0]", 0xff, 0xff, 0, 0xffffff01},
		{"v_maxmin_i32 v1, v2, v3, v4", 1, 5, 3, 3},
		{"v_s_rcp_f32 s0, -s1", 0x40000000, 0, 0, 0xbf000000},
		{"s_mov_b32 s0, 1; s_getreg_b32 s0, hwreg(4, 8, 4)", 0, 0, 0, 0},
		{"s_cvt_hi_f32_f16 s0, s1", 0x42000000, 0, 0, 0x40400000},
		{"s_getreg_b32 s0, hwreg(HW_REG_SHADER_CYCLES_LO)", 0, 0, 0, clockStep},
	},
	"gfx1250": {
		{"v_cvt_scale_pk8_f32_fp4 v[40:47], v2, v3 scale_sel:2; v_mov_b32 v1, v41", 0x50, 0x00810000, 0, 0x41400000},
		{"v_cvt_scalef32_pk8_fp8_f16 v[40:41], v[2:5], 2.0; v_mov_b32 v1, v40", 0x40003c00, 0x0000c400, 0, 0x00c03830},
		{"v_cvt_f32_fp8 v1, v2 byte_sel:1 clamp", 0x8000, 0, 0, 0x40000000},
		{"v_add_max_i32 v1, v2, v3, v4", 0x7fffffff, 1, 5, 0x7fffffff},
		{"v_pk_add_min_u16 v1, v2, v3, v4", 0xffff0001, 0x00020002, 0x01000100, 0x01000003},
		{"v_pk_fma_bf16 v1, v2, v3, v4", 0x40003f80, 0x40404040, 0x3f803f80, 0x40e04080},
		{"v_fma_mix_f32_bf16 v1, v2, v3, v4 op_sel_hi:[1,0,0]", 0x4000, 0x40400000, 0, 0x40c00000},
		{"v_min_i64 v[0:1], v[2:3], 7", 9, 0x80000000, 0, 0x80000000},
		{"s_mov_b32 s0, 1; s_add_pc_i64 8; s_mov_b32 s0, 2", 0, 0, 0, 1},
	},
}

func TestKnownAnswers(t *testing.T) {
	for target, cases := range knownAnswers {
		var code strings.Builder
		for i, c := range cases {
			for n, input := range []uint32{c.a, c.b, c.c} {
				fmt.Fprintf(&code, "s_mov_b32 s%d, %#x; v_mov_b32 v%d, s%[1]d;", n+1, input, n+2)
			}
			fmt.Fprintf(&code, "s_mov_b32 s0, 0; v_mov_b32 v1, 0; %s; v_or_b32 v%d, s0, v1;", c.code, 128+i)
		}
		pad := "; s_nop 7;" // the wait states
		if target == "gfx1201" {
			pad = "; s_wait_alu 0;"
		}
		l, w := start(t, target, strings.ReplaceAll(code.String(), ";", pad))
		if err := l.run([]*Wave{w}); err != nil {
			t.Fatal(target, err)
		}
		for i, c := range cases {
			if got := w.files[0][(128+i)*w.lanes]; got != c.want {
				t.Errorf("%s: %s gives %#x, want %#x", target, c.code, got, c.want)
			}
		}
	}
}
