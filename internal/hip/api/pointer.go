package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

var pointerCalls = calls{
	"hipPointerGetAttributes": (*call).pointerAttributes,
	"hipPointerGetAttribute":  (*call).pointerAttribute,
	"hipMemGetAddressRange":   (*call).addressRange,
	"hipMemPtrGetInfo":        func(c *call, at, size pointer) error { return c.addressRange(0, size, at) },
	"hipHostGetDevicePointer": func(c *call, result, at pointer, flags uint32) error {
		if err := cmp.Or(only(c.hostBlock(at)), abi.Valid(flags == 0)); err != nil {
			return err
		}
		return put(c, result, at)
	},
	"hipHostGetFlags": func(c *call, result, at pointer) error {
		b, err := c.hostBlock(at)
		if err != nil {
			return err
		}
		return put(c, result, b.Flags)
	},
	// Managed memory never moves here, so hints about where it should be change nothing.
	"hipMemPrefetchAsync":     (*call).checkRange,
	"hipMemPrefetchAsync_v2":  (*call).checkRange,
	"hipMemAdvise":            (*call).advise,
	"hipMemAdvise_v2":         (*call).advise,
	"hipStreamAttachMemAsync": func(c *call, _, at pointer, size uint64) error { return c.checkRange(at, max(size, 1)) },
}

func (p *Runtime) hostBlock(at pointer) (*heap.Block, error) {
	b := p.Holder(at)
	return b, abi.Valid(b.OnHost())
}

func (c *call) checkRange(at pointer, size uint64) error {
	return cmp.Or(abi.Valid(size > 0), only(c.DeviceRange(at, size)))
}

func (c *call) advise(at pointer, size uint64, advice int32) error {
	const setCoarseGrain, unsetCoarseGrain = 100, 101
	if err := c.checkRange(at, size); err != nil || advice != setCoarseGrain && advice != unsetCoarseGrain {
		return err
	}
	b := c.BlockAt(at)
	if !b.OnHost() || size != uint64(len(b.Bytes)) {
		return c.lacks("a change of coherence for anything but a whole managed allocation")
	}
	b.Kind = hostKind(advice == setCoarseGrain)
	return c.AwaitAll()
}

func (c *call) attributesOf(b *heap.Block, at pointer) abi.PointerAttributes {
	attributes := abi.PointerAttributes{
		Type: b.Class, Device: int32(b.Home), DevicePointer: at, IsManaged: flag(b.Class == abi.ManagedMemory), AllocationFlags: b.Flags,
	}
	if b.OnHost() {
		attributes.HostPointer = at
	}
	if c.version < 6 {
		attributes.Type = attributes.Type.Old()
	}
	return attributes
}

func (c *call) pointerAttributes(result, at pointer) error {
	const noDevice = -2
	switch b := c.Holder(at); {
	case b != nil:
		return put(c, result, c.attributesOf(b, at))
	case c.version < 6:
		return abi.InvalidValue
	}
	return put(c, result, abi.PointerAttributes{Type: abi.Unregistered, Device: noDevice})
}

func (c *call) pointerAttribute(result pointer, attribute int32, at pointer) error {
	b := c.Holder(at)
	if b == nil {
		return abi.InvalidValue
	}
	switch all := c.attributesOf(b, at); attribute {
	case abi.PointerMemoryType:
		return put(c, result, all.Type)
	case abi.PointerOnDevice:
		return put(c, result, all.DevicePointer)
	case abi.PointerOnHost:
		return cmp.Or(put(c, result, all.HostPointer), abi.Valid(all.HostPointer != 0))
	case abi.PointerIsManaged:
		return put(c, result, all.IsManaged)
	case abi.PointerDevice:
		return put(c, result, all.Device)
	case abi.PointerRangeStart:
		return put(c, result, b.Base)
	case abi.PointerRangeSize:
		return put(c, result, uint64(len(b.Bytes)))
	}
	return c.lacks("attribute %d", attribute)
}

func (c *call) addressRange(base, size, at pointer) error {
	b := c.Holder(at)
	if b == nil {
		return abi.NotFound
	}
	return cmp.Or(putIfWanted(c, base, b.Base), putIfWanted(c, size, uint64(len(b.Bytes))))
}
