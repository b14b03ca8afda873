package wave

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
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
	// Low is the least address of the Global and LDS lanes, and End the first after all their bytes.
	Low, End uint64
	Addr     [2][maxLanes]uint64 // by part and lane: a global address or an LDS offset
	ToLDS    [maxLanes]uint32    // for a load with isa.LDSDirect: where in LDS each lane's bytes go
	Data     []byte              // reused between calls; see Lane

	stride   int
	measured bool // Low, End and Contiguous came with the addresses
	// cut holds the lanes whose last words lie past the end of their buffer, and kept the bytes that are left to them.
	cut  uint64
	kept [maxLanes]uint8
}

// BytesOf is Bytes, or less for a lane whose last words a buffer's range check drops.
func (r *Request) BytesOf(lane int) int {
	if r.cut>>(lane&63)&1 != 0 {
		return int(r.kept[lane&63])
	}
	return r.Bytes
}

// BytesOfRun is BytesOf for all the lanes of one of the Runs.
func (r *Request) BytesOfRun(first, count int) int {
	return (count-1)*r.Bytes + r.BytesOf(first+count-1)
}

// LDSBytes is how much of LDS a lane reaches. A load into LDS fills whole words, unless it is asynchronous.
func (r *Request) LDSBytes() int {
	if r.Instr.Has(isa.LDSDirect) && !r.Instr.Op.Async {
		return max(r.Bytes, 4)
	}
	return r.Bytes
}

// Lane returns a lane's share of Data: what a store writes, an atomic's operands, or the place for what was read.
// It has Parts*Bytes bytes, or twice as many for an atomic with two operands, whose result goes in the first half.
func (r *Request) Lane(lane int) []byte { return r.Data[lane*r.stride:][:r.stride] }

// Runs yields the first lane and the length of each run of some lanes in which every address follows the one before by Bytes.
// A lane whose bytes a buffer's range check cuts ends its run.
func (r *Request) Runs(addresses *[maxLanes]uint64, lanes uint64) iter.Seq2[int, int] {
	return func(yield func(first, count int) bool) {
		joined := lanes & (lanes &^ r.cut << 1)
		if joined != 0 && !r.Contiguous {
			joined &= simd.Host.Follows(addresses, uint64(r.Bytes))
		}
		for starts := lanes &^ joined; starts != 0; starts &= starts - 1 {
			first := bits.TrailingZeros64(starts) & 63
			if !yield(first, 1+bits.TrailingZeros64(^(joined>>first>>1))) {
				return
			}
		}
	}
}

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
		op.Class == isa.Atomic && (op.Atomic == isa.AtomicOther && laneCounts[op.Name] == 0 || op.TwoAddress):
		return unsupported(in)
	case in.Has(isa.LDSDirect) && (op.Class != isa.Load || op.Signed || op.Space != isa.Global && op.Space != isa.Buffer):
		return unsupported(in, "into LDS")
	}
	if op.Transposes {
		if err := p.compileTranspose(in); err != nil {
			return err
		}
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
	r.Lanes, r.Global, r.LDS, r.Private, r.cut = w.Exec(), 0, 0, 0, 0
	if op.Unit == isa.ScalarMemory {
		r.Lanes = 1
	} else if op.Transposes {
		var err error
		if r.Lanes, err = w.transposingLanes(in); err != nil {
			return err
		}
	}
	r.stride = r.Bytes
	if op.TwoAddress || op.Atomic == isa.AtomicCmpSwap || op.Atomic == isa.AtomicMaskOr {
		r.stride *= 2
	}
	_, lanes := span(r.Lanes)
	r.Data = slices.Grow(r.Data[:0], int(lanes)*r.stride)[:int(lanes)*r.stride]
	r.Low, r.End, r.measured = math.MaxUint64, 0, false
	if err := w.locate(in, r); err != nil {
		return err
	}
	if op.Transposes {
		r.Global, r.measured = r.Global&in.transpose.Loading, r.measured && r.Lanes == in.transpose.Loading
	}
	if op.Atomic == isa.AtomicOther {
		w.countLanes(r)
	} else if op.Class != isa.Load {
		w.collect(r, in.Data(), 0)
		w.collect(r, in.Data2(), r.Bytes)
	}
	if !r.measured {
		r.measure()
	}
	return nil
}

// measure sets Low, End and Contiguous from the addresses.
func (r *Request) measure() {
	r.Low, r.End = math.MaxUint64, 0
	for part := range r.Parts {
		for lane := range setBits(r.Global | r.LDS) {
			r.include(r.Addr[part][lane], r.Addr[part][lane], r.BytesOf(int(lane)))
		}
	}
	lo, hi := span(r.Lanes)
	r.Contiguous = r.Parts == 1 && r.cut == 0 && r.Lanes != 0 && isRun(r.Lanes) && (r.Global == r.Lanes || r.LDS == r.Lanes)
	for lane := lo + 1; r.Contiguous && lane < hi; lane++ {
		r.Contiguous = r.Addr[0][lane] == r.Addr[0][lane-1]+uint64(r.Bytes)
	}
}

// include widens Low and End for some lanes.
func (r *Request) include(least, greatest uint64, size int) {
	r.Low, r.End = min(r.Low, least), max(r.End, min(greatest, math.MaxUint64-uint64(size))+uint64(size))
}
