package waitstate

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// gfx9Rules hold from gfx900 to gfx950.
var gfx9Rules = []rule{
	{first: writesSGPR, second: vmem, link: readsScalarResult, need: 5, reason: "a memory instruction does not wait for an SGPR that a vector instruction writes"},
	{
		first: writesEXEC, second: vmem, link: always, need: 5, doubts: []doubt{onlyLLVM},
		reason: "a memory instruction may not wait for EXEC if a vector instruction writes it",
	},
	{first: writesSGPR, second: selectsLane, link: selectsByResult, need: 4, reason: "a lane select does not wait for an SGPR that a vector instruction writes"},
	{first: writesSGPR, second: divFmas, link: writesVCC, need: 4, reason: "it does not wait for VCC if a vector instruction writes it"},
	{first: writesVGPR | mfma, second: dpp, link: readsResult, need: 2, reason: "a vector result is not forwarded to DPP"},
	{first: writesEXEC, second: dpp, link: always, need: 5, reason: "EXEC is not forwarded to DPP"},
	{first: setreg, second: setreg | getreg, link: sameHardwareRegister, need: 2, reason: "a hardware register takes time to change"},
}

func m0Rule(doubts ...doubt) rule {
	return rule{first: writesM0, second: usesM0, link: always, need: 1, reason: "it does not wait for M0", doubts: doubts}
}

const storeReadsLate = "a store of over 8 bytes is still reading its data"

var wideStoreRule = rule{
	first: wideStore, second: valu, need: 1, reason: storeReadsLate,
	link: func(p pair) bool { return overwritesData(p) && !hasOffsetRegister(p.first) },
}

func hasOffsetRegister(in instruction) bool {
	return in.kinds.has(buffer) && in.ScalarOffset().File == isa.Scalar
}

const (
	resultIsLate      = "the matrix unit has not written its result yet"
	accumulatorIsLate = "the matrix unit is still reading its accumulator"
	agprIsLate        = "an AGPR takes time to write"
	notToMatrixUnit   = "a vector result is not forwarded to the matrix unit"
	execNotToMatrix   = "EXEC is not forwarded to the matrix unit"
)

var gfx908Rules = []rule{
	{first: writesEXEC, second: mfma | accWrite, link: always, need: 4, reason: execNotToMatrix},
	{
		first: writesVGPR, second: mfma | accWrite, need: 2, reason: notToMatrixUnit, doubts: []doubt{productBetween},
		link: func(p pair) bool { return p.first.Dst[0].File == isa.Vector && namesResult(p) },
	},
	{first: mfma, second: mfma, link: multipliesResult, need: 4, reason: resultIsLate, supersededBy: mfma},
	{
		first: mfma, second: mfma, need: 2, reason: resultIsLate, supersededBy: mfma,
		link: func(p pair) bool { return accumulatesOnResult(p) && !chains(p) },
	},
	{
		first: mfma, second: accRead, link: namesResult, need: 18, vary: passesPlus(2), reason: resultIsLate, supersededBy: mfma,
		doubts: []doubt{multiplyBetween},
	},
	{first: mfma, second: accWrite, link: overwritesResult, need: 15, vary: passesPlus(-1), reason: resultIsLate, supersededBy: mfma},
	{first: mfma, second: accWrite, link: overwritesAccumulator, need: 13, vary: passesPlus(-3), reason: accumulatorIsLate},
	{first: accWrite, second: mfma, link: accumulatesOnResult, need: 1, reason: agprIsLate},
	{first: accWrite, second: mfma | accRead, link: multipliesResult, need: 3, reason: agprIsLate},
	{first: accWrite, second: accWrite, link: overwritesResult, need: 3, reason: agprIsLate, doubts: []doubt{onlyLLVM}},
	{first: accRead, second: memory, link: namesResult, need: 2, reason: "what it has read is not forwarded to a memory instruction"},
	{
		first: writesVGPR, second: memory, link: across(accRead|accWrite, namesResult), need: 2,
		reason: "past a move to or from an AGPR, a vector result is not forwarded to a memory instruction",
	},
}

// cdna holds the needs of the matrix instructions from gfx90a on.
type cdna struct{ fromGFX942, fromGFX950 bool }

func (c cdna) rules() []rule {
	return []rule{
		{first: writesEXEC, second: mfma, link: always, need: 4, reason: execNotToMatrix},
		{
			first: writesVGPR, second: mfma, need: 2, reason: notToMatrixUnit, doubts: []doubt{productBetween},
			link: func(p pair) bool { return !p.first.kinds.has(dot) && (namesResult(p) || accumulatesOnResult(p)) },
		},
		{
			first: mfma, second: mfma, link: accumulatesOnResult, need: 18, vary: c.toAccumulator, reason: resultIsLate, supersededBy: mfma,
			doubts: []doubt{productBetween},
		},
		{first: mfma, second: mfma, link: multipliesResult, need: 20, vary: c.toReader, reason: resultIsLate, supersededBy: mfma},
		{
			first: mfma, second: plainVALU | memory, link: usesResult, need: 20, vary: c.toReader, reason: resultIsLate, supersededBy: mfma,
			doubts: []doubt{multiplyBetween, vectorAfterDoubles},
		},
		{first: mfma, second: plainVALU | memory, link: overwritesResult, need: 20, vary: c.toWriter, reason: resultIsLate, supersededBy: mfma},
		{
			first: mfma, second: plainVALU | memory, need: 15, vary: passesPlus(-1), reason: accumulatorIsLate,
			link: func(p pair) bool { return p.first.xdl && overwritesAccumulator(p) },
		},
		{first: dot, second: plainVALU | memory, link: spoilsDot, need: 3, reason: "a dot product is forwarded only to the sum of the same operation"},
		{first: dgemm, second: fmaF64, link: always, need: 2, reason: "the two share a multiplier"},
	}
}

// toWriter is how long a product takes to write all of its result.
func (c cdna) toWriter(p pair) int {
	passes := int(p.first.passes)
	switch {
	case p.first.kinds.has(dgemm):
		return either(passes == 4, 6, 11)
	case !p.first.xdl:
		return passes + 2
	}
	return passes + either(c.fromGFX950 && passes > 2, 4, 3)
}

func (c cdna) toReader(p pair) int {
	isSmall := p.first.passes == 4
	switch {
	case !p.first.kinds.has(dgemm):
	case p.second.kinds.has(memory):
		return either(isSmall, 9, 18)
	case c.fromGFX950 && !isSmall:
		return 19
	}
	return c.toWriter(p)
}

// toAccumulator has a short cut for a chain of products. From gfx942 on, they must be the same operation.
func (c cdna) toAccumulator(p pair) int {
	switch passes := p.first.passes; {
	case !chains(p):
		return c.toOverlapping(p)
	case c.fromGFX942 && !sameProduct(p):
		return max(c.toOverlapping(p), either(passes == 2, 2, 0))
	case p.first.kinds.has(dgemm):
		return either(passes == 4 && sameOperation(p), 4, 0)
	default:
		return either(c.fromGFX942 && passes == 2, 2, 0)
	}
}

func (c cdna) toOverlapping(p pair) int {
	first, second, passes := p.first, p.second, int(p.first.passes)
	switch {
	case !first.xdl && second.xdl:
		return 0
	case first.kinds.has(dgemm):
		return either(passes == 4, 4, passes+1)
	case !c.fromGFX942:
		return passes + either(second.kinds.has(dgemm), 1, 0)
	case !first.xdl:
		return passes
	}
	return passes + either(c.fromGFX950 && (second.xdl || passes > 2), 2, 1)
}

func either(condition bool, yes, no int) int {
	if condition {
		return yes
	}
	return no
}

var gfx90aRules = []rule{{
	first: writesVGPR, second: memory, link: across(dgemm, namesResult), need: 2,
	reason: "past an MFMA of doubles, a vector result is not forwarded to a memory instruction",
}}

var gfx942Rules = []rule{
	m0Rule(),
	{
		first: trans, second: valu, need: 1, reason: "a transcendental result is not forwarded to other vector instructions",
		link: func(p pair) bool { return !p.second.kinds.has(trans) && readsResult(p) },
	},
	{first: shiftsResult, second: valu, link: touchesResult, need: 1, reason: "a result that goes into part of a register is not forwarded"},
	{first: writesSGPR, second: readsSGPR, link: readsScalarResultAsData, need: 2, reason: "a vector instruction does not wait for an SGPR that another writes"},
	{
		first: writesSGPR, second: readsSGPR, link: selectsWithResult, need: 2, doubts: []doubt{onlyLLVM},
		reason: "it may not wait for a mask that a vector instruction writes",
	},
	{first: writesVGPR, second: readsLane, link: resultIsSource0, need: 1, reason: "a vector result is not forwarded to a read of one lane"},
	{first: writesEXEC, second: readsLane | selectsLane, link: always, need: 4, reason: "EXEC is not forwarded to an access to one lane"},
	{
		first: wideStore, second: valu, link: overwritesData, need: 2, reason: storeReadsLate, endedBy: awaitsStores,
		vary: func(p pair) int { return either(hasOffsetRegister(p.first), 1, 2) },
	},
}

var gfx950Rules = []rule{
	{first: writesVGPR, second: permlane, link: readsResult, need: 2, reason: "a vector result is not forwarded to a permutation"},
	{first: writesEXEC, second: permlane, link: always, need: 4, reason: "EXEC is not forwarded to a permutation"},
}

// replayRules hold where a page fault makes the hardware issue a whole run of memory instructions again.
var replayRules = []rule{replayRule(vmem), replayRule(smem)}

func replayRule(unit kinds) rule {
	spoils := func(writer instruction, p pair) bool {
		return p.first.names(writer.Dst[0]) || p.second.names(writer.Dst[0])
	}
	return rule{
		first: unit, second: unit, need: horizon, cure: "s_nop 0", endedBy: (valu | salu | smem | memory) &^ unit,
		reason: "with XNACK a page fault issues both again, after they have changed what they read",
		link: func(p pair) bool {
			stores := p.second.Op.Class == isa.Store || p.second.Op.Class == isa.Atomic
			return p.first.Returns() && (stores || spoils(p.first, p) || spoils(p.second, p))
		},
	}
}

func rulesBeforeGFX10(t *target.Target) []rule {
	switch {
	case t.Name == "gfx908":
		return slices.Concat(gfx9Rules, []rule{wideStoreRule, m0Rule(bufferIntoLDS)}, gfx908Rules)
	case t.Family == target.GFX9:
		return slices.Concat(gfx9Rules, []rule{wideStoreRule, m0Rule(bufferIntoLDS)})
	case t.Family == target.GFX90A:
		return slices.Concat(gfx9Rules, []rule{wideStoreRule, m0Rule(bufferIntoLDS)}, cdna{}.rules(), gfx90aRules)
	case isGFX950(t):
		return slices.Concat(gfx9Rules, cdna{fromGFX942: true, fromGFX950: true}.rules(), gfx942Rules, gfx950Rules)
	}
	return slices.Concat(gfx9Rules, cdna{fromGFX942: true}.rules(), gfx942Rules)
}
