package live

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// Each step costs time for every workgroup that the state holds.
func TestWorkgroupsThatNeverWaitDoNotPileUp(t *testing.T) {
	const resident = 4
	p, err := testkit.Launch(t, "gfx942", `
__device__ unsigned total;
// wavecheck: grid=400 block=1 resident=4
__global__ void count() { atomicAdd(&total, 1u); }`).Plan()
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewSimulation(p.Object.Target, 1, finding.Model{}, p.Memory, monitor.New(p.Memory), 1)
	if err != nil {
		t.Fatal(err)
	}
	s.Start(p.Streams[0].Operations[0].Dispatch, new(order.Host).Submit(&order.Stream{}, "launch"), true, false)
	for len(s.Advance(1)) == 0 {
		if groups := s.state.Groups(); groups > resident || s.Stuck() {
			t.Fatalf("the state holds %d workgroups, of which %d can be resident (stuck: %t)", groups, resident, s.Stuck())
		}
	}
}
