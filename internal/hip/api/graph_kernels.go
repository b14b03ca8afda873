package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

func (c *call) kernelNode(at pointer) (task, error) {
	p, err := get[abi.KernelParameters](c, at)
	if err != nil || p.Function == 0 {
		return nil, abi.InvalidValue
	}
	shape := shaped(p.Grid, p.Block, uint64(p.SharedBytes), 0)
	return c.checkedKernel(launchRequest{configuration: shape, function: p.Function, arguments: p.Arguments, extra: p.Extra}, c.device)
}

// kernelParameters points the program to the node's own copy of the arguments. Programs change that, and set it again.
func (c *call) kernelParameters(handle, result pointer) error {
	t, err := taskOf[*kernelTask](c, handle)
	if err != nil {
		return err
	}
	const alignment = 64
	list := make([]pointer, len(t.code.explicit()))
	listBytes := int(heap.AlignUp(uint64(len(bytesOfAll(list))), alignment))
	at, err := c.lend(c.nodes[handle], grown(append(make([]byte, listBytes), t.packed...), listBytes+int(t.code.KernargSize)))
	for i, a := range t.code.explicit() {
		list[i] = at + uint64(listBytes+a.Offset)
	}
	if err := cmp.Or(err, putAll(c, at, list)); err != nil {
		return err
	}
	return put(c, result, abi.KernelParameters{Function: t.function, Grid: t.grid, Block: t.block, SharedBytes: uint32(t.dynamicLDS), Arguments: at})
}

// withAttributes returns a kernel with the attributes of another.
func withAttributes(t, from *kernelTask) *kernelTask {
	changed := *t
	changed.cooperative, changed.priority, changed.window = from.cooperative, from.priority, from.window
	return &changed
}

func (c *call) kernelAttribute(handle pointer, attribute int32, result pointer) error {
	switch t, err := taskOf[*kernelTask](c, handle); {
	case err != nil:
		return err
	case attribute == abi.AttributeAccessWindow:
		return put(c, result, t.window)
	case attribute == abi.AttributeCooperative:
		return put(c, result, flag(t.cooperative))
	case attribute == abi.AttributePriority:
		return put(c, result, t.priority)
	}
	return abi.InvalidValue
}

func (c *call) setKernelAttribute(handle pointer, attribute int32, at pointer) error {
	old, err := taskOf[*kernelTask](c, handle)
	value, valueErr := get[int32](c, at)
	if err := cmp.Or(err, valueErr); err != nil {
		return err
	}
	t := *old
	switch attribute {
	case abi.AttributeAccessWindow:
		// An AMD GPU has no room for a window, so only an empty one is valid.
		t.window, err = get[abi.AccessWindow](c, at)
		err = cmp.Or(err, abi.Valid(t.window.Size == 0 && t.window.HitRatio >= 0 && t.window.HitRatio <= 1 && t.window.Miss != abi.AccessPersisting))
	case abi.AttributeCooperative:
		t.cooperative = value != 0
		err = only(c.checkedKernel(t.launchRequest, t.device))
	case abi.AttributePriority:
		t.priority, err = value, abi.Valid(value >= greatestPriority && value <= leastPriority)
	default:
		err = abi.InvalidValue
	}
	if err == nil {
		c.nodes[handle].Value.task = &t
	}
	return err
}

func (c *call) copyKernelAttributes(fromHandle, toHandle pointer) error {
	from, err := taskOf[*kernelTask](c, fromHandle)
	to, toErr := taskOf[*kernelTask](c, toHandle)
	if err := cmp.Or(err, toErr); err != nil {
		return err
	}
	c.nodes[toHandle].Value.task = withAttributes(to, from)
	return nil
}
