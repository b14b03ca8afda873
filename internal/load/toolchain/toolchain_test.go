package toolchain_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestFindClang(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"path/clang", "path/clang-19", "path/clang-22", "plain/clang", "rocm/llvm/bin/clang", "own/cc"} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	in := func(name string) string {
		if name == "" {
			return ""
		}
		return filepath.Join(root, name)
	}
	for _, c := range []struct{ named, rocm, path, want string }{
		{"own/cc", "rocm", "path", "own/cc"},
		{"own/missing", "rocm", "path", ""},
		{"", "rocm", "path", "rocm/llvm/bin/clang"},
		{"", "own", "path", "path/clang-22"},
		{"", "", "plain", "plain/clang"},
		{"", "", "own", ""},
	} {
		t.Setenv("ROCM_PATH", in(c.rocm))
		t.Setenv("PATH", in(c.path))
		if got, err := toolchain.FindClang(in(c.named)); got != in(c.want) || (err != nil) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestStandInsBuildTheUsualAPI(t *testing.T) {
	for path, targetID := range map[string]string{"testdata/api.hip": "gfx1201", "testdata/subset.cu": "gfx90a"} {
		if o := testkit.Build(t, targetID, path, "-Wall", "-Wextra", "-Werror"); len(o.Kernels) != 1 {
			t.Errorf("%s has %d kernels", path, len(o.Kernels))
		}
	}
}

func TestAssertionsRemoved(t *testing.T) {
	for prefix, want := range map[string]bool{"": false, "#define NDEBUG\n": true} {
		path := testkit.Write(t, "k.hip", prefix+"#include <hip/hip_runtime.h>\n__global__ void k(int x) { assert(x); }")
		if got := toolchain.AssertionsRemoved(testkit.Code(t, "gfx942", path)); got != want {
			t.Errorf("after %q: got %v", prefix, got)
		}
	}
}

// clang 22 crashes on this kernel, unless it is told to leave out what follows a trap.
func TestAssertionsBuildForGFX1100(t *testing.T) {
	o := testkit.HIP(t, "gfx1100", `__device__ unsigned data[2], flag;
__global__ void k() {
  assert(data[1] == 0);
  while (!__scoped_atomic_load_n(&flag, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE)) {}
  assert(data[0] == 42);
}`)
	if trap := []byte{0x02, 0x00, 0x90, 0xbf}; !bytes.Contains(o.Kernels[0].Code, trap) {
		t.Error("the code has no s_trap 2")
	}
}

func TestTheUsersMacrosDoNotReachTheStandIns(t *testing.T) {
	names := strings.Fields("A B N T To From First Kernel a b i width mask delta bits count lane limit")
	var flags []string
	for _, name := range names {
		flags = append(flags, "-D"+name+"=64")
	}
	kernel := "static_assert(" + strings.Join(names, " + ") + " == 64 * 18);\n" +
		"__global__ void k(int2 *p) { *p = make_int2(__shfl(1, 2), atomicAdd(&p->x, hipThreadIdx_x)); }"
	testkit.Build(t, "gfx942", testkit.Write(t, "k.cu", kernel), flags...)
	testkit.Build(t, "gfx942", testkit.Write(t, "k.hip", "#include <hip/hip_runtime_api.h>\n#include <hip/hip_runtime.h>\n"+kernel), flags...)
}

func TestRelocatableCodeIsLinkedAlone(t *testing.T) {
	path := testkit.Write(t, "k.hip", `#include <hip/hip_runtime.h>
#ifdef __CLANG_RDC__
__device__ int elsewhere();
__global__ void k(int *p) { *p = VALUE; }
#endif`)
	testkit.Equal(t, "kernels", len(testkit.Build(t, "gfx942", path, "-fgpu-rdc", "-DVALUE=1").Kernels), 1)
	tools := testkit.Must(toolchain.New(toolchain.Options{Headers: toolchain.Builtin, Flags: []string{"-fgpu-rdc", "-DVALUE=elsewhere()"}}))
	defer tools.Close()
	if _, err := tools.Build(t.Context(), path, "gfx942"); !regexp.MustCompile(`(?s)elsewhere.*name the linked program`).MatchString(fmt.Sprint(err)) {
		t.Errorf("got %v", err)
	}
}
