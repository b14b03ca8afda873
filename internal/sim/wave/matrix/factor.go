package matrix

import (
	"math"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

func asFloats(words []uint32) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(words))), len(words))
}

// values returns the value of each code of a type of up to 8 bits. All of them are exact in a float32.
func (e element) values() []float32 {
	if e.bits > 8 {
		return nil
	}
	values := make([]float32, 256)
	for code := range 1 << e.bits {
		switch {
		case e.format != nil:
			values[code] = float32(e.format.Decode(uint32(code)))
		case e.signed && code>>(e.bits-1) != 0:
			values[code] = float32(code - 1<<e.bits)
		default:
			values[code] = float32(code)
		}
	}
	return values
}

// widen returns a factor's elements as float32, each in its place.
func (p *Product) widen(factor int, registers []uint32, room []float32, flushes bool) []float32 {
	e := p.factors[factor]
	to := room[:len(registers)*32/e.bits]
	switch {
	case e.format == nil && e.bits == 8:
		simd.Host.WidenBytes(to, registers, p.lanes, e.signed)
	case e.format == number.F32:
		copy(to, asFloats(registers))
	case e.format == number.F16:
		simd.Host.WidenF16(to, registers, p.lanes)
	case e.format == number.BF16:
		simd.Host.WidenBF16(to, registers, p.lanes)
	default:
		lookUp(to, registers, p.lanes, e.bits, (*[256]float32)(p.values[factor]))
	}
	if p.shortMantissa {
		shorten(to)
	}
	if flushes {
		simd.Host.Flush(to, float32(e.format.SmallestNormal()))
	}
	if p.negated[factor] != 0 {
		negate(to, p.lanes, p.negated[factor])
	}
	if factor == 1 && p.laneGroups != 0 {
		regroup(to, laneGroupsOfB[p.laneGroups])
	}
	return to
}

func lookUp(to []float32, from []uint32, lanes, bits int, values *[256]float32) {
	mask := uint32(1)<<bits - 1
	for at := 0; len(to) > 0; at, to = at+bits, to[lanes:] {
		words, shift, item := from[at/32*lanes:][:lanes], at%32, to[:lanes]
		if shift+bits <= 32 {
			for lane, word := range words {
				item[lane] = values[uint8(word>>(shift&31)&mask)]
			}
			continue
		}
		for lane, next := range from[(at/32+1)*lanes:][:lanes] {
			item[lane] = values[uint8((words[lane]>>shift|next<<(32-shift))&mask)]
		}
	}
}

// shorten cuts mantissas to the 10 bits of xf32.
func shorten(values []float32) {
	const droppedBits = 13
	for i, v := range values {
		if !math.IsNaN(float64(v)) {
			values[i] = math.Float32frombits(math.Float32bits(v) >> droppedBits << droppedBits)
		}
	}
}

// negate takes a bit for the even items and one for the odd items.
func negate[T float32 | float64](values []T, lanes int, which uint8) {
	for i, v := range values {
		if which>>(i/lanes%2)&1 != 0 {
			values[i] = -v
		}
	}
}

func regroup(values []float32, from [4]int) {
	const groupLanes = 16
	for ; len(values) > 0; values = values[len(from)*groupLanes:] {
		old := [len(from) * groupLanes]float32(values)
		for group, source := range from {
			copy(values[group*groupLanes:], old[source*groupLanes:][:groupLanes])
		}
	}
}
