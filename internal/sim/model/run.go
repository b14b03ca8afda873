package model

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// quantum is how many instructions a wave runs in one step before it yields at the head of a loop.
const quantum = 2048

// runWaves runs the waves of a writable group until each must wait.
func (st *Stepper) runWaves(g *Group) {
	for opened := true; opened; opened = st.openBarrier(g) {
		first := st.Policy.FirstWave(g)
		for i := range g.Waves {
			index := (first + i) % len(g.Waves)
			if w := g.Waves[index]; w.Registers != nil && w.status == running && !st.mustWait(g, w, w.Registers.Next()) {
				st.run(g, st.ownWave(g, index), false)
			}
		}
	}
	for _, w := range g.Waves {
		if w.spent != 0 {
			st.Instructions += uint64(w.spent)
			w.spent = 0
		}
	}
	if g.Alive == 0 {
		g.Copies = nil
	}
}

func (st *Stepper) resume(g *Group, w *Wavefront) {
	hasTurn := w.status == contended
	w.status = running
	st.run(g, w, hasTurn)
}

// run executes instructions until the wave must wait (rule 1). With hasTurn, the first may be one whose timing matters.
func (st *Stepper) run(g *Group, w *Wavefront, hasTurn bool) {
	registers := w.OwnRegisters()
	watched := w.uncovered()
	st.uncounted = len(w.flights) == 0 && st.Policy.SkipsCounters(g)
	for in := registers.Next(); !st.mustWait(g, w, in); hasTurn = false {
		ran, fault := 1, (*Fault)(nil)
		switch mayTouch := in.MayTouch(&watched); {
		case in.Class == wave.Compute && !mayTouch && st.Executed == nil:
			var err error
			if ran, err = registers.RunCompute(st.workspace, quantum-w.spent, &watched); err != nil {
				in, fault = registers.Next(), faultOf(err)
			}
		case mayTouch:
			if fault = st.findHazard(w, in); fault != nil {
				break
			}
			fallthrough
		default:
			if fault = st.execute(g, w, in, hasTurn); !st.uncounted {
				w.updateUncovered(&watched, in)
			}
		}
		if fault != nil {
			st.fail(g, w, in, fault)
		}
		if w.status != running || w.Registers == nil {
			return
		}
		if st.Executed != nil {
			st.Executed(ActorOf(g, w), in, registers.Exec())
		}
		w.spent += ran
		next := registers.Next()
		if w.spent >= quantum && next.Addr <= in.Addr && in.Class == wave.Compute {
			w.status = yielded
			return
		}
		in = next
	}
}

// execute carries out one instruction that need not wait, or leaves the wave contended before it.
func (st *Stepper) execute(g *Group, w *Wavefront, in *wave.Instr, hasTurn bool) *Fault {
	switch in.Class {
	case wave.Memory:
		return st.issue(g, w, in, hasTurn)
	case wave.Trap:
		return &Fault{Kind: finding.Assertion}
	case wave.End:
		if w.Signalled || w.Admitted {
			return &Fault{Kind: finding.BadBarrier, What: "a wave ends between signalling a barrier and waiting for it"}
		}
		st.endWave(g, w)
		return nil
	case wave.Cache:
		if !st.maintain(g, w, in, hasTurn) {
			w.status = contended
			return nil
		}
	case wave.Wait:
		w.cover(in.Access.Waits)
		for _, l := range st.listeners {
			l.OnWait(g, w, in)
		}
	case wave.Counted:
		w.Serial++
		st.count(w, flight{instr: in, counter: in.Access.Counter, lanes: w.Registers.Exec() | flag(in.Access.Unordered)})
		for _, l := range st.listeners {
			l.OnCount(g, w, in)
		}
	case wave.BarrierSignal:
		if w.Signalled || w.Admitted {
			return &Fault{Kind: finding.BadBarrier, What: "a wave signals a barrier again before it has waited for it"}
		}
		st.arrive(g, w, in)
	case wave.Barrier:
		if !w.Admitted {
			st.arrive(g, w, in)
			return nil
		}
		fallthrough
	case wave.BarrierWait:
		w.Admitted = false
		for _, l := range st.listeners {
			l.OnPass(g, w)
		}
	}
	if err := w.Registers.Execute(in); err != nil {
		return faultOf(err)
	}
	return nil
}

func (st *Stepper) endWave(g *Group, w *Wavefront) {
	for _, l := range st.listeners {
		l.OnEnd(g, w)
	}
	w.Registers.Release()
	w.Registers, w.flights, w.Signalled, w.Admitted = nil, nil, false, false
	g.Alive--
	st.state.activity.Global++
}

func (st *Stepper) mustWait(g *Group, w *Wavefront, in *wave.Instr) bool {
	return in.Class != wave.Compute && st.isHeldUp(g, w, in)
}

func (st *Stepper) isHeldUp(g *Group, w *Wavefront, in *wave.Instr) bool {
	if WaitsAtBarrier(g, w, in) {
		return true
	}
	_, waits := st.Awaited(g, w, in)
	return waits
}
