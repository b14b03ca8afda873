package syncdiff

import "slices"

// orders is how each build orders the groups.
type orders struct {
	*comparison
	of [2]order
	// numFences counts the sites of each kind of fence, and numAccesses those of the writes and synchronising reads.
	numFences       [2][numFences]int
	numAccesses     [2]int
	fencesHaveLines bool
	facts           []groupFacts
}

type groupFacts struct {
	*step // any of the group
	lines []group
	sites [2]int
	// synchronising is set for barriers, and if any access of the group is more than plain.
	synchronising bool
	// movable is set for plain loads from memory that the function does not write. A compiler may know that to
	// be constant, and move them across any fence.
	movable bool
}

func (c *comparison) findOrders() *orders {
	o := &orders{comparison: c, fencesHaveLines: true}
	for i, g := range c.graphs {
		o.fencesHaveLines = o.fencesHaveLines && !slices.ContainsFunc(g.steps, func(s *step) bool { return s.fences() != 0 && s.line == 0 })
		for f := range numFences {
			o.numFences[i][f] = numSites(g.steps, func(s *step) bool { return s.fences().has(f) })
		}
	}
	if o.numFences == [2][numFences]int{} {
		return o
	}
	// The groups that matter least are the ones to share a bit.
	slices.SortStableFunc(c.groups, func(a, b group) int { return importance(b) - importance(a) })
	written := map[string]bool{}
	for _, g := range c.groups {
		if s := g.any(); s.kind.writes() && s.object != "" {
			written[s.object] = true
		}
	}
	for _, g := range c.groups {
		facts := groupFacts{step: g.any(), lines: g.byLine(), synchronising: g.any().kind == barrier || g.has((*step).synchronises)}
		facts.sites = [2]int{numSites(g[oldSide], anyStep), numSites(g[newSide], anyStep)}
		facts.movable = facts.kind == load && !written[facts.object] && !facts.synchronising
		if facts.kind.writes() || facts.kind == load && facts.synchronising {
			o.numAccesses = [2]int{o.numAccesses[oldSide] + facts.sites[oldSide], o.numAccesses[newSide] + facts.sites[newSide]}
		}
		o.facts = append(o.facts, facts)
	}
	for i, g := range c.graphs {
		o.of[i] = findOrder(g, c.groups, side(i), o.steady)
	}
	return o
}

func importance(g group) int {
	switch k := g.any().kind; {
	case !k.isAccess(), g.has((*step).synchronises):
		return 2
	case k.writes():
		return 1
	}
	return 0
}

func (c *comparison) isSteady() bool {
	groupOf := map[*step]int{}
	for k, g := range c.groups {
		for _, s := range slices.Concat(g[:]...) {
			groupOf[s] = k
		}
	}
	accesses := func(b block) (groups []int) {
		for k := range b.steps {
			if s := &b.steps[k]; s.kind.isAccess() && !s.is(scalar) {
				groups = append(groups, groupOf[s])
			}
		}
		return groups
	}
	return slices.EqualFunc(c.graphs[oldSide].blocks, c.graphs[newSide].blocks, func(a, b block) bool {
		return slices.Equal(a.next, b.next) && slices.Equal(accesses(a), accesses(b))
	})
}

// The groups that stand for the ends of the function.
const (
	entry = -1
	exit  = -2
)

// edge is an order that a fence may give to a group and to some later steps of another.
type edge struct {
	fence        fence
	source, sink int
	steps        group // of the sink
}

// lostEdges returns the orders that a fence gives on the strong side and not on the weak.
func (o *orders) lostEdges(f fence) (lost []edge) {
	if o.numFences[o.strong][f] == 0 {
		return nil
	}
	try := func(sink int, steps group) {
		sinks := o.sinksOf(steps)
		for source := entry; source < min(len(o.facts), maxSources-1); source++ {
			if e := (edge{f, source, sink, steps}); o.matters(e) && o.isLost(e, sinks) {
				lost = append(lost, e)
			}
		}
	}
	for sink, facts := range o.facts {
		for _, steps := range facts.lines {
			if f == waits {
				steps = o.mayHaveLostWait(steps)
			}
			if len(steps[o.strong]) > 0 || f != waits {
				try(sink, steps)
			}
		}
	}
	try(exit, group{{nil}, {nil}})
	return lost
}

// mayHaveLostWait narrows a group to the accesses that a wait stood right before, and those that may be copies of
// them. A wait orders all else that follows it by chance.
func (o *orders) mayHaveLostWait(g group) group {
	followsWait := edge{fence: waits}.standsNextTo
	if !slices.ContainsFunc(g[o.strong], followsWait) {
		return group{}
	}
	for i := range g {
		g[i] = filter(g[i], func(s *step) bool { return !s.is(scalar) })
	}
	if o.steady && len(g[oldSide]) == len(g[newSide]) {
		var kept group
		for k, s := range g[o.strong] {
			if followsWait(s) {
				kept[o.strong], kept[o.weak] = append(kept[o.strong], s), append(kept[o.weak], g[o.weak][k])
			}
		}
		return kept
	}
	had := map[uint64]bool{}
	for _, s := range g[o.strong] {
		had[s.position] = had[s.position] || followsWait(s)
	}
	inWeak := map[uint64]bool{}
	for _, s := range g[o.weak] {
		inWeak[s.position] = true
	}
	for i := range g {
		g[i] = filter(g[i], func(s *step) bool {
			hadWait, inStrong := had[s.position]
			neverHad := s.line != 0 && inStrong && inWeak[s.position] && !hadWait
			return !neverHad && (s.kind != load || s.is(marked))
		})
	}
	return g
}

func (o *orders) sinksOf(steps group) (sinks [2][]*sink) {
	for i := range steps {
		seen := map[*sink]bool{nil: true}
		for _, s := range steps[i] {
			if k := o.of[i][s]; !seen[k] {
				seen[k], sinks[i] = true, append(sinks[i], k)
			}
		}
	}
	return sinks
}

// matters reports whether a fence does anything for the two ends of an edge.
func (o *orders) matters(e edge) bool {
	if e.source == entry {
		return writeBacks.has(e.fence) && e.sink != exit && o.facts[e.sink].kind.writes()
	}
	from := &o.facts[e.source]
	if invalidations.has(e.fence) {
		return from.synchronising && from.kind != store && (e.sink == exit || o.facts[e.sink].kind == load && !o.facts[e.sink].is(inLDS))
	}
	if e.sink == exit {
		return false
	}
	switch to := &o.facts[e.sink]; {
	case writeBacks.has(e.fence):
		return from.kind.writes() && !from.is(inLDS) && to.kind.writes()
	case e.fence == waits:
		return from.kind != barrier && to.kind != writeBack && (from.kind.writes() || to.kind != load)
	default:
		return from.kind.isAccess() && to.kind.isAccess() && (from.kind.writes() || to.kind.writes())
	}
}

// tally counts sites by how they follow a group.
type tally struct{ sites, ordered, exposed, fenced, always, seen, issued int }

func newTally(sinks []*sink, f fence, group int) tally {
	t, source := tally{sites: len(sinks)}, sourceOf(group)
	count := func(n *int, set sources) {
		if set&source != 0 {
			*n++
		}
	}
	for _, k := range sinks {
		count(&t.ordered, k.ordered[f])
		count(&t.exposed, k.exposed[f])
		count(&t.fenced, k.fenced[f])
		count(&t.always, k.always)
		count(&t.seen, k.seen)
		count(&t.issued, k.issued)
	}
	return t
}

// isLost wants two signs of a loss. Compilers add and remove paths that no lane takes, and exchange the plain
// accesses between two fences, so that an order can come and go by chance.
func (o *orders) isLost(e edge, sinks [2][]*sink) bool {
	had := newTally(sinks[o.strong], e.fence, e.source)
	if had.fenced == 0 && had.ordered == 0 {
		return false
	}
	has := newTally(sinks[o.weak], e.fence, e.source)
	broken := had.ordered > 0 && had.exposed == 0 && has.exposed > 0
	fewerOrdered := has.ordered < had.ordered && has.exposed > had.exposed && (broken || has.sites == had.sites)
	// Where only a later turn of a loop follows the source, as in a build that unrolls less, fenced says nothing.
	neverFenced := had.fenced > 0 && has.fenced == 0 && has.exposed > 0 && has.issued > 0
	fewerFences := o.hasFewerFences(e, broken)
	switch {
	case e.source >= 0 && o.facts[e.source].movable:
		return fewerOrdered && fewerFences && o.steady
	case e.sink >= 0 && o.facts[e.sink].movable:
		return (fewerOrdered || neverFenced) && fewerFences
	case o.steady && !o.hasNewFence(e.source) && !o.hasNewFence(e.sink):
		return fewerOrdered || neverFenced
	case e.source == entry || e.sink == exit:
		return (fewerOrdered || neverFenced) && fewerFences
	case had.ordered > 0 && had.always > 0 && has.seen == 0: // the two may have changed places
		return o.reversed(o.weak, e).always > 0 && o.reversed(o.strong, e).seen == 0
	case e.fence == waits && !neverFenced && !o.lostNeighbour(e):
		return false
	case broken && e.fence == waits:
		return fewerFences || o.isPinned(e)
	case broken && neverFenced && (o.isPinned(e) || o.reversed(o.strong, e).exposed == 0):
		return true
	}
	return fewerFences && (fewerOrdered || (broken || neverFenced) && e.fence != waits)
}

// hasNewFence reports whether a group of barriers or write-backs has gained one, which cannot have lost an order.
func (o *orders) hasNewFence(group int) bool {
	return group >= 0 && !o.facts[group].kind.isAccess() && len(o.groups[group][o.weak]) > len(o.groups[group][o.strong])
}

// hasFewerFences reports whether fences are gone in a way that less unrolling, or less dead code, does not explain.
func (o *orders) hasFewerFences(e edge, broken bool) bool {
	keepsSites := func(group int) bool {
		return group < 0 || o.facts[group].sites[o.weak] >= o.facts[group].sites[o.strong]
	}
	return o.numFences[o.weak][e.fence] < o.numFences[o.strong][e.fence] && keepsSites(e.source) && keepsSites(e.sink) &&
		(o.numAccesses[o.weak] >= o.numAccesses[o.strong] || broken && o.fencesHaveLines)
}

// reversed tallies how the source of an edge follows its sink.
func (o *orders) reversed(i side, e edge) tally {
	return newTally(o.sinksOf(o.groups[e.source])[i], e.fence, e.sink)
}

// isPinned reports whether the later steps of an edge are of a kind that compilers do not reorder.
func (o *orders) isPinned(e edge) bool {
	return !slices.ContainsFunc(e.steps[o.strong], func(s *step) bool { return s.traits&(marked|ownsFence) == 0 && s.kind != barrier })
}
