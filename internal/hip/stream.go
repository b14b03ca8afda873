package hip

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// stream runs its operations in order.
type stream struct {
	device   int
	flags    uint32
	priority int32 // only remembered: any stream may be the slowest
	pending  []*operation
}

// last returns the newest operation that has not ended, or nil.
func (s *stream) last() *operation {
	if len(s.pending) == 0 {
		return nil
	}
	return s.pending[len(s.pending)-1]
}

const leastPriority, greatestPriority = 1, -1

var streamCalls = calls{
	"hipStreamCreate":             func(c *call, result pointer) error { return c.createStream(result, 0, 0) },
	"hipStreamCreateWithFlags":    func(c *call, result pointer, flags uint32) error { return c.createStream(result, flags, 0) },
	"hipStreamCreateWithPriority": (*call).createStream,
	"hipStreamDestroy":            func(c *call, handle pointer) error { return only(c.streams.remove(handle)) },
	"hipStreamGetFlags":           streamProperty(func(s *stream) int32 { return int32(s.flags) }),
	"hipStreamGetPriority":        streamProperty(func(s *stream) int32 { return s.priority }),
	"hipStreamGetDevice":          streamProperty(func(s *stream) int32 { return int32(s.device) }),
	"hipGetStreamDeviceId": func(c *call, handle pointer) (uint64, error) {
		s, _ := c.stream(handle)
		return uint64(cmp.Or(s, &stream{device: -1}).device), nil
	},
	"hipDeviceGetStreamPriorityRange": func(c *call, least, greatest pointer) error {
		return cmp.Or(putIfWanted[int32](c, least, leastPriority), putIfWanted[int32](c, greatest, greatestPriority))
	},
	// No stream can be capturing, since hipStreamBeginCapture is unsupported.
	"hipStreamIsCapturing":       streamProperty(func(*stream) int32 { return 0 }),
	"hipStreamGetCaptureInfo":    streamProperty(func(*stream) int32 { return 0 }),
	"hipStreamGetCaptureInfo_v2": streamProperty(func(*stream) int32 { return 0 }),
	"hipThreadExchangeStreamCaptureMode": func(c *call, at pointer) error {
		mode, err := get[int32](c, at)
		mode, c.captureMode = c.captureMode, mode
		return cmp.Or(err, put(c, at, mode))
	},

	"hipStreamSynchronize": onStream((*process).awaitOperations),
	"hipStreamQuery":       onStream((*process).query),
	"hipDeviceSynchronize": (*call).synchronizeDevice,
	"hipCtxSynchronize":    (*call).synchronizeDevice,

	"hipLaunchHostFunc": func(c *call, stream, function, data pointer) error {
		return c.callBack(stream, function, data)
	},
	"hipStreamAddCallback": func(c *call, stream, function, data pointer, flags uint32) error {
		if flags != 0 {
			return abi.InvalidValue
		}
		return c.callBack(stream, function, stream, uint64(abi.Success), data)
	},
	"hipStreamWriteValue32": writeValue[uint32],
	"hipStreamWriteValue64": writeValue[uint64],
	"hipStreamWaitValue32":  waitValue[uint32],
	"hipStreamWaitValue64":  waitValue[uint64],
}

func (c *call) stream(handle pointer) (*stream, error) {
	switch {
	case handle == abi.StreamPerThread, handle == 0 && c.perThread:
		c.defaultStream[c.device] = cmp.Or(c.defaultStream[c.device], &stream{device: c.device})
		return c.defaultStream[c.device], nil
	case handle == 0, handle == abi.StreamLegacy:
		return c.devices[c.device].null, nil
	case c.streams[handle] == nil:
		return nil, abi.ContextIsDestroyed
	}
	return c.streams[handle], nil
}

func (c *call) createStream(result pointer, flags uint32, priority int32) error {
	if flags > abi.StreamNonBlocking {
		return abi.InvalidValue
	}
	return c.streams.create(c, result, &stream{device: c.device, flags: flags, priority: max(greatestPriority, min(priority, leastPriority))})
}

func streamProperty(of func(*stream) int32) any {
	return func(c *call, handle, result pointer) error {
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		return put(c, result, of(s))
	}
}

// onStream makes a call that acts on all that a stream has yet to do.
func onStream(act func(*process, ...*operation) error) any {
	return func(c *call, handle pointer) error {
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		if s != c.devices[s.device].null {
			return act(c.process, s.last())
		}
		return act(c.process, append(c.implied(s), s.last())...)
	}
}

func (c *call) synchronizeDevice() error {
	return c.awaitOperations(c.lastOperations(func(s *stream) bool { return s.device == c.device })...)
}

// submit adds operations to the stream that a handle names.
func (c *call) submit(handle pointer, operations ...*operation) error {
	s, err := c.stream(handle)
	if err != nil {
		return err
	}
	return c.enqueue(s, operations...)
}

func (c *call) callBack(stream, function pointer, arguments ...uint64) error {
	if function == 0 {
		return abi.InvalidValue
	}
	var returned <-chan struct{}
	start := &operation{callsHost: true, run: func() (err error) {
		returned, err = c.command(shim.Call(function, arguments...))
		return err
	}}
	end := &operation{callsHost: true, ready: func() bool { return isClosed(returned) }}
	return c.submit(stream, start, end)
}

func writeValue[T uint32 | uint64](c *call, stream, at pointer, value T) error {
	if err := cmp.Or(valid(c.holder(at) != nil), only(get[T](c, at))); err != nil {
		return err
	}
	return c.submit(stream, &operation{run: func() error {
		c.disturb()
		if put(c, at, value) != nil {
			return fmt.Errorf("memory was freed while %s still had to use it", c.name)
		}
		return nil
	}})
}

func waitValue[T uint32 | uint64](c *call, stream, at pointer, wanted T, condition uint32, mask T) error {
	if err := cmp.Or(valid(c.holder(at) != nil && condition <= abi.WaitNor), only(get[T](c, at))); err != nil {
		return err
	}
	return c.submit(stream, &operation{
		awaits: c.name + " on " + c.holder(at).ElementAt(at).Name,
		ready: func() bool {
			value, err := get[T](c, at)
			value &= mask
			return err == nil && [...]bool{
				abi.WaitAtLeast: value >= wanted, abi.WaitEqual: value == wanted,
				abi.WaitAnd: value&wanted != 0, abi.WaitNor: ^(value|wanted)&mask != 0,
			}[condition]
		},
	})
}
