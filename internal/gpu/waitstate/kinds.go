package waitstate

import (
	"path"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// kinds is a set of the things that the rules ask of an instruction.
type kinds uint64

const (
	valu kinds = 1 << iota // the matrix instructions and v_nop too
	salu
	vmem
	smem
	lds
	buffer // a vector access through a descriptor
	jumps  // control may go elsewhere than to the next instruction
	leaves // a call, or what did not decode

	nop       // s_nop
	scalarALU // computes or moves, unlike a branch or a wait

	mfma
	dgemm // an MFMA of doubles
	wmma
	dot
	trans      // a transcendental
	laterTrans // the second one between a pair
	slow       // a multiplication of whole words
	dpp
	permlane
	readsLane   // v_readlane and v_readfirstlane
	selectsLane // v_readlane and v_writelane
	divFmas
	fmaF64
	accRead
	accWrite
	setreg
	getreg
	usesM0     // reads it early in the pipeline
	wideStore  // of more than 8 bytes for each lane
	plainVALU  // no matrix instruction
	activeVALU // not v_nop, which the sequencer drops

	// What a vector instruction does with registers.
	writesVGPR
	writesSGPR
	writesEXEC
	shiftsResult // into another byte or half of its register
	readsSGPR

	// What a scalar instruction does with them.
	saluWrites
	saluReads
	saluReadsEXEC
	writesM0
	// What a write does to an SGPR that a vector instruction has read before.
	saluRewrites
	valuRewrites

	// What a wait waits for.
	awaitsVGPRWrites
	awaitsSGPRWrites // by vector instructions, but for VCC
	awaitsVCCWrites
	awaitsSALUWrites
	awaitsMemorySources
	awaitsScalarLoads
	awaitsStores // before gfx10

	memory = vmem | lds
	matrix = mfma | wmma
)

func (k kinds) has(some kinds) bool { return k&some != 0 }

var kindsByName = map[kinds]string{
	nop:   "s_nop",
	mfma:  "v_mfma_[fi]* v_smfmac_*",
	dgemm: "v_mfma_f64_*",
	wmma:  "v_wmma_[bfi]* v_swmmac_*",
	dot:   "v_dot*",
	trans: `v_exp_* v_log_* v_rcp_* v_rsq_* v_sqrt_* v_sin_* v_cos_* v_tanh_*
		v_s_exp_* v_s_log_* v_s_rcp_* v_s_rsq_* v_s_sqrt_*`,
	slow:         "v_mul_lo_u32 v_mul_hi_[iu]32 v_mad_co_[iu]64_*",
	permlane:     "v_permlane*",
	readsLane:    "v_readlane_b32 v_readfirstlane_b32",
	selectsLane:  "v_readlane_b32 v_writelane_b32",
	divFmas:      "v_div_fmas_*",
	fmaF64:       "v_fma_f64 v_fmac_f64",
	accRead:      "v_accvgpr_read_b32",
	accWrite:     "v_accvgpr_write_b32",
	setreg:       "s_setreg_*",
	getreg:       "s_getreg_*",
	usesM0:       "s_movrel* s_sendmsg* s_ttracedata ds_*_addtid_* ds_gws_* ds_ordered_count v_interp_*",
	shiftsResult: "v_cvt_scalef32_*pk_fp4_*",
	saluReads:    "s_bitset* s_cmov* s_addk* s_mulk*", // their own result
}

func matches(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

// kindsOfOpcode returns the kinds that need no look at the operands.
func kindsOfOpcode(op *isa.Opcode) kinds {
	k := [...]kinds{
		isa.ScalarUnit: salu, isa.VectorUnit: valu, isa.ScalarMemory: smem, isa.VectorMemory: vmem, isa.LDSUnit: lds, isa.ExportUnit: lds,
	}[op.Unit]
	for kind, patterns := range kindsByName {
		if matches(op.Name, patterns) {
			k |= kind
		}
	}
	return k.with(jumps, op.Class >= isa.Branch && op.Class <= isa.End).
		with(leaves, op.Class == isa.Call || op.Class == isa.Unknown).
		with(buffer, op.Space == isa.Buffer || op.Space == isa.Image).
		with(scalarALU, k.has(salu) && op.Class == isa.ALU).
		with(plainVALU, k.has(valu) && !k.has(matrix)).
		with(activeVALU, k.has(valu) && op.Name != "v_nop")
}

func (k kinds) with(kind kinds, holds bool) kinds {
	if holds {
		return k | kind
	}
	return k
}

// withOperands adds the kinds that depend on more than the opcode.
func (k kinds) withOperands(in *isa.Inst) kinds {
	switch {
	case k.has(valu):
		return k.withVectorOperands(in)
	case k.has(memory):
		return k.with(usesM0, in.Has(isa.LDSDirect|isa.GDS)).with(wideStore, k.has(vmem) && in.Data().Count > 2)
	case in.Op.Name == "s_wait_alu":
		return k | awaitedByALUWait(in.Imm())
	case in.Op.Class == isa.Wait:
		return k | awaitedByCounterWait(in)
	}
	return k.with(saluWrites, in.Dst[0].File == isa.Scalar).
		with(writesM0, k.has(salu) && in.Dst[0].Is(isa.Scalar, isa.M0)).
		with(saluReadsEXEC, k.has(salu) && (in.Src[0].Is(isa.Scalar, isa.EXEC) || in.Src[1].Is(isa.Scalar, isa.EXEC))).
		with(saluReads, k.has(salu) && (hasScalarSource(in) || testsVCC(in)))
}

func (k kinds) withVectorOperands(in *isa.Inst) kinds {
	const highResult, secondByteSelect = 1 << 3, 1 << 2
	result := in.Dst[0]
	shifts := in.Has(isa.HasSDWA) && in.SDWA.Dst != isa.Dword ||
		!in.Op.Packed && (in.OpSel&highResult != 0 || in.OpSel&secondByteSelect != 0 && matches(in.Op.Name, "v_cvt_*sr_??8_* v_cvt_*pk_??8_*"))
	return k.with(writesVGPR, isVector(result) && !k.has(matrix)).
		with(writesSGPR, result.File == isa.Scalar || in.Dst[1].File == isa.Scalar).
		with(writesEXEC, result.Is(isa.Scalar, isa.EXEC) || in.Dst[1].Is(isa.Scalar, isa.EXEC)).
		with(shiftsResult, shifts && isVector(result)).
		with(readsSGPR, k.has(divFmas) || hasScalarSource(in)).
		with(dpp, in.Has(isa.HasDPP|isa.HasDPP8))
}

// awaitedByALUWait reads the fields of s_wait_alu, each of which waits if it is 0.
func awaitedByALUWait(fields uint16) (k kinds) {
	const saSDST, vaVCC, vmVSRC, vaSDST, vaVDST = 1, 1 << 1, 7 << 2, 7 << 9, 15 << 12
	return k.with(awaitsSALUWrites, fields&saSDST == 0).with(awaitsVCCWrites, fields&vaVCC == 0).with(awaitsMemorySources, fields&vmVSRC == 0).
		with(awaitsSGPRWrites, fields&vaSDST == 0).with(awaitsVGPRWrites, fields&vaVDST == 0)
}

// awaitedByCounterWait matters before gfx1030 alone, so it reads only the encoding of those.
func awaitedByCounterWait(in *isa.Inst) (k kinds) {
	const vm, lgkm = 3<<14 | 15, 63 << 8
	if in.Op.Mnemonic == "s_waitcnt" {
		return k.with(awaitsMemorySources, in.Imm() == 0).with(awaitsScalarLoads, in.Imm()&lgkm == 0).with(awaitsStores, in.Imm()&vm == 0)
	}
	return k.with(awaitsScalarLoads, in.Op.Mnemonic == "s_waitcnt_lgkmcnt" && in.Imm() == 0)
}

func isVector(o isa.Operand) bool { return o.File == isa.Vector || o.File == isa.Accum }

func testsVCC(in *isa.Inst) bool { return in.Op.Cond == isa.IfVCCZ || in.Op.Cond == isa.IfVCCNZ }

func hasScalarSource(in *isa.Inst) bool {
	var files uint
	for k := range in.Src {
		files |= 1 << (in.Src[k].File & 15)
	}
	for k := range in.Dual.Src {
		files |= 1 << (in.Dual.Src[k].File & 15)
	}
	return files>>isa.Scalar&1 != 0
}
