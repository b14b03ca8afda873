package encoding

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// TableName is the file that holds a family's table. After its comments, each line has four columns
// between tabs: the layouts that share it, an opcode, the targets that have it or "*" for all, and a Row.
// Where the first column is one of the Symbols instead, the line gives the text for a value.
func TableName(f target.Family) string {
	return "tables/" + [...]string{"gfx9", "gfx90a", "gfx942", "gfx10", "gfx11", "gfx12", "gfx1250"}[f] + ".txt"
}

// Symbols are the fields whose values have names in the tables.
var Symbols = []string{"hwreg", "sendmsg", "format", "dpp_ctrl"}

// Row is what the disassembler showed of one operation. As text it is the mnemonic, then operands such as
// src0:2:f64:neg, then modifiers such as op_sel=11,12,14 or -dst_sel, and last "bare" if the mnemonic takes no suffix.
type Row struct {
	Mnemonic  string
	Operands  []Operand
	Modifiers []ReusedModifier
	Bare      bool
	Omits     []string // the modifiers of its layout that it does not print
}

// The names of operands that have no field.
const (
	ImplicitVCC = "vcc"
	Constant    = "k"      // a literal that the operation always has
	Offset      = "offset" // the offset of a prefetch, which is printed among its operands
)

// Operand is a printed operand.
type Operand struct {
	Field string
	Count int // registers
	// Count64 replaces Count in waves of 64 lanes, unless it is 0. It is written after a slash.
	Count64 int
	// Traits are: its register file where the field does not tell (s, a) or that it is a number (dec, hex, small);
	// how it reads a constant (b16, f16, bf16, b64); which of the field's bits act on it (neg, abs, sext, acc);
	// and whether it prints its half (half).
	Traits []string
}

// Has reports whether the operand has a trait.
func (o Operand) Has(trait string) bool { return slices.Contains(o.Traits, trait) }

// ReusedModifier is a modifier made of a layout's reused bits.
type ReusedModifier struct {
	Name string
	Bits []uint8 // least significant, or first printed, first; 0 stands for a bit that is always clear
}

// Value gathers the modifier's bits from an instruction.
func (m ReusedModifier) Value(w *Words) uint32 {
	var value uint32
	for i, pos := range m.Bits {
		if pos != 0 {
			value |= w.Get(Bit(pos)) << i
		}
	}
	return value
}

// Enumerations names the values of the reused modifiers that are not printed as numbers.
var Enumerations = map[string][]string{
	"omod":         {"", "mul:2", "mul:4", "div:2"},
	"matrix_a_fmt": matrixFormats("a"),
	"matrix_b_fmt": matrixFormats("b"),

	"matrix_a_scale":     {"", "matrix_a_scale:MATRIX_SCALE_ROW1"},
	"matrix_b_scale":     {"", "matrix_b_scale:MATRIX_SCALE_ROW1"},
	"matrix_a_scale_fmt": {"", "matrix_a_scale_fmt:MATRIX_SCALE_FMT_E5M3", "matrix_a_scale_fmt:MATRIX_SCALE_FMT_E4M3"},
	"matrix_b_scale_fmt": {"", "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E5M3", "matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3"},
}

func matrixFormats(matrix string) []string {
	names := []string{""}
	for _, format := range []string{"BF8", "FP6", "BF6", "FP4"} {
		names = append(names, "matrix_"+matrix+"_fmt:MATRIX_FMT_"+format)
	}
	return names
}

func (r Row) String() string {
	words := []string{r.Mnemonic}
	for _, o := range r.Operands {
		parts := []string{o.Field}
		if o.Count64 != 0 {
			parts = append(parts, strconv.Itoa(o.Count)+"/"+strconv.Itoa(o.Count64))
		} else if o.Count != 1 {
			parts = append(parts, strconv.Itoa(o.Count))
		}
		words = append(words, strings.Join(append(parts, o.Traits...), ":"))
	}
	for _, m := range r.Modifiers {
		bits := make([]string, len(m.Bits))
		for i, b := range m.Bits {
			bits[i] = strconv.Itoa(int(b))
		}
		words = append(words, m.Name+"="+strings.Join(bits, ","))
	}
	for _, name := range r.Omits {
		words = append(words, "-"+name)
	}
	if r.Bare {
		words = append(words, "bare")
	}
	return strings.Join(words, " ")
}

// ParseRow is the inverse of Row.String.
func ParseRow(text string) Row {
	words := strings.Fields(text)
	r := Row{Mnemonic: words[0]}
	for _, word := range words[1:] {
		name, bits, isModifier := strings.Cut(word, "=")
		switch {
		case word == "bare":
			r.Bare = true
		case word[0] == '-':
			r.Omits = append(r.Omits, word[1:])
		case isModifier:
			m := ReusedModifier{Name: name}
			for bit := range strings.SplitSeq(bits, ",") {
				pos, _ := strconv.Atoi(bit)
				m.Bits = append(m.Bits, uint8(pos))
			}
			r.Modifiers = append(r.Modifiers, m)
		default:
			r.Operands = append(r.Operands, parseOperand(word))
		}
	}
	return r
}

func parseOperand(word string) Operand {
	parts := strings.Split(word, ":")
	o := Operand{Field: parts[0], Count: 1}
	for _, part := range parts[1:] {
		if count, count64, _ := strings.Cut(part, "/"); part[0] <= '9' {
			o.Count, _ = strconv.Atoi(count)
			o.Count64, _ = strconv.Atoi(count64)
		} else {
			o.Traits = append(o.Traits, part)
		}
	}
	return o
}
