package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

const pitchAlignment = 256

var allocationCalls = calls{
	"hipMalloc":             (*call).malloc,
	"hipExtMallocWithFlags": (*call).mallocWithFlags,
	"hipHostMalloc":         (*call).hostMalloc,
	"hipHostAlloc":          (*call).hostMalloc,
	"hipMallocHost":         (*call).hostMallocDefault,
	"hipMemAllocHost":       (*call).hostMallocDefault,
	"hipMallocManaged":      (*call).mallocManaged,
	"hipMallocPitch":        (*call).mallocPitch,
	"hipMemAllocPitch":      (*call).mallocPitch,
	"hipMalloc3D":           (*call).malloc3D,
	"hipFree":               (*call).free,
	"hipHostFree":           (*call).free,
	"hipFreeHost":           (*call).free,
	"hipHostRegister":       (*call).hostRegister,
	"hipHostUnregister":     (*call).hostUnregister,
	"hipMemGetInfo": func(c *call, free, total pointer) error {
		return cmp.Or(putIfWanted(c, free, c.FreeBytes(c.device)), putIfWanted[uint64](c, total, heap.DeviceBytes))
	},
}

// give allocates for the program. A size of zero gives null.
func (c *call) give(result pointer, size uint64, like heap.Block) error {
	if err := put[pointer](c, result, 0); err != nil || size == 0 {
		return err
	}
	b, err := c.Allocate(c.name, size, heap.PageBytes, like)
	if err != nil {
		return err
	}
	return put(c, result, b.Base)
}

func (c *call) malloc(result pointer, size uint64) error {
	return c.mallocWithFlags(result, size, abi.MallocDefault)
}

func (c *call) mallocWithFlags(result pointer, size uint64, flags uint32) error {
	switch flags {
	case abi.MallocDefault, abi.MallocContiguous:
		return c.give(result, size, heap.Like(abi.DeviceMemory, target.Coarse, c.device, flags))
	case abi.MallocFineGrained:
		return c.give(result, size, heap.Like(abi.DeviceMemory, target.Fine, c.device, flags))
	case abi.MallocUncached:
		return c.give(result, size, heap.Like(abi.DeviceMemory, target.Uncached, c.device, flags))
	case abi.MallocSignalMemory:
		if size == 8 {
			return c.give(result, size, heap.Like(abi.HostMemory, target.Host, c.device, flags))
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
	return c.give(result, size, heap.Like(abi.HostMemory, hostKind(flags&abi.HostNonCoherent != 0), c.device, flags))
}

func (c *call) hostMallocDefault(result pointer, size uint64) error {
	return c.hostMalloc(result, size, 0)
}

// Without XNACK, managed memory stays on the host.
func (c *call) mallocManaged(result pointer, size uint64, flags uint32) error {
	if size == 0 || flags != abi.AttachGlobal && flags != abi.AttachHost {
		return abi.InvalidValue
	}
	return c.give(result, size, heap.Like(abi.ManagedMemory, target.Host, c.device, flags))
}

func (c *call) mallocPitch(result, pitch pointer, width, height uint64) error {
	aligned := heap.AlignUp(abi.Product(width), pitchAlignment)
	if err := put(c, pitch, aligned); err != nil {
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

// free waits for every device first, as HIP's does.
func (c *call) free(at pointer) error {
	if at == 0 {
		return nil
	}
	if err := c.AwaitAll(); err != nil {
		return err
	}
	b, err := c.Freeable(at)
	if err != nil {
		return err
	}
	return c.Release(b)
}

func (c *call) hostRegister(at pointer, size uint64, flags uint32) error {
	if size == 0 || size > heap.DeviceBytes || c.Read(at, []byte{0}) != nil || c.Read(at+size-1, []byte{0}) != nil {
		return abi.InvalidValue
	}
	return c.Register(c.name, at, size, heap.Like(abi.HostMemory, hostKind(flags&abi.HostCoarseGrained != 0), c.device, flags))
}

func (c *call) hostUnregister(at pointer) error {
	if err := cmp.Or(abi.Valid(at != 0), c.AwaitAll()); err != nil {
		return err
	}
	b := c.BlockAt(at)
	if !c.Registered(b) {
		return abi.HostMemoryNotRegistered
	}
	c.Untrack(b)
	return nil
}
