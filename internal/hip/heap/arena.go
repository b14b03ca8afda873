package heap

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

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

// Addresses is the memory that the processes of a run share with the simulator. No two of them get the same address,
// and one is reused as late as can be, so that a use after free finds nothing there.
type Addresses struct {
	Bytes    []byte        // what the processes see at shim.ArenaBase
	Launches atomic.Uint64 // numbers the room that each launch gets past the arena

	mutex sync.Mutex
	taken memory.Map
	next  uint64
}

// Arena hands out the spans of one heap.
type Arena struct {
	*Addresses
	spans memory.Map
}

// AlignUp rounds up to a multiple of a power of two.
func AlignUp(value, alignment uint64) uint64 { return (value + alignment - 1) &^ (alignment - 1) }

// Reserve returns a span of zeros.
func (a *Arena) Reserve(size, alignment uint64) (*memory.Allocation, error) {
	if size > shim.ArenaBytes {
		return nil, abi.OutOfMemory
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for _, start := range []uint64{a.next, 0} {
		if offset, ok := a.gap(start, size, alignment); ok {
			span := &memory.Allocation{Base: shim.ArenaBase + offset, Bytes: a.Bytes[offset:][:size:size]}
			a.next = offset + size
			return span, errors.Join(a.taken.Add(span), a.spans.Add(span))
		}
	}
	return nil, abi.OutOfMemory
}

// SpanAt returns the span that holds an address, or nil.
func (a *Arena) SpanAt(at uint64) *memory.Allocation { return a.spans.Find(at) }

// gap finds the first room for a span after an offset.
func (a *Addresses) gap(start, size, alignment uint64) (uint64, bool) {
	offset := AlignUp(start+GuardBytes, alignment)
	for {
		near := a.taken.Overlapping(shim.ArenaBase+offset-GuardBytes, int(size+2*GuardBytes))
		if len(near) == 0 {
			return offset, offset+size+GuardBytes <= shim.ArenaBytes
		}
		offset = AlignUp(near[len(near)-1].End()-shim.ArenaBase+GuardBytes, alignment)
	}
}

// Release gives a span's pages back to the system.
func (a *Arena) Release(span *memory.Allocation) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.spans.Remove(span)
	a.taken.Remove(span)
	return unix.Madvise(a.Bytes[span.Base-shim.ArenaBase:][:AlignUp(uint64(len(span.Bytes)), PageBytes)], unix.MADV_REMOVE)
}

// Close releases every span.
func (a *Arena) Close() (err error) {
	for _, span := range slices.Clone(a.spans.All()) {
		err = errors.Join(err, a.Release(span))
	}
	return err
}
