package graph_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/hip/graph"
)

// edited returns a graph after some random edits. It may have a cycle.
func edited(t *rapid.T) *graph.Graph[int] {
	g := &graph.Graph[int]{}
	for i := range 12 {
		g.Add(i)
	}
	for range rapid.IntRange(0, 24).Draw(t, "edits") {
		from, to := rapid.SampledFrom(g.Nodes).Draw(t, "from"), rapid.SampledFrom(g.Nodes).Draw(t, "to")
		switch edit := rapid.IntRange(0, 9).Draw(t, "edit"); {
		case edit == 9 && len(g.Nodes) > 1:
			from.Remove()
		case edit == 8:
			from.Unlink(to)
		default:
			from.Link(to)
		}
	}
	return g
}

func TestACopySortsIntoChainsUnlessThereIsACycle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original, g := edited(t), &graph.Graph[int]{}
		copies := g.CopyOf(original, func(value int) int { return value })
		cyclic := slices.ContainsFunc(original.Nodes, func(n *graph.Node[int]) bool { return graph.Ancestry(n.Dependencies)[n] })
		sorted, ok := g.Sorted()
		if ok == cyclic {
			t.Fatalf("sorted: %v, cyclic: %v", ok, cyclic)
		} else if cyclic {
			return
		}
		for _, n := range original.Nodes {
			for _, from := range n.Dependencies {
				if !original.Holds(from) || slices.Index(sorted, copies[from]) > slices.Index(sorted, copies[n]) {
					t.Fatalf("%d comes before %d, on which it depends", n.Value, from.Value)
				}
			}
		}
		chains, last := graph.Chains(sorted), map[int]*graph.Node[int]{}
		for _, n := range sorted {
			if previous := last[chains[n]]; previous != nil && !slices.Contains(n.Dependencies, previous) {
				t.Fatalf("a chain orders %d and %d", previous.Value, n.Value)
			}
			last[chains[n]] = n
		}
	})
}
