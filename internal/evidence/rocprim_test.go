//go:build thirdparty

package evidence

import (
	"cmp"
	"errors"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// TestLookBackScan needs ROCM_PATH to hold the headers of HIP and rocPRIM 7.2, and the device libraries.
func TestLookBackScan(t *testing.T) {
	for define, rows := range map[string]map[string]string{
		"UNCHANGED": {"scan<true>/packed": ". . . . .", "scan<false>/separate": ". . . . ."},
		// On gfx942 and gfx950 rocPRIM has no fence: scopes and a wait alone order a prefix before its flag.
		"WEAK_LOADS": {"scan<true>/packed": "stall stall stall stall stall", "scan<false>/separate": "stall assertion assertion stall stall"},
		// Only where a GPU has several L2s can a store hide from another workgroup.
		"WEAK_STORES": {"scan<true>/packed": ". stall stall . .", "scan<false>/separate": ". assertion assertion . ."},
		"NO_WAITS":    {"scan<true>/packed": ". . . . .", "scan<false>/separate": ". assertion assertion . ."},
	} {
		for column, b := range defaultBuilds {
			t.Run(define+"/"+b.target, func(t *testing.T) {
				t.Parallel()
				for _, spec := range withROCm(t, b, "testdata/lookback.hip", define) {
					got, want := run(t, spec, check.Options{}), expected(rows[spec.Name()], column)
					if t.Log(spec.Name(), summary(got), got.States, "states"); summary(got) != want {
						t.Errorf("%s: got %s %s, want %s", spec.Name(), summary(got), got.Reason, want)
					}
				}
			})
		}
	}
}

func TestLargeLookBackScan(t *testing.T) {
	for define, passes := range map[string]bool{"UNCHANGED": true, "WEAK_LOADS": false} {
		for _, b := range []build{{"gfx942", ""}, {"gfx1100", ""}} {
			t.Run(define+"/"+b.target, func(t *testing.T) {
				t.Parallel()
				for _, spec := range withROCm(t, b, "testdata/lookback.hip", define, "LARGE") {
					got := run(t, spec, check.Options{States: 30_000, Samples: 8})
					if t.Log(spec.Name(), summary(got), got.States, "states"); wasCut(got) || (summary(got) == verified) != passes {
						t.Errorf("%s: got %s %s", spec.Name(), summary(got), got.Reason)
					}
				}
			})
		}
	}
}

func withROCm(t *testing.T, b build, path string, defines ...string) []*launch.Spec {
	t.Helper()
	tools, err := toolchain.New(toolchain.Options{Headers: toolchain.ROCm, Defines: defines, Flags: []string{"-std=c++17"}})
	if err != nil {
		t.Fatal(err)
	}
	code, buildErr := tools.Build(t.Context(), path, b.target)
	text, textErr := tools.Text(t.Context(), path, b.target)
	o, parseErr := codeobj.Parse(code)
	if err := errors.Join(cmp.Or(buildErr, textErr, parseErr), tools.Close()); err != nil {
		t.Fatal(err)
	}
	o.Input = path
	specs, err := testkit.Find(launch.Flags{}, o, text)
	if err != nil {
		t.Fatal(err)
	}
	return specs
}
