package isa

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// form is how to decode and print one operation in one encoding.
type form struct {
	decoder *Decoder
	layout  *encoding.Layout
	row     encoding.Row
	places  []place // in printed order

	// optional covers the bits that are clear in most instructions, so that one test skips them all.
	optional    encoding.Words
	reserved    uint64 // bits of the first two words that must be clear
	literalWord uint8  // where a literal would be; 0 if none is allowed
	flags       Flags  // those that the encoding itself implies
	flagBits    []flagBit
	opSelMask   uint8
	effects     effects
	memory      *memoryBits
}

type flagBit struct {
	encoding.Bits
	flag Flags
}

// slot is a position in Inst.Dst and then Inst.Src.
type slot uint8

const (
	firstSource slot = 2
	noSlot      slot = 255
)

func (in *Inst) at(s slot) *Operand {
	if s < firstSource {
		return &in.Dst[s]
	}
	return &in.Src[s-firstSource]
}

// place is where one operand is encoded and where it goes. Its field has only the bits that act on it.
type place struct {
	template   Operand
	kind       placeKind
	slot       slot
	bank       uint8 // which two bits of s_set_vgpr_msb extend it
	spansBanks bool  // a run of VGPRs may go on past v255
	*encoding.Field
	printed encoding.Operand
}

type placeKind uint8

const (
	registerNumber placeKind = iota // of a register in the template's file
	operandCode
	immediateValue
	fixedOperand // the template itself
	notAnOperand // only printed among them
)

func (d *Decoder) newOpcode(l *encoding.Layout, row encoding.Row) *Opcode {
	op := &Opcode{Mnemonic: row.Mnemonic, Name: commonName(row.Mnemonic), form: form{decoder: d, layout: l, row: row}}
	op.classify(l.Format)
	f := &op.form
	op.Packed = f.reused("op_sel_hi") != nil || matches(op.Name, "v_pk_*")
	f.effects = effectsOf(op)
	if op.Unit == ScalarUnit || op.Unit == VectorUnit {
		op.placeALUOperands()
	} else {
		op.placeMemoryOperands()
	}
	f.findFlags()
	f.findOptionalBits()
	return op
}

func (f *form) family() target.Family { return f.decoder.target.Family }

// reused returns the bits of one of the row's modifiers, or nil.
func (f *form) reused(name string) []uint8 {
	for _, m := range f.row.Modifiers {
		if m.Name == name {
			return m.Bits
		}
	}
	return nil
}

// newPlace makes the place of a printed operand, as far as the table describes it.
func (f *form) newPlace(o encoding.Operand) place {
	field, _ := f.layout.Field(o.Field)
	if f.decoder.waveSize == 64 && o.Count64 != 0 {
		o.Count = o.Count64
	}
	p := place{template: Operand{File: Vector, Count: uint8(o.Count)}, Field: &field, printed: o}
	for trait, bits := range map[string]*encoding.Bits{"neg": &field.Neg, "abs": &field.Abs, "sext": &field.Sext, "acc": &field.Acc} {
		if !o.Has(trait) {
			*bits = encoding.Bits{}
		}
	}
	switch {
	case o.Field == encoding.Offset:
		p.kind = notAnOperand
	case o.Field == encoding.ImplicitVCC:
		p.kind, p.template = fixedOperand, f.decoder.mask(VCC)
	case o.Field == encoding.Constant:
		p.kind, p.template.File, p.template.Reg = fixedOperand, Literal, codeLiteral+1-uint16(o.Count)
	case o.Has("small") || o.Has("dec") || o.Has("hex"):
		p.kind, p.template.File = immediateValue, Immediate
	case field.Kind == encoding.Source || o.Has("s"):
		p.kind = operandCode
	}
	p.spansBanks = f.family() == target.GFX1250
	if bits := f.reused("neg_lo"); strings.HasPrefix(o.Field, "src") && int(o.Field[3]-'0') < len(bits) && bits[o.Field[3]-'0'] != 0 {
		field.Neg = encoding.Bit(bits[o.Field[3]-'0'])
	}
	if o.Has("a") {
		p.template.File = Accum
	}
	return p
}

// mask is VCC or EXEC as a lane mask.
func (d *Decoder) mask(reg uint16) Operand {
	return Operand{File: Scalar, Reg: reg, Count: d.waveSize / 32, Type: LaneMask}
}

var flagNames = []struct {
	name string
	flag Flags
}{{"clamp", Clamp}, {"offen", OffEn}, {"idxen", IdxEn}, {"lds", LDSDirect}, {"gds", GDS}, {"tfe", TFE}, {"scale_offset", ScaleOffset}}

func (f *form) findFlags() {
	for _, n := range flagNames {
		if bits := f.reused(n.name); bits != nil {
			f.flagBits = append(f.flagBits, flagBit{encoding.Bit(bits[0]), n.flag})
		} else if bit := f.layout.Modifier(n.name); bit.Width > 0 {
			f.flagBits = append(f.flagBits, flagBit{bit, n.flag})
		}
	}
	_, variant, _ := strings.Cut(f.layout.Name, ".")
	f.flags = map[string]Flags{"sdwa": HasSDWA, "dpp": HasDPP, "dpp8": HasDPP8, "dpp8fi": HasDPP8}[variant]
	if matches(f.row.Mnemonic, "*_load_lds_* *_store_lds_* "+asyncLoads) {
		f.flags |= LDSDirect
	}
	if variant == "" && f.memory == nil && (f.layout.Size == 4 || f.family() >= target.GFX10) {
		f.literalWord = f.layout.Size / 4
	}
}

// The bits of VOP3 and VOP3P that select halves, one for each source and one for the result.
var opSelBits = encoding.Bits{Pos: 11, Width: 4}

func (f *form) findOptionalBits() {
	var operands encoding.Words
	for _, p := range f.places {
		operands = operands.With(p.Bits, ^uint32(0))
		for _, b := range []encoding.Bits{p.Neg, p.Abs, p.Sext, p.High, p.Acc} {
			f.optional = f.optional.With(b, 1)
		}
	}
	for _, b := range f.flagBits {
		f.optional = f.optional.With(b.Bits, 1)
	}
	var modifiers encoding.Words
	for _, m := range f.row.Modifiers {
		for _, pos := range slices.DeleteFunc(slices.Clone(m.Bits), func(pos uint8) bool { return pos == 0 }) {
			f.optional = f.optional.With(encoding.Bit(pos), 1)
			if m.Name != "op_sel_hi" {
				modifiers = modifiers.With(encoding.Bit(pos), 1)
			}
		}
	}
	f.opSelMask = uint8(modifiers.Get(opSelBits))
	for _, pos := range f.layout.Reserved {
		f.reserved |= 1 << pos
	}
	f.reserved &^= f.optional.Head() | operands.Head()
}
