package heap

import (
	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// The units of the arena.
const (
	PageBytes  = 4096
	GuardBytes = 64 << 10 // unmapped around each span, so that an overrun hits nothing
)

// Arena hands out spans of the memory that the program shares with the simulator. It reuses an address as late
// as it can, so that a use after free finds nothing there.
type Arena struct {
	bytes []byte
	spans memory.Map
	next  uint64
}

// AlignUp rounds up to a multiple of a power of two.
func AlignUp(value, alignment uint64) uint64 { return (value + alignment - 1) &^ (alignment - 1) }

// Reserve returns a span of zeros.
func (a *Arena) Reserve(size, alignment uint64) (*memory.Allocation, error) {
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

// SpanAt returns the span that holds an address, or nil.
func (a *Arena) SpanAt(at uint64) *memory.Allocation { return a.spans.Find(at) }

// gap finds the first room for a span after an offset.
func (a *Arena) gap(start, size, alignment uint64) (uint64, bool) {
	offset := AlignUp(start+GuardBytes, alignment)
	for _, span := range a.spans.All() {
		if span.Base-shim.ArenaBase >= offset+size+GuardBytes {
			break
		}
		offset = max(offset, AlignUp(span.End()-shim.ArenaBase+GuardBytes, alignment))
	}
	return offset, offset+size+GuardBytes <= shim.ArenaBytes
}

// Release gives a span's pages back to the system.
func (a *Arena) Release(span *memory.Allocation) error {
	a.spans.Remove(span)
	return unix.Madvise(a.bytes[span.Base-shim.ArenaBase:][:AlignUp(uint64(len(span.Bytes)), PageBytes)], unix.MADV_REMOVE)
}
