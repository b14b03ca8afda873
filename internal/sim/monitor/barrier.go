package monitor

import (
	"fmt"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// OnArrive is part of model.Listener.
func (l *Listener) OnArrive(mg *model.Group, mw *model.Wavefront) {
	g, w := statesOf(mg, mw)
	w.arrived, g.barrier = w.own, mw.Registers.Next()
}

// OnEnd is part of model.Listener. A wave that ends waits for all its counters, and leaves the barrier.
func (l *Listener) OnEnd(mg *model.Group, mw *model.Wavefront) {
	g, w := statesOf(mg, mw)
	w.own.done = w.own.issued
	w.arrived = w.own
	if mg.Alive == 1 {
		g.watch.monitor.retire(g)
		l.spare, mg.Watch = append(l.spare, g), nil
	}
}

// OnOpen is part of model.Listener.
func (l *Listener) OnOpen(mg *model.Group) {
	g := mg.Watch.(*groupState)
	if !g.watch.findsRaces {
		return
	}
	joined := g.view.editable(len(g.waves))
	for i := range g.waves {
		w := &g.waves[i]
		if joined[i].join(&w.arrived); !w.view.is(g.view) {
			joined.join(w.view)
		}
		g.known.join(&w.known)
	}
	l.settleLDS(g, mg.LDS)
	g.view = joined
}

// OnPass is part of model.Listener.
func (l *Listener) OnPass(mg *model.Group, mw *model.Wavefront) {
	g, w := statesOf(mg, mw)
	w.view, w.released = g.view, nil
	w.known.join(&g.known)

	lanes := mw.Registers.Exec()
	if lanes == 0 {
		return // older compilers leave a barrier in a branch that no thread takes
	}
	if late := lanes &^ w.barrierLanes; w.barrier != nil && late != 0 {
		g.watch.noteDivergence(divergence{g.kernel, g.id, w.index, bits.TrailingZeros64(late), l.siteOf(g, w.barrier, false), l.siteOf(g, mw.Registers.Next(), false)})
	}
	w.barrier, w.barrierLanes = mw.Registers.Next(), lanes
}

// divergence is a lane that has skipped one barrier and reached a later one.
type divergence struct {
	kernel            *model.Kernel
	group, wave, lane int
	skipped, reached  *site
}

// noteDivergence keeps that of the lowest workgroup, whichever core comes to it first.
func (w *Watch) noteDivergence(d divergence) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if known, ok := w.divergences[d.skipped]; !ok || d.group < known.group {
		w.divergences[d.skipped] = d
	}
}

func (d divergence) finding() finding.Finding {
	actor := waveName(d.kernel.Dispatch, d.group, d.wave)
	skipped, reached := d.skipped.party(actor), d.reached.party(actor)
	f := finding.Finding{
		Kind: finding.DivergentBarrier, Severity: finding.Warning, Location: skipped.Place.Location, Sites: []finding.Site{skipped.Site, reached.Site},
		Message: fmt.Sprintf("some lanes skip %s, and reach a later one", skipped),
		Cause: fmt.Sprintf("lane %d of %s skips it, and then comes to %s; the hardware counts whole waves, "+
			"so the threads do not meet at the barriers that the source pairs", d.lane, actor, reached),
	}
	f.Advise(finding.Remedy{Action: finding.ConvergeAtBarrier, At: skipped.Place})
	return f
}
