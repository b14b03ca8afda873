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

func actorOf(g *group, w *wavefront) Actor {
	a := Actor{Dispatch: g.kernel.Dispatch, Device: g.kernel.Device, Group: g.id, Wave: NoWave, Waves: len(g.waves)}
	if w != nil {
		a.Wave = w.index
	}
	return a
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

func (st *Stepper) emit(g *group, w *wavefront, e Event) {
	if st.Observe == nil {
		return
	}
	escaped := &st.scratchEvents[0]
	*escaped = e
	if g != nil {
		escaped.Actor = actorOf(g, w)
	}
	if w != nil && e.Serial == 0 {
		escaped.Serial = w.serial
	}
	st.Observe(escaped)
}

// emitMaintenance is emit for an invalidate or a write-back, which fences make frequent. It spares clearing three lines.
func (st *Stepper) emitMaintenance(g *group, w *wavefront, kind EventKind, in *wave.Instr, caches access.Caches) {
	if e := &st.maintenanceEvent; st.Observe != nil {
		e.Kind, e.Actor, e.Instr, e.Serial, e.Caches = kind, actorOf(g, w), in, w.serial, caches
		st.Observe(e)
	}
}

// describe fills an event with what is known of a transfer before it takes effect.
func (t *transfer) describe(e *Event, line uint64) *Event {
	*e = Event{Kind: Updated, Instr: t.instr, Serial: t.serial, Lanes: t.lanes, Addr: line, Bytes: t.bytes}
	switch t.instr.Op.Class {
	case isa.Load:
		e.Kind = Loaded
	case isa.Store:
		e.Kind = Stored
	}
	return e
}

func (st *Stepper) emitAccess(g *group, w *wavefront, e *Event, after *Line) {
	e.Actor, e.Written = actorOf(g, w), *after
	e.Ignored = e.Kind == Updated && !e.LDS && st.ignoresAtomic(e.Instr, e.Addr)
	st.Observe(e)
}

func (st *Stepper) emitIssued(g *group, w *wavefront, t *transfer) {
	e := Event{Kind: Issued, Instr: t.instr, Serial: t.serial, Addr: st.LineOf(t.addr), Bytes: t.bytes, Caches: t.access.WritesBack}
	if t.path != ldsPath {
		st.emit(g, w, e)
		return
	}
	for _, line := range t.ldsLines {
		e.LDS, e.Addr, e.Bytes = true, line.addr, line.bytes
		st.emit(g, w, e)
	}
}

// ldsEventsBefore describes an LDS request, but for what it is about to write.
func ldsEventsBefore(g *group, t *transfer) (events []*Event) {
	for _, line := range appendLDSLines(nil, t.operands) {
		e := t.describe(new(Event), line.addr)
		e.LDS, e.Bytes, e.Unshared = true, line.bytes, t.ldsLines == nil
		copy(e.Read[:], g.lds[line.addr:])
		e.Current = e.Read
		events = append(events, e)
	}
	return events
}

func (st *Stepper) emitWriteBack(holder Actor, d write, from, stays access.Caches, by *cause) {
	if st.Observe == nil {
		return
	}
	e := Event{Kind: WroteBack, Actor: holder, Addr: d.addr, Bytes: d.bytes, Written: *d.contents, From: from, Caches: stays}
	if e.AtEnd = by == nil && st.state.isEnding(holder.Device); by != nil {
		e.Actor, e.Instr, e.Serial = by.actor, by.instr, by.serial
	}
	st.emit(nil, nil, e)
}

func (st *Stepper) emitCopySource(op *plan.Operation, addr uint64, data []byte) {
	for st.Observe != nil && len(data) > 0 {
		e := Event{Kind: Loaded, Actor: Actor{Operation: op}, Addr: st.LineOf(addr)}
		size := uint64(copy(e.Read[addr-e.Addr:st.lineBytes], data))
		e.Bytes, e.Current = st.BytesOf(addr, addr+size), e.Read
		if st.knowledge.used(e.Addr).shared {
			st.emit(nil, nil, e)
		}
		addr, data = addr+size, data[size:]
	}
}

// Standing is where a wave that has not ended stands.
type Standing struct {
	Actor     Actor
	Instr     *wave.Instr // the next
	Exec      uint64
	AllLanes  uint64 // those that the wave began with
	AtBarrier bool
}

// Standings describes the waves that have not ended, and counts the workgroups that have not started.
func (s *State) Standings() (waves []Standing, unstarted int) {
	for _, g := range s.groups {
		for _, w := range g.waves {
			if w.registers != nil {
				in := w.registers.Next()
				waves = append(waves, Standing{actorOf(g, w), in, w.registers.Exec(), g.kernel.lanesOf(w.index), waitsAtBarrier(g, w, in)})
			}
		}
	}
	for _, c := range s.streams {
		if k := c.kernel(); k != nil {
			unstarted += k.groups - c.started
		}
	}
	return waves, unstarted
}

func (k *kernel) lanesOf(wave int) uint64 {
	size := k.Kernel.WaveSize()
	return 1<<min(size, int(k.Block[0]*k.Block[1]*k.Block[2])-wave*size) - 1
}

// Awaits returns the host's operations that are under way and wait for a value.
func (s *State) Awaits() (operations []*plan.Operation) {
	for _, c := range s.streams {
		if op := c.operations[0]; op.Await != nil {
			operations = append(operations, op.Operation)
		}
	}
	return operations
}

// Copy is what one cache holds of a line.
type Copy struct {
	Holder   Actor
	Level    access.Caches
	Contents *Line
	Bytes    Bytes
	Dirty    bool
}

// Copies returns what the caches hold of a line if they have evicted nothing.
func (m *Machine) Copies(s *State, line uint64) (copies []Copy) {
	add := func(holder Actor, c *caches, dirtyLevel access.Caches) {
		for _, held := range c.copies {
			if holder.Wave = held.wave; m.LineOf(held.addr) == line {
				copies = append(copies, Copy{holder, held.level, held.versions[0], m.loadedBytes(held.copyKey, held.line), false})
			}
		}
		if i := c.findDirty(line); i >= 0 {
			holder.Wave = NoWave
			copies = append(copies, Copy{holder, dirtyLevel, c.dirty[i].contents, c.dirty[i].bytes, true})
		}
	}
	for _, g := range s.groups {
		add(actorOf(g, nil), &g.caches, access.DieL2)
	}
	for device, l2 := range s.l2s {
		add(Actor{Device: device, Group: NoGroup}, &l2.caches, access.DeviceL2)
	}
	return copies
}
