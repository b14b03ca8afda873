package model

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// flight is an instruction that no wait has covered. A flat one is two flights, one on each counter.
type flight struct {
	instr     *wave.Instr
	lanes     uint64 // those whose destination must not be touched yet
	serial    uint32
	pending   uint16 // requests that have not taken effect
	counter   access.Counter
	age       uint8 // later instructions that prove it done when they are
	usesLDS   bool
	unordered bool // only a wait for 0 covers it, and then age counts every later instruction
	watched   bool // the policy wants to know when a wait covers it
}

func (f *flight) loadsRegisters() bool { return f.lanes != 0 && f.instr.Returns() }

func (f *flight) coveredBy(waits access.Waits) bool {
	return waits.Covers(f.counter, f.unordered, int(f.age))
}

func (f *flight) agesWith(counter access.Counter, unordered bool) bool {
	return f.counter == counter && (f.unordered || !unordered)
}

// holdsUp reports whether an instruction must wait until the flight has taken effect: it is a wait that
// covers the flight, or needs its place on a full counter (rule 3).
func (st *Stepper) holdsUp(f *flight, in *wave.Instr) bool {
	if in.Class == wave.Wait {
		return f.coveredBy(in.Access.Waits)
	}
	usesCounter := f.agesWith(in.Access.Counter, in.Access.Unordered) || in.Op.Space == isa.Flat && f.counter == access.LDSCounter
	return usesCounter && int(f.age)+1 >= f.counter.Capacity(st.Target)
}

// count puts the wave's latest instruction on a counter.
func (st *Stepper) count(w *Wavefront, f flight) {
	if st.uncounted {
		return
	}
	capacity := uint8(f.counter.Capacity(st.Target))
	// A flat access is the one being issued, whose transfer knows the kernel's mode.
	f.unordered = f.instr.Access.Unordered || f.instr.Access.ReportsEarly && st.issuing.Access.ReportsEarly
	full := false
	for i := range w.flights {
		old := &w.flights[i]
		if old.agesWith(f.counter, f.unordered) && old.age < capacity {
			old.age++
		}
		full = full || old.age >= capacity
	}
	if full {
		w.flights = slices.DeleteFunc(w.flights, func(old flight) bool {
			return old.age >= capacity && (old.endsOnFullCounter() || old.pending == 0 && !old.loadsRegisters())
		})
	}
	if f.serial = w.Serial; f.matters() {
		w.flights = append(w.flights, f)
	}
}

// endsOnFullCounter holds for a flat access on the vector counter too, as LLVM has it, although no partial wait covers that.
func (f *flight) endsOnFullCounter() bool {
	return !f.unordered || f.instr.Op.Space == isa.Flat && f.counter != access.LDSCounter
}

func (f *flight) matters() bool { return f.pending > 0 || f.loadsRegisters() || f.usesLDS || f.watched }

func (w *Wavefront) cover(waits access.Waits) {
	kept := 0
	for i := range w.flights {
		if f := &w.flights[i]; !f.coveredBy(waits) {
			w.flights[kept] = *f
			kept++
		}
	}
	w.flights = w.flights[:kept]
}

// flightOf returns the index of a request's flight, or -1 if the wave has ended.
func (w *Wavefront) flightOf(t *Transfer) int {
	return slices.IndexFunc(w.flights, func(f flight) bool { return f.carries(t) })
}

func (f *flight) carries(t *Transfer) bool { return f.serial == t.Serial && f.counter == t.counter() }

// complete records that one of a flight's requests has taken effect.
func (w *Wavefront) complete(t *Transfer) {
	if i := w.flightOf(t); i >= 0 {
		if w.flights[i].pending--; !w.flights[i].matters() {
			w.flights = slices.Delete(w.flights, i, i+1)
		}
	}
}

// uncovered returns the registers that the wave must not touch yet, in some lane.
func (w *Wavefront) uncovered() (set wave.RegSet) {
	for i := range w.flights {
		if f := &w.flights[i]; f.loadsRegisters() {
			set.AddDestination(f.instr)
		}
	}
	return set
}

// updateUncovered follows an instruction. Too many registers do no harm, since findHazard is exact.
func (w *Wavefront) updateUncovered(set *wave.RegSet, in *wave.Instr) {
	switch in.Class {
	case wave.Wait:
		*set = w.uncovered()
	case wave.Memory, wave.Counted:
		set.AddDestination(in)
	}
}

// findHazard applies rule 4: no instruction may touch a register whose load no wait has covered.
func (st *Stepper) findHazard(w *Wavefront, in *wave.Instr) *Fault {
	for i := range w.flights {
		f := &w.flights[i]
		if !f.loadsRegisters() {
			continue
		}
		touches, overwrites := w.Registers.Touches(in, f.instr.Destination(), f.lanes)
		if touches && (!overwrites || !in.Access.ReturnsLast(st.Target, f.counter)) {
			return &Fault{Kind: finding.WaitHazard, Load: f.instr}
		}
	}
	return nil
}

// deliver writes part of a lane's result, but for the registers that a later load has claimed.
func (w *Wavefront) deliver(t *Transfer, lane, offset int, data []byte) {
	index := w.flightOf(t)
	if index < 0 || !t.Instr.Returns() {
		return
	}
	registers := w.OwnRegisters()
	word := t.Instr.Destination()
	first := word.Reg
	for word.Count = 1; len(data) > 0; {
		size := min(len(data), 4-offset%4)
		word.Reg = first + uint16(offset/4)
		claimed := slices.ContainsFunc(w.flights[index+1:], func(later flight) bool {
			return later.lanes>>lane&1 != 0 && later.instr.Destination().Overlaps(word)
		})
		if !claimed {
			registers.DeliverBytes(t.Instr, lane, offset, data[:size])
		}
		offset, data = offset+size, data[size:]
	}
}

// UncoveredLDS yields the wave's LDS instructions that no wait has covered, if its workgroup has other waves.
func (w *Wavefront) UncoveredLDS() iter.Seq[*wave.Instr] {
	return func(yield func(*wave.Instr) bool) {
		for i := range w.flights {
			if f := &w.flights[i]; f.usesLDS && !yield(f.instr) {
				return
			}
		}
	}
}

// HoldsUp reports whether a wave cannot execute an instruction before one of its requests has taken effect.
func (st *Stepper) HoldsUp(w *Wavefront, t *Transfer, in *wave.Instr) bool {
	f := w.flightOf(t)
	return f >= 0 && st.holdsUp(&w.flights[f], in)
}

// InFlight reports whether no wait has covered a write-back or a watched instruction.
func (w *Wavefront) InFlight(serial uint32) bool {
	return slices.ContainsFunc(w.flights, func(f flight) bool { return f.serial == serial && f.watched })
}

// OutstandingBefore counts the flights and the requests of the instructions before one.
func (w *Wavefront) OutstandingBefore(serial uint32) (count int) {
	for i := range w.flights {
		count += int(flag(w.flights[i].serial < serial))
	}
	for _, r := range w.Queue {
		count += int(flag(r.Serial < serial))
	}
	return count
}
