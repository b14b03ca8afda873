package wave_test

import (
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// TestBuiltins runs on the whole machine, which has a part in loads into LDS and in a buffer's range check.
func TestBuiltins(t *testing.T) {
	checkKernels(t, "testdata/builtins.hip", "gfx900", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250")
}

func TestCompiledMatrixProducts(t *testing.T) {
	checkKernels(t, "testdata/matrix.hip", "gfx908", "gfx950", "gfx1100", "gfx1201", "gfx1250")
}

func checkKernels(t *testing.T, path string, targets ...string) {
	t.Helper()
	for _, target := range targets {
		for _, spec := range testkit.Launches(t, target, path) {
			want := finding.Verified
			if strings.HasPrefix(spec.Name(), "wrongly_") {
				want = finding.Failed
			}
			result, err := check.Run(t.Context(), spec, check.Options{Workers: 1, States: 100_000})
			if err != nil || result.Verdict != want {
				t.Errorf("%s on %s: want %s, got %+v, %v", spec.Name(), target, want, result, err)
			}
		}
	}
}
