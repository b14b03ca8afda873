package encoding

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

func imageLayouts(f target.Family) []Layout {
	switch f {
	case target.GFX942:
		return nil
	case target.GFX12:
		return gfx12ImageLayouts()
	case target.GFX1250:
		return []Layout{tensorLayout()}
	}
	l := Layout{
		Name: "MIMG", Format: Image, Size: 8, Opcode: span(24, 18), OpcodeHigh: Bit(0),
		Fields: []Field{
			data(f, "data", 40, 16), vgpr("addr", 32),
			{Name: "base", Bits: span(52, 48), Shift: 2}, {Name: "soffset", Bits: span(57, 53), Shift: 2},
		},
	}
	common := []Modifier{flag("unorm", 12), flag("lwe", 17), flag("d16", 63)}
	switch f {
	case target.GFX9:
		l.Modifiers = slices.Concat(common, gfx9Policy(f, 13, 25, 7), []Modifier{flag("da", 14), flag("a16", 15), flag("tfe", 16)})
	case target.GFX90A:
		l.Modifiers = slices.Concat(common, gfx9Policy(f, 13, 25, 7), []Modifier{flag("da", 14), flag("a16", 15)})
	case target.GFX10:
		l.Modifiers = slices.Concat(common, gfx10Policy(13, 25, 7),
			[]Modifier{{"nsa", span(2, 1)}, {"dim", span(5, 3)}, flag("r128", 15), flag("tfe", 16), flag("a16", 62)})
	default:
		l.Opcode, l.OpcodeHigh, l.Fields[3].Bits = span(25, 18), Bits{}, span(62, 58)
		l.Modifiers = append(gfx10Policy(14, 12, 13), flag("nsa", 0), Modifier{"dim", span(4, 2)}, flag("unorm", 7),
			flag("r128", 15), flag("a16", 16), flag("d16", 17), flag("tfe", 53), flag("lwe", 54))
	}
	l.ScatteredAddresses = scattered(32, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144, 152)
	return []Layout{l.withMask(span(11, 8)).prefix(6, 0b111100)}
}

func gfx12ImageLayouts() []Layout {
	l := Layout{
		Format: Image, Size: 12, Opcode: span(21, 14),
		Fields:    []Field{vgpr("data", 32), vgpr("addr", 64), source("base", 47, 41)},
		Modifiers: append(gfx12Policy(target.GFX12), Modifier{"dim", span(2, 0)}, flag("r128", 4), flag("d16", 5), flag("a16", 6)),
	}.withMask(span(25, 22))
	plain, sampled := l.prefix(6, 0b110100), l.prefix(6, 0b111001)
	plain.Name, plain.ScatteredAddresses = "VIMAGE", scattered(64, 72, 80, 88, 56)
	plain.Modifiers = append(plain.Modifiers, flag("tfe", 55))
	sampled.Name, sampled.ScatteredAddresses = "VSAMPLE", scattered(64, 72, 80, 88)
	sampled.Fields = append(slices.Clip(l.Fields), source("soffset", 61, 55))
	sampled.Modifiers = append(sampled.Modifiers, flag("tfe", 3), flag("unorm", 13), flag("lwe", 40))
	return []Layout{plain, sampled}
}

// withMask adds the mask of the channels that are moved, and seeds the sweep with one channel and with two.
func (l Layout) withMask(mask Bits) Layout {
	l.Modifiers = slices.Clip(append(l.Modifiers, Modifier{"dmask", mask}))
	l.Seeds = []Words{Words{}.With(mask, 1), Words{}.With(mask, 3)}
	return l
}

func scattered(positions ...uint8) (fields []Bits) {
	for _, pos := range positions {
		fields = append(fields, Bits{pos, 8})
	}
	return fields
}

// tensorLayout is that of the copies between LDS and memory that up to four groups of scalar registers describe.
func tensorLayout() Layout {
	return Layout{
		Name: "TENSOR", Format: Tensor, Size: 12, Opcode: span(21, 14), Modifiers: gfx12Policy(target.GFX12),
		Fields: []Field{source("addr", 70, 64), source("base", 78, 72), source("data", 86, 80), source("data2", 94, 88)},
		Seeds:  []Words{{1 | 1<<22, NullCode(target.GFX1250) << 24}},
	}.prefix(6, 0b110100)
}
