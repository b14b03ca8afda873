package wave

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// field is the part of a register that a source or destination uses.
type field struct{ shift, width uint8 }

var (
	wholeField = field{0, 32}
	halfFields = [...]field{isa.Whole: wholeField, isa.Low: {0, 16}, isa.High: {16, 16}}
	sdwaFields = [...]field{{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, wholeField, wholeField}
)

// adjustment takes a field out of a word, extends it, and applies abs and neg.
type adjustment struct {
	left, right uint8
	and, xor    uint32
}

var unchanged = adjustment{and: allBits}

func (a adjustment) apply(v uint32) uint32 {
	return uint32(int32(v<<(a.left&31))>>(a.right&31))&a.and ^ a.xor
}

func extraction(f field, signed bool) adjustment {
	a := adjustment{left: 32 - f.shift - f.width, right: 32 - f.width, and: allBits}
	if !signed {
		a.and = uint32(lowBits(uint(f.width)))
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
	adjust   adjustment
	constant pair
}

func newSource(o isa.Operand, k kind, f field) source {
	signed := o.Mods&isa.Sext != 0
	if k.bits() == 16 && f.width >= 16 {
		f.width, signed = 16, k == i16
	}
	s := source{Operand: o, kind: k, words: uint8(k.bits()+31) / 32, adjust: extraction(f, signed)}
	if k.bits() == 16 && k != i16 {
		s.adjust.and &= 0xffff
	}
	sign := uint32(1) << ((k.bits() - 1) % 32)
	if o.Mods&isa.Abs != 0 {
		s.adjust.and &^= sign
	}
	if o.Mods&isa.Neg != 0 {
		s.adjust.xor = sign
	}
	return s
}

// split returns the adjusted words of a value that all lanes share.
func (s *source) split(value uint64) [2]uint32 {
	if s.upper {
		value >>= 32
	}
	words := [2]uint32{uint32(value), uint32(value >> 32)}
	words[(s.words-1)&1] = s.adjust.apply(words[(s.words-1)&1])
	return words
}

// fetch makes source i ready in the lanes to compute.
func (x *alu) fetch(in *Instr, i int, s *source) {
	switch {
	case isVector(s.Operand):
		x.src[i][0] = x.vector(s.Operand, 0)
		if s.words == 2 {
			x.src[i][1] = x.vector(s.Operand, 1)
		}
		if s.adjust != unchanged {
			x.adjust(i, s)
		}
	case s.constant[0] != nil:
		x.src[i] = s.constant
	case s.kind == laneBit:
		x.selector = x.read(in, s.Operand)
	default:
		words := s.split(x.read(in, s.Operand))
		for word := range s.words {
			x.src[i][word] = x.uniform[i][word].holding(words[word])
		}
	}
}

func (x *alu) adjust(i int, s *source) {
	last, a := s.words-1, s.adjust
	from, to := x.src[i][last], &x.fetched[i][last]
	x.applyTo(to, from, a)
	x.src[i][last] = to
}

func (x *alu) applyTo(to, from *row, a adjustment) {
	d, s, and, xor := to[:], from[:], a.and, a.xor
	if shift := (a.right - a.left) & 31; and&^(allBits>>a.right) == 0 { // no sign is extended
		x.each(func(i uint) { d[i] = s[i]>>shift&and ^ xor })
		return
	}
	left, right := a.left&31, a.right&31
	x.each(func(i uint) { d[i] = uint32(int32(s[i]<<left)>>right)&and ^ xor })
}

// destination is where a vector operation's result goes.
type destination struct {
	isa.Operand
	words uint8
	// adjust cuts the result to its field and extends it; shift then moves it into place.
	adjust  adjustment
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
	if !d.isPlain() {
		x.applyTo(&value[0], &value[0], d.adjust)
	}
	if v, shift := &value[0], d.shift&31; shift != 0 {
		x.each(func(i uint) { v[i] <<= shift })
	}
	for word := range int(d.words) {
		x.vector(d.Operand, word).merge(&value[word], lanes, d.written)
	}
}
