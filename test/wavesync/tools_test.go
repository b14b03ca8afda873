// Package wavesync_test builds the wavesync headers in every way that they are used, and checks them.
package wavesync_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const (
	root    = "../.."
	include = root + "/include"
)

var strict = []string{"-std=c++17", "-Wall", "-Wextra", "-Werror"}

// run returns the output of a program that must succeed.
func run(t *testing.T, program string, arguments ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), program, arguments...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	return string(must[[]byte](t)(os.ReadFile(path)))
}

// write returns the path of a new file.
func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

// build compiles a harness with the stand-in HIP headers, and finds its launches.
func build(t *testing.T, path, targetID string, options toolchain.Options) (*codeobj.Object, []*launch.Spec) {
	t.Helper()
	options.Headers = toolchain.Builtin

	tools := must[*toolchain.Toolchain](t)(toolchain.New(options))
	code, buildErr := tools.Build(t.Context(), path, targetID)
	text, textErr := tools.Text(t.Context(), path, targetID)
	if err := errors.Join(buildErr, textErr, tools.Close()); err != nil {
		t.Fatal(err)
	}
	object := must[*codeobj.Object](t)(codeobj.Parse(code))
	object.Input = path
	return object, must[[]*launch.Spec](t)(testkit.Find(launch.Flags{}, object, text))
}
