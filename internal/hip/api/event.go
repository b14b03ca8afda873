package api

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// event stands for the newest point at which it was recorded.
type event struct {
	flags  uint32
	marker *queue.Operation // nil until then
}

var eventCalls = calls{
	"hipEventCreate":          func(c *call, result pointer) error { return c.createEvent(result, 0) },
	"hipEventCreateWithFlags": (*call).createEvent,
	"hipEventDestroy":         func(c *call, handle pointer) error { return only(c.events.remove(handle)) },
	"hipEventRecord":          (*call).record,
	"hipEventRecordWithFlags": (*call).record,
	"hipEventSynchronize":     onEvent((*queue.Client).Await),
	"hipEventQuery":           onEvent((*queue.Client).Query),
	"hipEventElapsedTime":     (*call).elapsed,
	"hipStreamWaitEvent": func(c *call, stream, handle pointer) error {
		e, err := c.events.find(handle)
		if err != nil {
			return err
		}
		return c.submit(stream, &queue.Operation{After: []*queue.Operation{e.marker}})
	},
}

func (c *call) createEvent(result pointer, flags uint32) error {
	if flags&^abi.EventFlags != 0 || flags&(abi.EventInterprocess|abi.EventDisableTiming) == abi.EventInterprocess {
		return abi.InvalidValue
	}
	return c.events.create(c, result, &event{flags: flags})
}

func (c *call) record(handle, stream pointer) error {
	e, err := c.events.find(handle)
	if err := cmp.Or(err, only(c.stream(stream))); err != nil {
		return err
	}
	e.marker = &queue.Operation{}
	return c.submit(stream, e.marker)
}

func onEvent(act func(*queue.Client, ...*queue.Operation) error) any {
	return func(c *call, handle pointer) error {
		e, err := c.events.find(handle)
		if err != nil {
			return err
		}
		return act(c.Client, e.marker)
	}
}

func (c *call) elapsed(result, startHandle, stopHandle pointer) error {
	start, stop := c.events[startHandle], c.events[stopHandle]
	if start == nil || stop == nil || start.marker == nil || stop.marker == nil || (start.flags|stop.flags)&abi.EventDisableTiming != 0 {
		return abi.InvalidHandle
	}
	if err := c.Query(start.marker, stop.marker); err != nil {
		return err
	}
	const millisecondsPerTick = 0.001
	return put(c, result, float32(stop.marker.EndedAt()-start.marker.EndedAt())*millisecondsPerTick)
}
