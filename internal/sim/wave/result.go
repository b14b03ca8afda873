package wave

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// Issue moves past the instruction and performs its Private lanes. It zeroes the destination in the other lanes
// that take part, so that old values leave the hash.
func (w *Wave) Issue(r *Request) error {
	in := r.Instr
	if r.Global|r.LDS != 0 {
		w.delay = 0
	}
	if r.Private != 0 {
		if err := w.accessScratch(r); err != nil {
			return err
		}
	}
	switch to := in.destination; {
	case to.File == isa.Scalar:
		clear(w.scalars(to))
	case isVector(to) && to.Half == isa.Whole && r.Lanes&^r.Private == w.allLanes:
		clear(w.registers(to))
	case isVector(to):
		for word := range int(to.Count) {
			merge(w.vector(to, word), &noBits, r.Lanes&^r.Private, halfMasks[to.Half])
		}
	}
	w.pc = in.next
	return nil
}

// Pass is Issue for a request whose lanes are all Global or all LDS, and that is performed at once.
func (w *Wave) Pass(r *Request) {
	if r.cut != 0 || r.Bytes < 4 || r.Instr.transpose != nil {
		_ = w.Issue(r) // only Private lanes can fail
		return
	}
	w.delay, w.pc = 0, r.Instr.next
}

func (w *Wave) scalars(o isa.Operand) []uint32 {
	return w.sgpr[o.Reg:min(int(o.Reg)+int(o.Count), isa.NumScalar)]
}

var halfMasks = [...]uint32{isa.Whole: allBits, isa.Low: 0xffff, isa.High: 0xffff0000}

// Deliver writes the whole results of some lanes, taken from r.Lane, to the destination.
func (w *Wave) Deliver(r *Request, lanes uint64) {
	to := r.Instr.destination
	if r.Bytes < 4 || !isVector(to) || r.Instr.transpose != nil {
		for lane := range setBits(lanes) {
			w.DeliverBytes(r.Instr, int(lane), 0, r.Lane(int(lane))[:r.Bytes])
		}
		return
	}
	data, stride := r.Data, r.stride
	if lo, hi := span(lanes); stride == 4 && isRun(lanes) {
		copy(bytesOf(w.vector(to, 0)[lo:hi]), data[4*lo:])
		return
	}
	for word := range min(int(to.Count), r.Parts*r.Bytes/4) {
		register := w.vector(to, word)
		for lane := range setBits(lanes) {
			at := int(lane)*stride + 4*word
			register[lane] = le.Uint32(data[at : at+4])
		}
	}
}

// DeliverBytes writes a piece of one lane's result. Pieces may come in any order, at any time after Issue.
func (w *Wave) DeliverBytes(in *Instr, lane, offset int, data []byte) {
	to := in.destination
	if !to.IsReg() {
		return
	}
	if in.transpose != nil {
		in.transpose.Scatter(w.registers(to), lane, offset, data)
		return
	}
	start, end := uint(halfFields[in.Op.D16].shift), uint(32)
	if in.Op.D16 != isa.Whole {
		end = start + 16
	}
	for len(data) > 0 {
		register, size := w.word(to, offset/4, lane), 4
		if offset%4 == 0 && len(data) >= 4 {
			*register = le.Uint32(data)
		} else {
			shift := start + 8*uint(offset%4)
			mask := uint32(0xff) << shift
			if in.Op.Bytes < 4 && offset == int(in.Op.Bytes)-1 {
				mask = uint32(lowBits(end) &^ lowBits(shift))
			}
			value := uint32(data[0])
			if in.Op.Signed {
				value = uint32(int8(data[0]))
			}
			*register, size = *register&^mask|value<<shift&mask, 1
			if to.Half == isa.Whole {
				*register &= halfMasks[in.Op.D16]
			}
		}
		data, offset = data[size:], offset+size
	}
}

// DeliverToLDS is DeliverBytes for a load into LDS. With the last piece come the zeros that fill the lane's place.
func (r *Request) DeliverToLDS(lds []byte, lane, offset int, data []byte) {
	place := lds[r.ToLDS[lane]:][:r.LDSBytes()]
	if end := offset + copy(place[offset:], data); end == r.BytesOf(lane) {
		clear(place[end:])
	}
}

// word returns one lane of the i-th register of an operand.
func (w *Wave) word(o isa.Operand, i, lane int) *uint32 {
	if o.File == isa.Scalar {
		return &w.sgpr[(int(o.Reg)+i)%isa.NumScalar]
	}
	return &w.vector(o, i)[lane]
}
