package model

import "github.com/wavecheck/wavecheck/internal/sim/wave"

func waitsAtBarrier(g *group, w *wavefront, in *wave.Instr) bool {
	switch in.Class {
	case wave.Barrier:
		return w.signalled
	case wave.BarrierWait:
		return !w.admitted && len(g.waves) > 1
	}
	return false
}

func (st *Stepper) arrive(g *group, w *wavefront, in *wave.Instr) {
	if len(g.waves) == 1 {
		w.admitted = in.Class == wave.Barrier
		return
	}
	w.signalled = true
	st.state.activity.Local++
	st.noteUncoveredLDS(w)
	st.emit(g, w, Event{Kind: Arrived, Instr: in})
}

// openBarrier lets the waves pass if all that have not ended have arrived.
func (st *Stepper) openBarrier(g *group) bool {
	var site uint64
	for _, w := range g.waves {
		if w.registers != nil && !w.signalled {
			return false
		}
		if w.registers != nil && site == 0 && w.status != failed {
			site = w.registers.Next().Addr
		}
	}
	if g.alive == 0 {
		return false
	}
	// The parity tells apart the turns of a loop that alternates between two buffers.
	g.epoch = site<<1 | ^g.epoch&1
	g.lastRank++
	for index := range g.waves {
		w := st.ownWave(g, index)
		w.signalled, w.admitted = false, w.registers != nil
		g.rankQueue(w, len(w.queue))
	}
	st.emit(g, nil, Event{Kind: Opened})
	return true
}
