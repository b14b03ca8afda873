package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// buffer is a decoded resource descriptor.
type buffer struct {
	base, stride, records uint64
	swizzled, addsLane    bool
	check                 rangeCheck
}

// rangeCheck says which accesses a buffer drops. From gfx10 the descriptor holds it.
type rangeCheck uint8

const (
	checkIndexAndOffset rangeCheck = iota
	checkIndex
	checkNotEmpty
	checkBytes
)

const addLaneBit = 1 << 23

// scratchResource is the descriptor through which gfx9 and gfx10 reach scratch memory: swizzled, at address 0.
var scratchResource = [4]uint32{0, 1 << 31, allBits, addLaneBit}

func (w *Wave) buffer(in *Instr) buffer {
	var words [4]uint32
	if in.Base().File == isa.Scalar {
		copy(words[:], w.scalars(in.Base()))
	}
	low, high := uint64(words[0])|uint64(words[1])<<32, uint64(words[2])|uint64(words[3])<<32
	b := buffer{
		base: low & lowBits(48), stride: low >> 48 & lowBits(14), records: uint64(words[2]),
		swizzled: low>>63 != 0, addsLane: words[3]&addLaneBit != 0, check: rangeCheck(words[3] >> 28 & 3),
	}
	family := w.program.family
	switch {
	case family == target.GFX1250:
		b = buffer{base: low & lowBits(57), records: (low>>57 | high<<7) & lowBits(45), stride: high >> 44 & lowBits(14), swizzled: high>>58&1 != 0}
	case family >= target.GFX11:
		b.swizzled = low>>62 != 0
	}
	if family < target.GFX10 || family == target.GFX1250 {
		if b.check = checkBytes; b.stride != 0 && in.Has(isa.IdxEn) {
			b.check = checkIndex
		}
	}
	return b
}

// inside returns how many of an access's bytes pass the range check.
func (b *buffer) inside(index, offset, size uint64) uint64 {
	limit := b.records
	switch b.check {
	case checkIndexAndOffset:
		limit = b.stride * bit[uint64](index < b.records)
	case checkIndex:
		return size * bit[uint64](index < b.records)
	case checkNotEmpty:
		return size * bit[uint64](b.records != 0)
	case checkBytes:
	}
	return min(size, limit-min(limit, offset))
}

func (w *Wave) locateInBuffer(in *Instr, r *Request) error {
	b := w.buffer(in)
	indices, offsets := &noBits, &noBits
	if in.Has(isa.IdxEn) {
		indices = w.addressRegister(in, 0)
	}
	if in.Has(isa.OffEn) {
		offsets = w.addressRegister(in, int(bit[uint32](in.Has(isa.IdxEn))))
	}
	start := b.base + w.read(in, in.ScalarOffset())
	switch {
	case b.swizzled && b.addsLane && b.base < apertureBytes && !in.Has(isa.IdxEn):
		// The base and the scalar offset count the bytes of the whole wave.
		first := uint32(start)/uint32(w.lanes) + uint32(in.Offset)
		for i := range setBits(r.Lanes) {
			r.Addr[0][i] = uint64(first + offsets[i])
		}
		r.Private = r.Lanes
		return nil
	case b.swizzled || b.addsLane:
		return unsupported(in, "with a swizzled descriptor or one that adds the lane's number")
	case in.Has(isa.IdxEn) && w.program.family == target.GFX1250:
		return unsupported(in, "with idxen")
	}
	for i := range setBits(r.Lanes) {
		index, offset := uint64(indices[i]), uint64(offsets[i]+uint32(in.Offset))
		r.Addr[0][i] = start + index*b.stride + offset
		if err := r.admit(i, b.inside(index, offset, uint64(r.Bytes))); err != nil {
			return err
		}
	}
	return nil
}

func (w *Wave) locateInScalarBuffer(in *Instr, r *Request) error {
	b := w.buffer(in)
	b.check, b.records = checkBytes, b.records*max(b.stride, 1)
	offset := r.aligned(w.scalarOffset(in))
	r.Addr[0][0] = r.aligned(b.base) + offset
	return r.admit(0, b.inside(0, offset, uint64(r.Bytes)))
}

// admit lets the words of a lane that are inside the buffer reach memory. An atomic is checked as a whole.
func (r *Request) admit(lane uint, inside uint64) error {
	switch {
	case inside == uint64(r.Bytes):
		r.Global |= 1 << lane
	case inside == 0:
	case inside%4 != 0, r.Instr.Op.Class == isa.Atomic: // the families differ on these
		return unsupported(r.Instr, "with an element across the end of its buffer")
	default:
		r.Global, r.cut, r.kept[lane] = r.Global|1<<lane, r.cut|1<<lane, uint8(inside)
		clear(r.Lane(int(lane)))
	}
	return nil
}
