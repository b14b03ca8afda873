package isa

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// immediate prints a number, or the fields that it packs.
func (p *printer) immediate(place *place) {
	value := p.raw.Get(place.Bits)
	switch name := p.Op.Name; {
	case name == "s_waitcnt":
		p.waitCounts(value)
	case name == "s_wait_alu":
		p.dependencyCounts(value)
	case name == "s_delay_alu":
		p.delay(value)
	case strings.HasPrefix(name, "s_sendmsg"):
		p.message(value)
	case matches(name, "s_?etreg_*"):
		p.hardwareRegister(value)
	case matches(name, "s_set_gpr_idx_*"):
		p.indexMode(value)
	case place.printed.Has("dec"):
		p.decimal(int64(value))
	case place.printed.Has("hex"):
		p.hex(uint64(value))
	default:
		p.number(uint64(value))
	}
}

// counter is a field of a wait's immediate, which waits for nothing at its largest value.
type counter struct {
	name         string
	value, limit uint32
}

// counters prints the counters that are waited for, or all of them if none is.
func (p *printer) counters(all ...counter) {
	waits := false
	for _, c := range all {
		waits = waits || c.value&c.limit != c.limit
	}
	for _, c := range all {
		if !waits || c.value&c.limit != c.limit {
			p.add(c.name, "(")
			p.decimal(int64(c.value & c.limit))
			p.add(") ")
		}
	}
	p.text = p.text[:len(p.text)-1]
}

func (p *printer) waitCounts(v uint32) {
	vm, exp, lgkm := counter{"vmcnt", v&15 | v>>14<<4, 63}, counter{"expcnt", v >> 4, 7}, counter{"lgkmcnt", v >> 8, 63}
	if p.family() < target.GFX10 {
		lgkm.limit = 15
	} else if p.family() >= target.GFX11 {
		vm.value, exp.value, lgkm.value = v>>10, v, v>>4
	}
	p.counters(vm, exp, lgkm)
}

func (p *printer) dependencyCounts(v uint32) {
	if unassigned := v & 0x60; unassigned != 0 {
		p.hex(uint64(v))
		return
	}
	p.counters(
		counter{"depctr_hold_cnt", v >> 7, 1}, counter{"depctr_sa_sdst", v, 1}, counter{"depctr_va_vdst", v >> 12, 15},
		counter{"depctr_va_sdst", v >> 9, 7}, counter{"depctr_va_ssrc", v >> 8, 1}, counter{"depctr_va_vcc", v >> 1, 1},
		counter{"depctr_vm_vsrc", v >> 2, 7})
}

var (
	delayCauses = strings.Fields(`NO_DEP VALU_DEP_1 VALU_DEP_2 VALU_DEP_3 VALU_DEP_4 TRANS32_DEP_1 TRANS32_DEP_2
		TRANS32_DEP_3 FMA_ACCUM_CYCLE_1 SALU_CYCLE_1 SALU_CYCLE_2 SALU_CYCLE_3`)
	delaySkips = strings.Fields("SAME NEXT SKIP_1 SKIP_2 SKIP_3 SKIP_4")
)

func (p *printer) delay(v uint32) {
	joint := ""
	part := func(field, kind string, value uint32, names []string) {
		if value == 0 {
			return
		}
		name := "/* invalid " + kind + " value */"
		if int(value) < len(names) {
			name = names[value]
		}
		p.add(joint, field, "(", name, ")")
		joint = " | "
	}
	part("instid0", "instid", v&15, delayCauses)
	part("instskip", "instskip", v>>4&7, delaySkips)
	part("instid1", "instid", v>>7&15, delayCauses)
	if joint == "" {
		p.add("0")
	}
}

func (p *printer) message(v uint32) {
	meaningful := v & 0x37f
	if p.family() >= target.GFX11 {
		meaningful = v & 0xff
	}
	if name := p.decoder.symbols[symbol{"sendmsg", meaningful}]; name != "" {
		p.add("sendmsg(", name, ")")
		return
	}
	switch {
	case v != meaningful:
		p.decimal(int64(v))
	case p.family() >= target.GFX11:
		p.text = fmt.Appendf(p.text, "sendmsg(%d, 0, 0)", v)
	default:
		p.text = fmt.Appendf(p.text, "sendmsg(%d, %d, %d)", v&15, v>>4&7, v>>8)
	}
}

func (p *printer) hardwareRegister(v uint32) {
	p.add("hwreg(")
	if name := p.decoder.symbols[symbol{"hwreg", v & 63}]; name != "" {
		p.add(name)
	} else {
		p.decimal(int64(v & 63))
	}
	if first, width := v>>6&31, v>>11+1; first != 0 || width != 32 {
		p.text = fmt.Appendf(p.text, ", %d, %d", first, width)
	}
	p.add(")")
}

func (p *printer) indexMode(v uint32) {
	if v > 15 {
		p.hex(uint64(v))
		return
	}
	var indexed []string
	for i, name := range []string{"SRC0", "SRC1", "SRC2", "DST"} {
		if v>>i&1 != 0 {
			indexed = append(indexed, name)
		}
	}
	p.add("gpr_idx(", strings.Join(indexed, ","), ")")
}

func (p *printer) swizzle(v uint32) {
	and, or, xor := v&31, v>>5&31, v>>10&31
	switch group := 32 - and; {
	case v >= 0xe000:
		p.text = fmt.Appendf(p.text, "swizzle(FFT,%d)", and)
	case v >= 0xc000:
		p.text = fmt.Appendf(p.text, "swizzle(ROTATE,%d,%d)", xor&1, or)
	case v>>8 == 0x80:
		p.text = fmt.Appendf(p.text, "swizzle(QUAD_PERM,%d,%d,%d,%d)", v&3, v>>2&3, v>>4&3, v>>6&3)
	case v >= 0x8000:
		p.decimal(int64(v))
	case and == 31 && or == 0 && bits.OnesCount32(xor) == 1:
		p.text = fmt.Appendf(p.text, "swizzle(SWAP,%d)", xor)
	case and == 31 && or == 0 && xor > 0 && bits.OnesCount32(xor+1) == 1:
		p.text = fmt.Appendf(p.text, "swizzle(REVERSE,%d)", xor+1)
	case group > 1 && bits.OnesCount32(group) == 1 && or < group && xor == 0:
		p.text = fmt.Appendf(p.text, "swizzle(BROADCAST,%d,%d)", group, or)
	default:
		p.add(`swizzle(BITMASK_PERM,"`)
		fromZero, fromOne := or^xor, (and|or)^xor
		for bit := 4; bit >= 0; bit-- {
			p.text = append(p.text, "0pi1"[fromZero>>bit&1<<1|fromOne>>bit&1])
		}
		p.add(`")`)
	}
}
