package wave

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Hash summarises all that can affect what the wave does from now on. Waves that differ only in dead registers
// have the same hash, so a polling loop returns to a state that it has been in.
func (w *Wave) Hash() uint64 { return w.hashOf(w.live()) }

func (w *Wave) hashOf(live *liveSet) uint64 {
	h := hasher(0).add(w.pc.Addr, uint64(w.mode)<<1|bit[uint64](w.scc && live.flags&liveSCC != 0))
	h = h.add(w.scratch.hash(w.lanes), either(live.flags&liveClock != 0, uint64(hasher(0).add(w.clock, w.delay)), 0))
	for i, set := range live.scalar {
		for reg := range setBits(set) {
			h = h.add(0, uint64(w.sgpr[64*uint(i)+reg]))
		}
	}
	exec, vgprs := w.Exec(), w.files[0]
	tracked := min(len(vgprs)/w.lanes, trackedVGPRs)
	for i := 0; 64*i < tracked; i++ {
		for n := range setBits((live.active[i] | live.inactive[i] | live.idle[i]) & lowBits(uint(tracked-64*i))) {
			reg := 64*uint(i) + n
			h = h.lanes(vgprs[reg*uint(w.lanes):], live.lanesOf(reg, exec)&w.allLanes)
		}
	}
	h = h.words(vgprs[tracked*w.lanes:])
	return uint64(h.add(uint64(len(w.files[fileIndex(isa.Accum)])), 0).words(w.files[fileIndex(isa.Accum)]))
}

func (w *Wave) live() *liveSet {
	if w.pc.function == nil || w.mode&modeIndexing != 0 {
		return &everythingLive
	}
	return &w.pc.function.live()[w.pc.index]
}

// hasher folds 128-bit products, which is fast and has no seed, so that runs repeat.
type hasher uint64

func (h hasher) add(a, b uint64) hasher {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1342543de82ef95^uint64(h))
	return hasher(high ^ low)
}

// words runs two chains at once, since each step waits for the product before it.
func (h hasher) words(v []uint32) hasher {
	join := func(v []uint32) uint64 { return uint64(v[0]) | uint64(v[1])<<32 }
	if len(v) >= 8 {
		other := ^h
		for ; len(v) >= 8; v = v[8:] {
			h, other = h.add(join(v), join(v[2:])), other.add(join(v[4:]), join(v[6:]))
		}
		h = h.add(uint64(other), 0)
	}
	for _, word := range v {
		h = h.add(uint64(word), 0)
	}
	return h
}

// lanes adds some lanes of a register, a run at a time.
func (h hasher) lanes(register []uint32, lanes uint64) hasher {
	for lanes != 0 {
		rest := lanes & (lanes + lanes&-lanes)
		lo, hi := span(lanes ^ rest)
		h, lanes = h.words(register[lo:hi]), rest
	}
	return h
}
