package waitstate

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// From gfx10 on the hardware waits for registers, and s_nop cures nothing. What is left are the exceptions.

var permlaneRule = rule{
	first: writesEXEC, second: permlane, link: always, need: horizon, endedBy: activeVALU, cure: "v_mov_b32 v0, v0",
	reason: "a permutation can miss the EXEC of the vector instruction before it",
}

var gfx101xRules = []rule{
	{
		first: memory, second: saluWrites, link: overwritesScalarSource, need: horizon, endedBy: valu | awaitsMemorySources,
		cure: "s_waitcnt_depctr 0xffe3", reason: "a memory instruction may not have read its SGPRs yet",
	},
	{
		first: smem, second: writesSGPR, link: overwritesScalarSource, need: horizon, endedBy: scalarALU | awaitsScalarLoads,
		cure: "s_mov_b32 null, 0", reason: "a scalar load may not have read its SGPRs yet",
	},
	{
		first: memory | saluReadsEXEC, second: writesEXEC, link: always, need: horizon, endedBy: writesSGPR | awaitsSALUWrites,
		cure: "s_waitcnt_depctr 0xfffe", reason: "the first may not have read EXEC yet",
	},
}

var gfx110xRules = []rule{{
	first: trans, second: valu, link: readsBitsOfResult, need: 6, unit: vectorInstructions, endedBy: memory | awaitsVGPRWrites | laterTrans,
	cure: "s_waitcnt_depctr 0xfff", reason: "a transcendental result is not forwarded in time",
}}

var wmmaRule = rule{first: wmma, second: wmma, link: multipliesResult, need: 1, unit: vectorInstructions, reason: resultIsLate}

// On gfx120x a vector instruction leaves a copy of each pair of SGPRs that it reads, and a write takes time to reach that.
const (
	copyIsStale    = "an earlier vector instruction has left a copy of that SGPR, which the write has not reached"
	copyCatchesUp  = 10
	flushesTheCopy = buffer | smem
)

var gfx120xRules = []rule{
	{
		first: saluRewrites, second: readsSGPR | saluReads, need: copyCatchesUp,
		link:    func(p pair) bool { return readsScalarResult(p) && !passesVCCOn(p) },
		endedBy: flushesTheCopy | awaitsSALUWrites, supersededBy: writesSGPR, cure: "s_wait_alu 0xfffe", reason: copyIsStale,
	},
	{
		first: valuRewrites, second: readsSGPR, link: func(p pair) bool { return writesVCC(p) && readsScalarResult(p) }, need: copyCatchesUp,
		endedBy: flushesTheCopy | saluReads | awaitsVCCWrites, supersededBy: saluWrites, cure: "s_wait_alu 0xfffd", reason: copyIsStale,
	},
	{
		first: valuRewrites, second: readsSGPR, link: func(p pair) bool { return !writesVCC(p) && readsScalarResult(p) }, need: copyCatchesUp,
		endedBy: flushesTheCopy | saluReads | awaitsSGPRWrites, cure: "s_wait_alu 0xf1ff", reason: copyIsStale,
	},
}

// passesVCCOn reports whether VCC goes from one scalar instruction to another. LLVM does not always wait for that.
func passesVCCOn(p pair) bool { return writesVCC(p) && p.second.kinds.has(salu) }

// On gfx125x vector instructions run beside a transcendental or a product.
var gfx125xRules = []rule{
	{
		first: wmma, second: wmma, need: 17, unit: vectorInstructions, reason: resultIsLate, supersededBy: wmma,
		link: func(p pair) bool { return p.first.xdl && p.second.xdl && multipliesResult(p) },
		vary: func(p pair) int { return slotsBeside(p) + 1 },
	},
	{
		first: wmma, second: plainVALU, need: 16, vary: slotsBeside, unit: vectorInstructions, reason: resultIsLate, supersededBy: wmma,
		link: func(p pair) bool { return p.first.xdl && touchesResult(p) },
	},
	{
		first: wmma, second: plainVALU, need: 16, vary: slotsBeside, unit: vectorInstructions, reason: "the matrix unit is still reading its factors",
		link: func(p pair) bool { return p.first.xdl && overwritesFactor(p) },
	},
}

// slotsBeside is how many vector instructions can run while a product does.
func slotsBeside(p pair) int { return int(p.first.slots) }

var gfx1250Rules = []rule{{
	first: trans, second: valu, need: 1, unit: vectorInstructions, reason: "the two run side by side",
	link: func(p pair) bool {
		return !p.second.kinds.has(trans) && (readsBitsOfResult(p) || isVector(p.second.Dst[0]) && p.second.Dst[0].Overlaps(p.first.Src[0]))
	},
}}

func rulesFromGFX10(t *target.Target) []rule {
	includes := func(prefix string) bool {
		return slices.ContainsFunc(t.GPUs(), func(gpu *target.Target) bool { return strings.HasPrefix(gpu.Name, prefix) })
	}
	switch {
	case includes("gfx101"):
		return append([]rule{permlaneRule}, gfx101xRules...)
	case t.Family == target.GFX10:
		return nil
	case includes("gfx110"):
		return append([]rule{permlaneRule, wmmaRule}, gfx110xRules...)
	case t.Family == target.GFX11:
		return []rule{permlaneRule, wmmaRule}
	case t.Family == target.GFX12:
		return append([]rule{permlaneRule, wmmaRule}, gfx120xRules...)
	}
	return slices.Concat([]rule{permlaneRule, wmmaRule}, gfx125xRules, gfx1250Rules)
}
