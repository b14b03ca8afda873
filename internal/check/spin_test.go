package check_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestNoSeedStarvesAStore(t *testing.T) {
	specs := testkit.Launches(t, "gfx942", "testdata/awaits.hip")
	spec := specs[len(specs)-1]
	testkit.Equal(t, "kernel", spec.Name(), "polls_starve_no_store")
	for seed := range uint64(8) {
		testkit.Equal(t, "outcome", outcome(run(t, spec, check.Options{Seed: 100 * seed})), "pass")
	}
}

func TestSamplesFindAWaveThatSpinsAlone(t *testing.T) {
	const source = `
__device__ unsigned flag;
#define RAISED __scoped_atomic_load_n(&flag, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
// wavecheck: grid=1 block=1
extern "C" __global__ void polls() { while (!RAISED) {} }
// wavecheck: grid=1 block=1
extern "C" __global__ void backs_off() { for (int spins = 1; !RAISED; spins++) if (spins % 64 == 0) __builtin_amdgcn_s_sleep(1); }
// wavecheck: grid=1 block=1
extern "C" __global__ void only_computes_for_long() { for (int i = 0; i < 20000; i++) asm volatile("s_nop 0"); }
`
	want := map[string]string{"polls": "hang", "backs_off": "hang", "only_computes_for_long": "no-bug-found"}
	specs := testkit.Launches(t, "gfx942", testkit.Write(t, "spins.hip", "#include <hip/hip_runtime.h>\n"+source))
	testkit.Equal(t, "kernels", len(specs), len(want))
	for _, spec := range specs {
		testkit.Equal(t, spec.Name(), outcome(run(t, spec, check.Options{SampleOnly: true, Samples: 8})), want[spec.Name()])
	}
}
