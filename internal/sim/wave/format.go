package wave

import "github.com/wavecheck/wavecheck/internal/sim/wave/number"

const f64Mantissa = 52

var formats = [...]*number.Format{f16: number.F16, bf16: number.BF16, f32: number.F32}

// layout returns the mantissa width and the exponent bias of a floating-point kind.
func (k kind) layout() (mantissa uint, bias int) {
	if k == f64 {
		return f64Mantissa, 1023
	}
	return formats[k].Mantissa, formats[k].Bias
}

func (k kind) smallestNormal() float64 {
	_, bias := k.layout()
	return number.PowerOfTwo(1 - bias)
}

// decode returns the value of a float of up to 32 bits.
func (k kind) decode(v uint32) float64 { return formats[k].Decode(v) }

// encode rounds a value to a float of up to 32 bits.
func (k kind) encode(v float64, mode number.Rounding) uint32 { return formats[k].Encode(v, mode) }
