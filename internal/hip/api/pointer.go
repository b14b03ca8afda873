package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

var pointerCalls = calls{
	"hipPointerGetAttributes":    (*call).pointerAttributes,
	"hipPointerGetAttribute":     (*call).pointerAttribute,
	"hipDrvPointerGetAttributes": (*call).manyPointerAttributes,
	"hipPointerSetAttribute":     (*call).setPointerAttribute,
	"hipMemGetAddressRange":      (*call).addressRange,
	"hipMemPtrGetInfo":           func(c *call, at, size pointer) error { return abi.Valid(c.addressRange(0, size, at) == nil) },
	"hipHostGetDevicePointer": func(c *call, result, at pointer, flags uint32) error {
		if err := abi.Valid(c.Holder(at) != nil && flags == 0); err != nil {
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
}

func (p *Runtime) hostBlock(at pointer) (*heap.Block, error) {
	b := p.Holder(at)
	return b, abi.Valid(b.OnHost())
}

// numbered gives a type the number that it has in the program's release.
func (p *Runtime) numbered(t abi.MemoryType) abi.MemoryType {
	if p.version < 6 {
		return t.Old()
	}
	return t
}

func (c *call) attributesOf(b *heap.Block, at pointer) abi.PointerAttributes {
	attributes := abi.PointerAttributes{
		Type: c.numbered(b.Class), Device: int32(b.Home), DevicePointer: at, IsManaged: flag(b.Class == abi.ManagedMemory), AllocationFlags: b.Flags,
	}
	if b.OnHost() {
		attributes.HostPointer = at
	}
	return attributes
}

func (c *call) pointerAttributes(result, at pointer) error {
	switch b := c.Holder(at); {
	case b != nil:
		return put(c, result, c.attributesOf(b, at))
	case c.version < 6, at == 0:
		return abi.InvalidValue
	}
	return put(c, result, abi.PointerAttributes{Type: abi.Unregistered, Device: abi.NoDevice})
}

// pointerAttribute writes a default for memory that HIP does not know, and refuses too.
func (c *call) pointerAttribute(result pointer, attribute int32, at pointer) error {
	if c.arrays[at] != nil && attribute == abi.PointerMemoryType {
		return put(c, result, c.numbered(abi.ArrayMemory))
	}
	known := c.Holder(at)
	b, all := &heap.Block{Allocation: &memory.Allocation{}}, abi.PointerAttributes{Device: abi.NoDevice}
	if known != nil {
		b, all = known, c.attributesOf(known, at)
	}
	if all.IsManaged != 0 && c.version == 6 {
		all.Type = abi.HostMemory
	}
	var err error
	switch attribute {
	case abi.PointerMemoryType:
		err = put(c, result, all.Type)
	case abi.PointerOnDevice:
		err = put(c, result, all.DevicePointer)
	case abi.PointerOnHost:
		err = cmp.Or(put(c, result, all.HostPointer), abi.Valid(all.HostPointer != 0))
	case abi.PointerSynchronous:
		err = put(c, result, c.notesOn(known).synchronous)
	case abi.PointerBufferID:
		err = put(c, result, uint32(b.Base/heap.PageBytes))
	case abi.PointerIsManaged:
		err = put(c, result, all.IsManaged != 0)
	case abi.PointerDevice:
		err = put(c, result, all.Device)
	case abi.PointerRangeStart:
		err = put(c, result, b.Base)
	case abi.PointerRangeSize:
		err = put(c, result, uint64(len(b.Bytes)))
	case abi.PointerMapped:
		err = put(c, result, known != nil)
	case abi.PointerAccessFlags:
		return cmp.Or(abi.Valid(at != 0), put(c, result, b.Flags))
	default:
		return cmp.Or[error](abi.Valid(attribute >= 1 && attribute <= abi.PointerLast && result != 0 && at != 0), abi.NotSupported)
	}
	return cmp.Or(err, abi.Valid(known != nil))
}

func (c *call) manyPointerAttributes(count uint32, attributeList, resultList, at pointer) error {
	attributes, err := getAll[int32](c, attributeList, uint64(count))
	results, resultsErr := getAll[pointer](c, resultList, uint64(count))
	if err != nil || resultsErr != nil || count == 0 || at == 0 {
		return abi.InvalidValue
	}
	for i, attribute := range attributes {
		_ = c.pointerAttribute(results[i], attribute, at) // HIP leaves the default, and goes on
	}
	return nil
}

func (c *call) setPointerAttribute(valueAt pointer, attribute int32, at pointer) error {
	value, err := get[uint32](c, valueAt)
	switch b := c.Holder(at); {
	case err != nil, at == 0, attribute != abi.PointerSynchronous, value > 1:
		return abi.InvalidValue
	case b == nil:
		return abi.InvalidDevicePointer
	default:
		c.noteOn(b).synchronous = value == 1
		return nil
	}
}

func (c *call) addressRange(base, size, at pointer) error {
	b := c.Holder(at)
	if b == nil {
		return abi.NotFound
	}
	return cmp.Or(putIfWanted(c, base, b.Base), putIfWanted(c, size, uint64(len(b.Bytes))))
}
