package api

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

const leastPriority, greatestPriority = 1, -1

// streamSettings are only remembered: any stream may be the slowest, on any part of the GPU.
type streamSettings struct {
	id         uint64
	priority   int32
	syncPolicy int32
	units      []uint32 // a mask of compute units, or nil for all
}

var streamCalls = calls{
	"hipStreamCreate":              func(c *call, result pointer) error { return c.createStream(result, 0, 0) },
	"hipStreamCreateWithFlags":     func(c *call, result pointer, flags uint32) error { return c.createStream(result, flags, 0) },
	"hipStreamCreateWithPriority":  (*call).createStream,
	"hipExtStreamCreateWithCUMask": (*call).createMaskedStream,
	"hipExtStreamGetCUMask":        (*call).streamMask,
	"hipStreamDestroy":             (*call).destroyStream,

	"hipStreamGetFlags": func(c *call, handle, result pointer) error {
		s, err := c.stream(handle)
		if err := cmp.Or(abi.Valid(handle != 0 || c.perThread), err); err != nil {
			return err
		}
		return put(c, result, s.Flags)
	},
	"hipStreamGetPriority": streamProperty(func(c *call, s *queue.Stream) int32 { return c.settingsOf(s).priority }),
	"hipStreamGetId":       streamProperty(func(c *call, s *queue.Stream) uint64 { return c.settingsOf(s).id }),
	"hipStreamGetDevice":   streamProperty(func(_ *call, s *queue.Stream) int32 { return int32(s.Device) }),
	"hipGetStreamDeviceId": func(c *call, handle pointer) (uint64, error) {
		s, _ := c.stream(handle)
		return uint64(cmp.Or(s, &queue.Stream{Device: -1}).Device), nil
	},
	"hipDeviceGetStreamPriorityRange": func(c *call, least, greatest pointer) error {
		return cmp.Or(putIfWanted[int32](c, least, leastPriority), putIfWanted[int32](c, greatest, greatestPriority))
	},
	"hipStreamGetAttribute":   (*call).streamAttribute,
	"hipStreamSetAttribute":   (*call).setStreamAttribute,
	"hipStreamCopyAttributes": (*call).copyStreamAttributes,

	"hipStreamSynchronize": onStream((*call).synchronize),
	"hipStreamQuery":       onStream((*call).Query),
	"hipDeviceSynchronize": func(c *call) error { return c.synchronize(c.workOn(c.device)...) },

	"hipLaunchHostFunc": func(c *call, stream, function, data pointer) error {
		return c.callBack(stream, function, data)
	},
	"hipStreamAddCallback": func(c *call, stream, function, data pointer, flags uint32) error {
		if flags != 0 {
			return abi.InvalidValue
		}
		return c.callBack(stream, function, stream, uint64(abi.Success), data)
	},
}

func (c *call) stream(handle pointer) (*queue.Stream, error) {
	switch {
	case handle == abi.StreamPerThread, handle <= abi.StreamLegacy && c.perThread:
		if c.defaultStream[c.device] == nil {
			c.defaultStream[c.device] = c.NewStream("a thread's default stream", c.device, 0)
		}
		return c.defaultStream[c.device], nil
	case handle <= abi.StreamLegacy:
		return c.Null(c.device), nil
	case c.streams[handle] == nil:
		return nil, abi.ContextIsDestroyed
	}
	return c.streams[handle], nil
}

func (p *Runtime) isNull(s *queue.Stream) bool { return s == p.Null(s.Device) }

func (p *Runtime) settingsOf(s *queue.Stream) *streamSettings {
	const automatic = 1
	if p.settings[s] == nil {
		p.settings[s] = &streamSettings{id: p.newHandle(), syncPolicy: automatic}
	}
	return p.settings[s]
}

func (c *call) newStream(flags uint32) *queue.Stream {
	c.streamCount++
	return c.NewStream(fmt.Sprint("stream ", c.streamCount), c.device, flags)
}

func (c *call) createStream(result pointer, flags uint32, priority int32) error {
	if flags > abi.StreamNonBlocking {
		return abi.InvalidValue
	}
	s := c.newStream(flags)
	c.settingsOf(s).priority = max(greatestPriority, min(priority, leastPriority))
	return c.streams.create(c, result, s)
}

func (c *call) createMaskedStream(result pointer, words uint32, at pointer) error {
	if result == 0 {
		return abi.InvalidHandle
	}
	mask, err := getAll[uint32](c, at, uint64(words))
	if err := cmp.Or(err, abi.Valid(words > 0)); err != nil {
		return err
	}
	s := c.newStream(0)
	c.settingsOf(s).units = mask
	return c.streams.create(c, result, s)
}

// streamMask answers with every unit for a mask that names none.
func (c *call) streamMask(handle pointer, words uint32, result pointer) error {
	units := c.GPUs().ComputeUnits
	all := make([]uint32, (units+31)/32)
	s, err := c.stream(handle)
	if err := cmp.Or(abi.Valid(int(words) >= len(all)), err); err != nil {
		return err
	}
	chosen := make([]uint32, len(all))
	copy(chosen, c.settingsOf(s).units)
	for i := range all {
		all[i] = uint32(1<<min(32, units-32*i) - 1)
		chosen[i] &= all[i]
	}
	if slices.Max(chosen) == 0 {
		chosen = all
	}
	return putAll(c, result, chosen)
}

// destroyStream waits for the stream's work, as HIP's does.
func (c *call) destroyStream(handle pointer) error {
	if handle <= abi.StreamPerThread {
		return abi.InvalidHandle
	}
	s, err := c.streams.remove(handle)
	if err != nil {
		return abi.ContextIsDestroyed
	}
	delete(c.settings, s)
	return cmp.Or(c.leaveCapture(s), c.endLoan(s), c.Await(s.Last()))
}

func streamProperty[T any](of func(*call, *queue.Stream) T) any {
	return func(c *call, handle, result pointer) error {
		s, err := c.stream(handle)
		if err := cmp.Or(abi.Valid(result != 0), err); err != nil {
			return err
		}
		return put(c, result, of(c, s))
	}
}

func (c *call) streamAttribute(handle pointer, attribute int32, result pointer) error {
	switch s, err := c.stream(handle); {
	case err != nil:
		return abi.InvalidHandle
	case attribute == abi.AttributePriority:
		return put(c, result, c.settingsOf(s).priority)
	case attribute == abi.AttributeSyncPolicy:
		return put(c, result, c.settingsOf(s).syncPolicy)
	}
	return abi.InvalidValue
}

func (c *call) setStreamAttribute(handle pointer, attribute int32, at pointer) error {
	const policies = 4
	s, err := c.stream(handle)
	if err != nil {
		return abi.InvalidHandle
	}
	policy, err := get[int32](c, at)
	if err != nil || attribute != abi.AttributeSyncPolicy || policy < 1 || policy > policies {
		return abi.InvalidValue
	}
	c.settingsOf(s).syncPolicy = policy
	return nil
}

func (c *call) copyStreamAttributes(toHandle, fromHandle pointer) error {
	to, err := c.stream(toHandle)
	from, fromErr := c.stream(fromHandle)
	if err != nil || fromErr != nil {
		return abi.InvalidHandle
	}
	c.settingsOf(to).syncPolicy = c.settingsOf(from).syncPolicy
	return nil
}

// onStream makes a call that acts on all that a stream has yet to do.
func onStream(act func(*call, ...*queue.Operation) error) any {
	return func(c *call, handle pointer) error {
		s, err := c.stream(handle)
		if err != nil {
			return err
		}
		if c.isNull(s) {
			return act(c, append(s.Implied(), s.Last())...)
		}
		if err := c.mayWaitFor(s); err != nil {
			return err
		}
		return act(c, s.Last())
	}
}

// workOn returns the end of all that the process has given to a device.
func (p *Runtime) workOn(device int) []*queue.Operation {
	return p.LastOperations(func(s *queue.Stream) bool { return s.Device == device })
}

// synchronize is a wait that the program has asked for by name. Pools give their spare memory back then.
func (c *call) synchronize(operations ...*queue.Operation) error {
	err := c.Await(operations...)
	for _, p := range c.pools {
		p.trim(p.threshold)
	}
	return err
}

func (c *call) callBack(stream, function pointer, arguments ...uint64) error {
	if function == 0 {
		return abi.InvalidValue
	}
	return c.submit(stream, hostTask{function, arguments})
}
