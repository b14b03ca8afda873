package flow

import (
	"math"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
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
	firstLocal        = firstStack + 3*frameWords
)

// frameWords is the room for the slots that are reached from one base.
const frameWords = 1 << 23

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

func (s *placeSet) addRun(r run) {
	const ownBits = firstVector + 256 // the places that are their own bit, with room to spare
	if place(r.first) >= ownBits {
		for word := range r.count {
			s.add(place(r.first + word))
		}
		return
	}
	mask := uint64(1)<<(r.count&63) - 1
	if s[r.first/64] |= mask << (r.first % 64); r.first%64+r.count > 64 {
		s[r.first/64+1] |= mask >> (64 - r.first%64)
	}
}

func (s *placeSet) include(a, b *placeSet) {
	for i := range s {
		s[i] |= a[i] | b[i]
	}
}

// signature holds register numbers modulo 64, of the scalar file and of the others. A scan tests it first,
// and so rarely reads an instruction.
type signature struct{ scalar, vector uint64 }

func (s *signature) add(o isa.Operand) {
	registers := bits.RotateLeft64(1<<(o.Count&63)-1, int(o.Reg))
	s.scalar |= registers & inScalarFile[o.File&15]
	s.vector |= registers & inVectorFile[o.File&15]
}

// Masks spare add a branch that no processor could predict.
var (
	inScalarFile = [16]uint64{isa.Scalar: math.MaxUint64}
	inVectorFile = [16]uint64{isa.Vector: math.MaxUint64, isa.Accum: math.MaxUint64}
)

// implicit holds the registers that an instruction can read without naming them.
var implicit = signature{scalar: 3<<(isa.VCC%64) | 1<<(isa.M0%64) | 3<<(isa.EXEC%64)}

func (s signature) meets(t signature) bool { return s.scalar&t.scalar|s.vector&t.vector != 0 }

// run is some registers in a row.
type run struct{ first, count uint16 }

func runOf(o isa.Operand) run {
	if !o.IsReg() {
		return run{}
	}
	first, _ := placeOf(o)
	return run{uint16(first), uint16(o.Count)}
}

func (r run) has(p place) bool { return p-place(r.first) < place(r.count) }

// wordOf says which of an operand's registers p is.
func wordOf(o isa.Operand, p place) (word int, ok bool) {
	first, ok := placeOf(o)
	return int(p - first), ok && p-first < place(o.Count)
}
