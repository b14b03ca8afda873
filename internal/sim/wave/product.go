package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/matrix"
)

// productSpace is the working space of matrix products, which most programs never need.
type productSpace struct {
	matrix.Operands
	matrix.Workspace
	constant [matrix.MaxResult]uint32
}

// compileProduct handles the matrix products, which read and write every lane whatever EXEC holds.
func (p *Program) compileProduct(in *Instr) error {
	product, err := matrix.Compile(p.object.Target, &in.Inst)
	if err != nil {
		return unsupported(in, err.Error())
	}
	c := in.Src[2]
	if !isVector(in.Src[0]) || !isVector(in.Src[1]) || !isVector(c) && (product.Sparse() || c.File != isa.Inline) {
		return unsupported(in, "of a scalar")
	}
	in.wholeWave = append(in.Src[:len(in.Src):len(in.Src)], in.Dst[0])
	in.keepsPart = product.KeepsPartOfResult() || product.Sparse()
	splat := product.Splat(&in.Inst)
	in.run = func(x *alu, in *Instr) error {
		if x.mode&modeIndexing != 0 {
			return unsupported(in, "under s_set_gpr_idx_on")
		}
		if x.products == nil {
			x.products = new(productSpace)
		}
		o := &x.products.Operands
		o.A, o.B, o.D = x.registers(in.Src[0]), x.registers(in.Src[1]), x.registers(in.Dst[0])
		switch {
		case product.Sparse():
			o.C, o.Indices = o.D, x.registers(c)
		case isVector(c):
			o.C = x.registers(c)
		default:
			o.C = x.products.constant[:int(c.Count)*x.lanes]
			for i := range int(c.Count) {
				copy(o.C[i*x.lanes:][:x.lanes], x.uniform[2][0].holding(splat[i%2])[:])
			}
		}
		if in.Has(isa.Scaled) {
			o.Scales = [2][]uint32{x.scales(in, 0), x.scales(in, 1)}
		}
		o.FlushesDenormals, o.Saturates = x.modeFor(f32, modeDenormals)&readsDenormals == 0, x.mode&modeF16Clamps != 0
		product.Run(o, &x.products.Workspace)
		return nil
	}
	return nil
}

func (x *alu) scales(in *Instr, factor int) []uint32 {
	o := in.Src[3+factor]
	if isVector(o) {
		return x.registers(o)
	}
	return x.uniform[factor][0].holding(uint32(x.read(in, o)))[:]
}

// registers returns all lanes of all registers of an operand.
func (w *Wave) registers(o isa.Operand) []uint32 {
	return w.files[fileIndex(o.File)][int(o.Reg)*w.lanes:][:int(o.Count)*w.lanes]
}

// compileTranspose handles the loads that hand their elements to other lanes.
func (p *Program) compileTranspose(in *Instr) error {
	if in.transpose = matrix.TransposeOf(in.Op.Name, p.lanes); in.transpose == nil {
		return unsupported(in, "in a wave of this size")
	}
	if p.family == target.GFX1250 && in.Op.Space == isa.LDS { // these ignore EXEC
		in.wholeWave = []isa.Operand{in.Address(), in.Dst[0]}
	}
	return nil
}

// transposingLanes returns the lanes that a transposing load writes. With only some active, it is undefined.
func (w *Wave) transposingLanes(in *Instr) (uint64, error) {
	switch exec := w.Exec(); {
	case exec == w.allLanes || in.wholeWave != nil:
		return w.allLanes, nil
	case exec == 0:
		return 0, nil
	}
	return 0, unsupported(in, "with inactive lanes")
}
