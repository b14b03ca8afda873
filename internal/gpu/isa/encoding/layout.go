// Package encoding says where each family keeps the fields of its instructions, and defines the rows of the
// opcode tables. The generator and the decoder share it.
package encoding

import "github.com/wavecheck/wavecheck/internal/gpu/target"

// Words is an instruction, or a pattern of its bits. The longest has five words; eight spare the bounds checks.
type Words [8]uint32

// Bits is a run of bits within one word, numbered from the start of the instruction.
type Bits struct{ Pos, Width uint8 }

func span(hi, lo uint8) Bits { return Bits{lo, hi - lo + 1} }

// Bit is the run of one bit.
func Bit(pos uint8) Bits { return Bits{pos, 1} }

// Get returns the value of the bits, which is 0 if there are none.
func (w *Words) Get(b Bits) uint32 {
	return w[b.Pos>>5] >> (b.Pos & 31) & uint32(uint64(1)<<(b.Width&63)-1)
}

// Head returns the first two words, which decide the encoding.
func (w *Words) Head() uint64 { return uint64(w[0]) | uint64(w[1])<<32 }

// With returns a copy whose bits have the value.
func (w Words) With(b Bits, value uint32) Words {
	mask := uint32(uint64(1)<<b.Width-1) << (b.Pos & 31)
	w[b.Pos>>5] = w[b.Pos>>5]&^mask | value<<(b.Pos&31)&mask
	return w
}

// Kind is how a field names its operand.
type Kind uint8

// The kinds of field.
const (
	Source    Kind = iota // an operand code: a scalar register, a constant or, from 256, a vector register
	VGPR                  // a vector register's number
	Immediate             // the value itself
)

// Field is a place for an operand. The opcode table says which fields an operation uses.
type Field struct {
	Name string
	Bits
	Kind  Kind
	Shift uint8 // the field holds the register's number shifted right by this much

	Neg, Abs, Sext Bits
	High           Bits // selects the upper half of a 16-bit operand
	Acc            Bits // turns a VGPR into an AGPR
	Scalar         Bits // turns a VGPR field into a Source
	Opposite       Bits // the register's lowest bit is the opposite of this one
}

// Modifier is a field that is printed after the operands.
type Modifier struct {
	Name string
	Bits
}

// Format is the broad kind of an encoding.
type Format uint8

// The formats.
const (
	SALU Format = iota
	VALU
	DualX
	DualY
	SMEM
	DS
	Flat
	Global
	Scratch
	Buffer
	Image
	Tensor
)

// Layout is one encoding.
type Layout struct {
	Name   string
	Format Format
	Size   uint8  // in bytes, without a literal
	Suffix string // added to most mnemonics

	Mask, Match Words
	Opcode      Bits
	OpcodeHigh  Bits // further bits of the opcode, where it is split
	Fields      []Field
	Modifiers   []Modifier
	Second      *Layout // the other half of a dual issue
	// ScatteredAddresses are where an image instruction may name each register of its address.
	ScatteredAddresses []Bits

	// Reused bits mean different things to different operations, so the generator finds their meaning for each.
	Reused []uint8
	// Reserved bits must be clear in an operation that gives them no meaning.
	Reserved []uint8
	// Seeds are the patterns from which the generator looks for a valid instruction, best first.
	Seeds []Words
}

// Matches reports whether an instruction has the layout's fixed bits.
func (l *Layout) Matches(w *Words) bool {
	return w.Head()&l.Mask.Head() == l.Match.Head()
}

// OpcodeOf reads an instruction's opcode.
func (l *Layout) OpcodeOf(w *Words) uint32 {
	return w.Get(l.Opcode) | w.Get(l.OpcodeHigh)<<(l.Opcode.Width&31)
}

// NumOpcodes is the size of the layout's opcode space.
func (l *Layout) NumOpcodes() uint32 { return 1 << (l.Opcode.Width + l.OpcodeHigh.Width) }

// Encode puts the layout's fixed bits and an opcode into a pattern.
func (l *Layout) Encode(w Words, opcode uint32) Words {
	for i := range w {
		w[i] = w[i]&^l.Mask[i] | l.Match[i]
	}
	return w.With(l.Opcode, opcode).With(l.OpcodeHigh, opcode>>l.Opcode.Width)
}

// Field finds a field by name.
func (l *Layout) Field(name string) (Field, bool) {
	for _, f := range l.Fields {
		if f.Name == name {
			return f, true
		}
	}
	return Field{}, false
}

// Modifier finds a modifier's bits by name. There are none if the layout lacks it.
func (l *Layout) Modifier(name string) Bits {
	for _, m := range l.Modifiers {
		if m.Name == name {
			return m.Bits
		}
	}
	return Bits{}
}

// where returns the layout with more fixed bits.
func (l Layout) where(b Bits, value uint32) Layout {
	l.Mask = l.Mask.With(b, ^uint32(0))
	l.Match = l.Match.With(b, value)
	return l
}

// prefix returns the layout with the top bits of its first word fixed.
func (l Layout) prefix(width uint8, value uint32) Layout {
	return l.where(Bits{32 - width, width}, value)
}

// Layouts returns a family's encodings. An instruction has the first that matches it.
// Those that only graphics shaders use (exports and interpolation) are left out.
func Layouts(f target.Family) []Layout {
	layouts := scalarLayouts()
	layouts = append(layouts, vectorLayouts(f)...)
	return append(layouts, memoryLayouts(f)...)
}

func source(name string, hi, lo uint8) Field { return Field{Name: name, Bits: span(hi, lo)} }

func vgpr(name string, lo uint8) Field { return Field{Name: name, Bits: Bits{lo, 8}, Kind: VGPR} }

func flag(name string, pos uint8) Modifier { return Modifier{name, Bit(pos)} }

func scalarLayouts() []Layout {
	sdst, src0, src1 := source("sdst", 22, 16), source("src0", 7, 0), source("src1", 15, 8)
	simm := Field{Name: "simm", Bits: span(15, 0), Kind: Immediate}
	return []Layout{
		Layout{Name: "SOP1", Size: 4, Opcode: span(15, 8), Fields: []Field{sdst, src0}}.prefix(9, 0b101111101),
		Layout{Name: "SOPC", Size: 4, Opcode: span(22, 16), Fields: []Field{src0, src1}}.prefix(9, 0b101111110),
		Layout{Name: "SOPP", Size: 4, Opcode: span(22, 16), Fields: []Field{simm}}.prefix(9, 0b101111111),
		Layout{Name: "SOPK", Size: 4, Opcode: span(27, 23), Fields: []Field{sdst, simm}}.prefix(4, 0b1011),
		Layout{Name: "SOP2", Size: 4, Opcode: span(29, 23), Fields: []Field{sdst, src0, src1}}.prefix(2, 0b10),
	}
}
