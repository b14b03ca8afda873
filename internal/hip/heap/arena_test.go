package heap

import (
	"errors"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// The sizes are large enough for the arena to wrap round and to fill up.
func TestSpansAreZeroAlignedAndApart(t *testing.T) {
	bytes, err := unix.Mmap(-1, 0, shim.ArenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { t.Log(unix.Munmap(bytes)) }()
	rapid.Check(t, func(t *rapid.T) {
		a := &Arena{Addresses: &Addresses{Bytes: bytes}}
		release := func(span *memory.Allocation) {
			if err := a.Release(span); err != nil {
				t.Fatal(err)
			}
		}
		for range 30 {
			size, alignment := rapid.SampledFrom([]uint64{1, 4097, 60 << 30}).Draw(t, "size"), uint64(PageBytes)<<rapid.IntRange(0, 9).Draw(t, "shift")
			span, err := a.Reserve(size, alignment)
			if errors.Is(err, abi.OutOfMemory) && size > 1<<30 {
				release(rapid.SampledFrom(a.spans.All()).Draw(t, "victim"))
				continue
			}
			if err != nil || span.Base%alignment != 0 || span.Bytes[0]|span.Bytes[size-1] != 0 {
				t.Fatalf("reserve(%d, %d): %v", size, alignment, err)
			}
			span.Bytes[0], span.Bytes[size-1] = 1, 1
			for i, next := range a.spans.All()[1:] {
				if gap := next.Base - a.spans.All()[i].End(); gap < GuardBytes {
					t.Fatalf("a gap of %d bytes", gap)
				}
			}
		}
		for _, span := range slices.Clone(a.spans.All()) {
			release(span)
		}
	})
}
