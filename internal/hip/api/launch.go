package api

import (
	"cmp"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// configuration is what stands between <<< and >>>.
type configuration struct {
	grid, block abi.Dim3
	dynamicLDS  uint64
	stream      pointer
}

// launchRequest is a launch as the program asks for it.
type launchRequest struct {
	configuration
	function    pointer
	arguments   pointer // to a pointer for each
	extra       pointer // or to a list that gives them packed
	start, stop pointer // events, or null
	grids       *plan.Grids
}

var launchCalls = calls{
	"__hipPushCallConfiguration": func(c *call, grid, block abi.Dim3, lds uint64, stream pointer) error {
		c.configured = append(c.configured, configuration{grid, block, lds, stream})
		return nil
	},
	"__hipPopCallConfiguration": (*call).popConfiguration,
	"hipLaunchKernel": func(c *call, function pointer, grid, block abi.Dim3, arguments pointer, lds uint64, stream pointer) error {
		return c.launchTimed(function, grid, block, arguments, lds, stream, 0, 0)
	},
	"hipExtLaunchKernel": (*call).launchTimed,
	"hipLaunchCooperativeKernel": func(c *call, function pointer, grid, block abi.Dim3, arguments pointer, lds uint32, stream pointer) error {
		return c.launch(launchRequest{configuration: configuration{grid, block, uint64(lds), stream}, function: function, arguments: arguments})
	},
	"hipModuleLaunchKernel":                 (*call).launchFromModule,
	"hipModuleLaunchCooperativeKernel":      (*call).launchFromModule,
	"hipExtModuleLaunchKernel":              (*call).launchThreads,
	"hipHccModuleLaunchKernel":              (*call).launchThreads,
	"hipLaunchCooperativeKernelMultiDevice": (*call).launchOnDevices,
	"hipExtLaunchMultiKernelMultiDevice":    (*call).launchOnDevices,
}

func (c *call) popConfiguration(grid, block, lds, stream pointer) error {
	if len(c.configured) == 0 {
		return abi.MissingConfiguration
	}
	top := c.configured[len(c.configured)-1]
	c.configured = c.configured[:len(c.configured)-1]
	return cmp.Or(put(c, grid, top.grid), put(c, block, top.block), put(c, lds, top.dynamicLDS), put(c, stream, top.stream))
}

func (c *call) launchTimed(function pointer, grid, block abi.Dim3, arguments pointer, lds uint64, stream, start, stop pointer) error {
	return c.launch(launchRequest{
		configuration: configuration{grid, block, lds, stream}, function: function, arguments: arguments, start: start, stop: stop,
	})
}

func (c *call) launchFromModule(function pointer, gx, gy, gz, bx, by, bz, lds uint32, stream, arguments, extra pointer) error {
	if c.cooperative() {
		extra = 0 // it has no such parameter
	}
	shape := configuration{abi.Dim3{gx, gy, gz}, abi.Dim3{bx, by, bz}, uint64(lds), stream}
	return c.launch(launchRequest{configuration: shape, function: function, arguments: arguments, extra: extra})
}

// launchThreads takes the grid in threads.
func (c *call) launchThreads(function pointer, x, y, z, bx, by, bz uint32, lds uint64, stream, arguments, extra, start, stop pointer) error {
	shape := configuration{block: abi.Dim3{min(x, bx), min(y, by), min(z, bz)}, dynamicLDS: lds, stream: stream}
	for axis, threads := range []uint32{x, y, z} {
		size := max(shape.block[axis], 1)
		if shape.grid[axis] = threads / size; threads%size != 0 {
			return c.lacks("a partial last workgroup")
		}
	}
	return c.launch(launchRequest{configuration: shape, function: function, arguments: arguments, extra: extra, start: start, stop: stop})
}

func (c *call) cooperative() bool { return strings.Contains(c.name, "Cooperative") }

func count(size abi.Dim3) uint64 {
	return abi.Product(uint64(size[0]), uint64(size[1]), uint64(size[2]))
}

func (c *call) launch(r launchRequest) error {
	kernel, err := c.prepare(r)
	if err != nil {
		return err
	}
	if r.start != 0 {
		if err := c.record(r.start, r.stream); err != nil {
			return err
		}
	}
	if err := c.submit(r.stream, &queue.Operation{Kernel: kernel}); err != nil || r.stop == 0 {
		return err
	}
	return c.record(r.stop, r.stream)
}

func (c *call) launchOnDevices(list pointer, devices int32, flags uint32) error {
	if devices < 1 || int(devices) > len(c.devices) || flags > abi.NoPreSync|abi.NoPostSync {
		return abi.InvalidValue
	}
	all := make([]abi.LaunchParameters, devices)
	var threads []uint64 // before each grid
	total := uint64(0)
	for i := range all {
		if err := c.Read(list+uint64(i*len(bytesOf(&all[i]))), bytesOf(&all[i])); err != nil {
			return err
		}
		threads, total = append(threads, total), total+abi.Product(count(all[i].Grid), count(all[i].Block))
	}
	barrier, err := c.gridsBarrier()
	if err == nil && flags&abi.NoPreSync == 0 {
		err = c.awaitStreams(all)
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = c.launch(launchRequest{
			configuration: configuration{all[i].Grid, all[i].Block, all[i].SharedBytes, all[i].Stream},
			function:      all[i].Function, arguments: all[i].Arguments,
			grids: &plan.Grids{Barrier: barrier, Index: uint32(i), Count: uint32(devices), ThreadsBefore: threads[i], AllThreads: total},
		})
	}
	if err != nil || flags&abi.NoPostSync != 0 {
		return err
	}
	return c.awaitStreams(all)
}

func (c *call) awaitStreams(launches []abi.LaunchParameters) error {
	var last []*queue.Operation
	for _, l := range launches {
		s, err := c.stream(l.Stream)
		if err != nil {
			return err
		}
		last = append(last, s.Last())
	}
	return c.Await(last...)
}

// prepare checks a launch and copies its arguments, which the program may change once the call returns.
func (c *call) prepare(r launchRequest) (*queue.Kernel, error) {
	f, err := c.function(r.function)
	s, streamErr := c.stream(r.stream)
	if err := cmp.Or(err, streamErr); err != nil {
		return nil, err
	}
	d := &plan.Dispatch{Kernel: f.Kernel, Device: s.Device, Grid: r.grid, Block: r.block}
	if d.Resident, err = c.resident(f, r.configuration); err != nil {
		return nil, err
	}
	if d.Arguments, err = c.explicitArguments(f, r); err != nil {
		return nil, err
	}
	if d.Base, err = c.image(f.module, s.Device); err != nil {
		return nil, err
	}
	kernel := &queue.Kernel{Dispatch: d}
	at := c.GPUs().NextSegments()
	if err := c.provideServices(kernel, f, r, at); err != nil {
		return nil, err
	}
	segments, err := d.Complete(at+heap.PageBytes, int(r.dynamicLDS))
	if err != nil {
		return nil, abi.InvalidConfiguration
	}
	if f.Has(codeobj.DynamicStack) {
		d.ScratchBytes = max(d.ScratchBytes, int(c.devices[s.Device].limits[abi.LimitStack]))
	}
	kernel.Segments = append(kernel.Segments, segments...)
	return kernel, nil
}

// resident checks a launch's shape, and returns how many workgroups run at a time.
func (c *call) resident(f *function, shape configuration) (int, error) {
	threads, groups := count(shape.block), count(shape.grid)
	switch {
	case threads == 0, groups == 0, threads > target.MaxBlockThreads:
		return 0, abi.InvalidConfiguration
	case uint64(f.LDSSize)+abi.Product(shape.dynamicLDS) > uint64(c.gpu().MaxLDSBytes()):
		return 0, abi.InvalidValue
	case threads > uint64(f.maxThreads()):
		return 0, abi.LaunchFailure
	}
	fit := uint64(c.gpu().units * max(1, c.gpu().occupancy(f, int(threads), shape.dynamicLDS)))
	if c.cooperative() && groups > fit {
		return 0, abi.CooperativeLaunchTooLarge
	}
	return int(min(fit, groups)), nil
}

func (c *call) explicitArguments(f *function, r launchRequest) ([]byte, error) {
	if r.extra != 0 {
		packed, err := c.packedArguments(f, r.extra)
		return packed, cmp.Or(err, abi.Valid(r.arguments == 0))
	}
	var packed []byte
	for i, a := range f.metadata.Arguments {
		if a.Hidden() {
			break
		}
		packed = append(packed, make([]byte, max(0, a.Offset+a.Size-len(packed)))...)
		value, err := get[pointer](c, r.arguments+8*uint64(i))
		if err := cmp.Or(err, c.Read(value, packed[a.Offset:][:a.Size])); err != nil {
			return nil, err
		}
	}
	return packed, nil
}

func (c *call) packedArguments(f *function, extra pointer) ([]byte, error) {
	list, err := get[[5]uint64](c, extra)
	if err != nil || list[0] != abi.LaunchBuffer || list[2] != abi.LaunchBufferSize || list[4] != abi.LaunchEnd {
		return nil, abi.InvalidValue
	}
	size, err := get[uint64](c, list[3])
	if f.KernargSize > 0 {
		size = min(size, uint64(f.KernargSize))
	}
	const mostBytes = 1 << 20
	packed := make([]byte, min(size, mostBytes))
	return packed, cmp.Or(err, c.Read(list[1], packed))
}
