package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// flight is an instruction that no wait has covered. A flat one is two flights, one on each counter.
type flight struct {
	instr   *wave.Instr
	lanes   uint64 // those whose destination must not be touched yet
	serial  uint32
	pending uint16 // requests that have not taken effect
	counter access.Counter
	age     uint8 // later instructions that prove it done when they are
	usesLDS bool
}

func (f *flight) loadsRegisters() bool { return f.lanes != 0 && f.instr.Returns() }

func (f *flight) coveredBy(waits access.Waits) bool {
	return waits.Covers(f.counter, f.instr.Access.Unordered, int(f.age))
}

func (f *flight) agesWith(in *wave.Instr, counter access.Counter) bool {
	return f.counter == counter && (f.instr.Access.Unordered || !in.Access.Unordered)
}

// holdsUp reports whether an instruction must wait until the flight has taken effect: it is a wait that
// covers the flight, or needs its place on a full counter.
func (st *Stepper) holdsUp(f *flight, in *wave.Instr) bool {
	if in.Class == wave.Wait {
		return f.coveredBy(in.Access.Waits)
	}
	usesCounter := f.agesWith(in, in.Access.Counter) || in.Op.Space == isa.Flat && f.counter == access.LDSCounter
	return usesCounter && int(f.age)+1 >= f.counter.Capacity(st.Target)
}

// count puts the wave's latest instruction on a counter.
func (st *Stepper) count(w *wavefront, f flight) {
	capacity := uint8(f.counter.Capacity(st.Target))
	kept := w.flights[:0]
	for _, old := range w.flights {
		if old.agesWith(f.instr, f.counter) && old.age < capacity {
			old.age++
		}
		if old.age < capacity || old.instr.Access.Unordered {
			kept = append(kept, old)
		}
	}
	w.flights = kept
	if f.serial = w.serial; f.matters() {
		w.flights = append(w.flights, f)
	}
}

func (f *flight) matters() bool { return f.pending > 0 || f.loadsRegisters() || f.usesLDS }

func (w *wavefront) cover(waits access.Waits) {
	w.flights = slices.DeleteFunc(w.flights, func(f flight) bool { return f.coveredBy(waits) })
}

// flightOf returns the index of a request's flight, or -1 if the wave has ended.
func (w *wavefront) flightOf(t *transfer) int {
	return slices.IndexFunc(w.flights, func(f flight) bool { return f.carries(t) })
}

func (f *flight) carries(t *transfer) bool { return f.serial == t.serial && f.counter == t.counter() }

// complete records that one of a flight's requests has taken effect.
func (w *wavefront) complete(t *transfer) {
	if i := w.flightOf(t); i >= 0 {
		if w.flights[i].pending--; !w.flights[i].matters() {
			w.flights = slices.Delete(w.flights, i, i+1)
		}
	}
}

// uncovered returns the registers that the wave must not touch yet, in some lane.
func (w *wavefront) uncovered() (set wave.RegSet) {
	for i := range w.flights {
		if f := &w.flights[i]; f.loadsRegisters() {
			set.Add(f.instr.Destination())
		}
	}
	return set
}

func (st *Stepper) findHazard(w *wavefront, in *wave.Instr) *Fault {
	for i := range w.flights {
		f := &w.flights[i]
		if !f.loadsRegisters() {
			continue
		}
		touches, overwrites := w.registers.Touches(in, f.instr.Destination(), f.lanes)
		if touches && (!overwrites || !st.returnsAfter(in, f)) {
			return &Fault{Kind: finding.WaitHazard, Load: f.instr}
		}
	}
	return nil
}

// returnsAfter reports whether a load is sure to write its registers after an earlier flight has.
func (st *Stepper) returnsAfter(in *wave.Instr, f *flight) bool {
	if in.Access.Counter != f.counter || in.Access.Unordered || f.instr.Access.Unordered {
		return false
	}
	return f.counter == access.LDSCounter || st.Target.LoadsReturnInOrder()
}

// deliver writes part of a lane's result, but for the registers that a later load has claimed.
func (w *wavefront) deliver(t *transfer, lane, offset int, data []byte) {
	index := w.flightOf(t)
	if index < 0 || !t.instr.Returns() {
		return
	}
	registers := w.ownRegisters()
	word := t.instr.Destination()
	first := word.Reg
	for word.Count = 1; len(data) > 0; {
		size := min(len(data), 4-offset%4)
		word.Reg = first + uint16(offset/4)
		claimed := slices.ContainsFunc(w.flights[index+1:], func(later flight) bool {
			return later.lanes>>lane&1 != 0 && later.instr.Destination().Overlaps(word)
		})
		if !claimed {
			registers.DeliverBytes(t.instr, lane, offset, data[:size])
		}
		offset, data = offset+size, data[size:]
	}
}
