package api

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// event stands for the newest point at which it was recorded.
type event struct {
	flags  uint32
	device int
	marker *queue.Operation // nil until then

	capture *capture // if that point is in one
	nodes   []*node  // and what comes before it there
}

// inCapture reports whether the event stands for a point in a capture that has not ended.
func (e *event) inCapture() bool { return e.capture != nil && !e.capture.ended }

// externalEvent is the flag that makes a record or a wait a node of a captured graph, instead of an edge.
const externalEvent = 1

var eventCalls = calls{
	"hipEventCreate":          func(c *call, result pointer) error { return c.createEvent(result, 0) },
	"hipEventCreateWithFlags": (*call).createEvent,
	"hipEventDestroy": func(c *call, handle pointer) error {
		if _, err := c.events.remove(handle); handle == 0 || err == nil {
			return err
		}
		return abi.ContextIsDestroyed
	},
	"hipEventRecord":          func(c *call, handle, stream pointer) error { return c.record(handle, stream, 0) },
	"hipEventRecordWithFlags": (*call).record,
	"hipEventSynchronize":     onEvent((*call).synchronize),
	"hipEventQuery":           onEvent((*call).Query),
	"hipEventElapsedTime":     (*call).elapsed,
	"hipStreamWaitEvent":      (*call).waitForEvent,
}

// eventTask records an event, or waits for it.
type eventTask struct {
	*event
	handle  pointer
	records bool
}

func (t eventTask) nodeType() abi.NodeType {
	if t.records {
		return abi.RecordNode
	}
	return abi.WaitNode
}

func (t eventTask) enqueue(c *call, at slot) error {
	if !t.records {
		return c.add(at, &queue.Operation{After: []*queue.Operation{t.marker}})
	}
	t.marker, t.capture = &queue.Operation{}, nil
	return c.add(at, t.marker)
}

func (c *call) createEvent(result pointer, flags uint32) error {
	if flags&^abi.EventFlags != 0 || bits.OnesCount32(flags&abi.EventFences) > 1 ||
		flags&(abi.EventInterprocess|abi.EventDisableTiming) == abi.EventInterprocess {
		return abi.InvalidValue
	}
	return c.events.create(c, result, &event{flags: flags, device: c.device})
}

func (c *call) record(handle, stream pointer, flags uint32) error {
	e, err := c.events.find(handle)
	s, streamErr := c.stream(stream)
	if err := cmp.Or(err, streamErr, abi.Valid(flags <= externalEvent)); err != nil {
		return err
	}
	switch b := c.capturing[s]; {
	case b != nil && flags != externalEvent:
		e.capture, e.nodes = b.capture, slices.Clone(b.last)
		return b.usable()
	case b == nil && e.device != s.Device && e.flags&abi.EventInterprocess == 0:
		return abi.InvalidHandle
	}
	return c.submit(stream, eventTask{e, handle, true})
}

func (c *call) waitForEvent(stream, handle pointer, flags uint32) error {
	e, err := c.events.find(handle)
	s, streamErr := c.stream(stream)
	switch {
	case err != nil, streamErr != nil:
		return abi.InvalidHandle
	case e.inCapture() && flags != externalEvent:
		return c.joinCapture(s, e)
	case flags > externalEvent, flags == externalEvent && c.capturing[s] == nil:
		return abi.InvalidValue
	case flags == externalEvent:
		return c.submit(stream, eventTask{event: e, handle: handle})
	}
	// A capturing stream waits now, and its graph does not.
	return eventTask{event: e}.enqueue(c, slot{Stream: s})
}

func onEvent(act func(*call, ...*queue.Operation) error) any {
	return func(c *call, handle pointer) error {
		e, err := c.events.find(handle)
		if err != nil {
			return err
		}
		if e.inCapture() {
			e.capture.spoilt = true
			return abi.CapturedEvent
		}
		return act(c, e.marker)
	}
}

func (c *call) elapsed(result, startHandle, stopHandle pointer) error {
	start, stop := c.events[startHandle], c.events[stopHandle]
	switch {
	case result == 0:
		return abi.InvalidValue
	case start == nil, stop == nil, start.marker == nil, stop.marker == nil,
		start.device != stop.device, (start.flags|stop.flags)&abi.EventDisableTiming != 0:
		return abi.InvalidHandle
	}
	if err := c.Query(start.marker, stop.marker); err != nil {
		return err
	}
	const millisecondsPerTick = 0.001
	return put(c, result, float32(stop.marker.EndedAt()-start.marker.EndedAt())*millisecondsPerTick)
}
