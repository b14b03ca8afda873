package search

import (
	"slices"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// graph holds the hashes of the states seen and the steps between them. The states themselves are not kept:
// one is found again by following hashes from the start.
type graph struct {
	nodes []node
	edges []edge
	slots []uint32 // an open hash table of node numbers plus one

	labels label // the flags of all edges
}

type node struct {
	key       uint64
	identity  uint32 // tells apart the symmetric forms of a state
	firstEdge uint32
	edgeCount uint32
	final     bool // the launch has ended or failed
}

type edge struct {
	to    uint32
	label label
}

// label says which request a step serves, so that a cycle which keeps one waiting can be told from a fair one.
type label uint32

const (
	optional   label = 1 << iota
	permuting        // it leads to another symmetric form of its target
	earlier          // its load reads what it could have read some steps ago
	labelFlags = optional | permuting | earlier
	actorBits  = 0x7fff << 17 // 10 for the workgroup, and 5 for the wave
)

func labelOf(step *model.Step) label {
	within := scramble(scramble(uint64(step.Stream)<<32|uint64(step.Verb), step.Site<<44), step.Addr)
	l := label(within)&^(actorBits|labelFlags) | label(step.Group)<<22 | label(step.Wave)<<17
	if step.Optional {
		l |= optional
	}
	if step.Earlier != 0 {
		l |= earlier
	}
	return l
}

func newGraph() *graph { return &graph{slots: make([]uint32, 64)} }

func (g *graph) bytes() int64 {
	// The analysis of cycles needs about as much again as the nodes.
	return int64(2*cap(g.nodes))*int64(unsafe.Sizeof(node{})) + int64(cap(g.edges))*int64(unsafe.Sizeof(edge{})) + 4*int64(len(g.slots))
}

func (g *graph) slotOf(key uint64) *uint32 {
	mask := uint64(len(g.slots) - 1)
	for i := key >> 8 & mask; ; i = (i + 1) & mask {
		if slot := &g.slots[i]; *slot == 0 || g.nodes[*slot-1].key == key {
			return slot
		}
	}
}

func (g *graph) find(key uint64) (id uint32, ok bool) {
	slot := *g.slotOf(key)
	return slot - 1, slot != 0
}

func (g *graph) add(n node) uint32 {
	if 2*len(g.nodes) >= len(g.slots) {
		g.slots = make([]uint32, 2*len(g.slots))
		for id := range g.nodes {
			*g.slotOf(g.nodes[id].key) = uint32(id + 1)
		}
	}
	g.nodes = append(g.nodes, n)
	*g.slotOf(n.key) = uint32(len(g.nodes))
	return uint32(len(g.nodes) - 1)
}

func (g *graph) edgesOf(id uint32) []edge {
	n := &g.nodes[id]
	return g.edges[n.firstEdge:][:n.edgeCount]
}

// shortestPath returns the edges that lead from a node to the nearest one that arrived accepts, or false if none does.
func (g *graph) shortestPath(from uint32, usable func(edge) bool, arrived func(uint32) bool) ([]edge, bool) {
	const unreached = 0
	parents := make([]uint32, len(g.nodes)) // node numbers plus one
	parents[from] = from + 1
	for queue := []uint32{from}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if arrived(id) {
			var path []edge
			for ; id != from; id = parents[id] - 1 {
				out := g.edgesOf(parents[id] - 1)
				path = append(path, out[slices.IndexFunc(out, func(e edge) bool { return e.to == id && usable(e) })])
			}
			slices.Reverse(path)
			return path, true
		}
		for _, e := range g.edgesOf(id) {
			if parents[e.to] == unreached && usable(e) {
				parents[e.to] = id + 1
				queue = append(queue, e.to)
			}
		}
	}
	return nil, false
}

func anyEdge(edge) bool { return true }

func replayableEdge(e edge) bool { return e.label&earlier == 0 }

func owedEdge(e edge) bool { return e.label&optional == 0 }

// components calls found with each strongly connected component of the usable edges, and a test for membership.
// It is Tarjan's algorithm with an explicit stack, since runs can be millions of steps long.
func (g *graph) components(usable func(edge) bool, found func(members []uint32, has func(uint32) bool)) {
	const unvisited, done = 0, ^uint32(0)
	type frame struct{ id, edge, index uint32 }
	low := make([]uint32, len(g.nodes))
	var frames []frame
	var open []uint32
	enter := func(id uint32) {
		open = append(open, id)
		low[id] = uint32(len(open))
		frames = append(frames, frame{id: id, index: low[id]})
	}
	has := func(id uint32) bool { return low[id] == done-1 }
	for root := range g.nodes {
		if low[root] == unvisited {
			enter(uint32(root))
		}
		for len(frames) > 0 {
			f := &frames[len(frames)-1]
			if out := g.edgesOf(f.id); int(f.edge) < len(out) {
				if e := out[f.edge]; usable(e) && low[e.to] == unvisited {
					enter(e.to)
					continue
				} else if usable(e) {
					low[f.id] = min(low[f.id], low[e.to])
				}
				f.edge++
				continue
			}
			frames = frames[:len(frames)-1]
			if low[f.id] == f.index {
				members := open[f.index-1:]
				setAll(low, members, done-1)
				found(members, has)
				setAll(low, members, done)
				open = open[:f.index-1]
			}
		}
	}
}

func setAll(values, indices []uint32, value uint32) {
	for _, i := range indices {
		values[i] = value
	}
}
