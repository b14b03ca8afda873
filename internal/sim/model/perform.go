package model

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

func (st *Stepper) performQueued(g *Group, w *Wavefront, index, choice int) {
	t := w.Queue[index].Transfer
	if g.Reveals(w, index) || index > 0 && st.showsIssue(t) {
		g.fixOrderOfFirst(w, index)
	}
	if w.Registers == nil {
		st.state.activity.Global++ // the end of the dispatch waits for it
	} else if w.Queue[index].rank != 0 {
		st.state.activity.Queued++
	}
	w.Queue = slices.Delete(w.Queue, index, index+1)
	st.perform(g, w, t, choice, false)
	w.complete(t)
	for _, l := range st.listeners {
		l.OnPerform(g, w, t)
	}
	if t.Path == WriteBackPath {
		st.emit(g, w, Event{Kind: Completed, Instr: t.Instr, Serial: t.Serial, Caches: t.Access.WritesBack})
	}
}

// performTogether performs all pieces of an instruction, which lets it deliver whole registers.
func (st *Stepper) performTogether(g *Group, w *Wavefront, t *Transfer, pieces []Piece, lanes uint64) {
	if t.Path == LDSPath && t.Operands.IsPlain() {
		if t.Writes() {
			g.ownLDS()
		}
		if moveWhole(w, t.Operands, window{0, g.LDS}) {
			st.state.activity.Local++
		}
		return
	}
	for _, t.Piece = range pieces {
		st.perform(g, w, t, 0, true)
	}
	if t.Instr.Returns() {
		w.Registers.Deliver(t.Operands, lanes&(t.Operands.Global|t.Operands.LDS))
	}
}

func (st *Stepper) performDirectly(g *Group, w *Wavefront, t *Transfer, a *memory.Allocation) {
	if t.Lanes = t.Operands.Global; t.Operands.IsPlain() {
		if moveWhole(w, t.Operands, window{a.Base, a.Bytes}) {
			st.state.activity.Global++
		}
		return
	}
	if st.exchange(g, w, t, window{a.Base, a.Bytes}, true) {
		st.state.activity.Global++
	}
	if t.Instr.Returns() {
		w.Registers.Deliver(t.Operands, t.Lanes)
	}
}

// moveWhole performs a plain load or store whose bytes all lie in a window, and reports whether that changed.
func moveWhole(w *Wavefront, r *wave.Request, in window) (changed bool) {
	if r.Instr.Op.Class == isa.Store {
		return r.Store(in.base, in.bytes)
	}
	w.Registers.Load(r, in.base, in.bytes)
	return false
}

// perform makes one transfer take effect. With together, what it reads is left in its operands.
func (st *Stepper) perform(g *Group, w *Wavefront, t *Transfer, choice int, together bool) {
	switch {
	case t.Path == WriteBackPath:
		st.writeBack(g, t.Access.WritesBack, &cause{ActorOf(g, w), t})
	case t.Path == LDSPath:
		st.performInLDS(g, w, t, together)
	case t.Line != nil:
		st.performShared(g, w, t, choice)
	default:
		st.performUnshared(g, w, t, together)
	}
	st.emitLoadToLDS(g, w, t)
}

func (st *Stepper) performUnshared(g *Group, w *Wavefront, t *Transfer, together bool) {
	line := st.LineOf(t.Addr)
	contents := st.scratchLine[t.Addr-line:][:t.size]
	st.state.memory.Read(t.Addr, contents)
	var event *Event
	// A wave can spin on a line that is not shared, as lanes do on a lock of their own.
	if st.Observe != nil && t.polls() {
		event = t.describe(&st.scratchEvents[1], line)
		event.Unshared, event.Read, event.Current = true, st.scratchLine, st.scratchLine
	}
	if st.exchange(g, w, t, window{t.Addr, contents}, together) {
		if t.Unread {
			st.state.ownMemory().WriteUnhashed(t.Addr, contents)
		} else {
			st.state.ownMemory().Write(t.Addr, contents)
		}
		st.state.activity.Global++
	}
	if event != nil {
		st.emitAccess(g, w, event, &st.scratchLine)
	}
}

func (st *Stepper) performShared(g *Group, w *Wavefront, t *Transfer, choice int) {
	line := st.LineOf(t.Addr)
	contents := &st.scratchLine
	var event *Event
	if st.Observe != nil {
		event = t.describe(&st.scratchEvents[1], line)
	}
	if t.Instr.Op.Class != isa.Store {
		choices := st.listChoices(st.state, g, w.Index, t)
		picked := choices[choice]
		*contents = picked.contents
		if event != nil {
			event.Read, event.Current, event.From = picked.contents, st.view(st.state, g, line, nil), picked.level
		}
		st.readThrough(g, w.Index, t, &picked)
	}
	st.exchange(g, w, t, window{t.Addr, contents[t.Addr-line:][:t.size]}, false)
	var stays access.Caches
	if t.Writes() {
		stays = st.writeThrough(g, w.Index, t, contents)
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
func (st *Stepper) exchange(g *Group, w *Wavefront, t *Transfer, in window, together bool) (changed bool) {
	if st.downwards {
		return st.exchangeDownwards(g, w, t, in)
	}
	r, class := t.Operands, t.Instr.Op.Class
	if r.Contiguous && (class == isa.Store || class == isa.Load && together && !t.LoadsToLDS()) {
		first := bits.TrailingZeros64(t.Lanes)
		data := r.Lane(first)[:r.Bytes*bits.OnesCount64(t.Lanes)]
		offset, held := in.clip(r.Addr[0][first], len(data))
		return moveBytes(held, data[offset:], class == isa.Store)
	}
	for lane := range members(t.Lanes) {
		for part := range r.Parts {
			offset, held := in.clip(r.Addr[part][lane], r.BytesOf(lane))
			offset += part * r.Bytes
			switch {
			case class == isa.Atomic:
				changed = st.updateLane(w, t, lane, held, together) || changed
			case t.LoadsToLDS():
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

// updateLane performs the atomic of one lane.
func (st *Stepper) updateLane(w *Wavefront, t *Transfer, lane int, held []byte, together bool) (changed bool) {
	r := t.Operands
	old := st.scratchWord[:len(held)]
	if t.Path != LDSPath && st.ignoresAtomic(t.Instr, r.Addr[0][lane]) {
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
