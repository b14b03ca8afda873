// Package heap is the memory that the GPUs of a run can address, whichever process asked for it.
package heap

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// The memory of one GPU, and the largest block on the host, where managed memory lies too.
const (
	DeviceBytes = 8 << 30
	HostBytes   = 64 << 30
)

// Heap holds the blocks that programs have asked for, and whatever else kernels can address.
type Heap struct {
	Arena Arena
	Space memory.Map // what kernels can address

	blocks    map[*memory.Allocation]*Block
	onHost    map[*Block]bool
	mirrors   map[*memory.Allocation]*mirror
	freed     []freedBlock
	counts    map[origin]int // of the blocks that each call has given
	suffixes  map[HostMemory]string
	usedBytes map[int]uint64 // by device
}

// origin is a HIP function, as one process calls it.
type origin struct {
	process HostMemory
	call    string
}

// New returns an empty heap.
func New(addresses *Addresses) *Heap {
	return &Heap{
		Arena: Arena{Addresses: addresses}, blocks: map[*memory.Allocation]*Block{}, onHost: map[*Block]bool{},
		mirrors: map[*memory.Allocation]*mirror{}, counts: map[origin]int{}, suffixes: map[HostMemory]string{}, usedBytes: map[int]uint64{},
	}
}

// Block is memory that a program has asked for.
type Block struct {
	*memory.Allocation
	Class abi.MemoryType
	Flags uint32

	// owner is nil once it has freed a block that others hold open. Holders has it, and another process for each Open.
	owner HostMemory
}

// Like describes a block that has no bytes yet.
func Like(class abi.MemoryType, kind target.MemoryKind, device int, flags uint32) Block {
	return Block{Allocation: &memory.Allocation{Home: device, Kind: kind}, Class: class, Flags: flags}
}

// OnHost reports whether there is a block, and the program can reach it without a call.
func (b *Block) OnHost() bool { return b != nil && b.Class != abi.DeviceMemory }

// Mapped reports whether hipMemMap made the block, so that a copy may run on into the next such one.
func (b *Block) Mapped() bool { return b.Backing != nil }

// AnyOnHost reports whether some block is OnHost.
func (h *Heap) AnyOnHost() bool { return len(h.onHost) > 0 }

// FreeBytes is what a device can still allocate.
func (h *Heap) FreeBytes(device int) uint64 { return DeviceBytes - h.usedBytes[device] }

// Allocate maps zeroed memory.
func (v View) Allocate(call string, size, alignment uint64, like Block) (*Block, error) {
	if like.OnHost() && size > HostBytes || !like.OnHost() && size > v.FreeBytes(like.Home) {
		return nil, abi.OutOfMemory
	}
	span, err := v.Arena.Reserve(size, alignment)
	if err != nil {
		return nil, err
	}
	span.Home, span.Kind, like.Allocation = like.Home, like.Kind, span
	if !like.OnHost() {
		v.usedBytes[like.Home] += size
	}
	return &like, v.Track(call, &like)
}

// NextName names memory after the call that gives it, as in hipMalloc#3.
func (v View) NextName(call string) string {
	v.counts[origin{v.Own, call}]++
	return fmt.Sprintf("%s#%d%s", call, v.counts[origin{v.Own, call}], v.suffixes[v.Own])
}

// Track maps and names a block that has its bytes.
func (v View) Track(call string, b *Block) error {
	b.Name, b.owner, b.Holders = v.NextName(call), v.Own, []memory.Process{v.Own}
	if err := v.Space.Add(b.Allocation); err != nil {
		return err
	}
	v.blocks[b.Allocation] = b
	if b.OnHost() {
		v.onHost[b] = true
	}
	return nil
}

// freedBlock is remembered to explain a use after free.
type freedBlock struct {
	name      string
	base, end uint64
}

// FreedAt names the block that last held an address, if it was freed lately.
func (h *Heap) FreedAt(at uint64) string {
	for _, freed := range slices.Backward(h.freed) {
		if freed.base <= at && at < freed.end {
			return freed.name
		}
	}
	return ""
}

// Untrack undoes Track.
func (h *Heap) Untrack(b *Block) {
	const remembered = 4096
	h.freed = append(h.freed[max(0, len(h.freed)-remembered):], freedBlock{b.Name, b.Base, b.End()})
	h.Space.Remove(b.Allocation)
	delete(h.blocks, b.Allocation)
	delete(h.onHost, b)
	delete(h.mirrors, b.Allocation)
}

// Release undoes Allocate. A block that another process holds open lasts until that one closes it.
func (h *Heap) Release(b *Block) error {
	b.dropHolder(b.owner)
	if b.owner = nil; len(b.Holders) > 0 {
		return nil
	}
	h.Untrack(b)
	if !b.OnHost() {
		h.usedBytes[b.Home] -= uint64(len(b.Bytes))
	}
	return h.Arena.Release(b.Allocation)
}

// BlockAt returns the block that starts at an address, or nil.
func (h *Heap) BlockAt(at uint64) *Block {
	if b := h.blocks[h.Space.Find(at)]; b != nil && b.Base == at {
		return b
	}
	return nil
}

// Holder returns the block that holds an address, or nil. A variable counts as a block of device memory.
func (h *Heap) Holder(at uint64) *Block {
	a := h.Space.Find(at)
	if m := h.mirrors[a]; a == nil || m != nil && m.paged {
		return nil
	}
	return cmp.Or(h.blocks[a], &Block{Allocation: a, Class: abi.DeviceMemory})
}

// Freeable returns the block at an address, if this process has allocated it, rather than registered, mapped or opened it.
func (v View) Freeable(at uint64) (*Block, error) {
	b := v.BlockAt(at)
	return b, abi.Valid(b != nil && b.owner == v.Own && v.Arena.SpanAt(at) == b.Allocation)
}

// Within returns the allocations that start in a range.
func (h *Heap) Within(at, size uint64) []*memory.Allocation {
	return slices.DeleteFunc(slices.Clone(h.Space.All()), func(a *memory.Allocation) bool { return a.Base-at >= size })
}
