//go:build thirdparty

package hip_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip"
)

const tritonScript = "testdata/python/triton_test.py"

func tritonPython(t *testing.T) string {
	t.Setenv("TRITON_CACHE_DIR", t.TempDir())
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	return folderFrom(t, "TRITON_PYTHON")
}

func mustPassPytest(t *testing.T, target string, flags ...string) string {
	t.Helper()
	command := append([]string{tritonPython(t), "-m", "pytest", "-p", "no:cacheprovider", tritonScript}, flags...)
	printed := mustPass(t, hip.Options{Target: target}, command...)
	if strings.Contains(printed, "skipped") {
		t.Error(printed)
	}
	return printed
}

// TestTritonInWorkers needs pytest-xdist.
func TestTritonInWorkers(t *testing.T) {
	printed := mustPassPytest(t, targets[0], "-n", "2", "-v")
	if !strings.Contains(printed, "[gw0]") || !strings.Contains(printed, "[gw1]") {
		t.Error(printed)
	}
}

func TestTriton(t *testing.T) {
	for _, target := range targets {
		mustPassPytest(t, target)
	}
	f := firstFinding(t, hip.Options{}, tritonPython(t), tritonScript, "65")
	if f.Kind != finding.BadAccess || filepath.Base(f.Location.File) != filepath.Base(tritonScript) || !strings.Contains(f.Message, "of x, which has 256 bytes") {
		t.Errorf("%+v", f)
	}
}
