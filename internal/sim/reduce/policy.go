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
	p := &policy{AllowAll: all, Reduction: r, machine: m, knowledge: k}
	p.st = m.NewStepper(p)
	return p.st
}

func (p *policy) Trial() model.Policy {
	return &policy{AllowAll: p.AllowAll, machine: p.machine, knowledge: p.knowledge}
}

func (p *policy) learnsForecasts() bool { return p.knowledge.forecast != nil && p.st != nil }

// groupNotes is what the reductions keep with a workgroup.
type groupNotes struct {
	epoch  uint64 // names the interval since the last barrier
	pinned bool   // it has used memory that is its own, so no other workgroup can stand in for it
}

func notesOf(g *model.Group) groupNotes {
	if notes, ok := g.Notes.(*groupNotes); ok {
		return *notes
	}
	return groupNotes{}
}

func (p *policy) HashNotes(g *model.Group) uint64 {
	if len(g.LDS) == 0 || g.Alive == 0 {
		return 0
	}
	return model.Mix(0, notesOf(g).epoch)
}

func (p *policy) Interchangeable(g *model.Group) bool {
	return p.Symmetry && (g.Alive == 0 || !notesOf(g).pinned)
}

func (p *policy) OnQueue(_ *model.Group, w *model.Wavefront, t *model.Transfer) {
	if p.learnsForecasts() {
		p.footprintOf(w).add(t)
	}
}

func (p *policy) OnCache(_ *model.Group, w *model.Wavefront, _ *wave.Instr, a *access.Access) {
	if p.learnsForecasts() && a.Invalidates != 0 {
		p.footprintOf(w).invalidated |= a.Invalidates
	}
}

func (p *policy) OnArrive(_ *model.Group, w *model.Wavefront) { p.noteUncoveredLDS(w) }

func (p *policy) OnOpen(g *model.Group) {
	var site uint64
	if i := slices.IndexFunc(g.Waves, func(w *model.Wavefront) bool { return !w.Stopped() }); i >= 0 {
		site = g.Waves[i].Registers.Next().Addr
	}
	// The parity tells apart the turns of a loop that alternates between two buffers.
	notes := notesOf(g)
	notes.epoch = site<<1 | ^notes.epoch&1
	g.Notes = &notes
}

func (p *policy) OnPass(_ *model.Group, w *model.Wavefront) {
	if p.learnsForecasts() {
		p.footprintOf(w).invalidated |= beforeBarrier
	}
}

func (p *policy) OnEnd(g *model.Group, w *model.Wavefront) {
	if g.Alive > 1 {
		p.noteUncoveredLDS(w)
	}
}

func (p *policy) AfterStep(s *model.State) {
	if !p.learnsForecasts() {
		return
	}
	p.updateForecasts(s)
	if p.Forecast {
		p.dropDeadCopies(s)
	}
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
