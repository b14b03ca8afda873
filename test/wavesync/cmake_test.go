package wavesync_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func absolute(t *testing.T, path string) string {
	t.Helper()
	return must[string](t)(filepath.Abs(path))
}

func install(t *testing.T) string {
	t.Helper()
	folder, prefix := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	run(t, "cmake", "-S", root, "-B", folder)
	run(t, "cmake", "--install", folder, "--prefix", prefix)
	return prefix
}

// buildConsumer returns the build folder.
func buildConsumer(t *testing.T, settings ...string) string {
	t.Helper()
	folder := t.TempDir()
	run(t, "cmake", slices.Concat([]string{"-S", "consumer", "-B", folder, "-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_STANDARD=11"}, settings)...)
	run(t, "cmake", "--build", folder)
	return folder
}

func TestHostProjectsUseThePackage(t *testing.T) {
	for _, source := range []string{"-DCMAKE_PREFIX_PATH=" + install(t), "-DFROM=" + absolute(t, root)} {
		folder := buildConsumer(t, "-DBACKEND=host", source)
		if got := run(t, filepath.Join(folder, "consumer")); got != "10 squares\n" {
			t.Errorf("with %s, the program printed %q", source, got)
		}
	}
}

func TestHIPProjectKeepsItsCXXFilesPlain(t *testing.T) {
	t.Setenv("HIP_PREFIX", absolute(t, root+"/.cache/rocm/usr"))
	folder := buildConsumer(t, "-DBACKEND=hip", "-DCMAKE_PREFIX_PATH="+install(t), "--toolchain", absolute(t, "consumer/rocm/toolchain.cmake"))

	var compiled []struct{ File, Command string }
	if err := json.Unmarshal([]byte(read(t, filepath.Join(folder, "compile_commands.json"))), &compiled); err != nil || len(compiled) != 2 {
		t.Fatalf("%v: want two commands, got %v", err, compiled)
	}
	hipFlag := regexp.MustCompile(`-x hip|--offload-arch|--rocm-path`)
	for _, one := range compiled {
		if hipFlag.MatchString(one.Command) != (filepath.Base(one.File) == "fill.cpp") || !strings.Contains(one.Command, "-DWAVESYNC_BACKEND_HIP") {
			t.Errorf("wrong flags for %s: %s", one.File, one.Command)
		}
	}
}
