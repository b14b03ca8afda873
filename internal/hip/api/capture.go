package api

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/graph"
	"github.com/wavecheck/wavecheck/internal/hip/queue"
)

// capture turns the work that some streams are given into a graph.
type capture struct {
	*hipGraph
	id            uint64
	mode          int32
	thread        *Thread
	origin        *queue.Stream
	dropped       []*node // that the program has taken out of a stream's dependencies, and so need not join
	spoilt, ended bool
}

// branch is one stream's part in a capture.
type branch struct {
	*capture
	last []*node // what its next work depends on
}

var captureCalls = calls{
	"hipStreamBeginCapture": func(c *call, stream pointer, mode int32) error { return c.beginCapture(stream, mode, nil, nil) },
	"hipStreamBeginCaptureToGraph": func(c *call, stream, handle, list, edgeData pointer, count uint64, mode int32) error {
		g, dependencies, err := c.nodesOf(handle, list, count)
		if edgeData != 0 {
			return abi.NotSupported
		}
		if err := cmp.Or(err, abi.Valid(list == 0 || count > 0)); err != nil {
			return err
		}
		return c.beginCapture(stream, mode, g, dependencies)
	},
	"hipStreamEndCapture":                (*call).endCapture,
	"hipStreamIsCapturing":               func(c *call, stream, status pointer) error { return c.captureInfo(stream, status, 0, 0, 0, 0) },
	"hipStreamGetCaptureInfo":            func(c *call, stream, status, id pointer) error { return c.captureInfo(stream, status, id, 0, 0, 0) },
	"hipStreamGetCaptureInfo_v2":         (*call).captureInfo,
	"hipStreamUpdateCaptureDependencies": (*call).updateDependencies,
	"hipThreadExchangeStreamCaptureMode": func(c *call, at pointer) error {
		mode, err := get[int32](c, at)
		if err != nil || uint32(mode) > abi.CaptureRelaxed {
			return abi.InvalidValue
		}
		mode, c.captureMode = c.captureMode, mode
		return put(c, at, mode)
	},
}

func (b *branch) usable() error {
	if b.spoilt {
		return abi.CaptureInvalidated
	}
	return nil
}

func (b *branch) add(t task) error {
	if !b.spoilt {
		b.last = []*node{b.addNode(t, slices.DeleteFunc(b.last, func(n *node) bool { return !b.Holds(n) }))}
	}
	return b.usable()
}

func (b *branch) dependOn(nodes []*node) {
	for _, n := range nodes {
		if !slices.Contains(b.last, n) {
			b.last = append(b.last, n)
		}
	}
}

func (c *call) beginCapture(stream pointer, mode int32, g *hipGraph, dependencies []*node) error {
	switch s, err := c.stream(stream); {
	case err != nil:
		return err
	case c.isNull(s):
		return abi.CaptureUnsupported
	case uint32(mode) > abi.CaptureRelaxed:
		return abi.InvalidValue
	case c.capturing[s] != nil:
		return abi.IllegalState
	default:
		if g == nil {
			g = newGraph(s.Device)
			g.ofCapture = true
		}
		c.capturing[s] = &branch{&capture{hipGraph: g, id: c.newHandle(), mode: mode, thread: c.Thread, origin: s}, dependencies}
		return nil
	}
}

// joinCapture is a wait for an event of a capture. It draws the stream into that.
func (c *call) joinCapture(s *queue.Stream, e *event) error {
	b := cmp.Or(c.capturing[s], &branch{capture: e.capture})
	switch {
	case c.isNull(s):
		return abi.InvalidHandle
	case b.capture != e.capture:
		b.spoilt, e.capture.spoilt = true, true
		return abi.CaptureMerge
	}
	c.capturing[s] = b
	b.dependOn(e.nodes)
	return b.usable()
}

func (c *call) endCapture(stream, result pointer) error {
	s, err := c.stream(stream)
	b := c.capturing[s]
	switch {
	case result == 0, err != nil:
		return cmp.Or(abi.Valid(result != 0), err)
	case b == nil:
		return abi.IllegalState
	case b.origin != s:
		return abi.CaptureUnmatched
	case b.mode != abi.CaptureRelaxed && b.thread != c.Thread:
		return abi.CaptureWrongThread
	}
	if err := cmp.Or(b.usable(), c.checkJoined(b)); err != nil {
		return cmp.Or(put[pointer](c, result, 0), c.leaveCapture(s), err)
	}
	c.closeCapture(b.capture)
	b.ofCapture = false
	return put(c, result, c.graphHandle(b.hipGraph))
}

// checkJoined refuses a capture in which the first stream has not waited for all the work of the others.
func (c *call) checkJoined(origin *branch) error {
	joined := graph.Ancestry(slices.Concat(origin.last, origin.dropped))
	for _, b := range c.capturing {
		if b.capture == origin.capture && slices.ContainsFunc(b.last, func(n *node) bool { return !joined[n] }) {
			return abi.CaptureUnjoined
		}
	}
	return nil
}

func (c *call) closeCapture(ending *capture) {
	ending.ended = true
	maps.DeleteFunc(c.capturing, func(_ *queue.Stream, b *branch) bool { return b.capture == ending })
}

// leaveCapture takes a stream out of its capture, if any. That is given up if the stream began it.
func (c *call) leaveCapture(s *queue.Stream) error {
	b := c.capturing[s]
	if delete(c.capturing, s); b == nil || b.origin != s {
		return nil
	}
	if c.closeCapture(b.capture); !b.ofCapture {
		return nil
	}
	return c.destroy(b.hipGraph)
}

func (c *call) captureInfo(stream, status, id, graphResult, dependencies, count pointer) error {
	s, err := c.stream(stream)
	b := c.capturing[s]
	switch {
	case status == 0, err != nil:
		return cmp.Or(abi.Valid(status != 0), err)
	case c.isNull(s) && c.capturesBlockingStream():
		return abi.CaptureImplicit
	case b == nil:
		return put[int32](c, status, abi.NotCapturing)
	case b.spoilt:
		return put[int32](c, status, abi.CaptureSpoilt)
	}
	if dependencies != 0 {
		list, err := c.lend(s, bytesOfAll(c.nodeHandles(b.last)))
		if err := cmp.Or(err, put(c, dependencies, list)); err != nil {
			return err
		}
	}
	return cmp.Or(put[int32](c, status, abi.Capturing), putIfWanted(c, id, b.id),
		putIfWanted(c, graphResult, c.graphHandle(b.hipGraph)), putIfWanted(c, count, uint64(len(b.last))))
}

func (c *call) updateDependencies(stream, list pointer, count uint64, flags uint32) error {
	const replace = 1
	s, err := c.stream(stream)
	b := c.capturing[s]
	if err != nil || b == nil {
		return cmp.Or[error](err, abi.IllegalState)
	}
	nodes, err := c.nodesIn(b.hipGraph, list, count)
	if err := cmp.Or(err, abi.Valid(flags <= replace)); err != nil {
		return err
	}
	if flags == replace {
		b.dropped, b.last = append(b.dropped, b.last...), nil
	}
	b.dependOn(nodes)
	return nil
}
