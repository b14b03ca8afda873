package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// maintain invalidates (rule 5) and issues write-backs (rule 7). It returns false if the wave must first wait for its turn.
func (st *Stepper) maintain(g *Group, w *Wavefront, in *wave.Instr, hasTurn bool) bool {
	a := st.AccessOf(g.Kernel, in)
	if !hasTurn && a.Invalidates != 0 && !st.limits.InvalidatesAtOnce && st.pauses.decide(st.invalidateContends(g, w, a.Invalidates)) {
		return false
	}
	w.Serial++
	if a.Invalidates != 0 {
		st.invalidate(g, w, a.Invalidates)
		st.emitMaintenance(g, w, Invalidated, in, a.Invalidates)
	}
	st.maintaining = a
	for _, l := range st.listeners {
		l.OnCache(g, w, in, &st.maintaining)
	}
	f := flight{instr: in, counter: a.Counter, watched: a.WritesBack != 0}
	if t := (Transfer{Instr: in, Access: a, Path: WriteBackPath, Serial: w.Serial, hash: in.Addr}); a.WritesBack != 0 {
		_, blocked := st.findBlocker(g, w.Index, w.Queue, Request{Transfer: &t})
		if blocked || st.hasDirty(g, a.WritesBack) {
			queued := t
			st.enqueue(g, w, &queued)
			f.pending++
			if st.limits.IssuesAtOnce {
				// Unranked, it would wait behind each new request of a wave that polls.
				g.FixOrder(w)
				w.Queue[len(w.Queue)-1].rank = g.lastRank
			}
		} else {
			st.emitMaintenance(g, w, Completed, in, a.WritesBack)
		}
	}
	if a.Counter != access.NoCounter {
		st.count(w, f)
	}
	return true
}

// pauses records, or replays, at which invalidates of one step a wave pauses.
type pauses struct {
	bits     uint64
	replayed bool
	count    int
}

func (p *pauses) decide(contends bool) bool {
	bit := uint64(1) << p.count
	p.count++
	if contends && !p.replayed {
		p.bits |= bit
	}
	// Pausing is always allowed, so that is what happens when the bits run out.
	return bit == 0 || p.bits&bit != 0
}

// invalidateContends reports whether a load could still want a line that an invalidate would remove.
func (st *Stepper) invalidateContends(g *Group, w *Wavefront, levels access.Caches) bool {
	if levels&access.DeviceL2 != 0 && len(st.state.L2s[g.Kernel.Device].Copies) > 0 {
		return true
	}
	return slices.ContainsFunc(g.Copies, func(c LineCopy) bool {
		return c.IsIn(levels, g.firstCacheOf(w.Index)) && (c.Wave == AnyWave && g.Alive > 1 || g.hasRequests())
	})
}
