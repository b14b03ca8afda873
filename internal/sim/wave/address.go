package wave

import (
	"bytes"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// The flat apertures lie above every address that the host or a GPU can map.
const (
	sharedAperture  = 1 << 48
	privateAperture = 2 << 48
	apertureBytes   = 1 << 32

	// laneAperture is gfx1250's private aperture, in which an address holds its lane's number too.
	laneAperture      = 1 << 60
	laneApertureBytes = 1 << 58
	laneShift         = 52
)

// locate finds the address and the space of each lane.
func (w *Wave) locate(in *Instr, r *Request) (err error) {
	switch in.Op.Space {
	case isa.Global:
		w.pointers(in, r)
		r.Global = r.Lanes
	case isa.Flat:
		w.pointers(in, r)
		err = w.sortByAperture(r)
	case isa.LDS:
		r.place(0, 0, w.addressRegister(in, 0), uint32(in.Offset))
		if r.LDS = r.Lanes; r.Parts == 2 {
			r.place(1, 0, w.addressRegister(in, 0), uint32(in.Offset2))
		}
	case isa.Scratch:
		w.scratchOffsets(in, r)
		r.Private = r.Lanes
	case isa.ScalarSpace:
		r.Addr[0][0], r.Global = r.aligned(w.read(in, in.Base())+w.scalarOffset(in)), 1
	case isa.ScalarBuffer:
		w.locateInScalarBuffer(in, r)
	default:
		err = w.locateInBuffer(in, r)
	}
	if err == nil && in.Has(isa.LDSDirect) {
		err = w.locateInLDS(in, r)
	}
	return err
}

// scale is what an offset register is multiplied by.
func (in *Instr) scale() uint64 {
	if in.Has(isa.ScaleOffset) {
		return uint64(in.Op.Bytes)
	}
	return 1
}

func (w *Wave) scalarOffset(in *Instr) uint64 {
	return w.read(in, in.ScalarOffset())*in.scale() + uint64(in.Offset)
}

// aligned drops the low bits that a scalar load ignores.
func (r *Request) aligned(address uint64) uint64 { return address &^ uint64(min(r.Bytes, 4)-1) }

// addressRegister returns the i-th register of the vector address, or zeros if there is none.
func (w *Wave) addressRegister(in *Instr, i int) *row {
	if !isVector(in.Address()) {
		return &noBits
	}
	return w.vector(in.Address(), i)
}

// place sets one part's addresses to a base plus 32-bit offsets, and returns the greatest offset of any lane between the
// first and the last. Where it can, it also measures the request.
func (r *Request) place(part int, base uint64, offsets *row, add uint32) (greatest uint32) {
	lo, hi := span(r.Lanes)
	routines := &simd.Portable
	if hi != 0 && (lo|hi)%simd.Width == 0 {
		routines = &simd.Host
	}
	least, greatest, stepped := routines.Offsets(&r.Addr[part], offsets, base, add, uint32(r.Bytes), lo, hi)
	r.measured = hi != 0 && isRun(r.Lanes) && base+uint64(greatest) >= base
	r.Contiguous = stepped && r.Parts == 1 && uint(greatest-least) == (hi-lo-1)*uint(r.Bytes)
	r.include(base+uint64(least), base+uint64(greatest), r.Bytes)
	return greatest
}

// pointers computes 64-bit addresses: a register pair, or a scalar base and a register's offset.
func (w *Wave) pointers(in *Instr, r *Request) {
	lo, hi := span(r.Lanes)
	addresses, low, base := r.Addr[0][lo:hi], w.addressRegister(in, 0), uint64(in.Offset)
	switch {
	case hi == 0:
	case in.Base().File != isa.Scalar:
		high := w.addressRegister(in, 1)[lo:hi]
		if bytes.Equal(bytesOf(high[1:]), bytesOf(high[:len(high)-1])) {
			r.place(0, base+uint64(high[0])<<32, low, 0)
			return
		}
		for i, word := range low[lo:hi] {
			addresses[i] = base + (uint64(word) | uint64(high[i])<<32)
		}
	case w.program.family == target.GFX1250:
		base, scale := base+w.read(in, in.Base()), in.scale()
		for i, word := range low[lo:hi] {
			addresses[i] = base + uint64(int32(word))*scale
		}
	default:
		r.place(0, base+w.read(in, in.Base()), low, 0)
	}
}

// scratchOffsets computes 32-bit addresses.
func (w *Wave) scratchOffsets(in *Instr, r *Request) {
	lo, hi := span(r.Lanes)
	base, scale := uint32(w.read(in, in.Base()))+uint32(in.Offset), uint32(in.scale())
	for i, offset := range w.addressRegister(in, 0)[lo:hi] {
		r.Addr[0][int(lo)+i] = uint64(base + offset*scale)
	}
}

func (w *Wave) sortByAperture(r *Request) error {
	if r.measured && r.End <= sharedAperture {
		r.Global = r.Lanes
		return nil
	}
	r.measured = false
	for i := range setBits(r.Lanes) {
		switch address := &r.Addr[0][i]; {
		case *address < sharedAperture:
		case *address-sharedAperture < apertureBytes:
			*address -= sharedAperture
			r.LDS |= 1 << i
		case *address-privateAperture < apertureBytes:
			*address -= privateAperture
			r.Private |= 1 << i
		case *address-laneAperture < laneApertureBytes && w.program.family == target.GFX1250:
			if *address -= laneAperture + uint64(i)<<laneShift; *address >= 1<<laneShift {
				return unsupported(r.Instr, "of another lane's scratch memory")
			}
			r.Private |= 1 << i
		}
	}
	r.Global = r.Lanes &^ (r.LDS | r.Private)
	return nil
}

// locateInLDS finds where a load into LDS puts each lane's bytes. Three words take the room of four.
func (w *Wave) locateInLDS(in *Instr, r *Request) error {
	if r.Private != 0 {
		return unsupported(in, "from scratch memory into LDS")
	}
	if in.Op.Async {
		for i, offset := range w.vector(in.Data(), 0)[:w.lanes] {
			r.ToLDS[i] = offset + uint32(in.Offset)
		}
		return nil
	}
	const addressBits = 18
	base, step := w.sgpr[isa.M0]&(1<<addressBits-1)+uint32(in.Offset), uint32(4)
	if r.Bytes > 4 {
		step = 16
	}
	for i := range setBits(r.Lanes) {
		r.ToLDS[i] = base + step*uint32(i)
	}
	return nil
}
