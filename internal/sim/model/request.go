package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Request is a transfer that waits in a wave's queue.
//
// Waves run ahead eagerly, so the order in which two of them issued says nothing by itself. A request gets a
// rank only when the rest of its workgroup can know that it has been issued, and is ordered before
// the other waves' requests that have a higher rank or none.
type Request struct {
	*Transfer
	rank uint32
}

// Ranked reports whether the requests of other waves may have to wait for this one.
func (r Request) Ranked() bool { return r.rank != 0 }

// Transfer is the part of a memory instruction that takes effect at once. It never changes.
type Transfer struct {
	Piece
	Instr    *wave.Instr
	Operands *wave.Request // nil for a write-back
	Access   access.Access
	Path     Path
	Serial   uint32
	LDSLines []LDSLine // of one that is queued
	hash     uint64    // of one that is queued
}

// Piece is the lanes and bytes of an instruction that lie in one tearing unit.
type Piece struct {
	Addr  uint64 // of the unit
	size  uint64
	Lanes uint64
	Bytes Bytes    // within the line
	Line  *LineUse // nil unless the policy defers it
	// Collides is set if the order of the lanes matters. They then act in rising or in falling order.
	Collides bool
	// The policy may set these for a piece that it does not defer. Watched keeps the instruction on its counter until
	// a wait covers it, and Unread keeps what it writes out of the hash of the state.
	Watched, Unread bool
}

// Path is the way that a request takes.
type Path uint8

// The paths.
const (
	VectorPath Path = iota
	ScalarPath
	LDSPath
	WriteBackPath
)

// Writes reports whether the transfer is a store or an atomic.
func (t *Transfer) Writes() bool { return t.Path != WriteBackPath && t.Instr.Op.Class != isa.Load }

// IsAtomic reports whether the transfer reads, changes and writes.
func (t *Transfer) IsAtomic() bool { return t.Instr.Op.Class == isa.Atomic }

// polls reports whether a loop could wait on the transfer.
func (t *Transfer) polls() bool { return t.IsAtomic() || !t.Writes() && t.Access.Scope > access.Wave }

// LoadsToLDS reports whether the transfer is a load that goes straight to LDS.
func (t *Transfer) LoadsToLDS() bool { return t.Instr.Has(isa.LDSDirect) }

func (t *Transfer) counter() access.Counter {
	if t.Path == LDSPath {
		return access.LDSCounter
	}
	return t.Access.Counter
}

// Place is where a request stands within its group.
type Place struct{ Wave, Request int }

// Blocker returns a request that must take effect before the one at a place.
func (st *Stepper) Blocker(g *Group, wave, index int) (Place, bool) {
	queue := g.Waves[wave].Queue
	return st.findBlocker(g, wave, queue[:index], queue[index])
}

func (st *Stepper) findBlocker(g *Group, wave int, earlier []Request, r Request) (Place, bool) {
	for i, q := range slices.Backward(earlier) {
		if st.KeepsOrder(g.Kernel, q.Transfer, r.Transfer, true) {
			return Place{wave, i}, true
		}
	}
	if g.lastRank == 0 {
		return Place{}, false
	}
	for _, other := range g.Waves {
		for i, q := range other.Queue {
			if other.Index != wave && q.precedes(r) && st.KeepsOrder(g.Kernel, q.Transfer, r.Transfer, false) {
				return Place{other.Index, i}, true
			}
		}
	}
	return Place{}, false
}

func (r Request) precedes(other Request) bool {
	return r.rank != 0 && (other.rank == 0 || r.rank < other.rank)
}

// KeepsOrder reports whether a request of a workgroup waits for one that it issued earlier (rules 2 and 8).
func (st *Stepper) KeepsOrder(k *Kernel, earlier, later *Transfer, sameWave bool) bool {
	switch later.Path {
	case LDSPath:
		return sameWave && earlier.Path == LDSPath
	case WriteBackPath:
		return earlier.Path == VectorPath && (sameWave || k.SharesQueue && st.Assumes(ReleaseCoversCU))
	case VectorPath:
		if earlier.Path == ScalarPath {
			return later.Writes() && st.Assumes(ScalarLoadFirst)
		}
		return earlier.Path == VectorPath && st.LineOf(earlier.Addr) == st.LineOf(later.Addr) &&
			(sameWave && earlier.Serial != later.Serial || !sameWave && k.SharesQueue)
	}
	return false
}

// Assumes reports whether an assumption is on, and records that it was asked for.
func (st *Stepper) Assumes(r Reliance) bool {
	st.Relied |= st.assumed & r
	return st.assumed&r != 0
}

// FixOrder puts the queued requests of a writable wave before all that the other waves issue from now on.
func (g *Group) FixOrder(w *Wavefront) { g.fixOrderOfFirst(w, len(w.Queue)) }

func (g *Group) fixOrderOfFirst(w *Wavefront, count int) {
	g.lastRank++
	g.rankQueue(w, count)
}

// rankQueue gives the group's last rank to a writable wave's first requests.
func (g *Group) rankQueue(w *Wavefront, count int) {
	for i := range w.Queue[:count] {
		if g.needsRank(w.Queue[i]) {
			w.Queue[i].rank = g.lastRank
		}
	}
}

func (g *Group) needsRank(r Request) bool {
	return r.rank == 0 && len(g.Waves) > 1 && (r.Path == ScalarPath || r.Path == VectorPath && g.Kernel.SharesQueue)
}

// Reveals reports whether performing a request tells the other waves of requests that they did not know of.
func (g *Group) Reveals(w *Wavefront, index int) bool {
	return w.Queue[index].Writes() && slices.ContainsFunc(w.Queue[:index], g.needsRank)
}

func (st *Stepper) showsIssue(t *Transfer) bool {
	return st.limits.IssuesAtOnce && (t.Writes() || t.Path == VectorPath)
}

// Awaited returns a request that must take effect before the wave can execute an instruction (rules 3 and 8).
func (st *Stepper) Awaited(g *Group, w *Wavefront, in *wave.Instr) (Place, bool) {
	for i := range w.flights {
		if f := &w.flights[i]; f.pending > 0 && st.holdsUp(f, in) {
			return Place{w.Index, slices.IndexFunc(w.Queue, func(r Request) bool { return f.carries(r.Transfer) })}, true
		}
	}
	if g.lastRank == 0 || !st.DrainsCU(g.Kernel, in) {
		return Place{}, false
	}
	for _, other := range g.Waves {
		i := slices.IndexFunc(other.Queue, func(r Request) bool { return r.rank != 0 && r.Path == VectorPath })
		if i >= 0 && st.Assumes(ReleaseCoversCU) {
			return Place{other.Index, i}, true
		}
	}
	return Place{}, false
}

// DrainsCU reports whether rule 8 makes a wait cover the earlier requests of the whole CU. On gfx90a a release has
// no write-back to do that.
func (m *Machine) DrainsCU(k *Kernel, in *wave.Instr) bool {
	limit, ok := in.Access.Waits.Limit(access.LoadCounter)
	return m.MayDrainCU(k) && ok && limit == 0
}

// MayDrainCU reports whether any wait of a kernel does so.
func (m *Machine) MayDrainCU(k *Kernel) bool {
	return m.Target.Family == target.GFX90A && k.SharesQueue
}
