package api

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/graph"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// childTask runs a graph, which is its node's own.
type childTask struct {
	*hipGraph
	streams map[chain]*queue.Stream // kept from launch to launch
}

// chain is nodes of a graph that can run in one stream, as far as they are on one device.
type chain struct{ number, device int }

func childOf(original *hipGraph) childTask {
	g := original.clone()
	g.isChild = true
	return childTask{g, map[chain]*queue.Stream{}}
}

func (childTask) nodeType() abi.NodeType { return abi.ChildNode }

// enqueue spreads the nodes over streams, so that the seed orders those that no edge does. The first chain stays in the slot's.
func (t childTask) enqueue(c *call, at slot) error {
	start := &queue.Operation{}
	if err := c.add(at, start); err != nil {
		return err
	}
	sorted, _ := t.Sorted()
	chains, ends := graph.Chains(sorted), map[*node]*queue.Operation{}
	var leaves []*queue.Operation
	for _, n := range sorted {
		place := slot{t.streamFor(c, chain{chains[n], t.deviceOf(n, at.Device)}, at.Stream), []*queue.Operation{start}}
		for _, from := range n.Dependencies {
			place.after = append(place.after, ends[from])
		}
		work := n.Value.task
		if n.Value.disabled {
			work = emptyTask{}
		}
		if err := work.enqueue(c, place); err != nil {
			return err
		}
		if ends[n] = place.Last(); len(n.Dependents) == 0 {
			leaves = append(leaves, ends[n])
		}
	}
	return c.add(slot{at.Stream, leaves}, &queue.Operation{})
}

// deviceOf gives the device of the launch, but for a kernel that was added for another than its graph's.
func (t childTask) deviceOf(n *node, launchedOn int) int {
	if k, ok := n.Value.task.(*kernelTask); ok && k.device != t.device {
		return k.device
	}
	return launchedOn
}

func (t childTask) streamFor(c *call, of chain, launchedIn *queue.Stream) *queue.Stream {
	if of == (chain{0, launchedIn.Device}) {
		return launchedIn
	}
	if t.streams[of] == nil {
		t.streams[of] = c.NewStream(fmt.Sprintf("branch %d of a graph", of.number+1), of.device, abi.StreamNonBlocking)
	}
	return t.streams[of]
}

// executable is a hipGraphExec_t: a copy of a graph, whose nodes the program names by those of the original.
type executable struct {
	childTask
	original *hipGraph
	flags    uint64
	last     *queue.Operation // the end of its newest launch
}

var executableCalls = calls{
	"hipGraphInstantiate": func(c *call, result, handle pointer) error { return c.instantiate(result, handle, 0) },
	"hipGraphInstantiateWithFlags": func(c *call, result, handle pointer, flags uint64) error {
		if flags&(abi.InstantiateUpload|abi.InstantiateDeviceLaunch) != 0 {
			return abi.InvalidValue
		}
		return c.instantiate(result, handle, flags)
	},
	"hipGraphInstantiateWithParams": func(c *call, result, handle, at pointer) error {
		p, err := get[abi.InstantiateParameters](c, at)
		if err != nil {
			return err
		}
		err = c.instantiate(result, handle, p.Flags)
		p.FailingNode, p.Result = 0, flag(err != nil)
		return cmp.Or(err, put(c, at, p))
	},
	"hipGraphExecGetFlags": func(c *call, handle, result pointer) error {
		if e := c.executables[handle]; e != nil {
			return put(c, result, e.flags)
		}
		return abi.InvalidValue
	},
	"hipGraphUpload": func(c *call, handle, stream pointer) error {
		return cmp.Or(abi.Valid(c.executables[handle] != nil), only(c.stream(stream)))
	},
	"hipGraphLaunch":      (*call).launchGraph,
	"hipGraphExecDestroy": (*call).destroyExecutable,

	"hipGraphExecUpdate": (*call).updateExecutable,
	"hipGraphNodeSetEnabled": onSwitch(func(_ *call, n *node, enabled uint64) error {
		n.Value.disabled = uint32(enabled) == 0
		return nil
	}),
	"hipGraphNodeGetEnabled": onSwitch(func(c *call, n *node, result pointer) error { return put(c, result, flag(!n.Value.disabled)) }),
}

// acyclic looks into child graphs too.
func (g *hipGraph) acyclic() bool {
	_, sorts := g.Sorted()
	return sorts && !slices.ContainsFunc(g.Nodes, func(n *node) bool {
		child, ok := n.Value.task.(childTask)
		return ok && !child.acyclic()
	})
}

func (c *call) instantiate(result, handle pointer, flags uint64) error {
	g := c.graphs[handle]
	switch {
	case g == nil, result == 0, flags > abi.InstantiateNodePriority, bits.OnesCount64(flags) > 1, !g.acyclic():
		return abi.InvalidValue
	case g.instances > 0 && slices.ContainsFunc(g.Nodes, managesMemory):
		return abi.NotSupported
	}
	g.instances++
	return c.executables.create(c, result, &executable{childTask: childOf(g), original: g, flags: flags})
}

func (c *call) launchGraph(handle, stream pointer) error {
	e := c.executables[handle]
	s, err := c.stream(stream)
	if err := cmp.Or(abi.Valid(e != nil), err); err != nil {
		return err
	}
	if b := c.capturing[s]; b != nil {
		b.spoilt = true
		return abi.CaptureUnsupported
	}
	if e.flags&abi.InstantiateAutoFree == 0 && slices.ContainsFunc(e.Nodes, allocatesTwice) {
		return abi.InvalidValue
	}
	// The launches of one executable graph run in turn.
	err = e.enqueue(c, slot{s, []*queue.Operation{e.last}})
	if e.last = s.Last(); err != nil || len(c.awaited) == 0 {
		return err
	}
	return c.Await(c.awaited...)
}

func (c *call) destroyExecutable(handle pointer) error {
	e, err := c.executables.remove(handle)
	if err != nil {
		return abi.InvalidValue
	}
	if e.original.instances--; e.last == nil || e.last.EndedAt() != 0 || !e.holdsAnything() {
		return c.destroy(e.hipGraph)
	}
	// The call does not wait, but the launch keeps what the graph holds.
	later := slot{c.NewStream("the end of a graph", e.device, abi.StreamNonBlocking), []*queue.Operation{e.last}}
	return c.add(later, &queue.Operation{CallsHost: true, Run: func() error { return c.destroy(e.hipGraph) }})
}

// holdsAnything reports whether destroying the graph may free what a launch of it still uses.
func (g *hipGraph) holdsAnything() bool {
	return len(g.holds) > 0 || slices.ContainsFunc(g.Nodes, func(n *node) bool {
		child, ok := n.Value.task.(childTask)
		return ok && child.holdsAnything()
	})
}
