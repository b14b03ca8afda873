package queue

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
	"github.com/wavecheck/wavecheck/internal/sim/live"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Kernel is a launch that is ready for the machine.
type Kernel struct {
	*plan.Dispatch
	Segments []*memory.Allocation // mapped while it runs
	// ServeHostcalls answers what the kernel has asked of the runtime. It is nil if the kernel cannot ask.
	ServeHostcalls func() error
	// PageIn lets it reach the program's own memory. It is nil without XNACK.
	PageIn      func() error
	Cooperative bool
}

// HostcallArgument is the hidden argument through which printf and malloc reach the runtime.
const HostcallArgument = "hidden_hostcall_buffer"

// NextSegments counts a launch, and returns room, past the arena, for what it needs mapped.
func (g *GPUs) NextSegments() uint64 {
	const stride, slots = 4 << 20, 64 * maxPending
	g.launches++
	return shim.ArenaBase + shim.ArenaBytes + g.Heap.Arena.Launches.Add(1)%slots*stride
}

// The steps that kernels take before the runtime looks at them again. A wave that has called the host spins until then.
const (
	longSlice  = 4096
	shortSlice = 128
)

func (g *GPUs) startKernel(op *Operation) (err error) {
	if g.simulation == nil {
		if g.simulation, err = live.NewSimulation(target.Must(g.Target), g.Devices, g.Model, &g.Heap.Space, g.monitor, g.Seed); err != nil {
			return err
		}
		g.simulation.HostWaits, g.simulation.Interrupted = g.hostWaits, g.Interrupted
	}
	for _, segment := range op.Kernel.Segments {
		if err := g.Heap.Space.Add(segment); err != nil {
			return err
		}
	}
	if op.Kernel.PageIn != nil {
		err = op.Kernel.PageIn()
	}
	if err := cmp.Or(err, g.Heap.Reconcile()); err != nil {
		return err
	}
	g.running, g.standstill = append(g.running, op), standstill{}
	g.Started(op.Kernel.Dispatch.Kernel.ShortName())
	g.Capture.Start(op.Kernel.Dispatch, op.stream, &g.Heap.Space)
	g.simulation.IgnoreHostcalls(g.Heap.Space.Find(op.Kernel.Services[HostcallArgument]))
	g.simulation.Start(op.Kernel.Dispatch, op.Work, g.runsAlone(op), !g.NoFastPath)
	return nil
}

func (g *GPUs) canRun() bool { return len(g.running) > 0 && !g.simulation.Stuck() }

func (g *GPUs) runKernels() error {
	steps := longSlice
	var callers []*Kernel
	for _, op := range g.running {
		if op.Kernel.ServeHostcalls != nil {
			steps, callers = shortSlice, append(callers, op.Kernel)
		}
	}
	g.ticks++
	g.slices++
	ended := g.simulation.Advance(steps)
	if g.simulation.Faulted() {
		return g.explain()
	}
	for _, d := range ended {
		g.endKernel(d)
	}
	if len(ended) > 0 || g.slices%g.reconcilingPeriod() == 0 {
		if err := g.Heap.Reconcile(); err != nil {
			return err
		}
	}
	if len(g.running) == 0 {
		g.Heap.PageOut()
	}
	for _, k := range callers {
		if err := k.ServeHostcalls(); err != nil {
			return err
		}
	}
	return nil
}

// reconcilingPeriod keeps the cost of registered memory, for each slice, the same at any size.
func (g *GPUs) reconcilingPeriod() int {
	const bytesPerSlice = 16 << 10
	return 1 + g.Heap.RegisteredBytes()/bytesPerSlice
}

func (g *GPUs) operationOf(d *plan.Dispatch) *Operation {
	return g.running[slices.IndexFunc(g.running, func(op *Operation) bool { return op.Kernel.Dispatch == d })]
}

func (g *GPUs) endKernel(d *plan.Dispatch) {
	op := g.operationOf(d)
	g.Capture.End(d)
	g.running = slices.DeleteFunc(g.running, func(other *Operation) bool { return other == op })
	for _, segment := range op.Kernel.Segments {
		g.Heap.Space.Remove(segment)
	}
	g.finish(op)
}
