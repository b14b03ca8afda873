package hip

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// block is memory that the program has asked for.
type block struct {
	*memory.Allocation
	class abi.MemoryType
	flags uint32
}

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
		return cmp.Or(putIfWanted(c, free, deviceMemoryBytes-c.devices[c.device].usedBytes), putIfWanted[uint64](c, total, deviceMemoryBytes))
	},
}

// allocate maps zeroed memory that is named after a call, as in hipMalloc#3.
func (p *process) allocate(origin string, size, alignment uint64, like block) (*block, error) {
	if size > deviceMemoryBytes-p.devices[like.Home].usedBytes {
		return nil, abi.OutOfMemory
	}
	span, err := p.arena.reserve(size, alignment)
	if err != nil {
		return nil, err
	}
	span.Home, span.Kind, like.Allocation = like.Home, like.Kind, span
	if like.class != abi.HostMemory {
		p.devices[like.Home].usedBytes += size
	}
	return &like, p.track(origin, &like)
}

func (p *process) track(origin string, b *block) error {
	p.allocationCounts[origin]++
	b.Name = fmt.Sprintf("%s#%d", origin, p.allocationCounts[origin])
	if err := p.space.Add(b.Allocation); err != nil {
		return err
	}
	p.blocks[b.Allocation] = b
	if b.class != abi.DeviceMemory {
		p.onHost[b] = true
	}
	return nil
}

// freedBlock is remembered to explain a use after free.
type freedBlock struct {
	name      string
	base, end pointer
}

func (p *process) freedAt(at pointer) string {
	for _, freed := range slices.Backward(p.freed) {
		if freed.base <= at && at < freed.end {
			return freed.name
		}
	}
	return ""
}

func (p *process) untrack(b *block) {
	const remembered = 4096
	p.freed = append(p.freed[max(0, len(p.freed)-remembered):], freedBlock{b.Name, b.Base, b.End()})
	p.space.Remove(b.Allocation)
	delete(p.blocks, b.Allocation)
	delete(p.onHost, b)
	delete(p.mirrors, b.Allocation)
}

func (p *process) release(b *block) error {
	p.untrack(b)
	if b.class != abi.HostMemory {
		p.devices[b.Home].usedBytes -= uint64(len(b.Bytes))
	}
	return p.arena.release(b.Allocation)
}

// blockAt returns the block that starts at an address, or nil.
func (p *process) blockAt(at pointer) *block {
	if b := p.blocks[p.space.Find(at)]; b != nil && b.Base == at {
		return b
	}
	return nil
}

// freeable returns the block at an address, unless it was registered or mapped rather than allocated.
func (p *process) freeable(at pointer) (*block, error) {
	b := p.blockAt(at)
	return b, valid(b != nil && p.arena.spans.Find(at) == b.Allocation)
}

func newBlock(class abi.MemoryType, kind target.MemoryKind, device int, flags uint32) block {
	return block{Allocation: &memory.Allocation{Home: device, Kind: kind}, class: class, flags: flags}
}

// give allocates for the program. A size of zero gives null.
func (c *call) give(result pointer, size uint64, like block) error {
	if err := put[pointer](c, result, 0); err != nil || size == 0 {
		return err
	}
	b, err := c.allocate(c.name, size, pageBytes, like)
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
		return c.give(result, size, newBlock(abi.DeviceMemory, target.Coarse, c.device, flags))
	case abi.MallocFineGrained:
		return c.give(result, size, newBlock(abi.DeviceMemory, target.Fine, c.device, flags))
	case abi.MallocUncached:
		return c.give(result, size, newBlock(abi.DeviceMemory, target.Uncached, c.device, flags))
	case abi.MallocSignalMemory:
		if size == 8 {
			return c.give(result, size, newBlock(abi.HostMemory, target.Host, c.device, flags))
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
	return c.give(result, size, newBlock(abi.HostMemory, hostKind(flags&abi.HostNonCoherent != 0), c.device, flags))
}

func (c *call) hostMallocDefault(result pointer, size uint64) error {
	return c.hostMalloc(result, size, 0)
}

// Without XNACK, managed memory stays on the host.
func (c *call) mallocManaged(result pointer, size uint64, flags uint32) error {
	if size == 0 || flags != abi.AttachGlobal && flags != abi.AttachHost {
		return abi.InvalidValue
	}
	return c.give(result, size, newBlock(abi.ManagedMemory, target.Host, c.device, flags))
}

// product saturates, so that an absurd size fails its check instead of wrapping round.
func product(factors ...uint64) uint64 {
	result := uint64(1)
	for _, factor := range factors {
		high, low := bits.Mul64(result, factor)
		if result = low; high != 0 || low > 1<<60 {
			result = 1 << 60
		}
	}
	return result
}

func (c *call) mallocPitch(result, pitch pointer, width, height uint64) error {
	aligned := alignUp(product(width), pitchAlignment)
	if err := put(c, pitch, aligned); err != nil {
		return err
	}
	return c.malloc(result, product(aligned, height))
}

// malloc3D takes a hipExtent by value. That is too large for registers, so it follows the unused ones.
func (c *call) malloc3D(result pointer, _, _, _, _, _, width, height, depth uint64) error {
	if err := put(c, result, abi.PitchedPointer{Width: width, Height: height}); err != nil {
		return err
	}
	return c.mallocPitch(result, result+8, width, product(height, depth))
}

// free waits for every device first, as HIP's does.
func (c *call) free(at pointer) error {
	if at == 0 {
		return nil
	}
	if err := c.awaitAll(); err != nil {
		return err
	}
	b, err := c.freeable(at)
	if err != nil {
		return err
	}
	return c.release(b)
}

func (c *call) hostRegister(at pointer, size uint64, flags uint32) error {
	if size == 0 || size > deviceMemoryBytes || c.read(at, []byte{0}) != nil || c.read(at+size-1, []byte{0}) != nil {
		return abi.InvalidValue
	}
	b := newBlock(abi.HostMemory, hostKind(flags&abi.HostCoarseGrained != 0), c.device, flags)
	b.Base, b.Bytes = at, make([]byte, size)
	if c.track(c.name, &b) != nil {
		return abi.HostMemoryAlreadyRegistered
	}
	c.mirrors[b.Allocation] = &mirror{agreed: make([]byte, size)}
	return c.reconcile()
}

func (c *call) hostUnregister(at pointer) error {
	if err := cmp.Or(valid(at != 0), c.awaitAll()); err != nil {
		return err
	}
	b := c.blockAt(at)
	if b == nil || c.mirrors[b.Allocation] == nil {
		return abi.HostMemoryNotRegistered
	}
	c.untrack(b)
	return nil
}
