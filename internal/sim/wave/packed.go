package wave

import (
	"math"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/number"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// packedParts splits an operation on two 16-bit halves, or on two words, into one part for each.
func packedParts(in *Instr) ([]part, error) {
	name := strings.TrimPrefix(in.Op.Name, "v_pk_")
	if verb, typ, _ := strings.Cut(name, "_"); (verb == "add" || verb == "sub") && (typ == "u16" || typ == "i16") {
		name = verb + "_nc_" + typ
	}
	p, err := newPart(in, name)
	if err != nil {
		return nil, err
	}
	selections := [2]uint8{in.OpSel, in.OpSelHi}
	parts := []part{p, p}
	for n := range parts {
		for i, o := range in.sources() {
			if n == 1 {
				o.Mods = isa.Neg * isa.Mods(in.NegHi>>i&1)
			}
			parts[n].src = append(parts[n].src, packedSource(o, p.sources[i], selections[n]>>i&1))
		}
		parts[n].dst = packedDestination(in.Dst[0], p.result, n)
	}
	if name == "mov_b32" {
		// Each half moves a different source, and op_sel alone picks their words.
		for n := range parts {
			parts[n].src = []source{packedSource(in.Src[n], u32, in.OpSel>>n&1)}
		}
	}
	return parts, nil
}

func packedSource(o isa.Operand, k kind, upper uint8) source {
	if k.bits() == 16 {
		return newSource(o, k, field{16 * upper, 16})
	}
	if isVector(o) {
		o.Reg, o.Count = o.Reg+uint16(upper), 1
	}
	s := newSource(o, k, wholeField)
	s.upper = upper != 0
	return s
}

func packedDestination(o isa.Operand, k kind, n int) destination {
	if k.bits() == 16 {
		return halfDestination(o, k, isa.Low+isa.Half(n))
	}
	o.Reg, o.Count = o.Reg+uint16(n), 1
	return halfDestination(o, k, isa.Whole)
}

// mixedPart handles v_fma_mix and v_mad_mix, each of whose sources is a float or either half of a register.
func mixedPart(in *Instr) (part, error) {
	plain, form, _ := strings.Cut(in.Op.Name, "_mix")
	p, err := newPart(in, plain+"_f32")
	if err != nil {
		return p, err
	}
	narrow, narrowType := f16, isa.F16
	if strings.HasSuffix(form, "bf16") {
		narrow, narrowType = bf16, isa.BF16
	}
	for i, o := range in.sources() {
		o.Mods |= isa.Abs * isa.Mods(in.NegHi>>i&1)
		k, f := f32, wholeField
		if o.Type = isa.B32; in.OpSelHi>>i&1 != 0 {
			o.Type, k, f = narrowType, narrow, field{16 * (in.OpSel >> i & 1), 16}
		}
		p.src = append(p.src, newSource(o, k, f))
	}
	op, half := *p.operation, isa.Whole
	if form[0] != '_' {
		op.result, half = narrow, isa.Low+isa.Half(bit[uint32](form[0] == 'h'))
		op.run = throughFloat(op.run)
	}
	p.operation, p.dst = &op, halfDestination(in.Dst[0], op.result, half)
	return p, nil
}

// throughFloat rounds a result to 32 bits on its way to 16.
func throughFloat(run func(*alu)) func(*alu) {
	return func(x *alu) {
		run(x)
		x.each(func(i uint) { x.real[3][i] = float64(float32(x.real[3][i])) })
	}
}

// dotShapes gives the element width of each integer dot product, and whether its elements are signed.
// In the iu forms each source's neg bit says so instead.
var dotShapes = map[string]struct {
	width  uint
	signed bool
}{
	"v_dot2_u32_u16": {16, false}, "v_dot2_i32_i16": {16, true}, "v_dot2c_i32_i16": {16, true},
	"v_dot4_u32_u8": {8, false}, "v_dot4_i32_i8": {8, true}, "v_dot4c_i32_i8": {8, true}, "v_dot4_i32_iu8": {8, false},
	"v_dot8_u32_u4": {4, false}, "v_dot8_i32_i4": {4, true}, "v_dot8c_i32_i4": {4, true}, "v_dot8_i32_iu4": {4, false},
}

func dotPart(in *Instr) (part, error) {
	if in.Op.Packed && (in.OpSel != 0 || in.OpSelHi&3 != 3) || in.NegHi != 0 {
		return part{}, unsupported(in, "with op_sel or neg_hi")
	}
	plain := Instr{Inst: in.Inst}
	shape, isInteger := dotShapes[in.Op.Name]
	if !isInteger {
		return plainPart(&plain, in.Op.Name)
	}
	signed := [2]bool{shape.signed, shape.signed}
	if strings.Contains(in.Op.Name, "_iu") {
		signed = [2]bool{in.Src[0].Mods&isa.Neg != 0, in.Src[1].Mods&isa.Neg != 0}
		plain.Src[0].Mods, plain.Src[1].Mods = 0, 0
	}
	p, err := plainPart(&plain, "v_add3_u32")
	if err != nil {
		return p, err
	}
	exact := func(a, b, c int64) int64 { return c + dot(uint64(a), uint64(b), shape.width, signed) }
	p.operation = &operation{exact: exact, run: ternary(func(a, b, c uint32) uint32 { return uint32(exact(int64(a), int64(b), int64(c))) })}
	if name := map[[2]bool]string{{true, true}: "dot4_i32_i8", {}: "dot4_u32_u8"}[signed]; shape.width == 8 && name != "" {
		p.hostKernel = func() simd.Kernel { return kernelFor(name) }
	}
	if strings.Contains(in.Op.Name, "_i32_") {
		p.result, p.src[2].kind = i32, i32
	}
	return p, nil
}

func dot(a, b uint64, width uint, signed [2]bool) (sum int64) {
	element := func(v uint64, signed bool) int64 {
		if signed {
			return signExtend(v, width)
		}
		return int64(v & lowBits(width))
	}
	for shift := uint(0); shift < 32; shift += width {
		sum += element(a>>shift, signed[0]) * element(b>>shift, signed[1])
	}
	return sum
}

func (t table) addFloatDots() {
	for _, name := range []string{"f16", "bf16"} {
		t.addFor(name, "u32", 0, ops{"dot2_f32_* dot2acc_f32_*": dotHalves(f32, kindNames[name])})
		t.addFor(name, "* u32 u32 *", 0, ops{"dot2_*_*": dotHalves(kindNames[name], kindNames[name])})
	}
}

// dotHalves adds the products of two pairs of 16-bit floats to a third source.
func dotHalves(result, k kind) func(*alu) {
	return ternary(func(a, b, c uint32) uint32 {
		sum := math.FMA(k.decode(a&0xffff), k.decode(b&0xffff), result.decode(c))
		return result.encode(math.FMA(k.decode(a>>16), k.decode(b>>16), sum), number.ToNearest)
	})
}
