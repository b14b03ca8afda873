package api

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// kernelTask is a launch that HIP accepts.
type kernelTask struct {
	launchRequest
	code     *function
	device   int
	resident int // workgroups that run at a time

	priority int32 // these two are only remembered, for a graph's node
	window   abi.AccessWindow
}

func (*kernelTask) nodeType() abi.NodeType { return abi.KernelNode }

func count(size abi.Dim3) uint64 {
	return abi.Product(uint64(size[0]), uint64(size[1]), uint64(size[2]))
}

// checkedKernel checks a launch and copies its arguments, which the program may change once the call returns.
func (c *call) checkedKernel(r launchRequest, device int) (*kernelTask, error) {
	f, err := c.function(r.function)
	if err != nil {
		return nil, err
	}
	t := &kernelTask{launchRequest: r, code: f, device: device}
	if err := c.checkShape(f, r); err != nil {
		return nil, err
	}
	groups := count(r.grid)
	fit := uint64(c.gpu().units * max(1, c.gpu().occupancy(f, int(count(r.block)), r.dynamicLDS)))
	if r.cooperative && groups > fit {
		return nil, exceeds(abi.CooperativeLaunchTooLarge, groups, fit, "workgroups")
	}
	if t.resident = int(min(fit, groups)); t.packed == nil {
		t.packed, err = c.explicitArguments(f, r)
	}
	return t, err
}

func (c *call) checkShape(f *function, r launchRequest) error {
	g, threads, badShape := c.gpu(), count(r.block), abi.InvalidConfiguration
	if r.fromModule {
		badShape = abi.InvalidValue
	}
	for axis, groups := range r.grid {
		along := " along " + "xyz"[axis:axis+1]
		if limit := target.MaxGrid[axis]; groups > limit && (r.fromModule || g.EnforcesMaxGrid()) {
			return exceeds(badShape, uint64(groups), uint64(limit), "workgroups"+along)
		}
		if all := uint64(groups) * uint64(r.block[axis]); all > math.MaxUint32 {
			return exceeds(abi.InvalidConfiguration, all, math.MaxUint32, "threads"+along)
		}
	}
	required := f.metadata.RequiredWorkgroup
	switch lds := uint64(f.LDSSize) + abi.Product(r.dynamicLDS); {
	case threads == 0, count(r.grid) == 0:
		return &refusal{badShape, "it has no thread", "only when there is work"}
	case threads > target.MaxBlockThreads:
		return exceeds(badShape, threads, target.MaxBlockThreads, "threads in a workgroup")
	case lds > uint64(g.MaxLDSBytes()):
		return exceeds(abi.InvalidValue, lds, uint64(g.MaxLDSBytes()), "bytes of LDS")
	case threads > uint64(f.maxThreads()):
		return exceeds(abi.LaunchFailure, threads, uint64(f.maxThreads()), "threads in a workgroup, by the kernel's launch bounds")
	case len(required) == len(r.block) && !slices.Equal(required, []int{int(r.block[0]), int(r.block[1]), int(r.block[2])}):
		return &refusal{abi.InvalidConfiguration, "the kernel requires another size of workgroup", fmt.Sprint("with a block of ", required)}
	}
	return nil
}

// mostArgumentBytes is far above what any kernel takes.
const mostArgumentBytes = 1 << 20

func grown(bytes []byte, size int) []byte {
	return append(bytes, make([]byte, max(0, size-len(bytes)))...)
}

// explicit returns the arguments that the program gives, which come before the hidden ones.
func (f *function) explicit() []codeobj.Argument {
	if i := slices.IndexFunc(f.metadata.Arguments, codeobj.Argument.Hidden); i >= 0 {
		return f.metadata.Arguments[:i]
	}
	return f.metadata.Arguments
}

func (c *call) explicitArguments(f *function, r launchRequest) ([]byte, error) {
	if r.extra != 0 {
		packed, err := c.packedArguments(f, r.extra)
		return packed, cmp.Or(err, abi.Valid(r.arguments == 0))
	}
	values, err := getAll[pointer](c, r.arguments, uint64(len(f.explicit())))
	if err != nil {
		return nil, err
	}
	var packed []byte
	for i, a := range f.explicit() {
		packed = grown(packed, a.Offset+a.Size)
		if err := c.readOwn(values[i], packed[a.Offset:][:a.Size]); err != nil {
			return nil, err
		}
	}
	return packed, nil
}

func (c *call) packedArguments(f *function, extra pointer) ([]byte, error) {
	list, err := getAll[uint64](c, extra, 5)
	if err != nil || list[0] != abi.LaunchBuffer || list[2] != abi.LaunchBufferSize || list[4] != abi.LaunchEnd {
		return nil, abi.InvalidValue
	}
	size, err := get[uint64](c, list[3])
	if f.KernargSize > 0 {
		size = min(size, uint64(f.KernargSize))
	}
	packed := make([]byte, min(size, mostArgumentBytes))
	return packed, cmp.Or(err, c.readOwn(list[1], packed))
}

func (t *kernelTask) enqueue(c *call, at slot) error {
	kernel, err := c.prepare(t, at.Device)
	if err != nil {
		return c.failLaunch(err)
	}
	op := &queue.Operation{Kernel: kernel}
	if d := c.devices[at.Device]; t.cooperative {
		// HIP gives all of a device's cooperative launches to one queue.
		op.After, d.lastCooperative = []*queue.Operation{d.lastCooperative}, op
	}
	return c.add(at, op)
}

// failLaunch lets the program go on after a launch that is unsupported, so that the rest of a suite runs.
func (c *call) failLaunch(err error) error {
	if lack, ok := errors.AsType[verdict.UnsupportedError](err); ok {
		c.GPUs().NoteUnsupported(lack)
		return abi.NotSupported
	}
	return err
}

// prepare makes a launch ready for the machine.
func (c *call) prepare(t *kernelTask, device int) (*queue.Kernel, error) {
	base, err := c.image(t.code.module, device)
	if err != nil {
		return nil, err
	}
	d := &plan.Dispatch{Kernel: t.code.Kernel, Device: device, Process: c.Own, Base: base, Grid: t.grid, Block: t.block, Resident: t.resident, Arguments: t.packed}
	kernel := &queue.Kernel{Dispatch: d, Cooperative: t.cooperative}
	if c.pages() {
		kernel.PageIn = func() error { return c.pageIn(t.packed) }
	}
	at := c.GPUs().NextSegments()
	if err := c.provideServices(kernel, t, at); err != nil {
		return nil, err
	}
	segments, err := d.Complete(at+heap.PageBytes, int(t.dynamicLDS))
	if err != nil {
		return nil, abi.InvalidConfiguration
	}
	if t.code.Has(codeobj.DynamicStack) {
		d.ScratchBytes = max(d.ScratchBytes, int(c.devices[device].limits[abi.LimitStack]))
	}
	kernel.Segments = append(kernel.Segments, segments...)
	return kernel, nil
}
