package waitstate

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// The links say how the second instruction of a pair depends on the first.

var vcc = isa.Operand{File: isa.Scalar, Reg: isa.VCC, Count: 2}

// overlap reports whether two operands share a register, if only in different halves.
func overlap(a, b isa.Operand) bool {
	return a.File == b.File && a.IsReg() && a.Reg < b.Reg+uint16(b.Count) && b.Reg < a.Reg+uint16(a.Count)
}

// covers reports whether an operand holds all the registers of another.
func covers(outer, inner isa.Operand) bool {
	return overlap(outer, inner) && outer.Reg <= inner.Reg && inner.Reg+uint16(inner.Count) <= outer.Reg+uint16(outer.Count)
}

// names reports whether any source shares a register with an operand.
func (in instruction) names(o isa.Operand) bool {
	if !o.IsReg() {
		return false
	}
	for k := range in.Src {
		if overlap(in.Src[k], o) {
			return true
		}
	}
	return in.Dual.Op != nil && (overlap(in.Dual.Src[0], o) || overlap(in.Dual.Src[1], o) || overlap(in.Dual.Src[2], o))
}

// reads is a slower names that also knows implicit sources, and results of which a part is kept.
func (in instruction) reads(o isa.Operand) bool {
	var buffer [isa.MaxRegs]isa.Operand
	return in.names(o) || slices.ContainsFunc(in.Reads(buffer[:0]), func(source isa.Operand) bool { return overlap(source, o) })
}

func (in instruction) writes(o isa.Operand) bool {
	return overlap(in.Dst[0], o) || overlap(in.Dst[1], o) || overlap(in.Dual.Dst, o)
}

// swapped returns the second vector result, which only a swap has.
func (in instruction) swapped() isa.Operand {
	if isVector(in.Dst[1]) {
		return in.Dst[1]
	}
	return isa.Operand{}
}

// scalarResults returns the SGPRs that a vector instruction writes. Either may be no operand.
func (in instruction) scalarResults() (results [2]isa.Operand) {
	for k, o := range in.Dst {
		if o.File == isa.Scalar {
			results[k] = o
		}
	}
	return results
}

func always(pair) bool { return true }

func namesResult(p pair) bool {
	return p.second.names(p.first.Dst[0]) || p.second.names(p.first.swapped())
}
func readsResult(p pair) bool {
	return p.second.reads(p.first.Dst[0]) || p.second.reads(p.first.swapped())
}
func overwritesResult(p pair) bool { return p.second.writes(p.first.Dst[0]) }
func touchesResult(p pair) bool    { return overwritesResult(p) || namesResult(p) }
func overwritesData(p pair) bool   { return p.second.writes(p.first.Data()) }
func writesVCC(p pair) bool        { return p.first.writes(vcc) }
func resultIsSource0(p pair) bool  { return p.first.writes(p.second.Src[0]) }
func selectsByResult(p pair) bool {
	return p.second.Src[1].File == isa.Scalar && p.first.writes(p.second.Src[1])
}

// usesResult is readsResult at the speed of namesResult, for all but the few that keep a part of their result.
func usesResult(p pair) bool {
	return namesResult(p) || p.second.kinds.has(dpp|selectsLane|shiftsResult) && readsResult(p)
}

// readsBitsOfResult is for the families on which each half of a register stands alone.
func readsBitsOfResult(p pair) bool {
	var buffer [isa.MaxRegs]isa.Operand
	return slices.ContainsFunc(p.second.Reads(buffer[:0]), p.first.Dst[0].Overlaps)
}

// readsScalarResult reports whether the second instruction names, or implies VCC as, an SGPR that the first writes.
func readsScalarResult(p pair) bool {
	results := p.first.scalarResults()
	impliesVCC := p.second.kinds.has(divFmas) || testsVCC(p.second.Inst)
	return p.second.names(results[0]) || p.second.names(results[1]) || impliesVCC && writesVCC(p)
}

// readsScalarResultAsData leaves out the carry-in and the mask of v_cndmask.
func readsScalarResultAsData(p pair) bool {
	for _, o := range &p.second.Src {
		if o.File == isa.Scalar && o.Type != isa.LaneMask && p.first.writes(o) {
			return true
		}
	}
	return false
}

// selectsWithResult leaves out the carry-in, for which the ISA guides expressly ask nothing.
func selectsWithResult(p pair) bool {
	return p.first.writes(p.second.Src[2]) && p.second.Op.Name == "v_cndmask_b32"
}

// overwritesScalarSource reports whether the second instruction writes an SGPR that the first reads.
func overwritesScalarSource(p pair) bool {
	results := p.second.scalarResults()
	return p.first.reads(results[0]) || p.first.reads(results[1])
}

func sameHardwareRegister(p pair) bool {
	const id = 63
	return p.first.Imm()&id == p.second.Imm()&id
}

func sameOperation(p pair) bool { return p.first.Op.Name == p.second.Op.Name }

// spoilsDot reports whether a dot product's result is touched, other than to add to it with the same operation.
func spoilsDot(p pair) bool {
	if sameOperation(p) {
		return resultIsSource0(p) || overlap(p.second.Src[1], p.first.Dst[0])
	}
	return touchesResult(p)
}

// across narrows a link to the pairs with an instruction of some kinds between them.
func across(between kinds, link func(pair) bool) func(pair) bool {
	return func(p pair) bool { return p.between.has(between) && link(p) }
}
