package isa

import (
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa/encoding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// memoryBits are the modifiers of a memory encoding, looked up once.
type memoryBits struct {
	glc, slc, dlc, scc, nv, scope, th encoding.Bits
	offset, hasAddress                encoding.Bits
	signedOffset                      bool
	stride                            int32 // of the offsets of a two-address form
}

var memorySlots = map[string]struct {
	slot slot
	bank uint8
}{
	"vdst":          {0, resultBank},
	"addr":          {firstSource + slotAddress, 0},
	"base":          {firstSource + slotBase, 0},
	"soffset":       {firstSource + slotScalarOffset, 0},
	"data":          {firstSource + slotData, 1},
	"data2":         {firstSource + slotData2, 2},
	encoding.Offset: {noSlot, 0},
}

func (op *Opcode) placeMemoryOperands() {
	f := &op.form
	f.memory = op.newMemoryBits()
	format := f.layout.Format
	sharesDataField := format == encoding.SMEM || format == encoding.Buffer || format == encoding.Image
	for _, o := range f.row.Operands {
		p := f.newPlace(o)
		p.slot, p.bank = memorySlots[o.Field].slot, memorySlots[o.Field].bank
		isData := strings.HasPrefix(o.Field, "data")
		if isData && sharesDataField {
			p.bank = resultBank
			if op.Class == Load || op.Class == Message || op.Class == Other && format == encoding.Image {
				p.slot = 0
			}
		}
		if isData && matches(op.Mnemonic, "ds_cmpst_*") { // before gfx11 the expected value came first
			p.slot = 2*firstSource + slotData + slotData2 - p.slot
		}
		if op.Async && o.Field == "vdst" {
			p.slot = firstSource + slotData
		}
		if isData || o.Field == "vdst" {
			p.template.Half = op.D16
		}
		f.places = append(f.places, p)
	}
}

func (op *Opcode) newMemoryBits() *memoryBits {
	l := op.form.layout
	either := func(name, other string) encoding.Bits {
		if b := l.Modifier(name); b.Width > 0 {
			return b
		}
		return l.Modifier(other)
	}
	m := &memoryBits{
		glc: either("glc", "sc0"), slc: either("slc", "nt"), scc: either("scc", "sc1"),
		dlc: l.Modifier("dlc"), nv: l.Modifier("nv"), scope: l.Modifier("scope"), th: l.Modifier("th"),
		offset: l.Modifier("offset"), hasAddress: l.Modifier("sve"), stride: int32(op.Bytes),
	}
	m.signedOffset = op.form.family() >= target.GFX12 && l.Format != encoding.DS ||
		l.Format == encoding.Global || l.Format == encoding.Scratch || l.Format == encoding.SMEM
	if strings.Contains(op.Name, "stride64") {
		m.stride *= 64
	}
	return m
}

func (in *Inst) decodeMemory(w *encoding.Words, banks uint8) bool {
	f := &in.Op.form
	m := f.memory
	in.Policy = Policy{
		GLC: w.Get(m.glc) != 0, SLC: w.Get(m.slc) != 0, DLC: w.Get(m.dlc) != 0, SCC: w.Get(m.scc) != 0,
		NV: w.Get(m.nv) != 0, Scope: uint8(w.Get(m.scope)), TH: uint8(w.Get(m.th)),
	}
	in.decodeOffset(w)
	for i := range f.places {
		if p := &f.places[i]; p.slot != noSlot {
			o := in.at(p.slot)
			in.decodeOperand(o, p, w)
			if w.Get(p.Acc) != 0 {
				o.File = Accum
			}
		}
	}
	absent := in.chooseOperands(w)
	for i := range f.places {
		p := &f.places[i]
		if p.slot == noSlot {
			continue
		}
		if o := in.at(p.slot); absent&(1<<p.slot) != 0 {
			*o = Operand{}
		} else if o.File == Literal || !o.settle(p, banks) {
			return false
		}
	}
	if in.Op.Class == Atomic && in.Op.Space != LDS && !in.Returns() && in.asksForOldValue() {
		in.Dst[0] = in.Data() // the old value replaces the data
		if in.Op.Atomic == AtomicCmpSwap {
			in.Dst[0].Count /= 2
		}
	}
	return true
}

func (in *Inst) asksForOldValue() bool { return in.Policy.GLC || in.Policy.TH&1 != 0 }

func (in *Inst) decodeOffset(w *encoding.Words) {
	m := in.Op.form.memory
	in.Offset = int32(w.Get(m.offset))
	switch {
	case in.Op.TwoAddress:
		in.Offset, in.Offset2 = in.Offset&255*m.stride, in.Offset>>8*m.stride
	case m.signedOffset:
		unused := (32 - m.offset.Width) & 31
		in.Offset = in.Offset << unused >> unused
	}
}

// slotSet has a bit for each slot.
type slotSet uint16

const (
	noResult       slotSet = 1
	noAddress      slotSet = 1 << (firstSource + slotAddress)
	noBase         slotSet = 1 << (firstSource + slotBase)
	noScalarOffset slotSet = 1 << (firstSource + slotScalarOffset)
	noData         slotSet = 1 << (firstSource + slotData)
)

// chooseOperands sizes the operands that depend on the addressing mode, and returns those that it leaves out.
func (in *Inst) chooseOperands(w *encoding.Words) (absent slotSet) {
	switch in.Op.form.layout.Format {
	case encoding.SMEM:
		return in.chooseScalarOffset(w)
	case encoding.Buffer:
		absent = in.chooseBufferOperands()
	case encoding.Global, encoding.Flat:
		if in.hasNoBase() {
			absent, in.Src[slotAddress].Count = noBase, 2*min(in.Address().Count, 1)
		} else if in.Base().File != None {
			in.Src[slotAddress].Count = min(in.Address().Count, 1)
		}
	case encoding.Scratch:
		absent = in.chooseScratchOperands(w)
	case encoding.Image:
		in.chooseImageOperands(w)
	case encoding.Tensor:
		if in.Data().File == Null {
			return noData | noData<<1
		}
	default:
		return 0
	}
	if in.Op.Class == Atomic && !in.asksForOldValue() {
		absent |= noResult
	}
	if in.Has(LDSDirect) && !in.Op.Async {
		absent |= noResult | noData
	}
	return absent
}

func (in *Inst) hasNoBase() bool { return in.Base().File == Null || in.Base().Is(Scalar, EXEC+1) }

func (in *Inst) chooseScalarOffset(w *encoding.Words) slotSet {
	f := &in.Op.form
	switch {
	case in.ScalarOffset().File == Null:
		return noScalarOffset
	case f.family() >= target.GFX10 || in.ScalarOffset().Count == 0:
		return 0
	}
	hasImmediate, hasRegister := w.Get(encoding.SMEMHasImmediate) != 0, w.Get(encoding.SMEMHasRegister) != 0
	switch {
	case hasImmediate && !hasRegister:
		return noScalarOffset
	case !hasImmediate && !hasRegister: // the offset field names the register
		source := f.decoder.sources[in.Offset&127]
		in.Src[slotScalarOffset].File, in.Src[slotScalarOffset].Reg = source.File, source.Reg
	}
	if !hasImmediate {
		in.Offset = 0
	}
	return 0
}

func (in *Inst) chooseBufferOperands() slotSet {
	if in.Has(TFE) {
		data := &in.Src[slotData]
		if in.Returns() {
			data = &in.Dst[0]
		}
		data.Count, data.Half = data.Count+1, Whole
	}
	switch in.Flags & (OffEn | IdxEn) {
	case 0:
		return noAddress
	case OffEn | IdxEn:
		in.Src[slotAddress].Count *= 2
	}
	return 0
}

func (in *Inst) chooseScratchOperands(w *encoding.Words) (absent slotSet) {
	f := &in.Op.form
	hasAddress := w.Get(f.memory.hasAddress) != 0
	if f.memory.hasAddress.Width == 0 { // there is a base or an address; gfx10 has a second null for neither
		hasAddress = in.hasNoBase() && (f.family() < target.GFX10 || in.Base().File == Null)
	}
	if !hasAddress {
		absent = noAddress
	}
	if in.hasNoBase() {
		absent |= noBase
	}
	return absent
}
