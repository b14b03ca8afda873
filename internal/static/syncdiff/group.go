package syncdiff

import (
	"maps"
	"slices"
)

// side is one of the two builds that are compared.
type side int

const (
	oldSide side = iota
	newSide
)

func (s side) other() side { return 1 - s }

// group holds the steps of each build that may be copies of the same accesses in the source.
type group [2][]*step

func (g group) any() *step {
	if len(g[newSide]) > 0 {
		return g[newSide][0]
	}
	return g[oldSide][0]
}

func (g group) has(matches func(*step) bool) bool {
	return slices.ContainsFunc(g[oldSide], matches) || slices.ContainsFunc(g[newSide], matches)
}

type groupKey struct {
	kind   kind
	object string
}

// keysOf takes a swap whose result is unused for a store, if the other build has a store in its place.
func keysOf(graphs [2]*graph) func(*step) groupKey {
	asStores := map[string]bool{}
	for i, g := range graphs {
		for _, swap := range filter(g.steps, func(s *step) bool { return s.is(blindSwap) }) {
			if _, judged := asStores[swap.object]; judged {
				continue
			}
			gain := func(matches func(*step) bool) int {
				onObject := func(s *step) bool { return s.object == swap.object && matches(s) }
				return numSites(graphs[side(i).other()].steps, onObject) - numSites(g.steps, onObject)
			}
			swaps, stores := gain(func(s *step) bool { return s.is(blindSwap) }), gain(func(s *step) bool { return s.kind == store })
			asStores[swap.object] = swaps*stores < 0
		}
	}
	return func(s *step) groupKey {
		if s.is(blindSwap) && asStores[s.object] {
			return groupKey{store, s.object}
		}
		return groupKey{s.kind, s.object}
	}
}

// groupByObject groups accesses, write-backs and barriers by their kind and object. For each kind, the objects that are
// unknown, or known to only one build, make one group.
func groupByObject(graphs [2]*graph) []group {
	keyOf := keysOf(graphs)
	var named [2]map[groupKey]bool
	for i, g := range graphs {
		named[i] = map[groupKey]bool{}
		for _, s := range g.steps {
			named[i][keyOf(s)] = true
		}
	}
	var groups []group
	index := map[groupKey]int{}
	for i, g := range graphs {
		for _, s := range filter(g.steps, func(s *step) bool { return s.kind <= barrier }) {
			key := keyOf(s)
			if !named[side(i).other()][key] {
				key.object = ""
			}
			if _, found := index[key]; !found {
				index[key], groups = len(groups), append(groups, group{})
			}
			groups[index[key]][i] = append(groups[index[key]][i], s)
		}
	}
	return groups
}

// byLine splits a group by source line, as far as the lines of the two builds are the same but for a shift.
func (g group) byLine() (groups []group) {
	for _, part := range g.split(func(s *step) int { return int(s.line) }) {
		groups = append(groups, part.split(func(s *step) int { return s.location.Line })...)
	}
	return groups
}

func (g group) split(lineOf func(*step) int) []group {
	var byLine [2]map[int][]*step
	var lines [2][]int
	for i, steps := range g {
		byLine[i] = map[int][]*step{}
		for _, s := range steps {
			byLine[i][lineOf(s)] = append(byLine[i][lineOf(s)], s)
		}
		lines[i] = slices.Sorted(maps.Keys(byLine[i]))
	}
	olds, news := lines[oldSide], lines[newSide]
	merged := g.has(func(s *step) bool { return s.line == 0 })
	if merged || !slices.EqualFunc(olds, news, func(a, b int) bool { return a-olds[0] == b-news[0] }) {
		return []group{g}
	}
	groups := make([]group, len(olds))
	for k := range groups {
		groups[k] = group{byLine[oldSide][olds[k]], byLine[newSide][news[k]]}
	}
	return groups
}
