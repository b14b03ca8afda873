package hip

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

func TestEveryHandlerIsExportedAndCallable(t *testing.T) {
	for name, handler := range allCalls {
		if !slices.Contains(shim.Exports(), name) {
			t.Errorf("the library does not export %s", name)
		}
		signature := reflect.TypeOf(handler)
		for i, argument := range new(call).arguments(signature, make([]uint64, 16)) {
			if argument.Type() != signature.In(i) {
				t.Errorf("%s: parameter %d is %v, and is given %v", name, i, signature.In(i), argument.Type())
			}
		}
		if results := signature.NumOut(); signature.Out(results-1) != reflect.TypeFor[error]() || results > 1 && signature.Out(0).Kind() != reflect.Uint64 {
			t.Errorf("%s has the type %v", name, signature)
		}
	}
}

// The programs in testdata are built with the headers of HIP 5. These numbers are those of HIP 7.2's.
func TestLayoutOfNewProperties(t *testing.T) {
	var p abi.Properties
	got := []uintptr{
		unsafe.Offsetof(p.TotalGlobalMem), unsafe.Offsetof(p.MultiProcessorCount), unsafe.Offsetof(p.ConcurrentKernels),
		unsafe.Offsetof(p.CooperativeLaunch), unsafe.Offsetof(p.MemoryPoolsSupported), unsafe.Offsetof(p.GCNArchName), unsafe.Sizeof(p),
	}
	if want := []uintptr{288, 388, 576, 688, 744, 1160, 1472}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBestBuild(t *testing.T) {
	for _, c := range []struct{ builds, wanted, best string }{
		{"gfx90a:xnack+ gfx90a:xnack- gfx942", "gfx90a", "gfx90a:xnack-"},
		{"gfx90a:xnack- gfx90a:xnack+", "gfx90a:sramecc+:xnack+", "gfx90a:xnack+"},
		{"gfx90a:xnack+", "gfx90a", "gfx90a:xnack+"},
		{"gfx90a", "gfx90a:xnack-", "gfx90a"},
		{"gfx90a:xnack+", "gfx90a:xnack-", ""},
		{"gfx1100", "gfx1101", ""},
	} {
		if got, _ := bestBuild(strings.Fields(c.builds), c.wanted); got != c.best {
			t.Errorf("of %s, %s gets %q, want %q", c.builds, c.wanted, got, c.best)
		}
	}
}

// The sizes are large enough for the arena to wrap round and to fill up.
func TestSpansAreZeroAlignedAndApart(t *testing.T) {
	bytes, err := unix.Mmap(-1, 0, shim.ArenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { t.Log(unix.Munmap(bytes)) }()
	rapid.Check(t, func(t *rapid.T) {
		a := &arena{bytes: bytes}
		release := func(span *memory.Allocation) {
			if err := a.release(span); err != nil {
				t.Fatal(err)
			}
		}
		for range 30 {
			size, alignment := rapid.SampledFrom([]uint64{1, 4097, 60 << 30}).Draw(t, "size"), uint64(pageBytes)<<rapid.IntRange(0, 9).Draw(t, "shift")
			span, err := a.reserve(size, alignment)
			if errors.Is(err, abi.OutOfMemory) && size > 1<<30 {
				release(rapid.SampledFrom(a.spans.All()).Draw(t, "victim"))
				continue
			}
			if err != nil || span.Base%alignment != 0 || span.Bytes[0]|span.Bytes[size-1] != 0 {
				t.Fatalf("reserve(%d, %d): %v", size, alignment, err)
			}
			span.Bytes[0], span.Bytes[size-1] = 1, 1
			for i, next := range a.spans.All()[1:] {
				if gap := next.Base - a.spans.All()[i].End(); gap < guardBytes {
					t.Fatalf("a gap of %d bytes", gap)
				}
			}
		}
		for _, span := range slices.Clone(a.spans.All()) {
			release(span)
		}
	})
}
