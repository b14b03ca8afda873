package check_test

import (
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestAnOverrunIntoAnotherVariable(t *testing.T) {
	const prelude = `__device__ unsigned before[16], middle[16], after[16];
static __device__ unsigned hidden[16], beside[16];
__device__ char letters[3], more[5];
// wavecheck: grid=1 block=17 args=(16)
__global__ void k(int n) {
  int t = threadIdx.x;
  if (n == 99) before[t] = middle[t] = after[t] = hidden[t] + beside[t], hidden[n] = beside[n] = letters[n] = more[n] = 1;
`
	for body, left := range map[string]string{
		"middle[t] = 1;":                         "middle",
		"if (!t) middle[n + 3] = 1;":             "middle",
		"if (t < 16) before[t] = middle[t - 1];": "middle",
		"if (!t) for (volatile unsigned *p = middle; p <= middle + n; p++) *p = 1;": "middle",
		"hidden[t] = 1;": "hidden",

		"if (t) middle[t - 1] = 1, hidden[t - 1] = 1;":                                                "",
		"if (t) middle[n - t] = 1, hidden[n - t] = 1;":                                                "",
		"(t < 8 ? before : after)[t & 7] = 1;":                                                        "",
		"if (t < 16) (t & 1 ? hidden : beside)[t] = 1;":                                               "",
		"if (t < 5) __hip_atomic_fetch_add(more + t, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);": "",
	} {
		for _, gpu := range []string{"gfx942", "gfx1201"} {
			t.Run(gpu+"/"+body, func(t *testing.T) {
				t.Parallel()
				r := run(t, testkit.Launch(t, gpu, prelude+body+"\n}"), check.Options{})
				found := r.Verdict == finding.Failed && r.Findings[0].Kind == finding.BadAccess && strings.Contains(r.Findings[0].Message, left)
				if left == "" && r.Verdict != finding.Verified || left != "" && !found {
					t.Errorf("got %s with %+v, want an overrun of %q", r.Verdict, r.Findings, left)
				}
			})
		}
	}
}
