package api

import (
	"cmp"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// anyNode reads a hipGraphNodeParams.
func (c *call) anyNode(at pointer) (task, error) {
	kind, err := get[abi.NodeType](c, at)
	at += abi.NodeParametersOffset
	handle, handleErr := get[pointer](c, at)
	if err := cmp.Or(err, handleErr); err != nil {
		return nil, err
	}
	switch kind {
	case abi.KernelNode:
		return c.kernelNode(at)
	case abi.CopyNode:
		return c.copy3D(at + abi.CopyParametersOffset)
	case abi.FillNode:
		return c.fillNode(at)
	case abi.HostNode:
		return c.hostNode(at)
	case abi.ChildNode:
		return c.childNode(handle)
	case abi.EmptyNode:
		return emptyTask{}, nil
	case abi.WaitNode:
		return c.waitNode(handle)
	case abi.RecordNode:
		return c.recordNode(handle)
	case abi.AllocateNode:
		return c.allocationNode(at)
	case abi.FreeNode:
		return c.freeNode(handle)
	case abi.SignalSemaphoreNode, abi.WaitSemaphoreNode:
		return nil, abi.NotSupported
	default:
		return nil, abi.InvalidValue
	}
}

// linearCopyNode is stricter than hipMemcpy: a direction must say which side is the program's own memory.
func (c *call) linearCopyNode(to, from pointer, size uint64, direction int32) (task, error) {
	t, err := c.linearCopy(to, from, size, direction)
	if err != nil {
		return nil, err
	}
	pageableTo, pageableFrom := c.Holder(to) == nil, c.Holder(from) == nil
	wrong := pageableTo && direction != abi.CopyToHost || pageableFrom && direction != abi.CopyToDevice
	return t, abi.Valid(size > 0 && to != from && (!wrong || pageableTo == pageableFrom || direction == abi.CopyDefault))
}

func (c *call) toSymbolNode(symbol, from pointer, size, offset uint64, direction int32) (task, error) {
	at, err := c.withinSymbol(symbol, offset, size)
	if err := cmp.Or(err, abi.Valid(size > 0 && from != 0 && c.symbols[from] == nil && c.fitsSymbolCopy(from, direction, abi.CopyToDevice))); err != nil {
		return nil, err
	}
	return c.linearCopy(at, from, size, direction)
}

func (c *call) fromSymbolNode(to, symbol pointer, size, offset uint64, direction int32) (task, error) {
	at, err := c.withinSymbol(symbol, offset, size)
	if err := cmp.Or(err, abi.Valid(size > 0 && to != 0 && c.symbols[to] == nil)); err != nil {
		return nil, err
	}
	if !c.fitsSymbolCopy(to, direction, abi.CopyToHost) {
		return nil, abi.InvalidMemcpyDirection
	}
	return c.linearCopy(to, at, size, direction)
}

// fitsSymbolCopy reports whether a direction is true of the side that is no symbol. HIP asks only when it changes a node.
func (c *call) fitsSymbolCopy(other pointer, direction, withHost int32) bool {
	b, onDevice := c.Holder(other), direction == abi.CopyDeviceToDevice || direction == abi.CopyNoCU
	return strings.HasPrefix(c.name, "hipGraphAdd") || direction == abi.CopyDefault ||
		direction == withHost && (b == nil || b.OnHost()) || onDevice && b != nil
}

func (c *call) fillNode(at pointer) (task, error) {
	p, err := get[abi.FillParameters](c, at)
	if err != nil || p.Width == 0 || p.Height == 0 {
		return nil, abi.InvalidValue
	}
	return c.checkedFill(p, 1, 0)
}

// driverFillNode reads a structure that had a layout of its own before HIP 7.
func (c *call) driverFillNode(at pointer) (task, error) {
	if c.version >= 7 {
		return c.fillNode(at)
	}
	p, err := get[abi.OldFillParameters](c, at)
	if err != nil || p.Width == 0 || p.Height == 0 {
		return nil, abi.InvalidValue
	}
	return c.checkedFill(abi.FillParameters{To: p.To, Pitch: p.Pitch, Value: p.Value, ElementBytes: p.ElementBytes, Width: p.Width, Height: p.Height}, 1, 0)
}

func (c *call) hostNode(at pointer) (task, error) {
	p, err := get[abi.HostParameters](c, at)
	return hostTask{p.Function, []uint64{p.Data}}, cmp.Or(err, abi.Valid(p.Function != 0))
}

func (c *call) childNode(handle pointer) (task, error) {
	g := c.graphs[handle]
	if g == nil {
		return nil, abi.InvalidValue
	}
	return childOf(g), nil
}

func (c *call) recordNode(handle pointer) (task, error) {
	return eventTask{c.events[handle], handle, true}, abi.Valid(c.events[handle] != nil)
}

func (c *call) waitNode(handle pointer) (task, error) {
	return eventTask{event: c.events[handle], handle: handle}, abi.Valid(c.events[handle] != nil)
}

func (c *call) batchNode(at pointer) (task, error) {
	p, err := get[abi.BatchParameters](c, at)
	if err != nil {
		return nil, err
	}
	return c.batchTask(p)
}
