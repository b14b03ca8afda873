package search

import (
	"math/rand/v2"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// Walker takes one seeded, hostile schedule. It holds some requests back for as long as anything else makes
// progress, and prefers stale bytes. It keeps no states, and can be stopped and continued at any step.
type Walker struct {
	// Spins is set for a whole program, whose long run must be cheap. It reports whether a wave is likely to do nothing new.
	Spins func(*model.Wavefront) bool
	// Before, if set, is told of each step before it is taken.
	Before func(*model.Step)
	// Visits counts the times that it has looked for a step.
	Visits int

	st     *model.Stepper
	s      *model.State
	random *rand.Rand
	biases
	hurry

	group, wave int
	steps       []model.Step
	last        model.Activity
	idleVisits  int // since anything happened
	quietVisits int // since anything happened that other workgroups can see
	skipped     int // of those, the visits to waves that only spin, which cost next to nothing
	quietSteps  int // and those that took a step
	nextTest    int // quietVisits at which to look for a hang
	rest        int // visits until it may look again, after looking in vain in a whole program
	staleReads  map[uint64]int
}

// biases shape one schedule. Each is the n of a chance of one in n; 0 means never.
type biases struct {
	switchWave uint64
	lateSite   uint64 // all requests of an instruction are late
	lateOne    uint64 // those of an instruction in one wave are
	lateGroup  uint64
	impatience uint64 // a late request goes ahead all the same
	eviction   uint64
	salt       uint64
}

// NewWalker returns a walker that changes s.
func NewWalker(st *model.Stepper, s *model.State, seed uint64) *Walker {
	random := rand.New(rand.NewPCG(seed, 1))
	oneOf := func(options ...uint64) uint64 { return options[random.IntN(len(options))] }
	w := &Walker{st: st, s: s, random: random, staleReads: map[uint64]int{}, biases: biases{
		switchWave: oneOf(1, 2, 16),
		lateSite:   oneOf(0, 0, 3, 8),
		lateOne:    oneOf(0, 4, 16),
		lateGroup:  oneOf(0, 2, 8),
		impatience: oneOf(8, 64, 1024),
		eviction:   oneOf(0, 0, 4, 32),
		salt:       random.Uint64(),
	}}
	w.Disturb()
	return w
}

// Disturb tells the walker that something outside has changed the state or its memory.
func (w *Walker) Disturb() {
	// A contended lock is quiet between any two of its holders, and looking each time would take most of the run.
	const restPerVisit = 16
	if w.Spins != nil {
		w.rest += restPerVisit * w.nextTest
	}
	w.last, w.idleVisits, w.quietVisits, w.skipped, w.quietSteps, w.nextTest = w.s.Activity(), 0, 0, 0, 0, 0
}

// Next takes one step of a state that has not ended. If instead it finds a hang or a stall, it returns that
// kind and takes none; it can go on after that. It ignores faults.
func (w *Walker) Next() (model.Step, finding.Kind) {
	var step model.Step // it escapes, and most visits find none
	for {
		if kind := w.lookForHang(); kind != "" {
			return model.Step{}, kind
		}
		w.Visits++
		w.idleVisits++
		w.quietVisits++
		var ok bool
		if step, ok = w.visit(); w.Spins != nil {
			w.note(ok)
		}
		if !ok {
			continue
		}
		if w.loopsOnStaleBytes(&step) {
			return step, finding.Stall
		}
		if w.Before != nil {
			w.Before(&step)
		}
		w.st.Take(w.s, &step)
		w.quietSteps++
		if now := w.s.Activity(); now.Global != w.last.Global {
			w.Disturb()
		} else if now != w.last {
			w.last, w.idleVisits = now, 0
		}
		return step, ""
	}
}

func (w *Walker) chance(oneIn uint64) bool { return oneIn != 0 && w.random.Uint64N(oneIn) == 0 }

// patience is how many visits it takes for every wave to have had several turns.
func (w *Walker) patience() int {
	if w.s.Groups() == 0 {
		return 0
	}
	return 16 + 6*w.s.Groups()*w.s.Waves(0)
}

// Waiting reports whether nothing has happened for long, while most waves that can run only spin.
func (w *Walker) Waiting() bool {
	return w.quietVisits > 16*w.patience() && w.skipped > w.quietSteps
}

func (w *Walker) wasMostlyQuiet() bool { return 2*w.quietVisits >= w.Visits }

// lookForHang spends no more on the test than the walk has since anything happened.
func (w *Walker) lookForHang() finding.Kind {
	spent := w.quietVisits - w.skipped
	if w.rest = max(0, w.rest-1); w.rest > 0 || spent < max(w.nextTest, 4*w.patience()+16) {
		return ""
	}
	w.nextTest = 2 * spent
	// A whole program has long searches that only read, and these are no hang unless most waves spin.
	if w.Spins != nil && w.skipped < spent {
		spent /= 16
	} else if w.Spins != nil {
		spent /= 4 // a state of the test costs as much as several of the walk
	}
	return Stuck(w.st, w.s, spent)
}

// loopsOnStaleBytes probes ever more rarely at a site, so that a long run pays little.
func (w *Walker) loopsOnStaleBytes(step *model.Step) bool {
	if !step.Stale || step.Optional {
		return false
	}
	w.staleReads[step.Site]++
	count := w.staleReads[step.Site]
	return count&(count-1) == 0 && loopsOnStaleBytes(w.st.Trial(), w.s, step)
}

// visit goes to one wave, L2 or stream, and returns the step that it takes there, if any.
func (w *Walker) visit() (model.Step, bool) {
	groups := w.s.Groups()
	w.moveOn(groups)
	if w.group < groups && w.Spins != nil && w.Spins(w.s.Workgroups[w.group].Waves[w.wave]) && !w.chance(uint64(min(w.patience()/4, mostSkips))) {
		w.steps, w.skipped = w.steps[:0], w.skipped+1
		return model.Step{}, false
	}
	overdue := w.idleVisits > w.patience() || w.quietVisits > 2*w.patience() && w.chance(4)
	evicts := w.chance(w.eviction)
	if w.group == groups {
		w.steps = w.st.OuterSteps(w.s, w.steps[:0])
	} else {
		w.steps = w.st.WaveSteps(w.s, w.group, w.wave, w.steps[:0])
		if evicts || overdue && len(w.steps) == 0 {
			w.steps = w.st.Evictions(w.s, w.group, w.steps)
		}
	}
	takesLate := overdue || w.hurried || w.chance(w.impatience)
	w.steps = slices.DeleteFunc(w.steps, func(step model.Step) bool {
		return step.Optional && !evicts || !takesLate && w.isLate(&step.Name)
	})
	if len(w.steps) == 0 {
		return model.Step{}, false
	}
	return w.steps[w.random.IntN(len(w.steps))], true
}

// mostSkips is how rarely a wave that only spins gets a turn, at the least.
const mostSkips = 512

// moveOn chooses the wave to visit. The group after the last stands for the steps that belong to none.
func (w *Walker) moveOn(groups int) {
	const hurriedTurn = 64 // steps
	done := len(w.steps) == 0 || w.group >= groups || w.wave >= w.s.Waves(w.group)
	switch {
	case !w.hurried && (done || w.chance(w.switchWave)):
		if w.group = w.random.IntN(groups + 1); w.group < groups {
			w.wave = w.random.IntN(w.s.Waves(w.group))
		}
	case w.hurried && (done || w.chance(hurriedTurn)):
		if w.wave++; w.group >= groups {
			w.group, w.wave = 0, 0
		} else if w.wave >= w.s.Waves(w.group) {
			w.group, w.wave = w.group+1, 0
		}
	}
}

// hurry bounds what holding requests back costs a whole program. Where hundreds of waves queue behind each late
// request, the walk goes round them in order and holds nothing back, until it has made up for the time.
type hurry struct {
	wasted  int // visits that found no step, less an allowance for those that did
	hurried bool
}

func (h *hurry) note(stepped bool) {
	const mostWasted, allowance = 1 << 20, 16
	if stepped {
		h.wasted = max(0, h.wasted-allowance)
	} else {
		h.wasted = min(h.wasted+1, mostWasted)
	}
	h.hurried = h.wasted == mostWasted || h.hurried && h.wasted > 0
}

// EndHurry ends any hurry, so that a slow dispatch does not make the next one's schedule milder.
func (w *Walker) EndHurry() { w.hurry = hurry{} }

func (w *Walker) isLate(n *model.Name) bool {
	group := scramble(w.salt, uint64(n.Stream)<<32^uint64(n.Group))
	picks := func(oneIn, hash uint64) bool { return oneIn != 0 && hash%oneIn == 0 }
	return picks(w.lateGroup, group) || picks(w.lateSite, scramble(^w.salt, n.Site)) ||
		picks(w.lateOne, scramble(group, n.Site<<8^uint64(n.Wave)))
}

func scramble(a, b uint64) uint64 {
	h := (a ^ b) * 0x9e3779b97f4a7c15
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}
