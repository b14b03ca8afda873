package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// configuration is what stands between <<< and >>>.
type configuration struct {
	grid, block abi.Dim3
	dynamicLDS  uint64
	stream      pointer
	packed      []byte // the arguments that hipSetupArgument has given
}

// launchRequest is a launch as the program asks for it.
type launchRequest struct {
	configuration
	function    pointer
	arguments   pointer // to a pointer for each
	extra       pointer // or to a list that gives them packed
	start, stop pointer // events, or null
	cooperative bool
	fromModule  bool // those calls check a shape differently
	grids       *plan.Grids
}

func shaped(grid, block abi.Dim3, dynamicLDS uint64, stream pointer) configuration {
	return configuration{grid: grid, block: block, dynamicLDS: dynamicLDS, stream: stream}
}

var launchCalls = calls{
	"__hipPushCallConfiguration": (*call).pushConfiguration,
	"__hipPopCallConfiguration":  (*call).popConfiguration,
	"hipConfigureCall":           (*call).pushConfiguration,
	"hipSetupArgument":           (*call).setUpArgument,
	"hipLaunchByPtr": func(c *call, function pointer) error {
		top, err := c.takeConfiguration()
		if err != nil {
			return err
		}
		return c.launch(launchRequest{configuration: top, function: function})
	},
	"hipLaunchKernel": func(c *call, function pointer, grid, block abi.Dim3, arguments pointer, lds uint64, stream pointer) error {
		return c.launchTimed(function, grid, block, arguments, lds, stream, 0, 0)
	},
	"hipExtLaunchKernel": (*call).launchTimed,
	"hipLaunchCooperativeKernel": func(c *call, function pointer, grid, block abi.Dim3, arguments pointer, lds uint32, stream pointer) error {
		return c.launch(launchRequest{configuration: shaped(grid, block, uint64(lds), stream), function: function, arguments: arguments, cooperative: true})
	},
	"hipLaunchKernelExC":               (*call).launchConfigured,
	"hipDrvLaunchKernelEx":             (*call).launchConfiguredFromModule,
	"hipModuleLaunchKernel":            (*call).launchFromModule,
	"hipModuleLaunchCooperativeKernel": (*call).launchFromModule,
	"hipExtModuleLaunchKernel":         (*call).launchThreads,
	"hipHccModuleLaunchKernel":         (*call).launchThreads,

	"hipLaunchCooperativeKernelMultiDevice":       launchingOnDevices(requestOf),
	"hipExtLaunchMultiKernelMultiDevice":          launchingOnDevices(requestOf),
	"hipModuleLaunchCooperativeKernelMultiDevice": launchingOnDevices(moduleRequestOf),
}

func (c *call) pushConfiguration(grid, block abi.Dim3, lds uint64, stream pointer) error {
	c.configured = append(c.configured, shaped(grid, block, lds, stream))
	return nil
}

func (c *call) takeConfiguration() (configuration, error) {
	if len(c.configured) == 0 {
		return configuration{}, abi.MissingConfiguration
	}
	top := c.configured[len(c.configured)-1]
	c.configured = c.configured[:len(c.configured)-1]
	return top, nil
}

func (c *call) popConfiguration(grid, block, lds, stream pointer) error {
	top, err := c.takeConfiguration()
	if err != nil {
		return err
	}
	c.inChevrons = true
	return cmp.Or(put(c, grid, top.grid), put(c, block, top.block), put(c, lds, top.dynamicLDS), put(c, stream, top.stream))
}

func (c *call) setUpArgument(value pointer, size, offset uint64) error {
	if len(c.configured) == 0 {
		return abi.MissingConfiguration
	}
	if abi.Product(size)+abi.Product(offset) > mostArgumentBytes {
		return abi.InvalidValue
	}
	top := &c.configured[len(c.configured)-1]
	top.packed = grown(top.packed, int(offset+size))
	return c.Read(value, top.packed[offset:][:size])
}

func (c *call) launchTimed(function pointer, grid, block abi.Dim3, arguments pointer, lds uint64, stream, start, stop pointer) error {
	return c.launch(launchRequest{configuration: shaped(grid, block, lds, stream), function: function, arguments: arguments, start: start, stop: stop})
}

func (c *call) cooperative() bool { return strings.Contains(c.name, "Cooperative") }

func (c *call) launchFromModule(function pointer, gx, gy, gz, bx, by, bz, lds uint32, stream, arguments, extra pointer) error {
	if c.cooperative() {
		extra = 0 // it has no such parameter
	}
	return c.launch(launchRequest{
		configuration: shaped(abi.Dim3{gx, gy, gz}, abi.Dim3{bx, by, bz}, uint64(lds), stream),
		function:      function, arguments: arguments, extra: extra, cooperative: c.cooperative(), fromModule: true,
	})
}

// launchThreads takes the grid in threads.
func (c *call) launchThreads(function pointer, x, y, z, bx, by, bz uint32, lds uint64, stream, arguments, extra, start, stop pointer) error {
	shape := configuration{block: abi.Dim3{min(x, bx), min(y, by), min(z, bz)}, dynamicLDS: lds, stream: stream}
	for axis, threads := range []uint32{x, y, z} {
		size := max(shape.block[axis], 1)
		if shape.grid[axis] = threads / size; threads%size != 0 {
			return c.failLaunch(c.lacks("a partial last workgroup"))
		}
	}
	return c.launch(launchRequest{configuration: shape, function: function, arguments: arguments, extra: extra, start: start, stop: stop})
}

func (c *call) launchConfigured(at, function, arguments pointer) error {
	p, err := get[abi.LaunchConfiguration](c, at)
	if err != nil {
		return abi.InvalidConfiguration
	}
	r := launchRequest{configuration: shaped(p.Grid, p.Block, p.SharedBytes, p.Stream), function: function, arguments: arguments}
	return c.launchWithAttributes(r, p.Attributes, p.AttributeCount)
}

func (c *call) launchConfiguredFromModule(at, function, arguments, extra pointer) error {
	p, err := get[abi.DriverLaunchConfiguration](c, at)
	if err != nil {
		return err
	}
	shape := shaped(p.Grid, p.Block, uint64(p.SharedBytes), p.Stream)
	r := launchRequest{configuration: shape, function: function, arguments: arguments, extra: extra, fromModule: true}
	return c.launchWithAttributes(r, p.Attributes, p.AttributeCount)
}

// launchWithAttributes passes over those that are hints.
func (c *call) launchWithAttributes(r launchRequest, list pointer, count uint32) error {
	attributes, err := getAll[abi.LaunchAttribute](c, list, uint64(count))
	if err != nil {
		return err
	}
	r.cooperative = slices.ContainsFunc(attributes, func(a abi.LaunchAttribute) bool { return a.ID == abi.AttributeCooperative && a.Value != 0 })
	return c.launch(r)
}

func (c *call) launch(r launchRequest) error {
	t, err := c.launchable(r)
	if err != nil {
		return c.refuse(r, err)
	}
	if r.start != 0 {
		if err := c.record(r.start, r.stream, externalEvent); err != nil {
			return err
		}
	}
	if err := c.submit(r.stream, t); err != nil || r.stop == 0 {
		return err
	}
	return c.record(r.stop, r.stream, externalEvent)
}

func (c *call) launchable(r launchRequest) (*kernelTask, error) {
	s, err := c.stream(r.stream)
	switch {
	case err != nil:
		return nil, &refusal{abi.ContextIsDestroyed, "its stream has been destroyed", "in a stream that exists"}
	case s.Device != c.device && r.grids == nil && c.capturing[s] == nil && c.version >= 6:
		why := fmt.Sprintf("its stream belongs to GPU %d, and the current GPU is %d, which only early releases let pass", s.Device, c.device)
		return nil, &refusal{abi.InvalidHandle, why, fmt.Sprintf("after hipSetDevice(%d)", s.Device)}
	}
	return c.checkedKernel(r, s.Device)
}
