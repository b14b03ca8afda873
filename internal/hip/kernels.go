package hip

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/live"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// kernels is the side of a process that faces the machine.
type kernels struct {
	simulation *live.Simulation // nil until the first launch
	running    []*operation
	launches   int // submitted
	slices     int
}

// The steps that kernels take before the runtime looks at them again. A wave that has called the host spins until then.
const (
	longSlice  = 4096
	shortSlice = 128
)

func (p *process) startKernel(op *operation) (err error) {
	if p.simulation == nil {
		if p.simulation, err = live.NewSimulation(p.gpu().Target, len(p.devices), &p.space, p.seed); err != nil {
			return err
		}
	}
	for _, segment := range op.kernel.segments {
		if err := p.space.Add(segment); err != nil {
			return err
		}
	}
	if err := p.reconcile(); err != nil {
		return err
	}
	p.running, p.standstill = append(p.running, op), standstill{}
	p.simulation.IgnoreHostcalls(p.space.Find(op.kernel.Services[hostcallArgument]))
	p.simulation.Start(op.kernel.Dispatch, !p.options.NoFastPath && len(p.busy) == 1)
	return nil
}

func (k *kernels) canRun() bool { return len(k.running) > 0 && !k.simulation.Stuck() }

func (p *process) runKernels() error {
	steps := longSlice
	if slices.ContainsFunc(p.running, func(op *operation) bool { return op.kernel.Services[hostcallArgument] != 0 }) {
		steps = shortSlice
	}
	p.ticks++
	p.slices++
	ended := p.simulation.Advance(steps)
	if p.simulation.Faulted() {
		return p.failure()
	}
	for _, d := range ended {
		p.endKernel(d)
	}
	if len(ended) > 0 || p.slices%p.reconcilingPeriod() == 0 {
		if err := p.reconcile(); err != nil {
			return err
		}
	}
	return p.serveHostcalls()
}

// reconcilingPeriod keeps the cost of registered memory, for each slice, the same at any size.
func (p *process) reconcilingPeriod() int {
	const bytesPerSlice = 16 << 10
	period := 1
	for a := range p.mirrors {
		period += len(a.Bytes) / bytesPerSlice
	}
	return period
}

func (p *process) endKernel(d *plan.Dispatch) {
	i := slices.IndexFunc(p.running, func(op *operation) bool { return op.kernel.Dispatch == d })
	op := p.running[i]
	p.running = slices.Delete(p.running, i, i+1)
	for _, segment := range op.kernel.segments {
		p.space.Remove(segment)
	}
	p.finish(op)
}

// foundError stops a process that has shown a bug.
type foundError struct {
	finding.Finding
	kernel, launch string
}

func (e *foundError) Error() string { return e.Message }

// failure adds what the runtime knows to what the machine found.
func (p *process) failure() error {
	f := p.simulation.Failure()
	d := f.Dispatch
	if f.Unsupported {
		return unsupportedError(fmt.Sprintf("%s, in %s", f.Message, d.Kernel.ShortName()))
	}
	found := &foundError{f.Finding, d.Kernel.ShortName(), fmt.Sprintf("grid=%s block=%s", shape(d.Grid), shape(d.Block))}
	switch freed := p.freedAt(f.Unmapped); {
	case f.Kind == finding.Hang && strings.HasSuffix(found.Fix, "can be resident"):
		found.Fix += fmt.Sprintf("\nonly %d workgroups of this kernel fit at a time; --compute-units simulates a larger GPU", d.Resident)
	case freed != "":
		found.Message, found.Cause = "bad access: a use of "+freed+" after it was freed", "the program freed it before this kernel ended"
		found.Fix = "free it after the last kernel that uses it"
	case f.Unmapped-shim.ArenaBase >= shim.ArenaBytes && p.read(f.Unmapped, []byte{0}) == nil:
		found.Cause = "the address is in the program's own memory, which no GPU can reach"
		found.Fix = "allocate it with hipHostMalloc or hipMallocManaged, or pass it to hipHostRegister"
	}
	return found
}

func shape(size [3]uint32) string {
	text := fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2])
	return strings.TrimSuffix(strings.TrimSuffix(text, "x1"), "x1")
}
