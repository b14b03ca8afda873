package isa

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

const (
	// sdstIsSource are the operations that read the register in their destination field.
	sdstIsSource = "s_cmpk_* s_setreg_b32 s_waitcnt_* s_cbranch_i_fork"
	// maskIsSource are the operations whose third source has a bit for each lane.
	maskIsSource = "v_cndmask_* v_*_co_ci_u32"
	// packedSources are the operations whose 16-bit sources come in pairs, unless the table says that they are halves.
	packedSources = "v_pk_* v_dot* v_*mfma* v_*wmma* v_cvt_scalef32_*pk* v_cvt_pk_??8_f16"
	// keepsHalfOnGFX9 are the operations without op_sel whose 16-bit result keeps the upper half before gfx10.
	keepsHalfOnGFX9 = "v_mac_f16 v_madak_f16 v_madmk_f16"
)

// placeALUOperands gives each operand its slot and type. Destinations are printed before sources.
func (op *Opcode) placeALUOperands() {
	f := &op.form
	nextDst, nextSrc := slot(0), firstSource
	if f.effects&updatesSource0 != 0 {
		nextSrc++
	}
	for _, o := range f.row.Operands {
		p := f.newPlace(o)
		isDst := strings.HasSuffix(o.Field, "dst") && !matches(op.Name, sdstIsSource) ||
			o.Field == encoding.ImplicitVCC && nextSrc == firstSource
		if isDst {
			p.slot, p.bank = nextDst, resultBank
			nextDst++
		} else {
			p.slot, p.bank = nextSrc, uint8(nextSrc-firstSource)
			nextSrc++
		}
		p.template.Type = op.operandType(&p)
		if p.template.Type == LaneMask {
			p.template.Count = f.decoder.waveSize / 32
		}
		op.findHalf(&p)
		f.places = append(f.places, p)
	}
	if nextSrc == firstSource+2 && op.Name == "v_cndmask_b32" {
		f.effects |= selectsByVCC
	}
}

func (op *Opcode) operandType(p *place) Type {
	o := p.printed
	switch {
	case op.isLaneMask(p):
		return LaneMask
	case o.Field == "simm":
		return op.immediateType()
	case o.Has("b64") && strings.HasSuffix(op.Name, "_f64"):
		return F64
	case o.Has("b64") && strings.Contains(op.Name, "i64"):
		return I64
	case o.Has("b64"):
		return B64
	}
	half, pair := B32, B32
	switch {
	case o.Has("f16"):
		half, pair = F16, PackedF16
	case o.Has("bf16"):
		half, pair = BF16, PackedBF16
	case o.Has("b16"), o.Has("half"), p.slot >= firstSource && matches(op.Name, "v_pk_*_[biu]16"):
		half, pair = B16, PackedB16
	}
	if !o.Has("half") && matches(op.Name, packedSources) {
		return pair
	}
	return half
}

func (op *Opcode) isLaneMask(p *place) bool {
	return op.Unit == VectorUnit && (p.printed.Field == "sdst" || p.printed.Field == encoding.ImplicitVCC ||
		p.slot == 0 && matches(op.Name, "v_cmp*") || p.slot == firstSource+2 && matches(op.Name, maskIsSource))
}

func (op *Opcode) immediateType() Type {
	switch {
	case op.Class == Branch, op.Class == CondBranch, op.Class == Call:
		return Label
	case matches(op.Name, "s_*k*_i32 s_barrier_wait"):
		return Signed16
	}
	return Unsigned16
}

// findHalf marks an operand of 16 bits, and keeps its field's High bit only where that selects the upper half.
func (op *Opcode) findHalf(p *place) {
	f := &op.form
	high := p.High
	p.High = encoding.Bits{}
	selectable := p.printed.Has("half") || high.Width > 0 && slices.Contains(f.reused("op_sel"), high.Pos)
	switch t := p.template.Type; {
	case p.slot == 0 && matches(op.Name, "v_*_mixlo_*"):
		p.template.Half = Low
	case p.slot == 0 && matches(op.Name, "v_*_mixhi_*"):
		p.template.Half = High
	case op.Packed, op.Unit != VectorUnit, t == LaneMask, strings.HasSuffix(f.layout.Name, "sdwa"):
	case p.printed.Has("half"), p.slot >= firstSource && t >= B16 && t <= BF16,
		p.slot == 0 && hasHalfResult(op.Name) && (selectable || f.family() >= target.GFX10 || matches(op.Name, keepsHalfOnGFX9)):
		p.template.Half = Low
		if selectable {
			p.High = high
		}
	}
}

// hasHalfResult reports whether a vector operation yields 16 bits. The first type in a name is the result's.
func hasHalfResult(name string) bool {
	for word := range strings.SplitSeq(name, "_") {
		switch {
		case matches(word, "pk* *sad s [biuf]32 [biuf]64 [iu]24 ?8 ??8"):
			return false
		case matches(word, "[biuf]16 bf16"):
			return true
		}
	}
	return false
}
