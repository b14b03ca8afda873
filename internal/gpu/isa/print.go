package isa

import (
	"fmt"
	"math/bits"
	"strconv"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// String prints the instruction as llvm-objdump does.
func (in *Inst) String() string { return string(in.AppendText(nil)) }

// AppendText appends the instruction's String.
func (in *Inst) AppendText(text []byte) []byte {
	switch {
	case in.Op.form.layout == nil && in.Size < 4:
		text = append(text, ".byte"...)
		for i := range in.Size {
			text = fmt.Appendf(text, "%s0x%02x", separator(int(i)), uint8(in.words[0]>>(8*i)))
		}
		return text
	case in.Op.form.layout == nil:
		return fmt.Appendf(text, ".long 0x%08x", in.words[0])
	case in.Dual.Op != nil:
		x, y := in.Halves()
		return y.AppendText(append(x.AppendText(text), " :: "...))
	}
	p := printer{Inst: in, form: &in.Op.form, raw: in.encoded(), text: text}
	p.instruction()
	return p.text
}

// AppendListing appends a line with the instruction, its address, its words and where it may branch to.
func (in *Inst) AppendListing(text []byte) []byte {
	const column = 59
	end := len(text) + column
	text = in.AppendText(append(text, '\t'))
	for len(text) < end {
		text = append(text, ' ')
	}
	text = append(appendDigits(append(text, " // "...), in.Addr, 12), ':')
	for _, word := range in.words[:(in.Size+3)/4] {
		text = appendDigits(append(text, ' '), uint64(word), 8)
	}
	if to, branches := in.Target(); branches {
		text = appendDigits(append(text, " -> "...), to, 12)
	}
	return append(text, '\n')
}

// appendDigits is the verb %0*X, which is too slow for millions of lines.
func appendDigits(text []byte, n uint64, digits int) []byte {
	for shift := 4 * (max(digits, (bits.Len64(n)+3)/4) - 1); shift >= 0; shift -= 4 {
		text = append(text, "0123456789ABCDEF"[n>>shift&15])
	}
	return text
}

type printer struct {
	*Inst
	*form
	raw  encoding.Words
	text []byte
}

func (p *printer) add(parts ...string) {
	for _, part := range parts {
		p.text = append(p.text, part...)
	}
}

func (p *printer) decimal(n int64) { p.text = strconv.AppendInt(p.text, n, 10) }

func (p *printer) hex(n uint64) { p.text = strconv.AppendUint(append(p.text, "0x"...), n, 16) }

func (p *printer) signedHex(n int32) {
	if n < 0 {
		p.add("-")
	}
	p.hex(uint64(max(n, -n)))
}

func separator(position int) string {
	if position == 0 {
		return " "
	}
	return ", "
}

func (p *printer) instruction() {
	if p.Has(Scaled) {
		p.add(p.scaledMnemonic())
	} else {
		p.add(p.Op.Mnemonic)
	}
	if !p.row.Bare {
		p.add(p.layout.Suffix)
	}
	printed := 0
	for i := range p.places {
		if place := &p.places[i]; !p.omits(place) {
			p.add(separator(printed))
			p.place(place)
			printed++
		}
	}
	if p.Has(Scaled) {
		for _, scale := range p.Src[3:] {
			p.add(", ")
			p.operand(scale, &p.places[0])
		}
	}
	p.modifiers()
}

func (p *printer) omits(place *place) bool {
	switch place.printed.Field {
	case "vdst", "data", "data2":
		return p.at(place.slot).File == None
	case "base":
		return p.layout.Format == encoding.Flat && p.Base().File == None
	}
	return p.Op.Name == "s_endpgm" && p.Imm() == 0
}

func (p *printer) place(place *place) {
	if place.kind == notAnOperand {
		p.signedHex(p.Offset)
		return
	}
	switch o := *p.at(place.slot); {
	case o.File == Immediate:
		p.immediate(place)
	case place.Name == "addr" && p.layout.Format == encoding.Image:
		p.imageAddress()
	case o.File == None && place.Name == "soffset":
		p.missingScalarOffset()
	case o.File == None && p.Op.Class == Other && p.Address().File == None:
		p.add("null")
	case o.File == None:
		p.add("off")
	case p.reused("neg_lo") != nil:
		p.operand(o, place)
	default:
		p.modifiedOperand(o, place)
	}
}

// missingScalarOffset prints what takes the place of a scalar access's offset register.
func (p *printer) missingScalarOffset() {
	if p.Op.Class == Nop && p.row.Operands[0].Field != "data" || p.Offset == 0 && p.decoder.target.HasGL1() {
		p.add("null")
	} else {
		p.signedHex(p.Offset)
	}
}

func (p *printer) modifiedOperand(o Operand, place *place) {
	before, after := "", ""
	switch {
	case o.Mods&Sext != 0:
		before, after = "sext(", ")"
	case o.Mods == Neg|Abs:
		before, after = "-|", "|"
	case o.Mods == Abs:
		before, after = "|", "|"
	case o.Mods == Neg && o.IsConst() && o.File != Null:
		before, after = "neg(", ")"
	case o.Mods == Neg:
		before = "-"
	}
	p.add(before)
	p.operand(o, place)
	p.add(after)
}

func (p *printer) operand(o Operand, place *place) {
	switch o.File {
	case Vector:
		p.vector(o, place)
	case Accum:
		p.registers("a", o.Reg, o.Count)
	case Scalar:
		p.scalar(o)
	case Special:
		p.add(specialNames[o.Reg])
	case Null:
		p.add("null")
	case Inline:
		p.inline(o)
	default:
		p.literal(o, place)
	}
}

func (p *printer) vector(o Operand, place *place) {
	// From gfx12 on LLVM shows no halves, so they are printed only where op_sel does not tell.
	half := ""
	if place.printed.Has("half") && (p.family() == target.GFX11 || o.Half == High && p.reused("op_sel") == nil) {
		half = [...]string{Low: ".l", High: ".h"}[o.Half]
	}
	p.registers("v", o.Reg&255, o.Count)
	p.add(half)
	if o.Reg > 255 {
		p.add(" /*")
		p.registers("v", o.Reg, o.Count)
		p.add(half, "*/")
	}
}

func (p *printer) registers(file string, first uint16, count uint8) {
	p.add(file)
	if count == 1 {
		p.decimal(int64(first))
		return
	}
	p.add("[")
	p.decimal(int64(first))
	p.add(":")
	p.decimal(int64(first) + int64(count) - 1)
	p.add("]")
}

var (
	pairNames    = [NumScalar]string{FlatScratch: "flat_scratch", XnackMask: "xnack_mask", VCC: "vcc", EXEC: "exec"}
	specialNames = [firstVectorCode]string{
		FlatScratchBaseLo: "src_flat_scratch_base_lo", FlatScratchBaseHi: "src_flat_scratch_base_hi",
		SharedBase: "src_shared_base", SharedLimit: "src_shared_limit",
		PrivateBase: "src_private_base", PrivateLimit: "src_private_limit", PopsExitingWaveID: "src_pops_exiting_wave_id",
		VCCZ: "src_vccz", EXECZ: "src_execz", SCC: "src_scc", LDSDirectRead: "src_lds_direct",
	}
)

func (p *printer) scalar(o Operand) {
	pair := pairNames[o.Reg&^1]
	switch {
	case o.Reg == M0:
		p.add("m0")
	case o.Reg >= TTMP && o.Reg < M0:
		p.registers("ttmp", o.Reg-TTMP, o.Count)
	case pair == "" || o.Reg < VCC && p.family() >= target.GFX10:
		p.registers("s", o.Reg, o.Count)
	case o.Count == 1:
		p.add(pair, [...]string{"_lo", "_hi"}[o.Reg&1])
	default:
		p.add(pair)
	}
}

func (p *printer) inline(o Operand) {
	if o.Reg <= codeLastInt {
		p.decimal(int64(inlineValue(o)))
		return
	}
	switch f := &inlineFloats[o.Reg-codeFloats]; {
	case o.Type == B16:
		p.hex(uint64(f.f16))
	case o.Reg == codeInv2Pi && o.Type >= B64 && o.Type <= F64:
		p.add("0.15915494309189532")
	default:
		p.add(f.text)
	}
}

func (p *printer) literal(o Operand, place *place) {
	value := p.Literal
	if o.Type >= B16 && o.Type <= BF16 && place.kind != fixedOperand {
		value &= 0xffff
	}
	switch {
	case o.Reg == codeLiteral64 && value>>32 == 0:
		p.add("lit64(")
		p.hex(value)
		p.add(")")
	case o.Reg == codeLiteral64 && o.Type == F64 && uint32(value) == 0:
		p.hex(value >> 32)
	case p.Op.Name == "s_setreg_imm32_b32":
		p.number(value)
	case place.kind != fixedOperand && p.couldBeInline(o):
		p.add("lit(")
		p.hex(value)
		p.add(")")
	default:
		p.hex(value)
	}
}

// number prints a 32-bit value as LLVM does where it would accept an inline constant.
func (p *printer) number(value uint64) {
	if n := int64(int32(value)); n >= -16 && n <= 64 {
		p.decimal(n)
	} else {
		p.hex(value)
	}
}

// couldBeInline reports whether a literal holds a value for which there is an inline constant.
func (p *printer) couldBeInline(o Operand) bool {
	value, mask := p.Value(o), uint64(1)<<32-1
	switch o.Type {
	case B16, F16, BF16:
		mask = 1<<16 - 1
	case I64:
		value, mask = p.Literal, 1<<64-1
	case B64, F64:
		mask = 1<<64 - 1
	}
	if (value+16)&mask <= 16+64 {
		return true
	}
	for o.Reg = codeFloats; o.Reg <= codeInv2Pi; o.Reg++ {
		if inlineValue(o) == value&mask {
			return true
		}
	}
	return false
}
