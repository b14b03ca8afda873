// Package number holds the floating-point formats of up to 32 bits, and converts between them and float64.
package number

import "math"

// Format is a floating-point format.
type Format struct {
	Bits, Mantissa uint
	Bias           int
	Largest        uint32 // the code of the largest finite number
	beyond         beyond
	unsigned       bool
}

// beyond says what a format has besides finite numbers.
type beyond uint8

const (
	infinityAndNaN beyond = iota // the codes above the largest number, as in IEEE 754
	onlyNaN                      // the one code above it
	negativeZeroIsNaN
	nothing // an overflow gives the largest number
)

// The formats. Those of 8 bits and fewer are the Open Compute Project's, but for gfx942's own two.
var (
	F32  = &Format{Bits: 32, Mantissa: 23, Bias: 127, Largest: 0x7f7fffff}
	F16  = &Format{Bits: 16, Mantissa: 10, Bias: 15, Largest: 0x7bff}
	BF16 = &Format{Bits: 16, Mantissa: 7, Bias: 127, Largest: 0x7f7f}
	FP8  = &Format{Bits: 8, Mantissa: 3, Bias: 7, Largest: 0x7e, beyond: onlyNaN}
	BF8  = &Format{Bits: 8, Mantissa: 2, Bias: 15, Largest: 0x7b}
	FP6  = &Format{Bits: 6, Mantissa: 3, Bias: 1, Largest: 0x1f, beyond: nothing}
	BF6  = &Format{Bits: 6, Mantissa: 2, Bias: 3, Largest: 0x1f, beyond: nothing}
	FP4  = &Format{Bits: 4, Mantissa: 1, Bias: 1, Largest: 0x7, beyond: nothing}

	FP8OnGFX942 = &Format{Bits: 8, Mantissa: 3, Bias: 8, Largest: 0x7f, beyond: negativeZeroIsNaN}
	BF8OnGFX942 = &Format{Bits: 8, Mantissa: 2, Bias: 16, Largest: 0x7f, beyond: negativeZeroIsNaN}

	// E5M3 is one of gfx1250's formats for scales.
	E5M3 = &Format{Bits: 8, Mantissa: 3, Bias: 15, Largest: 0xfe, beyond: onlyNaN, unsigned: true}
)

var byName = map[string]*Format{"f32": F32, "f16": F16, "bf16": BF16, "fp8": FP8, "bf8": BF8, "fp6": FP6, "bf6": BF6, "fp4": FP4}

// Named returns the format that a word of a mnemonic stands for on a GPU, or nil.
func Named(word, gpu string) *Format {
	switch {
	case gpu == "gfx942" && word == "fp8":
		return FP8OnGFX942
	case gpu == "gfx942" && word == "bf8":
		return BF8OnGFX942
	}
	return byName[word]
}

const (
	f64Mantissa = 52
	f64Bias     = 1023
	f64Infinity = 0x7ff << f64Mantissa
	quietBit    = 1 << (f64Mantissa - 1)
)

func (f *Format) signBit() uint32 {
	if f.unsigned {
		return 0
	}
	return 1 << (f.Bits - 1)
}

// SmallestNormal is the least positive number that is no denormal.
func (f *Format) SmallestNormal() float64 { return PowerOfTwo(1 - f.Bias) }

// Decode returns the value of a code. A signalling NaN stays one.
func (f *Format) Decode(code uint32) float64 {
	size, sign := code&^f.signBit(), uint64(min(code&f.signBit(), 1))<<63
	mantissa := uint64(size) & (1<<f.Mantissa - 1)
	switch exponent := int(size >> f.Mantissa); {
	case size > f.Largest && f.Bits == 8 && (f.beyond == onlyNaN || mantissa != 0), f.beyond == negativeZeroIsNaN && code == f.signBit():
		return math.NaN()
	case size > f.Largest:
		return math.Float64frombits(sign | f64Infinity | mantissa<<(f64Mantissa-f.Mantissa))
	case exponent == 0:
		return math.Float64frombits(sign | math.Float64bits(float64(mantissa)*PowerOfTwo(1-f.Bias-int(f.Mantissa))))
	default:
		return math.Float64frombits(sign | uint64(exponent-f.Bias+f64Bias)<<f64Mantissa | mantissa<<(f64Mantissa-f.Mantissa))
	}
}

// Rounding is a rounding mode, as the MODE register encodes it.
type Rounding uint8

// The rounding modes.
const (
	ToNearest Rounding = iota
	Upward
	Downward
	TowardZero
)

// Encode rounds a value to the format.
func (f *Format) Encode(v float64, mode Rounding) uint32 {
	if !IsFinite(v) {
		return f.encodeBeyond(v)
	}
	exponent, units := f.split(v)
	switch {
	case mode == ToNearest:
		return f.join(v, exponent, math.RoundToEven(units), true)
	case mode == Upward && v > 0, mode == Downward && v < 0:
		return f.join(v, exponent, math.Ceil(units), true)
	}
	return f.join(v, exponent, units, false)
}

// EncodeAtRandom rounds stochastically: it adds a random fraction of the last place, and truncates.
func (f *Format) EncodeAtRandom(v float64, random uint32) uint32 {
	if !IsFinite(v) {
		return f.encodeBeyond(v)
	}
	exponent, units := f.split(v)
	return f.join(v, exponent, units+float64(random)*0x1p-32, true)
}

// Saturate returns the finite number of the format's range that is nearest to a value.
func (f *Format) Saturate(v float64) float64 {
	if largest := f.Decode(f.Largest); math.Abs(v) > largest {
		return math.Copysign(largest, v)
	}
	return v
}

// split returns the exponent that a value has in the format, and its size in units of the last place.
func (f *Format) split(v float64) (exponent int, units float64) {
	exponent = min(max(int(math.Float64bits(v)>>f64Mantissa&0x7ff)-f64Bias, 1-f.Bias), f.Bias+2)
	return exponent, min(math.Abs(v)*PowerOfTwo(int(f.Mantissa)-exponent), PowerOfTwo(int(f.Mantissa)+1))
}

func (f *Format) join(v float64, exponent int, units float64, mayOverflow bool) uint32 {
	// The leading one of a normal number carries into the exponent field.
	size := uint32(exponent+f.Bias-1)<<f.Mantissa + uint32(units)
	switch {
	case size > f.Largest && mayOverflow:
		return f.encodeBeyond(math.Copysign(math.Inf(1), v))
	case size == 0 && f.beyond == negativeZeroIsNaN:
		return 0
	}
	return f.signOf(v) | min(size, f.Largest)
}

func (f *Format) signOf(v float64) uint32 { return f.signBit() * uint32(math.Float64bits(v)>>63) }

// encodeBeyond encodes an infinity or a NaN.
func (f *Format) encodeBeyond(v float64) uint32 {
	switch {
	case f.beyond == nothing:
		return f.signOf(v) | f.Largest
	case f.beyond == negativeZeroIsNaN:
		return f.signBit()
	case f.beyond == onlyNaN, math.IsInf(v, 0):
		return f.signOf(v) | (f.Largest + 1)
	case f.Bits == 8:
		return f.signOf(v) | 0x7f
	}
	payload := math.Float64bits(Quiet(v)) & (1<<f64Mantissa - 1) >> (f64Mantissa - f.Mantissa)
	return f.signOf(v) | (f.Largest + 1) | uint32(payload)
}
