// Package isa decodes and prints AMD GPU machine code, and says what each instruction reads and writes.
package isa

// Inst is one decoded instruction. It is a flat value: copying it copies everything.
//
// ALU operands stand in the order of the assembly syntax, whatever the encoding, and unused slots are zero.
// A carry-out is Dst[1]; a carry-in, a selecting mask or an accumulator (v_fmac) is Src[2]; s_addk and s_mulk
// have their destination as Src[0]. v_cmpx has EXEC as Dst[1], and Null as Dst[0] where it writes nothing else.
// Memory operands have fixed slots: use Address, Base, ScalarOffset, Data and Data2, and Dst[0] for the result.
type Inst struct {
	Addr    uint64
	Op      *Opcode // never nil; its Class is Unknown for bytes that did not decode
	Literal uint64  // the literal or immediate field as encoded; Value applies an operand's type to it
	Dst     [2]Operand
	Src     [5]Operand
	Dual    Dual // the second half of a dual issue

	Offset  int32 // bytes added to the address of a memory instruction
	Offset2 int32 // likewise, for the second address of a two-address LDS form
	Policy  Policy
	Flags   Flags

	Size     uint8 // in bytes
	WaveSize uint8
	OMod     uint8 // output modifier: 0 none, 1 times 2, 2 times 4, 3 halved
	OpSel    uint8 // bit i is for Src[i] and bit 3 for the result; unless Op.Packed, also shown in each Half
	OpSelHi  uint8
	NegHi    uint8 // bit i negates the high half of a packed Src[i]; the operand's Neg negates the low half
	BitOp    uint8 // truth table of v_bitop3
	SDWA     SDWA  // if Flags has HasSDWA
	DPP      DPP   // if Flags has HasDPP or HasDPP8

	words [5]uint32
}

// Flags are an instruction's one-bit modifiers.
type Flags uint16

// The flags.
const (
	Clamp       Flags = 1 << iota
	HasSDWA           // Inst.SDWA applies
	HasDPP            // Inst.DPP.Ctrl and the masks apply
	HasDPP8           // Inst.DPP.Ctrl holds eight lane numbers of three bits each
	OffEn             // a buffer address holds an offset; with IdxEn, in its second register
	IdxEn             // a buffer address holds an index
	LDSDirect         // a load writes LDS, or a store reads it, in place of a register
	GDS               // a ds instruction uses the global data share
	TFE               // a load writes a status word after its data
	ScaleOffset       // the offset register counts elements, not bytes
	Scaled            // a matrix product has scales for A and B, as Src[3] and Src[4]
)

// Has reports whether any of the flags is set.
func (in *Inst) Has(f Flags) bool { return in.Flags&f != 0 }

// Policy holds the cache-policy bits as encoded. Their meaning depends on the family.
type Policy struct {
	GLC   bool // sc0 on gfx942
	SLC   bool // nt on gfx942
	DLC   bool
	SCC   bool // sc1 on gfx942
	NV    bool
	Scope uint8 // from gfx12: 0 CU, 1 SE, 2 DEV, 3 SYS
	TH    uint8 // from gfx12
}

// Select names the part of a register that SDWA uses.
type Select uint8

// The parts, as encoded.
const (
	Byte0 Select = iota
	Byte1
	Byte2
	Byte3
	Word0
	Word1
	Dword
)

// Unused says what SDWA does with the rest of its destination.
type Unused uint8

// The treatments, as encoded.
const (
	UnusedPad Unused = iota
	UnusedSext
	UnusedPreserve
)

// SDWA holds the sub-dword selections. Sign extension of a source is its operand's Sext.
type SDWA struct {
	Dst    Select
	Unused Unused
	Src    [2]Select
}

// DPP holds the lane shuffle of Src[0], as encoded.
type DPP struct {
	Ctrl          uint32
	RowMask       uint8
	BankMask      uint8
	BoundCtrl     bool
	FetchInactive bool
}

// Dual is the second operation of a dual issue. Its Op is nil in any other instruction.
type Dual struct {
	Op  *Opcode
	Dst Operand
	Src [3]Operand
}

// Halves splits a dual issue into two plain instructions. Both read their sources before either writes.
func (in *Inst) Halves() (x, y Inst) {
	x = *in
	x.Dual = Dual{}
	y = x
	y.Op = in.Dual.Op
	y.Dst = [2]Operand{in.Dual.Dst}
	y.Src = [5]Operand{in.Dual.Src[0], in.Dual.Src[1], in.Dual.Src[2]}
	return x, y
}

// The slots of a memory instruction's sources.
const (
	slotAddress = iota
	slotBase
	slotScalarOffset
	slotData
	slotData2
)

// Address is the vector register that holds a memory instruction's address, offset or index, if any.
func (in *Inst) Address() Operand { return in.Src[slotAddress] }

// Base is the scalar base address or the resource descriptor, if any.
func (in *Inst) Base() Operand { return in.Src[slotBase] }

// ScalarOffset is the register or constant that a buffer or scalar access adds to its address, if any.
func (in *Inst) ScalarOffset() Operand { return in.Src[slotScalarOffset] }

// Data is what a store or atomic writes. Outside LDS, a compare-and-swap has the new value in the first half
// of its registers and the expected value in the second.
func (in *Inst) Data() Operand { return in.Src[slotData] }

// Data2 is the second value of an LDS instruction. For a compare-and-swap it is the expected value on every family.
func (in *Inst) Data2() Operand { return in.Src[slotData2] }

// Returns reports whether the instruction has a destination, as an atomic does only if it returns the old value.
func (in *Inst) Returns() bool { return in.Dst[0].File != None }

// Imm is the 16-bit immediate of a wait, barrier, trap, message or other scalar instruction.
func (in *Inst) Imm() uint16 { return uint16(in.words[0]) }

// Next is the address of the following instruction.
func (in *Inst) Next() uint64 { return in.Addr + uint64(in.Size) }

// Target is where a branch or call goes, if the instruction itself says so.
func (in *Inst) Target() (addr uint64, ok bool) {
	for _, o := range in.Src[:2] {
		if o.Type == Label {
			return in.Next() + 4*in.Value(o), true
		}
	}
	if in.Op.Class == AddPC && in.Src[0].IsConst() {
		return in.Next() + in.Value(in.Src[0]), true
	}
	return 0, false
}
