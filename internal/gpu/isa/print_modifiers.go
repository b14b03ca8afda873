package isa

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// modifierOrder is the order in which LLVM prints modifiers.
var modifierOrder = strings.Fields(`
	bitop3 index_key matrix_a_fmt matrix_b_fmt matrix_a_scale matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt
	matrix_a_reuse matrix_b_reuse op_sel op_sel_hi neg_lo neg_hi byte_sel scale_sel
	clamp omod cbsz abid blgp neg dst_sel dst_unused src0_sel src1_sel dpp_ctrl dpp8 row_mask bank_mask bound_ctrl fi
	dmask dim unorm format idxen offen offset scale_offset glc sc0 slc nt dlc scc sc1 th scope nv lds r128 a16 tfe lwe da d16 gds`)

// modifier is a modifier's value in one instruction.
type modifier struct {
	rank  int
	name  string
	value uint32
	width int
}

func (p *printer) modifiers() {
	all := make([]modifier, 0, 16)
	for _, m := range p.row.Modifiers {
		if rank := slices.Index(modifierOrder, m.Name); rank >= 0 {
			all = append(all, modifier{rank, m.Name, m.Value(&p.raw), len(m.Bits)})
		}
	}
	for _, m := range p.layout.Modifiers {
		if rank := slices.Index(modifierOrder, m.Name); rank >= 0 && !slices.Contains(p.row.Omits, m.Name) {
			all = append(all, modifier{rank, m.Name, p.raw.Get(m.Bits), int(m.Width)})
		}
	}
	if p.Has(Scaled) {
		p.scaleModifiers(func(name string, value uint32, width int) {
			all = append(all, modifier{slices.Index(modifierOrder, name), name, value, width})
		})
	}
	slices.SortFunc(all, func(a, b modifier) int { return a.rank - b.rank })
	for _, m := range all {
		p.modifier(m)
	}
}

func (p *printer) modifier(m modifier) {
	switch m.name {
	case "op_sel", "op_sel_hi", "neg_lo", "neg_hi", "neg":
		p.bitList(m)
	case "dst_sel", "src0_sel", "src1_sel":
		p.add(" ", m.name, ":", [...]string{"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "7"}[m.value])
	case "dst_unused":
		p.add(" dst_unused:", [...]string{"UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", "3"}[m.value])
	case "row_mask", "bank_mask":
		p.add(" ", m.name, ":")
		p.hex(uint64(m.value))
	case "dpp8":
		p.list("dpp8", m.value, 8, 3)
	case "dpp_ctrl":
		if m.value < 256 {
			p.list("quad_perm", m.value, 4, 2)
		} else {
			p.symbol(m)
		}
	case "dim":
		p.add(" dim:SQ_RSRC_IMG_", dimensions[m.value].name)
	case "format":
		p.symbol(m)
	case "offset":
		p.offset(m.value)
	default:
		if m.value != 0 {
			p.nonzeroModifier(m)
		}
	}
}

func (p *printer) nonzeroModifier(m modifier) {
	switch names := encoding.Enumerations[m.name]; {
	case int(m.value) < len(names):
		p.add(" ", names[m.value])
	case m.name == "th":
		p.temporalHint()
	case m.name == "scope":
		p.add(" scope:SCOPE_", [...]string{"CU", "SE", "DEV", "SYS"}[m.value])
	case m.name == "dmask", m.name == "bitop3" && m.value > 10:
		p.add(" ", m.name, ":")
		p.hex(uint64(m.value))
	case m.width == 1 && !matches(m.name, "bound_ctrl fi index_key"):
		p.add(" ", m.name)
	default:
		p.add(" ", m.name, ":")
		p.decimal(int64(m.value))
	}
}

func (p *printer) symbol(m modifier) {
	if text := p.decoder.symbols[symbol{m.name, m.value}]; text != "" {
		p.add(" ", text)
	}
}

func (p *printer) bitList(m modifier) {
	var usual uint32
	if m.name == "op_sel_hi" && !strings.Contains(p.Op.Name, "_mix") {
		usual = 1<<m.width - 1
	}
	if m.value != usual {
		p.list(m.name, m.value, m.width, 1)
	}
}

func (p *printer) list(name string, value uint32, entries, bits int) {
	p.add(" ", name, ":[")
	for i := range entries {
		p.decimal(int64(value >> (i * bits) & (1<<bits - 1)))
		p.add(",")
	}
	p.text[len(p.text)-1] = ']'
}

func (p *printer) offset(encoded uint32) {
	named := func(name string, value int32) {
		if value != 0 {
			p.add(" ", name, ":")
			p.decimal(int64(value))
		}
	}
	switch {
	case p.layout.Format == encoding.SMEM:
		isOperand := p.ScalarOffset().File == None || p.Op.Class == Nop && p.row.Operands[0].Field != "data"
		if !isOperand && (p.Offset != 0 || p.family() >= target.GFX12 || p.family() < target.GFX10 && p.raw.Get(encoding.SMEMHasImmediate) != 0) {
			p.add(" offset:")
			p.signedHex(p.Offset)
		}
	case p.Op.TwoAddress:
		named("offset0", int32(encoded&255))
		named("offset1", int32(encoded>>8))
	case p.Op.Name == "ds_swizzle_b32" && encoded != 0:
		p.add(" offset:")
		p.swizzle(encoded)
	default:
		named("offset", p.Offset)
	}
}

func (p *printer) temporalHint() {
	th, scope := p.Policy.TH, p.Policy.Scope
	const device, system = 2, 3
	var name string
	switch {
	case p.Op.Class == Atomic && th < 4:
		name = "ATOMIC_" + [...]string{"", "RETURN", "NT", "NT_RETURN"}[th]
	case p.Op.Class == Atomic && scope >= device:
		name = "ATOMIC_CASCADE_" + [...]string{"RT", "NT"}[th>>1&1]
	case p.Op.Class == Atomic:
		name = "ATOMIC_0x" + strconv.Itoa(int(th))
	case p.Op.Class == Store || matches(p.Op.Name, "*_store_* tensor_save tensor_stop *_wb*"):
		name = "STORE_" + [...]string{"", "NT", "HT", "WB", "NT_RT", "RT_NT", "NT_HT", "NT_WB"}[th]
	case th < 7:
		name = "LOAD_" + [...]string{"", "NT", "HT", "LU", "NT_RT", "RT_NT", "NT_HT"}[th]
	}
	if p.Op.Class != Atomic && th == 3 && scope == system {
		name = name[:len(name)-2] + "BYPASS"
	}
	if name == "" {
		p.add(" th:")
		p.hex(uint64(th))
	} else {
		p.add(" th:TH_", name)
	}
}
