package simd

import (
	"math"

	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
)

// The size of a tile.
const (
	TileRows    = 4
	TileColumns = 16
)

// Tile is a piece of a matrix product. Its fields are positions in the operands: where each row of the result
// starts, where that row's factors start, and where the columns' factors start. Columns lie side by side.
type Tile struct {
	D, A [TileRows]int32
	B    int32
}

// Term is how far the factors of one term of the sum lie from those starts.
type Term struct{ A, B int32 }

// NaN is the bits of any NaN that a product yields. Processors differ in which one they would pass on.
const NaN = 0x7fc00000

func multiply(d, a, b []float32, tiles []Tile, terms []Term) {
	for _, tile := range tiles {
		for row, start := range tile.D {
			MultiplyRow(d[start:][:TileColumns], a[tile.A[row]:], b[tile.B:], terms)
		}
	}
}

// MultiplyRow is Multiply for one row of any length.
func MultiplyRow(d, a, b []float32, terms []Term) {
	for _, term := range terms {
		factor, factors := a[term.A], b[term.B:][:len(d)]
		for i := range d {
			d[i] = number.FMA32(factor, factors[i], d[i])
		}
	}
	for i, sum := range d {
		if math.IsNaN(float64(sum)) {
			d[i] = math.Float32frombits(NaN)
		}
	}
}

func widenHalves(to []float32, from []uint32, lanes int, widen func(half uint32) float32) {
	for start := 0; start < len(from); start += lanes {
		for lane, word := range from[start:][:lanes] {
			to[2*start+lane], to[2*start+lanes+lane] = widen(word&0xffff), widen(word>>16)
		}
	}
}

func widenF16(to []float32, from []uint32, lanes int) {
	widenHalves(to, from, lanes, func(half uint32) float32 { return float32(number.F16.Decode(half)) })
}

func widenBF16(to []float32, from []uint32, lanes int) {
	widenHalves(to, from, lanes, func(half uint32) float32 { return math.Float32frombits(half << 16) })
}

func widenBytes(to []float32, from []uint32, lanes int, signed bool) {
	for start := 0; start < len(from); start += lanes {
		for lane, word := range from[start:][:lanes] {
			for n := range 4 {
				if to[4*start+n*lanes+lane] = float32(uint8(word >> (8 * n))); signed {
					to[4*start+n*lanes+lane] = float32(int8(word >> (8 * n)))
				}
			}
		}
	}
}

func addIntegers(to []uint32, integers []float32) {
	for i, v := range integers {
		to[i] += uint32(int32(v))
	}
}

func flush(values []float32, smallest float32) {
	for i, v := range values {
		if v < smallest && v > -smallest {
			values[i] = math.Float32frombits(math.Float32bits(v) & (1 << 31))
		}
	}
}
