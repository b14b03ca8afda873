package isa

import (
	"encoding/binary"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var unknown = &Opcode{Mnemonic: ".long", Name: "unknown"}

// Decode fills in with the instruction at the start of code, which lies at addr. If there is none it returns
// false, and in is an Unknown instruction of up to 4 bytes.
func (d *Decoder) Decode(in *Inst, code []byte, addr uint64) bool { return d.decode(in, code, addr, 0) }

// Append decodes all of code onto insts. Unlike Decode it follows s_set_vgpr_msb, so register numbers are whole.
func (d *Decoder) Append(insts []Inst, code []byte, addr uint64) []Inst {
	var banks uint8
	for len(code) > 0 {
		if len(insts) < cap(insts) {
			insts = insts[:len(insts)+1]
		} else {
			insts = append(insts, Inst{})
		}
		in := &insts[len(insts)-1]
		banks = d.DecodeInBanks(in, code, addr, banks)
		code, addr = code[in.Size:], in.Next()
	}
	return insts
}

// DecodeInBanks is one step of Append. It takes and returns the setting of s_set_vgpr_msb, which starts as zero.
func (d *Decoder) DecodeInBanks(in *Inst, code []byte, addr uint64, banks uint8) uint8 {
	if d.decode(in, code, addr, banks); in.Op.form.effects&setsBanks != 0 {
		return uint8(in.Imm())
	}
	return banks
}

const (
	maxWords = len(Inst{}.words)
	// resultBank is the position, among the two-bit fields of s_set_vgpr_msb, of the destination's.
	resultBank = 3
)

func (d *Decoder) decode(in *Inst, code []byte, addr uint64, banks uint8) bool {
	head := code
	if len(code) < 4*maxWords {
		var padded [4 * maxWords]byte
		copy(padded[:], code)
		head = padded[:]
	}
	var w encoding.Words
	for i := range maxWords {
		w[i] = binary.LittleEndian.Uint32(head[4*i:])
	}
	if d.startsWithScales(w[0]) && d.decodeScaled(in, code, addr, banks) {
		return true
	}
	*in = Inst{}
	in.Addr, in.WaveSize = addr, d.waveSize
	ok := d.decodeWords(in, &w, banks) && int(in.Size) <= len(code)
	if !ok {
		*in = Inst{Addr: addr, Op: unknown, Size: uint8(min(4, len(code))), WaveSize: d.waveSize}
	}
	for i := range (in.Size + 3) / 4 {
		in.words[i] = w[i]
	}
	return ok
}

func (d *Decoder) decodeWords(in *Inst, w *encoding.Words, banks uint8) bool {
	table := d.encodingOf(w)
	if table == nil {
		return false
	}
	in.Size = table.layout.Size
	if table.second == nil {
		return in.decodeOperation(d.opcodeOf(table, w), w, banks)
	}
	if !in.decodeOperation(d.opcodeOf(table.second, w), w, banks) {
		return false
	}
	in.Dual = Dual{in.Op, in.Dst[0], [3]Operand(in.Src[:3])}
	in.Dst, in.Src = [2]Operand{}, [5]Operand{}
	return in.decodeOperation(d.opcodeOf(table, w), w, banks)
}

func (in *Inst) decodeOperation(op *Opcode, w *encoding.Words, banks uint8) bool {
	if op == nil || w.Head()&op.form.reserved != 0 {
		return false
	}
	f := &op.form
	in.Op, in.Flags = op, f.flags
	modified := w.Head()&f.optional.Head() != 0 || w[2]&f.optional[2] != 0 || f.flags != 0
	if modified {
		in.decodeModifiers(w)
	}
	if f.memory != nil {
		return in.decodeMemory(w, banks)
	}
	for i := range f.places {
		p := &f.places[i]
		o := in.at(p.slot)
		in.decodeOperand(o, p, w)
		if modified {
			f.modify(o, p, w)
			if f.effects&sizesByFormat != 0 {
				f.sizeByFormat(o, p, w)
			}
		}
		if o.File == Literal && !in.takeLiteral(*o, w) || !o.settle(p, banks) {
			return false
		}
	}
	if f.effects&impliedOperands != 0 {
		in.addImpliedOperands()
	}
	return true
}

func (in *Inst) decodeOperand(o *Operand, p *place, w *encoding.Words) {
	*o = p.template
	value := w.Get(p.Bits) << (p.Shift & 7)
	switch p.kind {
	case registerNumber:
		o.Reg = uint16(value | ^w.Get(p.Opposite)&uint32(p.Opposite.Width))
	case operandCode:
		source := &in.Op.form.decoder.sources[value&511]
		if o.Reg = source.Reg; source.File != Vector {
			o.File = source.File
		}
	case immediateValue:
		in.Literal = uint64(value)
	case fixedOperand, notAnOperand:
	}
}

// modify applies the bits that act on one operand.
func (f *form) modify(o *Operand, p *place, w *encoding.Words) {
	if p.Scalar.Width > 0 {
		if isScalar := w.Get(p.Scalar) != 0; isScalar {
			source := f.decoder.sources[w.Get(p.Bits)]
			o.File, o.Reg = source.File, source.Reg
		} else if o.Type == LaneMask {
			o.File, o.Reg = Scalar, VCC
		}
	}
	o.Mods = Mods(w.Get(p.Neg))*Neg | Mods(w.Get(p.Abs))*Abs | Mods(w.Get(p.Sext))*Sext
	if o.File == Vector && w.Get(p.Acc) != 0 {
		o.File = Accum
	}
	if w.Get(p.High) != 0 {
		if withinField := p.High.Pos-p.Pos < p.Width; !withinField {
			o.Half = High
		} else if o.File == Vector {
			o.Half, o.Reg = High, o.Reg&127
		}
	}
}

// sizeByFormat shrinks a factor of a matrix product whose elements have 6 or 4 bits in place of 8.
func (f *form) sizeByFormat(o *Operand, p *place, w *encoding.Words) {
	for _, m := range f.row.Modifiers {
		if formatted[m.Name] == p.Name {
			o.Count = o.Count / 8 * [8]uint8{8, 8, 6, 6, 4, 8, 8, 8}[m.Value(w)&7]
		}
	}
}

// formatted says whose format each modifier gives.
var formatted = map[string]string{"cbsz": "src0", "blgp": "src1", "matrix_a_fmt": "src0", "matrix_b_fmt": "src1"}

// settle adds an operand's register bank, and reports whether the operand is one that can exist.
func (o *Operand) settle(p *place, banks uint8) bool {
	end := o.Reg + uint16(o.Count)
	switch o.File {
	case Vector:
		if banks != 0 {
			base := uint16(banks>>(2*p.bank)&3) << 8
			o.Reg += base
			return base+end <= 1024
		}
		return end <= 256 || p.spansBanks
	case Accum:
		return end <= 256
	case Scalar:
		return o.Count == 1 || isScalarTuple(o.Reg, o.Count)
	case None:
		return false
	}
	return p.slot >= firstSource || o.File == Null
}

// isScalarTuple reports whether a run of scalar registers is aligned and of one kind.
func isScalarTuple(first uint16, count uint8) bool {
	end := first + uint16(count)
	if count == 2 {
		return first%2 == 0 && first != M0
	}
	return first%4 == 0 && (end <= VCC || first >= TTMP && end <= M0)
}

func (in *Inst) takeLiteral(o Operand, w *encoding.Words) bool {
	at := in.Op.form.literalWord & 3
	in.Literal = uint64(w[at])
	if o.Reg == codeLiteral64 {
		in.Literal |= uint64(w[at+1]) << 32
		in.Size = 4*at + 8
		return at == 1
	}
	if in.Size > 4*at+4 { // another operand took 64 bits
		return false
	}
	in.Size = 4*at + 4
	return at != 0
}

func (in *Inst) decodeModifiers(w *encoding.Words) {
	f := &in.Op.form
	for _, b := range f.flagBits {
		in.Flags |= Flags(w.Get(b.Bits)) * b.flag
	}
	in.OpSel = uint8(w.Get(opSelBits)) & f.opSelMask
	for _, m := range f.row.Modifiers {
		switch value := uint8(m.Value(w)); m.Name {
		case "omod":
			in.OMod = value
		case "op_sel_hi":
			in.OpSelHi = value
		case "neg_hi":
			in.NegHi = value
		case "bitop3":
			in.BitOp = value
		}
	}
	get := func(name string) uint32 { return w.Get(f.layout.Modifier(name)) }
	switch {
	case in.Has(HasSDWA):
		in.OMod = uint8(get("omod"))
		in.SDWA = SDWA{Dword, Unused(get("dst_unused")), [2]Select{Select(get("src0_sel")), Dword}}
		if f.layout.Modifier("dst_sel").Width > 0 {
			in.SDWA.Dst = Select(get("dst_sel"))
		}
		if f.layout.Modifier("src1_sel").Width > 0 {
			in.SDWA.Src[1] = Select(get("src1_sel"))
		}
	case in.Has(HasDPP):
		in.DPP = DPP{get("dpp_ctrl"), uint8(get("row_mask")), uint8(get("bank_mask")), get("bound_ctrl") != 0, get("fi") != 0}
	case in.Has(HasDPP8):
		in.DPP = DPP{Ctrl: get("dpp8"), RowMask: 15, BankMask: 15, FetchInactive: get("fi") != 0}
	}
}

// addImpliedOperands fills the slots of the operands that are not printed.
func (in *Inst) addImpliedOperands() {
	f := &in.Op.form
	if f.effects&accumulates != 0 {
		in.Src[2] = in.Dst[0]
		in.Src[2].Type = in.Src[0].Type
	}
	if f.effects&updatesSource0 != 0 {
		in.Src[0] = in.Dst[0]
	}
	if f.effects&swaps != 0 {
		in.Dst[1], in.Src[1] = in.Src[0], in.Dst[0]
	}
	if f.effects&selectsByVCC != 0 {
		in.Src[2] = f.decoder.mask(VCC)
	}
	if f.effects&comparesToEXEC != 0 {
		in.Dst[1] = f.decoder.mask(EXEC)
		if f.family() >= target.GFX10 {
			in.Dst[0] = Operand{File: Null, Count: in.Dst[1].Count, Type: LaneMask}
		}
	}
	if f.effects&takesBothHalves != 0 {
		in.OpSelHi = 7
	}
}
