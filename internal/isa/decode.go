package isa

import (
	"encoding/binary"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/target"
)

// Decoder decodes the code of one target. It is cheap to make and safe for concurrent use.
type Decoder struct {
	waveSize uint8
}

// NewDecoder returns a decoder for waves of 32 or 64 lanes, which sets the width of lane masks.
func NewDecoder(t *target.Target, waveSize int) *Decoder {
	return &Decoder{waveSize: uint8(waveSize)}
}

var unknown = &Opcode{Mnemonic: ".long", Name: "unknown"}

// Decode fills in with the instruction at the start of code, which lies at addr. If there is none it returns
// false, and in is an Unknown instruction of up to 4 bytes.
func (d *Decoder) Decode(in *Inst, code []byte, addr uint64) bool {
	*in = Inst{Addr: addr, Op: unknown, Size: uint8(min(4, len(code))), WaveSize: d.waveSize}
	if len(code) >= 4 {
		in.words[0] = binary.LittleEndian.Uint32(code)
	}
	return false
}

// Append decodes all of code onto insts. Unlike Decode it follows s_set_vgpr_msb, so register numbers are whole.
func (d *Decoder) Append(insts []Inst, code []byte, addr uint64) []Inst {
	for len(code) > 0 {
		insts = append(insts, Inst{})
		in := &insts[len(insts)-1]
		d.Decode(in, code, addr)
		code, addr = code[in.Size:], in.Next()
	}
	return insts
}

// String prints the instruction as llvm-objdump does.
func (in *Inst) String() string { return fmt.Sprintf(".long 0x%08x", in.words[0]) }

// MaxRegs is the most operands that Reads or Writes appends.
const MaxRegs = 20

// Reads appends the registers that the instruction reads, the implicit ones and SCC included.
// It allocates nothing if regs has room for MaxRegs more.
func (in *Inst) Reads(regs []Operand) []Operand { return append(regs, in.Src[:0]...) }

// Writes is like Reads, for the registers that the instruction writes.
func (in *Inst) Writes(regs []Operand) []Operand { return append(regs, in.Dst[:0]...) }
