package wave

import (
	"encoding/binary"
	"slices"
	"strings"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/isa"
	"github.com/wavecheck/wavecheck/internal/target"
)

var le = binary.LittleEndian

// bytesOf views registers as memory holds them. Like the GPU, the host must be little-endian.
func bytesOf(words []uint32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
}

// Request is one memory instruction with its operands read. A scalar access has lane 0 only.
// What its arrays hold for a lane that does not take part means nothing.
type Request struct {
	Instr                *Instr
	Lanes                uint64 // all that take part, those that a buffer's range check drops included
	Global, LDS, Private uint64 // those lanes by space
	Bytes                int    // for each lane and part
	Parts                int    // 2 for a two-address LDS form, else 1
	// Contiguous is set if there is one part, the lanes are one run in one space, and each address follows
	// the one before by Bytes.
	Contiguous bool
	Addr       [2][maxLanes]uint64 // by part and lane: a global address or an LDS offset
	ToLDS      [maxLanes]uint32    // for a load with isa.LDSDirect: where in LDS each lane's bytes go
	Data       []byte              // reused between calls; see Lane

	stride int
}

// Lane returns a lane's share of Data: what a store writes, an atomic's operands, or the place for what was read.
// It has Parts*Bytes bytes, or twice as many for an atomic with two operands, whose result goes in the first half.
func (r *Request) Lane(lane int) []byte { return r.Data[lane*r.stride:][:r.stride] }

// Clone returns a copy that a later Prepare does not change.
func (r *Request) Clone() *Request {
	c := *r
	c.Data = slices.Clone(r.Data)
	return &c
}

func (p *Program) compileAccess(in *Instr) error {
	op := in.Op
	switch {
	case in.Has(isa.GDS | isa.TFE):
		return unsupported(in, "with gds or tfe")
	case op.Bytes == 0, op.Space == isa.Image, op.Unit == isa.ScalarMemory && op.Class != isa.Load,
		op.Class == isa.Atomic && (op.Atomic == isa.AtomicOther || op.TwoAddress):
		return unsupported(in)
	case in.Has(isa.LDSDirect) && (op.Class != isa.Load || op.Bytes < 4 || op.Space != isa.Global && op.Space != isa.Buffer):
		return unsupported(in, "into LDS")
	}
	in.Class, in.destination = Memory, in.Dst[0]
	if p.clearsOtherHalf() {
		in.destination.Half = isa.Whole
	}
	in.flushesAtomic = p.family <= target.GFX90A
	in.run = func(*alu, *Instr) error { return unsupported(in, "without a request") }
	return checkSources(in)
}

// clearsOtherHalf reports whether a d16 load writes its whole register, as it does where registers have ECC.
func (p *Program) clearsOtherHalf() bool {
	id := p.object.TargetID
	return strings.Contains(id, "sramecc+") ||
		(p.family == target.GFX90A || p.family == target.GFX942) && !strings.Contains(id, "sramecc-")
}

// Destination is Dst[0], with Half set for a d16 load that keeps the other half.
func (in *Instr) Destination() isa.Operand {
	if in.Class == Memory {
		return in.destination
	}
	return in.Dst[0]
}

// Prepare fills r with what an instruction of class Memory would do now.
func (w *Wave) Prepare(in *Instr, r *Request) error {
	op := in.Op
	r.Instr, r.Bytes, r.Parts = in, int(op.Bytes), 1+int(bit[uint32](op.TwoAddress))
	r.Lanes, r.Global, r.LDS, r.Private = w.Exec(), 0, 0, 0
	if op.Unit == isa.ScalarMemory {
		r.Lanes = 1
	}
	r.stride = r.Bytes
	if op.TwoAddress || op.Atomic == isa.AtomicCmpSwap || op.Atomic == isa.AtomicMaskOr {
		r.stride *= 2
	}
	_, lanes := span(r.Lanes)
	r.Data = slices.Grow(r.Data[:0], int(lanes)*r.stride)[:int(lanes)*r.stride]
	if err := w.locate(in, r); err != nil {
		return err
	}
	r.Contiguous = r.isContiguous()
	if op.Class != isa.Load {
		w.collect(r, in.Data(), 0)
		w.collect(r, in.Data2(), r.Bytes)
	}
	return nil
}

func (r *Request) isContiguous() bool {
	if r.Parts > 1 || r.Lanes == 0 || !isRun(r.Lanes) || r.Global != r.Lanes && r.LDS != r.Lanes && r.Private != r.Lanes {
		return false
	}
	lo, hi := span(r.Lanes)
	expected, step := r.Addr[0][lo], uint64(r.Bytes)
	for _, address := range r.Addr[0][lo:hi] {
		if address != expected {
			return false
		}
		expected += step
	}
	return true
}

// collect copies an operand into each lane's data, from an offset on.
func (w *Wave) collect(r *Request, o isa.Operand, offset int) {
	if !isVector(o) || r.Lanes == 0 {
		return
	}
	lo, hi := span(r.Lanes)
	data, stride := r.Data[int(lo)*r.stride+offset:], r.stride
	if r.Bytes < 4 {
		shift := halfFields[r.Instr.Op.D16].shift
		for i, v := range w.vector(o, 0)[lo:hi] {
			if data[i*stride] = byte(v >> shift); r.Bytes == 2 {
				data[i*stride+1] = byte(v >> shift >> 8)
			}
		}
		return
	}
	if stride == 4 {
		copy(data, bytesOf(w.vector(o, 0)[lo:hi]))
		return
	}
	for word := range min(int(o.Count), (stride-offset)/4) {
		at := 4 * word
		for _, v := range w.vector(o, word)[lo:hi] {
			le.PutUint32(data[at:at+4], v)
			at += stride
		}
	}
}

// Issue moves past the instruction and performs its Private lanes. It zeroes the destination in the other lanes
// that take part, so that old values leave the hash.
func (w *Wave) Issue(r *Request) error {
	in := r.Instr
	if r.Private != 0 {
		if err := w.accessScratch(r); err != nil {
			return err
		}
	}
	switch to := in.destination; {
	case to.File == isa.Scalar:
		clear(w.scalars(to))
	case isVector(to):
		for word := range int(to.Count) {
			w.vector(to, word).merge(&noBits, r.Lanes&^r.Private, halfMasks[to.Half])
		}
	}
	w.pc = in.next
	return nil
}

func (w *Wave) scalars(o isa.Operand) []uint32 {
	return w.sgpr[o.Reg:min(int(o.Reg)+int(o.Count), isa.NumScalar)]
}

var halfMasks = [...]uint32{isa.Whole: allBits, isa.Low: 0xffff, isa.High: 0xffff0000}

// Deliver writes the whole results of some lanes, taken from r.Lane, to the destination.
func (w *Wave) Deliver(r *Request, lanes uint64) {
	to := r.Instr.destination
	if r.Bytes < 4 || !isVector(to) {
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

// word returns one lane of the i-th register of an operand.
func (w *Wave) word(o isa.Operand, i, lane int) *uint32 {
	if o.File == isa.Scalar {
		return &w.sgpr[(int(o.Reg)+i)%isa.NumScalar]
	}
	return &w.vector(o, i)[lane]
}
