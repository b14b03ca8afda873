package api

import (
	"cmp"
	"math"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
)

const pitchAlignment = 256

var allocationCalls = calls{
	"hipMalloc":             (*call).malloc,
	"hipExtMallocWithFlags": (*call).mallocWithFlags,
	"hipHostMalloc":         (*call).hostMalloc,
	"hipHostAlloc": func(c *call, result pointer, size uint64, flags uint32) error {
		if flags > abi.HostAllocFlags {
			return abi.InvalidValue
		}
		return c.hostMalloc(result, size, flags)
	},
	"hipMallocHost":    (*call).hostMallocDefault,
	"hipMemAllocHost":  (*call).hostMallocDefault,
	"hipMallocManaged": (*call).mallocManaged,
	"hipMallocPitch":   (*call).mallocPitch,
	"hipMemAllocPitch": func(c *call, result, pitch pointer, width, height uint64, elementBytes uint32) error {
		if width == 0 || height == 0 || elementBytes != 4 && elementBytes != 8 && elementBytes != 16 {
			return abi.InvalidValue
		}
		return c.mallocPitch(result, pitch, width, height)
	},
	"hipMalloc3D":       (*call).malloc3D,
	"hipFree":           (*call).free,
	"hipHostFree":       (*call).free,
	"hipFreeHost":       (*call).free,
	"hipHostRegister":   (*call).hostRegister,
	"hipHostUnregister": (*call).hostUnregister,
	"hipMemGetInfo": func(c *call, free, total pointer) error {
		return cmp.Or(putIfWanted(c, free, c.FreeBytes(c.device)), putIfWanted[uint64](c, total, heap.DeviceBytes))
	},
}

// blockNotes is what only this process knows of a block.
type blockNotes struct {
	pool        *pool
	graph       *graphMemory
	physical    *physical
	granted     uint32 // devices that reach it without peer access
	advice      []pageAdvice
	imports     int  // by hipMemPoolImportPointer, that have not been freed
	synchronous bool // copies wait for it
	freeing     bool // a stream will free it
}

// notesOn reads the notes on a block, which may be nil.
func (p *Runtime) notesOn(b *heap.Block) blockNotes { return *cmp.Or(p.notes[b], &blockNotes{}) }

// noteOn is notesOn for changing them.
func (p *Runtime) noteOn(b *heap.Block) *blockNotes {
	p.notes[b] = cmp.Or(p.notes[b], &blockNotes{})
	return p.notes[b]
}

// give allocates for the program. A size of zero gives null.
func (c *call) give(result pointer, size uint64, like heap.Block) (*heap.Block, error) {
	if err := put[pointer](c, result, 0); err != nil || size == 0 {
		return nil, err
	}
	b, err := c.Allocate(c.name, size, heap.PageBytes, like)
	if err != nil {
		return nil, err
	}
	b.Barred, c.devices[b.Home].active = c.barredFrom(b), true
	if !b.OnHost() {
		monitor.MarkUnwritten(b.Allocation)
	}
	return b, put(c, result, b.Base)
}

// release does nothing if the program has freed the block in the meantime.
func (c *call) release(b *heap.Block) error {
	if still, err := c.Freeable(b.Base); err != nil || still != b {
		return nil //nolint:nilerr // see above
	}
	c.leavePool(b)
	delete(c.notes, b)
	return c.Release(b)
}

func (c *call) malloc(result pointer, size uint64) error {
	return c.mallocWithFlags(result, size, abi.MallocDefault)
}

func (c *call) mallocWithFlags(result pointer, size uint64, flags uint32) error {
	switch flags {
	case abi.MallocDefault, abi.MallocContiguous:
		return only(c.give(result, size, heap.Like(abi.DeviceMemory, target.Coarse, c.device, flags)))
	case abi.MallocFineGrained:
		return only(c.give(result, size, heap.Like(abi.DeviceMemory, target.Fine, c.device, flags)))
	case abi.MallocUncached:
		return only(c.give(result, size, heap.Like(abi.DeviceMemory, target.Uncached, c.device, flags)))
	case abi.MallocSignalMemory:
		if size == 8 {
			return only(c.give(result, size, heap.Like(abi.HostMemory, target.Host, c.device, flags)))
		}
	}
	return abi.InvalidValue
}

func hostKind(coarse bool) target.MemoryKind {
	if coarse {
		return target.HostCoarse
	}
	return target.Host
}

func (c *call) hostMalloc(result pointer, size uint64, flags uint32) error {
	if both := uint32(abi.HostCoherent | abi.HostNonCoherent); flags&both == both {
		return abi.InvalidValue
	}
	return only(c.give(result, size, heap.Like(abi.HostMemory, hostKind(flags&abi.HostNonCoherent != 0), c.device, flags)))
}

func (c *call) hostMallocDefault(result pointer, size uint64) error {
	return c.hostMalloc(result, size, 0)
}

// Without XNACK, managed memory stays on the host.
func (c *call) mallocManaged(result pointer, size uint64, flags uint32) error {
	if size == 0 || flags != abi.AttachGlobal && flags != abi.AttachHost {
		return abi.InvalidValue
	}
	return only(c.give(result, size, heap.Like(abi.ManagedMemory, target.Host, c.device, flags)))
}

func (c *call) mallocPitch(result, pitch pointer, width, height uint64) error {
	aligned := heap.AlignUp(abi.Product(width), pitchAlignment)
	if err := cmp.Or(abi.Valid(width <= math.MaxUint64-pitchAlignment), put(c, pitch, aligned)); err != nil {
		return err
	}
	return c.malloc(result, abi.Product(aligned, height))
}

// malloc3D takes a hipExtent by value. That is too large for registers, so it follows the unused ones.
func (c *call) malloc3D(result pointer, _, _, _, _, _, width, height, depth uint64) error {
	if err := put(c, result, abi.PitchedPointer{Width: width, Height: height}); err != nil {
		return err
	}
	return c.mallocPitch(result, result+8, width, abi.Product(height, depth))
}

// free first waits for the device that the memory was allocated on, and for no other, as HIP's does.
func (c *call) free(at pointer) error {
	b, err := c.Freeable(at)
	if c.notesOn(b).imports > 0 {
		return cmp.Or(c.Await(c.workOn(b.Home)...), c.freeImport(b, c.Null(b.Home)))
	} else if err != nil {
		return abi.Valid(at == 0)
	}
	if err := c.Await(c.workOn(b.Home)...); err != nil {
		return err
	}
	if m := c.notesOn(b).graph; m != nil {
		return graphMemoryTask{m, true}.enqueue(c, slot{Stream: c.Null(b.Home)})
	}
	return cmp.Or(only(c.Freeable(at)), c.release(b))
}

func (c *call) hostRegister(at pointer, size uint64, flags uint32) error {
	if size == 0 || flags > abi.HostRegisterFlags || size > heap.DeviceBytes || c.Read(at, []byte{0}) != nil || c.Read(at+size-1, []byte{0}) != nil {
		return abi.InvalidValue
	}
	return c.Register(c.name, at, size, heap.Like(abi.HostMemory, hostKind(flags&abi.HostCoarseGrained != 0), c.device, flags))
}

func (c *call) hostUnregister(at pointer) error {
	b := c.BlockAt(at)
	if !c.Registered(b) {
		return cmp.Or[error](abi.Valid(at != 0), abi.HostMemoryNotRegistered)
	}
	if err := c.Await(c.workOn(b.Home)...); err != nil {
		return err
	}
	delete(c.notes, b)
	c.Untrack(b)
	return nil
}
