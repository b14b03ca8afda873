package wave

import "math"

// rounding is a rounding mode, as the MODE register encodes it.
type rounding uint8

const (
	toNearest rounding = iota
	upward
	downward
	towardZero
)

const (
	quietBit    = 1 << 51
	f64Mantissa = 52
	f64Infinity = 0x7ff << f64Mantissa
)

// layout returns the mantissa width and the exponent bias of a floating-point kind.
func (k kind) layout() (mantissa uint, bias int) {
	switch k {
	case f16:
		return 10, 15
	case bf16:
		return 7, 127
	case f32:
		return 23, 127
	}
	return f64Mantissa, 1023
}

func (k kind) smallestNormal() float64 {
	_, bias := k.layout()
	return powerOfTwo(1 - bias)
}

// powerOfTwo needs an exponent in the normal range.
func powerOfTwo(exponent int) float64 {
	return math.Float64frombits(uint64(exponent+1023) << f64Mantissa)
}

func isSignalling(v float64) bool { return math.IsNaN(v) && math.Float64bits(v)&quietBit == 0 }

func quiet(nan float64) float64 { return math.Float64frombits(math.Float64bits(nan) | quietBit) }

// decode returns the value of a float of up to 32 bits. A signalling NaN stays one.
func (k kind) decode(v uint32) float64 {
	width, bias := k.layout()
	sign := uint64(v>>(k.bits()-1)) << 63
	mantissa := uint64(v) & lowBits(width)
	switch exponent := int(v>>width) & (2*bias + 1); exponent {
	case 0:
		return math.Float64frombits(sign | math.Float64bits(float64(mantissa)*powerOfTwo(1-bias-int(width))))
	case 2*bias + 1:
		return math.Float64frombits(sign | f64Infinity | mantissa<<(f64Mantissa-width))
	default:
		return math.Float64frombits(sign | uint64(exponent-bias+1023)<<f64Mantissa | mantissa<<(f64Mantissa-width))
	}
}

// encode rounds a value to a float of up to 32 bits.
func (k kind) encode(v float64, mode rounding) uint32 {
	width, bias := k.layout()
	raw := math.Float64bits(v)
	sign, infinity := uint32(raw>>63)<<(k.bits()-1), uint32(2*bias+1)<<width
	switch {
	case math.IsNaN(v):
		return sign | infinity | uint32((raw|quietBit)&lowBits(f64Mantissa)>>(f64Mantissa-width))
	case math.IsInf(v, 0):
		return sign | infinity
	}
	away := mode == upward && sign == 0 || mode == downward && sign != 0
	exponent := min(max(int(raw>>f64Mantissa&0x7ff)-1023, 1-bias), bias+1)
	units := min(math.Abs(v)*powerOfTwo(int(width)-exponent), powerOfTwo(int(width)+1))
	switch {
	case mode == toNearest:
		units = math.RoundToEven(units)
	case away:
		units = math.Ceil(units)
	}
	// The leading one of a normal number carries into the exponent field.
	size := uint32(exponent+bias-1)<<width + uint32(units)
	return sign | min(size, infinity-bit[uint32](mode != toNearest && !away))
}

// flush returns a zero of the same sign for a value below the smallest normal number.
func flush(v, smallestNormal float64) float64 {
	if math.Abs(v) < smallestNormal {
		return math.Copysign(0, v)
	}
	return v
}

// sumToOdd adds two numbers so that rounding the sum again, to a narrower format, is as good as rounding once.
func sumToOdd(a, b float64) float64 {
	sum := a + b
	fromB := sum - a
	lost := (a - (sum - fromB)) + (b - fromB)
	raw := math.Float64bits(sum)
	if raw&1 != 0 || !(lost < 0 || lost > 0) {
		return sum
	}
	if (lost > 0) == (sum > 0) {
		return math.Float64frombits(raw + 1)
	}
	return math.Float64frombits(raw - 1)
}
