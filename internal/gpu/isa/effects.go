package isa

// effects are what an operation does to registers beyond reading its printed sources and writing its printed results.
type effects uint32

const (
	accumulates     effects = 1 << iota // the result is also Src[2]
	updatesSource0                      // the result is also Src[0]
	swaps                               // each operand is read and written
	selectsByVCC                        // VCC is Src[2]
	comparesToEXEC                      // EXEC is Dst[1]
	takesBothHalves                     // packed, in an encoding without op_sel_hi
	keepsPartOfResult
	readsEXEC
	updatesEXEC // as wide as the result
	readsVCC
	readsM0
	writesM0
	setsBanks
	scattersAddress
	sizesByFormat // the widths of a matrix product's factors follow their formats

	impliedOperands = accumulates | updatesSource0 | swaps | selectsByVCC | comparesToEXEC | takesBothHalves
)

var effectsByName = []struct {
	effects  effects
	patterns string
}{
	{accumulates, "?_fmac_* v_mac_* v_pk_fmac_* v_dot2acc_* v_dot?c_*"},
	{updatesSource0, "s_addk_* s_mulk_*"},
	{swaps, "v_swap* v_permlane*_swap_*"},
	{comparesToEXEC, "v_cmpx_*"},
	{keepsPartOfResult, `s_cmov* s_bitset* v_writelane_b32 v_permlane*16_b32 v_permlane*16_var_b32 v_smfmac_* v_swmmac_*
		v_cvt_pkaccum_* v_cvt_pk_??8_f32 v_cvt_sr_??8_* v_cvt_scalef32_*pk_??[48]_* v_cvt_scalef32_sr_??8_*
		v_cvt_scalef32_f16_* v_cvt_sr_*f16_f32 ds_bvh_*`},
	{updatesEXEC, "s_*_saveexec_* s_*_wrexec_*"},
	{readsEXEC, "s_cbranch_exec*"},
	{readsVCC, "s_cbranch_vcc* v_div_fmas_*"},
	{readsM0, "?_movrel* v_swaprel_* s_sendmsg s_sendmsghalt s_ttracedata s_set_gpr_idx_[im]* s_set_gpr_idx_on ds_*_addtid_* ds_append ds_consume"},
	{writesM0, "s_set_gpr_idx_[im]* s_set_gpr_idx_on"},
	{setsBanks, "s_set_vgpr_msb"},
	{scattersAddress, "image_*"},
	{sizesByFormat, "v_*_f8f6f4"},
}

func effectsOf(op *Opcode) effects {
	var all effects
	for _, e := range effectsByName {
		if matches(op.Name, e.patterns) {
			all |= e.effects
		}
	}
	isScalar := op.Unit == ScalarUnit || op.Unit == ScalarMemory
	if !isScalar && !matches(op.Name, "v_readlane_b32 v_writelane_b32 v_s_* v_nop") {
		all |= readsEXEC
	}
	if op.Packed && op.form.reused("op_sel_hi") == nil {
		all |= takesBothHalves
	}
	return all
}

// MaxRegs is the most operands that Reads or Writes appends.
const MaxRegs = 20

var (
	scc = Operand{File: Special, Reg: SCC, Count: 1}
	m0  = Operand{File: Scalar, Reg: M0, Count: 1}
)

// Reads appends the registers that the instruction reads, the implicit ones and SCC included.
// It allocates nothing if regs has room for MaxRegs more. A result counts as read if part of it may be kept
// in a way that its Half and EXEC do not show. Of registers indexed by M0 (movrel), only the base is given.
func (in *Inst) Reads(regs []Operand) []Operand {
	for i := range in.Src {
		if o := in.Src[i]; o.File != None {
			if in.Has(HasSDWA) && i < len(in.SDWA.Src) {
				o.Half = in.SDWA.Src[i].half()
			} else if in.Op.Packed {
				o = in.packedSource(i)
			} else if i == slotData && in.Op.Class == Store && o.Half == Whole && (in.Op.Bytes == 1 || in.Op.Bytes == 2) {
				o.Half = Low
			}
			regs = in.appendSource(regs, o)
		}
	}
	effects := in.Op.form.effects
	if effects&scattersAddress != 0 {
		w := in.encoded()
		for o := range in.imageAddresses(&w) {
			if o != in.Address() {
				regs = append(regs, o)
			}
		}
	}
	if in.Dual.Op != nil {
		for _, o := range in.Dual.Src {
			regs = in.appendSource(regs, o)
		}
	}
	if effects&keepsPartOfResult != 0 || in.Has(HasSDWA|HasDPP) && in.modifierKeepsPart() {
		regs = appendRegister(regs, in.Dst[0])
	}
	switch {
	case effects&readsEXEC != 0:
		regs = append(regs, in.Op.form.decoder.mask(EXEC))
	case effects&updatesEXEC != 0:
		regs = append(regs, in.savedEXEC())
	}
	if effects&readsVCC != 0 {
		regs = append(regs, in.Op.form.decoder.mask(VCC))
	}
	if effects&readsM0 != 0 || in.Has(LDSDirect|GDS) && !in.Op.Async {
		regs = append(regs, m0)
	}
	if in.Op.ReadsSCC {
		regs = append(regs, scc)
	}
	return regs
}

// Writes is like Reads, for the registers that the instruction writes.
func (in *Inst) Writes(regs []Operand) []Operand {
	result := in.Dst[0]
	if in.Has(HasSDWA) && in.SDWA.Unused == UnusedPreserve {
		result.Half = in.SDWA.Dst.half()
	}
	regs = appendRegister(appendRegister(appendRegister(regs, result), in.Dst[1]), in.Dual.Dst)
	if in.Op.form.effects&updatesEXEC != 0 {
		regs = append(regs, in.savedEXEC())
	}
	if in.Op.form.effects&writesM0 != 0 {
		regs = append(regs, m0)
	}
	if in.Op.WritesSCC {
		regs = append(regs, scc)
	}
	return regs
}

func appendRegister(regs []Operand, o Operand) []Operand {
	if o.IsReg() {
		return append(regs, o)
	}
	return regs
}

func (in *Inst) appendSource(regs []Operand, o Operand) []Operand {
	if o.File != Special {
		return appendRegister(regs, o)
	}
	switch o.Reg {
	case VCCZ:
		return append(regs, in.Op.form.decoder.mask(VCC))
	case EXECZ:
		return append(regs, in.Op.form.decoder.mask(EXEC))
	case SCC:
		return append(regs, scc)
	case LDSDirectRead:
		return append(regs, m0)
	}
	return regs
}

func (in *Inst) savedEXEC() Operand {
	return Operand{File: Scalar, Reg: EXEC, Count: in.Dst[0].Count, Type: LaneMask}
}

// packedSource narrows a source of a packed operation to the part that op_sel and op_sel_hi take from it.
func (in *Inst) packedSource(i int) Operand {
	o := in.Src[i]
	low, high := in.OpSel>>i&1, in.OpSelHi>>i&1
	switch {
	case o.Type == F16 || o.Type == BF16: // in a mixed operation, op_sel_hi says that the source is one half
		if high == 1 {
			o.Half = Low + Half(low)
		}
	case in.Op.Name == "v_pk_mov_b32":
		o.Reg, o.Count = o.Reg+uint16(low), 1
	case low == high && o.Count == 2:
		o.Reg, o.Count = o.Reg+uint16(low), 1
	case low == high && o.Type != B32:
		o.Half = Low + Half(low)
	}
	if !o.IsReg() {
		return in.Src[i]
	}
	return o
}

// modifierKeepsPart reports whether SDWA keeps bytes of the result, or DPP lanes of it.
func (in *Inst) modifierKeepsPart() bool {
	if in.Has(HasSDWA) {
		return in.SDWA.Unused == UnusedPreserve && in.SDWA.Dst <= Byte3
	}
	return in.Dst[0].File == Vector && (!in.DPP.BoundCtrl || in.DPP.RowMask&in.DPP.BankMask != 15)
}

func (s Select) half() Half {
	switch s {
	case Byte0, Byte1, Word0:
		return Low
	case Byte2, Byte3, Word1:
		return High
	}
	return Whole
}
