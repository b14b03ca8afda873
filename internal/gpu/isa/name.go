package isa

import (
	"path"
	"strings"
)

// matches reports whether a name fits one of several glob patterns, which spaces separate.
func matches(name, patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

// renamings turn each family's spellings into one name. Each replaces text in the names that match its patterns.
var renamings = []struct{ patterns, old, new string }{
	{"s_add_[iu]32 s_sub_[iu]32 s_addk_i32", "_i32", "_co_i32"},
	{"s_add_u32 s_sub_u32", "_u32", "_co_u32"},
	{"s_addc_u32", "addc", "add_co_ci"},
	{"s_subb_u32", "subb", "sub_co_ci"},
	{"s_andn2* s_orn2*", "n2", "_not1"},
	{"s_andn1* s_orn1*", "n1", "_not0"},
	{"s_ff1_*", "ff1", "ctz"},
	{"s_flbit_i32_b*", "flbit_i32_b", "clz_i32_u"},
	{"s_flbit_*", "flbit", "cls"},
	{"s_?et_pc_i64 s_swap_pc_i64", "_pc_i64", "pc_b64"},
	{"s_call_i64 s_rfe_i64", "i64", "b64"},
	{"s_waitcnt_depctr", "waitcnt_depctr", "wait_alu"},
	{"s_inst_prefetch", "inst_prefetch", "set_inst_prefetch_distance"},

	{"v_dual_*", "dual_", ""},
	{"v_add_[iu]?? v_sub_[iu]?? v_subrev_u??", "_u", "_nc_u"},
	{"v_add_i?? v_sub_i??", "_i", "_nc_i"},
	{"v_addc_co_u32", "addc_co", "add_co_ci"},
	{"v_subb_co_u32", "subb_co", "sub_co_ci"},
	{"v_subbrev_co_u32", "subbrev_co", "subrev_co_ci"},
	{"v_mad_[iu]64_[iu]32", "mad", "mad_co"},
	{"v_cmp*_tru_*", "tru", "t"},
	{"v_cvt_flr_*", "flr", "floor"},
	{"v_cvt_rpi_*", "rpi", "nearest"},
	{"v_cvt_pknorm_* v_cvt_pkrtz_*", "pk", "pk_"},
	{"v_ffbh_i32", "ffbh", "cls"},
	{"v_ffbh_u32", "ffbh", "clz_i32"},
	{"v_ffbl_b32", "ffbl", "ctz_i32"},
	{"v_dot2c_f32_*", "dot2c", "dot2acc"},
	{"v_mul_legacy_f32 v_fma*_legacy_f32", "legacy", "dx9_zero"},
	{"v_*max_f?? v_*min_f?? v_m??3_f??", "_f", "_num_f"},

	{"ds_read*", "read", "load"},
	{"ds_write*", "write", "store"},
	{"ds_wrxchg*", "wrxchg", "storexchg"},
	{"ds_cmpst_*", "cmpst", "cmpstore"},
	{"ds_*2st64_*", "2st64", "_2addr_stride64"},
	{"ds_load2_* ds_store2_* ds_storexchg2_*", "2_", "_2addr_"},
	{"ds_max_f?? ds_max_rtn_f??", "max", "max_num"},
	{"ds_min_f?? ds_min_rtn_f??", "min", "min_num"},

	{"*_load_lds_*", "_lds", ""},
	{"*_format_d16_hi_x", "format_d16_hi", "d16_hi_format"},
	{"*_format_d16_*", "format_d16", "d16_format"},
	{"*_dword_addtid", "dword_addtid", "addtid_b32"},
	{"*_atomic_csub*", "csub", "sub_clamp"},
}

// elementNames are the sizes in the names of loads and stores before gfx11.
var elementNames = map[string]string{
	"ubyte": "u8", "sbyte": "i8", "byte": "b8", "ushort": "u16", "sshort": "i16", "short": "b16", "dword": "b32",
	"dwordx2": "b64", "dwordx3": "b96", "dwordx4": "b128", "dwordx8": "b256", "dwordx16": "b512",
}

// atomicNames are the untyped operations in the names of atomics before gfx11, and their later forms less the width.
var atomicNames = map[string]string{
	"swap": "swap_b", "cmpswap": "cmpswap_b", "and": "and_b", "or": "or_b", "xor": "xor_b",
	"add": "add_u", "sub": "sub_u", "sub_clamp": "sub_clamp_u", "inc": "inc_u", "dec": "dec_u",
	"smin": "min_i", "umin": "min_u", "smax": "max_i", "umax": "max_u",
	"fmin": "min_f", "fmax": "max_f", "fcmpswap": "cmpswap_f",
}

// commonName returns the Name for a mnemonic.
func commonName(name string) string {
	for _, r := range renamings {
		if strings.Contains(name, r.old) && matches(name, r.patterns) {
			name = strings.Replace(name, r.old, r.new, 1)
		}
	}
	if space, operation, ok := strings.Cut(name, "_atomic_"); ok && space != "image" { // an image's has no fixed width
		return space + "_atomic_" + commonAtomicName(operation)
	}
	for _, verb := range []string{"_load_", "_store_"} {
		space, rest, _ := strings.Cut(name, verb)
		element, half, isD16 := strings.Cut(rest, "_d16")
		if size, ok := elementNames[element]; ok && isD16 {
			return space + verb + "d16" + half + "_" + size
		} else if ok {
			return space + verb + size
		}
	}
	return name
}

func commonAtomicName(operation string) string {
	if untyped, wide := strings.CutSuffix(operation, "_x2"); wide {
		operation = atomicNames[untyped] + "64"
	} else if typed, ok := atomicNames[operation]; ok {
		operation = typed + "32"
	}
	if matches(operation, "min_f?? max_f??") {
		return strings.Replace(operation, "_f", "_num_f", 1)
	}
	return operation
}
