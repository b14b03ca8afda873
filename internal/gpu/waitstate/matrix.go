package waitstate

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// product is how a matrix instruction D = A * B + C goes through the hardware.
type product struct {
	passes uint8 // of an MFMA
	slots  uint8 // how many vector instructions can run beside a WMMA
	// xdl is set if it runs on the matrix core, and not on the vector unit.
	xdl bool
	// sparse is set if its third source is an index, and its result also C.
	sparse bool
}

// mixedRegisters is the width of a factor of mixed format that has 8 bits in an MFMA, or 4 bits in a WMMA.
const mixedRegisters = 8

// productOf works a product out from its name, which gives its shape and types, and from the width of its wider factor.
func productOf(t *target.Target, name string, k kinds, widest uint8) product {
	p := product{sparse: strings.Contains(name, "mac_"), xdl: !k.has(dgemm)}
	if k.has(wmma) {
		p.xdl, p.slots = !matches(name, "*x4_f32 *_f64"), wmmaSlots(t, name, widest)
		return p
	}
	switch {
	case strings.Contains(name, "_32x32x"):
		p.passes = 16
	case strings.Contains(name, "_16x16x"):
		p.passes = 8
	default:
		p.passes = 2
	}
	switch {
	case k.has(dgemm) && (p.passes == 2 || isGFX950(t)):
		p.passes *= 2
	case t.Family != target.GFX942 || k.has(dgemm):
	case strings.HasSuffix(name, "_f32"):
		p.xdl = false
	case matches(name, "*_[0-9]b_* *_16b_*"), strings.HasSuffix(name, "f8f6f4") && widest == mixedRegisters:
	default: // one block of small numbers goes twice as fast
		p.passes /= 2
	}
	return p
}

func wmmaSlots(t *target.Target, name string, widest uint8) uint8 {
	mixed, sparse := strings.HasSuffix(name, "f8f6f4"), strings.Contains(name, "mac_")
	slots := uint8(4)
	switch {
	case t.Name == "gfx1251" && (matches(name, "*_iu8 *_f4 v_wmma_*x128_??8_??8") || mixed && widest > mixedRegisters):
		return 16
	case t.Name == "gfx1251":
		return 8
	case matches(name, "v_wmma_*x64_??8_??8"), mixed && widest == mixedRegisters:
		return 1
	case strings.HasSuffix(name, "_iu8"):
		slots = 8
	}
	if sparse {
		return slots / 2
	}
	return slots
}

func isGFX950(t *target.Target) bool { return t.RunsOn(target.Must("gfx950")) }

// accumulator returns C.
func (in instruction) accumulator() isa.Operand {
	if in.sparse {
		return in.Dst[0]
	}
	return in.Src[2]
}

func accumulatesOnResult(p pair) bool { return p.first.writes(p.second.accumulator()) }

// chains reports whether the second product adds to exactly the result of the first, which has a short cut.
func chains(p pair) bool {
	c, d := p.second.accumulator(), p.first.Dst[0]
	return c.Reg == d.Reg && c.Count == d.Count
}

// sameProduct also tells apart the formats of the factors.
func sameProduct(p pair) bool {
	return sameOperation(p) && p.first.Src[0].Count == p.second.Src[0].Count && p.first.Src[1].Count == p.second.Src[1].Count
}

func multipliesResult(p pair) bool {
	d := p.first.Dst[0]
	return overlap(p.second.Src[0], d) || overlap(p.second.Src[1], d) || p.second.sparse && overlap(p.second.Src[2], d)
}

// overwritesAccumulator leaves out a C that is also the result, for which another rule asks more.
func overwritesAccumulator(p pair) bool {
	return p.second.writes(p.first.accumulator()) && !overwritesResult(p)
}

func overwritesFactor(p pair) bool {
	return p.second.writes(p.first.Src[0]) || p.second.writes(p.first.Src[1]) || p.first.sparse && p.second.writes(p.first.Src[2])
}

// passesPlus is a need that grows with the passes of the first instruction.
func passesPlus(n int) func(pair) int { return func(p pair) int { return int(p.first.passes) + n } }

// registerGroups has a bit for each eight VGPRs, and for each eight AGPRs. It may hold more than was added.
// A product has many instructions to watch, and this tells at once that most have nothing to do with it.
type registerGroups uint64

func groupsOf(o isa.Operand) registerGroups {
	if !isVector(o) {
		return 0
	}
	first, last := int(o.Reg)/8, (int(o.Reg)+int(o.Count)-1)/8
	return registerGroups(bits.RotateLeft64(2<<(last-first)-1, first+32*int(o.File-isa.Vector)))
}

func (in instruction) held() registerGroups {
	held := groupsOf(in.Dst[0]) | groupsOf(in.Src[2])
	if in.kinds.has(wmma) {
		held |= groupsOf(in.Src[0]) | groupsOf(in.Src[1])
	}
	return held
}

func (c *Code) findTouched() {
	c.touched = slices.Grow(c.Table.spare[:0], len(c.Insts))[:len(c.Insts)]
	c.Table.spare = c.touched
	for i := range c.Insts {
		var groups registerGroups
		if in := &c.Insts[i]; c.Summaries[i].kinds.has(valu | memory) {
			groups = groupsOf(in.Dst[0]) | groupsOf(in.Dst[1]) | groupsOf(in.Dual.Dst)
			for _, o := range &in.Src {
				groups |= groupsOf(o)
			}
			for k := 0; in.Dual.Op != nil && k < len(in.Dual.Src); k++ {
				groups |= groupsOf(in.Dual.Src[k])
			}
		}
		c.touched[i] = groups
	}
}
