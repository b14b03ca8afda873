package model

import (
	"iter"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

func (st *Stepper) performInLDS(g *Group, w *Wavefront, t *Transfer, together bool) {
	if t.Writes() {
		g.ownLDS()
	}
	var events []*Event
	if st.Observe != nil && (t.LDSLines != nil || t.IsAtomic() && t.Instr.Returns() && !st.state.inPlace()) {
		events = ldsEventsBefore(g, t)
	}
	if st.exchange(g, w, t, window{0, g.LDS}, together) {
		st.state.activity.Local++
	}
	for _, e := range events {
		copy(st.scratchLine[:], g.LDS[e.Addr:])
		st.emitAccess(g, w, e, &st.scratchLine)
	}
}

// ldsOffsets yields each LDS offset that an instruction reaches, with its lane.
func ldsOffsets(r *wave.Request) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for part := range r.Parts {
			for lane := range members(r.LDS) {
				if !yield(r.Addr[part][lane], lane) {
					return
				}
			}
		}
		if r.Instr.Has(isa.LDSDirect) {
			for lane := range members(r.Lanes) {
				if !yield(uint64(r.ToLDS[lane]), lane) {
					return
				}
			}
		}
	}
}

// LDSLine is the bytes that an instruction reaches in one line-sized block of LDS.
type LDSLine struct {
	Addr  uint64
	Bytes Bytes
}

// AppendLDSLines appends the blocks of LDS that an instruction reaches.
func AppendLDSLines(lines []LDSLine, r *wave.Request) []LDSLine {
	// Most lanes go on where the one before has ended, or reach the same bytes.
	var start, end uint64
	size := uint64(r.LDSBytes())
	for offset := range ldsOffsets(r) {
		if offset < start || offset > end {
			lines, start, end = appendLDSRange(lines, start, end), offset, offset
		}
		end = max(end, offset+size)
	}
	return appendLDSRange(lines, start, end)
}

func appendLDSRange(lines []LDSLine, start, end uint64) []LDSLine {
	for addr := start &^ (memory.BlockBytes - 1); start < end && addr < end; addr += memory.BlockBytes {
		i := len(lines) - 1
		for i >= 0 && lines[i].Addr != addr {
			i--
		}
		if i < 0 {
			i, lines = len(lines), append(lines, LDSLine{Addr: addr})
		}
		lines[i].Bytes = lines[i].Bytes.Or(byteRange(max(start, addr)-addr, min(end-addr, memory.BlockBytes)))
	}
	return lines
}
