package wave

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// Every floating-point operation is written once, on float64. Its sources are widened, which is exact, and its
// result is rounded to the destination's format.

// The bits of a denormal mode.
const (
	readsDenormals  = 1
	writesDenormals = 2
)

// modeFor returns one of the MODE register's two-bit fields for a kind.
func (w *Wave) modeFor(k kind, field uint) uint32 {
	if k != f32 && k != bf16 {
		field += 2
	}
	return w.mode >> field & 3
}

// denormals says whether the operation reads and writes denormals of a kind.
func (x *alu) denormals(k kind) uint32 {
	switch p := x.part; {
	case k == bf16:
		return readsDenormals | writesDenormals
	case p.traits&flushes != 0 && k == p.sources[0]:
		return 0
	case p.traits&keepsDenormals != 0:
		return readsDenormals | x.modeFor(k, modeDenormals)
	}
	return x.modeFor(k, modeDenormals)
}

func (x *alu) computeReals(in *Instr, p *part) error {
	mode := number.ToNearest
	if p.result.isFloat() {
		mode = number.Rounding(x.modeFor(p.result, modeRounding))
	}
	// An output modifier is ignored in IEEE mode and with denormals. The guides from gfx12 on do not say so.
	scales := p.omod != 0 && x.mode&modeIEEE == 0 && x.denormals(p.result)&writesDenormals == 0
	switch {
	case mode != number.ToNearest && p.traits&anyRounding == 0:
		return unsupported(in, "in a rounding mode other than to nearest")
	case p.omod != 0 && !scales && x.program.family >= target.GFX12:
		return unsupported(in, "with an output modifier and denormals")
	}
	for i := range p.src {
		x.widen(i, p.src[i].kind)
	}
	p.run(x)
	switch {
	case p.result.isFloat():
		x.modifyOutput(p, scales)
		x.narrow(p.result, mode)
	case p.result != laneBit && p.traits&packsResult == 0:
		x.truncate(p.result)
	}
	return nil
}

func (x *alu) widen(i int, k kind) {
	from, to := wordsOf(&x.Src[i]), &x.real[i]
	switch k {
	case laneBit:
	case f64:
		x.each(func(lane uint) { to[lane] = math.Float64frombits(from.get(lane)) })
	case f32:
		x.each(func(lane uint) {
			if to[lane] = float64(math.Float32frombits(from.low[lane])); from.low[lane]<<1 > 0xff000000 {
				to[lane] = f32.decode(from.low[lane])
			}
		})
	case f16, bf16:
		x.each(func(lane uint) { to[lane] = k.decode(from.low[lane]) })
	default:
		x.each(func(lane uint) { to[lane] = float64(k.integer(from.low[lane])) })
	}
	if k.isFloat() && x.denormals(k)&readsDenormals == 0 {
		smallest := k.smallestNormal()
		x.each(func(lane uint) { to[lane] = number.Flush(to[lane], smallest) })
	}
}

func (x *alu) modifyOutput(p *part, scales bool) {
	result := &x.real[3]
	if scales {
		factor := [...]float64{1, 2, 4, 0.5}[p.omod&3]
		x.each(func(i uint) { result[i] = float64(result[i]*factor) + 0 }) // which also turns -0 into +0
	}
	if !p.clamp {
		return
	}
	clampsNaN := x.mode&modeClampNaN != 0 || x.program.family >= target.GFX12
	x.each(func(i uint) {
		if !math.IsNaN(result[i]) {
			result[i] = min(max(result[i], 0), 1)
		} else if clampsNaN {
			result[i] = 0
		}
	})
}

func (x *alu) narrow(k kind, mode number.Rounding) {
	from, to := &x.real[3], wordsOf(&x.Dst)
	flushed := x.denormals(k)&writesDenormals == 0
	switch {
	case k == f64 && flushed:
		x.each(func(i uint) { to.set(i, math.Float64bits(number.Flush(from[i], f64.smallestNormal()))) })
		return
	case k == f64:
		x.each(func(i uint) { to.set(i, math.Float64bits(from[i])) })
	case k == f32 && mode == number.ToNearest:
		x.each(func(i uint) { to.low[i] = math.Float32bits(float32(from[i])) })
	case k == f16 && x.mode&modeF16Clamps != 0:
		x.each(func(i uint) { to.low[i] = k.encode(x.limitHalf(from[i]), mode) })
	default:
		x.each(func(i uint) { to.low[i] = k.encode(from[i], mode) })
	}
	if flushed {
		x.each(func(i uint) { to.low[i] = k.flushBits(to.low[i]) })
	}
}

// limitHalf applies FP16_OVFL, under which a finite result does not overflow.
func (w *Wave) limitHalf(v float64) float64 {
	if w.mode&modeF16Clamps != 0 && number.IsFinite(v) {
		return number.F16.Saturate(v)
	}
	return v
}

// flushBits is flush on the encoding of a float of up to 32 bits.
func (k kind) flushBits(v uint32) uint32 {
	width, _ := k.layout()
	if sign := uint32(1) << (k.bits() - 1); v&^sign>>width == 0 {
		return v & sign
	}
	return v
}

// truncate converts to an integer, which saturates, and is zero for a NaN.
func (x *alu) truncate(k kind) {
	lowest, highest := k.integerRange()
	from, to := &x.real[3], x.Dst[0]
	x.each(func(i uint) { to[i] = uint32(saturate(from[i], lowest, highest)) })
}

func (x *alu) mapReals(f func(a, b, c float64) float64) {
	r := &x.real
	for i, hi := x.Lo, min(x.Hi, maxLanes); i < hi; i++ {
		r[3][i] = f(r[0][i], r[1][i], r[2][i])
	}
}

func real1(f func(a float64) float64) func(*alu) {
	return func(x *alu) { x.mapReals(func(a, _, _ float64) float64 { return f(a) }) }
}

func real2(f func(a, b float64) float64) func(*alu) {
	return func(x *alu) { x.mapReals(func(a, b, _ float64) float64 { return f(a, b) }) }
}
