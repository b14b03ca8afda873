package hip_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// linkedProgram registers its kernel as a binary does whose second bundle has been moved to a kpack archive.
const linkedProgram = `#include <hip/hip_runtime.h>
extern "C" void **__hipRegisterFatBinary(const void *);
extern "C" void __hipRegisterFunction(void **, const void *, const char *, const char *, int, void *, void *, void *, void *, int *);
static const unsigned char marker[] = {%s};
static const struct { unsigned magic, version; const void *link; unsigned long unit; } wrapper = {0x4b504948, 1, marker, 1};
int main() {
  static char handle;
  int *value;
  void *arguments[] = {&value};
  __hipRegisterFunction(__hipRegisterFatBinary(&wrapper), &handle, "k", "k", -1, 0, 0, 0, 0, 0);
  return hipHostMalloc(&value, 4) || hipLaunchKernel(&handle, 1, 1, arguments) || hipDeviceSynchronize() || *value != 42;
}`

func TestCodeInAKpackArchive(t *testing.T) {
	type object = map[string]any
	link := ""
	for _, b := range testkit.Must(msgpack.Marshal(object{"kernel_name": "app", "kpack_search_paths": []string{"p_@GFXARCH@.kpack"}})) {
		link += fmt.Sprint(b, ",")
	}
	program := testkit.Program(t, "gfx942", testkit.Write(t, "app.hip", fmt.Sprintf(linkedProgram, link)))
	code := testkit.HIP(t, "gfx1100", `extern "C" __global__ void k(int *p) { *p = 42; }`).File()
	const headerBytes = 16
	index := testkit.Must(msgpack.Marshal(object{
		"toc":   object{"app#0": object{"gfx942": object{"ordinal": 1}}, "app#1": object{"gfx1100": object{"ordinal": 0}}},
		"blobs": []object{{"offset": headerBytes, "size": len(code)}},
	}))
	archive := slices.Concat(binary.LittleEndian.AppendUint64([]byte("KPAK\x01\x00\x00\x00"), uint64(headerBytes+len(code))), code, index)
	testkit.Must(0, os.WriteFile(filepath.Join(filepath.Dir(program), "p_gfx11.kpack"), archive, 0o600))
	mustPass(t, hip.Options{}, program)
}
