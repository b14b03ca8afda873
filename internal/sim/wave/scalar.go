package wave

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// read returns a scalar register or constant, zero-extended from its width. An absent operand is zero.
func (w *Wave) read(in *Instr, o isa.Operand) uint64 {
	var value uint64
	switch o.File {
	case isa.Scalar:
		value = uint64(w.sgpr[o.Reg%isa.NumScalar]) | uint64(w.sgpr[(o.Reg+1)%isa.NumScalar])<<32
	case isa.Special:
		value = w.special(o.Reg)
	case isa.None:
	default:
		value = in.Value(o)
	}
	if o.Count < 2 {
		return uint64(uint32(value))
	}
	return value
}

// write sets a scalar destination of one or two registers, if there is one.
func (w *Wave) write(o isa.Operand, value uint64) {
	if o.File != isa.Scalar {
		return
	}
	w.sgpr[o.Reg%isa.NumScalar] = uint32(value)
	if o.Count > 1 {
		w.sgpr[(o.Reg+1)%isa.NumScalar] = uint32(value >> 32)
	}
}

// result makes an instruction of a function that computes its scalar destination.
func result(value func(*Wave, *Instr) uint64) func(*alu, *Instr) error {
	return func(x *alu, in *Instr) error {
		x.write(in.Dst[0], value(x.Wave, in))
		return nil
	}
}

func (p *Program) compileScalar(in *Instr) error {
	if err := checkSources(in); err != nil {
		return err
	}
	name := in.Op.Name
	if f, ok := scalarValues[name]; ok {
		compileScalarValue(in, f)
		return nil
	}
	if f, ok := scalarFlagged[name]; ok {
		in.run = func(x *alu, in *Instr) error {
			value, scc := f(x.read(in, in.Src[0]), x.read(in, in.Src[1]), bit[uint64](x.scc))
			x.write(in.Dst[0], value)
			x.scc = scc
			return nil
		}
		return nil
	}
	if compileScalarCompare(in) || compileExecUpdate(in) || compileScalarUpdate(in) || compileIndexing(in) {
		return nil
	}
	return p.compileScalarState(in)
}

// compileScalarValue handles the operations whose SCC, if they set it, says that the result is not zero.
func compileScalarValue(in *Instr, f func(a, b uint64) uint64) {
	width, setsSCC := lowBits(32*uint(max(1, in.Dst[0].Count))), in.Op.WritesSCC
	in.run = func(x *alu, in *Instr) error {
		value := f(x.read(in, in.Src[0]), x.read(in, in.Src[1]))
		x.write(in.Dst[0], value)
		if setsSCC {
			x.scc = value&width != 0
		}
		return nil
	}
}

// compileScalarCompare handles s_cmp and s_cmpk on integers.
func compileScalarCompare(in *Instr) bool {
	words := strings.Split(in.Op.Name, "_")
	if len(words) != 4 || words[1] != "cmp" && words[1] != "cmpk" || words[3][0] == 'f' {
		return false
	}
	accepted, ok := integerRelations[words[2]]
	var bias uint64 // makes signed numbers compare as unsigned ones
	if words[3] == "i32" {
		bias = 1 << 31
	}
	in.run = func(x *alu, in *Instr) error {
		a, b := x.read(in, in.Src[0])^bias, x.read(in, in.Src[1])^bias
		x.scc = accepted&(less<<(bit[uint32](a >= b)+bit[uint32](a > b))) != 0
		return nil
	}
	return ok
}

// compileExecUpdate handles the saveexec and wrexec operations.
func compileExecUpdate(in *Instr) bool {
	logic, width, saves := strings.Cut(in.Op.Name, "_saveexec")
	if !saves {
		logic, width, _ = strings.Cut(in.Op.Name, "_wrexec")
	}
	f, ok := scalarLogic[logic]
	if !ok {
		return false
	}
	exec := isa.Operand{File: isa.Scalar, Reg: isa.EXEC, Count: 1 + uint8(bit[uint32](width == "_b64"))}
	in.run = func(x *alu, in *Instr) error {
		kept := x.read(in, exec)
		x.write(exec, f(x.read(in, in.Src[0]), kept))
		updated := x.read(in, exec)
		if !saves {
			kept = updated
		}
		x.write(in.Dst[0], kept)
		x.scc = updated != 0
		return nil
	}
	return true
}

// compileScalarUpdate handles the operations that depend on SCC or on their destination's old value.
func compileScalarUpdate(in *Instr) bool {
	position := 32*uint64(in.Dst[0].Count) - 1
	var value func(w *Wave, in *Instr) uint64
	switch in.Op.Name {
	case "s_cselect_b32", "s_cselect_b64":
		in.run = result(func(w *Wave, in *Instr) uint64 { return w.read(in, in.Src[bit[uint32](!w.scc)]) })
		return true
	case "s_cmov_b32", "s_cmov_b64", "s_cmovk_i32":
		value = func(w *Wave, in *Instr) uint64 {
			if w.scc {
				return w.read(in, in.Src[0])
			}
			return w.read(in, in.Dst[0])
		}
	case "s_bitset0_b32", "s_bitset0_b64":
		value = func(w *Wave, in *Instr) uint64 {
			return w.read(in, in.Dst[0]) &^ (1 << (w.read(in, in.Src[0]) & position))
		}
	case "s_bitset1_b32", "s_bitset1_b64":
		value = func(w *Wave, in *Instr) uint64 { return w.read(in, in.Dst[0]) | 1<<(w.read(in, in.Src[0])&position) }
	default:
		return false
	}
	in.run = result(value)
	return true
}

// compileScalarState handles the operations on the program counter, the clock and the hardware registers.
func (p *Program) compileScalarState(in *Instr) error {
	switch in.Op.Name {
	case "s_getpc_b64":
		in.run = result(func(_ *Wave, in *Instr) uint64 { return p.base + in.Next() })
	case "s_get_shader_cycles_u64":
		compileClock(in)
	case "s_getreg_b32":
		return p.compileGetRegister(in)
	case "s_setreg_b32", "s_setreg_imm32_b32":
		return p.compileSetRegister(in)
	case "s_round_mode":
		in.run = setModeField(modeRounding)
	case "s_denorm_mode":
		in.run = setModeField(modeDenormals)
	case "ds_gws_barrier":
		return p.compileGridBarrier(in)
	case "s_set_vgpr_msb": // the decoder has applied it
	default:
		return p.compileScalarFloat(in)
	}
	return nil
}
