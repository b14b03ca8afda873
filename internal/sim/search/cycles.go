package search

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// judgeCycles returns the gravest way in which a complete graph fails to end, or nil. It is undecided if
// there is none for sure, and symmetry hides whether some cycle is fair.
func (p *pass) judgeCycles() (failure *Failure, undecided bool) {
	g := p.graph
	var fairCycle []uint32
	trapped := map[uint32]bool{}
	g.components(anyEdge, func(members []uint32, has func(uint32) bool) {
		if g.markIfTrap(members, has, anyEdge, trapped) || !g.hasCycle(members) {
			return
		}
		if g.permutesWithin(members, has) {
			undecided = undecided || g.isFair(members, has, actorBits)
		} else if g.isFair(members, has, 0) && (fairCycle == nil || members[0] < fairCycle[0]) {
			fairCycle = slices.Clone(members)
		}
	})
	kind := finding.Hang
	if len(trapped) == 0 && g.labels&optional != 0 {
		kind = finding.Stall
		g.components(owedEdge, func(members []uint32, has func(uint32) bool) { g.markIfTrap(members, has, owedEdge, trapped) })
	}
	switch {
	case len(trapped) > 0:
		p.traps = slices.Sorted(maps.Keys(trapped))
		return &Failure{Kind: kind, Run: p.runToAny(func(id uint32) bool { return trapped[id] })}, false
	case fairCycle != nil && p.Knowledge.UsedAwaits():
		p.needsEveryTurn = true
		return nil, false
	case fairCycle != nil:
		return p.livelock(fairCycle), false
	}
	return nil, undecided
}

// markIfTrap marks a component that runs cannot leave, and in which they do not end.
func (g *graph) markIfTrap(members []uint32, has func(uint32) bool, usable func(edge) bool, trapped map[uint32]bool) bool {
	for _, id := range members {
		if g.nodes[id].final || slices.ContainsFunc(g.edgesOf(id), func(e edge) bool { return usable(e) && !has(e.to) }) {
			return false
		}
	}
	trapped[slices.Min(members)] = true
	return true
}

func (g *graph) hasCycle(members []uint32) bool {
	return len(members) > 1 || slices.ContainsFunc(g.edgesOf(members[0]), func(e edge) bool { return e.to == members[0] })
}

func (g *graph) permutesWithin(members []uint32, has func(uint32) bool) bool {
	return g.labels&permuting != 0 && slices.ContainsFunc(members, func(id uint32) bool {
		return slices.ContainsFunc(g.edgesOf(id), func(e edge) bool { return e.label&permuting != 0 && has(e.to) })
	})
}

// isFair reports whether a run can stay in a component and serve every request that is owed there.
// A request stays enabled until it is served, so one that always leads out is starved by every cycle inside.
func (g *graph) isFair(members []uint32, has func(uint32) bool, ignored label) bool {
	var served, owed []label
	for _, id := range members {
		for _, e := range g.edgesOf(id) {
			request := e.label &^ (labelFlags | ignored)
			if has(e.to) && !slices.Contains(served, request) {
				served = append(served, request)
			}
			if owedEdge(e) && !slices.Contains(owed, request) {
				owed = append(owed, request)
			}
		}
	}
	return !slices.ContainsFunc(owed, func(request label) bool { return !slices.Contains(served, request) })
}

// livelock builds a cycle that serves every request of a fair component.
func (p *pass) livelock(members []uint32) *Failure {
	g := p.graph
	inside := map[uint32]bool{}
	unserved := map[label]bool{}
	for _, id := range members {
		inside[id] = true
	}
	staysInside := func(e edge) bool { return inside[e.to] }
	for _, id := range members {
		for _, e := range g.edgesOf(id) {
			if staysInside(e) {
				unserved[e.label&^labelFlags] = true
			}
		}
	}
	servesNew := func(e edge) bool { return staysInside(e) && unserved[e.label&^labelFlags] }

	var at uint32
	var path []edge
	follow := func(edges ...edge) {
		for _, e := range edges {
			if inside[at] {
				delete(unserved, e.label&^labelFlags)
			}
			at, path = e.to, append(path, e)
		}
	}
	goTo := func(usable func(edge) bool, arrived func(uint32) bool) {
		edges, _ := g.shortestPath(at, usable, arrived)
		follow(edges...)
	}
	goTo(anyEdge, func(id uint32) bool { return inside[id] })
	entry, lead := at, len(path)
	for len(unserved) > 0 {
		goTo(staysInside, func(id uint32) bool { return slices.ContainsFunc(g.edgesOf(id), servesNew) })
		if i := slices.IndexFunc(g.edgesOf(at), servesNew); i >= 0 {
			follow(g.edgesOf(at)[i])
		}
	}
	goTo(staysInside, func(id uint32) bool { return id == entry })
	return &Failure{Kind: finding.Livelock, Run: p.runAlong(path), Cycle: len(path) - lead}
}
