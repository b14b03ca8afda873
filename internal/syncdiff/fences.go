package syncdiff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// fenceRules says, for each fence, what its loss is called and what it did.
var fenceRules = [numFences]struct {
	kind finding.Kind
	what string
}{
	writesBackDie:         {LostRelease, "a write-back of the XCD's L2"},
	writesBackDevice:      {LostRelease, "a write-back of L2 at system scope"},
	waits:                 {LostRelease, "a wait"},
	invalidatesFirstLevel: {LostAcquire, "an invalidate of the first-level cache"},
	invalidatesGL1:        {LostAcquire, "an invalidate of GL1"},
	invalidatesScalar:     {LostAcquire, "an invalidate of the scalar cache"},
	invalidatesForAgent:   {LostAcquire, "an invalidate at agent scope"},
	invalidatesDevice:     {LostAcquire, "an invalidate of L2 at system scope"},
	meetsWorkgroup:        {LostBarrier, "a barrier"},
}

// orders is how each build orders the groups.
type orders struct {
	of [2]order
	// numFences counts the sites of each kind of fence.
	numFences [2][numFences]int
	// steady is set if the builds have the same accesses in the same graph, so that none can have moved.
	steady bool
	// movable marks the groups of plain loads from memory that the function does not write. A compiler may
	// know them to be constant, and move them across any fence.
	movable []bool
}

func (c *comparison) findOrders() *orders {
	o := &orders{}
	for i, g := range c.graphs {
		for f := range numFences {
			o.numFences[i][f] = numSites(g.steps, func(s *step) bool { return s.kind >= writeBack && s.fences().has(f) })
		}
	}
	if o.numFences == [2][numFences]int{} {
		return o
	}
	written := map[string]bool{}
	for _, g := range c.groups {
		written[g.any().object] = written[g.any().object] || g.any().kind.writes() && g.any().object != ""
	}
	isMovable := func(g group) bool {
		return g.any().kind == load && !written[g.any().object] && !g.has((*step).synchronises)
	}
	// Those that matter least are the ones to share a bit.
	slices.SortStableFunc(c.groups, func(a, b group) int { return importance(b, isMovable) - importance(a, isMovable) })
	for _, g := range c.groups {
		o.movable = append(o.movable, isMovable(g))
	}
	o.of = [2]order{findOrder(c.graphs[oldSide], c.groups, oldSide), findOrder(c.graphs[newSide], c.groups, newSide)}
	o.steady = c.isSteady()
	return o
}

func importance(g group, isMovable func(group) bool) int {
	switch {
	case g.any().kind == writeBack, g.has((*step).synchronises):
		return 2
	case isMovable(g):
		return 0
	}
	return 1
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
			if b.steps[k].kind.isAccess() {
				groups = append(groups, groupOf[&b.steps[k]])
			}
		}
		return groups
	}
	return slices.EqualFunc(c.graphs[oldSide].blocks, c.graphs[newSide].blocks, func(a, b block) bool {
		return slices.Equal(a.next, b.next) && slices.Equal(accesses(a), accesses(b))
	})
}

// loss is a fence that stood between two groups and no longer does.
type loss struct {
	fence        fence
	source, sink int // -1 is the function's entry, and the number of groups its exit
}

// anchor is the group at which a loss is reported: a release is the later access's, and an acquire the earlier's.
func (l loss) anchor() int {
	if fenceRules[l.fence].kind == LostAcquire {
		return l.source
	}
	return l.sink
}

func (c *comparison) compareOrders(o *orders) {
	byKind := map[finding.Kind][]loss{}
	for f := range numFences {
		if o.numFences[c.strong][f] == 0 {
			continue
		}
		for sink := range o.of[c.strong] {
			for source := -1; source < min(len(c.groups), maxSources-1); source++ {
				if l := (loss{f, source, sink}); c.matters(l) && c.isLost(o, l) {
					byKind[fenceRules[f].kind] = append(byKind[fenceRules[f].kind], l)
				}
			}
		}
	}
	for _, kind := range []finding.Kind{LostRelease, LostAcquire, LostBarrier} {
		if losses := byKind[kind]; len(losses) > 0 {
			c.reportLosses(o, losses)
		} else {
			c.checkFencesRemain(o, kind)
		}
	}
}

// matters reports whether a fence does anything for two groups.
func (c *comparison) matters(l loss) bool {
	isEntry, isExit := l.source < 0, l.sink == len(c.groups)
	var from, to *step
	if !isEntry {
		from = c.groups[l.source].any()
	}
	if !isExit {
		if to = c.groups[l.sink].any(); to.kind == writeBack {
			return false
		}
	}
	switch {
	case writeBacks.has(l.fence):
		return !isExit && to.kind.writes() && (isEntry || from.kind.writes() && !from.is(inLDS))
	case isEntry:
		return false
	case invalidations.has(l.fence) && isExit:
		return from.kind != store && c.groups[l.source].has((*step).synchronises)
	case isExit:
		return false
	case invalidations.has(l.fence):
		return from.kind.isAccess() && to.kind == load && !to.is(inLDS)
	case from.kind == writeBack:
		return l.fence == waits && to.kind.writes()
	}
	return from.kind.writes() || to.kind.writes()
}

// tally counts the sites of a group by how they follow another group.
type tally struct{ ordered, exposed, fenced, always, seen int }

func (o *orders) tally(i side, l loss) (t tally) {
	source := sourceOf(l.source)
	count := func(n *int, set sources) {
		if set&source != 0 {
			*n++
		}
	}
	for _, k := range o.of[i][l.sink] {
		count(&t.ordered, k.ordered[l.fence])
		count(&t.exposed, k.exposed[l.fence])
		count(&t.fenced, k.fenced[l.fence])
		count(&t.always, k.always)
		count(&t.seen, k.seen)
	}
	return t
}

// isLost wants two signs of a loss, because compilers add and remove paths that no lane takes.
func (c *comparison) isLost(o *orders, l loss) bool {
	had := o.tally(c.strong, l)
	if had.fenced == 0 && had.ordered == 0 {
		return false
	}
	has := o.tally(c.weak, l)
	fewerFences := o.numFences[c.weak][l.fence] < o.numFences[c.strong][l.fence]
	neverFenced := had.fenced > 0 && has.fenced == 0 && has.exposed > 0
	fewerOrdered := has.ordered < had.ordered && has.exposed > had.exposed
	switch {
	case l.source >= 0 && o.movable[l.source]:
		return fewerOrdered && fewerFences && o.steady
	case l.sink < len(o.movable) && o.movable[l.sink]:
		return (fewerOrdered || neverFenced) && fewerFences
	case l.source < 0 || l.sink == len(o.movable):
		return (fewerOrdered || neverFenced) && (fewerFences || o.steady)
	case had.ordered > 0 && had.always > 0 && has.seen == 0:
		return o.tally(c.weak, loss{l.fence, l.sink, l.source}).always > 0 // the two have changed places
	}
	return neverFenced && fewerOrdered || (neverFenced || fewerOrdered) && (fewerFences || o.steady)
}

// reportLosses names the accesses that stood next to the lost fences, and not all that those fences happened to order.
func (c *comparison) reportLosses(o *orders, losses []loss) {
	stoodNext := func(l loss) bool {
		return slices.ContainsFunc(c.groups[l.anchor()][c.strong], func(s *step) bool { return (s.before | s.after).has(l.fence) })
	}
	if slices.ContainsFunc(losses, stoodNext) {
		losses = slices.DeleteFunc(losses, func(l loss) bool { return !stoodNext(l) })
	} else {
		losses = []loss{slices.MinFunc(losses, c.moreTelling)}
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Or(a.anchor()-b.anchor(), c.moreTelling(a, b)) })
	for _, l := range slices.CompactFunc(losses, func(a, b loss) bool { return a.anchor() == b.anchor() }) {
		c.reportLoss(o, l)
	}
}

// moreTelling puts the nearest cache first, and then the pairs of two different, real accesses.
func (c *comparison) moreTelling(a, b loss) int {
	dullness := func(l loss) int {
		switch {
		case l.source < 0 || l.sink == len(c.groups):
			return 3
		case l.source == l.sink:
			return 2
		case c.groups[l.source].any().kind == c.groups[l.sink].any().kind:
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.fence, b.fence), dullness(a)-dullness(b))
}

func (c *comparison) reportLoss(o *orders, l loss) {
	rule := fenceRules[l.fence]
	strong, weak := c.groups[l.anchor()][c.strong], c.groups[l.anchor()][c.weak]
	stoodNext := func(s *step) bool { return (s.before | s.after).has(l.fence) }
	if l.anchor() == l.sink {
		strong, weak = o.stepsWhere(c.strong, l, (*sink).isFenced), o.stepsWhere(c.weak, l, (*sink).isExposed)
	}
	strong, weak = prefer(strong, stoodNext), prefer(weak, func(s *step) bool { return !stoodNext(s) })
	weak = prefer(weak, func(s *step) bool {
		return slices.ContainsFunc(strong, func(other *step) bool { return other.location.Line == s.location.Line })
	})
	if len(weak) == 0 {
		weak = c.groups[l.anchor()][c.weak]
	}
	var message string
	switch subject := c.groups[l.anchor()].any().subject(); {
	case l.source < 0:
		message = fmt.Sprintf("%s %s precedes %s", rule.what, c.now(), subject)
	case l.sink == len(c.groups):
		message = fmt.Sprintf("%s %s follows %s", rule.what, c.now(), subject)
	default:
		message = fmt.Sprintf("%s %s stands between %s and %s", rule.what, c.now(), c.groups[l.source].any().subject(), c.groups[l.sink].any().subject())
	}
	c.report(rule.kind, finding.Error, strong, weak, message)
}

func (k *sink) isFenced(l loss) bool {
	return (k.fenced[l.fence]|k.ordered[l.fence])&sourceOf(l.source) != 0
}

func (k *sink) isExposed(l loss) bool { return k.exposed[l.fence]&sourceOf(l.source) != 0 }

func (o *orders) stepsWhere(i side, l loss, matches func(*sink, loss) bool) (steps []*step) {
	for _, k := range o.of[i][l.sink] {
		if matches(k, l) {
			steps = append(steps, k.steps...)
		}
	}
	return steps
}

// prefer returns the steps that match, or all if none does.
func prefer(steps []*step, matches func(*step) bool) []*step {
	if preferred := filter(steps, matches); len(preferred) > 0 {
		return preferred
	}
	return steps
}

// checkFencesRemain covers the fences that order nothing within the function, or nothing that could be paired.
func (c *comparison) checkFencesRemain(o *orders, kind finding.Kind) {
	for f := range numFences {
		if f != waits && fenceRules[f].kind == kind && o.numFences[c.strong][f] > 0 && o.numFences[c.weak][f] == 0 {
			gone := filter(c.graphs[c.strong].steps, func(s *step) bool { return s.kind >= writeBack && s.fences().has(f) })
			c.report(kind, finding.Error, gone, nil, fmt.Sprintf("%s is %s", fenceRules[f].what, c.choose("gone", "new")))
			return
		}
	}
}
