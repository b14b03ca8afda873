package live

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/static/flow"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// failureOf runs the one dispatch of a plan, and returns the kind of what stops it, if anything does.
func failureOf(t *testing.T, p *plan.Plan, fast bool) finding.Kind {
	t.Helper()
	s, err := NewSimulation(p.Object.Target, 1, finding.Model{}, p.Memory, monitor.New(p.Memory), 1)
	if err != nil {
		t.Fatal(err)
	}
	work := new(order.Host).Submit(&order.Stream{}, "hipLaunchKernel")
	work.Start()
	for s.Start(p.Streams[0].Operations[0].Dispatch, work, true, fast); len(s.Advance(4096)) == 0; {
		if s.Faulted() {
			return s.Failure().Kind
		}
	}
	return ""
}

// Each wait of a compiled kernel is removed in turn. The way that skips the counters must not hide that.
func TestSkippingCountersHidesNoHazard(t *testing.T) {
	const source = `
// wavecheck: grid=2 block=64 args=(in, out, 2)
// wavecheck: buffer in u32[256] = iota(0)
// wavecheck: buffer out u32[128]
__global__ void sums(const unsigned *in, unsigned *out, unsigned turns) {
  __shared__ unsigned s[64];
  unsigned sum = 0;
  for (unsigned k = 0; k < turns; ++k) {
    s[threadIdx.x] = in[64 * k + threadIdx.x] * in[in[threadIdx.x] + 128];
    __syncthreads();
    sum += s[threadIdx.x ^ 1] * s[threadIdx.x ^ 2] + __builtin_amdgcn_ds_bpermute(4, sum);
    __syncthreads();
  }
  out[64 * blockIdx.x + threadIdx.x] = sum;
}`
	const nop = 0xbf800000
	for _, target := range []string{"gfx942", "gfx1100", "gfx1201"} {
		spec := testkit.Launch(t, target, source)
		o, function := spec.Kernel().Object, spec.Kernel().Function
		if (knownCode{}).traitsOf(o, function).needsCounters {
			t.Errorf("%s: compiled code takes the way with counters", target)
		}
		hazards := 0
		for _, in := range flow.New(o, function).Insts {
			if in.Op.Class != isa.Wait {
				continue
			}
			word := function.Code[in.Addr-function.Address:]
			wait := binary.LittleEndian.Uint32(word)
			binary.LittleEndian.PutUint32(word, nop)
			want := failureOf(t, planOf(t, spec), false)
			if got := failureOf(t, planOf(t, spec), true); got != want {
				t.Errorf("%s without its wait at %#x: the fast path gives %q, and the other %q", target, in.Addr, got, want)
			}
			if binary.LittleEndian.PutUint32(word, wait); want == finding.WaitHazard {
				hazards++
			}
		}
		if hazards < 3 {
			t.Errorf("%s: only %d removed waits are hazards", target, hazards)
		}
	}
}

func TestRunGoesOnPastMissingWaitStates(t *testing.T) {
	p := planOf(t, testkit.Launch(t, "gfx942", `
// wavecheck: grid=3 block=128 args=(out)
// wavecheck: buffer out u32[384] = 7
__global__ void hasty(unsigned *out) {
  unsigned first, second, i = blockIdx.x * 128 + threadIdx.x;
  asm volatile("v_mov_b32 %1, 1\n v_readfirstlane_b32 %0, %1" : "=s"(first), "+v"(out[i]));
  asm volatile("v_mov_b32 %1, 2\n v_readfirstlane_b32 %0, %1" : "=s"(second), "+v"(out[i]));
  out[i] = first + second;
}`))
	var lines []int
	for _, r := range runAlone(t, p, 1) {
		testkit.Equal(t, "the kind", r.Kind, finding.WaitState)
		lines = append(lines, r.Location.Line)
	}
	if len(lines) != 2 || lines[1] != lines[0]+1 {
		t.Errorf("want a finding on each of two lines, got %v", lines)
	}
	testkit.Equal(t, "the results", bytes.Count(contentsOf(p), []byte{3, 0, 0, 0}) >= 384, true)
}
