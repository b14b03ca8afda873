package heap

import (
	"bytes"
	"fmt"
	"hash/maphash"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// mirror stands for memory that the program registered. That cannot be shared, so kernels work on a copy.
type mirror struct {
	owner  HostMemory
	agreed []byte // what both sides held when they were last reconciled
	paged  bool   // the program has not registered it, and may unmap it at any time
}

// Reconcile exchanges what the program and its kernels have written to registered memory.
func (h *Heap) Reconcile() error {
	for device, m := range h.mirrors {
		if err := m.pushChanges(device); err != nil {
			return err
		}
		// A read that the program's writes cut across could hold a new flag with old data, so read until two agree.
		const attempts = 8
		for range attempts {
			if _, err := m.owner.ReadAt(m.agreed, int64(device.Base)); err != nil && !m.paged {
				return fmt.Errorf("%s was unmapped before hipHostUnregister", device.Name)
			}
			if bytes.Equal(m.agreed, device.Bytes) {
				break
			}
			copy(device.Bytes, m.agreed)
		}
	}
	return nil
}

func (m *mirror) pushChanges(device *memory.Allocation) error {
	agreed := m.agreed
	if bytes.Equal(device.Bytes, agreed) {
		return nil
	}
	for start := 0; start < len(agreed); start++ {
		end := start
		for end < len(agreed) && device.Bytes[end] != agreed[end] {
			end++
		}
		if _, err := m.owner.WriteAt(device.Bytes[start:end], int64(device.Base)+int64(start)); err != nil {
			return fmt.Errorf("%s was unmapped before hipHostUnregister", device.Name)
		}
		start = end
	}
	return nil
}

var digestSeed = maphash.MakeSeed()

// HostDigest changes when memory does that the program can write without a call.
func (h *Heap) HostDigest() (digest uint64) {
	for b := range h.onHost {
		digest += maphash.Bytes(digestSeed, b.Bytes) * (b.Base | 1)
	}
	return digest
}

// Registered reports whether a block is the copy of some of a process's own memory.
func (h *Heap) Registered(b *Block) bool { return b != nil && h.mirrors[b.Allocation] != nil }

// Register lets kernels address a range of the process's own memory.
func (v View) Register(origin string, at, size uint64, b Block) error {
	b.Base, b.Bytes = at, make([]byte, size)
	if v.Track(origin, &b) != nil {
		return abi.HostMemoryAlreadyRegistered
	}
	v.mirrors[b.Allocation] = &mirror{owner: v.Own, agreed: make([]byte, size)}
	return v.Reconcile()
}

// RegisteredBytes is what one Reconcile compares.
func (h *Heap) RegisteredBytes() (total int) {
	for a := range h.mirrors {
		total += len(a.Bytes)
	}
	return total
}
