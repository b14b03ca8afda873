package machine

import (
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/isa"
	"github.com/wavecheck/wavecheck/internal/memory"
	"github.com/wavecheck/wavecheck/internal/wave"
)

// spinWatch notices a wave that only repeats its reads. Where hundreds of waves wait for one, running them all
// would take nearly all the time. It is a hint to the schedule, and no part of the state.
type spinWatch struct {
	reads   []watchedRead
	repeats int
}

// watchedRead is what the first and the last lane of an instruction found, past all caches.
type watchedRead struct {
	instr  *wave.Instr
	places [2][]byte
	values [2]uint64
}

const watchedReads = 12

func firstBytes(place []byte) (value uint64) {
	for _, b := range place {
		value = value<<8 | uint64(b)
	}
	return value
}

func (r *watchedRead) changed() bool {
	return firstBytes(r.places[0]) != r.values[0] || firstBytes(r.places[1]) != r.values[1]
}

func (w *spinWatch) reset() { w.reads, w.repeats = w.reads[:0], 0 }

func (w *spinWatch) spins() bool { return w.repeats > len(w.reads) }

// watchForSpin notes a memory instruction, whose global lanes lie in one allocation or, if that is nil, in several.
func (st *Stepper) watchForSpin(g *group, w *wavefront, r *wave.Request, a *memory.Allocation) {
	if !st.state.isFlat(st.Machine) || g.kernel.sampling.none() || r.Global|r.LDS == 0 || a != nil && a.ReadOnly {
		return
	}
	watch := &w.spin
	bytes, base, lanes := g.lds, uint64(0), r.LDS
	if a != nil {
		bytes, base, lanes = a.Bytes, a.Base, r.Global
	}
	if r.Instr.Op.Class == isa.Store || lanes == 0 {
		watch.reset()
		return
	}
	read := watchedRead{instr: r.Instr}
	for i, lane := range [...]int{bits.TrailingZeros64(lanes), bits.Len64(lanes) - 1} {
		place := bytes[r.Addr[0][lane]-base:]
		read.places[i] = place[:min(r.Bytes, 8, len(place))]
		read.values[i] = firstBytes(read.places[i])
	}
	if slices.ContainsFunc(watch.reads, func(known watchedRead) bool {
		return known.instr == read.instr && known.values == read.values && &known.places[0][0] == &read.places[0][0]
	}) {
		if watch.repeats++; watch.spins() {
			w.spent = quantum
		}
		return
	}
	if watch.repeats > 0 || len(watch.reads) == watchedReads {
		watch.reset()
	}
	watch.reads = append(watch.reads, read)
}

// Spins reports whether a wave of a state that runs in place is likely to do nothing new if it takes a step.
func (s *State) Spins(group, wave int) bool {
	w := s.groups[group].waves[wave]
	if !w.spin.spins() {
		return false
	}
	for i := range w.spin.reads {
		if w.spin.reads[i].changed() {
			w.spin.reset()
			return false
		}
	}
	return !slices.ContainsFunc(w.queue, func(r request) bool {
		return !slices.ContainsFunc(w.spin.reads, func(read watchedRead) bool { return read.instr == r.instr })
	})
}
