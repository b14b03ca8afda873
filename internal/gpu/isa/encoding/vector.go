package encoding

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// The operand codes that announce a further word in place of the first source.
const (
	codeDPP8   = 233
	codeDPP8FI = 234
	codeSDWA   = 249
	codeDPP    = 250
)

func vectorLayouts(f target.Family) []Layout {
	var layouts []Layout
	if f >= target.GFX11 {
		layouts = dualLayouts(f)
	}
	for _, l := range shortLayouts(f) {
		if f <= target.GFX10 {
			layouts = append(layouts, withSDWA(l))
		}
		layouts = append(append(layouts, withDPP(l, f)...), l)
	}
	for _, l := range longLayouts(f) {
		if f >= target.GFX11 {
			layouts = append(layouts, withDPP(l, f)...)
		}
		layouts = append(layouts, l)
	}
	return layouts
}

func shortLayouts(f target.Family) []Layout {
	vdst, src0, src1 := vgpr("vdst", 17), source("src0", 8, 0), vgpr("src1", 9)
	if f >= target.GFX11 {
		vdst.High, src0.High, src1.High = Bit(24), Bit(7), Bit(16)
	}
	short := func(name string, opcode Bits, fields ...Field) Layout {
		return Layout{Name: name, Format: VALU, Size: 4, Suffix: "_e32", Opcode: opcode, Fields: fields, Seeds: []Words{{256}, {}}}
	}
	return []Layout{
		short("VOP1", span(16, 9), vdst, src0).prefix(7, 0b0111111),
		short("VOPC", span(24, 17), src0, src1).prefix(7, 0b0111110),
		short("VOP2", span(30, 25), vdst, src0, src1).prefix(1, 0),
	}
}

func longLayouts(f target.Family) []Layout {
	fields := []Field{vgpr("vdst", 0), source("src0", 40, 32), source("src1", 49, 41), source("src2", 58, 50)}
	fields[0].High = Bit(14)
	for i := range uint8(3) {
		src := &fields[i+1]
		src.Neg, src.Sext, src.Abs, src.High = Bit(61+i), Bit(61+i), Bit(8+i), Bit(11+i)
	}
	vop3 := Layout{
		Name: "VOP3", Format: VALU, Size: 8, Suffix: "_e64", Opcode: span(25, 16),
		Fields:   append(slices.Clone(fields), source("sdst", 14, 8)),
		Reused:   []uint8{8, 9, 10, 11, 12, 13, 14, 15, 59, 60, 61, 62, 63},
		Reserved: []uint8{8, 9, 10, 15, 59, 60, 61, 62, 63},
		Seeds:    []Words{{}, {0x7e}, {0, 256}},
	}
	packed := Layout{
		Name: "VOP3P", Format: VALU, Size: 8, Opcode: span(22, 16), Fields: fields, Reused: vop3.Reused,
		Seeds: []Words{{}, {1 << 14, 3 << 27}, {0, 3 << 27}, {1 << 15}},
	}
	if f < target.GFX10 {
		fields[0].Acc, fields[1].Acc, fields[2].Acc, fields[3].Acc = Bit(15), Bit(59), Bit(60), Bit(15)
		return []Layout{packed.prefix(9, 0b110100111), vop3.prefix(6, 0b110100)}
	}
	packed.Opcode = span(23, 16)
	return []Layout{packed.prefix(8, 0b11001100), vop3.prefix(6, 0b110101)}
}

// extend returns the layout in which a code in place of the first source announces a further word,
// whose low byte is that source's register.
func extend(l Layout, name string, code uint32) (Layout, *Field) {
	l.Fields = slices.Clone(l.Fields)
	src0 := &l.Fields[slices.IndexFunc(l.Fields, func(f Field) bool { return f.Name == "src0" })]
	l = l.where(src0.Bits, code)
	src0.Bits, src0.Kind = Bits{8 * l.Size, 8}, VGPR
	if l.Size == 4 && src0.High.Width > 0 {
		src0.High = Bit(39)
	}
	l.Name += "." + name
	l.Size += 4
	return l, src0
}

func withSDWA(short Layout) Layout {
	l, _ := extend(short, "sdwa", codeSDWA)
	l.Suffix = "_sdwa"
	for i := range l.Fields {
		f := &l.Fields[i]
		if at, ok := map[string]uint8{"src0": 48, "src1": 56}[f.Name]; ok {
			f.Sext, f.Neg, f.Abs, f.Scalar = Bit(at+3), Bit(at+4), Bit(at+5), Bit(at+7)
		}
	}
	l.Modifiers = []Modifier{{"src0_sel", span(50, 48)}}
	if short.Name != "VOP1" {
		l.Modifiers = append(l.Modifiers, Modifier{"src1_sel", span(58, 56)})
	}
	if short.Name == "VOPC" {
		l.Fields = append(l.Fields, Field{Name: "sdst", Bits: span(46, 40), Scalar: Bit(47)})
		l.Seeds = []Words{{0, 1 << 15}, {}}
		return l
	}
	l.Seeds = []Words{{0, 6 << 8}} // some operations can only write the whole register
	l.Modifiers = append(l.Modifiers, flag("clamp", 45), Modifier{"omod", span(47, 46)},
		Modifier{"dst_sel", span(42, 40)}, Modifier{"dst_unused", span(44, 43)})
	return l
}

func withDPP(plain Layout, f target.Family) []Layout {
	at := 8 * plain.Size
	suffix := "_dpp"
	if plain.Size == 8 {
		suffix = "_e64_dpp"
	}
	l, src0 := extend(plain, "dpp", codeDPP)
	l.Suffix = suffix
	l.Modifiers = []Modifier{{"dpp_ctrl", Bits{at + 8, 9}}, {"row_mask", Bits{at + 28, 4}}, {"bank_mask", Bits{at + 24, 4}}, flag("bound_ctrl", at+19)}
	if plain.Size == 4 {
		src0.Neg, src0.Sext, src0.Abs = Bit(52), Bit(52), Bit(53)
		if src1 := &l.Fields[len(l.Fields)-1]; src1.Name == "src1" {
			src1.Neg, src1.Sext, src1.Abs = Bit(54), Bit(54), Bit(55)
		}
	}
	if f < target.GFX10 {
		return []Layout{l}
	}
	l.Modifiers = append(l.Modifiers, flag("fi", at+18))
	layouts := []Layout{l}
	for _, variant := range []struct {
		name string
		code uint32
	}{{"dpp8", codeDPP8}, {"dpp8fi", codeDPP8FI}} {
		l, _ := extend(plain, variant.name, variant.code)
		l.Suffix = suffix
		// Of the two codes, only the one that fetches inactive lanes has bit 1 set.
		l.Modifiers = []Modifier{{"dpp8", Bits{at + 8, 24}}, flag("fi", at-32+1)}
		layouts = append(layouts, l)
	}
	return layouts
}

func dualLayouts(f target.Family) []Layout {
	const move = 8 // the opcode of v_dual_mov_b32, which fills the half that is not being swept
	pair := func(x, y Layout, width uint8, prefix uint32) Layout {
		x.Format, y.Format, y.Size = DualX, DualY, x.Size
		x.Seeds, y.Seeds = []Words{Words{}.With(y.Opcode, move)}, []Words{Words{}.With(x.Opcode, move)}
		y = y.prefix(width, prefix)
		x.Second = &y
		return x.prefix(width, prefix)
	}
	dstY := Field{Name: "vdst", Bits: span(55, 49), Kind: VGPR, Shift: 1, Opposite: Bit(56)}
	layouts := []Layout{pair(
		Layout{Name: "VOPDX", Size: 8, Opcode: span(25, 22), Fields: []Field{vgpr("vdst", 56), source("src0", 8, 0), vgpr("src1", 9)}},
		Layout{Name: "VOPDY", Opcode: span(21, 17), Fields: []Field{dstY, source("src0", 40, 32), vgpr("src1", 41)}},
		6, 0b110010)}
	if f < target.GFX1250 {
		return layouts
	}
	wide := func(neg uint8, fields ...Field) []Field {
		for i := range uint8(3) {
			fields[i+1].Neg = Bit(neg + i)
		}
		return fields
	}
	return append(layouts, pair(
		Layout{
			Name: "VOPD3X", Size: 12, Opcode: span(23, 18),
			Fields: wide(41, vgpr("vdst", 64), source("src0", 8, 0), vgpr("src1", 48), vgpr("src2", 56)),
		},
		Layout{
			Name: "VOPD3Y", Opcode: span(17, 12), Reused: []uint8{80, 81, 82, 83, 84, 85, 86, 87},
			Fields: wide(44, vgpr("vdst", 88), source("src0", 40, 32), vgpr("src1", 72), vgpr("src2", 80)),
		},
		8, 0b11001111))
}
