//go:build thirdparty

package cli_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// TestCapturedLibraries runs testdata/thirdparty. It needs ROCM_PATH with rocPRIM, and TRITON_PYTHON.
func TestCapturedLibraries(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/thirdparty",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CLANG", testkit.Must(toolchain.FindClang("")))
			env.Setenv("RUNTIME", testkit.Runtime(t))
			env.Setenv("ROCM", os.Getenv("ROCM_PATH"))
			env.Setenv("TRITON_PYTHON", os.Getenv("TRITON_PYTHON"))
			env.Setenv("HOME", env.WorkDir)
			return nil
		},
	})
}
