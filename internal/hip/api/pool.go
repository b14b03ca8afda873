package api

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// pool is a hipMemPool_t. It keeps no freed memory, so its settings are only remembered.
type pool struct {
	device   int
	settings map[int32]uint64
}

// physical is memory that has no address until the program maps it.
type physical struct {
	span  *memory.Allocation
	users int // the handle, and each mapping
}

// The attributes of a pool up to this one are ints that start as 1. The release threshold follows them.
const lastPoolSwitch = 3

var poolCalls = calls{
	"hipMallocAsync":             (*call).mallocAsync,
	"hipMallocFromPoolAsync":     (*call).mallocFromPool,
	"hipFreeAsync":               (*call).freeAsync,
	"hipDeviceGetDefaultMemPool": (*call).defaultPool,
	"hipDeviceGetMemPool":        (*call).defaultPool,
	"hipMemPoolCreate":           (*call).createPool,
	"hipMemPoolDestroy":          func(c *call, handle pointer) error { return only(c.pools.remove(handle)) },
	"hipMemPoolTrimTo":           (*call).checkPool,
	"hipMemPoolSetAccess":        (*call).checkPool,
	"hipMemPoolSetAttribute":     (*call).setPoolAttribute,
	"hipMemPoolGetAttribute":     (*call).poolAttribute,

	"hipMemGetAllocationGranularity": func(c *call, result pointer) error { return put[uint64](c, result, heap.PageBytes) },
	"hipMemAddressReserve":           (*call).reserveAddresses,
	"hipMemAddressFree":              (*call).freeAddresses,
	"hipMemCreate":                   (*call).createPhysical,
	"hipMemRelease":                  (*call).releasePhysical,
	"hipMemMap":                      (*call).mapPhysical,
	"hipMemUnmap":                    (*call).unmapPhysical,
	"hipMemSetAccess":                (*call).checkMapped,
}

func only[T any](_ T, err error) error { return err }

func (c *call) mallocAsync(result pointer, size uint64, handle pointer) error {
	s, err := c.stream(handle)
	if err != nil {
		return err
	}
	return c.give(result, size, heap.Like(abi.DeviceMemory, target.Coarse, s.Device, 0))
}

func (c *call) mallocFromPool(result pointer, size uint64, handle, stream pointer) error {
	from, err := c.pools.find(handle)
	if err := cmp.Or(abi.Valid(err == nil), only(c.stream(stream))); err != nil {
		return err
	}
	return c.give(result, size, heap.Like(abi.DeviceMemory, target.Coarse, from.device, 0))
}

func (c *call) freeAsync(at, stream pointer) error {
	b, err := c.Freeable(at)
	if err != nil {
		return err
	}
	return c.submit(stream, &queue.Operation{Run: func() error {
		if c.BlockAt(at) != b {
			return fmt.Errorf("%s was freed twice", b.Name)
		}
		return c.Release(b)
	}})
}

func newPool(device int32) *pool {
	return &pool{device: int(device), settings: map[int32]uint64{1: 1, 2: 1, lastPoolSwitch: 1, lastPoolSwitch + 1: 0}}
}

func (c *call) defaultPool(result pointer, ordinal int32) error {
	d, err := c.deviceAt(ordinal)
	if err != nil {
		return err
	}
	if d.pool == 0 {
		d.pool = c.pools.add(c.Runtime, newPool(ordinal))
	}
	return put(c, result, d.pool)
}

func (c *call) placement(at pointer) (abi.Placement, error) {
	placement, err := get[abi.Placement](c, at)
	return placement, cmp.Or(err, only(c.deviceAt(placement.Device)))
}

func (c *call) createPool(result, properties pointer) error {
	placement, err := c.placement(properties)
	if err != nil {
		return err
	}
	return c.pools.create(c, result, newPool(placement.Device))
}

func (c *call) checkPool(handle pointer) error { return abi.Valid(c.pools[handle] != nil) }

// withPoolSetting passes on the bytes of a setting, and keeps any change to them.
func (c *call) withPoolSetting(handle pointer, attribute int32, use func([]byte) error) error {
	if err := c.checkPool(handle); err != nil {
		return err
	}
	value, known := c.pools[handle].settings[attribute]
	if !known {
		return c.lacks("attribute %d", attribute)
	}
	defer func() { c.pools[handle].settings[attribute] = value }()
	if attribute <= lastPoolSwitch {
		return use(bytesOf(&value)[:4])
	}
	return use(bytesOf(&value))
}

func (c *call) setPoolAttribute(handle pointer, attribute int32, value pointer) error {
	return c.withPoolSetting(handle, attribute, func(setting []byte) error { return c.Read(value, setting) })
}

func (c *call) poolAttribute(handle pointer, attribute int32, result pointer) error {
	return c.withPoolSetting(handle, attribute, func(setting []byte) error { return c.Write(result, setting) })
}

func wholePages(size uint64) bool { return size > 0 && size%heap.PageBytes == 0 }

func (c *call) reserveAddresses(result pointer, size, alignment uint64) error {
	if !wholePages(size) || alignment&(alignment-1) != 0 {
		return abi.InvalidValue
	}
	span, err := c.Arena.Reserve(size, max(alignment, heap.PageBytes))
	if err != nil {
		return err
	}
	c.reservations[span.Base] = span
	return put(c, result, span.Base)
}

func (c *call) freeAddresses(at pointer) error {
	span, err := c.reservations.remove(at)
	if err != nil {
		return abi.InvalidValue
	}
	return c.Arena.Release(span)
}

func (c *call) createPhysical(result pointer, size uint64, properties pointer) error {
	placement, err := c.placement(properties)
	if err := cmp.Or(err, abi.Valid(wholePages(size))); err != nil {
		return err
	}
	span, err := c.Arena.Reserve(size, heap.PageBytes)
	if err != nil {
		return err
	}
	if span.Home = int(placement.Device); placement.Type == abi.AllocationUncached {
		span.Kind = target.Uncached
	}
	return c.physicals.create(c, result, &physical{span: span, users: 1})
}

func (c *call) releasePhysical(handle pointer) error {
	backing, err := c.physicals.remove(handle)
	if err != nil {
		return abi.InvalidValue
	}
	return c.dropUser(backing)
}

func (c *call) dropUser(backing *physical) error {
	if backing.users--; backing.users > 0 {
		return nil
	}
	return c.Arena.Release(backing.span)
}

func (c *call) mapPhysical(at pointer, size, offset uint64, handle pointer) error {
	backing, addresses := c.physicals[handle], c.Arena.SpanAt(at)
	if backing == nil || addresses == nil || c.reservations[addresses.Base] == nil || offset != 0 ||
		!wholePages(size) || size > addresses.End()-at || size > uint64(len(backing.span.Bytes)) {
		return abi.InvalidValue
	}
	b := heap.Like(abi.DeviceMemory, backing.span.Kind, backing.span.Home, 0)
	b.Base, b.Bytes = at, backing.span.Bytes[:size]
	if c.Track(c.name, &b) != nil {
		return abi.InvalidValue
	}
	c.mappings[at] = backing
	backing.users++
	return nil
}

func (c *call) checkMapped(at pointer) error { return abi.Valid(c.mappings[at] != nil) }

func (c *call) unmapPhysical(at pointer, size uint64) error {
	if err := cmp.Or(c.checkMapped(at), c.AwaitAll()); err != nil {
		return err
	}
	for _, a := range c.Within(at, size) {
		if backing := c.mappings[a.Base]; backing != nil {
			c.Untrack(c.BlockAt(a.Base))
			delete(c.mappings, a.Base)
			if err := c.dropUser(backing); err != nil {
				return err
			}
		}
	}
	return nil
}
