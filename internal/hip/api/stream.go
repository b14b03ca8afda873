package api

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

const leastPriority, greatestPriority = 1, -1

var streamCalls = calls{
	"hipStreamCreate":             func(c *call, result pointer) error { return c.createStream(result, 0, 0) },
	"hipStreamCreateWithFlags":    func(c *call, result pointer, flags uint32) error { return c.createStream(result, flags, 0) },
	"hipStreamCreateWithPriority": (*call).createStream,
	"hipStreamDestroy":            func(c *call, handle pointer) error { return only(c.streams.remove(handle)) },
	"hipStreamGetFlags":           streamProperty(func(s *queue.Stream) int32 { return int32(s.Flags) }),
	"hipStreamGetPriority":        streamProperty(func(s *queue.Stream) int32 { return s.Priority }),
	"hipStreamGetDevice":          streamProperty(func(s *queue.Stream) int32 { return int32(s.Device) }),
	"hipGetStreamDeviceId": func(c *call, handle pointer) (uint64, error) {
		s, _ := c.stream(handle)
		return uint64(cmp.Or(s, &queue.Stream{Device: -1}).Device), nil
	},
	"hipDeviceGetStreamPriorityRange": func(c *call, least, greatest pointer) error {
		return cmp.Or(putIfWanted[int32](c, least, leastPriority), putIfWanted[int32](c, greatest, greatestPriority))
	},
	// No stream can be capturing, since hipStreamBeginCapture is unsupported.
	"hipStreamIsCapturing":       streamProperty(func(*queue.Stream) int32 { return 0 }),
	"hipStreamGetCaptureInfo":    streamProperty(func(*queue.Stream) int32 { return 0 }),
	"hipStreamGetCaptureInfo_v2": streamProperty(func(*queue.Stream) int32 { return 0 }),
	"hipThreadExchangeStreamCaptureMode": func(c *call, at pointer) error {
		mode, err := get[int32](c, at)
		mode, c.captureMode = c.captureMode, mode
		return cmp.Or(err, put(c, at, mode))
	},

	"hipStreamSynchronize": onStream((*queue.Client).Await),
	"hipStreamQuery":       onStream((*queue.Client).Query),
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

func (c *call) stream(handle pointer) (*queue.Stream, error) {
	switch {
	case handle == abi.StreamPerThread, handle == 0 && c.perThread:
		c.defaultStream[c.device] = cmp.Or(c.defaultStream[c.device], c.NewStream("a thread's default stream", c.device, 0))
		return c.defaultStream[c.device], nil
	case handle == 0, handle == abi.StreamLegacy:
		return c.Null(c.device), nil
	case c.streams[handle] == nil:
		return nil, abi.ContextIsDestroyed
	}
	return c.streams[handle], nil
}

func (c *call) createStream(result pointer, flags uint32, priority int32) error {
	if flags > abi.StreamNonBlocking {
		return abi.InvalidValue
	}
	c.streamCount++
	s := c.NewStream(fmt.Sprint("stream ", c.streamCount), c.device, flags)
	s.Priority = max(greatestPriority, min(priority, leastPriority))
	return c.streams.create(c, result, s)
}

func streamProperty(of func(*queue.Stream) int32) any {
	return func(c *call, handle, result pointer) error {
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		return put(c, result, of(s))
	}
}

// onStream makes a call that acts on all that a stream has yet to do.
func onStream(act func(*queue.Client, ...*queue.Operation) error) any {
	return func(c *call, handle pointer) error {
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		if s != c.Null(s.Device) {
			return act(c.Client, s.Last())
		}
		return act(c.Client, append(s.Implied(), s.Last())...)
	}
}

func (c *call) synchronizeDevice() error {
	return c.Await(c.LastOperations(func(s *queue.Stream) bool { return s.Device == c.device })...)
}

// submit adds operations to the stream that a handle names.
func (c *call) submit(handle pointer, operations ...*queue.Operation) error {
	s, err := c.stream(handle)
	if err != nil {
		return err
	}
	return c.Enqueue(s, c.name, operations...)
}

func (c *call) callBack(stream, function pointer, arguments ...uint64) error {
	if function == 0 {
		return abi.InvalidValue
	}
	var returned <-chan struct{}
	start := &queue.Operation{CallsHost: true, Run: func() (err error) {
		returned, err = c.Program.Command(shim.Call(function, arguments...))
		return err
	}}
	end := &queue.Operation{CallsHost: true, Ready: func() bool { return isClosed(returned) }}
	return c.submit(stream, start, end)
}

func writeValue[T uint32 | uint64](c *call, stream, at pointer, value T) error {
	if err := cmp.Or(abi.Valid(c.Holder(at) != nil), only(get[T](c, at))); err != nil {
		return err
	}
	op := &queue.Operation{}
	op.Run = func() error {
		return op.Move(queue.Transfer{To: queue.Region{At: at}, Pattern: bytesOf(&value), Size: line(uint64(len(bytesOf(&value))))})
	}
	return c.submit(stream, op)
}

func waitValue[T uint32 | uint64](c *call, stream, at pointer, wanted T, condition uint32, mask T) error {
	if err := cmp.Or(abi.Valid(c.Holder(at) != nil && condition <= abi.WaitNor), only(get[T](c, at))); err != nil {
		return err
	}
	return c.submit(stream, &queue.Operation{
		Awaits: c.name + " on " + c.Holder(at).ElementAt(at).Name,
		Ready: func() bool {
			value, err := get[T](c, at)
			value &= mask
			return err == nil && [...]bool{
				abi.WaitAtLeast: value >= wanted, abi.WaitEqual: value == wanted,
				abi.WaitAnd: value&wanted != 0, abi.WaitNor: ^(value|wanted)&mask != 0,
			}[condition]
		},
	})
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
