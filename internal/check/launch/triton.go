package launch

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// tritonKernelOf returns Triton's record of an object's kernel, which has no name if there is none.
func tritonKernelOf(o *codeobj.Object) (input.TritonKernel, error) {
	if o.Member != "" || len(o.Kernels) != 1 {
		return input.TritonKernel{}, nil
	}
	record, err := input.TritonKernelOf(o.Input)
	if err != nil || record.Name != o.Kernels[0].Symbol {
		return input.TritonKernel{}, err
	}
	return record, nil
}

func tritonShape(k input.TritonKernel) shape {
	if k.Name == "" {
		return shape{}
	}
	return shape{block: &plan.Extent{uint32(max(1, k.Threads())), 1, 1}, lds: new(max(0, k.LDSBytes))}
}

// checkTriton refuses a shape that Triton did not compile the kernel for.
func (s *Spec) checkTriton(given shape) error {
	switch needed := tritonShape(s.triton); {
	case s.triton.Name == "":
	case *given.block != *needed.block:
		return fmt.Errorf("block: expected %s, which Triton compiled the kernel for, found %s", needed.block, given.block)
	case *given.lds < *needed.lds:
		return fmt.Errorf("lds: expected the %d bytes of dynamic LDS that Triton compiled the kernel for, found %d", *needed.lds, *given.lds)
	}
	return nil
}

// omitTritonPointers leaves the pointers that end a Triton kernel's arguments null, unless the user gives them.
func (s *Spec) omitTritonPointers(given int, parameters []codeobj.Field) ([]codeobj.Field, error) {
	if given >= len(parameters) {
		return parameters, nil
	}
	if bytes := s.triton.ScratchBytes(); bytes > 0 {
		return nil, fmt.Errorf("expected %d, the last of them Triton's scratch buffers of %d bytes for each workgroup, found %d", len(parameters), bytes, given)
	}
	return parameters[:max(0, len(parameters)-s.triton.HiddenPointers())], nil
}
