package wave

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

func (t table) addConversions() {
	same := func(x *alu) { copy(x.real[3][x.Lo:x.Hi], x.real[0][x.Lo:x.Hi]) }
	for to, from := range map[string]string{
		"f16": "f32 u16 i16", "f32": "f16 bf16 f64 u32 i32", "f64": "f32 u32 i32",
		"u16": "f16", "i16": "f16", "u32": "f32 f64", "i32": "f32 f64",
	} {
		t.addFor(from, to+" *", onReals|anyRounding, ops{"cvt_" + to + "_*": same})
	}
	t.add("i32 f32", onReals, ops{
		"cvt_floor_i32_f32":   real1(math.Floor),
		"cvt_nearest_i32_f32": real1(func(a float64) float64 { return math.Floor(a + 0.5) }),
	})
	byteAt := func(shift uint) func(*alu) {
		return real1(func(a float64) float64 { return float64(uint8(uint32(a) >> shift)) })
	}
	t.add("f32 u32", onReals|anyRounding, ops{
		"cvt_f32_ubyte0": byteAt(0), "cvt_f32_ubyte1": byteAt(8), "cvt_f32_ubyte2": byteAt(16), "cvt_f32_ubyte3": byteAt(24),
		"cvt_off_f32_i4": real1(func(a float64) float64 { return float64(signExtend(uint64(a), 4)) / 16 }),
	})
	t.add("u32 f16", 0, ops{"pack_b32_f16": binary32(func(a, b uint32) uint32 { return a | b<<16 })})
	t.add("u32 f32", onReals|packsResult, ops{
		"cvt_pk_rtz_f16_f32": packReals(func(_ *alu, v float64) uint32 { return f16.encode(v, number.TowardZero) }),
		"cvt_pk_f16_f32": packReals(func(x *alu, v float64) uint32 {
			return f16.encode(x.limitHalf(v), number.Rounding(x.modeFor(f16, modeRounding)))
		}),
		"cvt_pk_bf16_f32": packReals(func(_ *alu, v float64) uint32 { return bf16.encode(v, number.ToNearest) }),
	})
	t.addSaturatingCasts()
}

// addSaturatingCasts defines the conversions of floats to narrow integers. A normalised one has its largest value at 1.
func (t table) addSaturatingCasts() {
	for _, name := range []string{"i16", "u16"} {
		lowest, highest := kindNames[name].integerRange()
		fit := func(v float64, lowest int64) uint32 { return uint32(uint16(saturate(v, lowest, highest))) }
		normalised := func(_ *alu, v float64) uint32 {
			return fit(math.RoundToEven(v*float64(highest)), max(lowest, -highest))
		}
		t.addFor("f16 f32", "u32 *", onReals|packsResult, ops{"cvt_pk_norm_" + name + "_*": packReals(normalised)})
		t.addFor(name, "* f16", onReals|packsResult, ops{"cvt_norm_*_f16": packReals(normalised)})
		t.addFor(name, "u32 f32", onReals|packsResult, ops{"cvt_pk_*_f32": packReals(func(_ *alu, v float64) uint32 { return fit(v, lowest) })})
	}
	t.add("u32 f32 u32", onReals|packsResult, ops{"cvt_pk_u8_f32": func(x *alu) {
		x.each(func(i uint) {
			shift := x.Src[1][0][i] & 3 * 8
			x.Dst[0][i] = x.Src[2][0][i]&^(0xff<<shift) | uint32(saturate(math.RoundToEven(x.real[0][i]), 0, 0xff))<<shift
		})
	}})
}

// saturate converts to an integer within a range. A NaN gives zero.
func saturate(v float64, lowest, highest int64) int64 {
	if math.IsNaN(v) {
		return 0
	}
	return int64(min(max(v, float64(lowest)), float64(highest)))
}

func packReals(half func(*alu, float64) uint32) func(*alu) {
	return func(x *alu) {
		x.each(func(i uint) { x.Dst[0][i] = half(x, x.real[0][i]) | half(x, x.real[1][i])<<16 })
	}
}
