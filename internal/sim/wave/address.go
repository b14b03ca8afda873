package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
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
		w.offsets(r, 0, uint32(in.Offset))
		if r.LDS = r.Lanes; r.Parts == 2 {
			w.offsets(r, 1, uint32(in.Offset2))
		}
	case isa.Scratch:
		w.offsets(r, 0, uint32(w.read(in, in.Base()))+uint32(in.Offset))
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

// pointers computes 64-bit addresses: a register pair, or a scalar base and a register's offset.
func (w *Wave) pointers(in *Instr, r *Request) {
	lo, hi := span(r.Lanes)
	addresses, low := r.Addr[0][lo:hi], w.addressRegister(in, 0)[lo:hi]
	base := uint64(in.Offset)
	if in.Base().File != isa.Scalar {
		high := w.addressRegister(in, 1)[lo:hi]
		for i := range addresses {
			addresses[i] = base + (uint64(low[i]) | uint64(high[i])<<32)
		}
		return
	}
	base += w.read(in, in.Base())
	if w.program.family == target.GFX1250 {
		scale := in.scale()
		for i := range addresses {
			addresses[i] = base + uint64(int32(low[i]))*scale
		}
		return
	}
	for i := range addresses {
		addresses[i] = base + uint64(low[i])
	}
}

// offsets computes one part's 32-bit addresses.
func (w *Wave) offsets(r *Request, part int, base uint32) {
	lo, hi := span(r.Lanes)
	addresses, offsets, scale := r.Addr[part][lo:hi], w.addressRegister(r.Instr, 0)[lo:hi], uint32(r.Instr.scale())
	for i := range addresses {
		addresses[i] = uint64(base + offsets[i]*scale)
	}
}

func (w *Wave) sortByAperture(r *Request) error {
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
