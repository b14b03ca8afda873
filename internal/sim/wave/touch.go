package wave

import (
	"math"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// RegSet is a coarse set of registers: VGPRs that are 256 apart share a bit. The zero value is empty.
type RegSet struct {
	words [10]uint64 // two for the SGPRs, then four for each vector file
	used  uint16     // a bit for each of those that is not zero
}

// Add adds an operand's registers.
func (s *RegSet) Add(o isa.Operand) {
	for _, part := range regWordsOf(o) {
		s.set(uint(part.word), part.registers)
	}
}

// AddDestination adds that of a memory instruction, or of one that is Counted.
func (s *RegSet) AddDestination(in *Instr) {
	for _, part := range &in.loaded {
		s.set(uint(part.word), part.registers)
	}
}

// regWord is one word of a RegSet.
type regWord struct {
	word      uint8
	registers uint64
}

// regWordsOf returns those of an operand, which lies in two at most.
func regWordsOf(o isa.Operand) (parts [2]regWord) {
	if !o.IsReg() {
		return parts
	}
	first, words := uint(0), uint(2)
	if isVector(o) {
		first, words = 2+4*uint(fileIndex(o.File)), 4
	}
	reg, run := uint(o.Reg), lowBits(uint(o.Count))
	return [2]regWord{{uint8(first + reg/64&(words-1)), run << (reg % 64)}, {uint8(first + (reg/64+1)&(words-1)), run >> (64 - reg%64)}}
}

func (s *RegSet) set(word uint, registers uint64) {
	if registers != 0 {
		s.words[word] |= registers
		s.used |= 1 << word
	}
}

var everyRegister = func() (all RegSet) {
	for word := range all.words {
		all.set(uint(word), math.MaxUint64)
	}
	return all
}()

// MayTouch reports whether the instruction may read or write a register in the set, implicit operands included.
func (in *Instr) MayTouch(s *RegSet) bool {
	for both := in.touched.used & s.used; both != 0; both &= both - 1 {
		if word := bits.TrailingZeros16(both); in.touched.words[word]&s.words[word] != 0 {
			return true
		}
	}
	return false
}

// Touches reports whether an instruction, executed now, reads or writes dest in any of the given lanes, which
// do not matter for a scalar register. overwriteOnly is set for a load or returning atomic whose only contact
// is its own destination.
func (w *Wave) Touches(in *Instr, dest isa.Operand, lanes uint64) (touches, overwriteOnly bool) {
	var buffer [2][isa.MaxRegs]isa.Operand
	reads, writes := w.operands(in, buffer[0][:0], buffer[1][:0])
	own, shuffled := w.Exec(), uint64(0)
	if in.shuffle.lanes != nil {
		own, shuffled = w.shuffledLanes(in)
	}
	meets := func(o isa.Operand, used uint64) bool {
		if slices.Contains(in.wholeWave, o) {
			used = w.allLanes
		}
		return o.Overlaps(dest) && (!isVector(o) || used&lanes != 0)
	}
	source := in.shuffle.source
	for _, o := range reads {
		used := own
		if o.Is(source.File, source.Reg) {
			used, source = shuffled, isa.Operand{}
		}
		if meets(o, used) {
			return true, false
		}
	}
	for _, o := range writes {
		if meets(o, own) {
			return true, in.Class == Memory
		}
	}
	return false, false
}

// shuffledLanes returns the lanes that a shuffle writes, and those that it reads from its shuffled source.
func (w *Wave) shuffledLanes(in *Instr) (written, read uint64) {
	x := w.borrowALU()
	defer x.release()
	written = in.shuffle.lanes(w, in, &x.from)
	for i := range setBits(written) {
		read |= 1 << x.from[i]
	}
	return written, read
}

// operands appends the registers that an instruction would read and write now.
func (w *Wave) operands(in *Instr, reads, writes []isa.Operand) (_, _ []isa.Operand) {
	own := indexedMoves[in.Op.Name]
	switch {
	case in.Class == Memory:
		return in.Reads(reads), append(writes, in.destination)
	case own != 0, w.mode&modeIndexing != 0 && in.Op.Unit == isa.VectorUnit:
		index, moved := w.indexing(own)
		indexed := in.Inst
		for i, o := range [4]*isa.Operand{&indexed.Src[0], &indexed.Src[1], &indexed.Src[2], &indexed.Dst[0]} {
			if isVector(*o) && moved>>i&1 != 0 {
				o.Reg += uint16(index)
			}
		}
		return indexed.Reads(reads), indexed.Writes(writes)
	case in.indexes && in.Returns():
		from, to := w.movedOperands(in)
		return append(reads, from, isa.Operand{File: isa.Scalar, Reg: isa.M0, Count: 1}), append(writes, to)
	}
	return in.Reads(reads), in.Writes(writes)
}
