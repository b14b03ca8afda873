package encoding

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

func memoryLayouts(f target.Family) []Layout {
	return slices.Concat([]Layout{scalarMemory(f), localMemory(f)}, flatLayouts(f), bufferLayouts(f), imageLayouts(f))
}

// NullCode is the operand code for no scalar register, which gfx11 exchanged with that of M0.
// Before gfx10 only a flat instruction's base has one.
func NullCode(f target.Family) uint32 {
	switch {
	case f >= target.GFX11:
		return 124
	case f == target.GFX10:
		return 125
	}
	return 127
}

func hasAGPRData(f target.Family) bool { return f == target.GFX90A || f == target.GFX942 }

// data is a field of data registers, which some families can take from the AGPRs.
func data(f target.Family, name string, lo, acc uint8) Field {
	field := vgpr(name, lo)
	if hasAGPRData(f) {
		field.Acc = Bit(acc)
	}
	return field
}

// gfx9Policy names the policy bits as the family does.
func gfx9Policy(f target.Family, glc, slc, scc uint8) []Modifier {
	switch f {
	case target.GFX942:
		return []Modifier{flag("sc0", glc), flag("nt", slc), flag("sc1", scc)}
	case target.GFX90A:
		return []Modifier{flag("glc", glc), flag("slc", slc), flag("scc", scc)}
	}
	return []Modifier{flag("glc", glc), flag("slc", slc)}
}

func gfx10Policy(glc, slc, dlc uint8) []Modifier {
	return []Modifier{flag("glc", glc), flag("slc", slc), flag("dlc", dlc)}
}

func gfx12Policy(f target.Family) []Modifier {
	policy := []Modifier{{"th", span(54, 52)}, {"scope", span(51, 50)}}
	if f == target.GFX1250 {
		policy = append(policy, flag("nv", 7))
	}
	return policy
}

// returning seeds the sweep first with each pattern as an atomic that returns a value, so that its destination shows.
func (l Layout) returning(seeds ...Words) Layout {
	l.Seeds = nil
	for _, seed := range seeds {
		l.Seeds = append(l.Seeds, seed.With(l.Modifier("glc"), 1).With(l.Modifier("sc0"), 1).With(l.Modifier("th"), 1), seed)
	}
	return l
}

// The bits by which a scalar memory instruction before gfx10 says what its offset fields hold.
var (
	SMEMHasImmediate = Bit(17)
	SMEMHasRegister  = Bit(14)
)

func scalarMemory(f target.Family) Layout {
	l := Layout{
		Name: "SMEM", Format: SMEM, Size: 8, Opcode: span(25, 18),
		Fields:    []Field{source("data", 12, 6), {Name: "base", Bits: span(5, 0), Shift: 1}, source("soffset", 63, 57)},
		Modifiers: []Modifier{{"offset", span(52, 32)}},
	}
	switch {
	case f < target.GFX10:
		l.Modifiers = append(l.Modifiers, flag("glc", 16))
		l.Seeds = []Words{Words{}.With(SMEMHasImmediate, 1).With(SMEMHasRegister, 1), {}}
		return l.prefix(6, 0b110000)
	case f == target.GFX10:
		l.Modifiers = append(l.Modifiers, flag("glc", 16), flag("dlc", 14))
	case f == target.GFX11:
		l.Modifiers = append(l.Modifiers, flag("glc", 14), flag("dlc", 13))
	default:
		l.Opcode = span(18, 13)
		l.Modifiers = []Modifier{{"offset", span(55, 32)}, {"th", span(24, 23)}, {"scope", span(22, 21)}}
	}
	if f == target.GFX1250 {
		l.Modifiers = append(l.Modifiers, flag("scale_offset", 56), flag("nv", 20))
	}
	return l.prefix(6, 0b111101)
}

func localMemory(f target.Family) Layout {
	gds := flag("gds", 16)
	if f >= target.GFX10 {
		gds = flag("gds", 17)
	}
	return Layout{
		Name: "DS", Format: DS, Size: 8, Opcode: Bits{gds.Pos + 1, 8},
		Fields:    []Field{data(f, "vdst", 56, 25), vgpr("addr", 32), data(f, "data", 40, 25), data(f, "data2", 48, 25)},
		Modifiers: []Modifier{{"offset", span(15, 0)}, gds},
		Seeds:     []Words{{}, Words{}.With(gds.Bits, 1)},
	}.prefix(6, 0b110110)
}

func flatLayouts(f target.Family) []Layout {
	l := Layout{
		Size: 8, Opcode: span(24, 18),
		Fields: []Field{data(f, "vdst", 56, 55), vgpr("addr", 32), data(f, "data", 40, 55), source("base", 54, 48)},
	}.prefix(6, 0b110111)
	segment, offset, hasAddress := span(15, 14), span(12, 0), Bits{}
	switch f {
	case target.GFX9, target.GFX90A:
		l.Modifiers = append(gfx9Policy(f, 16, 17, 25), flag("lds", 13))
	case target.GFX942:
		l.Modifiers, hasAddress = gfx9Policy(f, 16, 17, 25), Bit(13)
	case target.GFX10:
		l.Modifiers, offset = append(gfx10Policy(16, 17, 12), flag("lds", 13)), span(11, 0)
	case target.GFX11:
		l.Modifiers, segment, hasAddress = gfx10Policy(14, 15, 13), span(17, 16), Bit(55)
	default:
		l = Layout{
			Size: 12, Opcode: span(21, 14), Modifiers: gfx12Policy(f),
			Fields: []Field{vgpr("vdst", 32), vgpr("addr", 64), vgpr("data", 55), source("base", 6, 0)},
		}.prefix(6, 0b111011)
		segment, offset, hasAddress = span(25, 24), span(95, 72), Bit(49)
	}
	if f == target.GFX1250 {
		l.Modifiers = append(l.Modifiers, flag("scale_offset", 48))
	}
	l.Modifiers = slices.Clip(append(l.Modifiers, Modifier{"offset", offset}))
	noBase := Words{}.With(l.Fields[3].Bits, NullCode(f))
	flat, scratch, global := l.where(segment, 0), l.where(segment, 1), l.where(segment, 2)
	flat.Name, flat.Format = "FLAT", Flat
	global.Name, global.Format = "GLOBAL", Global
	scratch.Name, scratch.Format = "SCRATCH", Scratch
	scratch.Modifiers = append(scratch.Modifiers, Modifier{"sve", hasAddress})
	return []Layout{flat.returning(Words{}, noBase), global.returning(Words{}, noBase), scratch.returning(Words{}.With(hasAddress, 1))}
}

func bufferLayouts(f target.Family) []Layout {
	if f >= target.GFX12 {
		l := Layout{
			Name: "VBUFFER", Format: Buffer, Size: 12, Opcode: span(21, 14),
			Fields:    []Field{vgpr("data", 32), vgpr("addr", 64), source("base", 47, 41), source("soffset", 6, 0)},
			Modifiers: slices.Clip(append(gfx12Policy(f), Modifier{"offset", span(95, 72)}, flag("offen", 62), flag("idxen", 63), flag("tfe", 22))),
		}.prefix(6, 0b110001).returning(Words{0, 1 << 30})
		typed := l.where(Bit(21), 1)
		typed.Name, typed.Opcode = "VTBUFFER", span(20, 14)
		typed.Modifiers = append(typed.Modifiers, Modifier{"format", span(61, 55)})
		return []Layout{typed, l}
	}
	l := Layout{
		Name: "MUBUF", Format: Buffer, Size: 8, Opcode: span(25, 18),
		Fields: []Field{data(f, "data", 40, 55), vgpr("addr", 32), {Name: "base", Bits: span(52, 48), Shift: 2}, source("soffset", 63, 56)},
	}
	typed := l
	typed.Name, typed.Opcode = "MTBUF", span(18, 15)
	common := []Modifier{{"offset", span(11, 0)}, flag("offen", 12), flag("idxen", 13)}
	switch f {
	case target.GFX11:
		common = append(gfx10Policy(14, 12, 13), common[0], flag("offen", 54), flag("idxen", 55), flag("tfe", 53))
	case target.GFX10:
		common = append(append(common, gfx10Policy(14, 54, 15)...), flag("tfe", 55))
		l.Modifiers = []Modifier{flag("lds", 16)}
		typed.Opcode, typed.OpcodeHigh = span(18, 16), Bit(53)
	default:
		if !hasAGPRData(f) {
			common = append(common, flag("tfe", 55))
		}
		l.Opcode = span(24, 18)
		l.Modifiers = append(gfx9Policy(f, 14, 17, 15), flag("lds", 16))
		typed.Modifiers = gfx9Policy(f, 14, 54, 53)
	}
	l.Modifiers = slices.Concat(l.Modifiers, common)
	typed.Modifiers = slices.Concat(typed.Modifiers, common, []Modifier{{"format", span(25, 19)}})
	offen, lds := Words{}.With(l.Modifier("offen"), 1), l.Modifier("lds")
	return []Layout{
		l.prefix(6, 0b111000).returning(offen, Words{}, offen.With(lds, 1), Words{}.With(lds, 1)),
		typed.prefix(6, 0b111010).returning(offen),
	}
}
