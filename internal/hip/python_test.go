package hip_test

import (
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestPython(t *testing.T) {
	const script = "testdata/python/staging_test.py"
	t.Setenv("KERNELS", testkit.Write(t, "kernels.hsaco", string(testkit.Code(t, "gfx942", "testdata/python/kernels.hip"))))
	if printed := mustPass(t, hip.Options{}, "python3", script); !strings.Contains(printed, "Ran 6 tests") {
		t.Error(printed)
	}
	if f := firstFinding(t, hip.Options{}, "python3", script, "overrun"); f.Kind != finding.BadAccess || !strings.Contains(f.Message, "numbers") {
		t.Errorf("%+v", f)
	}
}

func firstFinding(t *testing.T, options hip.Options, command ...string) finding.Finding {
	t.Helper()
	results, printed := run(t, options, command...)
	if len(results.Results[0].Findings) == 0 {
		t.Fatalf("no finding in %+v\n%s", results.Results, printed)
	}
	return results.Results[0].Findings[0]
}
