package api

import (
	"cmp"
	"math"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
)

// graphMemory is the block of an allocation node. It keeps its address from launch to launch, and kernels reach it
// only between that node and its free.
type graphMemory struct {
	counted    // by the graphs that name it, and by the launch that has allocated it
	block      *heap.Block
	parameters abi.AllocateParameters
	allocated  bool // once all submitted work has run
	hasFree    bool // a node frees it
}

// graphMemoryTask allocates such a block, or frees it.
type graphMemoryTask struct {
	*graphMemory
	frees bool
}

// everyDevice is a mask of devices.
const everyDevice = math.MaxUint32

var graphMemoryCalls = calls{
	"hipDeviceGetGraphMemAttribute": onGraphPool((*pool).get),
	"hipDeviceSetGraphMemAttribute": onGraphPool((*pool).set),
	"hipDeviceGraphMemTrim": func(c *call, ordinal int32) error {
		d, err := c.deviceAt(ordinal)
		if err == nil {
			d.graphPool.trim(0)
		}
		return err
	},
}

func onGraphPool(act func(*pool, *call, int32, pointer) error) any {
	attributes := []int32{abi.PoolUsed, abi.PoolUsedHigh, abi.PoolReserved, abi.PoolReservedHigh}
	return func(c *call, ordinal int32, attribute uint32, value pointer) error {
		d, err := c.deviceAt(ordinal)
		if err := cmp.Or(err, abi.Valid(int(attribute) < len(attributes))); err != nil {
			return err
		}
		return act(&d.graphPool, c, attributes[attribute], value)
	}
}

func (t graphMemoryTask) nodeType() abi.NodeType {
	if t.frees {
		return abi.FreeNode
	}
	return abi.AllocateNode
}

func (c *call) allocationNode(at pointer) (task, error) {
	p, err := get[abi.AllocateParameters](c, at)
	if err != nil || p.Size == 0 || p.Pool.Type != abi.AllocationPinned || !c.isDevice(p.Pool.Location) {
		return nil, abi.InvalidValue
	}
	accesses, err := getAll[abi.Access](c, p.Accesses, p.AccessCount)
	if err != nil {
		return nil, err
	}
	granted := uint32(0)
	for _, a := range accesses {
		if c.isDevice(a.Location) && a.Flags != abi.AccessNone {
			granted |= 1 << a.ID
		}
	}
	t, err := c.allocateForGraph(p, granted)
	if err != nil {
		return nil, err
	}
	return t, put(c, at, t.parameters)
}

func (c *call) allocateForGraph(p abi.AllocateParameters, granted uint32) (graphMemoryTask, error) {
	b, err := c.Allocate(c.name, p.Size, heap.PageBytes, heap.Like(abi.DeviceMemory, target.Coarse, int(p.Pool.Location.ID), 0))
	if err != nil {
		return graphMemoryTask{}, err
	}
	b.Barred, p.Address = everyDevice, b.Base
	m := &graphMemory{counted: counted{id: c.newHandle(), destroy: func(c *call) error { return c.release(b) }}, block: b, parameters: p}
	c.notes[b] = &blockNotes{graph: m, granted: granted}
	return graphMemoryTask{graphMemory: m}, nil
}

func (c *call) freeNode(at pointer) (task, error) {
	m := c.notesOn(c.BlockAt(at)).graph
	if m == nil || m.hasFree {
		return nil, abi.InvalidValue
	}
	m.hasFree = true
	return graphMemoryTask{m, true}, nil
}

// allocatesTwice reports whether launching a node would allocate what an earlier launch has, and nothing has freed.
func allocatesTwice(n *node) bool {
	t, ok := n.Value.task.(graphMemoryTask)
	return ok && !t.frees && t.allocated
}

func (t graphMemoryTask) enqueue(c *call, at slot) error {
	b, size, from := t.block, t.parameters.Size, &c.devices[t.block.Home].graphPool
	switch {
	case t.frees && !t.allocated:
		return abi.InvalidValue
	case t.frees:
		t.allocated = false
		from.giveBack(size)
		return c.add(at, &queue.Operation{Run: func() error {
			b.Barred = everyDevice
			return t.release(c, 1)
		}})
	case !t.allocated:
		t.allocated = true
		t.references++
		from.take(size)
	}
	return c.add(at, &queue.Operation{Run: func() error {
		b.Barred = c.barredFrom(b)
		monitor.MarkUnwritten(b.Allocation)
		return nil
	}})
}
