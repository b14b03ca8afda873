package matrix

import (
	"math"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// The most elements that an operand has.
const (
	maxFactor = 32 * 128
	MaxResult = 32 * 64
)

// Operands are a product's registers, one after the other, each with a word for every lane. They may overlap.
type Operands struct {
	A, B, C, D []uint32
	Indices    []uint32
	Scales     [2][]uint32

	FlushesDenormals bool // the MODE register's, for f32 sources
	Saturates        bool // its FP16_OVFL
}

// Workspace is the room that Run needs.
type Workspace struct {
	factors       [2][maxFactor]float32
	sums, partial [MaxResult]float32
	terms         []simd.Term
}

// Run computes D = A * B + C, in all lanes. Each sum is a chain of fused steps in f32, by rising k.
func (p *Product) Run(o *Operands, w *Workspace) {
	if p.result == float64s {
		p.runInF64(o)
		return
	}
	flushes := p.flushes || p.followsTheMode && o.FlushesDenormals
	a, b := p.widen(0, o.A, w.factors[0][:], flushes), p.widen(1, o.B, w.factors[1][:], flushes)
	sums := w.sums[:p.resultItems()*p.lanes]
	if p.result == int32s {
		// No sum of 128 products of bytes reaches 2^24, so these are exact.
		clear(sums)
		p.multiply(sums, a, b, p.terms, o, w)
		addIntegers(o.D, o.C, sums, p.Clamp || o.Saturates)
		return
	}
	if p.result == float32s && p.scaleRegisters == 0 && !p.sparse {
		sums = asFloats(o.D)
	}
	p.loadAddend(sums, o.C)
	saturates := o.Saturates && allFinite(a) && allFinite(b) && allFinite(sums)
	if p.scaleRegisters != 0 {
		p.multiplyScaled(sums, a, b, o, w)
	} else {
		p.multiply(sums, a, b, p.terms, o, w)
	}
	if p.flushes {
		simd.Host.Flush(sums, float32(number.F32.SmallestNormal()))
	}
	if saturates {
		for i, sum := range sums {
			sums[i] = float32(p.result.format.Saturate(float64(sum)))
		}
	}
	p.storeResult(o.D, sums)
}

func allFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return !number.IsFinite(float64(v)) })
}

func (p *Product) multiply(sums, a, b []float32, terms []simd.Term, o *Operands, w *Workspace) {
	if p.tiles != nil {
		simd.Host.Multiply(sums, a, b, p.tiles, terms)
		return
	}
	for _, r := range p.rows {
		if p.sparse {
			terms = p.selectTerms(r.a, o.Indices, w)
		}
		simd.MultiplyRow(sums[r.d:][:min(p.n, simd.TileColumns)], a[r.a:], b[r.b:], terms)
	}
}

// selectTerms pairs each stored element of a row of A with the one of four in B that its index names.
// The index lies in the element's own lane.
func (p *Product) selectTerms(row int, indices []uint32, w *Workspace) []simd.Term {
	w.terms = w.terms[:0]
	for stored, term := range p.terms[:p.k/2] {
		place := row + int(term.A)
		at := p.firstIndexBit + 2*(place/p.lanes)
		index := int(indices[at/32*p.lanes+place%p.lanes] >> (at % 32) & 3)
		w.terms = append(w.terms, simd.Term{A: term.A, B: p.terms[stored/2*4+index].B})
	}
	return w.terms
}

// multiplyScaled sums each block of k by itself, and scales that sum.
func (p *Product) multiplyScaled(sums, a, b []float32, o *Operands, w *Workspace) {
	partial, blockLength := w.partial[:len(sums)], 32/p.scaleRegisters
	for block := range p.k / blockLength {
		clear(partial)
		p.multiply(partial, a, b, p.terms[block*blockLength:][:blockLength], o, w)
		var ofColumns [32]float64
		for column := range p.n {
			ofColumns[column] = p.scale(1, o.Scales[1], column, block)
		}
		for _, r := range p.rows {
			ofRow := p.scale(0, o.Scales[0], r.row, block)
			for i, ofColumn := range ofColumns[r.column:][:simd.TileColumns] {
				sums[r.d+i] = float32(number.SumToOdd(float64(float64(partial[r.d+i])*ofRow*ofColumn), float64(sums[r.d+i])))
			}
		}
	}
}

var scaleFormats = []func(code uint8) float64{
	number.Scale,
	func(code uint8) float64 { return number.E5M3.Decode(uint32(code)) },
	func(code uint8) float64 { return number.FP8.Decode(uint32(code) & 0x7f) },
}

// scale returns the scale of one block of a row of A, or of a column of B.
func (p *Product) scale(factor int, scales []uint32, row, block int) float64 {
	choice, decode := int(p.ScaleSelect[factor]), scaleFormats[p.ScaleFormats[factor]]
	switch file := p.scaleFiles[factor]; {
	case p.layout == mfmaLayout && file == isa.Inline:
		return decode(uint8(scales[0] >> number.F32.Mantissa))
	case p.layout == mfmaLayout:
		return decode(uint8(scales[block*p.n+row] >> (8 * choice)))
	case file == isa.Inline && scales[0] == 0:
		return 1
	case file != isa.Vector:
		return decode(uint8(scales[0]))
	case factor == 0 && p.m == p.lanes:
		choice = 0
	}
	return decode(uint8(scales[block/4*p.lanes+16*choice+row] >> (8 * (block % 4))))
}

// half returns where a 16-bit item of C or of the result starts. gfx11 gives each a register of its own.
func (p *Product) half(item int) (word, shift int) {
	switch {
	case p.HighHalf:
		return item * p.lanes, 16
	case p.layout.replicated:
		return item * p.lanes, 0
	}
	return item / 2 * p.lanes, item % 2 * 16
}

func (p *Product) loadAddend(sums []float32, c []uint32) {
	if p.addend.bits == 16 {
		for at := 0; at < len(sums); at += p.lanes {
			word, shift := p.half(at / p.lanes)
			for lane, v := range c[word:][:p.lanes] {
				sums[at+lane] = float32(p.addend.format.Decode(v >> shift & 0xffff))
			}
		}
	} else if from := asFloats(c); &from[0] != &sums[0] {
		copy(sums, from)
	}
	if p.absoluteC {
		for i, v := range sums {
			sums[i] = float32(math.Abs(float64(v)))
		}
	}
	if p.negatesC {
		negate(sums, p.lanes, 3)
	}
}

func (p *Product) storeResult(d []uint32, sums []float32) {
	if p.result.bits == 16 {
		for at := 0; at < len(sums); at += p.lanes {
			word, shift := p.half(at / p.lanes)
			for lane, sum := range sums[at:][:p.lanes] {
				d[word+lane] = d[word+lane]&^(0xffff<<shift) | p.result.format.Encode(float64(sum), number.ToNearest)<<shift
			}
		}
	} else if to := asFloats(d); &to[0] != &sums[0] {
		copy(to, sums)
	}
}

func addIntegers(d, c []uint32, sums []float32, clamps bool) {
	if &d[0] != &c[0] {
		copy(d, c)
	}
	if !clamps {
		simd.Host.AddIntegers(d, sums)
		return
	}
	for i, sum := range sums {
		d[i] = uint32(min(max(int64(int32(d[i]))+int64(sum), math.MinInt32), math.MaxInt32))
	}
}

func (p *Product) runInF64(o *Operands) {
	var a, b [64]float64
	var sums [16 * 16]float64
	load := func(to []float64, from []uint32, negated uint8) {
		for i := range to {
			at := i/p.lanes*2*p.lanes + i%p.lanes
			to[i] = math.Float64frombits(uint64(from[at]) | uint64(from[at+p.lanes])<<32)
		}
		if negated != 0 {
			negate(to, p.lanes, negated)
		}
	}
	load(a[:], o.A, p.negated[0])
	load(b[:], o.B, p.negated[1])
	if load(sums[:len(o.D)/2], o.C, 0); p.negatesC {
		negate(sums[:], p.lanes, 3)
	}
	for _, r := range p.rows {
		for column := range p.n {
			sum := sums[r.d+column]
			for _, term := range p.terms {
				sum = math.FMA(a[r.a+int(term.A)], b[r.b+int(term.B)+column], sum)
			}
			at := r.d/p.lanes*2*p.lanes + r.d%p.lanes + column
			o.D[at], o.D[at+p.lanes] = uint32(math.Float64bits(sum)), uint32(math.Float64bits(sum)>>32)
		}
	}
}
