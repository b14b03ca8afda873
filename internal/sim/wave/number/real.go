package number

import "math"

// PowerOfTwo needs an exponent in float64's normal range.
func PowerOfTwo(exponent int) float64 {
	return math.Float64frombits(uint64(exponent+f64Bias) << f64Mantissa)
}

// Scale returns the value of a scale that is all exponent (E8M0).
func Scale(code uint8) float64 {
	if code == 0xff {
		return math.NaN()
	}
	return PowerOfTwo(int(code) - F32.Bias)
}

// IsFinite reports whether a value is neither an infinity nor a NaN.
func IsFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// IsSignalling reports whether a value is a signalling NaN.
func IsSignalling(v float64) bool { return math.IsNaN(v) && math.Float64bits(v)&quietBit == 0 }

// Quiet makes a NaN quiet.
func Quiet(nan float64) float64 { return math.Float64frombits(math.Float64bits(nan) | quietBit) }

// Flush returns a zero of the same sign for a value below the smallest normal number.
func Flush(v, smallestNormal float64) float64 {
	if math.Abs(v) < smallestNormal {
		return math.Copysign(0, v)
	}
	return v
}

// SumToOdd adds two numbers so that rounding the sum again, to a narrower format, is as good as rounding once.
func SumToOdd(a, b float64) float64 {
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

// FMA32 returns a*b + c, rounded once.
func FMA32(a, b, c float32) float32 {
	return float32(SumToOdd(float64(float64(a)*float64(b)), float64(c)))
}

const exp2Steps = 64

var exp2Table = func() (table [exp2Steps]float64) {
	for i := range table {
		table[i] = math.Exp2(float64(i) / exp2Steps)
	}
	return table
}()

// Exp2 is math.Exp2 to about 40 bits, and several times as fast.
func Exp2(v float64) float64 {
	if !(math.Abs(v) < 1000) {
		return math.Exp2(v)
	}
	steps := math.RoundToEven(v * exp2Steps)
	n, r := int(steps), float64((v-steps/exp2Steps)*math.Ln2)
	series := float64(r * (1 + float64(r*(1.0/2+float64(r*(1.0/6+r/24))))))
	return exp2Table[n&(exp2Steps-1)] * (1 + series) * PowerOfTwo(n>>6)
}
