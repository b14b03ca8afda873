package search

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// Two requests with one label make a cycle that starves one of them look fair.
func TestNeighbouringRequestsHaveTheirOwnLabels(t *testing.T) {
	labelled := map[label]model.Name{}
	for wave := range 8 {
		for line := range uint64(16) {
			name := model.Name{Wave: wave, Addr: 0x1000_0000_0000 + 128*line}
			l := labelOf(&model.Step{Name: name})
			if other, taken := labelled[l]; taken {
				t.Fatalf("%v and %v have one label", other, name)
			}
			labelled[l] = name
		}
	}
}

func TestComponentsAreTheNodesThatReachEachOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Uint32Range(1, 40).Draw(t, "size")
		g := newGraph()
		for id := range size {
			targets := rapid.SliceOfN(rapid.Uint32Range(0, size-1), 0, 3).Draw(t, "targets")
			g.add(node{key: uint64(id) << 9, firstEdge: uint32(len(g.edges)), edgeCount: uint32(len(targets))})
			for _, to := range targets {
				g.edges = append(g.edges, edge{to, rapid.SampledFrom([]label{0, 0, optional}).Draw(t, "label")})
			}
		}
		reaches := func(from, to uint32) bool {
			_, ok := g.shortestPath(from, owedEdge, func(id uint32) bool { return id == to })
			return ok
		}
		found := 0
		g.components(owedEdge, func(members []uint32, has func(uint32) bool) {
			found += len(members)
			for id := range size {
				if want := reaches(id, members[0]) && reaches(members[0], id); has(id) != want {
					t.Fatalf("node %d is in %v: %v, want %v", id, members, has(id), want)
				}
			}
		})
		if id, ok := g.find(uint64(size-1) << 9); found != int(size) || !ok || id != size-1 {
			t.Errorf("the components have %d nodes of %d; the last is found at %d, %v", found, size, id, ok)
		}
	})
}
