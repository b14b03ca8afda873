package main

import (
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
)

// reusedModifiers flips each reused bit and notes which digit of which modifier it changes.
func (op *operation) reusedModifiers() []encoding.ReusedModifier {
	found := map[string][]uint8{}
	before := modifierValues(op.base)
	for _, pos := range op.layout.Reused {
		for name, after := range op.modifiersAfterFlip(encoding.Bit(pos)) {
			changed := after.bits ^ before[name].bits
			if changed == 0 {
				continue
			}
			digit := bits.TrailingZeros32(changed)
			for len(found[name]) < max(digit+1, after.listed) {
				found[name] = append(found[name], 0)
			}
			found[name][digit] = pos
		}
	}
	var modifiers []encoding.ReusedModifier
	for _, name := range slices.Sorted(maps.Keys(found)) {
		modifiers = append(modifiers, encoding.ReusedModifier{Name: name, Bits: found[name]})
	}
	return modifiers
}

// modifiersAfterFlip returns the modifiers that LLVM prints once a bit is flipped.
func (op *operation) modifiersAfterFlip(b encoding.Bits) map[string]value {
	flipped := op.words.With(b, 1^op.words.Get(b))
	if !strings.Contains(op.base.mnemonic, "wmma") {
		return modifierValues(op.ask(flipped))
	}
	// LLVM cannot print a 6-bit factor in scalar registers, and the seed may have set a hint that the flip clears.
	const firstVGPR = 256
	for _, name := range []string{"src0", "src1"} {
		f, _ := op.layout.Field(name)
		flipped = flipped.With(f.Bits, firstVGPR)
	}
	after := op.ask(flipped)
	values := modifierValues(after)
	for name := range modifierValues(op.base) {
		if _, kept := values[name]; !kept && after.mnemonic != "" && strings.HasSuffix(name, "_reuse") {
			values[name] = value{}
		}
	}
	return values
}

// omittedModifiers finds the selections of SDWA that the operation does not have, and the policy bits that it ignores.
func (op *operation) omittedModifiers() (names []string) {
	printed := modifierValues(op.base)
	for _, m := range op.layout.Modifiers {
		wouldShow := slices.Contains([]string{"dst_sel", "dst_unused", "src0_sel"}, m.Name) || m.Name == "glc" && op.words.Get(m.Bits) != 0
		if m.Name == "scc" && len(op.base.operands) == 0 { // compilers set it in gfx90a's write-back
			wouldShow = op.ask(op.words.With(m.Bits, 1)).Text == op.base.Text
		}
		if _, found := printed[m.Name]; wouldShow && !found {
			names = append(names, m.Name)
		}
	}
	return names
}

type value struct {
	bits   uint32
	listed int // how many entries were printed, if it is a list of bits
}

func modifierValues(l listing) map[string]value {
	values := map[string]value{}
	for _, text := range l.modifiers {
		name, v := modifierValue(text)
		values[name] = v
	}
	return values
}

func modifierValue(text string) (string, value) {
	for name, texts := range encoding.Enumerations {
		if i := slices.Index(texts, text); i >= 0 {
			return name, value{bits: uint32(i)}
		}
	}
	name, argument, hasArgument := strings.Cut(text, ":")
	if !hasArgument {
		return name, value{bits: 1}
	}
	if list, isList := strings.CutPrefix(argument, "["); isList {
		var v value
		for entry := range strings.SplitSeq(list, ",") {
			v.bits |= uint32(entry[0]&1) << v.listed
			v.listed++
		}
		return name, v
	}
	n, _ := strconv.ParseUint(argument, 0, 32)
	return name, value{bits: uint32(n)}
}

// symbols lists the names that LLVM gives to the values of encoding.Symbols.
func symbols(ops []*operation) []entry {
	var entries []entry
	name := func(symbol, mnemonic, layout string, count uint32, text func(op *operation, value uint32) string) {
		i := slices.IndexFunc(ops, func(op *operation) bool {
			return op.row.Mnemonic == mnemonic && strings.HasSuffix(op.layout.Name, layout)
		})
		for value := uint32(0); i >= 0 && value < count; value++ {
			// LLVM ignores some bits, so a name is kept only for the first value that has it.
			if t := text(ops[i], value); t != "" && !slices.ContainsFunc(entries, func(e entry) bool { return e.text == t }) {
				entries = append(entries, entry{symbol, value, t})
			}
		}
	}
	symbolic := func(op *operation, simm uint32, position int) string {
		f, _ := op.layout.Field("simm")
		_, inside, _ := strings.Cut(op.ask(op.words.With(f.Bits, simm)).operand(position), "(")
		if inside == "" || inside[0] <= '9' {
			return ""
		}
		return strings.TrimSuffix(inside, ")")
	}
	modifier := func(name string) func(*operation, uint32) string {
		return func(op *operation, value uint32) string {
			l := op.ask(op.words.With(op.layout.Modifier(name), value))
			if len(l.modifiers) == 0 || l.modifiers[0] == "offen" || strings.Contains(l.Text, "/*") {
				return ""
			}
			return l.modifiers[0]
		}
	}
	const wholeRegister = 31 << 11
	name("hwreg", "s_getreg_b32", "SOPK", 64, func(op *operation, id uint32) string { return symbolic(op, wholeRegister|id, 1) })
	name("sendmsg", "s_sendmsg", "SOPP", 1024, func(op *operation, id uint32) string { return symbolic(op, id, 0) })
	name("format", "tbuffer_load_format_x", "", 128, modifier("format"))
	name("dpp_ctrl", "v_mov_b32", ".dpp", 512, func(op *operation, ctrl uint32) string {
		if ctrl < 256 { // a quad_perm, which needs no table
			return ""
		}
		return modifier("dpp_ctrl")(op, ctrl)
	})
	return entries
}
