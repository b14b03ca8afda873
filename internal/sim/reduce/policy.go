// Package reduce is the policy of the exhaustive search: it leaves out steps and states that cannot change a verdict.
// docs/search.md gives the reason for each reduction.
package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Reduction says how far a stepper merges states that behave alike.
type Reduction struct {
	// Forecast drops the cached lines that no wave will load, and lets dependences tell steps apart.
	Forecast bool
	// Symmetry gives one hash to states that differ only in which workgroup plays which part.
	Symmetry bool
	// Unread gives one hash to states that differ only in memory that nothing reads.
	Unread bool
	// Counters keeps the loops that wait from counting their turns.
	Counters bool
	// Awaits leaves out the turns of a loop that polls several words. It needs Forecast and Counters.
	Awaits bool
}

// These bound the history of a line that is written again and again while a cache may hold it.
// A replay does not know which bytes are loaded, and so tells more versions apart.
const maxVersions, maxReplayedVersions = 16, 1024

// policy acts on what its knowledge has adopted, and notes what that lacks.
type policy struct {
	model.AllowAll
	Reduction
	st        *model.Stepper // nil in a trial
	machine   *model.Machine
	knowledge *Knowledge
	notes     notes
	spare     *moving
	ldsLines  []model.LDSLine
	step      *step // nil until this one changes some notes

	halfInvalidated *model.Wavefront // it has emptied a far cache, and not yet the nearest
}

// NewStepper returns a stepper that acts on what k holds, and notes what k lacks.
func (k *Knowledge) NewStepper(m *model.Machine, r Reduction) *model.Stepper {
	all := model.AllowAll{Versions: maxVersions}
	if k.fixed {
		all.Versions = maxReplayedVersions
	}
	if k.everything {
		return m.NewStepper(all)
	}
	if r.Awaits && k.awaits.machine != m {
		k.awaits = newAwaits(m)
	}
	p := &policy{AllowAll: all, Reduction: r, machine: m, knowledge: k}
	p.st = m.NewStepper(p)
	return p.st
}

func (p *policy) Trial() model.Policy {
	return &policy{AllowAll: p.AllowAll, Reduction: Reduction{Counters: p.Counters}, machine: p.machine, knowledge: p.knowledge}
}

func (p *policy) isTrial() bool { return p.st == nil }

func (p *policy) learnsForecasts() bool { return p.knowledge.forecast != nil && !p.isTrial() }

func (p *policy) Interchangeable(g *model.Group) bool {
	return p.Symmetry && (g.Alive == 0 || !notesOf(g).pinned)
}

// InterchangeableWaves holds where nothing tells the waves of a workgroup apart but their own state.
func (p *policy) InterchangeableWaves(g *model.Group) bool {
	n := notesOf(g)
	return p.Symmetry && len(g.LDS) == 0 && !n.pinned && len(n.open)+len(n.stale) == 0
}

func (p *policy) OnStart(g *model.Group) {
	if p.isTrial() {
		return
	}
	if idle := stateNotesOf(p.st.State()).idle; len(idle) > 0 {
		p.ownNotes(g).stale = slices.Clone(idle)
	}
}

func (p *policy) OnQueue(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	if len(w.Queue) > 1 {
		p.noteCompany(g, w)
	}
	if p.learnsForecasts() {
		p.footprintOf(w).add(t)
	}
	if !p.isTrial() && isSignal(t) && len(notesOf(g).open) > 0 && !atSplitBarrier(w) {
		p.attachSignal(g, w, t)
	}
}

func (p *policy) OnPerform(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	if p.Awaits {
		p.performAwaited(g, w, t)
	}
	if !p.isTrial() && isSignal(t) {
		p.closeAll(g, w, t)
	}
}

func (p *policy) OnCache(g *model.Group, w *model.Wavefront, _ *wave.Instr, a *access.Access) {
	if p.isTrial() {
		return
	}
	if p.learnsForecasts() && a.Invalidates != 0 {
		p.footprintOf(w).invalidated |= a.Invalidates
	}
	p.noteCompany(g, w)
	p.noteInvalidate(w, a.Invalidates)
	if a.Invalidates != 0 && len(notesOf(g).stale) > 0 && !w.Signalled {
		p.ownNotes(g).invalidate(w, a.Invalidates)
	}
	if a.WritesBack != 0 && len(notesOf(g).open) > 0 && !atSplitBarrier(w) {
		p.coverByWriteBack(g, w, a.WritesBack)
	}
}

func (p *policy) OnArrive(g *model.Group, w *model.Wavefront) {
	p.noteCompany(g, w)
	p.letBarrierOpen(w)
}

func (p *policy) letBarrierOpen(w *model.Wavefront) {
	p.noteUncoveredLDS(w)
	if p.learnsForecasts() && p.knowledge.hasOrdered {
		p.footprintOf(w).addUse(p.knowledge.barrierSlot(), useOf(1, false, ^beforeBarrier))
	}
}

func (p *policy) OnOpen(g *model.Group) {
	var site uint64
	if i := slices.IndexFunc(g.Waves, func(w *model.Wavefront) bool { return !w.Stopped() }); i >= 0 {
		site = g.Waves[i].Registers.Next().Addr
	}
	// The parity tells apart the turns of a loop that alternates between two buffers.
	notes := p.ownNotes(g)
	notes.epoch = site<<1 | ^notes.epoch&1
	notes.shareInvalidates(g)
	notes.passOn(g.Kernel)
}

func (p *policy) OnPass(_ *model.Group, w *model.Wavefront) {
	if p.learnsForecasts() {
		p.footprintOf(w).invalidated |= beforeBarrier
	}
}

func (p *policy) OnEnd(g *model.Group, w *model.Wavefront) {
	if g.Alive > 1 {
		p.noteCompany(g, w)
		p.letBarrierOpen(w)
	}
	if !p.isTrial() && len(notesOf(g).open) > 0 {
		p.leave(g, w)
	}
}

func (p *policy) AfterStep(s *model.State) {
	if p.Counters && len(p.knowledge.loops.adopted) > 0 {
		p.takeBackCounters(s)
	}
	if p.Awaits {
		p.updateAwaits(s)
	}
	if p.learnsForecasts() {
		p.updateForecasts(s)
	}
	if p.learnsForecasts() && p.Forecast {
		p.dropDeadCopies(s)
	}
	if !p.isTrial() && p.knowledge.hasOrdered {
		p.checkInvalidateOrder()
		p.tidy(s)
	}
	p.step, p.halfInvalidated = nil, nil
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
