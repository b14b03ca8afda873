package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/target"
	"github.com/wavecheck/wavecheck/internal/toolchain"
)

// Root is the folder of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	module, err := exec.CommandContext(t.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(string(module))
}

// Program builds a whole HIP program for one target, with the ROCm that `make rocm` unpacks, and returns its path.
func Program(t testing.TB, targetID, path string, flags ...string) string {
	t.Helper()
	clang, err := toolchain.FindClang("")
	if err != nil {
		t.Fatal(err)
	}
	rocm := filepath.Join(Root(t), ".cache/rocm/usr")
	if _, err := os.Stat(rocm); err != nil {
		t.Fatalf("%v: run `make rocm`", err)
	}
	runtimes, _ := filepath.Glob(rocm + "/lib/*/libamdhip64.so")
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	arguments := slices.Concat([]string{
		"--driver-mode=g++", "-std=c++17", "-O2", "-gline-tables-only", "--offload-arch=" + targetID, "-mcode-object-version=5",
		"--rocm-path=" + rocm, "--rocm-device-lib-path=" + rocm + "/lib/llvm-17/lib/clang/17/amdgcn/bitcode", "-isystem", rocm + "/include",
		"-D__HIP_PLATFORM_AMD__", fmt.Sprint("-D__AMDGCN_WAVEFRONT_SIZE=", target.Must(targetID).WaveSize()),
		"-no-hip-rt", "-Wl,--allow-shlib-undefined", "-o", program, "-x", "hip", path, "-x", "none",
	}, runtimes, flags)
	if output, err := exec.CommandContext(t.Context(), clang, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", path, err, output)
	}
	return program
}
