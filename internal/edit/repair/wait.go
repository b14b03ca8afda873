package repair

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// addWait puts an instruction between two operations, for the failing target's family only.
func (e *editor) addWait(earlier, later chain, instruction string, scope access.Scope) (ways []way) {
	lines := []string{"#if " + familyTest(e.object.Target), fmt.Sprintf(`asm volatile("%s" ::: "memory");`, instruction), "#endif"}
	var points []point
	for _, at := range e.likeliestFirst(earlier) {
		if after := pointsAfter(at); len(after) > 0 && !later.holds(at.statement) {
			points = append(points, after[0])
		}
	}
	for _, at := range e.likeliestFirst(later) {
		if before := pointsBefore(at); len(before) > 0 && !earlier.holds(at.statement) {
			points = append(points, before[0])
		}
	}
	for _, p := range points {
		ways = append(ways, p.insert(e.source, lines...)...)
	}
	// A release that is one operation has no room for the wait, so a fence goes before both.
	for _, at := range e.likeliestFirst(later) {
		if before := pointsBefore(at); len(before) > 0 && earlier.holds(at.statement) {
			ways = append(ways, before[0].insert(e.source, slices.Insert(slices.Clone(lines), 1, e.fences(at.Token, codeobj.Release, scope)[0])...)...)
		}
	}
	return ways
}

// familyTest is the condition under which clang compiles for a target's kin, which share its counters.
func familyTest(t *target.Target) string {
	switch {
	case t.Family >= target.GFX12:
		return "defined(__GFX12__)"
	case t.Family >= target.GFX10:
		return "defined(__GFX10__) || defined(__GFX11__)"
	}
	return "defined(__GFX9__)"
}
