package model

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Actor is a wave, a workgroup, a GPU, or the host's or a copy engine's operation.
type Actor struct {
	Dispatch  *plan.Dispatch  // nil unless it is a wave or a workgroup
	Operation *plan.Operation // nil unless it is the host or a copy engine
	Device    int
	Group     int
	Wave      int // NoWave for a whole workgroup
	Waves     int // in its workgroup
}

// NoWave is the wave of an actor that is a whole workgroup.
const NoWave = -1

// ActorOf names a wave or, if that is nil, its workgroup.
func ActorOf(g *Group, w *Wavefront) Actor {
	a := Actor{Dispatch: g.Kernel.Dispatch, Device: g.Kernel.Device, Group: g.ID, Wave: NoWave, Waves: len(g.Waves)}
	if w != nil {
		a.Wave = w.Index
	}
	return a
}

// ScopeWith returns the narrowest scope that holds two actors.
func (a Actor) ScopeWith(b Actor) access.Scope {
	switch {
	case a.Dispatch == nil || b.Dispatch == nil || a.Device != b.Device:
		return access.System
	case a.Dispatch != b.Dispatch || a.Group != b.Group:
		return access.Agent
	}
	return access.Workgroup
}

// EventKind is what happened.
type EventKind uint8

// The kinds of event.
const (
	Issued      EventKind = iota // a request joined its queue
	Loaded                       // Read, Current and From are set
	Stored                       // Written and Caches are set
	Updated                      // an atomic: all of those are set
	Completed                    // a write-back of Caches took effect
	WroteBack                    // dirty bytes left the L2 in From, and stay in Caches
	Invalidated                  // Caches were emptied
	Arrived                      // at a barrier
	Opened                       // a barrier
	Started                      // a workgroup that had to wait for a slot
	Failed
)

// Event is something that happened within a step.
type Event struct {
	Kind   EventKind
	Actor  Actor
	Instr  *wave.Instr // nil for what no instruction did
	Serial uint32      // with Actor, names the execution of Instr; a wave's later instructions have higher ones
	Lanes  uint64

	LDS     bool
	Addr    uint64 // of the line
	Bytes   Bytes
	Read    Line
	Current Line // what the reader's L2 held
	Written Line
	From    access.Caches // the cache that answered or wrote back
	Caches  access.Caches

	AtEnd    bool // the end of a dispatch has caused this write-back
	Ignored  bool // the hardware drops this atomic on this kind of memory
	Unshared bool // on such a line, only atomics and loads that pass the caches have events
}

func (st *Stepper) emit(g *Group, w *Wavefront, e Event) {
	if st.Observe == nil {
		return
	}
	escaped := &st.scratchEvents[0]
	*escaped = e
	if g != nil {
		escaped.Actor = ActorOf(g, w)
	}
	if w != nil && e.Serial == 0 {
		escaped.Serial = w.Serial
	}
	st.Observe(escaped)
}

// emitMaintenance is emit for an invalidate or a write-back, which fences make frequent. It spares clearing three lines.
func (st *Stepper) emitMaintenance(g *Group, w *Wavefront, kind EventKind, in *wave.Instr, caches access.Caches) {
	if e := &st.maintenanceEvent; st.Observe != nil {
		e.Kind, e.Actor, e.Instr, e.Serial, e.Caches = kind, ActorOf(g, w), in, w.Serial, caches
		st.Observe(e)
	}
}

// describe fills an event with what is known of a transfer before it takes effect.
func (t *Transfer) describe(e *Event, line uint64) *Event {
	*e = Event{Kind: Updated, Instr: t.Instr, Serial: t.Serial, Lanes: t.Lanes, Addr: line, Bytes: t.Bytes}
	switch t.Instr.Op.Class {
	case isa.Load:
		e.Kind = Loaded
	case isa.Store:
		e.Kind = Stored
	}
	return e
}

func (st *Stepper) emitAccess(g *Group, w *Wavefront, e *Event, after *Line) {
	e.Actor, e.Written = ActorOf(g, w), *after
	e.Ignored = e.Kind == Updated && !e.LDS && st.ignoresAtomic(e.Instr, e.Addr)
	st.Observe(e)
}

func (st *Stepper) emitIssued(g *Group, w *Wavefront, t *Transfer) {
	e := Event{Kind: Issued, Instr: t.Instr, Serial: t.Serial, Addr: st.LineOf(t.Addr), Bytes: t.Bytes, Caches: t.Access.WritesBack}
	if t.Path != LDSPath {
		st.emit(g, w, e)
		return
	}
	for _, line := range t.LDSLines {
		e.LDS, e.Addr, e.Bytes = true, line.Addr, line.Bytes
		st.emit(g, w, e)
	}
}

// ldsEventsBefore describes an LDS request, but for what it is about to write.
func ldsEventsBefore(g *Group, t *Transfer) (events []*Event) {
	for _, line := range AppendLDSLines(nil, t.Operands) {
		e := t.describe(new(Event), line.Addr)
		e.LDS, e.Bytes, e.Unshared = true, line.Bytes, t.LDSLines == nil
		copy(e.Read[:], g.LDS[line.Addr:])
		e.Current = e.Read
		events = append(events, e)
	}
	return events
}

// emitLoadToLDS tells of the LDS that a piece of a direct load has just written.
func (st *Stepper) emitLoadToLDS(g *Group, w *Wavefront, t *Transfer) {
	if st.Observe == nil || !t.LoadsToLDS() || t.LDSLines == nil {
		return
	}
	piece := *t.Operands
	piece.Lanes, piece.Global = t.Lanes, t.Lanes
	for _, line := range AppendLDSLines(nil, &piece) {
		e := Event{Kind: Stored, Instr: t.Instr, Serial: t.Serial, Lanes: t.Lanes, LDS: true, Addr: line.Addr, Bytes: line.Bytes}
		copy(e.Written[:], g.LDS[line.Addr:])
		st.emit(g, w, e)
	}
}

func (st *Stepper) emitWriteBack(holder Actor, d Write, from, stays access.Caches, by *cause) {
	if st.Observe == nil {
		return
	}
	e := Event{Kind: WroteBack, Actor: holder, Addr: d.Addr, Bytes: d.Bytes, Written: *d.Contents, From: from, Caches: stays}
	if e.AtEnd = by == nil && st.state.isEnding(holder.Device); by != nil {
		e.Actor, e.Instr, e.Serial = by.actor, by.Instr, by.Serial
	}
	st.emit(nil, nil, e)
}

func (st *Stepper) emitCopySource(stream int, op *plan.Operation, addr uint64, data []byte) {
	for st.Observe != nil && len(data) > 0 {
		e := Event{Kind: Loaded, Actor: Actor{Operation: op}, Addr: st.LineOf(addr)}
		size := uint64(copy(e.Read[addr-e.Addr:st.LineBytes], data))
		e.Bytes, e.Current = st.BytesOf(addr, addr+size), e.Read
		if st.Policy.DefersHost(stream, e.Addr, e.Bytes, false) != nil {
			st.emit(nil, nil, e)
		}
		addr, data = addr+size, data[size:]
	}
}
