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
var ErrSameAddress = errors.New("two processes that share GPUs, and give them host memory at the same address")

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

// Holder is Heap.Holder for the blocks that the process reaches.
func (v View) Holder(at uint64) *Block {
	if b := v.Heap.Holder(at); b != nil && b.HeldBy(v.Own) {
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
	b.Holders = append(b.Holders, v.Own)
	return true
}

// Opened reports whether the process holds another's block open.
func (v View) Opened(b *Block) bool {
	return b != nil && !v.Owns(b) && slices.Contains(b.Holders, memory.Process(v.Own))
}

// CloseOpened undoes one Open.
func (v View) CloseOpened(b *Block) error {
	if b.dropHolder(v.Own); b.owner != nil {
		return nil
	}
	return v.Release(b)
}

func (b *Block) dropHolder(p memory.Process) {
	if i := slices.Index(b.Holders, p); i >= 0 {
		b.Holders = slices.Delete(b.Holders, i, i+1)
	}
}

// Forget gives up the blocks of a process that has ended.
func (v View) Forget() (err error) {
	for _, a := range slices.Clone(v.Space.All()) {
		switch b := v.blocks[a]; {
		case v.Opened(b):
			for v.Opened(b) {
				err = errors.Join(err, v.CloseOpened(b))
			}
		case b == nil || !v.Owns(b):
		case v.Arena.SpanAt(a.Base) == a:
			err = errors.Join(err, v.Release(b))
		default:
			v.Untrack(b)
		}
	}
	return err
}
