package live

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// spinWatch notices a wave that only repeats its reads. Where hundreds of waves wait for one, running them all
// would take nearly all the time. It is a hint to the schedule, and no part of the state.
type spinWatch struct {
	reads   []watchedRead
	repeats int
	// lock is the instruction that takes a lock, in a loop that then looks and frees it. It is nil for one that only reads.
	lock *wave.Instr
}

// watchedRead is what the first and the last lane of an instruction found, past all caches.
type watchedRead struct {
	instr  *wave.Instr
	places [2][]byte
	values [2]uint64
}

const watchedReads = 12

func firstBytes(place []byte) (value uint64) {
	if len(place) == 4 {
		return uint64(binary.BigEndian.Uint32(place))
	}
	for _, b := range place {
		value = value<<8 | uint64(b)
	}
	return value
}

// changed reports whether a read would find what the loop has not. A lock has two values.
func (w *spinWatch) changed(r *watchedRead) bool {
	now := [2]uint64{firstBytes(r.places[0]), firstBytes(r.places[1])}
	if now == r.values {
		return false
	}
	for i := range w.reads {
		if known := &w.reads[i]; known.values == now && known.samePlace(r) {
			return false
		}
	}
	return true
}

func (w *spinWatch) reset() { *w = spinWatch{reads: w.reads[:0]} }

func (r *watchedRead) samePlace(other *watchedRead) bool {
	return &r.places[0][0] == &other.places[0][0]
}

func (w *spinWatch) spins() bool { return w.repeats > len(w.reads) }

func (p *policy) OnStart(g *model.Group) {
	for _, w := range g.Waves {
		w.Notes = &spinWatch{}
	}
}

func watchOf(w *model.Wavefront) *spinWatch { return w.Notes.(*spinWatch) }

// OnIssue notes a memory instruction, whose global lanes lie in one allocation or, if that is nil, in several.
func (p *policy) OnIssue(g *model.Group, w *model.Wavefront, t *model.Transfer, a *memory.Allocation) {
	r := t.Operands
	if p.isTrial() || samplingOf(g).none() || r.Global|r.LDS == 0 || a != nil && a.ReadOnly {
		return
	}
	watch := watchOf(w)
	bytes, base, lanes := g.LDS, uint64(0), r.LDS
	if a != nil {
		bytes, base, lanes = a.Bytes, a.Base, r.Global
	}
	if lanes == 0 {
		watch.reset()
		return
	}
	read := watchedRead{instr: r.Instr}
	for i, lane := range [...]int{bits.TrailingZeros64(lanes), bits.Len64(lanes) - 1} {
		place := bytes[r.Addr[0][lane]-base:]
		read.places[i] = place[:min(r.Bytes, 8, len(place))]
		read.values[i] = firstBytes(read.places[i])
	}
	if r.Instr.Op.Class == isa.Store && !watch.frees(&read) {
		watch.reset()
	} else if watch.note(&read); watch.spins() && watch.lock == nil {
		w.Yield()
	}
}

func (w *spinWatch) frees(store *watchedRead) bool {
	return slices.ContainsFunc(w.reads, func(r watchedRead) bool { return r.instr.Op.Class == isa.Atomic && r.samePlace(store) })
}

// Yields reports whether a wave ends its step before an atomic. Accesses that are not late take no step of
// their own, so a loop could otherwise free a lock and take it again without any other wave ever finding it free.
func (p *policy) Yields(w *model.Wavefront, in *wave.Instr) bool {
	const oneIn = 32
	return in.Op.Class == isa.Atomic && in.Returns() && !p.isTrial() &&
		(in == watchOf(w).lock && watchOf(w).spins() || p.random.IntN(oneIn) == 0)
}

func (w *spinWatch) note(read *watchedRead) {
	for i := range w.reads {
		known := &w.reads[i]
		if known.instr != read.instr || known.values != read.values || !known.samePlace(read) {
			continue
		}
		if w.repeats++; w.repeats == 1 {
			w.reads = slices.Delete(w.reads, 0, i) // these led up to the loop
			w.lock = w.findLock()
		}
		return
	}
	if w.repeats > 0 || len(w.reads) == watchedReads {
		w.reset()
	}
	w.reads = append(w.reads, *read)
}

func (w *spinWatch) findLock() *wave.Instr {
	for i := range w.reads {
		for j := range w.reads {
			if one, other := &w.reads[i], &w.reads[j]; one.instr.Returns() && one.samePlace(other) && one.values != other.values {
				return one.instr
			}
		}
	}
	return nil
}

// restsAt reports whether a wave can be left waiting for a request, without holding others up.
func (w *spinWatch) restsAt(in *wave.Instr) bool {
	if w.lock != nil {
		return in == w.lock
	}
	for i := range w.reads {
		if w.reads[i].instr == in {
			return true
		}
	}
	return false
}

// spins reports whether a wave is likely to do nothing new if it takes a step.
func spins(w *model.Wavefront) bool {
	watch := watchOf(w)
	if !watch.spins() {
		return false
	}
	for i := range watch.reads {
		if watch.changed(&watch.reads[i]) {
			watch.reset()
			return false
		}
	}
	if lock := watch.lock; lock != nil && len(w.Queue) == 0 {
		return w.Registers != nil && w.Registers.Next() == lock
	}
	return !slices.ContainsFunc(w.Queue, func(r model.Request) bool { return !watch.restsAt(r.Instr) })
}
