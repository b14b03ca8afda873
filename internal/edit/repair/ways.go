package repair

import (
	"path/filepath"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// way is the edits that carry out a remedy, or several.
type way []edit

// editor finds the ways to answer one failure.
type editor struct {
	*source
	object *codeobj.Object // the code that failed
	note   func(what, result string)
}

// ways lists the edits for a remedy, cheapest first.
func (e *editor) ways(r finding.Remedy) (ways []way, isEdit bool) {
	at, other, scope := e.chain(r.At), e.chain(r.Other), scopeNamed(r.Scope)
	switch r.Action {
	case finding.AddBarrier:
		return e.addBarrier(other, at, r.Other.What != "load"), true
	case finding.Initialise:
		return e.awaitWriter(at), r.Scope != ""
	case finding.AddWaveBarrier:
		return e.addWaveBarriers(at), true
	case finding.FenceBarrier:
		return e.fenceBarrier(at), true
	case finding.ReleaseBeforeBarrier:
		return e.fenceBefore(at, nil, codeobj.Release, scope), true
	case finding.AddFence:
		return e.addFullFence(other, at, scope), true
	case finding.MakeRelease:
		return e.strengthen(r.At, other, codeobj.Release, scope), true
	case finding.MakeAcquire:
		return e.strengthen(r.At, other, codeobj.Acquire, scope), true
	case finding.MakeAcquireRelease:
		return e.strengthen(r.At, other, codeobj.AcqRel, scope), true
	case finding.WidenScope:
		return e.widen(at, scope), true
	case finding.MakeAtomic:
		return slices.Concat(e.makeAtomic(at, codeobj.Relaxed, scope), e.widen(at, scope)), true
	case finding.MakeVolatile:
		return e.makeVolatile(at), true
	case finding.UpdateAtomically:
		return e.updateAtomically(at, scope), true
	case finding.KeepAwaitedValue:
		return e.resetFirst(at, other, scope), true
	case finding.WaitInSameAsm, finding.AddPadding:
		return e.addInstructions(r), true
	case finding.AddWait:
		if toolchain.LanguageOf(r.At.File) == toolchain.Assembly {
			return e.addInstructions(r), true
		}
		return e.addWait(other, at, r.Subject, scope), true
	}
	return nil, false
}

// mostWays bounds the edits that are tried for one failure.
const mostWays = 8

// answer lists the ways to carry out all of a failure's remedies that are edits, cheapest first.
func (e *editor) answer(remedies []finding.Remedy) []way {
	var all []way
	for _, r := range remedies {
		ways, isEdit := e.ways(r)
		if reason := e.obstacle(r, len(ways) > 0); isEdit && reason != "" {
			e.note(e.draft.remediesAsWritten(r)[0].String(), reason)
		}
		if r.Action == finding.MakeRelease || r.Action == finding.MakeAcquire {
			ways = serving(r.Action, ways)
		}
		if !isEdit {
			continue
		}
		if all == nil {
			all = ways
		} else if ways != nil {
			all = together(all, ways)
		}
	}
	return all[:min(len(all), mostWays)]
}

func serving(action finding.Action, ways []way) []way {
	for _, w := range ways {
		for i := range w {
			w[i].serves = action
		}
	}
	return ways
}

// obstacle says what keeps a remedy from being carried out in its own place, if anything does.
func (e *editor) obstacle(r finding.Remedy, hasWays bool) string {
	isBarrier := r.Action == finding.AddBarrier || r.Action == finding.Initialise
	switch f := e.open(r.At.File); {
	case f == nil:
		return "its source is not here"
	case !f.editable:
		return filepath.Clean(f.path) + " is not among the paths that may change"
	case hasWays:
		return ""
	case slices.ContainsFunc(e.chain(r.At), func(s site) bool { return isAsserted(s.Token) }) && !isBarrier:
		return "it lies in an assertion, which is left as it is"
	case isBarrier:
		return "no place for the barrier is sure to be reached by every thread of the workgroup"
	}
	return "the code there has no form that can be edited safely"
}

// together takes a way of each list, the earliest of both first.
func together(first, second []way) (both []way) {
	for sum := range len(first) + len(second) - 1 {
		for i := max(0, sum-len(second)+1); i <= min(sum, len(first)-1); i++ {
			if w, ok := first[i].and(second[sum-i]); ok {
				both = append(both, w)
			}
		}
	}
	return both
}

// and joins two ways, unless they change the same text differently.
func (w way) and(other way) (way, bool) {
	both := slices.Clone(w)
	for _, e := range other {
		if i := slices.IndexFunc(w, func(own edit) bool { return own.file == e.file && own.Edit == e.Edit }); i >= 0 {
			both[i].serves = ""
			continue
		}
		if slices.ContainsFunc(w, e.overlaps) {
			return nil, false
		}
		both = append(both, e)
	}
	return both, true
}
