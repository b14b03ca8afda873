package model

import (
	"bytes"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// hostPiece is the part of a host's or copy engine's operation that happens at once.
type hostPiece struct {
	offset, size uint64
}

// span is the memory that an operation writes or awaits.
func span(op *plan.Operation) (addr, size uint64) {
	switch {
	case op.Copy != nil:
		return op.Copy.To, uint64(op.Copy.Size)
	case op.Write != nil:
		return op.Write.Addr, uint64(len(op.Write.Bytes))
	}
	return op.Await.Addr, uint64(len(op.Await.Bytes))
}

func (st *Stepper) beginHostOperation(c *stream) {
	op := c.operations[0].Operation
	addr, size := span(op)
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
			st.land(op, p)
		}
		offset += p.size
	}
}

// touchAsHost notes an access, and reports whether any of it is to a shared line.
func (st *Stepper) touchAsHost(c *stream, addr, size uint64, writes bool) (shared bool) {
	for line := st.LineOf(addr); line < addr+size; line += st.lineBytes {
		touched := byteRange(max(addr, line)-line, min(addr+size-line, st.lineBytes))
		st.noteLine(line, agent{stream: int32(c.id), group: NoGroup}, newUsage(touched, !writes, otherWrites*updates(flag(writes)), &access.Access{}))
		shared = shared || st.knowledge.used(line).shared
	}
	return shared
}

func hostSteps(s *State, c *stream, steps []Step) []Step {
	op := c.operations[0].Operation
	addr, size := span(op)
	if op.Await != nil {
		actual := make([]byte, size)
		if s.memory.Read(addr, actual); !bytes.Equal(actual, op.Await.Bytes) {
			return steps
		}
	}
	for i, p := range c.units {
		steps = append(steps, Step{Name: Name{Verb: Host, Stream: c.id, Group: NoGroup, Addr: addr + p.offset}, request: i})
	}
	return steps
}

func (st *Stepper) actAsHost(streamID, piece int) {
	c := st.state.ownStream(streamID)
	op, p := c.operations[0].Operation, c.units[piece]
	c.units = slices.Concat(c.units[:piece], c.units[piece+1:])
	st.state.activity.Global++
	st.land(op, p)
}

func (st *Stepper) land(op *plan.Operation, p hostPiece) {
	addr, _ := span(op)
	addr += p.offset
	line := st.LineOf(addr)
	start, end := addr-line, min(addr-line+p.size, st.lineBytes)
	event := Event{Kind: Stored, Actor: Actor{Operation: op}, Addr: line, Bytes: byteRange(start, end)}
	switch {
	case op.Await != nil:
		event.Kind = Loaded
		copy(event.Read[start:end], op.Await.Bytes)
		event.Current = event.Read
	case op.Copy != nil:
		st.state.memory.Read(op.Copy.From+p.offset, event.Written[start:end])
		st.emitCopySource(op, op.Copy.From+p.offset, event.Written[start:end])
	default:
		copy(event.Written[start:end], op.Write.Bytes[p.offset:])
	}
	landed := write{line, st.knowledge.used(line), event.Bytes, &event.Written}
	if op.Await == nil {
		st.leaveOldLine(landed, nil)
		st.writeMemory(landed)
	}
	if landed.line.shared {
		st.emit(nil, nil, event)
	}
}
