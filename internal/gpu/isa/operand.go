package isa

// File says where an operand lives.
type File uint8

// The files.
const (
	None      File = iota // no operand
	Scalar                // SGPRs, and VCC, TTMP, M0 and EXEC at the numbers below
	Vector                // VGPRs
	Accum                 // AGPRs
	Special               // SCC and the other read-only sources below
	Null                  // reads as zero and discards writes
	Inline                // a constant in the operand field
	Literal               // a constant that follows the instruction
	Immediate             // a constant in a field of its own
)

// Numbers in the Scalar file, the same on every family.
const (
	FlatScratch = 102 // before gfx10
	XnackMask   = 104 // before gfx10
	VCC         = 106
	TTMP        = 108
	M0          = 124
	EXEC        = 126
	NumScalar   = 128
)

// Numbers in the Special file.
const (
	FlatScratchBaseLo = 230
	FlatScratchBaseHi = 231
	SharedBase        = 235
	SharedLimit       = 236
	PrivateBase       = 237
	PrivateLimit      = 238
	PopsExitingWaveID = 239
	VCCZ              = 251
	EXECZ             = 252
	SCC               = 253
	LDSDirectRead     = 254
)

// Half says which 16 bits of a register an operand is.
type Half uint8

// The halves. Writing Low or High keeps the other half; a 16-bit result that clears the upper half is Whole.
const (
	Whole Half = iota
	Low
	High
)

// Type is how an operand reads a constant.
type Type uint8

// The types. Operands that cannot be constants are B32, whatever their size, or B16.
const (
	B32        Type = iota // 32-bit integer or float, or several of them
	B16                    // 16-bit integer
	F16                    // half precision
	BF16                   // bfloat16
	B64                    // 64-bit integer whose 32-bit literal is zero-extended
	I64                    // 64-bit integer whose 32-bit literal is sign-extended
	F64                    // double, whose 32-bit literal is the upper half
	PackedB16              // two 16-bit integers
	PackedF16              // two halves
	PackedBF16             // two bfloat16s
	LaneMask               // one bit for each lane
	Signed16               // a sign-extended 16-bit immediate
	Unsigned16             // a zero-extended 16-bit immediate
	Label                  // a signed distance in words from the next instruction
)

// Mods are the modifiers of a source.
type Mods uint8

// The modifiers. Abs applies before Neg.
const (
	Neg Mods = 1 << iota
	Abs
	Sext
)

// Operand is a run of registers or a constant. The zero value is no operand.
type Operand struct {
	Reg   uint16 // first register
	File  File
	Count uint8 // 32-bit registers, or words of a constant
	Half  Half
	Type  Type
	Mods  Mods
	_     uint8
}

// IsReg reports whether the operand is in the Scalar, Vector or Accum file.
func (o Operand) IsReg() bool { return o.File >= Scalar && o.File <= Accum }

// IsConst reports whether Inst.Value knows the operand's value. Null counts as the constant zero.
func (o Operand) IsConst() bool { return o.File >= Null }

// Is reports whether the operand starts at the given register.
func (o Operand) Is(file File, reg uint16) bool { return o.File == file && o.Reg == reg }

// Overlaps reports whether two operands share any bits of a register or of SCC.
func (o Operand) Overlaps(p Operand) bool {
	return o.File == p.File && !o.IsConst() &&
		o.Reg < p.Reg+uint16(p.Count) && p.Reg < o.Reg+uint16(o.Count) &&
		(o.Half == Whole || p.Half == Whole || o.Half == p.Half)
}

// Operand codes that name no scalar register.
const (
	codeZero        = 128
	codeLastPlus    = 192 // 64
	codeLastInt     = 208 // -16
	codeFloats      = 240
	codeInv2Pi      = 248
	codeLiteral64   = 254
	codeLiteral     = 255
	firstVectorCode = 256
)

var inlineFloats = [...]struct {
	text      string
	f16, bf16 uint16
	f32       uint32
	f64       uint64
}{
	{"0.5", 0x3800, 0x3f00, 0x3f000000, 0x3fe0000000000000},
	{"-0.5", 0xb800, 0xbf00, 0xbf000000, 0xbfe0000000000000},
	{"1.0", 0x3c00, 0x3f80, 0x3f800000, 0x3ff0000000000000},
	{"-1.0", 0xbc00, 0xbf80, 0xbf800000, 0xbff0000000000000},
	{"2.0", 0x4000, 0x4000, 0x40000000, 0x4000000000000000},
	{"-2.0", 0xc000, 0xc000, 0xc0000000, 0xc000000000000000},
	{"4.0", 0x4400, 0x4080, 0x40800000, 0x4010000000000000},
	{"-4.0", 0xc400, 0xc080, 0xc0800000, 0xc010000000000000},
	{"0.15915494", 0x3118, 0x3e22, 0x3e22f983, 0x3fc45f306dc9c882},
}

// Value returns the bits of a constant operand, before its modifiers. Integers are sign-extended to 64 bits
// where the operand's type is signed or the constant is inline, so truncate the result to the width you need.
func (in *Inst) Value(o Operand) uint64 {
	switch {
	case o.File == Inline:
		return inlineValue(o)
	case o.File == Null:
		return 0
	case o.Type == Signed16, o.Type == Label:
		return uint64(int16(in.Imm()))
	case o.Type == Unsigned16:
		return uint64(in.Imm())
	case o.Reg == codeLiteral64:
		return in.Literal
	case o.Type == I64:
		return uint64(int32(in.Literal))
	case o.Type == F64:
		return in.Literal << 32
	}
	return in.Literal
}

func inlineValue(o Operand) uint64 {
	if o.Reg <= codeLastPlus {
		return uint64(o.Reg - codeZero)
	}
	if o.Reg <= codeLastInt {
		return uint64(codeLastPlus - int64(o.Reg))
	}
	f := &inlineFloats[o.Reg-codeFloats]
	switch o.Type {
	case F16, PackedF16:
		return uint64(f.f16)
	case BF16, PackedBF16:
		return uint64(f.bf16)
	case B64, I64, F64:
		return f.f64
	}
	return uint64(f.f32)
}
