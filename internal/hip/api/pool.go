package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// pool is a hipMemPool_t. Freed memory is never handed out again, so that a use after free is found.
// The pool only counts what a real one would keep.
type pool struct {
	device      int
	handleTypes int32
	maxBytes    uint64 // zero for no limit
	switches    [abi.PoolThreshold]int32
	access      map[int32]uint32 // by other devices

	draining                                          uint64 // given back, but a stream has yet to get there
	threshold, used, usedHigh, reserved, reservedHigh uint64
}

var poolCalls = calls{
	"hipMallocAsync": func(c *call, result pointer, size uint64, stream pointer) error {
		s, err := c.stream(stream)
		if err != nil {
			return abi.InvalidHandle
		}
		return c.mallocFromPool(result, size, c.devices[s.Device].pool, stream)
	},
	"hipMallocFromPoolAsync": (*call).mallocFromPool,
	"hipFreeAsync":           (*call).freeAsync,

	"hipDeviceGetDefaultMemPool": func(c *call, result pointer, ordinal int32) error {
		d, err := c.deviceAt(ordinal)
		if err := cmp.Or(abi.Valid(result != 0), err); err != nil {
			return err
		}
		return put(c, result, d.defaultPool)
	},
	"hipDeviceGetMemPool": func(c *call, result pointer, ordinal int32) error {
		if d, err := c.deviceAt(ordinal); err == nil {
			return put(c, result, d.pool)
		}
		return abi.InvalidValue
	},
	"hipDeviceSetMemPool": (*call).choosePool,
	"hipMemPoolCreate":    (*call).createPool,
	"hipMemPoolDestroy":   (*call).destroyPool,
	"hipMemPoolTrimTo": func(c *call, handle pointer, keep uint64) error {
		if p := c.pools[handle]; p != nil {
			p.trim(keep)
			return nil
		}
		return abi.InvalidValue
	},
	"hipMemPoolSetAttribute": onPool((*pool).set),
	"hipMemPoolGetAttribute": onPool((*pool).get),
	"hipMemPoolSetAccess":    (*call).setPoolAccess,
	"hipMemPoolGetAccess":    (*call).poolAccess,
}

func newPool(device int) *pool {
	return &pool{device: device, switches: [...]int32{1, 1, 1, 1}, access: map[int32]uint32{int32(device): abi.AccessReadWrite}}
}

func (p *pool) take(size uint64) {
	p.used += size
	p.reserved = max(p.reserved, p.used)
	p.usedHigh, p.reservedHigh = max(p.usedHigh, p.used), max(p.reservedHigh, p.reserved)
}

func (p *pool) giveBack(size uint64) { p.used -= size }

func (p *pool) trim(keep uint64) { p.reserved = min(p.reserved, max(p.used+p.draining, keep)) }

// granted is the mask of the devices that may use the pool's memory.
func (p *pool) granted() (mask uint32) {
	for device := range p.access {
		mask |= 1 << device
	}
	return mask
}

func (p *pool) counters() map[int32]*uint64 {
	return map[int32]*uint64{
		abi.PoolThreshold: &p.threshold, abi.PoolUsed: &p.used, abi.PoolUsedHigh: &p.usedHigh,
		abi.PoolReserved: &p.reserved, abi.PoolReservedHigh: &p.reservedHigh,
	}
}

func (p *pool) get(c *call, attribute int32, result pointer) error {
	if counter := p.counters()[attribute]; counter != nil {
		return put(c, result, *counter)
	}
	if attribute < 1 || attribute >= abi.PoolThreshold {
		return abi.InvalidValue
	}
	return put(c, result, p.switches[attribute])
}

// set can only reset a high-water mark.
func (p *pool) set(c *call, attribute int32, at pointer) error {
	if attribute >= 1 && attribute < abi.PoolThreshold {
		return c.Read(at, bytesOf(&p.switches[attribute]))
	}
	value, err := get[uint64](c, at)
	resets := value == 0 && (attribute == abi.PoolUsedHigh || attribute == abi.PoolReservedHigh)
	if err != nil || attribute != abi.PoolThreshold && !resets {
		return abi.InvalidValue
	}
	*p.counters()[attribute] = value
	return nil
}

func onPool(act func(*pool, *call, int32, pointer) error) any {
	return func(c *call, handle pointer, attribute int32, value pointer) error {
		if p := c.pools[handle]; p != nil {
			return act(p, c, attribute, value)
		}
		return abi.InvalidValue
	}
}

func (c *call) mallocFromPool(result pointer, size uint64, handle, stream pointer) error {
	from := c.pools[handle]
	s, err := c.stream(stream)
	switch {
	case from == nil, result == 0:
		return abi.InvalidValue
	case err != nil:
		return abi.InvalidHandle
	case from.maxBytes != 0 && abi.Product(size)+from.used > from.maxBytes:
		return abi.OutOfMemory
	case size > 0 && c.capturing[s] != nil:
		place := abi.Placement{Type: abi.AllocationPinned, Location: abi.Location{Type: abi.OnDevice, ID: int32(from.device)}}
		t, err := c.allocateForGraph(abi.AllocateParameters{Pool: abi.PoolProperties{Placement: place}, Size: size}, from.granted())
		if err != nil {
			return err
		}
		return cmp.Or(c.submit(stream, t), put(c, result, t.block.Base))
	}
	b, err := c.give(result, size, heap.Like(abi.DeviceMemory, target.Coarse, from.device, 0))
	if b != nil {
		from.take(size)
		c.notes[b] = &blockNotes{pool: from}
		b.Barred = c.barredFrom(b)
	}
	return err
}

func (c *call) freeAsync(at, stream pointer) error {
	s, streamErr := c.stream(stream)
	b, err := c.Freeable(at)
	switch notes := c.notesOn(b); {
	case at != 0 && streamErr != nil:
		return abi.InvalidHandle
	case notes.imports > 0:
		return c.freeImport(b, s)
	case err != nil, notes.freeing:
		return abi.InvalidValue
	case notes.graph != nil:
		return c.submit(stream, graphMemoryTask{notes.graph, true})
	case c.capturing[s] != nil:
		return abi.InvalidValue // a graph can free only what a graph allocates
	}
	from, size := cmp.Or(c.notesOn(b).pool, &pool{}), uint64(len(b.Bytes))
	c.leavePool(b)
	c.noteOn(b).freeing, from.draining = true, from.draining+size
	return c.add(slot{Stream: s}, &queue.Operation{Run: func() error {
		from.draining -= size
		return c.release(b)
	}})
}

func (c *call) leavePool(b *heap.Block) {
	if notes := c.notes[b]; notes != nil && notes.pool != nil {
		notes.pool.giveBack(uint64(len(b.Bytes)))
		notes.pool = nil
	}
}

func (c *call) choosePool(ordinal int32, handle pointer) error {
	d, err := c.deviceAt(ordinal)
	switch p := c.pools[handle]; {
	case err != nil, p == nil:
		return abi.InvalidValue
	case p.device != int(ordinal):
		return abi.InvalidDevice
	}
	d.pool = handle
	return nil
}

func (c *call) createPool(result, at pointer) error {
	properties, err := get[abi.PoolProperties](c, at)
	if err != nil || properties.Type != abi.AllocationPinned || !c.isDevice(properties.Location) {
		return abi.InvalidValue
	}
	p := newPool(int(properties.Location.ID))
	p.maxBytes, p.handleTypes = properties.MaxSize, properties.HandleTypes
	return c.pools.create(c, result, p)
}

func (c *call) destroyPool(handle pointer) error {
	p := c.pools[handle]
	if p == nil || handle == c.devices[p.device].defaultPool {
		return abi.InvalidValue
	}
	if d := c.devices[p.device]; d.pool == handle {
		d.pool = d.defaultPool
	}
	delete(c.pools, handle)
	return nil
}

func (c *call) setPoolAccess(handle, list pointer, count uint64) error {
	p := c.pools[handle]
	if p != nil && list != 0 && count > uint64(len(c.devices)) {
		return abi.InvalidDevice
	}
	accesses, err := getAll[abi.Access](c, list, count)
	if err != nil || p == nil || list == 0 {
		return abi.InvalidValue
	}
	for _, a := range accesses {
		switch {
		case a.Type != abi.OnDevice, a.Flags > abi.AccessReadWrite:
			return abi.InvalidValue
		case !c.isDevice(a.Location), a.Flags == abi.AccessNone:
			return abi.InvalidDevice
		case int(a.ID) != p.device:
			p.access[a.ID] = a.Flags
		}
	}
	c.widenAccess()
	return nil
}

func (c *call) poolAccess(result, handle, at pointer) error {
	location, err := get[abi.Location](c, at)
	if err != nil || c.pools[handle] == nil || !c.isDevice(location) {
		return abi.InvalidValue
	}
	return put(c, result, c.pools[handle].access[location.ID])
}
