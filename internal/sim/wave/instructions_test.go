package wave

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
)

// These cases cover what generated programs cannot: whatever has no counterpart on the host.

func TestCrossLane(t *testing.T) {
	const full, evenOnly = " row_mask:0xf bank_mask:0xf", "s_mov_b32 exec_lo, 0x55555555;"
	checkLanes(t, []laneCase{
		{"gfx942", "v_mov_b32_dpp v1, v0 quad_perm:[3,3,0,1]" + full, func(i uint32) uint32 { return i&^3 + [...]uint32{3, 3, 0, 1}[i%4] }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_shr:3" + full, func(i uint32) uint32 { return when(i%16 >= 3, i-3) }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_shl:2" + full + " bound_ctrl:1", func(i uint32) uint32 { return (i + 2) * bit[uint32](i%16 < 14) }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_ror:1" + full, func(i uint32) uint32 { return i/16*16 + (i+15)%16 }},
		{"gfx942", "v_mov_b32_dpp v1, v0 wave_shr:1" + full, func(i uint32) uint32 { return when(i > 0, i-1) }},
		{"gfx942", "v_mov_b32_dpp v1, v0 wave_shl:1" + full, func(i uint32) uint32 { return when(i < 63, i+1) }},
		{"gfx942", "v_mov_b32_dpp v1, v0 wave_ror:1" + full, func(i uint32) uint32 { return (i + 63) % 64 }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_half_mirror" + full, func(i uint32) uint32 { return i/8*8 + 7 - i%8 }},
		{"gfx942", "v_mov_b32_dpp v1, v0 wave_rol:1" + full, func(i uint32) uint32 { return (i + 1) % 64 }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_mirror row_mask:0x5 bank_mask:0x3", func(i uint32) uint32 { return when(i%32 < 8, i/16*16+15-i%16) }},
		{"gfx942", "v_add_u32_dpp v1, v0, v0 row_bcast:15 row_mask:0xa bank_mask:0xf", func(i uint32) uint32 { return when(i&16 != 0, i+i/16*16-1) }},
		{"gfx942", "v_mov_b32_dpp v1, v0 row_bcast:31 row_mask:0xc bank_mask:0xf", func(i uint32) uint32 { return when(i >= 32, 31) }},
		{"gfx942", "v_mov_b32 v3, v0; s_nop 1; v_mov_b64_dpp v[0:1], v[2:3] row_newbcast:3" + full, func(i uint32) uint32 { return i/16*16 + 3 }},
		{"gfx1100", "v_mov_b32_dpp v1, v0 row_share:5" + full, func(i uint32) uint32 { return i/16*16 + 5 }},
		{"gfx1100", evenOnly + "v_mov_b32_dpp v1, v0 row_xmask:1" + full, all(untouched)},
		{"gfx1100", evenOnly + "v_mov_b32_dpp v1, v0 row_xmask:1" + full + " fi:1", func(i uint32) uint32 { return when(i%2 == 0, i+1) }},
		{"gfx1201", "v_mov_b32_dpp v1, v0 dpp8:[7,6,5,4,3,2,1,0]", func(i uint32) uint32 { return i ^ 7 }},
		{"gfx1100", "s_mov_b32 s0, 0x76543210; v_permlanex16_b32 v1, v0, s0, 0", func(i uint32) uint32 { return ^i&16 + i%16*bit[uint32](i%16 < 8) }},
		{"gfx1201", "v_xor_b32 v2, 3, v0; v_permlane16_var_b32 v1, v0, v2", func(i uint32) uint32 { return i ^ 3 }},
		{"gfx950", "v_permlane32_swap_b32 v1, v0", func(i uint32) uint32 { return when(i >= 32, i-32) }},
		{"gfx942", "v_mul_u32_u24 v2, 12, v0; ds_bpermute_b32 v1, v2, v0 offset:4", func(i uint32) uint32 { return (3*i + 1) % 64 }},
		{"gfx1100", evenOnly + "v_mov_b32 v2, 12; ds_bpermute_b32 v1, v2, v0", func(i uint32) uint32 { return when(i%2 == 0, 0) }},
		{"gfx942", "v_lshlrev_b32 v2, 2, v0; ds_permute_b32 v1, v2, v0 offset:8", func(i uint32) uint32 { return (i + 62) % 64 }},
		{"gfx942", "ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", func(i uint32) uint32 { return i ^ 4 }},
		{"gfx942", "ds_swizzle_b32 v1, v0 offset:swizzle(BROADCAST,8,3)", func(i uint32) uint32 { return i/8*8 + 3 }},
		{"gfx1100", "ds_swizzle_b32 v1, v0 offset:swizzle(ROTATE,0,5)", func(i uint32) uint32 { return (i + 5) % 32 }},
		{"gfx1100", "s_mov_b32 exec_lo, 0xf0; v_readfirstlane_b32 s0, v0; v_readlane_b32 s1, v0, 9; v_writelane_b32 v1, s1, s0",
			func(i uint32) uint32 { return when(i == 4, 9) }},
		{"gfx942", "v_mbcnt_lo_u32_b32 v1, -1, 0; v_mbcnt_hi_u32_b32 v1, 1, v1", func(i uint32) uint32 { return min(i, 33) }},
	})
}

func TestMemoryForms(t *testing.T) {
	const resource, raw = "s_mov_b32 s22, 40; s_mov_b32 s23, 0x31014000; v_lshlrev_b32 v2, 2, v0;", "v2, s[20:23], "
	word := func(offset uint32) uint32 { return offset%256*0x01010101 + 0x03020100 }
	checkLanes(t, []laneCase{
		{"gfx942", resource + "buffer_load_dword v1, " + raw + "16 offen offset:4", func(i uint32) uint32 { return word(4*i+20) * bit[uint32](i < 5) }},
		{"gfx1201", resource + "buffer_load_b32 v1, " + raw + "null offen", func(i uint32) uint32 { return word(4*i) * bit[uint32](i < 10) }},
		{"gfx942", resource + "buffer_store_dword v0, " + raw + "0 offen; global_load_dword v1, v2, s[20:21]",
			func(i uint32) uint32 { return uint32(either(i < 10, uint64(i), uint64(word(4*i)))) }},
		{"gfx90a", resource + "s_or_b32 s21, s21, 0x80000; buffer_load_dword v1, v0, s[20:23], 0 idxen",
			func(i uint32) uint32 { return word(8*i) * bit[uint32](i < 40) }},
		{"gfx1100", resource + "v_mov_b32 v1, 7; buffer_atomic_add_u32 v1, " + raw + "0 offen glc", func(i uint32) uint32 { return word(4*i) * bit[uint32](i < 10) }},
		{"gfx1100", resource + "s_buffer_load_b32 s0, s[20:23], 8; s_buffer_load_b32 s1, s[20:23], 40; v_add_nc_u32 v1, s0, s1", all(word(8))},
		{"gfx942", resource + "s_mov_b32 m0, 256; s_nop 0; global_load_lds_dword v2, s[20:21] offset:8; ds_read_b32 v1, v2 offset:264", func(i uint32) uint32 { return word(4*i + 8) }},
		{"gfx950", "s_mov_b32 m0, 0; v_lshlrev_b32 v2, 4, v0; global_load_lds_dwordx4 v2, s[20:21]; ds_read_b32 v1, v2 offset:12", func(i uint32) uint32 { return word(16*i + 12) }},
		{"gfx1100", "global_load_d16_hi_i8 v1, v0, s[20:21] offset:128", func(i uint32) uint32 { return (0xff80+i)<<16 | untouched&0xffff }},
		{"gfx942", "global_load_ubyte_d16_hi v1, v0, s[20:21]", func(i uint32) uint32 { return i << 16 }},
		{"gfx1250", "global_load_b32 v1, v0, s[20:21] scale_offset", func(i uint32) uint32 { return word(4 * i) }},
		{"gfx1100", "v_mov_b32 v2, 0; v_mov_b32 v3, 4; ds_inc_rtn_u32 v1, v2, v3", func(i uint32) uint32 { return i % 5 }},
		{"gfx1100", "v_mov_b32 v2, 0; v_mov_b32 v3, 4; ds_dec_rtn_u32 v1, v2, v3", func(i uint32) uint32 { return (35 - i) % 5 }},
		{"gfx1201", "v_mov_b32 v2, 0; v_cvt_f32_u32 v3, v0; ds_max_num_rtn_f32 v1, v2, v3", func(i uint32) uint32 { return math.Float32bits(float32(max(i, 1) - 1)) }},
		{"gfx942", "v_mov_b32 v2, 0; v_mov_b32 v3, 0x40003c00; ds_pk_add_f16 v2, v3; ds_read_b32 v1, v2", all(0x58005400)},
	})
}

func TestBufferRanges(t *testing.T) {
	// describe sets the rest of s[20:23], and gives each lane its own word as an offset in v3, beside its index in v2.
	describe := func(word1, word2, word3 uint32) string {
		return fmt.Sprintf("s_or_b32 s21, s21, %#x; s_mov_b32 s22, %#x; s_mov_b32 s23, %#x; s_mov_b32 s4, 16;", word1, word2, word3) +
			"v_mov_b32 v2, v0; v_lshlrev_b32 v3, 2, v0;"
	}
	words := func(lanes, first, step uint32) func(uint32) uint32 {
		return func(i uint32) uint32 { return ((first+step*i)%256*0x01010101 + 0x03020100) * bit[uint32](i < lanes) }
	}
	const old, raw, structured = 0x20000, 0x31014000, 0x01014000
	const load, indexed = "buffer_load_dword v1, v3, s[20:23], s4 offen", "buffer_load_dword v1, v2, s[20:23], s4 idxen offset:4"
	cases := []laneCase{
		{"gfx942", describe(0, 8, old) + load, all(0)},
		{"gfx942", describe(0, 40, 0) + load, all(0)},
		{"gfx1100", describe(0, 40, 0x31000000) + load, all(0)},
		{"gfx1201", describe(0, 40, 0x31000000) + load, words(6, 16, 4)},
		{"gfx90a", describe(8<<16, 5, old) + indexed, words(5, 20, 8)},
		{"gfx1100", describe(8<<16, 5, structured) + indexed, words(5, 20, 8)},
		{"gfx1100", describe(4<<16, 5, structured) + indexed, all(0)},
		{"gfx1201", describe(2<<16, 5, structured|1<<18) + indexed, words(5, 20, 8)},
		{"gfx1100", describe(0, 1, 0x21014000) + load, words(32, 16, 4)},
		{"gfx1250", describe(42<<25, 0, 0) + load, words(6, 16, 4)},
		{"gfx1250", describe(48<<25, 0, 2<<12|1<<26) + indexed, words(4, 20, 8)},
		{"gfx1250", describe(48<<25, 0, 8<<12|1<<29) + indexed, all(0)},
		{"gfx942", describe(0, 22, old) + "buffer_load_dwordx2 v[0:1], off, s[20:23], s4", all(0)},
		{"gfx1100", describe(0, 20, raw) + "buffer_atomic_swap_b64 v[0:1], off, s[20:23], s4 glc; v_mov_b32 v1, v0", all(0)},
	}
	for target, flags := range map[string]uint32{"gfx906": old, "gfx90a": old, "gfx950": old, "gfx1030": raw, "gfx1100": raw, "gfx1201": raw} {
		cases = append(cases, laneCase{target, describe(0, 42, flags) + load, words(6, 16, 4)})
	}
	checkLanes(t, cases)
}

func TestModesAndIndexing(t *testing.T) {
	const third, tiny = "v_mov_b32 v2, 0x3eaaaaab; v_mov_b32 v1, 0;", "v_mov_b32 v2, 0x00800000;"
	const registers = "v_mov_b32 v4, 4; v_mov_b32 v5, 5; v_mov_b32 v6, 6;"
	checkLanes(t, []laneCase{
		{"gfx1030", tiny + "v_mul_f32 v1, -0.5, v2", all(0x80400000)},
		{"gfx1030", tiny + "s_denorm_mode 12; v_mul_f32 v1, -0.5, v2", all(0x80000000)},
		{"gfx942", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 2; v_mul_f32 v1, 2.0, v0", all(0)},
		{"gfx1030", third + "s_round_mode 4; v_cvt_f16_f32 v1, v2", all(0x3556)},
		{"gfx1030", third + "s_round_mode 8; v_cvt_f16_f32 v1, -v2", all(0xb556)},
		{"gfx1030", "v_mov_b32 v2, 1e9; v_cvt_pkrtz_f16_f32 v1, v2, -2.0", all(0xc0007bff)},
		{"gfx1201", "s_denorm_mode 0; v_add_f32 v1, 1.0, 0.5 mul:4", all(math.Float32bits(6))},
		{"gfx942", "v_cvt_f32_u32 v2, v0; v_sub_f32 v1, v2, 0.5 clamp", func(i uint32) uint32 { return math.Float32bits(float32(min(i, 2)) / 2) }},
		{"gfx942", "v_mov_b32 v2, 0x7f800001; v_max_f32 v1, 1.0, v2", all(0x7fc00001)},
		{"gfx1201", "v_mov_b32 v2, 0x7f800001; v_max_num_f32 v1, 1.0, v2", all(math.Float32bits(1))},
		{"gfx942", "v_sub_u32_sdwa v1, v0, 1 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", func(i uint32) uint32 { return untouched&^0xff0000 | (i-1)&255<<16 }},
		{"gfx942", "v_mov_b32_sdwa v1, sext(v1) dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3", all(0xffffde00)},
		{"gfx1100", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v0", func(i uint32) uint32 { return i }},
		{"gfx1100", "v_swap_b32 v0, v1", func(i uint32) uint32 { return i }},
		{"gfx90a", "v_accvgpr_write_b32 a3, v0; v_accvgpr_mov_b32 a1, a3; v_accvgpr_read_b32 v1, a1", func(i uint32) uint32 { return i }},
		{"gfx942", registers + "s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v2, v4; s_set_gpr_idx_off; v_add_u32 v1, v2, v4", all(10)},
		{"gfx1100", registers + "s_mov_b32 m0, 1; v_movreld_b32 v4, 9; v_movrels_b32 v1, v4", all(9)},
		{"gfx1100", "s_mov_b32 m0, 3; s_movreld_b32 s4, 9; s_movrels_b32 s0, s4; v_add_nc_u32 v1, s0, s7", all(18)},
		{"gfx1250", "s_set_vgpr_msb 0x40; v_mov_b32 v1, 7; s_set_vgpr_msb 0x4001; v_add_nc_u32 v1, v1, v0; s_set_vgpr_msb 0x100", func(i uint32) uint32 { return i + 7 }},
		{"gfx942", "s_memtime s[0:1]; s_memrealtime s[2:3]; s_sub_u32 s0, s2, s0; v_mov_b32 v1, s0", all(clockStep)},
		// A delay of 2^29 ticks, which counts its readings.
		{"gfx942", "v_mov_b32 v1, 0; v_add_u32 v1, 1, v1; s_memtime s[0:1]; s_cmp_lt_u32 s0, 0x20000000; s_cbranch_scc1 -6", all(206)},
		{"gfx1100", "s_trap 3; s_call_b64 s[0:1], 1; s_branch 2; v_mov_b32 v1, 1; s_setpc_b64 s[0:1]", all(1)},
	})
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		target, code, message string
		fault                 bool
	}{
		{"gfx942", "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3] cbsz:1", "beyond its blocks", false},
		{"gfx950", "s_mov_b32 exec_lo, 1; ds_read_b64_tr_b16 v[2:3], v0", "with inactive lanes", false},
		{"gfx942", ".long 0xffffffff", "undecoded instruction .long 0xffffffff", false},
		{"gfx942", "s_store_dword s0, s[20:21], 0", "s_store_dword", false},
		{"gfx1201", "v_add_f32 v1, v0, v0 mul:2", "output modifier", false},
		{"gfx942", "v_sad_u8 v1, v0, v0, v0 clamp", "v_sad_u8 with clamp", false},
		{"gfx942", "s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)", "hardware register 3", false},
		{"gfx1030", "s_round_mode 1; v_add_f32 v1, v0, v0", "v_add_f32 in a rounding mode", false},
		{"gfx1250", "s_barrier_signal -3", "barrier -3", false},
		{"gfx1250", "back: s_set_vgpr_msb 1; s_cbranch_scc1 back", "s_set_vgpr_msb", false},
		{"gfx942", "scratch_load_dword v1, v0, off", "lane 61 accesses 4 bytes at offset 61", true},
		{"gfx942", "s_setpc_b64 s[20:21]", "not an instruction", true},
		{"gfx942", "s_branch 1000", "not an instruction", true},
		{"gfx1100", "s_mov_b32 m0, -1; v_movreld_b32 v4, 9", "past the registers", true},
	} {
		l, w := start(t, c.target, c.code)
		err := l.run([]*Wave{w})
		_, isFault := errors.AsType[*FaultError](err)
		_, isUnsupported := errors.AsType[*UnsupportedError](err)
		if isFault != c.fault || isUnsupported == c.fault || !strings.Contains(errors.Unwrap(err).Error(), c.message) {
			t.Errorf("%s: got %v, want an error about %q", c.code, err, c.message)
		}
	}
}
