package monitor

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// held returns what memory holds of a range, with zeros outside it.
func (v *visit) held(from, to uint64) []byte {
	if from >= v.base && to-v.base <= uint64(len(v.memory)) {
		return v.memory[from-v.base : to-v.base]
	}
	padded := make([]byte, to-from)
	copy(padded[max(from, v.base)-from:], v.memory[max(from, v.base)-v.base:])
	return padded
}

// written returns what the run of lanes would leave in a part of its bytes. It lasts until the next call.
func (v *visit) written(from, to uint64) []byte {
	r := v.r
	switch {
	case r == nil:
		return v.data[from-v.start : to-v.start]
	case v.stamp.traits.has(intoLDS):
		return v.loadedIntoLDS(from, to)
	case r.Instr.Op.Class == isa.Atomic:
		v.buffer = append(v.buffer[:0], v.held(v.start, v.start+uint64(r.Bytes))...)
		r.Atomic(v.lane, v.buffer)
		return v.buffer[from-v.start : to-v.start]
	case r.Parts == 1:
		return r.Lane(v.lane)[from-v.start : to-v.start]
	}
	v.buffer = v.buffer[:0]
	for lane := v.lane; uint64(len(v.buffer)) < to-v.start; lane++ {
		v.buffer = append(v.buffer, r.Lane(lane)[v.part*r.Bytes:][:r.Bytes]...)
	}
	return v.buffer[from-v.start : to-v.start]
}
