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

func (o *orders) compare() {
	for _, kind := range []finding.Kind{LostRelease, LostAcquire, LostBarrier} {
		var lost []edge
		for f := range numFences {
			if fenceRules[f].kind == kind {
				lost = append(lost, o.lostEdges(f)...)
			}
		}
		if len(lost) > 0 {
			o.reportNearest(lost)
		} else {
			o.checkFencesRemain(kind)
			if kind == LostBarrier {
				o.checkBarriersRemain()
			}
		}
	}
}

// anchor is where the loss of an edge is reported: a release is the later access's, and an acquire the earlier's.
func (o *orders) anchor(e edge) group {
	if invalidations.has(e.fence) {
		return o.groups[e.source]
	}
	return e.steps
}

func (e edge) standsNextTo(s *step) bool { return (s.before | s.after).has(e.fence) }

// lostNeighbour reports whether the fence of an edge stands next to fewer sites of its anchor.
func (o *orders) lostNeighbour(e edge) bool {
	anchor := o.anchor(e)
	isNear := func(s *step) bool { return e.standsNextTo(s) || e.fence == waits && !o.steady && s.is(nearlyAwaited) }
	return numSites(anchor[o.weak], isNear) < numSites(anchor[o.strong], e.standsNextTo)
}

// reportNearest names the accesses that stood next to the lost fences, and not all that those happened to order.
func (o *orders) reportNearest(lost []edge) {
	slices.SortStableFunc(lost, func(a, b edge) int { return cmp.Or(cmp.Compare(a.fence, b.fence), o.dullness(a)-o.dullness(b)) })
	reported := map[*step]bool{}
	for _, e := range lost {
		if anchor := o.anchor(e); o.lostNeighbour(e) && !anchor.has(func(s *step) bool { return reported[s] }) {
			for _, s := range slices.Concat(anchor[:]...) {
				reported[s] = true
			}
			o.reportEdge(e)
		}
	}
	if len(reported) == 0 {
		o.reportEdge(lost[0])
	}
}

// dullness is least for the edges that explain a loss best: for a barrier those on one object, and else
// those between like accesses to different objects.
func (o *orders) dullness(e edge) int {
	switch {
	case e.source == entry || e.sink == exit:
		return 3
	case e.source == e.sink:
		return 2
	case e.fence == meetsWorkgroup && o.facts[e.source].object == o.facts[e.sink].object:
		return -1
	case o.facts[e.source].kind != o.facts[e.sink].kind:
		return 1
	}
	return 0
}

func (o *orders) reportEdge(e edge) {
	rule, anchor := fenceRules[e.fence], o.anchor(e)
	for _, line := range anchor.byLine() {
		if numSites(line[o.weak], e.standsNextTo) < numSites(line[o.strong], e.standsNextTo) {
			anchor = line
			break
		}
	}
	strong := prefer(anchor[o.strong], e.standsNextTo)
	weak := prefer(anchor[o.weak], func(s *step) bool { return !e.standsNextTo(s) })
	var message string
	switch {
	case e.source == entry:
		message = fmt.Sprintf("%s %s precedes %s", rule.what, o.now(), anchor.any().subject())
	case e.sink == exit:
		message = fmt.Sprintf("%s %s follows %s", rule.what, o.now(), anchor.any().subject())
	default:
		message = fmt.Sprintf("%s %s stands between %s and %s", rule.what, o.now(), o.facts[e.source].subject(), e.steps.any().subject())
	}
	severity := finding.Error
	isAwaited := func(s *step) bool { return s.is(awaited) }
	if e.fence == waits && !o.onlyLosesFences() && numSites(anchor[o.weak], isAwaited) >= numSites(anchor[o.strong], isAwaited) {
		severity = finding.Warning
	}
	o.report(rule.kind, severity, strong, weak, message)
}

// onlyLosesFences reports whether nothing else has changed that could take a needless wait with it.
func (o *orders) onlyLosesFences() bool {
	for f := range numFences {
		if o.numFences[o.weak][f] > o.numFences[o.strong][f] {
			return false
		}
	}
	return o.steady
}

// checkFencesRemain covers the fences that order nothing within the function, or nothing that could be paired.
func (o *orders) checkFencesRemain(kind finding.Kind) {
	for f := range numFences {
		if f != waits && fenceRules[f].kind == kind && o.numFences[o.strong][f] > 0 && o.numFences[o.weak][f] == 0 {
			gone := filter(o.graphs[o.strong].steps, func(s *step) bool { return s.fences().has(f) })
			severity := finding.Error
			if o.wentWithItsAccesses(f) {
				severity = finding.Warning
			}
			o.report(kind, severity, gone, nil, fmt.Sprintf("%s is %s", fenceRules[f].what, o.choose("gone", "new")))
			return
		}
	}
}

// wentWithItsAccesses reports whether the accesses that a fence belonged to are gone too, as dead code may be.
func (o *orders) wentWithItsAccesses(f fence) bool {
	owned := false
	for _, g := range o.groups {
		if slices.ContainsFunc(g[o.strong], edge{fence: f}.standsNextTo) {
			if owned = true; len(g[o.weak]) > 0 {
				return false
			}
		}
	}
	return owned
}

// checkBarriersRemain covers the loss of one barrier among several, where the accesses that it separated cannot be
// told from a lane's own. It only warns, since the barrier may have been redundant.
func (o *orders) checkBarriersRemain() {
	at := slices.IndexFunc(o.facts, func(f groupFacts) bool { return f.kind == barrier })
	if at < 0 {
		return
	}
	barriers, sites := o.groups[at], o.facts[at].sites
	fewerInSource := barriers.hasLines() && sites[o.weak] < sites[o.strong] && o.numAccesses[o.weak] >= o.numAccesses[o.strong]
	if len(barriers[o.weak]) > 0 && (fewerInSource || o.steady && len(barriers[o.weak]) < len(barriers[o.strong])) {
		o.report(LostBarrier, finding.Warning, notAt(barriers[o.strong], barriers[o.weak]), nil, "one of the barriers is "+o.choose("gone", "new"))
	}
}
