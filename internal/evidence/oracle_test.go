package evidence

import (
	"slices"
	"testing"
)

// oracle judges a litmus test by the axioms of the source language, and knows nothing of caches. They are those of
// RC11 without its ban on load buffering, with LLVM's rule for scopes: two atomics act as such on each other only if
// the scope of each holds the other's thread. A location with any other pair of accesses obeys happens-before alone.
type oracle struct {
	*litmus
	po, sameLocation    relation
	inclusive           relation // pairs that act as atomics on each other
	coherent            relation // pairs on a location whose accesses are all inclusive
	writes, sc, scFence relation // subsets of the identity
	releases, acquires  relation // from a release to the writes that it heads, and from a read to its acquires
}

func newOracle(l *litmus) *oracle {
	pairs := func(related func(a, b event) bool) relation {
		return relate(len(l.events), func(a, b int) bool { return related(l.events[a], l.events[b]) })
	}
	those := func(is func(e event) bool) relation {
		return pairs(func(a, _ event) bool { return is(a) }).and(identity)
	}
	o := &oracle{litmus: l}
	o.po = relate(len(l.events), func(a, b int) bool { return a < b && l.events[a].thread == l.events[b].thread })
	o.sameLocation = pairs(func(a, b event) bool { return a.action != fence && b.action != fence && a.location == b.location })
	o.inclusive = pairs(func(a, b event) bool {
		return a.thread == b.thread || a.order != plain && b.order != plain && min(a.scope, b.scope) >= l.seats[a.thread].distance(l.seats[b.thread])
	})
	o.coherent = o.sameLocation.without(o.sameLocation.then(o.sameLocation.without(o.inclusive), o.sameLocation))
	fences, atomics := those(func(e event) bool { return e.action == fence }), those(func(e event) bool { return e.order != plain })
	o.writes, o.sc = those(event.writes), those(func(e event) bool { return e.order == seqCst })
	o.scFence = o.sc.and(fences)
	o.releases = those(func(e event) bool { return e.order.releases() }).then(fences.then(o.po).optional(), atomics)
	o.acquires = atomics.then(o.po.then(fences).optional(), those(func(e event) bool { return e.order.acquires() }))
	return o
}

// consistent judges one choice of the write that each read reads from (rf) and of the order of writes (co).
// A read of the initial value has no rf edge.
func (o *oracle) consistent(rf, co relation) bool {
	fr := rf.inverse().then(co)
	for r, e := range o.events {
		if e.reads() && !slices.ContainsFunc(rf[:], func(row uint32) bool { return row>>r&1 != 0 }) {
			fr[r] = o.sameLocation.then(o.writes)[r]
		}
	}
	fr = fr.without(identity)
	synchronises := o.releases.then(rf.and(o.inclusive).plus(), o.acquires).and(o.inclusive)
	hb := o.po.or(synchronises).plus()

	overwritten := rf.inverse().then(hb.and(co)).or(fr.without(rf.inverse().then(o.sameLocation)))
	if !hb.then(rf.or(co, overwritten).optional()).irreflexive() {
		return false
	}
	rf, co, fr = rf.and(o.coherent), co.and(o.coherent), fr.and(o.coherent)
	eco := rf.or(co, fr).plus()
	atomicity := fr.then(co).irreflexive() && eco.irreflexive()
	return atomicity && hb.then(eco).irreflexive() && o.sequentiallyConsistent(hb, eco, co.or(fr))
}

// sequentiallyConsistent is RC11's axiom on seq_cst accesses and fences.
func (o *oracle) sequentiallyConsistent(hb, eco, later relation) bool {
	apart := o.po.without(o.sameLocation)
	before := o.po.or(apart.then(hb, apart), hb.and(o.sameLocation), later)
	accesses := o.sc.or(o.scFence.then(hb)).then(before, o.sc.or(hb.then(o.scFence)))
	fences := o.scFence.then(hb.or(hb.then(eco, hb)), o.scFence)
	return accesses.or(fences).and(o.inclusive).plus().irreflexive()
}

// allowed returns the outcomes of all consistent executions.
func (o *oracle) allowed() map[outcome]bool {
	all := map[outcome]bool{}
	o.eachWriteOrder(0, relation{}, func(co relation) {
		var final outcome
		for w, e := range o.events {
			if e.writes() && co[w] == 0 {
				final[maxThreads+e.location] = e.value
			}
		}
		o.eachSource(0, relation{}, final, func(rf relation, result outcome) {
			if !all[result] && o.consistent(rf, co) {
				all[result] = true
			}
		})
	})
	return all
}

// eachWriteOrder tries each write, from the next on, at every position among the earlier writes to its location.
func (o *oracle) eachWriteOrder(next int, co relation, visit func(co relation)) {
	if next == len(o.events) {
		visit(co)
		return
	}
	if !o.events[next].writes() {
		o.eachWriteOrder(next+1, co, visit)
		return
	}
	rivals := slices.DeleteFunc(o.writesTo(next), func(w int) bool { return w > next })
	for _, successor := range append(rivals, next) {
		placed := co
		for _, w := range rivals {
			if w == successor || co.has(successor, w) {
				placed.add(next, w)
			} else {
				placed.add(w, next)
			}
		}
		o.eachWriteOrder(next+1, placed, visit)
	}
}

// writesTo lists the other events that write an event's location.
func (o *oracle) writesTo(event int) (writes []int) {
	for w, e := range o.events {
		if w != event && e.writes() && o.sameLocation.has(event, w) {
			writes = append(writes, w)
		}
	}
	return writes
}

func (o *oracle) eachSource(next int, rf relation, sofar outcome, visit func(relation, outcome)) {
	if next == len(o.events) {
		visit(rf, sofar)
		return
	}
	e := o.events[next]
	if !e.reads() {
		o.eachSource(next+1, rf, sofar, visit)
		return
	}
	for _, w := range o.writesTo(next) {
		chosen, result := rf, sofar
		chosen.add(w, next)
		result.record(e.thread, o.events[w].value)
		o.eachSource(next+1, chosen, result, visit)
	}
	sofar.record(e.thread, 0)
	o.eachSource(next+1, rf, sofar, visit)
}

// interleavings returns the outcomes of running the threads in turns on one memory.
func (l *litmus) interleavings() map[outcome]bool {
	all := map[outcome]bool{}
	accesses := slices.DeleteFunc(slices.Clone(l.events), func(e event) bool { return e.action == fence })
	var run func(left []event, state outcome)
	run = func(left []event, state outcome) {
		if len(left) == 0 {
			all[state] = true
		}
		for i, e := range left {
			if i > 0 && left[i-1].thread == e.thread {
				continue
			}
			next := state
			if e.reads() {
				next.record(e.thread, state[maxThreads+e.location])
			}
			if e.writes() {
				next[maxThreads+e.location] = e.value
			}
			run(slices.Delete(slices.Clone(left), i, i+1), next)
		}
	}
	run(accesses, outcome{})
	return all
}

func TestOracleAgreesWithTheTextbook(t *testing.T) {
	const mp, fencedMP, sb, iriw = "Wx Wy | Ry Rx", "Wx F Wy | Ry F Rx", "Wx Ry | Wy Rx", "Wx | Wy | Rx Ry | Ry Rx"
	for _, c := range []struct {
		shape  string
		orders []order // repeated as needed
		scope  scope
		weak   bool // whether any outcome that no interleaving gives is allowed
	}{
		{mp, []order{relaxed}, agent, true},
		{mp, []order{plain, release, acquire, plain}, agent, false},
		{mp, []order{plain, release, acquire, plain}, workgroup, true},
		{mp, []order{plain, release, relaxed, plain}, agent, true},
		{fencedMP, []order{plain, release, relaxed, relaxed, acquire, plain}, agent, false},
		{fencedMP, []order{plain, release, plain, plain, acquire, plain}, agent, true},
		{sb, []order{release, acquire}, agent, true},
		{sb, []order{seqCst}, agent, false},
		{"Wx F Ry | Wy F Rx", []order{relaxed, seqCst, relaxed}, agent, false},
		{"Wx F Ry | Wy F Rx", []order{relaxed, acqRel, relaxed}, agent, true},
		{iriw, []order{release, release, acquire, acquire, acquire, acquire}, agent, true},
		{iriw, []order{seqCst}, system, false},
		{"Rx Wy | Ry Wx", []order{relaxed}, agent, true},
		{"Rx Wy | Ry Wx", []order{acquire, release}, agent, false},
		{"Wx Wy | Ry Wz | Rz Rx", []order{plain, release, acquire, release, acquire, plain}, agent, false},
		{"Wx Wy | Uy | Ry Rx", []order{plain, release, relaxed, acquire, plain}, agent, false},
		{"Wx | Rx Rx", []order{relaxed}, agent, false},
		{"Wx | Rx Rx", []order{plain}, agent, true},
		{"Ux | Ux", []order{relaxed}, agent, false},
		{"Ux | Ux", []order{relaxed}, workgroup, true},
	} {
		l := &litmus{events: parseShape(c.shape), seats: []seat{{group: 0}, {group: 1}, {group: 2}, {group: 3}}}
		for i := range l.events {
			l.events[i].order, l.events[i].scope = c.orders[i%len(c.orders)], c.scope
		}
		allowed, interleaved := newOracle(l).allowed(), l.interleavings()
		if lost := missing(interleaved, allowed); lost != nil || len(allowed) > len(interleaved) != c.weak {
			t.Errorf("%+v: forbids the interleavings %v and allows the weak outcomes %v", c, lost, missing(allowed, interleaved))
		}
	}
}

// missing returns the outcomes of one set that another lacks.
func missing[T comparable](of, from map[T]bool) (lacking []T) {
	for o := range of {
		if !from[o] {
			lacking = append(lacking, o)
		}
	}
	return lacking
}
