package codeobj_test

import (
	"encoding/binary"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const sample = `#include <hip/hip_runtime.h>
struct Base { short tag; };
struct Slot : Base { float slot[2][4]; union { int whole; char part; }; };
__device__ Slot scratch[2];
__device__ float *cursor = &scratch[1].slot[0][2];
__constant__ int table[2] = {7, 8};
__device__ __attribute__((noinline)) int scale(int x) { return x * table[x & 1]; }
__device__ inline void bump(int *counter) {
  atomicAdd(counter, 1);
}
namespace ns {
template <class T>
__global__ void kernel(T *out, Slot by_value) {
  bump(out + threadIdx.x);
  out[blockDim.x] = scale(by_value.tag) + *cursor;
}
template __global__ void kernel<int>(int *, Slot);
}
`

// bothForms runs a test on the sample as the linker leaves it, and as the compiler does.
func bothForms(t *testing.T, test func(*testing.T, *codeobj.Object)) {
	t.Helper()
	path := testkit.Write(t, "sample.hip", sample)
	t.Run("linked", func(t *testing.T) { test(t, testkit.Build(t, "gfx942", path)) })
	t.Run("unlinked", func(t *testing.T) { test(t, testkit.Build(t, "gfx942", path, "-S", "-Xclang", "-emit-obj")) })
}

func TestKernelsAndFunctions(t *testing.T) {
	bothForms(t, func(t *testing.T, o *codeobj.Object) {
		testkit.Equal(t, "kernels", len(o.Kernels), 1)
		k := o.Kernels[0]
		testkit.Equal(t, "name", k.Name(), "void ns::kernel<int>(int*, Slot)")
		for name, want := range map[string]bool{"kernel": true, "ns::kernel<int>": true, k.Symbol: true, "ernel": false, "kernel<float>": false} {
			testkit.Equal(t, "matches "+name, k.Matches(name), want)
		}
		testkit.Equal(t, "declaration", k.Declaration().Line, 13)
		testkit.Equal(t, "scale is a kernel", testkit.Function(t, o, "scale").Kernel != nil, false)
		testkit.Equal(t, "last instruction", binary.LittleEndian.Uint32(k.Code[len(k.Code)-4:]), 0xbf810000) // s_endpgm

		arguments := testkit.Must(k.Metadata()).Arguments
		testkit.Equal(t, "by value", arguments[1], codeobj.Argument{Offset: 8, Size: 40, Kind: "by_value"})
		testkit.Equal(t, "third is hidden", arguments[2].Hidden(), true)
		parameters := k.Parameters()
		testkit.Equal(t, "parameters", []string{parameters[0].Type.Name, parameters[0].Name, parameters[1].Name}, []string{"int *", "out", "by_value"})
	})
}

func TestLoadRelocatesPointersAndNamesTheirTargets(t *testing.T) {
	bothForms(t, func(t *testing.T, o *codeobj.Object) {
		const base = 0x7000_0000_0000
		image := testkit.Must(o.Load(base))
		testkit.Equal(t, "table[1]", image[testkit.Variable(t, o, "table").Address+4], 8)
		cursor := binary.LittleEndian.Uint64(image[testkit.Variable(t, o, "cursor").Address:]) - base
		element, _ := o.ElementAt(cursor)
		testkit.Equal(t, "name", element.String(), "scratch[1].slot[0][2]")
		testkit.Equal(t, "type", element.Type.Kind, codeobj.Float)

		for offset, want := range map[uint64]string{0: "scratch[0].tag", 2: "scratch[0]+2", 37: "scratch[0].whole+1"} {
			element, _ := o.ElementAt(testkit.Variable(t, o, "scratch").Address + offset)
			testkit.Equal(t, "name", element.String(), want)
		}
	})
}

func TestLocationSkipsTheRuntimesHeaders(t *testing.T) {
	bothForms(t, func(t *testing.T, o *codeobj.Object) {
		k := o.Kernels[0]
		for address := k.Address; o.FunctionAt(address) == k.Function; address += 4 {
			frames := o.Frames(address)
			if frames[0].Function != "atomicAdd<int>" {
				continue
			}
			testkit.Equal(t, "callers", []any{frames[1].Function, frames[1].Line, frames[2].Function, frames[2].Line}, []any{"bump", 9, "kernel<int>", 14})
			testkit.Equal(t, "location", o.Location(address), frames[1].Location)
			testkit.Equal(t, "file", filepath.Clean(frames[1].File), o.Input)
			return
		}
		t.Error("no instruction comes from atomicAdd")
	})
}

func TestDescriptorModes(t *testing.T) {
	for _, c := range []struct {
		target, flag string
		want         []any
	}{
		{"gfx90a:xnack-", "-mtgsplit", []any{64, false, true}},
		{"gfx1100", "-O3", []any{32, true, false}},
		{"gfx1100", "-mcumode", []any{32, false, false}},
		{"gfx1201", "-mwavefrontsize64", []any{64, true, false}},
	} {
		o := testkit.HIP(t, c.target, "__global__ void k() {}", c.flag)
		k := o.Kernels[0]
		testkit.Equal(t, c.target+c.flag, []any{k.WaveSize(), k.WGPMode(), k.TgSplit()}, c.want)
		testkit.Equal(t, "target ID", o.TargetID, c.target)
	}
}

func TestDigestFollowsTheCodeAndNotItsPath(t *testing.T) {
	digest := func(source string) string { return testkit.HIP(t, "gfx942", source).Digest() }
	one := digest("__global__ void k(int *p) { *p = 1; }")
	testkit.Equal(t, "same code", digest("\n__global__ void k(int *p) { *p = 1; }") == one, true)
	testkit.Equal(t, "other code", digest("__global__ void k(int *p) { *p = 2; }") == one, false)
}

// The offsets are those of the struct that LLVM's amdgpu-lower-module-lds pass builds for this kernel.
func TestSharedVariablesAreNamedOnlyWhereTheirPlaceIsCertain(t *testing.T) {
	const source = `__device__ void *out[8];
__device__ void helper() { __shared__ short inner[24]; out[7] = inner; }
__global__ void k() {
  __shared__ int flag; int local = 1;
  __shared__ int zz[64], b[64];
  __shared__ float mid[2][8];
  __shared__ long one;
  __shared__ int aa[64];
  out[0] = &flag, out[local] = zz, out[2] = b, out[3] = mid, out[4] = &one;
  if (KEEP) out[6] = aa;
  helper();
}`
	k := testkit.HIP(t, "gfx942", source, "-DKEEP=1").Kernels[0]
	for offset, want := range map[uint64]string{
		4: "b[1]", 256: "aa[0]", 512: "zz[0]", 804: "mid[1][1]", 834: "inner[1]", 880: "one", 888: "flag", 892: "LDS+892",
	} {
		testkit.Equal(t, "name", k.SharedElementAt(offset).String(), want)
	}
	optimised := testkit.HIP(t, "gfx942", source, "-DKEEP=0").Kernels[0]
	if got := optimised.SharedElementAt(256).String(); got != "LDS+256" && got != "zz[0]" {
		t.Errorf("with aa optimised away, offset 256 is called %s", got)
	}
}

func TestSkimmingFindsEveryFunction(t *testing.T) {
	for _, flags := range [][]string{{"-gdwarf-4", "-O0"}, {"-gdwarf-5", "-gz=zlib"}} {
		skimmed, parsed := testkit.HIP(t, "gfx942", sample, flags...).SkimmedAndParsed()
		if len(parsed) == 0 || !slices.Equal(skimmed, parsed) {
			t.Errorf("%v: skimmed %v, parsed %v", flags, skimmed, parsed)
		}
	}
}
