package api

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/graph"
)

// hipGraph is a hipGraph_t.
type hipGraph struct {
	graph.Graph[*nodeState]
	handle    pointer // zero until the program is given it
	device    int
	copies    map[*node]*node  // of the graph that this is a clone of
	holds     map[*counted]int // references that it owns
	ofCapture bool             // the capture owns it, and not yet the program
	isChild   bool             // its node owns it
	instances int              // executable graphs that have been made of it, and not destroyed
}

type node = graph.Node[*nodeState]

// nodeState is what HIP keeps for a node beside its edges.
type nodeState struct {
	task
	handle   pointer // zero until the program is given it
	disabled bool
}

var graphCalls = calls{
	"hipGraphCreate": func(c *call, result pointer, flags uint32) error {
		if result == 0 || flags != 0 {
			return abi.InvalidValue
		}
		return put(c, result, c.graphHandle(newGraph(c.device)))
	},
	"hipGraphDestroy": func(c *call, handle pointer) error {
		if g := c.graphs[handle]; g != nil && !g.ofCapture && !g.isChild {
			return c.destroy(g)
		}
		return cmp.Or[error](abi.Valid(handle != 0), abi.IllegalState)
	},
	"hipGraphClone":           (*call).cloneGraph,
	"hipGraphNodeFindInClone": (*call).findInClone,
	"hipGraphDestroyNode":     (*call).destroyNode,
	"hipGraphDebugDotPrint":   (*call).printGraph,
}

func newGraph(device int) *hipGraph { return &hipGraph{device: device, holds: map[*counted]int{}} }

func (p *Runtime) graphHandle(g *hipGraph) pointer {
	if g.handle == 0 {
		g.handle = p.graphs.add(p, g)
	}
	return g.handle
}

func (p *Runtime) nodeHandles(nodes []*node) []pointer {
	all := make([]pointer, len(nodes))
	for i, n := range nodes {
		if n.Value.handle == 0 {
			n.Value.handle = p.nodes.add(p, n)
		}
		all[i] = n.Value.handle
	}
	return all
}

func (g *hipGraph) addNode(t task, dependencies []*node) *node {
	if m, ok := t.(graphMemoryTask); ok {
		g.hold(&m.counted, 1)
	}
	return g.Add(&nodeState{task: t}, dependencies...)
}

// nodesIn reads a list of nodes, which must all be in one graph.
func (c *call) nodesIn(g *hipGraph, list pointer, count uint64) ([]*node, error) {
	all, err := getAll[pointer](c, list, count)
	nodes := make([]*node, len(all))
	for i, handle := range all {
		if nodes[i] = c.nodes[handle]; !g.Holds(nodes[i]) {
			return nil, abi.InvalidValue
		}
	}
	return nodes, err
}

// nodesOf is nodesIn for the graph of a handle.
func (c *call) nodesOf(handle, list pointer, count uint64) (*hipGraph, []*node, error) {
	g := c.graphs[handle]
	if g == nil {
		return nil, nil, abi.InvalidValue
	}
	nodes, err := c.nodesIn(g, list, count)
	return g, nodes, err
}

func (g *hipGraph) clone() *hipGraph {
	twin := newGraph(g.device)
	twin.copies = twin.CopyOf(&g.Graph, func(n *nodeState) *nodeState {
		if child, ok := n.task.(childTask); ok {
			return &nodeState{task: childOf(child.hipGraph)}
		}
		return &nodeState{task: n.task}
	})
	for object, count := range g.holds {
		twin.hold(object, count)
	}
	return twin
}

func managesMemory(n *node) bool {
	_, manages := n.Value.task.(graphMemoryTask)
	return manages
}

func (c *call) cloneGraph(result, handle pointer) error {
	switch g := c.graphs[handle]; {
	case g == nil, result == 0:
		return abi.InvalidValue
	case slices.ContainsFunc(g.Nodes, managesMemory):
		return abi.NotSupported
	default:
		return put(c, result, c.graphHandle(g.clone()))
	}
}

func (c *call) findInClone(result, original, handle pointer) error {
	if g := c.graphs[handle]; g != nil && g.Holds(g.copies[c.nodes[original]]) {
		return put(c, result, c.nodeHandles([]*node{g.copies[c.nodes[original]]})[0])
	}
	return abi.InvalidValue
}

// destroy frees what a graph owns.
func (c *call) destroy(g *hipGraph) (err error) {
	delete(c.graphs, g.handle)
	for _, n := range g.Nodes {
		err = cmp.Or(err, c.forget(n))
	}
	for _, object := range slices.SortedFunc(maps.Keys(g.holds), func(a, b *counted) int { return cmp.Compare(a.id, b.id) }) {
		err = cmp.Or(err, object.release(c, g.holds[object]))
	}
	clear(g.holds)
	return err
}

func (c *call) forget(n *node) error {
	delete(c.nodes, n.Value.handle)
	return cmp.Or(c.endLoan(n), c.discard(n.Value.task))
}

// discard is for a task that no node holds any more. Only a child graph belongs to one node alone.
func (c *call) discard(t task) error {
	if child, ok := t.(childTask); ok {
		return c.destroy(child.hipGraph)
	}
	return nil
}

func (c *call) destroyNode(handle pointer) error {
	n := c.nodes[handle]
	switch {
	case n == nil:
		return abi.InvalidValue
	case managesMemory(n):
		return abi.NotSupported
	}
	n.Remove()
	return c.forget(n)
}
