package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestTracesSayWhatHappened(t *testing.T) {
	for want, c := range map[string]struct {
		source string
		check.Options
	}{
		"as the kernel ends": {source: `
__device__ unsigned sum[1];
// wavecheck: grid=2 block=1
// wavecheck: expect sum = 2
__global__ void k() { sum[threadIdx.x]++; }`},
		"(uninitialised)": {source: `
// wavecheck: grid=1 block=128
__global__ void k() {
  __shared__ unsigned seen;
  if (threadIdx.x == 0) __scoped_atomic_store_n(&seen, 1u, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  if (threadIdx.x == 64) assert(__scoped_atomic_load_n(&seen, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP) == 1);
}`},
		"arrives in pieces": {Options: check.Options{Tearing: 8}, source: `
typedef unsigned Line __attribute__((ext_vector_type(4)));
__device__ Line line[1];
// wavecheck: grid=2 block=1
__global__ void k() {
  volatile Line* slot = &line[threadIdx.x];
  if (blockIdx.x == 0) *slot = Line{1, 1, 1, 1};
  Line got = *slot;
  assert(got[0] >= got[3] && got[1] + got[2] < 3);
}`},
	} {
		r := run(t, testkit.Launch(t, "gfx942", c.source), c.Options)
		if len(r.Findings) == 0 || !strings.Contains(fmt.Sprint(r.Findings[0].Cause, r.Findings[0].Trace), want) {
			t.Errorf("want %q in %+v", want, r.Findings)
		}
	}
}
