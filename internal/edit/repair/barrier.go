package repair

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

const syncThreads = "__syncthreads();"

// addBarrier lists the points between two accesses that every thread reaches, those in the fewest loops first.
// Beside the write, one barrier serves every read.
func (e *editor) addBarrier(earlier, later chain, earlierWrites bool) (ways []way) {
	type candidate struct {
		point
		cost int
	}
	var candidates []candidate
	consider := func(c, other chain, around func(site) []point) {
		loops := 0
		for i, at := range c {
			for _, p := range around(at) {
				if e.mayChange(p.First()) && e.allThreadsReach(p) {
					candidates = append(candidates, candidate{p, loops + p.loops() + detour(p, at, other, i)})
				}
			}
			if !at.statement.IsBody() {
				loops += point{at.statement, false}.loops()
			}
		}
	}
	if earlierWrites {
		consider(earlier, later, pointsAfter)
	}
	if consider(later, earlier, pointsBefore); !earlierWrites {
		consider(earlier, later, pointsAfter)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.cost - b.cost })
	splits := e.split(earlier, later)
	var unlikely []way
	for _, c := range candidates {
		inserted := c.insert(e.source, e.barrierIn(c.Statement))
		// Around both accesses, a barrier only parts the turns of a loop, which may have one for that.
		if c.cost >= outsideBoth || splits != nil && earlier.holds(c.Statement) && later.holds(c.Statement) && e.turnsAreParted(c.Statement) {
			unlikely = append(unlikely, inserted...)
		} else {
			ways = append(ways, inserted...)
		}
	}
	first := min(len(ways), 1)
	return slices.Concat(ways[:first], splits, ways[first:], unlikely)
}

// awaitWriter is for LDS that is read unwritten, which another wave may write too late. If none does, no barrier helps,
// so only the best place in the reader's function and that in its caller are tried.
func (e *editor) awaitWriter(read chain) (ways []way) {
	for i := len(read) - 1; i >= max(len(read)-2, 0); i-- {
		here := e.addBarrier(nil, read[i:i+1], false)
		ways = append(ways, here[:min(len(here), 1)]...)
	}
	return ways
}

// turnsAreParted reports whether the innermost loop around a statement holds a barrier.
func (e *editor) turnsAreParted(s *cxx.Statement) bool {
	for loop := range s.Parent.Outwards() {
		if loop.Kind == cxx.Loop {
			return e.holdsBarrier(loop)
		}
	}
	return false
}

// The detours of a point.
const outsideBoth, inCallee = 100, 1

// detour is 0 for a point that lies between the two accesses in their own function, and else how much less likely it is to.
func detour(p point, at site, other chain, depth int) int {
	// Beside the statement that holds both accesses, only a loop around it brings control back to them.
	if other.holds(p.Statement) && p.Holds(at.Token) {
		if p.Kind == cxx.Loop || p.loops() == 0 {
			return outsideBoth
		}
		return 0
	}
	if depth >= len(other) || at.Definition() != other[depth].Definition() {
		return inCallee
	}
	// An access that the text has on the far side of the other meets it by way of a loop, which the point must be in.
	if isEarlier := p.after || !p.Holds(at.Token); isEarlier != at.Precedes(other[depth].Token) && !sharesLoop(p, other) {
		return outsideBoth
	}
	return 0
}

func sharesLoop(p point, other chain) bool {
	for s := range p.Parent.Outwards() {
		if s.Kind == cxx.Loop && other.holds(s) {
			return true
		}
	}
	return false
}

// barrierIn spells a barrier as the nearest one in the file is spelled, if that can stand here.
func (e *editor) barrierIn(near *cxx.Statement) string {
	best, least := syncThreads, len(near.File.Text)
	function := near.First().Definition()
	for t := range near.File.All().Tokens() {
		_, name, opener, ok := t.Call()
		if !ok || name != t || opener.Inside().Len() > 0 || !e.isBarrier(t) || isBareBarrier(t) || !e.onlySynchronises(t, 0) {
			continue
		}
		s := e.statement(t)
		if s == nil || s.Kind != cxx.Simple || s.Last() != opener.Next().Next() || !e.isCallable(s, near) {
			continue
		}
		distance := max(t.Line()-near.First().Line(), near.First().Line()-t.Line())
		if distance < least && !slices.Contains(e.declarations(t, cxx.Function), function) {
			best, least = s.Source(), distance
		}
	}
	// A library that has a barrier of its own uses no other.
	if own := "sync_group"; best == syncThreads && !writes(near.File, "__syncthreads") && len(e.Callables(near.File, own)) > 0 && function.Name.Text() != own {
		return own + "();"
	}
	return best
}

// isCallable reports whether the names of a statement mean the same at another.
func (e *editor) isCallable(s, at *cxx.Statement) bool {
	for t := range s.Tokens() {
		for _, d := range e.declarations(t, cxx.Variable, cxx.Parameter, cxx.MacroParameter) {
			if d.Local() && (s.First().Definition() != at.First().Definition() || at.First().Precedes(d.Name)) {
				return false
			}
		}
	}
	return !s.Has("=", "return")
}

// fenceBarrier adds the fence that a barrier lacks, or else replaces the barrier.
func (e *editor) fenceBarrier(c chain) (ways []way) {
	for i, at := range slices.Backward(c) {
		s := at.statement
		_, name, _, isCall := at.Call()
		switch {
		case s.Kind != cxx.Simple || s.First() != at.Token:
		case isBareBarrier(at.Token) && i > 0 && e.hasFences(s):
			ways = append(ways, e.completeFences(s)...)
		case isBareBarrier(at.Token):
			ways = slices.Concat(ways, e.completeFences(s), e.replaceStatement(s, syncThreads))
		case isCall && e.onlySynchronises(name, 0) && !name.Is("__syncthreads"):
			ways = append(ways, e.replaceStatement(s, syncThreads)...)
		}
	}
	return ways
}

// replaceStatement allows for the last statement of a macro, which has no semicolon.
func (e *editor) replaceStatement(s *cxx.Statement, text string) []way {
	if !s.Last().Is(";") {
		text = strings.TrimSuffix(text, ";")
	}
	return e.replace(s.Span, text)
}

func (e *editor) hasFences(barrier *cxx.Statement) bool {
	_, before := fenceBeside(point{barrier, false})
	_, after := fenceBeside(point{barrier, true})
	return before || after
}

func fenceBeside(p point) (site, bool) {
	if next := p.neighbours(p.after, 1); len(next) > 0 {
		return fenceIn(next[0])
	}
	return site{}, false
}

// completeFences is for a barrier that the user has fenced by hand, on one side or too weakly.
func (e *editor) completeFences(barrier *cxx.Statement) (ways []way) {
	if !e.hasFences(barrier) {
		return nil
	}
	for _, p := range []point{{barrier, false}, {barrier, true}} {
		order := codeobj.Release
		if p.after {
			order = codeobj.Acquire
		}
		if fence, ok := fenceBeside(p); ok {
			ways = append(ways, e.mendFence(fence.statement, order, access.Workgroup)...)
		} else {
			ways = append(ways, e.fenceAt([]point{p}, order, access.Workgroup)...)
		}
	}
	return ways
}

// addWaveBarriers keeps the compiler from moving an access across those of other lanes.
func (e *editor) addWaveBarriers(c chain) (ways []way) {
	for _, at := range e.likeliestFirst(c) {
		barrier := []string{"__builtin_amdgcn_wave_barrier();"}
		if e.isCUDA || writes(at.File, "__syncwarp") {
			barrier = []string{"__syncwarp();"}
		}
		// A lane that waits at __syncwarp waits for the whole warp, so it too must be reached by all.
		for _, p := range pointsBefore(at) {
			if e.allThreadsReach(p) {
				ways = append(ways, e.surround(p.Statement, barrier, barrier)...)
				break
			}
		}
	}
	return ways
}
