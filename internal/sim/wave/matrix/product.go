// Package matrix computes the matrix products of every family (MFMA, WMMA and their sparse and scaled forms),
// and says where the transposing loads put their elements.
package matrix

import (
	"errors"
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// Product is one form of matrix instruction, ready to run on any registers. It is safe for concurrent use.
type Product struct {
	form
	shape
	rows  []resultRow
	tiles []simd.Tile // the same rows, if they are wide enough
	terms []simd.Term // by k. In a sparse product, A is by the position among the elements that are stored.

	// values gives, for a factor of up to 8 bits, the value of each code.
	values [2][]float32
	// negated has, for each factor, a bit for its even items and one for its odd items.
	negated                 [2]uint8
	negatesC, absoluteC     bool
	laneGroups              int // of B; see laneGroupsOfB
	firstIndexBit           int
	flushes, followsTheMode bool // what happens to denormals
}

// resultRow is up to simd.TileColumns elements of one row: the places of the first, of its row of A and of its column of B.
type resultRow struct{ d, a, b, row, column int }

// form is all that a product depends on.
type form struct {
	target          *target.Target
	name            string
	waveSize        int
	resultRegisters int
	isa.MatrixModifiers
	scaleRegisters int         // 0 if it is not scaled
	scaleFiles     [2]isa.File // of the scales of A and B
}

var products sync.Map // *Product by form

// Compile prepares an instruction whose Op is a MatrixProduct. An error says what about it has no defined meaning.
func Compile(t *target.Target, in *isa.Inst) (*Product, error) {
	f := form{t, in.Op.Name, int(in.WaveSize), int(in.Dst[0].Count), in.Matrix(), int(in.Src[3].Count), [2]isa.File{in.Src[3].File, in.Src[4].File}}
	if known, ok := products.Load(f); ok {
		return known.(*Product), nil
	}
	s, err := newShape(t, f.name, f.waveSize, f.resultRegisters, f.MatrixModifiers)
	if err != nil {
		return nil, err
	}
	p := &Product{form: f, shape: s}
	if err := p.readModifiers(); err != nil {
		return nil, err
	}
	p.placeElements()
	for i, e := range p.factors {
		p.values[i] = e.values()
	}
	isHalf := p.factors[0].bits == 16
	p.flushes, p.followsTheMode = t.Family == target.GFX90A && isHalf, p.layout == mfmaLayout && p.factors[0] == float32s && !p.shortMantissa
	products.Store(f, p)
	return p, nil
}

func (p *Product) readModifiers() error {
	switch {
	case p.ScaleFormats[0] >= uint8(len(scaleFormats)), p.ScaleFormats[1] >= uint8(len(scaleFormats)):
		return errors.New("with a reserved format")
	case p.target.Family == target.GFX1250 && p.lanes != 32:
		return errors.New("in a wave of 64 lanes")
	case p.layout != mfmaLayout:
		p.readSigns()
	case p.result == float64s && p.target.Family == target.GFX942:
		p.negated, p.negatesC = [2]uint8{p.BLGP & 1 * 3, p.BLGP >> 1 & 1 * 3}, p.BLGP&4 != 0
	case p.result == float64s && p.BLGP != 0:
		return errors.New("with blgp")
	case p.result == float64s, p.sparse:
	case 1<<p.CBSZ > p.blocks || p.ABID >= 1<<p.CBSZ:
		return errors.New("with a cbsz or abid beyond its blocks")
	default:
		p.laneGroups = int(p.BLGP)
	}
	if !p.sparse {
		return nil
	}
	setBits := 2 * p.factorSpread(0).items
	sets := max(32/setBits, 1)
	if p.firstIndexBit = int(p.IndexKey) * setBits; p.layout == mfmaLayout && p.CBSZ&3 == 0 {
		p.firstIndexBit = int(p.ABID) % sets * setBits
	}
	if int(p.IndexKey) >= sets {
		return errors.New("with an index_key beyond its indices")
	}
	return nil
}

// readSigns reads a WMMA's neg_lo and neg_hi, which for integers have said which are signed.
func (p *Product) readSigns() {
	for i, e := range p.factors {
		if low, high := p.NegLo>>i&1, p.NegHi>>i&1; e.bits == 16 {
			p.negated[i] = low | high<<1
		} else if e.bits >= 32 {
			p.negated[i] = low * 3
		}
	}
	if p.result != int32s && !p.sparse {
		p.negatesC, p.absoluteC = p.NegLo&4 != 0, p.NegHi&4 != 0
	}
}

func (p *Product) placeElements() {
	ofA, ofB := p.factorSpread(0), p.factorSpread(1)
	for k := range p.k {
		p.terms = append(p.terms, simd.Term{A: int32(ofA.place(k)), B: int32(ofB.place(k))})
	}
	for block := range p.blocks {
		blockOfA := block
		if p.blocks > 1 && p.result != float64s {
			blockOfA = block>>p.CBSZ<<p.CBSZ + int(p.ABID)
		}
		for row := range p.m {
			d := p.rowOfResult(block, row)
			a, b := p.rowOfA(blockOfA, row, d%p.lanes), p.firstColumnOfB(block, d%p.lanes)
			for column := 0; column < p.n; column += simd.TileColumns {
				p.rows = append(p.rows, resultRow{d + column, a, b + column, row, column})
			}
		}
	}
	if p.n < simd.TileColumns || p.sparse {
		return
	}
	slices.SortStableFunc(p.rows, func(x, y resultRow) int { return x.b - y.b })
	for rows := range slices.Chunk(p.rows, simd.TileRows) {
		tile := simd.Tile{B: int32(rows[0].b)}
		for i, r := range rows {
			tile.D[i], tile.A[i] = int32(r.d), int32(r.a)
		}
		p.tiles = append(p.tiles, tile)
	}
}

// Sparse reports whether the product takes indices in place of C, and adds to its result.
func (p *Product) Sparse() bool { return p.sparse }

// KeepsPartOfResult reports whether some bits of the result's registers stay as they were.
func (p *Product) KeepsPartOfResult() bool {
	return p.resultItems()*p.result.bits < 32*p.resultRegisters
}

// Splat returns two words that, repeated, give every element of C the value of a constant.
func (p *Product) Splat(in *isa.Inst) [2]uint32 {
	constant := in.Src[2]
	switch constant.Type = isa.B32; {
	case p.addend == float64s:
		constant.Type = isa.F64
		return [2]uint32{uint32(in.Value(constant)), uint32(in.Value(constant) >> 32)}
	case p.addend.bits == 16:
		if constant.Type = isa.F16; p.addend == floats(number.BF16) {
			constant.Type = isa.BF16
		}
		both := uint32(uint16(in.Value(constant))) * 0x10001
		return [2]uint32{both, both}
	}
	return [2]uint32{uint32(in.Value(constant)), uint32(in.Value(constant))}
}
