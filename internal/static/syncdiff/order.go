package syncdiff

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// sources is a set of groups, as the earlier of two accesses. Past the first few dozen, groups share the last bit.
type sources uint64

const maxSources = 64

// history is what has happened on the paths to a point.
type history struct {
	seen   sources // on some path
	always sources // on every path
	// unfenced holds the groups whose latest access has, on some path, no fence of a kind after it.
	unfenced [numFences]sources
	// inFlight holds those that no wait may have covered, and undrained those that no deliberate one may have.
	inFlight, undrained [access.NumCounters]sources

	// The rest leaves out the paths that go round a loop: what was issued, and what some fence came after.
	issued [access.NumCounters]sources
	fenced [numFences]sources
}

// merge adds the paths of another history.
func (h *history) merge(other *history, closesLoop bool) {
	h.seen |= other.seen
	h.always &= other.always
	for f := range numFences {
		h.unfenced[f] |= other.unfenced[f]
		if !closesLoop {
			h.fenced[f] |= other.fenced[f]
		}
	}
	for c := range access.NumCounters {
		h.inFlight[c] |= other.inFlight[c]
		h.undrained[c] |= other.undrained[c]
		if !closesLoop {
			h.issued[c] |= other.issued[c]
		}
	}
}

func union(byCounter *[access.NumCounters]sources) (all sources) {
	for _, set := range byCounter {
		all |= set
	}
	return all
}

func (h *history) issue(source sources, c access.Counter) {
	h.seen |= source
	h.always |= source
	h.issued[c] |= source
	for f := range numFences {
		h.unfenced[f] |= source
	}
	if c != access.NoCounter {
		h.inFlight[c] |= source
		h.undrained[c] |= source
	}
}

// await applies the last of some steps, which is a wait.
func (f *orderFinder) await(h *history, steps []step) {
	last := len(steps) - 1
	s := &steps[last]
	for c := range access.NumCounters {
		if _, named := s.meaning.Waits.Limit(c); !named {
			continue
		}
		var spared sources
		for k := max(0, last-int(s.spares[c])); k < last; k++ {
			if group, grouped := f.groupOf[&steps[k]]; grouped {
				spared |= sourceOf(group)
			}
		}
		h.inFlight[c] &= spared
		if s.deliberate.has(c) {
			h.undrained[c] = 0
			h.fenced[waits] |= h.issued[c]
		}
	}
}

func (h *history) pass(set fences) {
	for f := range numFences {
		if set.has(f) {
			h.unfenced[f] = 0
			h.fenced[f] |= union(&h.issued)
		}
	}
}

// sink is what precedes one site, as the later of two accesses. It joins the histories of the site's copies.
type sink struct {
	seen, always, issued     sources
	ordered, exposed, fenced [numFences]sources
}

func (k *sink) add(h *history) {
	k.seen, k.always, k.issued = k.seen|h.seen, k.always&h.always, k.issued|union(&h.issued)
	for f := range numFences {
		unordered, exposed := h.unfenced[f], h.unfenced[f]
		if f == waits { // a wait that only happens to cover an access neither orders nor exposes it
			unordered, exposed = union(&h.undrained), union(&h.inFlight)
		}
		k.ordered[f] |= h.seen &^ unordered
		k.exposed[f] |= exposed
		k.fenced[f] |= h.fenced[f]
	}
}

// order holds the sinks of one build. That of the function's exit has no step.
type order map[*step]*sink

// orderFinder runs the histories of one build through its graph.
type orderFinder struct {
	*graph
	groupOf map[*step]int
}

func sourceOf(group int) sources { return 1 << min(group+1, maxSources-1) }

// findOrder joins the copies of each site, unless they are to be kept apart.
func findOrder(g *graph, groups []group, i side, keepApart bool) order {
	finder := orderFinder{graph: g, groupOf: map[*step]int{}}
	for k, group := range groups {
		for _, s := range group[i] {
			if !s.is(scalar) {
				finder.groupOf[s] = k
			}
		}
	}
	type site struct {
		group    int
		position uint64
		copy     *step
	}
	o, sinks := order{}, map[site]*sink{}
	record := func(at site, s *step, h *history) {
		if keepApart {
			at.copy = s
		}
		if sinks[at] == nil {
			sinks[at] = &sink{always: h.always}
		}
		o[s] = sinks[at]
		sinks[at].add(h)
	}
	for b, h := range finder.settle() {
		if h == nil {
			continue
		}
		finder.run(b, h, func(s *step, group int) { record(site{group: group, position: s.position}, s, h) })
		if b == g.exit {
			record(site{group: exit}, nil, h)
		}
	}
	return o
}

// settle returns the history at the start of each block, or nil where nothing leads.
func (f *orderFinder) settle() []*history {
	blocks := f.inOrder()
	rank := make([]int, len(f.blocks))
	for k, b := range blocks {
		rank[b] = k
	}
	arriving := make([]*history, len(f.blocks))
	arriving[0] = new(history)
	arriving[0].issue(sourceOf(entry), access.NoCounter)
	stale := slices.Repeat([]bool{true}, len(f.blocks))
	for again := true; again; {
		again = false
		for _, b := range blocks {
			if !stale[b] {
				continue
			}
			stale[b] = false
			leaving := *arriving[b]
			f.run(int(b), &leaving, func(*step, int) {})
			for _, next := range f.blocks[b].next {
				closesLoop := rank[next] <= rank[b]
				if flowInto(&arriving[next], &leaving, closesLoop) {
					stale[next], again = true, again || closesLoop
				}
			}
		}
	}
	return arriving
}

func flowInto(into **history, h *history, closesLoop bool) (changed bool) {
	if *into == nil {
		*into = new(*h)
		return true
	}
	before := **into
	(*into).merge(h, closesLoop)
	return before != **into
}

// run takes a history through a block, and visits each access before it is issued.
func (f *orderFinder) run(b int, h *history, visit func(s *step, group int)) {
	for k := range f.blocks[b].steps {
		s := &f.blocks[b].steps[k]
		if s.kind == wait {
			f.await(h, f.blocks[b].steps[:k+1])
			continue
		}
		if group, grouped := f.groupOf[s]; grouped {
			visit(s, group)
			h.issue(sourceOf(group), s.meaning.Counter)
		}
		h.pass(s.fences())
	}
}
