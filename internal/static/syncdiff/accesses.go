package syncdiff

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// property sorts accesses into those that have it and those that lack it. To some it may not apply.
type property struct{ has, lacks func(*step) bool }

// global is a property of the accesses outside LDS, where there are caches and scopes.
func global(has func(*step) bool) property {
	return property{
		func(s *step) bool { return !s.is(inLDS) && has(s) },
		func(s *step) bool { return !s.is(inLDS) && !has(s) },
	}
}

// lost returns the accesses that show a group to have lost a property, or nothing. Fewer sites with the property
// are no loss, since copies merge, unless others have taken their place.
func (c *comparison) lost(g group, p property) (strong, weak []*step) {
	count := numSites
	if c.steady && len(g[oldSide]) == len(g[newSide]) {
		count = func(steps []*step, matches func(*step) bool) int { return len(filter(steps, matches)) }
	}
	had, has := count(g[c.strong], p.has), count(g[c.weak], p.has)
	if has >= had {
		return nil, nil
	}
	lacked, lacks := count(g[c.strong], p.lacks), count(g[c.weak], p.lacks)
	replaced := lacks > lacked && (lacked == 0 || has == 0 || had+lacked == has+lacks || g.hasLines())
	vanished := lacks > 0 && has == 0 && !c.mayBeElsewhere(g[c.strong][0], p.has)
	if !replaced && !vanished || c.mayBeIdleUpdate(g[c.strong][0], p.has) {
		return nil, nil
	}
	strong, weak = filter(g[c.strong], p.has), filter(g[c.weak], p.lacks)
	return notAt(strong, filter(g[c.weak], p.has)), notAt(weak, filter(g[c.strong], p.lacks))
}

func (g group) hasLines() bool { return !g.has(func(s *step) bool { return s.line == 0 }) }

// notAt prefers the steps that do not come from the same place as any of some others.
func notAt(steps, others []*step) []*step {
	taken := map[uint64]bool{}
	for _, s := range others {
		taken[s.position] = true
	}
	return prefer(steps, func(s *step) bool { return !taken[s.position] })
}

// mayBeElsewhere reports whether the weak side has a matching access that may be s under another name.
func (c *comparison) mayBeElsewhere(s *step, matches func(*step) bool) bool {
	return slices.ContainsFunc(c.graphs[c.weak].steps, func(other *step) bool {
		return other.kind == s.kind && (other.object == "" || s.object == "") && (matches(other) || other.is(inLDS))
	})
}

// mayBeIdleUpdate reports whether the weak side may have load s as an atomic that adds 0, which optimisers make a load.
func (c *comparison) mayBeIdleUpdate(s *step, matches func(*step) bool) bool {
	isIdle := func(other *step) bool {
		return (operation(other) == isa.AtomicAdd || other.atomic == isa.AtomicOr) && !other.is(inLDS) && matches(other) &&
			(other.object == s.object || other.object == "")
	}
	return s.kind == load && numSites(c.graphs[c.weak].steps, isIdle) > numSites(c.graphs[c.strong].steps, isIdle)
}

func (c *comparison) compareAccesses() {
	for _, whole := range c.groups {
		if len(whole[c.strong]) == 0 || !whole.any().kind.isAccess() {
			continue
		}
		if c.checkAtomicity(whole) || c.checkPresence(whole) {
			continue
		}
		c.checkPolling(whole)
		for _, g := range whole.byLine() {
			_ = c.checkNative(g) || c.checkOperation(g)
			_ = c.checkScope(g, false) || c.checkBypass(g) || c.checkScope(g, true) || c.checkHint(g) || c.checkScalar(g)
			c.checkWidth(g)
		}
	}
	c.checkNewRetries()
}

// checkScope leaves nontemporal accesses until asked for them, since on some targets that mark shares a bit with
// the scope, and its loss is better told as a lost bypass.
func (c *comparison) checkScope(g group, nontemporal bool) bool {
	for scope := access.System; scope > access.Wave; scope-- {
		strong, weak := c.lost(g, global(func(s *step) bool { return s.meaning.Scope >= scope }))
		if len(strong) > 0 && strong[0].meaning.Nontemporal == nontemporal {
			from, to := strong[0], weak[0]
			if c.strong == newSide {
				from, to = to, from
			}
			c.report(NarrowerScope, finding.Error, strong, weak,
				fmt.Sprintf("%s %s from %s to %s scope", to.subject(), c.choose("narrows", "widens"), from.meaning.Scope, to.meaning.Scope))
			return true
		}
	}
	return false
}

var caches = []struct {
	access.Caches
	name string
}{
	{access.FirstLevel | access.ScalarCache, "the first-level cache"},
	{access.GL1, "GL1"},
	{access.DieL2, "the L2 of its XCD"},
	{access.DeviceL2, "L2"},
}

func (c *comparison) checkBypass(g group) bool {
	for _, cache := range caches {
		p := global(func(s *step) bool { return (s.meaning.Hits|s.meaning.Stays)&cache.Caches == 0 })
		if strong, weak := c.lost(g, p); len(strong) > 0 {
			c.report(LostBypass, finding.Error, strong, weak, fmt.Sprintf("%s %s bypasses %s", weak[0].subject(), c.now(), cache.name))
			return true
		}
	}
	return false
}

// now is the adverb for a loss or a gain.
func (c *comparison) now() string { return c.choose("no longer", "now") }

func (c *comparison) checkHint(g group) bool {
	strong, weak := c.lost(g, global(func(s *step) bool { return s.meaning.Nontemporal }))
	if len(strong) > 0 {
		c.report(Changed, finding.Note, strong, weak, fmt.Sprintf("%s is %s nontemporal", weak[0].subject(), c.now()))
	}
	return len(strong) > 0
}

// checkScalar only warns, because compilers also move loads of data that never changes to the scalar cache.
func (c *comparison) checkScalar(g group) bool {
	strong, weak := c.lost(g, property{
		func(s *step) bool { return s.kind == load && s.traits&(afterAcquire|scalar|inLDS) == afterAcquire },
		func(s *step) bool { return s.is(afterAcquire | scalar) },
	})
	if len(strong) > 0 {
		c.report(LostAcquire, finding.Warning, strong, weak,
			fmt.Sprintf("%s %s goes through the scalar cache, which the acquire before it does not empty", weak[0].subject(), c.choose("now", "no longer")))
	}
	return len(strong) > 0
}

func (c *comparison) checkWidth(g group) {
	for _, bytes := range []uint8{16, 12, 8} {
		strong, weak := c.lost(g, property{
			func(s *step) bool { return s.bytes >= bytes && c.mustBeWhole(s) },
			func(s *step) bool { return s.kind <= store && s.bytes < s.extent && s.extent <= bytes },
		})
		stillWhole := numSites(g[c.weak], func(s *step) bool { return s.bytes >= bytes }) >= numSites(g[c.strong], func(s *step) bool { return s.bytes >= bytes })
		if len(strong) > 0 && !stillWhole {
			c.report(SplitAccess, finding.Error, strong, weak,
				fmt.Sprintf("%s is %s one access of %d bytes", weak[0].subject(), c.now(), strong[0].bytes))
			return
		}
	}
}

// mustBeWhole reports whether an access is polled or may carry a flag.
func (c *comparison) mustBeWhole(s *step) bool {
	switch {
	case s.is(polled), s.is(marked) && !s.meaning.Nontemporal:
		return true
	case s.kind != store:
		return false
	}
	return s.function.build.widePolls[s.object] || slices.ContainsFunc(c.graphs[c.strong].widePolls, func(poll *step) bool {
		return s.is(marked) || s.object == poll.object && s.object != "" && s.object != ldsObject
	})
}

func isSwap(s *step) bool { return s.atomic == isa.AtomicCmpSwap }

func isSwapLoop(s *step) bool { return s.is(retried) }

func (c *comparison) checkNative(g group) bool {
	strong, weak := c.lost(g, property{func(s *step) bool { return s.kind == readModifyWrite && !isSwap(s) }, isSwapLoop})
	// Copies of an atomic merge, and not every build shows that a swap is retried, so it takes a new swap as well.
	grew := func(matches func(*step) bool) bool {
		return numSites(g[c.weak], matches) > numSites(g[c.strong], matches)
	}
	if len(strong) > 0 && grew(isSwapLoop) && grew(isSwap) {
		c.report(NewRetryLoop, finding.Error, strong, weak,
			fmt.Sprintf("%s is %s a compare-and-swap loop", strong[0].subject(), c.choose("now", "no longer")))
		return true
	}
	return false
}

// checkNewRetries finds the loops that replace no atomic.
func (c *comparison) checkNewRetries() {
	isAtomic := func(s *step) bool { return s.kind == readModifyWrite }
	for _, g := range c.groups {
		loops := filter(g[newSide], isSwapLoop)
		if c.weak == newSide && len(loops) > 0 && len(g[oldSide]) == 0 && !c.mayBeInOld(loops[0], isAtomic) {
			c.report(NewRetryLoop, finding.Error, nil, loops, loops[0].subject()+" is in a new retry loop")
		}
	}
}

func (c *comparison) mayBeInOld(s *step, matches func(*step) bool) bool {
	reversed := comparison{graphs: c.graphs, strong: newSide, weak: oldSide}
	return reversed.mayBeElsewhere(s, matches)
}

// operation does not tell a subtraction from an addition, since compilers exchange them.
func operation(s *step) isa.AtomicOp {
	if s.atomic == isa.AtomicSub {
		return isa.AtomicAdd
	}
	return s.atomic
}

func (c *comparison) checkOperation(g group) bool {
	if c.strong != oldSide || !g.has(func(s *step) bool { return s.kind == readModifyWrite }) {
		return false
	}
	for op := isa.NoAtomic; op <= isa.AtomicOther; op++ {
		strong, weak := c.lost(g, property{
			func(s *step) bool { return operation(s) == op && !s.is(retried) },
			func(s *step) bool { return operation(s) != op },
		})
		if len(strong) > 0 {
			c.report(Changed, finding.Note, strong, weak, fmt.Sprintf("%s is now %s", strong[0].subject(), weak[0].anOperation()))
			return true
		}
	}
	return false
}

func (c *comparison) checkAtomicity(g group) bool {
	updates := filter(g[c.strong], func(s *step) bool { return s.kind == readModifyWrite && s.object != "" })
	if len(updates) == 0 || numSites(g[c.weak], anyStep) >= numSites(g[c.strong], anyStep) {
		return false
	}
	var loads, stores group
	for i, graph := range c.graphs {
		loads[i] = filter(graph.steps, func(s *step) bool { return s.kind == load && s.object == updates[0].object })
		stores[i] = filter(graph.steps, func(s *step) bool { return s.kind == store && s.object == updates[0].object })
	}
	grew := func(g group) bool { return numSites(g[c.weak], anyStep) > numSites(g[c.strong], anyStep) }
	if !grew(loads) || !grew(stores) {
		return false
	}
	updates = notAt(updates, g[c.weak])
	c.report(LostAtomicity, finding.Error, updates, notAt(stores[c.weak], stores[c.strong]),
		fmt.Sprintf("%s is %s a separate load and store", updates[0].subject(), c.choose("now", "no longer")))
	return true
}

// checkPresence reports true if the weak side has nothing of the group.
func (c *comparison) checkPresence(g group) bool {
	if len(g[c.weak]) > 0 {
		return false
	}
	gone := filter(g[c.strong], func(s *step) bool { return s.synchronises() && !c.mayBeElsewhere(s, (*step).synchronises) })
	if len(gone) > 0 && (c.strong == oldSide || !slices.ContainsFunc(gone, isSwapLoop)) {
		c.report(LostAccess, finding.Warning, gone, nil, fmt.Sprintf("%s is %s", gone[0].subject(), c.choose("gone", "new")))
	}
	return true
}

func (c *comparison) checkPolling(g group) {
	strong, weak := c.lost(g, property{
		func(s *step) bool { return s.kind == load && s.is(polledForever) },
		func(s *step) bool { return !s.is(inLoop) && s.function == c.graphs[c.weak].root },
	})
	if len(strong) > 0 && !slices.ContainsFunc(g[c.weak], func(s *step) bool { return s.is(inLoop) || s.function != c.graphs[c.weak].root }) {
		c.report(LostPoll, finding.Error, strong, weak, fmt.Sprintf("%s is %s repeated by the loop that waits for it", weak[0].subject(), c.now()))
	}
}
