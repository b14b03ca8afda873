package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// inROCm returns the first file that matches a pattern in the ROCm that `make rocm` unpacks, or in one linked there.
func inROCm(t testing.TB, patterns ...string) string {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	rocm := filepath.Join(filepath.Dir(string(module)), ".cache/rocm/usr")
	for _, pattern := range patterns {
		if matches, _ := fs.Glob(os.DirFS(rocm), pattern); len(matches) > 0 {
			return filepath.Join(rocm, matches[0])
		}
	}
	t.Fatalf("%s has no %s: run `make rocm`", rocm, patterns[0])
	return ""
}

// Runtime is the path of the real libamdhip64.
func Runtime(t testing.TB) string {
	t.Helper()
	return inROCm(t, "lib/libamdhip64.so", "lib/*/libamdhip64.so")
}

// Program builds a whole HIP program for one target, with ROCm's own headers and libraries, and returns its path.
func Program(t testing.TB, targetID, path string, flags ...string) string {
	t.Helper()
	clang, err := toolchain.FindClang("")
	if err != nil {
		t.Fatal(err)
	}
	headers, bitcode := inROCm(t, "include"), inROCm(t, "amdgcn/bitcode", "lib/llvm*/lib/clang/*/amdgcn/bitcode")
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	arguments := slices.Concat([]string{
		"--driver-mode=g++", "-std=c++17", "-O2", "-gline-tables-only", "--offload-arch=" + targetID, "-mcode-object-version=5",
		"--rocm-path=" + filepath.Dir(headers), "--rocm-device-lib-path=" + bitcode, "-isystem", headers,
		"-D__HIP_PLATFORM_AMD__", fmt.Sprint("-D__AMDGCN_WAVEFRONT_SIZE=", target.Must(targetID).WaveSize()),
		"-no-hip-rt", "-Wl,--allow-shlib-undefined", "-o", program, "-x", "hip", path, "-x", "none", Runtime(t),
	}, flags)
	if output, err := exec.CommandContext(t.Context(), clang, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", path, err, output)
	}
	return program
}
