package search_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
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
	stepper, state, err := model.NewInPlace(p.Object.Target, p.Memory, 1, finding.Model{}, 1)
	if err != nil {
		t.Fatal(err)
	}
	stepper.Launch(state, p.Streams[0].Operations[0].Dispatch, false)
	for walker := search.NewWalker(stepper, state, 1); !state.Ended(); {
		if state.Groups() > resident {
			t.Fatalf("the state holds %d workgroups, of which %d can be resident", state.Groups(), resident)
		}
		if stepper.StartMore(state) {
			continue
		}
		if _, stuck := walker.Next(); stuck != "" {
			t.Fatal(stuck)
		}
	}
}
