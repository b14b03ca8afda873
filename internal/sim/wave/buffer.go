package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// buffer is a decoded resource descriptor.
type buffer struct {
	base, stride, records uint64
	swizzled, addsLane    bool
	unbound               bool // it has no data format, so it drops every vector access
	check                 rangeCheck
}

// rangeCheck says which accesses a buffer drops. On gfx10 to gfx12 the descriptor holds one of the first four.
type rangeCheck uint8

const (
	checkIndexAndOffset rangeCheck = iota
	checkIndex
	checkNotEmpty
	checkBytes
	checkTotal          // gfx1250: the index times the stride counts too
	checkTotalAndOffset // and the offset must lie within the stride
)

const addLaneBit = 1 << 23

// scratchResource is the descriptor through which gfx9 and gfx10 reach scratch memory: swizzled, at address 0.
var scratchResource = [4]uint32{0, 1 << 31, allBits, addLaneBit}

var strideScales = [4]uint64{1, 4, 8, 32}

func (w *Wave) buffer(in *Instr) buffer {
	var words [4]uint32
	if in.Base().File == isa.Scalar {
		copy(words[:], w.scalars(in.Base()))
	}
	low, high := uint64(words[0])|uint64(words[1])<<32, uint64(words[2])|uint64(words[3])<<32
	if w.program.family == target.GFX1250 {
		return buffer{
			base: low & lowBits(57), records: (low>>57 | high<<7) & lowBits(45),
			stride: high >> 44 & lowBits(14) * strideScales[high>>58&3], swizzled: high>>60&1 != 0, check: checkTotal + rangeCheck(high>>61&1),
		}
	}
	b := buffer{
		base: low & lowBits(48), stride: low >> 48 & lowBits(14), records: uint64(words[2]),
		swizzled: low>>63 != 0, addsLane: words[3]&addLaneBit != 0, check: rangeCheck(words[3] >> 28 & 3),
	}
	switch w.program.family {
	case target.GFX10:
		b.unbound = words[3]>>12&0x7f == 0
	case target.GFX11:
		b.swizzled, b.unbound = low>>62 != 0, words[3]>>12&0x3f == 0
	case target.GFX12:
		b.swizzled, b.stride = low>>62 != 0, b.stride*strideScales[words[3]>>18&3]
	default:
		if b.check, b.unbound = checkBytes, words[3]>>15&0xf == 0; b.stride != 0 && in.Has(isa.IdxEn) {
			b.check = checkIndex
		}
	}
	return b
}

// room returns how many bytes from a record's start pass the range check. Where bytes are counted, the scalar
// offset is among them: the guides before RDNA leave that out, but the hardware does it, and rocBLAS relies on it.
func (b *buffer) room(index, scalarOffset uint64) uint64 {
	const unlimited = 1 << 62
	less := func(limit, used uint64) uint64 { return limit - min(limit, used) }
	if b.unbound {
		return 0
	}
	switch b.check {
	case checkIndexAndOffset:
		return b.stride * bit[uint64](index < b.records)
	case checkIndex:
		return unlimited * bit[uint64](index < b.records)
	case checkNotEmpty:
		return unlimited * bit[uint64](b.records != 0)
	case checkBytes:
		return less(b.records, scalarOffset)
	case checkTotal:
		return less(b.records, index*b.stride+scalarOffset)
	default:
		return less(min(b.stride, less(b.records, index*b.stride)), scalarOffset)
	}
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
	scalarOffset := w.read(in, in.ScalarOffset())
	start := b.base + scalarOffset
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
	}
	if !in.Has(isa.IdxEn) && uint64(r.place(0, start, offsets, uint32(in.Offset)))+uint64(r.Bytes) <= b.room(0, scalarOffset) {
		r.Global = r.Lanes
		return nil
	}
	r.measured = false
	for i := range setBits(r.Lanes) {
		index, offset := uint64(indices[i]), uint64(offsets[i]+uint32(in.Offset))
		r.Addr[0][i] = start + index*b.stride + offset
		r.admit(i, offset, b.room(index, scalarOffset))
	}
	return nil
}

func (w *Wave) locateInScalarBuffer(in *Instr, r *Request) {
	b := w.buffer(in)
	if w.program.family != target.GFX1250 {
		b.records *= max(b.stride, 1)
	}
	offset := r.aligned(w.scalarOffset(in))
	r.Addr[0][0] = r.aligned(b.base) + offset
	r.admit(0, offset, b.records)
}

// admit lets those words of a lane reach memory that lie wholly within the room. An atomic is checked as a whole.
func (r *Request) admit(lane uint, offset, room uint64) {
	switch inside := room - min(room, offset); {
	case inside >= uint64(r.Bytes):
		r.Global |= 1 << lane
	case inside >= 4 && r.Instr.Op.Class != isa.Atomic:
		r.Global, r.cut, r.kept[lane] = r.Global|1<<lane, r.cut|1<<lane, uint8(inside&^3)
		clear(r.Lane(int(lane)))
	}
}
