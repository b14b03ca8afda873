package codeobj_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var le = binary.LittleEndian

const tiny = `#include <hip/hip_runtime.h>
__device__ int counter;
__global__ void k(int *p) { *p = atomicAdd(&counter, 1); }
`

func tinyCode(t testing.TB, targetID string) []byte {
	t.Helper()
	return testkit.Code(t, targetID, testkit.Write(t, "tiny.hip", tiny))
}

type entry struct {
	target string
	code   []byte
}

func bundle(entries ...entry) []byte {
	ids, offset := []string{"host-x86_64-unknown-linux-gnu-"}, 4096
	for _, e := range entries {
		ids = append(ids, "hipv4-amdgcn-amd-amdhsa--"+e.target)
	}
	table, contents := le.AppendUint64([]byte("__CLANG_OFFLOAD_BUNDLE__"), uint64(len(ids))), []byte{}
	for i, e := range append([]entry{{}}, entries...) {
		for _, field := range []int{offset + len(contents), len(e.code), len(ids[i])} {
			table = le.AppendUint64(table, uint64(field))
		}
		table, contents = append(table, ids[i]...), append(contents, e.code...)
	}
	return slices.Concat(table, make([]byte, offset-len(table)), contents)
}

const withZlib, withZstd = 0, 1

func compressed(version, method uint16, raw []byte) []byte {
	var payload bytes.Buffer
	var w io.WriteCloser = zlib.NewWriter(&payload)
	if method == withZstd {
		w = testkit.Must(zstd.NewWriter(&payload))
	}
	testkit.Must(w.Write(raw))
	testkit.Must(0, w.Close())
	header := le.AppendUint16(le.AppendUint16([]byte("CCOB"), version), method)
	switch version {
	case 1:
		header = le.AppendUint32(header, uint32(len(raw)))
	case 2:
		header = le.AppendUint32(le.AppendUint32(header, uint32(24+payload.Len())), uint32(len(raw)))
	default:
		header = le.AppendUint64(le.AppendUint64(header, uint64(32+payload.Len())), uint64(len(raw)))
	}
	return slices.Concat(header, make([]byte, 8), payload.Bytes())
}

func archiveMember(name string, contents []byte) []byte {
	return fmt.Appendf(nil, "%-48s%-10d`\n%s%s", name, len(contents), contents, strings.Repeat("\n", len(contents)%2))
}

func archive(members ...[]byte) []byte {
	return slices.Concat([]byte("!<arch>\n"), slices.Concat(members...))
}

func patched(data []byte, offset int, value uint64) []byte {
	data = bytes.Clone(data)
	le.PutUint64(data[offset:], value)
	return data
}

func everything(string) bool { return true }

// contents lists the target of each object, and the text of each error.
func contents(data []byte, keep codeobj.Filter) (found []string) {
	for o, err := range codeobj.Read("f", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), keep) {
		if err != nil {
			found = append(found, err.Error())
		} else {
			found = append(found, o.TargetID)
		}
	}
	return found
}

// expectContents takes each of want as the start of the line.
func expectContents(t *testing.T, what string, data []byte, want ...string) {
	t.Helper()
	if got := contents(data, everything); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestBundles(t *testing.T) {
	a, b := entry{"gfx942", tinyCode(t, "gfx942")}, entry{"gfx90a:xnack-", tinyCode(t, "gfx90a:xnack-")}
	plain := bundle(a, b)
	forms := map[string][]byte{"plain": plain}
	for version := range uint16(3) {
		forms[fmt.Sprint("zlib v", version+1)] = compressed(version+1, withZlib, plain)
		forms[fmt.Sprint("zstd v", version+1)] = compressed(version+1, withZstd, plain)
	}
	for name, one := range forms {
		expectContents(t, name+" in a row", slices.Concat(one, one, make([]byte, 5000), one), a.target, b.target, a.target, b.target, a.target, b.target)
		testkit.Equal(t, name+" filtered", contents(one, func(id string) bool { return id == b.target }), []string{b.target})
		for o, err := range codeobj.ReadFirst("memory", bytes.NewReader(slices.Concat(one, one)), func(id string) bool { return id == a.target }) {
			testkit.Equal(t, name+" in memory", testkit.Must(o, err).String(), "memory(gfx942)")
		}
	}
}

func TestDamageIsNamedAndTheRestIsRead(t *testing.T) {
	code := tinyCode(t, "gfx942")
	good := entry{"gfx942", code}
	plain := bundle(good)
	packed := compressed(3, withZstd, plain)
	const firstEntry = 32 + 24 + len("host-x86_64-unknown-linux-gnu-")
	nested := plain
	for range 20 {
		nested = compressed(2, withZlib, bundle(entry{"gfx942", nested}))
	}
	for name, c := range map[string]struct {
		data []byte
		want []string
	}{
		"cut object":     {code[:len(code)/2], []string{"f: truncated or damaged code object"}},
		"cut entry":      {bundle(entry{"gfx90a", code[:500]}, good), []string{"f(gfx90a): truncated or damaged", "gfx942"}},
		"not code":       {bundle(entry{"gfx90a", []byte("rubbish")}, good), []string{"f(gfx90a): truncated or damaged: not an AMD", "gfx942"}},
		"bitcode":        {bundle(entry{"gfx90a", []byte("BC\xc0\xde")}, good), []string{"f(gfx90a): LLVM bitcode", "gfx942"}},
		"unknown GPU":    {bundle(entry{"gfx803", patched(code, 48, 0x2a)}, good), []string{"f(gfx803): code for an unsupported GPU", "gfx942"}},
		"absurd count":   {patched(plain, 24, 1<<60), []string{"f: damaged offload bundle: claims", "gfx942"}},
		"absurd entry":   {patched(plain, firstEntry+8, 1<<63), []string{"f(gfx942): truncated or damaged: claims", "gfx942"}},
		"entry in table": {patched(plain, firstEntry, 0), []string{"f(gfx942): damaged: overlaps", "gfx942"}},
		"absurd size":    {slices.Concat(patched(packed, 16, 1<<50), packed), []string{"f: compressed bundle of", "gfx942"}},
		"cut bundle":     {packed[:len(packed)-9], []string{"f: truncated or damaged compressed bundle"}},
		"bad data":       {slices.Concat(patched(packed, 44, 1<<63-1), packed), []string{"f: compressed data holds a damaged", "gfx942"}},
		"new version":    {compressed(4, withZstd, plain), []string{"f: damaged or too new: compressed bundle of version 4"}},
		"rubbish within": {slices.Concat(packed, []byte("rubbish"), packed), []string{"gfx942", "f: damaged: bytes", "gfx942"}},
		"too deep":       {nested, []string{"f(" + strings.Repeat("gfx942/", 8) + "gfx942): containers nest more than 8 deep"}},
		"bad member":     {archive(archiveMember("a.o/", []byte("rubbish")), archiveMember("b.o/", code)), []string{"f(a.o): damaged", "gfx942"}},
		"cut archive":    {archive(archiveMember("a.o/", code), archiveMember("b.o/", code)[:99]), []string{"gfx942", "f(b.o): truncated"}},
		"GNU name":       {archive(archiveMember("//", []byte("x/\na long name.o/\n")), archiveMember("/3", code[:70])), []string{"f(a long name.o): truncated"}},
		"BSD name":       {archive(archiveMember("#1/4", slices.Concat([]byte("a.o\x00"), code))), []string{"gfx942"}},
		"thin archive":   {[]byte("!<thin>\n"), []string{"f: a thin archive"}},
		"cut Windows":    {[]byte("MZ\x90\x00"), []string{"f: truncated or damaged Windows binary"}},
		"text":           {[]byte("MZ is text"), []string{"f: no AMD GPU code"}},
		"host only":      {bundle(), []string{"f: no AMD GPU code"}},
	} {
		expectContents(t, name, c.data, c.want...)
	}
}

func TestAFloodOfDamageEndsTheReading(t *testing.T) {
	found := contents(bytes.Repeat([]byte("CCOB"), 1<<20), everything)
	testkit.Equal(t, "last error", found[len(found)-1], "f: the rest is not read, after 50000 members that could not be")
}

// TestWhatLLVMWrites reads the output of the real tools, which the builders above only imitate.
func TestWhatLLVMWrites(t *testing.T) {
	tools := filepath.Dir(testkit.Must(filepath.EvalSymlinks(testkit.Must(toolchain.FindClang("")))))
	folder := filepath.Dir(testkit.Write(t, "k.hip", `struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, __SIZE_TYPE__, struct ihipStream_t *);
__attribute__((global)) void k(int *p) { *p = 1; }
const char *lookalikes = "__CLANG_OFFLOAD_BUNDLE__ CCOB \177ELF\2\1\1, which are none of those";`))
	const hip = "clang -x hip -nogpuinc -nogpulib -fhip-new-launch-api --offload-arch=gfx1100 --offload-arch=gfx942 -c k.hip "
	both := []string{"gfx1100", "gfx942"}
	for _, c := range []struct {
		command string
		want    []string
	}{
		{hip + "-fPIC -o plain.o", both},
		{hip + "-fPIC --offload-compress -o packed.o", both},
		{hip + "--offload-new-driver -o new.o", []string{"gfx", "gfx"}},
		{hip + "--target=x86_64-pc-windows-msvc -o windows.obj", both},
		{hip + "-fgpu-rdc -o rdc.o", []string{"f(__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa", "f(__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa"}},
		{hip + "--cuda-host-only -o host.o", []string{"f: no AMD GPU code: an ELF file for EM_"}},
		{"ld.lld -shared --allow-multiple-definition plain.o packed.o -o lib.so", slices.Concat(both, both)},
		{"llvm-objcopy --strip-sections lib.so stripped.so", slices.Concat(both, both)},
		{"lld-link -dll -noentry -force windows.obj -out: windows.dll", both},
	} {
		words := strings.Fields(c.command)
		output := words[len(words)-1]
		words = strings.Fields(strings.Replace(c.command, "-out: ", "-out:", 1))
		command := exec.CommandContext(t.Context(), filepath.Join(tools, words[0]), words[1:]...)
		command.Dir = folder
		if messages, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", c.command, err, messages)
		}
		expectContents(t, output, testkit.Must(os.ReadFile(filepath.Join(folder, output))), c.want...)
	}
	library := testkit.Must(os.ReadFile(filepath.Join(folder, "lib.so")))
	expectContents(t, "cut library", library[:len(library)-100], slices.Concat([]string{"f: truncated or damaged ELF file"}, both, both)...)
	expectContents(t, "archive", archive(archiveMember("/", []byte("index")), archiveMember("lib.so/", library)), slices.Concat(both, both)...)
}

func TestOpenNamesAMissingFile(t *testing.T) {
	for _, err := range codeobj.Open(filepath.Join(t.TempDir(), "missing.so")) {
		testkit.Equal(t, "is missing", errors.Is(err, os.ErrNotExist), true)
		return
	}
	t.Error("no error")
}
