package queue

import (
	"bytes"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// Region is rows of bytes, in planes.
type Region struct{ At, Pitch, PlanePitch uint64 }

// Row returns the address of a row.
func (r Region) Row(row, plane uint64) uint64 {
	return r.At + abi.Product(row, r.Pitch) + abi.Product(plane, r.PlanePitch)
}

// Span is the distance from a region's start to the end of its last row.
func (r Region) Span(size abi.Extent) uint64 {
	return r.Row(size.Height-1, size.Depth-1) - r.At + abi.Product(size.Width)
}

// Transfer is a copy, or a fill if it has a pattern.
type Transfer struct {
	To, From Region
	Pattern  []byte
	Staged   []byte // the rows of From, if they were taken when the call was made
	Size     abi.Extent
}

// Empty reports whether it moves no byte.
func (t Transfer) Empty() bool { return min(t.Size.Width, t.Size.Height, t.Size.Depth) == 0 }

// Stage reads the source now, so that the program may change it.
func (t *Transfer) Stage(memory heap.View) error {
	*t = t.joined()
	t.Staged = make([]byte, t.Size.Width*t.Size.Height*t.Size.Depth)
	for row := range t.Size.Height * t.Size.Depth {
		if err := memory.Read(t.From.Row(row%t.Size.Height, row/t.Size.Height), t.Staged[row*t.Size.Width:][:t.Size.Width]); err != nil {
			return err
		}
	}
	return nil
}

// joined makes one row of rows that follow each other on both sides, since each costs a system call.
func (t Transfer) joined() Transfer {
	size := abi.Product(t.Size.Width, t.Size.Height, t.Size.Depth)
	if t.To.Span(t.Size) == size && (t.Pattern != nil || t.From.Span(t.Size) == size) {
		t.Size = abi.Extent{Width: size, Height: 1, Depth: 1}
	}
	return t
}

// chunkBytes bounds the buffer that a transfer passes through. It is a multiple of every pattern's size.
const chunkBytes = 1 << 20

// Move carries out the transfer of a started operation. It gives abi.InvalidValue if memory is not there.
func (op *Operation) Move(t Transfer) error {
	g, memory := op.stream.client.gpus, op.stream.client.Memory()
	defer g.Disturb()
	watched := g.monitor.BeginTransfer(op.Work, g.runsAlone(op))
	defer watched.End()
	t = t.joined()
	buffer := make([]byte, min(t.Size.Width, chunkBytes))
	if t.Pattern != nil {
		buffer = bytes.Repeat(t.Pattern, len(buffer)/len(t.Pattern))
	}
	for row := range abi.Product(t.Size.Height, t.Size.Depth) {
		to, from := t.To.Row(row%t.Size.Height, row/t.Size.Height), t.From.Row(row%t.Size.Height, row/t.Size.Height)
		for done := uint64(0); done < t.Size.Width; {
			// The monitor knows mapped memory by the address of what is behind it.
			chunk := buffer[done%uint64(len(buffer)):]
			if t.Staged != nil {
				chunk = t.Staged[row*t.Size.Width+done:]
			}
			backedTo, size := g.Heap.Space.Translate(to+done, min(uint64(len(chunk)), t.Size.Width-done))
			backedFrom, size := g.Heap.Space.Translate(from+done, size)
			switch chunk = chunk[:size]; {
			case t.Pattern != nil, t.Staged != nil:
				watched.Fill(backedTo, chunk)
			case memory.Read(from+done, chunk) != nil:
				return abi.InvalidValue
			default:
				watched.Copy(backedTo, backedFrom, chunk)
			}
			if memory.Write(to+done, chunk) != nil {
				return abi.InvalidValue
			}
			done += size
		}
		g.Capture.Wrote(to, t.Size.Width, op.stream, &g.Heap.Space)
	}
	return nil
}
