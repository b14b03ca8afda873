package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavecheck/wavecheck/internal/testkit"
)

// TestRunScripts runs testdata/run. $FAULTS and $RANKS are its programs, built for gfx942; $RUNTIME is the folder of the real libamdhip64.
func TestRunScripts(t *testing.T) {
	faults := testkit.Program(t, "gfx942", "testdata/run/faults.hip", "-I../hip/testdata")
	ranks := testkit.Program(t, "gfx942", "testdata/run/ranks.hip", "-I../hip/testdata")
	cache, runtime := t.TempDir(), filepath.Dir(testkit.Runtime(t))
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/run",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			env.Setenv("FAULTS", faults)
			env.Setenv("RANKS", ranks)
			env.Setenv("RUNTIME", runtime)
			env.Setenv("XDG_CACHE_HOME", cache)
			return nil
		},
	})
}
