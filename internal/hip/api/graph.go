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

	"hipGraphGetNodes":              listingOfGraph((*hipGraph).Sorted),
	"hipGraphGetRootNodes":          listingOfGraph(func(g *hipGraph) ([]*node, bool) { return g.Roots(), true }),
	"hipGraphNodeGetDependencies":   listingOfNode(func(n *node) []*node { return n.Dependencies }),
	"hipGraphNodeGetDependentNodes": listingOfNode(func(n *node) []*node { return n.Dependents }),
	"hipGraphGetEdges":              (*call).listEdges,
	"hipGraphAddDependencies":       changingEdges((*node).Link),
	"hipGraphRemoveDependencies":    changingEdges((*node).Unlink),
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

// putNodes answers a call that gives a count, or fills as many places as the program says it has.
func (c *call) putNodes(result, count pointer, nodes []*node) error {
	room, err := get[uint64](c, count)
	if err != nil || result == 0 {
		return cmp.Or(err, put(c, count, uint64(len(nodes))))
	}
	list := make([]pointer, min(room, mostListed))
	listed := copy(list, c.nodeHandles(nodes))
	return cmp.Or(putAll(c, result, list), put(c, count, uint64(listed)))
}

func listingOfGraph(nodesOf func(*hipGraph) ([]*node, bool)) any {
	return func(c *call, handle, result, count pointer) error {
		if g := c.graphs[handle]; g != nil {
			if nodes, ok := nodesOf(g); ok {
				return c.putNodes(result, count, nodes)
			}
		}
		return abi.InvalidValue
	}
}

func listingOfNode(nodesOf func(*node) []*node) any {
	return func(c *call, handle, result, count pointer) error {
		if n := c.nodes[handle]; n != nil {
			return c.putNodes(result, count, nodesOf(n))
		}
		return abi.InvalidValue
	}
}

func (c *call) listEdges(handle, fromResult, toResult, count pointer) error {
	g := c.graphs[handle]
	room, err := get[uint64](c, count)
	if err != nil || g == nil || (fromResult == 0) != (toResult == 0) {
		return abi.InvalidValue
	}
	var from, to []*node
	for _, n := range g.Nodes {
		from, to = append(from, slices.Repeat([]*node{n}, len(n.Dependents))...), append(to, n.Dependents...)
	}
	return cmp.Or(c.putNodes(fromResult, count, from), put(c, count, room), c.putNodes(toResult, count, to))
}

func changingEdges(change func(from, to *node) bool) any {
	return func(c *call, handle, fromList, toList pointer, count uint64) error {
		_, from, err := c.nodesOf(handle, fromList, count)
		_, to, toErr := c.nodesOf(handle, toList, count)
		err = cmp.Or(err, toErr)
		for i := 0; i < len(from) && err == nil; i++ {
			err = abi.Valid(change(from[i], to[i]))
		}
		return err
	}
}
