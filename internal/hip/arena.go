package hip

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

const (
	pageBytes  = 4096
	guardBytes = 64 << 10 // unmapped around each span, so that an overrun hits nothing
)

// arena hands out spans of the memory that the program shares with the simulator. It reuses an address as late
// as it can, so that a use after free finds nothing there.
type arena struct {
	bytes []byte
	spans memory.Map
	next  uint64
}

func alignUp(value, alignment uint64) uint64 { return (value + alignment - 1) &^ (alignment - 1) }

// reserve returns a span of zeros.
func (a *arena) reserve(size, alignment uint64) (*memory.Allocation, error) {
	if size > shim.ArenaBytes {
		return nil, abi.OutOfMemory
	}
	for _, start := range []uint64{a.next, 0} {
		if offset, ok := a.gap(start, size, alignment); ok {
			span := &memory.Allocation{Base: shim.ArenaBase + offset, Bytes: a.bytes[offset:][:size:size]}
			a.next = offset + size
			return span, a.spans.Add(span)
		}
	}
	return nil, abi.OutOfMemory
}

// gap finds the first room for a span after an offset.
func (a *arena) gap(start, size, alignment uint64) (uint64, bool) {
	offset := alignUp(start+guardBytes, alignment)
	for _, span := range a.spans.All() {
		if span.Base-shim.ArenaBase >= offset+size+guardBytes {
			break
		}
		offset = max(offset, alignUp(span.End()-shim.ArenaBase+guardBytes, alignment))
	}
	return offset, offset+size+guardBytes <= shim.ArenaBytes
}

// release gives a span's pages back to the system.
func (a *arena) release(span *memory.Allocation) error {
	a.spans.Remove(span)
	return unix.Madvise(a.bytes[span.Base-shim.ArenaBase:][:alignUp(uint64(len(span.Bytes)), pageBytes)], unix.MADV_REMOVE)
}

// constant returns the address of a text that lasts as long as the program, or null if memory has run out.
func (p *process) constant(text string) pointer {
	if _, known := p.constants[text]; !known {
		if span, err := p.arena.reserve(uint64(len(text))+1, pageBytes); err == nil {
			copy(span.Bytes, text)
			p.constants[text] = span.Base
		}
	}
	return p.constants[text]
}

// deviceBytes returns the bytes of a range that a device can address, and nil for the program's own memory.
func (p *process) deviceBytes(at pointer, size uint64) ([]byte, error) {
	a := p.space.Find(at)
	switch {
	case a == nil && at-shim.ArenaBase >= shim.ArenaBytes, p.mirrors[a] != nil:
		return nil, valid(at != 0)
	case a == nil, size > a.End()-at:
		return nil, abi.InvalidValue
	}
	return a.Bytes[at-a.Base:][:size], nil
}

// within returns the allocations that start in a range.
func (p *process) within(at pointer, size uint64) []*memory.Allocation {
	return slices.DeleteFunc(slices.Clone(p.space.All()), func(a *memory.Allocation) bool { return a.Base-at >= size })
}

// read reads device memory or the program's own.
func (p *process) read(at pointer, data []byte) error {
	source, err := p.deviceBytes(at, uint64(len(data)))
	if copy(data, source); source == nil && err == nil {
		_, err = p.link.Memory.ReadAt(data, int64(at))
	}
	return valid(err == nil)
}

// write writes device memory or the program's own.
func (p *process) write(at pointer, data []byte) error {
	destination, err := p.deviceBytes(at, uint64(len(data)))
	if copy(destination, data); destination == nil && err == nil {
		_, err = p.link.Memory.WriteAt(data, int64(at))
	}
	return valid(err == nil)
}

// mirror stands for memory that the program registered. That cannot be shared, so kernels work on a copy.
type mirror struct {
	agreed []byte // what both sides held when they were last reconciled
}

// reconcile exchanges what the program and its kernels have written to registered memory.
func (p *process) reconcile() error {
	for device, m := range p.mirrors {
		if err := p.pushChanges(device, m.agreed); err != nil {
			return err
		}
		// A read that the program's writes cut across could hold a new flag with old data, so read until two agree.
		const attempts = 8
		for range attempts {
			if _, err := p.link.Memory.ReadAt(m.agreed, int64(device.Base)); err != nil {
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

func (p *process) pushChanges(device *memory.Allocation, agreed []byte) error {
	if bytes.Equal(device.Bytes, agreed) {
		return nil
	}
	for start := 0; start < len(agreed); start++ {
		end := start
		for end < len(agreed) && device.Bytes[end] != agreed[end] {
			end++
		}
		if _, err := p.link.Memory.WriteAt(device.Bytes[start:end], int64(device.Base)+int64(start)); err != nil {
			return fmt.Errorf("%s was unmapped before hipHostUnregister", device.Name)
		}
		start = end
	}
	return nil
}

var digestSeed = maphash.MakeSeed()

// hostDigest changes when memory does that the program can write without a call.
func (p *process) hostDigest() (digest uint64) {
	for b := range p.onHost {
		digest += maphash.Bytes(digestSeed, b.Bytes) * (b.Base | 1)
	}
	return digest
}
