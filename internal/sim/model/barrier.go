package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// WaitsAtBarrier reports whether a closed barrier keeps a wave from executing an instruction.
func WaitsAtBarrier(g *Group, w *Wavefront, in *wave.Instr) bool {
	switch in.Class {
	case wave.Barrier:
		return w.Signalled
	case wave.BarrierWait:
		return !w.Admitted && len(g.Waves) > 1
	}
	return false
}

func (st *Stepper) arrive(g *Group, w *Wavefront, in *wave.Instr) {
	if len(g.Waves) == 1 {
		w.Admitted = in.Class == wave.Barrier
		return
	}
	w.Signalled = true
	st.state.activity.Local++
	for _, l := range st.listeners {
		l.OnArrive(g, w)
	}
	st.emit(g, w, Event{Kind: Arrived, Instr: in})
}

// openBarrier lets the waves pass if all that have not ended have arrived. It orders execution only (rule 10).
func (st *Stepper) openBarrier(g *Group) bool {
	if g.Alive == 0 || slices.ContainsFunc(g.Waves, func(w *Wavefront) bool { return w.Registers != nil && !w.Signalled }) {
		return false
	}
	g.lastRank++
	for index := range g.Waves {
		w := st.ownWave(g, index)
		w.Signalled, w.Admitted = false, w.Registers != nil
		g.rankQueue(w, len(w.Queue))
	}
	for _, l := range st.listeners {
		l.OnOpen(g)
	}
	st.emit(g, nil, Event{Kind: Opened})
	return true
}
