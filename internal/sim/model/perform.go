package model

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

func (st *Stepper) performQueued(g *group, w *wavefront, index, choice int) {
	t := w.queue[index].transfer
	if g.reveals(w, index) {
		g.lastRank++
		g.rankQueue(w, index)
	}
	if w.registers == nil {
		st.state.activity.Global++ // the end of the dispatch waits for it
	} else if w.queue[index].rank != 0 {
		st.state.activity.Local++
	}
	w.queue = slices.Delete(w.queue, index, index+1)
	st.perform(g, w, t, choice, false)
	w.complete(t)
	if t.path == writeBackPath {
		st.emit(g, w, Event{Kind: Completed, Instr: t.instr, Serial: t.serial, Caches: t.access.WritesBack})
	}
}

// performTogether performs all pieces of an instruction, which lets it deliver whole registers.
func (st *Stepper) performTogether(g *group, w *wavefront, t *transfer, pieces []piece, lanes uint64) {
	for _, t.piece = range pieces {
		st.perform(g, w, t, 0, true)
	}
	if t.instr.Returns() {
		w.registers.Deliver(t.operands, lanes&(t.operands.Global|t.operands.LDS))
	}
}

func (st *Stepper) performDirectly(g *group, w *wavefront, t *transfer, a *memory.Allocation) {
	t.lanes = t.operands.Global
	if st.exchange(g, w, t, window{a.Base, a.Bytes}, true) {
		st.state.activity.Global++
	}
	if t.instr.Returns() {
		w.registers.Deliver(t.operands, t.lanes)
	}
}

// perform makes one transfer take effect. With together, what it reads is left in its operands.
func (st *Stepper) perform(g *group, w *wavefront, t *transfer, choice int, together bool) {
	switch {
	case t.path == writeBackPath:
		st.writeBack(g, t.access.WritesBack, &cause{actorOf(g, w), t})
	case t.path == ldsPath:
		st.performInLDS(g, w, t, together)
	case t.line != nil:
		st.performShared(g, w, t, choice)
	default:
		st.performUnshared(g, w, t, together)
	}
}

func (st *Stepper) performUnshared(g *group, w *wavefront, t *transfer, together bool) {
	line := st.LineOf(t.addr)
	contents := st.scratchLine[t.addr-line:][:t.size]
	st.state.memory.Read(t.addr, contents)
	var event *Event
	// A wave can spin on a line that is not shared, as lanes do on a lock of their own.
	if st.Observe != nil && t.polls() {
		event = t.describe(&st.scratchEvents[1], line)
		event.Unshared, event.Read, event.Current = true, st.scratchLine, st.scratchLine
	}
	if st.exchange(g, w, t, window{t.addr, contents}, together) {
		st.state.ownMemory().Write(t.addr, contents)
		st.state.activity.Global++
	}
	if event != nil {
		st.emitAccess(g, w, event, &st.scratchLine)
	}
}

func (st *Stepper) performInLDS(g *group, w *wavefront, t *transfer, together bool) {
	if t.writes() {
		g.ownLDS()
	}
	var events []*Event
	if st.Observe != nil && (t.ldsLines != nil || t.isAtomic() && t.instr.Returns() && !st.state.isFlat(st.Machine)) {
		events = ldsEventsBefore(g, t)
	}
	if st.exchange(g, w, t, window{0, g.lds}, together) {
		st.state.activity.Local++
	}
	for _, e := range events {
		copy(st.scratchLine[:], g.lds[e.Addr:])
		st.emitAccess(g, w, e, &st.scratchLine)
	}
}

func (st *Stepper) performShared(g *group, w *wavefront, t *transfer, choice int) {
	line := st.LineOf(t.addr)
	contents := &st.scratchLine
	var event *Event
	if st.Observe != nil {
		event = t.describe(&st.scratchEvents[1], line)
	}
	if t.instr.Op.Class != isa.Store {
		choices := st.listChoices(st.state, g, w.index, t)
		picked := choices[choice]
		*contents = picked.contents
		if event != nil {
			event.Read, event.Current, event.From = picked.contents, st.view(st.state, g, line, nil), picked.level
		}
		st.readThrough(g, w.index, t, &picked)
	}
	st.exchange(g, w, t, window{t.addr, contents[t.addr-line:][:t.size]}, false)
	var stays access.Caches
	if t.writes() {
		stays = st.writeThrough(g, w.index, t, contents)
	}
	if event != nil {
		event.Caches = stays
		st.emitAccess(g, w, event, contents)
	}
}

// window is a run of memory that a transfer works on. What lies outside it is another transfer's.
type window struct {
	base  uint64
	bytes []byte
}

// exchange moves a transfer's bytes between its lanes and a window, and reports whether the window changed.
func (st *Stepper) exchange(g *group, w *wavefront, t *transfer, in window, together bool) (changed bool) {
	r, class := t.operands, t.instr.Op.Class
	if r.Contiguous && (class == isa.Store || class == isa.Load && together && !t.loadsToLDS()) {
		first := bits.TrailingZeros64(t.lanes)
		data := r.Lane(first)[:r.Bytes*bits.OnesCount64(t.lanes)]
		offset, held := in.clip(r.Addr[0][first], len(data))
		return moveBytes(held, data[offset:], class == isa.Store)
	}
	for lane := range members(t.lanes) {
		for part := range r.Parts {
			offset, held := in.clip(r.Addr[part][lane], r.BytesOf(lane))
			offset += part * r.Bytes
			switch {
			case class == isa.Atomic:
				changed = st.updateLane(w, t, lane, held, together) || changed
			case t.loadsToLDS():
				r.DeliverToLDS(g.ownLDS(), lane, offset, held)
				st.state.activity.Local++
			case class == isa.Store || together:
				changed = moveBytes(held, r.Lane(lane)[offset:], class == isa.Store) || changed
			default:
				w.deliver(t, lane, offset, held)
			}
		}
	}
	return changed
}

// clip returns the part of a range that the window holds, and how far into the range that starts.
func (in window) clip(addr uint64, size int) (offset int, held []byte) {
	start := max(addr, in.base)
	end := min(addr+uint64(size), in.base+uint64(len(in.bytes)))
	return int(start - addr), in.bytes[start-in.base : end-in.base]
}

func moveBytes(held, data []byte, stores bool) (changed bool) {
	if !stores {
		copy(data, held)
		return false
	}
	changed = !bytes.Equal(held, data[:len(held)])
	copy(held, data)
	return changed
}

func (st *Stepper) updateLane(w *wavefront, t *transfer, lane int, held []byte, together bool) (changed bool) {
	r := t.operands
	old := st.scratchWord[:len(held)]
	if t.path != ldsPath && st.ignoresAtomic(t.instr, r.Addr[0][lane]) {
		clear(old)
	} else {
		copy(old, held)
		r.Atomic(lane, held)
		changed = !bytes.Equal(old, held)
	}
	if together {
		copy(r.Lane(lane), old)
	} else {
		w.deliver(t, lane, 0, old)
	}
	return changed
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

// ldsLine is the bytes that an instruction reaches in one line-sized block of LDS.
type ldsLine struct {
	addr  uint64
	bytes Bytes
}

func appendLDSLines(lines []ldsLine, r *wave.Request) []ldsLine {
	for start := range ldsOffsets(r) {
		end := start + uint64(r.LDSBytes())
		for addr := start &^ (memory.BlockBytes - 1); addr < end; addr += memory.BlockBytes {
			i := len(lines) - 1
			for i >= 0 && lines[i].addr != addr {
				i--
			}
			if i < 0 {
				i, lines = len(lines), append(lines, ldsLine{addr: addr})
			}
			lines[i].bytes = lines[i].bytes.or(byteRange(max(start, addr)-addr, min(end-addr, memory.BlockBytes)))
		}
	}
	return lines
}
