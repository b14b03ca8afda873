package wave

import (
	"math"
	"math/big"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// A correctly rounded division is a sequence: v_div_scale moves the operands away from the ends of the range,
// fused steps refine a reciprocal, v_div_fmas takes the last step and undoes the scaling, and v_div_fixup
// deals with zeros, infinities and NaNs.

func (t table) addDivision() {
	t.addFor("f32 f64", "*", onReals, ops{"div_scale_*": scaleForDivision})
	t.addFor("f32 f64", "*", onReals|keepsDenormals, ops{"div_fmas_*": finishDivision})
	t.add("f64 f64 u32", onReals, ops{"trig_preop_f64": real2(segmentOfTwoOverPi)})
}

// divisionLimits returns the exponent by which operands are scaled, and the difference of exponents that needs it.
func (k kind) divisionLimits() (step, gap int) {
	if k == f64 {
		return 128, 768
	}
	return 64, 96
}

// exponentField is the biased exponent that a value has in a format.
func (k kind) exponentField(v float64) int {
	_, bias := k.layout()
	return min(max(int(math.Float64bits(v)>>f64Mantissa&0x7ff)-1023+bias, 0), 2*bias+1)
}

func scaleForDivision(x *alu) {
	k, r := x.part.result, &x.real
	x.test(func(i uint) uint64 {
		value, denominator, numerator := r[0][i], r[1][i], r[2][i]
		below, above := k.divisionScales(denominator, numerator)
		switch {
		case denominator == 0 || numerator == 0:
			r[3][i] = math.NaN()
		case value == denominator:
			r[3][i] = math.Ldexp(value, below)
		default:
			r[3][i] = math.Ldexp(value, above)
		}
		return bit[uint64](below != above)
	})
}

// divisionScales returns the exponents by which to scale the denominator and the numerator. The guides put the
// cases in terms of denormal quotients, but hardware compares exponent fields, as AMD's own emulator records.
func (k kind) divisionScales(denominator, numerator float64) (below, above int) {
	step, gap := k.divisionLimits()
	width, bias := k.layout()
	bottom, top := k.exponentField(denominator), k.exponentField(numerator)
	tinyReciprocal, tinyQuotient := bottom >= 2*bias-1, bottom-top >= gap
	switch {
	case top-bottom >= gap:
		return step, 0
	case bottom == 0:
		return step, step
	case tinyReciprocal && tinyQuotient:
		return -step, 0
	case tinyReciprocal:
		return -step, -step
	case tinyQuotient:
		return 0, step
	case top <= int(width)+1:
		return step, step
	}
	return 0, 0
}

func finishDivision(x *alu) {
	fusedMultiplyAdd(x)
	k, r := x.part.result, &x.real
	for i := range setBits(x.laneMask(isa.VCC) & x.Exec()) {
		step, _ := k.divisionLimits()
		if math.Abs(r[2][i]) < 2 {
			step = -step
		}
		unscaled := r[3][i]
		if r[3][i] = math.Ldexp(unscaled, step); k == f64 && math.Abs(r[3][i]) <= k.smallestNormal() && unscaled != 0 {
			r[3][i] = denormalMultiplyAdd(r[0][i], r[1][i], r[2][i], step)
		}
	}
}

// denormalMultiplyAdd rounds (a*b + c) * 2^exponent once, where scaling a float64 would round it again.
func denormalMultiplyAdd(a, b, c float64, exponent int) float64 {
	const exactBits = 4400
	sum := new(big.Float).SetPrec(exactBits).Mul(big.NewFloat(a), big.NewFloat(b))
	result, _ := sum.SetMantExp(sum.Add(sum, big.NewFloat(c)), exponent).Float64()
	return result
}

func fixUpQuotient(x *alu) {
	k := x.part.result
	width, bias := k.layout()
	x.mapReals(func(quotient, denominator, numerator float64) float64 {
		direct := numerator / denominator
		switch gap := k.exponentField(numerator) - k.exponentField(denominator); {
		case math.IsNaN(direct), denominator == 0, numerator == 0, math.IsInf(denominator, 0), math.IsInf(numerator, 0):
			return direct
		case k != f16 && gap < -bias-int(width):
			return math.Copysign(0, direct)
		case k != f16 && math.IsNaN(quotient):
			return math.Copysign(math.Inf(1), direct)
		}
		return math.Copysign(quotient, direct)
	})
}

const twoOverPiBits = 1201

// twoOverPi returns the leading bits of 2/pi, by Machin's formula.
var twoOverPi = sync.OnceValue(func() *big.Int {
	const precision = twoOverPiBits + 64
	one := new(big.Int).Lsh(big.NewInt(1), precision)
	arctanOfInverse := func(n, times int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Quo(one, big.NewInt(n))
		for k := int64(1); power.Sign() != 0; k += 2 {
			sum.Add(sum, new(big.Int).Quo(power, big.NewInt(k)))
			power.Quo(power, big.NewInt(-n*n))
		}
		return sum.Mul(sum, big.NewInt(times))
	}
	halfPi := new(big.Int).Sub(arctanOfInverse(5, 8), arctanOfInverse(239, 2))
	return halfPi.Quo(new(big.Int).Lsh(one, twoOverPiBits), halfPi)
})

// segmentOfTwoOverPi returns the 53 bits of 2/pi that matter for reducing an angle, or those that follow.
func segmentOfTwoOverPi(angle, segment float64) float64 {
	exponent := f64.exponentField(angle)
	skipped := 53*int(uint32(segment)&31) + max(0, exponent-1077)
	var digits uint64
	for i := range 53 {
		digits <<= 1
		if position := twoOverPiBits - 1 - skipped - i; position >= 0 {
			digits |= uint64(twoOverPi().Bit(position))
		}
	}
	if exponent >= 1968 {
		skipped -= 128
	}
	return math.Ldexp(float64(digits), -53-skipped)
}
