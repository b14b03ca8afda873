package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/wavecheck/wavecheck/internal/cli"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

func TestMain(m *testing.M) {
	cli.TryNoFixes()
	testscript.Main(m, map[string]func(){"wavecheck": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs testdata/script. $CLANG is the compiler, $LLVM the folder of its tools and $ROOT the checkout.
// UPDATE=1 rewrites the expected output of each cmp that fails.
func TestScripts(t *testing.T) {
	clang, err := toolchain.FindClang("")
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := filepath.EvalSymlinks(clang)
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CLANG", clang)
			env.Setenv("LLVM", filepath.Dir(resolved))
			env.Setenv("ROOT", root)
			env.Setenv("ROCM_PATH", env.WorkDir) // no ROCm is there, so the built-in headers are used
			return nil
		},
	})
}

// status runs a program and wants an exact exit status: status 2 wavecheck check missing.hip.
func status(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM [ARGS]")
	}
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
