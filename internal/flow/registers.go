package flow

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/access"
	"github.com/wavecheck/wavecheck/internal/isa"
)

// place is where 32 bits are kept: a register, or a slot that the compiler spills one to.
// Scalar registers have their own numbers.
type place uint32

const (
	scc         place = 125 // the null register's number
	firstVector place = isa.NumScalar
	firstAccum        = firstVector + 1024
	firstLane         = firstAccum + 256 // 64 slots for each vector register
	firstStack        = firstLane + 1024*64
)

func placeOf(o isa.Operand) (p place, ok bool) {
	switch o.File {
	case isa.Scalar:
		return place(o.Reg), true
	case isa.Vector:
		return firstVector + place(o.Reg), true
	case isa.Accum:
		return firstAccum + place(o.Reg), true
	}
	return scc, o.Is(isa.Special, isa.SCC)
}

func (p place) isVector() bool { return p >= firstVector && p < firstLane }

// placeSet is exact for scalar registers, and may hold more than was added of the rest.
type placeSet [16]uint64

func (p place) bit() place {
	const vectors, slots = 512, 384
	switch {
	case p < firstVector:
		return p
	case p < firstAccum:
		return firstVector + (p-firstVector)%vectors
	case p < firstLane:
		return firstVector + vectors/2 + p - firstAccum
	}
	return firstVector + vectors + p%slots
}

func (s *placeSet) add(p place)      { s[p.bit()/64] |= 1 << (p.bit() % 64) }
func (s *placeSet) has(p place) bool { return s[p.bit()/64]>>(p.bit()%64)&1 != 0 }

func (s *placeSet) include(a, b *placeSet) {
	for i := range s {
		s[i] |= a[i] | b[i]
	}
}

// signature holds register numbers modulo 64. A scan tests it first, and so rarely reads an instruction.
type signature struct{ scalar, vector uint64 }

func (s *signature) add(o isa.Operand) {
	run := bits.RotateLeft64(1<<o.Count-1, int(o.Reg))
	switch o.File {
	case isa.Scalar, isa.Special: // SCC is 253, which is 125 modulo 64
		s.scalar |= run
	case isa.Vector, isa.Accum:
		s.vector |= run
	}
}

func (s signature) meets(t signature) bool { return s.scalar&t.scalar|s.vector&t.vector != 0 }

func (p place) signature() signature {
	if p < firstVector {
		return signature{scalar: 1 << (p % 64)}
	}
	return signature{vector: 1 << (p % 64)}
}

// summary is what scans need to know of an instruction.
type summary struct {
	writes, touches signature
	block           int32
	waits           access.Waits
	counters        uint8 // a bit for each counter on which it completes in order
	leads           bool  // it starts a block
	memory          bool  // it is in Func.Memory
	stops           bool  // waits is not empty
	setsExec        bool
	spills          bool // it writes a spill slot
}

func (s *summary) waitForAll() {
	s.stops = true
	for c := range access.NumCounters {
		s.waits = s.waits.With(c, 0)
	}
}

// results are the registers in which a function may return a value. Compiled code reads no other that a call changes.
var results = isa.Operand{File: isa.Vector, Count: 32}

func (f *Func) writtenRegisters(i int, regs []isa.Operand) []isa.Operand {
	if f.Insts[i].Op.Class == isa.Call {
		regs = append(regs, results)
	}
	return f.Insts[i].Writes(regs)
}

func (f *Func) summarise() {
	f.summaries = resized(f.summaries, len(f.Insts))
	f.Memory, f.jumps, f.Undecoded = f.Memory[:0], f.jumps[:0], 0
	f.spills.reset(f)
	var buffer [isa.MaxRegs + 1]isa.Operand
	for i := range f.Insts {
		in, s := &f.Insts[i], &f.summaries[i]
		for _, o := range f.writtenRegisters(i, buffer[:0]) {
			s.writes.add(o)
			s.setsExec = s.setsExec || o.Is(isa.Scalar, isa.EXEC)
		}
		s.touches = s.writes
		for _, o := range in.Reads(buffer[:0]) {
			s.touches.add(o)
		}
		if in.Op.Class != isa.ALU {
			f.summariseEffects(i)
		}
		f.noteSpill(i)
	}
}

func (f *Func) summariseEffects(i int) {
	in, s := &f.Insts[i], &f.summaries[i]
	switch in.Op.Class {
	case isa.Unknown:
		f.Undecoded++
		s.waitForAll() // what seems to follow may be the rest of it
	case isa.Wait:
		s.waits, s.stops = access.Of(f.Target, in).Waits, true
	case isa.Load, isa.Store, isa.Atomic, isa.Cache, isa.Permute, isa.Message:
		s.memory = true
		if a := access.Of(f.Target, in); !a.Unordered {
			s.counters = 1 << a.Counter
		}
		if in.Op.Space == isa.Flat {
			s.counters |= 1 << access.LDSCounter
		}
	case isa.Call:
		s.memory = true
		s.waitForAll() // as every function does first
	case isa.Barrier, isa.BarrierSignal, isa.BarrierWait, isa.Sleep, isa.Trap:
		s.memory = true
	}
	if s.memory {
		f.Memory = append(f.Memory, i)
	}
	if f.endsBlock(i) {
		f.jumps = append(f.jumps, jump{from: i})
	}
}

func (f *Func) addWrites(set *placeSet, i int) {
	var buffer [isa.MaxRegs + 1]isa.Operand
	for _, o := range f.writtenRegisters(i, buffer[:0]) {
		if first, ok := placeOf(o); ok {
			for word := range place(o.Count) {
				set.add(first + word)
			}
		}
	}
	if f.summaries[i].spills {
		first, data := f.spilled(i)
		for word := range place(data.Count) {
			set.add(first + word)
		}
	}
}

// writesPlace reports whether instruction i writes p.
func (f *Func) writesPlace(i int, p place) bool {
	s := &f.summaries[i]
	if p >= firstLane {
		if !s.spills {
			return false
		}
		first, data := f.spilled(i)
		return p-first < place(data.Count)
	}
	if !s.writes.meets(p.signature()) {
		return false
	}
	var buffer [isa.MaxRegs + 1]isa.Operand
	for _, o := range f.writtenRegisters(i, buffer[:0]) {
		if _, ok := wordOf(o, p); ok {
			return true
		}
	}
	return false
}

// wordOf says which of an operand's registers p is.
func wordOf(o isa.Operand, p place) (word int, ok bool) {
	first, ok := placeOf(o)
	return int(p - first), ok && p-first < place(o.Count)
}
