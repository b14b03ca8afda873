package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// request is a transfer that waits in a wave's queue.
//
// Waves run ahead eagerly, so the order in which two of them issued says nothing by itself. A request gets a
// rank only when the rest of its workgroup can know that it has been issued, and is ordered before
// the other waves' requests that have a higher rank or none.
type request struct {
	*transfer
	rank uint32
}

// transfer is the part of a memory instruction that takes effect at once. It never changes.
type transfer struct {
	piece
	instr    *wave.Instr
	operands *wave.Request // nil for a write-back
	access   access.Access
	path     path
	serial   uint32
	ldsLines []ldsLine // of one that is queued
	hash     uint64    // of one that is queued
}

// piece is the lanes and bytes of an instruction that lie in one tearing unit.
type piece struct {
	addr  uint64 // of the unit
	size  uint64
	lanes uint64
	bytes Bytes       // within the line
	line  *sharedLine // nil unless the line is shared
}

type path uint8

const (
	vectorPath path = iota
	scalarPath
	ldsPath
	writeBackPath
)

func (t *transfer) writes() bool { return t.path != writeBackPath && t.instr.Op.Class != isa.Load }

func (t *transfer) isAtomic() bool { return t.instr.Op.Class == isa.Atomic }

// polls reports whether a loop could wait on the transfer.
func (t *transfer) polls() bool { return t.isAtomic() || !t.writes() && t.access.Scope > access.Wave }

func (t *transfer) loadsToLDS() bool { return t.instr.Has(isa.LDSDirect) }

func (t *transfer) counter() access.Counter {
	if t.path == ldsPath {
		return access.LDSCounter
	}
	return t.access.Counter
}

// place is where a request stands within its group.
type place struct{ wave, request int }

// blocker returns a request that must take effect before the one at a place.
func (st *Stepper) blocker(g *group, wave, index int) (place, bool) {
	queue := g.waves[wave].queue
	return st.findBlocker(g, wave, queue[:index], queue[index])
}

func (st *Stepper) findBlocker(g *group, wave int, earlier []request, r request) (place, bool) {
	for i, q := range slices.Backward(earlier) {
		if st.keepsOrder(g.kernel, q.transfer, r.transfer, true) {
			return place{wave, i}, true
		}
	}
	if g.lastRank == 0 {
		return place{}, false
	}
	for _, other := range g.waves {
		for i, q := range other.queue {
			if other.index != wave && q.precedes(r) && st.keepsOrder(g.kernel, q.transfer, r.transfer, false) {
				return place{other.index, i}, true
			}
		}
	}
	return place{}, false
}

func (q request) precedes(r request) bool { return q.rank != 0 && (r.rank == 0 || q.rank < r.rank) }

// keepsOrder reports whether a request of a workgroup waits for one that it issued earlier.
func (st *Stepper) keepsOrder(k *kernel, earlier, later *transfer, sameWave bool) bool {
	switch later.path {
	case ldsPath:
		return sameWave && earlier.path == ldsPath
	case writeBackPath:
		return earlier.path == vectorPath && (sameWave || k.sharesQueue && st.assumes(ReleaseCoversCU))
	case vectorPath:
		if earlier.path == scalarPath {
			return later.writes() && st.assumes(ScalarLoadFirst)
		}
		return earlier.path == vectorPath && st.LineOf(earlier.addr) == st.LineOf(later.addr) &&
			(sameWave && earlier.serial != later.serial || !sameWave && k.sharesQueue)
	}
	return false
}

// assumes reports whether an assumption is on, and records that it was asked for.
func (st *Stepper) assumes(r Reliance) bool {
	st.Relied |= st.assumed & r
	return st.assumed&r != 0
}

// rankQueue gives the group's last rank to a writable wave's first requests.
func (g *group) rankQueue(w *wavefront, count int) {
	for i := range w.queue[:count] {
		if g.needsRank(w.queue[i]) {
			w.queue[i].rank = g.lastRank
		}
	}
}

func (g *group) needsRank(r request) bool {
	return r.rank == 0 && len(g.waves) > 1 && (r.path == scalarPath || r.path == vectorPath && g.kernel.sharesQueue)
}

// reveals reports whether performing a request tells the other waves of requests that they did not know of.
func (g *group) reveals(w *wavefront, index int) bool {
	return w.queue[index].writes() && slices.ContainsFunc(w.queue[:index], g.needsRank)
}

// awaited returns a request that must take effect before the wave can execute an instruction.
func (st *Stepper) awaited(g *group, w *wavefront, in *wave.Instr) (place, bool) {
	for i := range w.flights {
		if f := &w.flights[i]; f.pending > 0 && st.holdsUp(f, in) {
			return place{w.index, slices.IndexFunc(w.queue, func(r request) bool { return f.carries(r.transfer) })}, true
		}
	}
	if st.Target.Family != target.GFX90A || g.lastRank == 0 {
		return place{}, false
	}
	// Here a release has no write-back to wait for the rest of the CU, so its wait must.
	if limit, ok := in.Access.Waits.Limit(access.LoadCounter); ok && limit == 0 {
		for _, other := range g.waves {
			i := slices.IndexFunc(other.queue, func(r request) bool { return r.rank != 0 && r.path == vectorPath })
			if i >= 0 && st.assumes(ReleaseCoversCU) {
				return place{other.index, i}, true
			}
		}
	}
	return place{}, false
}
