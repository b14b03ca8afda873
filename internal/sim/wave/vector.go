package wave

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// part is one operation with its operands. Most vector instructions are one part. A dual issue, a packed
// operation and a swap are two, which both read their sources before either writes.
type part struct {
	*operation
	vectorized
	src   []source
	dst   destination // its File is None for a compare
	flags [2]isa.Operand
	clamp bool
	omod  uint8
	table uint8 // of v_bitop3
	// indexed has a bit for each source, and bit 3 for the destination, to which M0 is added.
	indexed uint8
}

func (p *Program) compileVector(in *Instr) error {
	if err := checkSources(in); err != nil {
		return err
	}
	if strings.Contains(in.Op.Name, "swap") && !isVector(in.Dst[1]) {
		return unsupported(in, "of a scalar")
	}
	if compile, ok := crossLaneOps[in.Op.Name]; ok {
		return compile(in)
	}
	if isConversion(in.Op.Name) {
		return p.compileConversion(in)
	}
	parts, err := partsOf(in)
	if err != nil {
		return err
	}
	for i := range parts {
		if err := p.finishPart(in, &parts[i]); err != nil {
			return err
		}
	}
	if in.Has(isa.HasDPP | isa.HasDPP8) {
		if len(parts) > 1 || parts[0].indexed != 0 {
			return unsupported(in, "with DPP")
		}
		if err := compileDPP(in); err != nil {
			return err
		}
	}
	first := &parts[0]
	in.parts, in.indexes = parts, first.indexed != 0
	switch {
	case in.Dst[0].File == isa.Scalar && first.result != laneBit:
		in.run = onOneLane(first)
	case worksInPlace(parts) && in.shuffle.lanes == nil && !in.indexes:
		in.run = (*alu).runInPlace
	default:
		in.run = func(x *alu, in *Instr) error { return x.runParts(in, parts) }
	}
	return nil
}

func partsOf(in *Instr) ([]part, error) {
	if in.Dual.Op != nil {
		first, second := in.Halves()
		x, err := plainPart(&Instr{Inst: first}, first.Op.Name)
		if err != nil {
			return nil, err
		}
		y, err := plainPart(&Instr{Inst: second}, second.Op.Name)
		return []part{x, y}, err
	}
	switch name := in.Op.Name; {
	case strings.HasPrefix(name, "v_pk_"):
		return packedParts(in)
	case strings.HasPrefix(name, "v_swap_"):
		return swapParts(in)
	case strings.Contains(name, "_mix"):
		return only(mixedPart(in))
	case strings.HasPrefix(name, "v_dot"):
		return only(dotPart(in))
	case strings.HasPrefix(name, "v_movrel"):
		return only(indexedMove(in))
	default:
		return only(plainPart(in, name))
	}
}

func only(p part, err error) ([]part, error) { return []part{p}, err }

// newPart returns a part without operands.
func newPart(in *Instr, name string) (part, error) {
	op := operations()[strings.TrimPrefix(strings.TrimPrefix(name, "v_"), "s_")]
	if op == nil {
		return part{}, unsupported(in)
	}
	return part{operation: op, clamp: in.Has(isa.Clamp), omod: in.OMod, table: in.BitOp}, nil
}

// sources returns an ALU instruction's sources.
func (in *Instr) sources() []isa.Operand {
	n := 0
	for n < 3 && in.Src[n].File != isa.None {
		n++
	}
	return in.Src[:n]
}

func plainPart(in *Instr, name string) (part, error) {
	p, err := newPart(in, name)
	if err != nil {
		return p, err
	}
	for i, o := range in.sources() {
		f := halfFields[o.Half]
		if in.Has(isa.HasSDWA) && i < len(in.SDWA.Src) {
			f = sdwaFields[in.SDWA.Src[i]&7]
		} else if o.Mods&isa.Sext != 0 || in.OpSel>>i&1 != 0 && o.Half != isa.High {
			return p, unsupported(in, "with sext or op_sel")
		}
		p.src = append(p.src, newSource(o, p.sources[i], f))
	}
	switch {
	case p.result == laneBit:
		p.dst, p.flags = destination{adjust: unchanged, written: allBits}, in.Dst
	case in.Has(isa.HasSDWA):
		p.dst, p.flags[0] = newDestination(in.Dst[0], p.result, sdwaFields[in.SDWA.Dst&7], in.SDWA.Unused), in.Dst[1]
	case in.OpSel&8 != 0 && in.Dst[0].Half != isa.High:
		return p, unsupported(in, "with op_sel")
	default:
		p.dst, p.flags[0] = halfDestination(in.Dst[0], p.result, in.Dst[0].Half), in.Dst[1]
	}
	return p, nil
}

func swapParts(in *Instr) ([]part, error) {
	move, err := newPart(in, strings.Replace(in.Op.Name, "swap", "mov", 1))
	if err != nil {
		return nil, err
	}
	parts := []part{move, move}
	registers := [2]isa.Operand{in.Dst[0], in.Dst[1]}
	for i, to := range registers {
		from := registers[1-i]
		parts[i].src = []source{newSource(from, move.result, halfFields[from.Half])}
		parts[i].dst = halfDestination(to, move.result, to.Half)
	}
	return parts, nil
}

// finishPart refuses the modifiers that mean nothing for the operation, and expands its constants.
func (p *Program) finishPart(in *Instr, part *part) error {
	if part.clamp && part.traits&onReals == 0 && part.exact == nil && part.result != laneBit {
		return unsupported(in, "with clamp")
	}
	if part.omod != 0 && (part.traits&onReals == 0 || !part.result.isFloat()) {
		return unsupported(in, "with an output modifier")
	}
	for i := range part.src {
		s := &part.src[i]
		if s.Mods&(isa.Neg|isa.Abs) != 0 && !s.kind.isFloat() && part.traits&takesSigns == 0 {
			return unsupported(in, "with neg or abs on an integer")
		}
		if isVector(s.Operand) && s.Count < s.words {
			return unsupported(in, "with a narrow operand")
		}
		s.upper = s.upper && p.family < target.GFX1250 // which gives both halves a scalar's first word
		if s.IsConst() && s.kind != laneBit {
			words := s.split(in.Value(s.Operand))
			s.constant = simd.Pair{p.constant(words[0]), p.constant(words[1])}
		}
		if s.isPlain = isVector(s.Operand) && s.adjust == unchanged; s.isPlain {
			s.register = p.register(s.Operand)
		}
	}
	part.dst.register = p.register(part.dst.Operand)
	part.vectorize()
	return nil
}

// compileScalarFloat handles the scalar forms of floating-point operations.
func (p *Program) compileScalarFloat(in *Instr) error {
	name := in.Op.Name
	plain := Instr{Inst: in.Inst}
	if name == "s_cvt_hi_f32_f16" {
		name, plain.Src[0].Half = "s_cvt_f32_f16", isa.High
	}
	part, err := plainPart(&plain, name)
	if err != nil || !strings.Contains(name, "_f16") && !strings.Contains(name, "_f32") {
		return unsupported(in)
	}
	in.run = onOneLane(&part)
	return p.finishPart(in, &part)
}
