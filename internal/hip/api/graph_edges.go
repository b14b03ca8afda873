package api

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

var edgeCalls = calls{
	"hipGraphGetNodes":              listingOfGraph((*hipGraph).Sorted),
	"hipGraphGetRootNodes":          listingOfGraph(func(g *hipGraph) ([]*node, bool) { return g.Roots(), true }),
	"hipGraphNodeGetDependencies":   listingOfNode(func(n *node) []*node { return n.Dependencies }),
	"hipGraphNodeGetDependentNodes": listingOfNode(func(n *node) []*node { return n.Dependents }),
	"hipGraphGetEdges":              (*call).listEdges,
	"hipGraphAddDependencies":       changingEdges((*node).Link),
	"hipGraphRemoveDependencies":    changingEdges((*node).Unlink),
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
