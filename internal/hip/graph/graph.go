// Package graph holds the shape of a HIP graph: its nodes, and which depend on which.
package graph

import "slices"

// Graph has nodes that each carry a T.
type Graph[T any] struct {
	Nodes []*Node[T] // oldest first
}

// Node is one piece of work.
type Node[T any] struct {
	Value                    T
	Dependencies, Dependents []*Node[T]

	graph *Graph[T]
}

// Holds reports whether a node is in the graph. The node may be nil.
func (g *Graph[T]) Holds(n *Node[T]) bool { return n != nil && n.graph == g }

// Add adds a node that depends on some of the graph's.
func (g *Graph[T]) Add(value T, dependencies ...*Node[T]) *Node[T] {
	n := &Node[T]{Value: value, graph: g}
	for _, from := range dependencies {
		from.Link(n)
	}
	g.Nodes = append(g.Nodes, n)
	return n
}

// Remove takes a node and its edges out of its graph.
func (n *Node[T]) Remove() {
	for len(n.Dependents) > 0 {
		n.Unlink(n.Dependents[0])
	}
	for len(n.Dependencies) > 0 {
		n.Dependencies[0].Unlink(n)
	}
	n.graph.Nodes, n.graph = without(n.graph.Nodes, n), nil
}

func without[T any](nodes []*Node[T], n *Node[T]) []*Node[T] {
	return slices.DeleteFunc(nodes, func(other *Node[T]) bool { return other == n })
}

// Link makes another node depend on this one. It reports false if that one already does, or is this one.
func (n *Node[T]) Link(to *Node[T]) bool {
	if n == to || slices.Contains(to.Dependencies, n) {
		return false
	}
	n.Dependents, to.Dependencies = append(n.Dependents, to), append(to.Dependencies, n)
	return true
}

// Unlink undoes Link, and reports whether there was an edge.
func (n *Node[T]) Unlink(to *Node[T]) bool {
	linked := slices.Contains(to.Dependencies, n)
	n.Dependents, to.Dependencies = without(n.Dependents, to), without(to.Dependencies, n)
	return linked
}

// Roots returns the nodes that depend on none.
func (g *Graph[T]) Roots() []*Node[T] {
	return slices.DeleteFunc(slices.Clone(g.Nodes), func(n *Node[T]) bool { return len(n.Dependencies) > 0 })
}

// Sorted returns each node after those that it depends on, breadth first. It reports false if there is a cycle.
func (g *Graph[T]) Sorted() ([]*Node[T], bool) {
	sorted, met := g.Roots(), map[*Node[T]]int{}
	for i := 0; i < len(sorted); i++ {
		for _, next := range sorted[i].Dependents {
			if met[next]++; met[next] == len(next.Dependencies) {
				sorted = append(sorted, next)
			}
		}
	}
	return sorted, len(sorted) == len(g.Nodes)
}

// Ancestry returns some nodes, and all that they depend on however indirectly.
func Ancestry[T any](nodes []*Node[T]) map[*Node[T]]bool {
	found := map[*Node[T]]bool{}
	for left := slices.Clone(nodes); len(left) > 0; left = left[1:] {
		if n := left[0]; !found[n] {
			found[n], left = true, append(left, n.Dependencies...)
		}
	}
	return found
}

// CopyOf fills an empty graph with the shape of another, and returns the copy of each node.
func (g *Graph[T]) CopyOf(original *Graph[T], copyValue func(T) T) map[*Node[T]]*Node[T] {
	copies := map[*Node[T]]*Node[T]{}
	for _, n := range original.Nodes {
		copies[n] = g.Add(copyValue(n.Value))
	}
	for _, n := range original.Nodes {
		for _, from := range n.Dependencies {
			copies[n].Dependencies = append(copies[n].Dependencies, copies[from])
		}
		for _, to := range n.Dependents {
			copies[n].Dependents = append(copies[n].Dependents, copies[to])
		}
	}
	return copies
}

// Chains puts each of some sorted nodes into a chain, numbered from 0, in which it depends on the node before it.
// So streams can run the chains, and order no two nodes that the graph does not.
func Chains[T any](sorted []*Node[T]) map[*Node[T]]int {
	chains, continued, count := map[*Node[T]]int{}, map[*Node[T]]bool{}, 0
	for _, n := range sorted {
		if i := slices.IndexFunc(n.Dependencies, func(from *Node[T]) bool { return !continued[from] }); i >= 0 {
			chains[n], continued[n.Dependencies[i]] = chains[n.Dependencies[i]], true
		} else {
			chains[n] = count
			count++
		}
	}
	return chains
}
