package model

import (
	"bytes"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// hostPiece is the part of a host's or copy engine's operation that happens at once.
type hostPiece struct {
	offset, size uint64
}

// Span is the memory that an operation writes or awaits.
func Span(op *plan.Operation) (addr, size uint64) {
	switch {
	case op.Copy != nil:
		return op.Copy.To, uint64(op.Copy.Size)
	case op.Write != nil:
		return op.Write.Addr, uint64(len(op.Write.Bytes))
	}
	return op.Await.Addr, uint64(len(op.Await.Bytes))
}

func (st *Stepper) beginHostOperation(c *Stream) {
	op := c.Operations[0].Operation
	addr, size := Span(op)
	if op.Await != nil {
		st.touchAsHost(c, addr, size, false)
		c.units = []hostPiece{{0, size}}
		return
	}
	for offset := uint64(0); offset < size; {
		p := hostPiece{offset, min(size-offset, st.unitBytes-(addr+offset)%st.unitBytes)}
		shared := st.touchAsHost(c, addr+offset, p.size, true)
		if op.Copy != nil && st.touchAsHost(c, op.Copy.From+offset, p.size, false) {
			shared = true
		}
		if shared {
			c.units = append(c.units, p)
		} else {
			st.land(c.ID, op, p)
		}
		offset += p.size
	}
}

// touchAsHost reports whether the policy defers any part of an access.
func (st *Stepper) touchAsHost(c *Stream, addr, size uint64, writes bool) (shared bool) {
	for line := st.LineOf(addr); line < addr+size; line += st.LineBytes {
		touched := byteRange(max(addr, line)-line, min(addr+size-line, st.LineBytes))
		shared = st.Policy.DefersHost(c.ID, line, touched, writes) != nil || shared
	}
	return shared
}

func hostSteps(s *State, c *Stream, steps []Step) []Step {
	op := c.Operations[0].Operation
	addr, size := Span(op)
	if op.Await != nil {
		actual := make([]byte, size)
		if s.memory.Read(addr, actual); !bytes.Equal(actual, op.Await.Bytes) {
			return steps
		}
	}
	for i, p := range c.units {
		steps = append(steps, Step{Name: Name{Verb: Host, Stream: c.ID, Group: NoGroup, Addr: addr + p.offset}, request: i})
	}
	return steps
}

func (st *Stepper) actAsHost(streamID, piece int) {
	c := st.state.ownStream(streamID)
	op, p := c.Operations[0].Operation, c.units[piece]
	c.units = slices.Concat(c.units[:piece], c.units[piece+1:])
	st.state.activity.Global++
	st.land(c.ID, op, p)
}

func (st *Stepper) land(stream int, op *plan.Operation, p hostPiece) {
	addr, _ := Span(op)
	addr += p.offset
	line := st.LineOf(addr)
	start, end := addr-line, min(addr-line+p.size, st.LineBytes)
	event := Event{Kind: Stored, Actor: Actor{Operation: op}, Addr: line, Bytes: byteRange(start, end)}
	switch {
	case op.Await != nil:
		event.Kind = Loaded
		copy(event.Read[start:end], op.Await.Bytes)
		event.Current = event.Read
	case op.Copy != nil:
		st.state.memory.Read(op.Copy.From+p.offset, event.Written[start:end])
		st.emitCopySource(stream, op, op.Copy.From+p.offset, event.Written[start:end])
	default:
		copy(event.Written[start:end], op.Write.Bytes[p.offset:])
	}
	landed := Write{line, st.Policy.DefersHost(stream, line, event.Bytes, op.Await == nil), event.Bytes, &event.Written}
	if op.Await == nil {
		st.leaveOldLine(landed, nil)
		st.writeMemory(landed)
	}
	if landed.Line != nil {
		st.emit(nil, nil, event)
	}
}

// HostAccess is what a step of the host or of a copy engine does to one line.
type HostAccess struct {
	Operation *plan.Operation
	Step      Name
	Line      uint64
	Bytes     Bytes
	Writes    bool
}

// HostAccesses returns those of the step of a stream that lands at an address.
func (st *Stepper) HostAccesses(s *State, stream int, addr uint64) (accesses []HostAccess) {
	c := s.stream(stream)
	op := c.Operations[0].Operation
	start, _ := Span(op)
	p := c.units[slices.IndexFunc(c.units, func(p hostPiece) bool { return start+p.offset == addr })]
	add := func(from uint64, writes bool) {
		for line, end := st.LineOf(from), from+p.size; line < end; line += st.LineBytes {
			step := Name{Verb: Host, Stream: stream, Group: NoGroup, Addr: addr}
			accesses = append(accesses, HostAccess{op, step, line, st.BytesOf(max(from, line), min(end, line+st.LineBytes)), writes})
		}
	}
	if add(addr, op.Await == nil); op.Copy != nil {
		add(op.Copy.From+p.offset, false)
	}
	return accesses
}
