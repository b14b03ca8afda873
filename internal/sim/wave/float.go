package wave

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

func (t table) addFloats() {
	t.addFor("f16 bf16 f32 f64", "*", onReals, ops{
		"add_*":    func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return a + b }) },
		"sub_*":    func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return a - b }) },
		"subrev_*": func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return b - a }) },
		"mul_*":    func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return a * b }) },

		"fma_* fmac_* fmaak_* fmamk_* fma_legacy_*": fusedMultiplyAdd,
		"div_fixup_* div_fixup_legacy_*":            fixUpQuotient,
		"fract_*":                                   fraction,
	})
	t.addFor("f16 f32", "*", onReals|flushes, ops{"mad_* mac_* madak_* madmk_*": unfusedMultiplyAdd})
	t.add("f16", onReals|flushes, ops{"mad_legacy_f16": unfusedMultiplyAdd})
	t.add("f32", onReals, ops{
		"mul_dx9_zero_f32":                   zeroWins(t["mul_f32"].run),
		"fma_dx9_zero_f32 fmac_dx9_zero_f32": zeroWins(fusedMultiplyAdd),
	})
	t.add("f32", onReals|flushes, ops{"mad_legacy_f32 mac_legacy_f32": zeroWins(unfusedMultiplyAdd)})
	t.add("f32", onReals, ops{"mullit_f32": multiplyForLighting})
	t.addFloatDots()
	t.addFor("f16 f32 f64", "*", onReals|anyRounding, ops{
		"trunc_*": real1(math.Trunc), "ceil_*": real1(math.Ceil), "floor_*": real1(math.Floor), "rndne_*": real1(math.RoundToEven),
		"frexp_mant_*": real1(func(a float64) float64 {
			mantissa, _ := math.Frexp(a)
			return mantissa
		}),
	})
	t.addFor("f32 f64", "* * i32", onReals, ops{"ldexp_*": real2(scale)})
	t.add("f16 f16 i16", onReals, ops{"ldexp_f16": real2(scale)})
	t.addFor("f32 f64", "i32 *", onReals, ops{"frexp_exp_i32_*": real1(exponentOf)})
	t.add("i16 f16", onReals, ops{"frexp_exp_i16_f16": real1(exponentOf)})
	t.addFloatExtremes()
	t.addApproximations()
	t.addDivision()
}

func fusedMultiplyAdd(x *alu) {
	if x.part.result == f64 {
		x.mapReals(func(a, b, c float64) float64 { return math.FMA(a, b, c) })
		return
	}
	x.mapReals(func(a, b, c float64) float64 { return number.SumToOdd(float64(a*b), c) })
}

func unfusedMultiplyAdd(x *alu) {
	k := x.part.sources[0]
	x.mapReals(func(a, b, c float64) float64 { return k.decode(k.flushBits(k.encode(a*b, number.ToNearest))) + c })
}

// zeroWins makes a product +0 if either factor is zero, whatever the other is.
func zeroWins(run func(*alu)) func(*alu) {
	return func(x *alu) {
		a, b := &x.real[0], &x.real[1]
		x.each(func(i uint) {
			if a[i] == 0 || b[i] == 0 {
				a[i], b[i] = 0, 0
			}
		})
		run(x)
	}
}

func multiplyForLighting(x *alu) {
	x.mapReals(func(a, b, guard float64) float64 {
		switch {
		case !(b > -math.MaxFloat32 && guard > 0):
			return -math.MaxFloat32
		case a == 0 || b == 0:
			return 0
		}
		return a * b
	})
}

func fraction(x *alu) {
	width, _ := x.part.result.layout()
	belowOne := 1 - number.PowerOfTwo(-1-int(width))
	x.mapReals(func(a, _, _ float64) float64 { return min(a-math.Floor(a), belowOne) })
}

func scale(v, exponent float64) float64 { return math.Ldexp(v, int(min(max(exponent, -5000), 5000))) }

func exponentOf(v float64) float64 {
	_, exponent := math.Frexp(v)
	return float64(exponent)
}

func (t table) addFloatExtremes() {
	low := func(x *alu, a, b float64) float64 { return x.preferNumber(a, b, min(a, b)) }
	high := func(x *alu, a, b float64) float64 { return x.preferNumber(a, b, max(a, b)) }
	minimum := func(_ *alu, a, b float64) float64 { return preferNaN(a, b, min(a, b)) }
	maximum := func(_ *alu, a, b float64) float64 { return preferNaN(a, b, max(a, b)) }
	type extreme = func(x *alu, a, b float64) float64
	of2 := func(f extreme) func(*alu) {
		return func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return f(x, a, b) }) }
	}
	of3 := func(first, second extreme) func(*alu) {
		return func(x *alu) { x.mapReals(func(a, b, c float64) float64 { return second(x, first(x, a, b), c) }) }
	}
	t.addFor("f16 bf16 f32 f64", "*", onReals|anyRounding, ops{
		"min_* min_num_*": of2(low), "min3_num_*": of3(low, low), "minmax_num_*": of3(low, high),
		"max_* max_num_*": of2(high), "max3_num_*": of3(high, high), "maxmin_num_*": of3(high, low),
		"minimum_*": of2(minimum), "minimum3_*": of3(minimum, minimum), "minimummaximum_*": of3(minimum, maximum),
		"maximum_*": of2(maximum), "maximum3_*": of3(maximum, maximum), "maximumminimum_*": of3(maximum, minimum),
		"med3_num_*": func(x *alu) {
			x.mapReals(func(a, b, c float64) float64 {
				if median := max(min(a, b), min(max(a, b), c)); !math.IsNaN(median) {
					return median
				}
				return low(x, low(x, a, b), c)
			})
		},
	})
}

// preferNumber returns the extreme of two numbers, or the one that is a number. In IEEE mode a signalling NaN wins.
func (w *Wave) preferNumber(a, b, extreme float64) float64 {
	switch {
	case !math.IsNaN(extreme):
		return extreme
	case math.IsNaN(a) && math.IsNaN(b), w.mode&modeIEEE != 0 && (number.IsSignalling(a) || number.IsSignalling(b)):
		return preferNaN(a, b, extreme)
	case math.IsNaN(a):
		return b
	}
	return a
}

func preferNaN(a, b, extreme float64) float64 {
	switch {
	case math.IsNaN(a):
		return number.Quiet(a)
	case math.IsNaN(b):
		return number.Quiet(b)
	}
	return extreme
}

// addApproximations defines the operations that hardware computes to about one unit in the last place.
func (t table) addApproximations() {
	approximations := ops{
		"rcp_* rcp_iflag_*": real1(func(a float64) float64 { return 1 / a }),
		"rsq_*":             real1(func(a float64) float64 { return 1 / math.Sqrt(a) }),
		"sqrt_*":            real1(math.Sqrt),
		"exp_*":             func(x *alu) { x.mapReals(func(a, _, _ float64) float64 { return number.Exp2(a) }) },
		"log_*":             real1(func(a float64) float64 { return math.Log(a) / math.Ln2 }),
	}
	t.addFor("f16 bf16 f64", "*", onReals|anyRounding, approximations)
	t.addFor("f32", "*", onReals|anyRounding|flushes, approximations)
	t.addFor("f16 bf16 f32", "*", onReals|anyRounding, ops{
		"sin_*":  real1(sineOfTurns),
		"cos_*":  real1(func(a float64) float64 { return sineOfTurns(0.25 - math.Abs(math.Remainder(a, 1))) }),
		"tanh_*": real1(math.Tanh),
	})
}

// sineOfTurns reduces its angle exactly, so that the zeros of the sine are exact too.
func sineOfTurns(turns float64) float64 {
	turns = math.Remainder(turns, 1)
	if math.Abs(turns) > 0.25 {
		turns = math.Copysign(0.5, turns) - turns
	}
	return math.Sin(2 * math.Pi * turns)
}
