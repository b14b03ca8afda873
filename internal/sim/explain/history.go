// Package explain turns a failing run into its cause and the fix, in the user's source lines and variable names.
package explain

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// remembered is how many of the latest events a history is sure to keep.
const remembered = 1 << 13

// History records what a run does. Give its Observe to the stepper.
type History struct {
	// Standings, if set, gives the waves that have not ended. The last atomic update of each is never forgotten: it may have taken a lock.
	Standings func() ([]model.Standing, int)

	unused []*event // forgotten ones, whose memory is used again
	spared int      // events that are older than the rest
	events []*event
	count  int
	end    int // the number of events at the failure; later ones show what would have followed
}

// event is a machine's event with its place in time.
type event struct {
	model.Event
	at int
}

// Observe records an event.
func (h *History) Observe(e *model.Event) {
	if len(h.events) == h.spared+2*remembered {
		h.forgetOldest()
	}
	h.add(e)
}

func (h *History) add(e *model.Event) {
	if len(h.unused) == 0 {
		h.unused = append(h.unused, new(event))
	}
	latest := h.unused[len(h.unused)-1]
	latest.Event, latest.at = *e, h.count
	h.events, h.unused = append(h.events, latest), h.unused[:len(h.unused)-1]
	h.count++
	if e.Kind == model.Failed {
		h.end = h.count
	}
}

// Clear forgets every event.
func (h *History) Clear() {
	*h = History{Standings: h.Standings, unused: append(h.unused, h.events...), events: h.events[:0]}
}

func (h *History) forgetOldest() {
	running := map[model.Actor]bool{}
	if h.Standings != nil {
		waves, _ := h.Standings()
		for _, w := range waves {
			running[w.Actor] = true
		}
	}
	oldest := h.events[:h.spared+remembered]
	var spared []*event
	for _, e := range slices.Backward(oldest) {
		if e.Kind == model.Updated && running[e.Actor] && e.changes() {
			spared = append(spared, e)
			delete(running, e.Actor)
		} else {
			h.unused = append(h.unused, e)
		}
	}
	slices.Reverse(spared)
	h.events, h.spared = slices.Replace(h.events, 0, len(oldest), spared...), len(spared)
}

// last returns the latest event before a time that passes a test, or nil.
func (h *History) last(before int, test func(*event) bool) *event {
	for _, e := range slices.Backward(h.events) {
		if e.at < before && test(e) {
			return e
		}
	}
	return nil
}

// first returns the earliest event from one time up to another that passes a test, or nil.
func (h *History) first(from, before int, test func(*event) bool) *event {
	for _, e := range h.events {
		if e.at >= from && e.at < before && test(e) {
			return e
		}
	}
	return nil
}

func (e *event) reads() bool  { return e.Kind == model.Loaded || e.Kind == model.Updated }
func (e *event) writes() bool { return e.Kind == model.Stored || e.Kind == model.Updated }

// changes reports whether the event is a write that is not known to leave its bytes as they were.
func (e *event) changes() bool {
	return e.Kind == model.Stored || e.Kind == model.Updated && !e.Bytes.Differing(&e.Read, &e.Written).Empty()
}

func sameGroup(a, b model.Actor) bool {
	return a.Dispatch == b.Dispatch && a.Group == b.Group && a.Device == b.Device && hostName(a) == hostName(b)
}

func sameWave(a, b model.Actor) bool { return sameGroup(a, b) && a.Wave == b.Wave }

func hostName(a model.Actor) string {
	if a.Operation == nil {
		return ""
	}
	return a.Operation.Actor
}

// sameExecution reports whether two events belong to one execution of one instruction or operation.
func (e *event) sameExecution(other *event) bool {
	return e.Actor == other.Actor && e.Serial == other.Serial && e.Instr == other.Instr
}

// common returns the bytes that two events both touch.
func (e *event) common(other *event) model.Bytes {
	if e.Addr != other.Addr || e.LDS != other.LDS || e.LDS && !sameGroup(e.Actor, other.Actor) {
		return model.Bytes{}
	}
	return e.Bytes.And(other.Bytes)
}

// saw reports whether a read returned what a write wrote, in the bytes that they share.
func (e *event) saw(write *event) bool {
	common := e.common(write)
	return write.at < e.at && !common.Empty() && common.Differing(&e.Read, &write.Written).Empty()
}

// missed returns the bytes in which a read returned something other than a write wrote.
func (e *event) missed(write *event) model.Bytes {
	return e.common(write).Differing(&e.Read, &write.Written)
}

// source returns the write whose bytes a read returned, or nil.
func (h *History) source(read *event) *event {
	return h.last(read.at, func(e *event) bool { return e.changes() && read.saw(e) })
}

// opensBetween reports whether the barrier of a workgroup opens between the issue of two of its events, in either order.
func (h *History) opensBetween(one, other *event) bool {
	a, b := h.issueOf(one).at, h.issueOf(other).at
	return h.first(min(a, b), max(a, b), func(e *event) bool { return e.Kind == model.Opened && sameGroup(e.Actor, one.Actor) }) != nil
}

// issueOf returns the event at which a request was issued, or the request itself if it had no such event.
func (h *History) issueOf(request *event) *event {
	issue := h.last(request.at, func(e *event) bool {
		return e.Kind == model.Issued && e.sameExecution(request) && e.Addr == request.Addr
	})
	if issue == nil {
		return request
	}
	return issue
}
