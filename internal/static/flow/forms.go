package flow

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// form is how an ALU operation computes its result: op(a, b), or op(inner(a, b), c).
type form struct {
	op, inner Op
	reversed  bool // a and b change places
	savesExec bool // the result is the old EXEC, and EXEC becomes op(a, EXEC)
}

var forms = map[string]form{}

func init() {
	for f, names := range map[form]string{
		{op: copyOf}: "s_mov_b32 s_mov_b64 s_movk_i32 v_mov_b32 v_mov_b64 " +
			"v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32 v_pk_mov_b32",
		{op: programCounter}:         "s_getpc_b64 s_get_pc_i64",
		{op: Opaque}:                 "s_getreg_b32 s_get_shader_cycles_u64",
		{op: Select}:                 "v_cndmask_b32 v_cndmask_b16",
		{op: Select, reversed: true}: "s_cselect_b32 s_cselect_b64",

		{op: And}:                     "s_and_b32 s_and_b64 v_and_b32 v_and_b16",
		{op: Or}:                      "s_or_b32 s_or_b64 v_or_b32 v_or_b16",
		{op: Xor}:                     "s_xor_b32 s_xor_b64 v_xor_b32 v_xor_b16",
		{op: AndNot}:                  "s_and_not1_b32 s_and_not1_b64",
		{op: OrNot}:                   "s_or_not1_b32 s_or_not1_b64",
		{op: Not}:                     "s_not_b32 s_not_b64 v_not_b32",
		{op: And, savesExec: true}:    "s_and_saveexec_b32 s_and_saveexec_b64",
		{op: Or, savesExec: true}:     "s_or_saveexec_b32 s_or_saveexec_b64",
		{op: Xor, savesExec: true}:    "s_xor_saveexec_b32 s_xor_saveexec_b64",
		{op: AndNot, savesExec: true}: "s_and_not1_saveexec_b32 s_and_not1_saveexec_b64",

		{op: Add}: "s_add_co_u32 s_add_co_i32 s_addk_co_i32 s_add_nc_u64 " +
			"v_add_nc_u32 v_add_nc_i32 v_add_co_u32 v_add_nc_u64",
		{op: Sub}:                        "s_sub_co_u32 s_sub_co_i32 s_sub_nc_u64 v_sub_nc_u32 v_sub_nc_i32 v_sub_co_u32 v_sub_nc_u64",
		{op: Sub, reversed: true}:        "v_subrev_nc_u32 v_subrev_co_u32",
		{op: Mul}:                        "s_mul_i32 s_mulk_i32 s_mul_u64 v_mul_lo_u32 v_mul_u32_u24 v_mul_i32_i24 v_mul_u64",
		{op: ShiftLeft}:                  "s_lshl_b32 s_lshl_b64",
		{op: ShiftLeft, reversed: true}:  "v_lshlrev_b32 v_lshlrev_b64",
		{op: ShiftRight}:                 "s_lshr_b32",
		{op: ShiftRight, reversed: true}: "v_lshrrev_b32",
		{op: Field}:                      "v_bfe_u32",
		{op: LaneCount}:                  "v_mbcnt_lo_u32_b32 v_mbcnt_hi_u32_b32",
		{op: OneLane}:                    "v_readfirstlane_b32 v_readlane_b32",

		{op: Add, inner: Add}:       "v_add3_u32",
		{op: Add, inner: ShiftLeft}: "v_lshl_add_u32 v_lshl_add_u64",
		{op: Add, inner: Xor}:       "v_xad_u32",
		{op: Add, inner: Mul}: "v_mad_u32_u24 v_mad_i32_i24 v_mad_u32 " +
			"v_mad_co_u64_u32 v_mad_co_i64_i32 v_mad_nc_u64_u32 v_mad_nc_i64_i32",
		{op: ShiftLeft, inner: Add}: "v_add_lshl_u32",
		{op: Or, inner: Or}:         "v_or3_b32",
		{op: Or, inner: And}:        "v_and_or_b32",
		{op: Or, inner: ShiftLeft}:  "v_lshl_or_b32",
		{op: Xor, inner: Xor}:       "v_xor3_b32",
	} {
		for name := range strings.FieldsSeq(names) {
			forms[name] = f
		}
	}
}

func formOf(in *isa.Inst) form {
	op := in.Op
	if f, ok := forms[op.Name]; ok {
		return f
	}
	switch name := op.Name; {
	case op.Class != isa.ALU:
		return form{op: Opaque}
	case strings.HasPrefix(name, "v_bitop"):
		return formOfTable(in)
	case !strings.Contains(name, "cmp"):
		return form{op: Other}
	case strings.Contains(name, "_eq_"):
		return form{op: Equal}
	case strings.Contains(name, "_ne_"), strings.Contains(name, "_lg_"), strings.Contains(name, "_neq_"):
		return form{op: NotEqual}
	}
	return form{op: Compare}
}

// formOfTable recognises the truth tables of v_bitop that are one or two plain operations.
func formOfTable(in *isa.Inst) form {
	const a, b, c = 0xf0, 0xcc, 0xaa
	apply := func(op Op, x, y uint8) uint8 { return [...]uint8{x & y, x | y, x ^ y}[op-And] }
	for first := And; first <= Xor; first++ {
		if in.Src[2].File == isa.None && in.BitOp&^c == apply(first, a, b)&^c {
			return form{op: first}
		}
		for second := And; second <= Xor && in.Src[2].File != isa.None; second++ {
			if in.BitOp == apply(second, apply(first, a, b), c) {
				return form{op: second, inner: first}
			}
		}
	}
	return form{op: Other}
}

// wordwise reports whether each word of the result comes from the same word of the sources.
func (f form) wordwise() bool { return f.op == copyOf || f.op >= Select && f.op <= Not }
