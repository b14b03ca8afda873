package hip

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

var pointerCalls = calls{
	"hipPointerGetAttributes": (*call).pointerAttributes,
	"hipPointerGetAttribute":  (*call).pointerAttribute,
	"hipMemGetAddressRange":   (*call).addressRange,
	"hipMemPtrGetInfo":        func(c *call, at, size pointer) error { return c.addressRange(0, size, at) },
	"hipHostGetDevicePointer": func(c *call, result, at pointer, flags uint32) error {
		if err := cmp.Or(only(c.hostBlock(at)), valid(flags == 0)); err != nil {
			return err
		}
		return put(c, result, at)
	},
	"hipHostGetFlags": func(c *call, result, at pointer) error {
		b, err := c.hostBlock(at)
		if err != nil {
			return err
		}
		return put(c, result, b.flags)
	},
	// Managed memory never moves here, so hints about where it should be change nothing.
	"hipMemPrefetchAsync":     (*call).checkRange,
	"hipMemPrefetchAsync_v2":  (*call).checkRange,
	"hipMemAdvise":            (*call).advise,
	"hipMemAdvise_v2":         (*call).advise,
	"hipStreamAttachMemAsync": func(c *call, _, at pointer, size uint64) error { return c.checkRange(at, max(size, 1)) },
}

// holder returns the block that holds an address, or nil. A variable counts as a block of device memory.
func (p *process) holder(at pointer) *block {
	a := p.space.Find(at)
	if a == nil {
		return nil
	}
	return cmp.Or(p.blocks[a], &block{Allocation: a, class: abi.DeviceMemory})
}

func (p *process) hostBlock(at pointer) (*block, error) {
	b := p.holder(at)
	return b, valid(p.onHost[b])
}

func (c *call) checkRange(at pointer, size uint64) error {
	return cmp.Or(valid(size > 0), only(c.deviceBytes(at, size)))
}

func (c *call) advise(at pointer, size uint64, advice int32) error {
	const setCoarseGrain, unsetCoarseGrain = 100, 101
	if err := c.checkRange(at, size); err != nil || advice != setCoarseGrain && advice != unsetCoarseGrain {
		return err
	}
	b := c.blockAt(at)
	if !c.onHost[b] || size != uint64(len(b.Bytes)) {
		return c.lacks("a change of coherence for anything but a whole managed allocation")
	}
	b.Kind = hostKind(advice == setCoarseGrain)
	return c.awaitAll()
}

func (c *call) attributesOf(b *block, at pointer) abi.PointerAttributes {
	attributes := abi.PointerAttributes{
		Type: b.class, Device: int32(b.Home), DevicePointer: at, IsManaged: flag(b.class == abi.ManagedMemory), AllocationFlags: b.flags,
	}
	if c.onHost[b] {
		attributes.HostPointer = at
	}
	if c.version < 6 {
		attributes.Type = attributes.Type.Old()
	}
	return attributes
}

func (c *call) pointerAttributes(result, at pointer) error {
	const noDevice = -2
	switch b := c.holder(at); {
	case b != nil:
		return put(c, result, c.attributesOf(b, at))
	case c.version < 6:
		return abi.InvalidValue
	}
	return put(c, result, abi.PointerAttributes{Type: abi.Unregistered, Device: noDevice})
}

func (c *call) pointerAttribute(result pointer, attribute int32, at pointer) error {
	b := c.holder(at)
	if b == nil {
		return abi.InvalidValue
	}
	switch all := c.attributesOf(b, at); attribute {
	case abi.PointerMemoryType:
		return put(c, result, all.Type)
	case abi.PointerOnDevice:
		return put(c, result, all.DevicePointer)
	case abi.PointerOnHost:
		return cmp.Or(put(c, result, all.HostPointer), valid(all.HostPointer != 0))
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
	b := c.holder(at)
	if b == nil {
		return abi.NotFound
	}
	return cmp.Or(putIfWanted(c, base, b.Base), putIfWanted(c, size, uint64(len(b.Bytes))))
}
