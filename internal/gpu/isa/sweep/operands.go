package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa/llvmmc"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// operation is one valid opcode and what has been learnt of it.
type operation struct {
	oracle *oracle
	layout *encoding.Layout
	opcode uint32
	words  encoding.Words // a valid instruction whose operand fields are mostly zero
	base   listing        // its text

	row         encoding.Row
	unexplained string // an operand that no field accounts for
}

const (
	marker    = 32  // a register that is aligned for any width
	codeHalf  = 240 // the inline constant 0.5
	firstVGPR = 256
)

func (op *operation) ask(words encoding.Words) listing { return op.oracle.ask(op.layout, words) }

func (op *operation) learn() {
	mnemonic, suffixed := strings.CutSuffix(op.base.mnemonic, op.layout.Suffix)
	op.row = encoding.Row{Mnemonic: mnemonic, Bare: !suffixed, Modifiers: op.reusedModifiers(), Omits: op.omittedModifiers()}
	op.unexplained = ""
	byPosition := map[int]encoding.Operand{}
	for _, f := range op.layout.Fields {
		if position, o, used := op.operandOf(f); used {
			byPosition[position] = o
		}
	}
	for i := range max(len(op.base.operands), len(byPosition)) {
		o, found := byPosition[i]
		if !found {
			o = op.fieldless(i)
		}
		op.row.Operands = append(op.row.Operands, o)
	}
}

func (op *operation) fieldless(position int) encoding.Operand {
	text := op.base.operand(position)
	switch {
	case strings.HasPrefix(text, "vcc"):
		return encoding.Operand{Field: encoding.ImplicitVCC, Count: 1}
	case strings.Contains(text, fmt.Sprintf("%x", llvmmc.Pad&0xffff)):
		return encoding.Operand{Field: encoding.Constant, Count: (op.base.Size - int(op.layout.Size)) / 4}
	case text == "0x0" && op.layout.Format == encoding.SMEM:
		return encoding.Operand{Field: encoding.Offset, Count: 1}
	case text == "off" && op.layout.Format == encoding.Scratch:
		return encoding.Operand{Field: "addr", Count: 1}
	case text == "off":
		return encoding.Operand{Field: "base", Count: 2}
	}
	op.unexplained = text
	return encoding.Operand{}
}

// operandOf marks a field and looks for the marker among the printed operands.
func (op *operation) operandOf(f encoding.Field) (position int, o encoding.Operand, used bool) {
	if f.Kind == encoding.Immediate {
		return op.numberOf(f)
	}
	for _, code := range []uint32{firstVGPR + marker, marker} {
		marked := op.words.With(f.Bits, code>>f.Shift) // a field too narrow for VGPRs drops that bit
		for i, text := range op.ask(marked).operands {
			if file, first, count := parseRegister(text); file != "" && first&^1 == marker {
				o = encoding.Operand{Field: f.Name, Count: count, Traits: op.traits(f, marked, i, file)}
				return i, o, true
			}
		}
	}
	if op.layout.Format == encoding.SALU || op.layout.Format == encoding.SMEM {
		return op.numberOf(f)
	}
	return 0, o, false
}

// numberOf finds whether a field is printed as a number, and in which style.
func (op *operation) numberOf(f encoding.Field) (position int, o encoding.Operand, used bool) {
	small, large := op.ask(op.words.With(f.Bits, 1)), op.ask(op.words.With(f.Bits, 0x47))
	if small.Text == "" || small.Text == op.base.Text {
		return 0, o, false
	}
	for position < len(small.operands) && small.operand(position) == op.base.operand(position) {
		position++
	}
	style := "small"
	switch {
	case small.operand(position) == "0x1":
		style = "hex"
	case large.operand(position) == "71":
		style = "dec"
	}
	return position, encoding.Operand{Field: f.Name, Count: 1, Traits: []string{style}}, true
}

func (op *operation) traits(f encoding.Field, marked encoding.Words, position int, file string) []string {
	var traits []string
	add := func(trait string, holds bool) {
		if holds {
			traits = append(traits, trait)
		}
	}
	flipped := func(b encoding.Bits, prefix string) bool {
		return b.Width > 0 && strings.HasPrefix(op.ask(marked.With(b, 1)).operand(position), prefix)
	}
	add("s", file == "s" && f.Kind == encoding.VGPR)
	add("a", file == "a")
	// A constant in a field that never means a scalar register crashes LLVM.
	asScalar, _, _ := parseRegister(op.ask(op.words.With(f.Bits, marker)).operand(position))
	if f.Kind == encoding.Source && strings.HasPrefix(f.Name, "src") && asScalar == "s" {
		t := constantType(op.ask(op.words.With(f.Bits, codeHalf)), position)
		add(t, t != "")
	}
	add("half", strings.HasSuffix(op.ask(marked).operand(position), ".l"))
	add("neg", flipped(f.Neg, "-"))
	add("abs", flipped(f.Abs, "|"))
	add("sext", flipped(f.Sext, "sext("))
	add("acc", file == "v" && flipped(f.Acc, "a"))
	return traits
}

var constantTypes = []string{"b16", "f16", "bf16", "b64"}

// constantType tells an operand's type from the bits that LLVM gives to 0.5 there. It is empty for 32 bits.
func constantType(l listing, position int) string {
	switch {
	case l.operand(position) == "0x3800":
		return "b16"
	case slices.Contains(l.Immediates, 0x3800):
		return "f16"
	case slices.Contains(l.Immediates, 0x3f00):
		return "bf16"
	case slices.Contains(l.Immediates, 0x3fe0<<48):
		return "b64"
	}
	return ""
}

// shareTypes gives a source that cannot be a constant in one encoding the type that it has in another.
func shareTypes(ops []*operation) {
	type source struct{ mnemonic, field string }
	types := map[source][]string{}
	takesConstants := func(op *operation, name string) bool {
		f, ok := op.layout.Field(name)
		return ok && f.Kind == encoding.Source
	}
	for _, op := range ops {
		for _, o := range op.row.Operands {
			if takesConstants(op, o.Field) {
				types[source{op.row.Mnemonic, o.Field}] = slices.DeleteFunc(slices.Clone(o.Traits), func(t string) bool {
					return !slices.Contains(constantTypes, t)
				})
			}
		}
	}
	for _, op := range ops {
		for i, o := range op.row.Operands {
			isSource := strings.HasPrefix(o.Field, "src") || o.Field == encoding.Constant
			if !isSource || takesConstants(op, o.Field) || o.Has("s") {
				continue
			}
			t, known := types[source{op.row.Mnemonic, o.Field}]
			if !known {
				t = types[source{op.row.Mnemonic, "src0"}]
			}
			op.row.Operands[i].Traits = slices.Concat(t, o.Traits)
		}
	}
}

// learnWideCounts finds the matrices that take fewer registers when a wave has twice the lanes.
func learnWideCounts(t *target.Target, ops []*operation) error {
	if t.Family != target.GFX11 && t.Family != target.GFX12 {
		return nil
	}
	wide := &oracle{gpu: t.Name, features: llvmmc.Features(t, 64), answers: map[question]listing{}}
	return wide.settle(func() {
		for _, op := range ops {
			if op.layout.Name != "VOP3P" && op.layout.Format != encoding.Global {
				continue
			}
			for i, text := range wide.ask(op.layout, op.words).operands {
				_, _, narrowCount := parseRegister(op.base.operand(i))
				if _, _, count := parseRegister(text); count != narrowCount {
					op.row.Operands[i].Count64 = count
				}
			}
		}
	})
}
