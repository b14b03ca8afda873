//go:build thirdparty

package hip_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip"
)

func TestTriton(t *testing.T) {
	const script = "testdata/python/triton_test.py"
	python := folderFrom(t, "TRITON_PYTHON")
	t.Setenv("TRITON_CACHE_DIR", t.TempDir())
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	for _, target := range targets {
		if printed := mustPass(t, hip.Options{Target: target}, python, "-m", "pytest", "-p", "no:cacheprovider", script); strings.Contains(printed, "skipped") {
			t.Error(printed)
		}
	}
	f := firstFinding(t, hip.Options{}, python, script, "65")
	if f.Kind != finding.BadAccess || filepath.Base(f.Location.File) != filepath.Base(script) || !strings.Contains(f.Message, "of x, which has 256 bytes") {
		t.Errorf("%+v", f)
	}
}
