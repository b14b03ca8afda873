package api

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
)

// physical is memory whose own address the program never learns. Accesses through its mappings go there.
type physical struct {
	span       *memory.Allocation
	properties abi.PhysicalProperties
	handle     pointer
	retained   int // references to the handle
	mappings   int
	shared     bool // through a descriptor, whose closing cannot be seen, so it lasts as long as the GPUs
}

var virtualCalls = calls{
	"hipMemGetAllocationGranularity": func(c *call, result, properties pointer, option uint32) error {
		const recommended = 1
		if _, err := c.physicalProperties(properties); err != nil || option > recommended {
			return abi.InvalidValue
		}
		return put[uint64](c, result, heap.PageBytes)
	},
	"hipMemAddressReserve":         (*call).reserveAddresses,
	"hipMemAddressFree":            (*call).freeAddresses,
	"hipMemCreate":                 (*call).createPhysical,
	"hipMemRetainAllocationHandle": (*call).retainPhysical,
	"hipMemRelease":                (*call).releasePhysical,
	"hipMemGetAllocationPropertiesFromHandle": func(c *call, result, handle pointer) error {
		if backing := c.physicals[handle]; backing != nil {
			return put(c, result, backing.properties)
		}
		return abi.InvalidValue
	},
	"hipMemMap":       (*call).mapPhysical,
	"hipMemUnmap":     (*call).unmapPhysical,
	"hipMemSetAccess": (*call).setAccess,
	"hipMemGetAccess": (*call).access,
	"hipMemMapArrayAsync": func(_ *call, list pointer, count uint32) error {
		return cmp.Or[error](abi.Valid(list != 0 && count > 0), abi.NotSupported)
	},
}

func wholePages(size uint64) bool { return size > 0 && size%heap.PageBytes == 0 }

func (c *call) reserveAddresses(result pointer, size, alignment uint64, _ pointer, flags uint64) error {
	switch {
	case result == 0, flags != 0:
		return abi.InvalidValue
	case !wholePages(size), alignment&(alignment-1) != 0:
		return abi.OutOfMemory
	}
	span, err := c.Arena.Reserve(size, max(alignment, heap.PageBytes))
	if err != nil {
		return err
	}
	c.reservations[span.Base] = span
	return put(c, result, span.Base)
}

func (c *call) freeAddresses(at pointer, size uint64) error {
	span := c.reservations[at]
	if span == nil || size == 0 {
		return abi.InvalidValue
	}
	delete(c.reservations, at)
	return cmp.Or(c.unmapWithin(at, uint64(len(span.Bytes))), c.Arena.Release(span))
}

func (c *call) physicalProperties(at pointer) (abi.PhysicalProperties, error) {
	p, err := get[abi.PhysicalProperties](c, at)
	return p, cmp.Or(err, abi.Valid(c.isDevice(p.Location) && (p.Type == abi.AllocationPinned || p.Type == abi.AllocationUncached)))
}

func (c *call) createPhysical(result pointer, size uint64, at pointer, flags uint64) error {
	properties, err := c.physicalProperties(at)
	switch {
	case err != nil, result == 0, !wholePages(size), flags != 0:
		return abi.InvalidValue
	case size > c.FreeBytes(int(properties.Location.ID)):
		return abi.OutOfMemory
	}
	span, err := c.Arena.Reserve(size, heap.PageBytes)
	if err != nil {
		return err
	}
	if span.Home = int(properties.Location.ID); properties.Type == abi.AllocationUncached {
		span.Kind = target.Uncached
	}
	span.Name = c.NextName(c.name)
	monitor.MarkUnwritten(span)
	backing := &physical{span: span, properties: properties, retained: 1}
	backing.handle = c.physicals.add(c.Runtime, backing)
	return cmp.Or(c.Space.Add(span), put(c, result, backing.handle))
}

func (c *call) retainPhysical(result, at pointer) error {
	backing := c.notesOn(c.Holder(at)).physical
	if backing == nil || result == 0 {
		return abi.InvalidValue
	}
	backing.retained++
	return put(c, result, backing.handle)
}

func (c *call) releasePhysical(handle pointer) error {
	backing := c.physicals[handle]
	if backing == nil || backing.retained == 0 {
		return abi.InvalidValue
	}
	backing.retained--
	return c.releaseIfUnused(backing)
}

func (c *call) releaseIfUnused(backing *physical) error {
	if backing.retained+backing.mappings > 0 {
		return nil
	}
	delete(c.physicals, backing.handle)
	if backing.shared {
		return nil
	}
	c.Space.Remove(backing.span)
	return c.Arena.Release(backing.span)
}

// mapPhysical gives no device access.
func (c *call) mapPhysical(at pointer, size, offset uint64, handle pointer, flags uint64) error {
	backing, addresses := c.physicals[handle], c.Arena.SpanAt(at)
	if backing == nil || addresses == nil || c.reservations[addresses.Base] == nil || offset != 0 || flags != 0 ||
		!wholePages(size) || size > addresses.End()-at || size > uint64(len(backing.span.Bytes)) {
		return abi.InvalidValue
	}
	b := heap.Like(abi.DeviceMemory, backing.span.Kind, backing.span.Home, 0)
	b.Base, b.Bytes, b.Backing, b.Barred = at, backing.span.Bytes[:size], backing.span, everyDevice
	if c.Track(c.name, &b) != nil {
		return abi.InvalidValue
	}
	c.notes[&b] = &blockNotes{physical: backing}
	backing.mappings++
	return nil
}

func (c *call) isMapped(at pointer) bool { return c.notesOn(c.Holder(at)).physical != nil }

func (c *call) unmapPhysical(at pointer, size uint64) error {
	if size == 0 || !c.isMapped(at) {
		return abi.InvalidValue
	}
	if err := c.Await(c.workOn(c.Holder(at).Home)...); err != nil {
		return err
	}
	return c.unmapWithin(at, size)
}

func (c *call) unmapWithin(at pointer, size uint64) (err error) {
	for _, a := range c.Within(at, size) {
		b := c.BlockAt(a.Base)
		if backing := c.notesOn(b).physical; backing != nil {
			c.Untrack(b)
			delete(c.notes, b)
			backing.mappings--
			err = cmp.Or(err, c.releaseIfUnused(backing))
		}
	}
	return err
}

func (c *call) setAccess(at pointer, size uint64, list pointer, count uint64) error {
	accesses, err := getAll[abi.Access](c, list, count)
	if err != nil || size == 0 || count == 0 || !c.isMapped(at) || c.CheckRange(at, size) != nil ||
		slices.ContainsFunc(accesses, func(a abi.Access) bool { return !c.isDevice(a.Location) || a.Flags > abi.AccessReadWrite }) {
		return abi.InvalidValue
	}
	for _, a := range c.Space.Overlapping(at, int(size)) {
		for _, access := range accesses {
			bit := uint32(1) << access.ID
			a.Barred = a.Barred&^bit | bit*uint32(flag(access.Flags == abi.AccessNone))
			a.WritesBarred = a.WritesBarred&^bit | bit*uint32(flag(access.Flags == abi.AccessRead))
		}
	}
	return nil
}

func (c *call) access(result, locationAt, at pointer) error {
	location, err := get[abi.Location](c, locationAt)
	switch b := c.Holder(at); {
	case err != nil, !c.isDevice(location), !c.isMapped(at):
		return abi.InvalidValue
	case b.Bars(int(location.ID), false):
		return put[uint64](c, result, abi.AccessNone)
	case b.Bars(int(location.ID), true):
		return put[uint64](c, result, abi.AccessRead)
	}
	return put[uint64](c, result, abi.AccessReadWrite)
}
