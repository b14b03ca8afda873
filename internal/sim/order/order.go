// Package order says which of a program's kernels, copies and fills must end before which others start.
//
// The host counts as one thread, since what orders its threads and processes cannot be seen from here.
// So the order may hold more than the program ensures, and never less.
package order

import (
	"maps"
	"sync/atomic"
)

// clock numbers what happens. All runs draw from it, so that work can be compared whichever host it began with.
var clock atomic.Uint64

// Host submits work, and learns that it has ended.
type Host struct {
	horizon uint64 // it knows of all work that started before this
}

// Stream is a sequence of work.
type Stream struct {
	Name string

	unseen []*Work // whose end the host has not learnt of, oldest first
	newest *Work   // of those that have started
	seenAt uint64  // when the host last learnt of any
}

// Work is one entry of a stream.
type Work struct {
	Call   string // the HIP call that submitted it
	Stream string // the name of its stream

	stream                         *Stream
	submittedAt, startedAt, seenAt uint64
	horizon                        uint64             // it follows all work that started before this
	before                         map[*Stream]uint64 // and what was submitted to each of these by then; shared, so never changed
}

// InGraph reports whether the work is a node of a graph.
func (w *Work) InGraph() bool { return w.Call == "hipGraphLaunch" }

// Submit adds work to a stream.
func (h *Host) Submit(s *Stream, call string) *Work {
	w := &Work{Call: call, Stream: s.Name, stream: s, submittedAt: clock.Add(1), horizon: h.horizon}
	s.unseen = append(s.unseen, w)
	return w
}

// Start starts the oldest work of a stream. It has waited for some of other streams, which was submitted before it.
func (w *Work) Start(after ...*Work) {
	w.startedAt = clock.Add(1)
	if previous := w.stream.newest; previous != nil {
		w.before, w.horizon = previous.before, max(w.horizon, previous.horizon)
	}
	w.stream.newest = w
	for _, other := range after {
		if w.Follows(other) {
			continue
		}
		before := map[*Stream]uint64{}
		maps.Copy(before, w.before)
		for s, upTo := range other.before {
			before[s] = max(before[s], upTo)
		}
		before[other.stream] = other.submittedAt
		// What the host had seen needs no entry. This keeps the map small in a program that makes streams for ever.
		maps.DeleteFunc(before, func(s *Stream, upTo uint64) bool { return s.seenAt < w.submittedAt && s.seenUpTo(upTo) })
		w.before, w.horizon = before, max(w.horizon, other.horizon)
	}
}

// FollowAll orders started work after all that started earlier. It is for a wait on a value in memory,
// which any of that may have written.
func (w *Work) FollowAll() { w.horizon = w.startedAt }

// Follows reports whether started work could not have started until some other had ended.
func (w *Work) Follows(earlier *Work) bool {
	switch {
	case earlier.stream == w.stream:
		return earlier.submittedAt < w.submittedAt
	case earlier.seenAt != 0 && earlier.seenAt < w.submittedAt, earlier.startedAt != 0 && earlier.startedAt < w.horizon:
		return true
	}
	return earlier.submittedAt <= w.before[earlier.stream]
}

// Seen reports whether the host has learnt that the work has ended, so that all later submissions follow it.
func (w *Work) Seen() bool { return w.seenAt != 0 }

// Saw records that the host has learnt that some work has ended, and with it all that it follows.
func (h *Host) Saw(w *Work) {
	now := clock.Add(1)
	h.horizon = max(h.horizon, w.horizon)
	w.stream.see(w.submittedAt, now)
	for s, upTo := range w.before {
		s.see(upTo, now)
	}
}

// SawAll records that the host may have learnt of any work that has started, by watching memory.
func (h *Host) SawAll() { h.horizon = clock.Add(1) }

func (s *Stream) seenUpTo(submittedAt uint64) bool {
	return len(s.unseen) == 0 || s.unseen[0].submittedAt > submittedAt
}

func (s *Stream) see(upTo, now uint64) {
	for !s.seenUpTo(upTo) {
		s.unseen[0].seenAt, s.seenAt = now, now
		s.unseen = s.unseen[1:]
	}
}
