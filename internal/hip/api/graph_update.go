package api

import (
	"cmp"
	"errors"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// executableNode returns an executable graph's copy of a node.
func (c *call) executableNode(handle, original pointer) (*node, error) {
	if e := c.executables[handle]; e != nil && e.copies[c.nodes[original]] != nil {
		return e.copies[c.nodes[original]], nil
	}
	return nil, abi.InvalidValue
}

// onSwitch makes a call on a node that can be disabled.
func onSwitch(act func(*call, *node, uint64) error) any {
	return func(c *call, handle, original pointer, operand uint64) error {
		n, err := c.executableNode(handle, original)
		if err != nil || n.Value.nodeType() > abi.FillNode {
			return abi.InvalidValue
		}
		return act(c, n, operand)
	}
}

func settingInExecutable(parse any) any {
	return func(c *call, handle, original pointer) error {
		n, nodeErr := c.executableNode(handle, original)
		if nodeErr == nil && managesMemory(n) {
			return abi.NotSupported
		}
		t, _, err := parsed[task](c, parse, 2)
		if errors.Is(err, abi.InvalidMemcpyDirection) {
			return abi.InvalidValue
		} else if err != nil {
			return err
		}
		if nodeErr != nil || t.nodeType() != n.Value.nodeType() {
			return cmp.Or[error](c.discard(t), abi.InvalidValue)
		}
		if _, result := c.compareTasks(n.Value.task, t); result == abi.Updated {
			return c.replace(n, t)
		}
		if t.nodeType() == abi.ChildNode {
			return cmp.Or[error](c.discard(t), abi.Unknown)
		}
		return abi.InvalidValue
	}
}

// compareTasks says whether an executable graph can take one task for another. If not, it may name a node within the new one.
func (c *call) compareTasks(old, next task) (*node, abi.UpdateResult) {
	if old.nodeType() != next.nodeType() {
		return nil, abi.NodeTypeChanged
	}
	switch old := old.(type) {
	case childTask:
		return c.compareGraphs(old.hipGraph, next.(childTask).hipGraph)
	case *kernelTask:
		if old.device != next.(*kernelTask).device {
			return nil, abi.UnsupportedFunctionChange
		}
	case *transferTask:
		if !c.canTakeTransfer(old, next.(*transferTask)) {
			return nil, abi.ParametersChanged
		}
	}
	return nil, abi.Updated
}

// canTakeTransfer keeps a transfer's direction and devices, and the shape of a fill of several rows.
func (c *call) canTakeTransfer(old, next *transferTask) bool {
	moves := func(from, to queue.Region) bool {
		a, b := c.Holder(from.At), c.Holder(to.At)
		return a != nil && b != nil && !a.OnHost() && !b.OnHost() && a.Home != b.Home
	}
	reshapes := old.Pattern != nil && max(old.Size.Height, next.Size.Height) > 1 && old.Size != next.Size
	return old.copy.Direction == next.copy.Direction && !moves(old.To, next.To) && !moves(old.From, next.From) && !reshapes
}

// compareGraphs pairs nodes in sorted order, as HIP does.
func (c *call) compareGraphs(old, next *hipGraph) (*node, abi.UpdateResult) {
	oldNodes, _ := old.Sorted()
	nextNodes, sorts := next.Sorted()
	if !sorts || len(oldNodes) != len(nextNodes) {
		return nil, abi.TopologyChanged
	}
	for i, n := range nextNodes {
		if within, result := c.compareTasks(oldNodes[i].Value.task, n.Value.task); result != abi.Updated {
			return cmp.Or(within, n), result
		}
		if len(n.Dependencies) != len(oldNodes[i].Dependencies) {
			return n, abi.TopologyChanged
		}
	}
	return nil, abi.Updated
}

func (c *call) updateExecutable(handle, graphHandle, failingNode, resultAt pointer) error {
	e, g := c.executables[handle], c.graphs[graphHandle]
	if e == nil || g == nil || failingNode == 0 || resultAt == 0 {
		return abi.InvalidValue
	}
	n, result := c.compareGraphs(e.hipGraph, g)
	if result != abi.Updated {
		var failing pointer
		if n != nil {
			failing = c.nodeHandles([]*node{n})[0]
		}
		return cmp.Or[error](put(c, resultAt, result), put(c, failingNode, failing), abi.GraphExecUpdateFailure)
	}
	oldNodes, _ := e.Sorted()
	nextNodes, _ := g.Sorted()
	for object, count := range g.holds {
		e.hold(object, count)
	}
	err := put(c, resultAt, result)
	for i, n := range nextNodes {
		t := n.Value.task
		if child, ok := t.(childTask); ok {
			t = childOf(child.hipGraph)
		}
		err = cmp.Or(err, c.replace(oldNodes[i], t))
	}
	return err
}
