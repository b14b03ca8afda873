package api

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/hip/shim"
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

func TestBestBuild(t *testing.T) {
	for _, c := range []struct{ builds, wanted, best string }{
		{"gfx90a:xnack+ gfx90a:xnack- gfx942", "gfx90a", "gfx90a:xnack-"},
		{"gfx90a:xnack- gfx90a:xnack+", "gfx90a:sramecc+:xnack+", "gfx90a:xnack+"},
		{"gfx90a:xnack+", "gfx90a", "gfx90a:xnack+"},
		{"gfx90a", "gfx90a:xnack-", "gfx90a"},
		{"gfx90a:xnack+", "gfx90a:xnack-", ""},
		{"gfx1100", "gfx1101", ""},
		{"gfx11-generic gfx1100", "gfx1100", "gfx1100"},
		{"gfx11-generic gfx1100", "gfx1101", "gfx11-generic"},
		{"gfx9-4-generic", "gfx90a", ""},
	} {
		if got, _ := bestBuild(strings.Fields(c.builds), c.wanted); got != c.best {
			t.Errorf("of %s, %s gets %q, want %q", c.builds, c.wanted, got, c.best)
		}
	}
}
