package heap

import (
	"errors"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Absorb takes over all that another heap holds, at the same addresses. Only registered memory can collide.
func (h *Heap) Absorb(other *Heap) error {
	for a := range other.mirrors {
		if len(h.Space.Overlapping(a.Base, len(a.Bytes))) > 0 {
			return ErrSameAddress
		}
	}
	var err error
	for _, a := range other.Space.All() {
		err = errors.Join(err, h.Space.Add(a))
	}
	for _, span := range other.Arena.spans.All() {
		err = errors.Join(err, h.Arena.spans.Add(span))
	}
	maps.Copy(h.blocks, other.blocks)
	maps.Copy(h.onHost, other.onHost)
	maps.Copy(h.mirrors, other.mirrors)
	maps.Copy(h.counts, other.counts)
	h.freed = append(h.freed, other.freed...)
	for device, used := range other.usedBytes {
		h.usedBytes[device] = min(DeviceBytes, h.usedBytes[device]+used)
	}
	return err
}

// ErrSameAddress is the limit of one address space for all the processes that share GPUs.
var ErrSameAddress = errors.New("two processes that share GPUs, and register host memory at the same address")

// Label ends the name of each block of the process, now and later, with a text, unless one has been given.
func (v View) Label(suffix string) {
	if v.suffixes[v.Own] != "" {
		return
	}
	v.suffixes[v.Own] = suffix
	for _, b := range v.blocks {
		if b.owner == v.Own {
			b.Name += suffix
		}
	}
}

// Reaches reports whether the process may use an allocation: it is not another's block, or it has been opened.
func (v View) Reaches(a *memory.Allocation) bool {
	b := v.blocks[a]
	return b == nil || b.owner == v.Own || b.opened[v.Own] > 0
}

// Holder is Heap.Holder for the blocks that the process reaches.
func (v View) Holder(at uint64) *Block {
	if b := v.Heap.Holder(at); b != nil && v.Reaches(b.Allocation) {
		return b
	}
	return nil
}

// Owns reports whether the process has allocated a block, and not freed it.
func (v View) Owns(b *Block) bool { return b.owner == v.Own }

// Open lets the process use another's block. It reports false if that one has freed it.
func (v View) Open(b *Block) bool {
	if b.owner == nil {
		return false
	}
	if b.opened == nil {
		b.opened = map[HostMemory]int{}
	}
	b.opened[v.Own]++
	return true
}

// Opened reports whether the process holds a block open.
func (v View) Opened(b *Block) bool { return b != nil && b.opened[v.Own] > 0 }

// CloseOpened undoes one Open.
func (v View) CloseOpened(b *Block) error {
	if b.opened[v.Own]--; b.opened[v.Own] > 0 {
		return nil
	}
	if delete(b.opened, v.Own); b.owner != nil {
		return nil
	}
	return v.Release(b)
}

// Forget gives up the blocks of a process that has ended.
func (v View) Forget() (err error) {
	for _, a := range slices.Clone(v.Space.All()) {
		switch b := v.blocks[a]; {
		case v.Opened(b):
			b.opened[v.Own] = 1
			err = errors.Join(err, v.CloseOpened(b))
		case b == nil || !v.Owns(b):
		case v.Arena.SpanAt(a.Base) == a:
			err = errors.Join(err, v.Release(b))
		default:
			v.Untrack(b)
		}
	}
	return err
}
