package wave

import "math/bits"

// Sources arrive zero-extended, and results are cut to the destination's width.

// scalarLogic holds the bitwise operations, which have one form for each width and others that update EXEC.
var scalarLogic = map[string]func(a, b uint64) uint64{
	"s_and":      func(a, b uint64) uint64 { return a & b },
	"s_or":       func(a, b uint64) uint64 { return a | b },
	"s_xor":      func(a, b uint64) uint64 { return a ^ b },
	"s_nand":     func(a, b uint64) uint64 { return ^(a & b) },
	"s_nor":      func(a, b uint64) uint64 { return ^(a | b) },
	"s_xnor":     func(a, b uint64) uint64 { return ^(a ^ b) },
	"s_and_not0": func(a, b uint64) uint64 { return b &^ a },
	"s_and_not1": func(a, b uint64) uint64 { return a &^ b },
	"s_or_not0":  func(a, b uint64) uint64 { return ^a | b },
	"s_or_not1":  func(a, b uint64) uint64 { return a | ^b },
	"s_not":      func(a, _ uint64) uint64 { return ^a },
	"s_mov":      func(a, _ uint64) uint64 { return a },
}

var scalarValues = func() map[string]func(a, b uint64) uint64 {
	ops := map[string]func(a, b uint64) uint64{
		"s_movk_i32":     scalarLogic["s_mov"],
		"s_add_nc_u64":   func(a, b uint64) uint64 { return a + b },
		"s_sub_nc_u64":   func(a, b uint64) uint64 { return a - b },
		"s_mul_i32":      product,
		"s_mulk_i32":     product,
		"s_mul_u64":      product,
		"s_mul_hi_u32":   func(a, b uint64) uint64 { return a * b >> 32 },
		"s_mul_hi_i32":   func(a, b uint64) uint64 { return uint64(signExtend(a, 32) * signExtend(b, 32) >> 32) },
		"s_abs_i32":      func(a, _ uint64) uint64 { return uint64(max(int32(a), -int32(a))) },
		"s_absdiff_i32":  func(a, b uint64) uint64 { return uint64(max(int32(a-b), int32(b-a))) },
		"s_sext_i32_i8":  func(a, _ uint64) uint64 { return uint64(int8(a)) },
		"s_sext_i32_i16": func(a, _ uint64) uint64 { return uint64(int16(a)) },
		"s_cls_i32":      func(a, _ uint64) uint64 { return uint64(leadingSigns(a, 32)) },
		"s_cls_i32_i64":  func(a, _ uint64) uint64 { return uint64(leadingSigns(a, 64)) },

		"s_pack_ll_b32_b16":      func(a, b uint64) uint64 { return a&0xffff | b<<16 },
		"s_pack_lh_b32_b16":      func(a, b uint64) uint64 { return a&0xffff | b&^0xffff },
		"s_pack_hl_b32_b16":      func(a, b uint64) uint64 { return a>>16 | b<<16 },
		"s_pack_hh_b32_b16":      func(a, b uint64) uint64 { return a>>16 | b&^0xffff },
		"s_bitreplicate_b64_b32": func(a, _ uint64) uint64 { return regroup(a, 1, 2) },
	}
	for suffix, width := range map[string]uint{"32": 32, "64": 64} {
		for name, f := range scalarLogic {
			ops[name+"_b"+suffix] = f
		}
		for name, f := range scalarOpsOfWidth(width) {
			ops[name+suffix] = f
		}
	}
	return ops
}()

func product(a, b uint64) uint64 { return a * b }

// scalarOpsOfWidth returns the operations whose names end in their width.
func scalarOpsOfWidth(n uint) map[string]func(a, b uint64) uint64 {
	position := uint64(n - 1)
	fieldWidth := func(b uint64) uint { return min(uint(b>>16&127), 64) }
	return map[string]func(a, b uint64) uint64{
		"s_lshl_b": func(a, b uint64) uint64 { return a << (b & position) },
		"s_lshr_b": func(a, b uint64) uint64 { return a >> (b & position) },
		"s_ashr_i": func(a, b uint64) uint64 { return uint64(signExtend(a, n) >> (b & position)) },
		"s_bfm_b":  func(a, b uint64) uint64 { return lowBits(uint(a&position)) << (b & position) },
		"s_bfe_u":  func(a, b uint64) uint64 { return a >> (b & position) & lowBits(fieldWidth(b)) },
		"s_bfe_i": func(a, b uint64) uint64 {
			return uint64(signExtend(uint64(signExtend(a, n)>>(b&position)), fieldWidth(b)))
		},
		"s_brev_b":      func(a, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - n) },
		"s_bcnt0_i32_b": func(a, _ uint64) uint64 { return uint64(int(n) - bits.OnesCount64(a)) },
		"s_bcnt1_i32_b": func(a, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) },
		"s_ff0_i32_b":   func(a, _ uint64) uint64 { return uint64(firstOne(^a & lowBits(n))) },
		"s_ctz_i32_b":   func(a, _ uint64) uint64 { return uint64(firstOne(a)) },
		"s_clz_i32_u":   func(a, _ uint64) uint64 { return uint64(leadingZeros(a, n)) },
		"s_wqm_b":       func(a, _ uint64) uint64 { return regroup(a, 4, 4) },
		"s_quadmask_b":  func(a, _ uint64) uint64 { return regroup(a, 4, 1) },
	}
}

// regroup turns each group of bits into a group of another size: all ones if it had any.
func regroup(mask uint64, from, to uint) (result uint64) {
	for i := range setBits(mask) {
		result |= lowBits(to) << (i / from * to)
	}
	return result
}

// scalarFlagged holds the operations with a rule of their own for SCC.
var scalarFlagged = map[string]func(a, b, scc uint64) (uint64, bool){
	"s_add_co_u32":    func(a, b, _ uint64) (uint64, bool) { return carry(a + b) },
	"s_sub_co_u32":    func(a, b, _ uint64) (uint64, bool) { return carry(a - b) },
	"s_add_co_ci_u32": func(a, b, scc uint64) (uint64, bool) { return carry(a + b + scc) },
	"s_sub_co_ci_u32": func(a, b, scc uint64) (uint64, bool) { return carry(a - b - scc) },
	"s_lshl1_add_u32": func(a, b, _ uint64) (uint64, bool) { return carry(a<<1 + b) },
	"s_lshl2_add_u32": func(a, b, _ uint64) (uint64, bool) { return carry(a<<2 + b) },
	"s_lshl3_add_u32": func(a, b, _ uint64) (uint64, bool) { return carry(a<<3 + b) },
	"s_lshl4_add_u32": func(a, b, _ uint64) (uint64, bool) { return carry(a<<4 + b) },
	"s_add_co_i32":    addSigned,
	"s_addk_co_i32":   addSigned,
	"s_sub_co_i32":    func(a, b, _ uint64) (uint64, bool) { return overflow(signExtend(a, 32) - signExtend(b, 32)) },

	"s_min_u32": func(a, b, _ uint64) (uint64, bool) { return min(a, b), a < b },
	"s_max_u32": func(a, b, _ uint64) (uint64, bool) { return max(a, b), a > b },
	"s_min_i32": func(a, b, _ uint64) (uint64, bool) { return uint64(min(int32(a), int32(b))), int32(a) < int32(b) },
	"s_max_i32": func(a, b, _ uint64) (uint64, bool) { return uint64(max(int32(a), int32(b))), int32(a) > int32(b) },

	"s_bitcmp0_b32": func(a, b, _ uint64) (uint64, bool) { return 0, a>>(b&31)&1 == 0 },
	"s_bitcmp1_b32": func(a, b, _ uint64) (uint64, bool) { return 0, a>>(b&31)&1 == 1 },
	"s_bitcmp0_b64": func(a, b, _ uint64) (uint64, bool) { return 0, a>>(b&63)&1 == 0 },
	"s_bitcmp1_b64": func(a, b, _ uint64) (uint64, bool) { return 0, a>>(b&63)&1 == 1 },
}

func carry(v uint64) (uint64, bool) { return v, v>>32 != 0 }

func overflow(v int64) (uint64, bool) { return uint64(v), v != int64(int32(v)) }

func addSigned(a, b, _ uint64) (uint64, bool) { return overflow(signExtend(a, 32) + signExtend(b, 32)) }
