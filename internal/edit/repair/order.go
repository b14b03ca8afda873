package repair

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// strengthen makes an access a release or an acquire towards another: by its own order, or else by a fence.
func (e *editor) strengthen(place finding.Place, other chain, order codeobj.Order, scope access.Scope) []way {
	at := e.chain(place)
	if e.isPlain(place) {
		if ways := e.makeAtomic(at, order, scope); ways != nil {
			return ways
		}
	}
	whole := at
	at, raised := e.raiseOutermost(at, order)
	return append(e.keepOrder(at, whole[len(at):], other, order, scope), e.addOrder(at, other, raised, order, scope)...)
}

// keepOrder is for a call that passes the order already. What loses it is mended once, for all callers: in the order's
// definition, in the function that is given it, or else beside the call.
func (e *editor) keepOrder(outer, inner, other chain, order codeobj.Order, scope access.Scope) []way {
	if len(outer) == 0 || !e.passesOrder(outer[len(outer)-1].Token, order) || order == codeobj.AcqRel {
		return e.mendEnumerators(outer)
	}
	likeliestFence := func(at chain, spellings int) []way {
		fences := e.fenceBefore(at, other, order, scope)
		if order == codeobj.Acquire {
			fences = e.fenceAfter(at, other, order, scope)
		}
		fences = slices.DeleteFunc(slices.Clone(fences), func(w way) bool { return w[0].Start != fences[0][0].Start })
		return fences[:min(len(fences), spellings)]
	}
	ways := slices.Concat(e.mendEnumerators(outer), e.mendFences(outer, order == codeobj.Acquire, order, scope))
	if len(inner) > 0 && parameterAt(inner[0].Token, "order") != "" {
		ways = append(ways, likeliestFence(inner[:1], 1)...) // which takes its order from that parameter
	}
	return append(ways, likeliestFence(outer[len(outer)-1:], 2)...)
}

func (e *editor) addOrder(at, other chain, raised []way, order codeobj.Order, scope access.Scope) []way {
	switch order {
	case codeobj.Release:
		return slices.Concat(e.mendFences(at, false, order, scope), raised, e.fenceBefore(at, other, order, scope))
	case codeobj.Acquire:
		mended, fenced := e.mendFences(at, true, order, scope), e.fenceAfter(at, other, order, scope)
		if len(at) > 0 && spinAround(at[len(at)-1], other, e.source) != nil && len(fenced) > 0 {
			return slices.Concat(mended, fenced[:1], raised, fenced[1:]) // which empties the caches once, and not at each turn
		}
		return slices.Concat(mended, raised, fenced)
	}
	return slices.Concat(raised, e.fenceAround(at, scope))
}

// isPlain reports whether the source makes an access neither atomic nor volatile.
func (e *editor) isPlain(place finding.Place) bool {
	origin := e.object.Origin(place.Address)
	return origin != nil && origin.Order == codeobj.NotAtomic && !origin.Volatile
}

// raiseOutermost strengthens the order where it enters a chain. The calls within serve every order, so it drops them.
func (e *editor) raiseOutermost(c chain, order codeobj.Order) (outer chain, ways []way) {
	for i, at := range c {
		if ways, takesOrder := e.raiseOrder(at.Token, order); takesOrder {
			return c[:i+1], ways
		}
	}
	return c, nil
}

// mendFences strengthens or widens a fence that stands before or after an access, and is too weak for it.
func (e *editor) mendFences(c chain, after bool, order codeobj.Order, scope access.Scope) (ways []way) {
	const nearby = 3 // statements
	for _, at := range slices.Backward(c) {
		points := pointsBefore(at)
		if after {
			points = pointsAfter(at)
		}
		for _, p := range points {
			for _, s := range p.neighbours(after, nearby) {
				ways = append(ways, e.mendFence(s, order, scope)...)
			}
		}
	}
	return ways
}

// neighbours returns some statements from a point onwards, or back from it, nearest first.
func (p point) neighbours(onwards bool, most int) []*cxx.Statement {
	if p.Parent == nil || p.Parent.Kind != cxx.Block {
		return nil
	}
	i := slices.Index(p.Parent.Children, p.Statement)
	if p.after {
		i++
	}
	if onwards {
		return p.Parent.Children[i:min(i+most, len(p.Parent.Children))]
	}
	before := slices.Clone(p.Parent.Children[max(i-most, 0):i])
	slices.Reverse(before)
	return before
}

// fenceIn returns the call of a statement that is a fence, or a fence under a condition.
func fenceIn(s *cxx.Statement) (site, bool) {
	if s.Kind == cxx.If && len(s.Children) == 1 {
		s = s.Children[0]
	}
	whole, name, _, ok := s.First().Call()
	return site{s.First(), s}, ok && s.Kind == cxx.Simple && whole.Last().Next() == s.Last() && strings.Contains(name.Text(), "fence")
}

func (e *editor) mendFence(s *cxx.Statement, order codeobj.Order, scope access.Scope) []way {
	fence, ok := fenceIn(s)
	if !ok {
		return nil
	}
	raised, _ := e.raiseOrder(fence.Token, order)
	whole, _, _, _ := fence.Call()
	widened := e.widenAll(whole, scope)
	// A fence that is too narrow and of the other kind has its own purpose.
	if raised != nil && widened != nil {
		return nil
	}
	if orders := e.constantsIn(whole, orderFamilies); raised != nil && len(orders) > 0 && orders[0].value != int(codeobj.Relaxed) && order != codeobj.SeqCst {
		return nil
	}
	return slices.Concat(raised, widened)
}

// spinAround returns the innermost loop around a site that holds neither the other access nor a barrier.
func spinAround(at site, other chain, s *source) *cxx.Statement {
	for loop := range at.statement.Outwards() {
		if other.holds(loop) || s.holdsBarrier(loop) {
			break
		}
		if loop.Kind == cxx.Loop && canHaveNeighbours(loop) {
			return loop
		}
	}
	return nil
}

// fenceBefore puts a fence after an earlier access and before a later one, outside a loop where it can.
func (e *editor) fenceBefore(c, earlier chain, order codeobj.Order, scope access.Scope) []way {
	var points []point
	for _, at := range e.likeliestFirst(c) {
		if loop := spinAround(at, earlier, e.source); loop != nil && earlier != nil {
			points = append(points, point{loop, false})
		}
		if before := pointsBefore(at); len(before) > 0 {
			points = append(points, before[0])
		}
	}
	return e.fenceAt(points, order, scope)
}

// fenceAfter puts a fence after an earlier access and before a later one, outside a loop where it can.
func (e *editor) fenceAfter(c, later chain, order codeobj.Order, scope access.Scope) []way {
	var points []point
	for _, at := range e.likeliestFirst(c) {
		if loop := spinAround(at, later, e.source); loop != nil {
			points = append(points, point{loop, true})
		}
		after := pointsAfter(at)
		// Of the branches that the access decides, only the one that leads to the later access needs the fence.
		branch := slices.IndexFunc(after, func(p point) bool {
			return !p.after && (later.holds(p.Statement) || p.Parent != at.statement && later.holds(p.Parent))
		})
		if next := slices.IndexFunc(after, func(p point) bool { return p.after }); branch >= 0 {
			points = append(points, after[branch])
		} else if next >= 0 {
			points = append(points, after[next])
		}
	}
	return e.fenceAt(points, order, scope)
}

// fenceAt tries every point in the likeliest spelling before any in another.
func (e *editor) fenceAt(points []point, order codeobj.Order, scope access.Scope) (ways []way) {
	var others []way
	for _, p := range points {
		spellings := e.fences(p.First(), order, scope)
		ways = append(ways, p.insert(e.source, spellings[0])...)
		for _, fence := range spellings[1:] {
			others = append(others, p.insert(e.source, fence)...)
		}
	}
	return append(ways, others...)
}

func (e *editor) fenceAround(c chain, scope access.Scope) (ways []way) {
	for _, at := range e.likeliestFirst(c) {
		if s := at.statement; s.Kind == cxx.Simple && !isJump(s) && s.Parent.Kind != cxx.Block {
			ways = append(ways, e.surround(s, e.fences(at.Token, codeobj.Release, scope)[:1], e.fences(at.Token, codeobj.Acquire, scope)[:1])...)
		} else {
			release, acquire := e.fenceBefore(chain{at}, nil, codeobj.Release, scope), e.fenceAfter(chain{at}, nil, codeobj.Acquire, scope)
			ways = append(ways, together(serving(finding.MakeRelease, release), serving(finding.MakeAcquire, acquire))...)
		}
	}
	return ways
}

// addFullFence keeps a store before a load of another variable.
func (e *editor) addFullFence(store, load chain, scope access.Scope) []way {
	store, storeRaised := e.raiseOutermost(store, codeobj.SeqCst)
	load, loadRaised := e.raiseOutermost(load, codeobj.SeqCst)
	mended := slices.Concat(e.mendFences(load, false, codeobj.SeqCst, scope), e.mendFences(store, true, codeobj.SeqCst, scope))
	// Orders do it only if both accesses have the strongest.
	var raised []way
	if (storeRaised == nil) != (loadRaised == nil) && e.isSeqCst(store) != e.isSeqCst(load) {
		raised = slices.Concat(storeRaised, loadRaised)
	}
	return slices.Concat(e.mendEnumerators(store), e.mendEnumerators(load), mended, raised, e.fenceBefore(load, store, codeobj.SeqCst, scope), e.fenceAfter(store, load, codeobj.SeqCst, scope))
}

func (e *editor) isSeqCst(c chain) bool {
	return len(c) > 0 && e.passesOrder(c[len(c)-1].Token, codeobj.SeqCst)
}
