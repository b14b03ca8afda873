package wave

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

const (
	indexedSource      = 1
	indexedDestination = 8
	maxVectorRegisters = 1024
)

var indexedMoves = map[string]uint8{
	"v_movrels_b32": indexedSource, "v_movreld_b32": indexedDestination, "v_movrelsd_b32": indexedSource | indexedDestination,
}

func indexedMove(in *Instr) (part, error) {
	p, err := plainPart(in, "v_mov_b32")
	if p.indexed = indexedMoves[in.Op.Name]; p.indexed == 0 {
		return p, unsupported(in)
	}
	return p, err
}

// compileIndexing handles the scalar instructions that index registers by M0, or make vector instructions do so.
func compileIndexing(in *Instr) bool {
	switch in.Op.Name {
	case "s_movrels_b32", "s_movrels_b64", "s_movreld_b32", "s_movreld_b64":
		in.run = moveIndexedScalar
	case "s_set_gpr_idx_on":
		in.run = setIndexing(0xf0ff, modeIndexing, func(w *Wave, in *Instr) uint64 {
			return w.read(in, in.Src[0])&0xff | w.read(in, in.Src[1])<<12
		})
	case "s_set_gpr_idx_idx":
		in.run = setIndexing(0x00ff, 0, func(w *Wave, in *Instr) uint64 { return w.read(in, in.Src[0]) })
	case "s_set_gpr_idx_mode":
		in.run = setIndexing(0xf000, 0, func(_ *Wave, in *Instr) uint64 { return uint64(in.Imm()) << 12 })
	case "s_set_gpr_idx_off":
		in.run = func(x *alu, _ *Instr) error {
			x.mode &^= modeIndexing
			return nil
		}
		return true
	default:
		return false
	}
	in.indexes = true
	return true
}

// noteIndexing widens what instructions may touch, where M0 can move their registers.
func (f *function) noteIndexing() {
	switchedOn := slices.ContainsFunc(f.instrs, func(in Instr) bool { return in.Op.Name == "s_set_gpr_idx_on" })
	for i := range f.instrs {
		if in := &f.instrs[i]; in.indexes || switchedOn && in.Op.Unit == isa.VectorUnit {
			in.touched = everyRegister
		}
	}
}

func setIndexing(mask, mode uint32, value func(*Wave, *Instr) uint64) func(*alu, *Instr) error {
	return func(x *alu, in *Instr) error {
		x.sgpr[isa.M0] = x.sgpr[isa.M0]&^mask | uint32(value(x.Wave, in))&mask
		x.mode |= mode
		return nil
	}
}

// movedOperands returns the source and destination of s_movrels or s_movreld, with M0 added to one.
func (w *Wave) movedOperands(in *Instr) (from, to isa.Operand) {
	from, to = in.Src[0], in.Dst[0]
	moved := &to
	if in.Op.Name[len("s_movrel")] == 's' {
		moved = &from
	}
	moved.Reg += uint16(min(w.sgpr[isa.M0], isa.NumScalar))
	return from, to
}

func moveIndexedScalar(x *alu, in *Instr) error {
	from, to := x.movedOperands(in)
	if from != in.Src[0] && from.Reg >= isa.VCC || to != in.Dst[0] && to.Reg >= isa.VCC {
		return indexFault(in, x.sgpr[isa.M0])
	}
	x.write(to, x.read(in, from))
	return nil
}

func indexFault(in *Instr, index uint32) error {
	return &FaultError{fmt.Sprintf("%s with index %d, which is past the registers", in.Op.Mnemonic, index)}
}

// indexing returns the number to add to registers, and to which operands.
func (w *Wave) indexing(own uint8) (index uint32, operands uint8) {
	m0 := w.sgpr[isa.M0]
	if own != 0 {
		return m0, own
	}
	return m0 & 0xff, uint8(m0 >> 12 & 15)
}

func (x *alu) runIndexed(in *Instr, parts []part) error {
	index, operands := x.indexing(parts[0].indexed)
	if len(parts) > 1 {
		return unsupported(in, "under s_set_gpr_idx_on")
	}
	if index >= maxVectorRegisters {
		return indexFault(in, index)
	}
	move := func(o *isa.Operand, selected uint8) {
		if selected&1 != 0 && isVector(*o) {
			o.Reg += uint16(index)
			x.reserve(fileIndex(o.File), int(o.Reg)+int(o.Count))
		}
	}
	p := &x.moved[0]
	*p = parts[0]
	p.src = append(x.movedSources[:0], p.src...)
	for i := range p.src {
		move(&p.src[i].Operand, operands>>i)
	}
	move(&p.dst.Operand, operands>>3)
	return x.runDirect(in, x.moved[:])
}
