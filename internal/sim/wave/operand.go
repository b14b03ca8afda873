package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// field is the part of a register that a source or destination uses.
type field struct{ shift, width uint8 }

var (
	wholeField = field{0, 32}
	halfFields = [...]field{isa.Whole: wholeField, isa.Low: {0, 16}, isa.High: {16, 16}}
	sdwaFields = [...]field{{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, wholeField, wholeField}
)

var unchanged = simd.Adjustment{And: allBits}

func extraction(f field, signed bool) simd.Adjustment {
	a := simd.Adjustment{Left: uint32(32 - f.shift - f.width), Right: uint32(32 - f.width), And: allBits}
	if !signed {
		a.And = uint32(lowBits(uint(f.width)))
	}
	return a
}

// source is an operand of a vector operation.
type source struct {
	isa.Operand
	kind  kind
	words uint8
	// upper picks the second word of a scalar or constant, for an operation on pairs of words.
	upper bool
	// adjust applies to the last word.
	adjust   simd.Adjustment
	constant simd.Pair
	// isPlain is set for vector registers that need no adjustment.
	isPlain  bool
	register register
}

func newSource(o isa.Operand, k kind, f field) source {
	signed := o.Mods&isa.Sext != 0
	if k.bits() == 16 && f.width >= 16 {
		f.width, signed = 16, k == i16
	}
	s := source{Operand: o, kind: k, words: uint8(k.bits()+31) / 32, adjust: extraction(f, signed)}
	if k.bits() == 16 && k != i16 {
		s.adjust.And &= 0xffff
	}
	sign := uint32(1) << ((k.bits() - 1) % 32)
	if o.Mods&isa.Abs != 0 {
		s.adjust.And &^= sign
	}
	if o.Mods&isa.Neg != 0 {
		s.adjust.Xor = sign
	}
	return s
}

// split returns the adjusted words of a value that all lanes share.
func (s *source) split(value uint64) [2]uint32 {
	if s.upper {
		value >>= 32
	}
	words := [2]uint32{uint32(value), uint32(value >> 32)}
	words[(s.words-1)&1] = s.adjust.Apply(words[(s.words-1)&1])
	return words
}

// fetch makes source i ready in the lanes to compute.
func (x *alu) fetch(in *Instr, i int, s *source) {
	switch {
	case isVector(s.Operand):
		x.Src[i][0] = x.vector(s.Operand, 0)
		if s.words == 2 {
			x.Src[i][1] = x.vector(s.Operand, 1)
		}
		if s.adjust != unchanged {
			x.adjust(i, s)
		}
	case s.constant[0] != nil:
		x.Src[i] = s.constant
	case s.kind == laneBit:
		x.Selector = x.read(in, s.Operand)
	default:
		words := s.split(x.read(in, s.Operand))
		for word := range s.words {
			x.Src[i][word] = x.uniform[i][word].holding(words[word])
		}
	}
}

func (x *alu) adjust(i int, s *source) {
	last := (s.words - 1) & 1
	to := &x.fetched[i][last]
	x.applyTo(to, x.Src[i][last], s.adjust)
	x.Src[i][last] = to
}

// applyTo adjusts the lanes to compute, and perhaps their neighbours, into a temporary row.
func (x *alu) applyTo(to, from *row, a simd.Adjustment) {
	if lo, hi := wholeVectors(x.Lo, x.Hi); lo < hi {
		simd.Host.Adjust(to, from, a, lo, hi)
	}
}

// destination is where a vector operation's result goes.
type destination struct {
	isa.Operand
	words    uint8
	register register
	// adjust cuts the result to its field and extends it; shift then moves it into place.
	adjust  simd.Adjustment
	shift   uint8
	written uint32 // the bits that change
}

func newDestination(o isa.Operand, k kind, f field, rest isa.Unused) destination {
	d := destination{Operand: o, words: uint8(k.bits()+31) / 32, shift: f.shift, written: allBits}
	d.adjust = extraction(field{0, min(f.width, uint8(k.bits()))}, rest == isa.UnusedSext)
	if rest == isa.UnusedPreserve {
		d.written = uint32(lowBits(uint(f.width)) << f.shift)
	}
	return d
}

func halfDestination(o isa.Operand, k kind, half isa.Half) destination {
	return newDestination(o, k, halfFields[half], isa.UnusedPreserve)
}

// isPlain reports whether a result can be computed straight into its registers.
func (d *destination) isPlain() bool { return d.adjust == unchanged }

// store writes a result into the given lanes of its destination.
func (x *alu) store(d *destination, value *[2]row, lanes uint64) {
	if d.isPlain() {
		for word := range int(d.words) {
			merge(x.vector(d.Operand, word), &value[word], lanes, d.written)
		}
		return
	}
	if d.written == allBits { // otherwise the mask cuts the result
		x.applyTo(&value[0], &value[0], d.adjust)
	}
	simd.Host.Merge(x.vector(d.Operand, 0), &value[0], lanes, d.written, uint32(d.shift))
	if d.words == 2 {
		merge(x.vector(d.Operand, 1), &value[1], lanes, d.written)
	}
}
