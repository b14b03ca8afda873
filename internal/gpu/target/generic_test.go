package target_test

import (
	"testing"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func TestMachineNumbersAgreeWithLLVM(t *testing.T) {
	path := testkit.Write(t, "empty.s", "s_endpgm\n")
	for _, gpu := range target.All() {
		testkit.Equal(t, "target of the code", testkit.Build(t, gpu.Name, path).Target.Name, gpu.Name)
	}
}

func TestAGenericTargetPromisesNoMoreThanItsGPUs(t *testing.T) {
	for _, generic := range target.All() {
		for _, gpu := range generic.GPUs() {
			if gpu.IsGeneric() || gpu.Family != generic.Family || gpu.MaxLDSBytes() < generic.MaxLDSBytes() {
				t.Errorf("%s cannot run the code of %s", gpu, generic)
			}
			for kind := target.Coarse; kind <= target.HostCoarse; kind++ {
				if gpu.Mapping(kind, true).GoesStale() && !generic.Mapping(kind, true).GoesStale() {
					t.Errorf("%v memory goes stale on %s, but not on %s", kind, gpu, generic)
				}
			}
		}
	}
}
