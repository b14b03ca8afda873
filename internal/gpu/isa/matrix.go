package isa

import (
	"encoding/binary"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// matrixProducts have A, B and C as their sources. A sparse one has indices in place of C, and adds to its result.
const matrixProducts = "v_mfma_[fi]* v_smfmac_* v_wmma_* v_swmmac_*"

// MatrixModifiers are the fields of a matrix product's encoding. Those that it lacks are zero.
type MatrixModifiers struct {
	CBSZ, ABID, BLGP uint8 // of an MFMA. BLGP negates, in gfx942's f64 forms.
	NegLo, NegHi     uint8 // of a WMMA: bit i is for Src[i]
	Clamp            bool
	HighHalf         bool     // gfx11: a 16-bit C and result lie in the upper halves
	IndexKey         uint8    // which set of indices an SWMMAC takes
	Formats          [2]uint8 // of A and B, in an f8f6f4 form: fp8, bf8, fp6, bf6 or fp4

	// These apply if the instruction is Scaled.
	ScaleSelect  [2]uint8 // an MFMA's byte, or a WMMA's half of the wave
	ScaleFormats [2]uint8 // E8M0, E5M3 or E4M3
}

// The bits of VOP3P that matrix products reuse.
var (
	negHiBits, negLoBits = encoding.Bits{Pos: 8, Width: 3}, encoding.Bits{Pos: 61, Width: 3}
	opSelHiBits          = encoding.Bits{Pos: 59, Width: 2}
	lastOpSelHiBit       = encoding.Bit(14)
	scaleBits            = [2]encoding.Bits{{Pos: 32, Width: 9}, {Pos: 41, Width: 9}}
)

// Matrix returns the modifiers of an instruction whose Op is a MatrixProduct.
func (in *Inst) Matrix() (m MatrixModifiers) {
	w, prefix := in.encoded(), encoding.Words{in.words[0], in.words[1]}
	low, high, opSel := uint8(w.Get(negLoBits)), uint8(w.Get(negHiBits)), uint8(w.Get(opSelBits))
	anyFormat, isMFMA := in.Op.form.effects&sizesByFormat != 0, in.Op.form.family() < target.GFX10
	switch {
	case isMFMA && anyFormat:
		m.Formats = [2]uint8{high, low}
	case isMFMA:
		m.CBSZ, m.ABID, m.BLGP = high, opSel, low
	case anyFormat:
		m.Formats = [2]uint8{opSel & 7, uint8(w.Get(opSelHiBits) | w.Get(lastOpSelHiBit)<<2)}
	case strings.HasPrefix(in.Op.Name, "v_swmmac"):
		m.IndexKey = opSel & 3
	default:
		m.HighHalf = in.Op.form.family() == target.GFX11 && in.OpSel&4 != 0
	}
	if !isMFMA {
		m.NegLo, m.NegHi, m.Clamp = low, high, in.Has(Clamp)
	}
	if !in.Has(Scaled) {
		return m
	}
	selectLo, selectHi := uint8(prefix.Get(opSelBits)), uint8(prefix.Get(opSelHiBits))
	if isMFMA {
		m.ScaleSelect = [2]uint8{selectLo&1 | selectHi&1<<1, selectLo>>1&1 | selectHi&2}
	} else {
		m.ScaleSelect = [2]uint8{selectLo & 1, selectHi & 1}
		m.ScaleFormats = [2]uint8{uint8(prefix.Get(negLoBits)) & 3, uint8(prefix.Get(negHiBits)) & 3}
	}
	return m
}

// A scaled product is two instructions in one: a prefix that names the scales, and then the product.
const (
	scalePrefixBytes = 8
	mfmaScalePrefix  = 0xd3ac // the upper half of the first word
	wmmaScalePrefix  = 0xcc35
	wmmaScale16      = 0xcc3a // two registers of scales, for blocks of 16
	mfmaUsesScales   = 1 << 11
)

func (d *Decoder) startsWithScales(word uint32) bool {
	if d.target.Family == target.GFX1250 {
		return word>>16 == wmmaScalePrefix || word>>16 == wmmaScale16
	}
	return word>>16 == mfmaScalePrefix && d.target.Family == target.GFX942
}

// decodeScaled decodes the product that follows a prefix, if there is one, and gives it the scales as Src[3] and Src[4].
func (d *Decoder) decodeScaled(in *Inst, code []byte, addr uint64, banks uint8) bool {
	if len(code) < 2*scalePrefixBytes {
		return false
	}
	prefix := encoding.Words{binary.LittleEndian.Uint32(code), binary.LittleEndian.Uint32(code[4:])}
	if !d.decode(in, code[scalePrefixBytes:2*scalePrefixBytes], addr, banks) || !in.Op.MatrixProduct ||
		!strings.HasSuffix(in.Op.Name, "f4") || prefix[0]>>16 == mfmaScalePrefix && in.words[0]&mfmaUsesScales == 0 {
		return false
	}
	for i, bits := range scaleBits {
		o := d.sources[prefix.Get(bits)]
		if o.Count = 1; prefix[0]>>16 == wmmaScale16 {
			o.Count = 2
		}
		if in.Src[3+i] = o; o.File == Literal || !in.Src[3+i].settle(&place{slot: firstSource, spansBanks: true}, 0) {
			return false
		}
	}
	in.words = [len(in.words)]uint32{prefix[0], prefix[1], in.words[0], in.words[1]}
	in.Flags, in.Size = in.Flags|Scaled, 2*scalePrefixBytes
	return true
}

func (p *printer) scaledMnemonic() string {
	scale := "ma_scale_"
	if p.Src[3].Count == 2 {
		scale = "ma_scale16_"
	}
	return strings.Replace(p.Op.Mnemonic, "ma_", scale, 1)
}

// scaleModifiers are those that the prefix of a scaled product holds.
func (p *printer) scaleModifiers(add func(name string, value uint32, width int)) {
	prefix := encoding.Words{p.words[0], p.words[1]}
	if p.family() < target.GFX10 {
		add("op_sel", prefix.Get(opSelBits)&3, 3)
		add("op_sel_hi", prefix.Get(opSelHiBits), 3)
		return
	}
	m := p.Matrix()
	for i, matrix := range []string{"matrix_a", "matrix_b"} {
		add(matrix+"_scale", uint32(m.ScaleSelect[i]), 1)
		add(matrix+"_scale_fmt", uint32(m.ScaleFormats[i]), 2)
		add(matrix+"_reuse", prefix.Get(opSelBits)>>(2+i)&1, 1)
	}
}
