package wave

import (
	"bytes"
	"math/bits"
	"unsafe"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// IsPlain reports whether the request is a store, or a load to registers, with some Global or LDS lanes and none of the other.
func (r *Request) IsPlain() bool {
	return (r.Global == 0) != (r.LDS == 0) && r.Instr.Op.Class != isa.Atomic && !r.Instr.Has(isa.LDSDirect)
}

// Within reports whether the bytes of all Global and LDS lanes lie in so many bytes from an address on.
func (r *Request) Within(base uint64, size int) bool {
	return r.Low >= base && r.End <= base+uint64(size)
}

// Load performs and delivers a load that IsPlain, after Issue. It must be Within the memory, which starts at base.
// What it leaves in r.Data means nothing.
func (w *Wave) Load(r *Request, base uint64, memory []byte) {
	overRead := max(4-r.Bytes, 0) // a narrow load takes a whole word, and drops the rest
	lanes, in := r.Global|r.LDS, r.Instr
	lo, hi := span(lanes)
	switch {
	case hi-lo <= fewLanes, in.transpose != nil, r.cut != 0, len(memory) < overRead, !r.Within(base, len(memory)-overRead):
		for lane := range setBits(lanes) {
			for part := range r.Parts {
				copy(r.Lane(int(lane))[part*r.Bytes:], memory[r.Addr[part][lane]-base:][:r.BytesOf(int(lane))])
			}
		}
		w.Deliver(r, lanes)
	case r.Bytes < 4 || !isWholeVectors(lanes):
		w.loadAndMerge(r, base, memory)
	default:
		registers, words := w.registers(in.destination)[lo:], r.Bytes/4
		for part := range r.Parts {
			simd.Host.Gather(registers[part*words*w.lanes:], w.lanes, words, r.Addr[part][lo:hi], base, memory)
		}
	}
}

// loadAndMerge loads whole vectors of whole words, and keeps the lanes and the bits that were asked for.
func (w *Wave) loadAndMerge(r *Request, base uint64, memory []byte) {
	x := w.borrowALU()
	defer x.release()
	lanes, op, words := r.Global|r.LDS, r.Instr.Op, max(r.Bytes/4, 1)
	lo, hi := wholeVectors(span(lanes))
	for part := range r.Parts {
		addresses := &r.Addr[part]
		if absent := lowBits(hi) &^ lowBits(lo) &^ lanes; absent != 0 {
			x.addresses, addresses = *addresses, &x.addresses
			for lane := range setBits(absent) {
				addresses[lane] = r.Low
			}
		}
		simd.Host.Gather(x.loaded[lo:], maxLanes, words, addresses[lo:hi], base, memory)
		for word := range words {
			loaded := (*row)(x.loaded[word*maxLanes:])
			if r.Bytes < 4 {
				simd.Host.Adjust(loaded, loaded, extraction(field{0, 8 * op.Bytes}, op.Signed), lo, hi)
			}
			simd.Host.Merge(w.vector(r.Instr.destination, part*words+word), loaded, lanes, halfMasks[op.D16], uint32(halfFields[op.D16].shift))
		}
	}
}

// Store performs a store that IsPlain and Within the memory, which starts at base. It reports whether any byte changed.
func (r *Request) Store(base uint64, memory []byte) (changed bool) {
	lanes := r.Global | r.LDS
	if lo, hi := span(lanes); r.Contiguous {
		return storeBytes(memory[r.Low-base:], r.Data[int(lo)*r.Bytes:int(hi)*r.Bytes])
	}
	switch {
	case r.cut != 0, !r.Within(base, len(memory)):
	case r.Bytes == 2:
		return scatter[[2]byte](r, base, memory)
	case r.Bytes == 4:
		return scatter[[4]byte](r, base, memory)
	case r.Bytes == 8:
		return scatter[[8]byte](r, base, memory)
	case r.Bytes == 16:
		return scatter[[16]byte](r, base, memory)
	}
	for lane := range setBits(lanes) {
		for part := range r.Parts {
			changed = storeBytes(memory[r.Addr[part][lane]-base:], r.Lane(int(lane))[part*r.Bytes:][:r.BytesOf(int(lane))]) || changed
		}
	}
	return changed
}

func storeBytes(to, from []byte) (changed bool) {
	changed = !bytes.Equal(to[:len(from)], from)
	copy(to, from)
	return changed
}

// scatter stores values of one size. It checks no bounds, since the request lies Within the memory.
func scatter[T comparable](r *Request, base uint64, memory []byte) (changed bool) {
	var value T
	to, data := unsafe.Pointer(unsafe.SliceData(memory)), unsafe.Pointer(unsafe.SliceData(r.Data))
	parts, stride := r.Addr[:r.Parts], r.stride
	for lanes := r.Global | r.LDS; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) & 63
		for part := range parts {
			held := (*T)(unsafe.Add(to, parts[part][lane]-base))
			value = *(*T)(unsafe.Add(data, lane*stride+part*int(unsafe.Sizeof(value))))
			changed = changed || *held != value
			*held = value
		}
	}
	return changed
}

// collect copies an operand into each lane's data, from an offset on.
func (w *Wave) collect(r *Request, o isa.Operand, offset int) {
	if !isVector(o) || r.Lanes == 0 {
		return
	}
	lo, hi := span(r.Lanes)
	data, stride := r.Data[int(lo)*r.stride+offset:], r.stride
	switch {
	case r.Bytes < 4:
		shift := halfFields[r.Instr.Op.D16].shift & 31
		for i, v := range w.vector(o, 0)[lo:hi] {
			if data[i*stride] = byte(v >> shift); stride == 2 {
				data[2*i+1] = byte(v >> shift >> 8)
			}
		}
	case stride == 4:
		copy(data, bytesOf(w.vector(o, 0)[lo:hi]))
	case stride == 4*int(o.Count) && offset == 0 && (lo|hi)%simd.Width == 0:
		simd.Host.Interleave(data, w.registers(o)[lo:], w.lanes, int(o.Count))
	default:
		for word := range min(int(o.Count), (stride-offset)/4) {
			at := 4 * word
			for _, v := range w.vector(o, word)[lo:hi] {
				le.PutUint32(data[at:at+4], v)
				at += stride
			}
		}
	}
}
