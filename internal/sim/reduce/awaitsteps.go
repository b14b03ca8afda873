package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// awaitIn returns the await that a queued request is part of, or nil.
func awaitIn(g *model.Group, w *model.Wavefront, request int) *awaiting {
	if i := notesOf(g).awaitOf(w); i >= 0 && w.Queue[request].Instr.Returns() {
		return &notesOf(g).awaits[i]
	}
	return nil
}

// awaitBlocker returns a request that a load of an await must follow. The first load stands for all.
func awaitBlocker(st *model.Stepper, g *model.Group, w *model.Wavefront, request int) (model.Place, bool) {
	first := firstLoad(w)
	if request > first {
		return model.Place{Wave: w.Index, Request: first}, true
	}
	for i := first; i < len(w.Queue); i++ {
		if at, blocked := st.Blocker(g, w.Index, i); blocked && (at.Wave != w.Index || at.Request < first) {
			return at, true
		}
	}
	return model.Place{}, false
}

// finishAwait appends the next step of an await that has made its choice. Nothing comes between its loads.
func finishAwait(st *model.Stepper, s *model.State, steps []model.Step) (_ []model.Step, found bool) {
	for index, g := range s.Workgroups {
		for _, a := range notesOf(g).awaits {
			if a.chosen != undecided {
				return st.RequestSteps(s, index, a.wave, firstLoad(g.Waves[a.wave]), steps), true
			}
		}
	}
	return steps, false
}

// withAwaits gives each await, in place of the steps of its loads, one for each of its choices.
func withAwaits(st *model.Stepper, s *model.State, steps []model.Step) []model.Step {
	if !slices.ContainsFunc(s.Workgroups, func(g *model.Group) bool { return len(notesOf(g).awaits) > 0 }) {
		return steps
	}
	var earlier []model.Step
	steps = slices.DeleteFunc(steps, func(step model.Step) bool {
		if step.Verb != model.Perform {
			return false
		}
		g, t := s.RequestOf(&step)
		w := g.Waves[step.Wave]
		request := slices.IndexFunc(w.Queue, func(r model.Request) bool { return r.Transfer == t })
		a := awaitIn(g, w, request)
		if a == nil {
			return false
		}
		if _, blocked := awaitBlocker(st, g, w, request); blocked || len(a.choices) == 0 {
			return true
		}
		for step.Earlier = 1; step.Earlier < len(a.choices); step.Earlier++ {
			earlier = append(earlier, step)
		}
		return false
	})
	return append(steps, earlier...)
}

// needForAwait is for the first load of an await. While a lane must wait, nothing can come of
// it but by a write to that lane's bytes.
func (d *dependences) needForAwait(i int, a *awaiting) {
	it := &d.items[i]
	g := d.s.Workgroups[it.group]
	for request, r := range g.Waves[it.wave].Queue[it.index:] {
		words := r.Bytes.Words()
		if len(a.choices) == 0 {
			words = d.wordsOfLane(r.Transfer, a.waiting)
		}
		if line := factsOf(r.Line); words != 0 {
			d.needRivals(&effect{item: i + request, group: it.group, device: g.Kernel.Device, slot: line.slot, use: use{reads: words}, line: line, addr: line.addr, transfer: r.Transfer})
		}
	}
}

func (d *dependences) wordsOfLane(t *model.Transfer, lane int) uint32 {
	if t.Lanes>>lane&1 == 0 {
		return 0
	}
	start := t.Operands.Addr[0][lane]
	return d.st.BytesOf(max(start, t.Addr), min(start+uint64(t.Operands.Bytes), t.Addr+uint64(d.st.UnitBytes()))).Words()
}

// widenForAwaits accounts for a lane's history: it shows the order of all writes to the bytes that the lane reads whole.
func (d *dependences) widenForAwaits(e *effect) {
	for _, t := range d.awaited {
		if t.Line != &e.line.LineUse {
			continue
		}
		for lane := range eachLane(t.Lanes) {
			if words := d.wordsOfLane(t, lane); words&e.writes != 0 {
				e.reads |= words
			}
		}
	}
}
