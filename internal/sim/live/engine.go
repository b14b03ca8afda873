package live

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// engine takes one schedule on one core.
type engine struct {
	policy  *policy
	stepper *model.Stepper
	state   *model.State
	walker  *search.Walker
}

func newEngine(m *model.Machine) *engine {
	p := newPolicy(m)
	monitor.Listen(p.st, func(k *model.Kernel) *monitor.Watch { return notesOf(k).watch })
	e := &engine{policy: p, stepper: p.st, state: p.st.BeginInPlace()}
	e.reseed(0)
	return e
}

// reseed makes what follows depend on a seed alone. Nothing must be running.
func (e *engine) reseed(seed uint64) {
	e.policy.source.Seed(seed, 0)
	e.policy.burst, e.walker = 0, search.NewWalker(e.stepper, e.state, seed)
	e.walker.Spins = spins
}

// clear drops what a run that has not ended has left.
func (e *engine) clear() {
	if !e.state.Ended() || e.state.Fault != nil {
		e.state = e.stepper.BeginInPlace()
	}
}

func (e *engine) start(d *dispatch, watch *monitor.Watch) {
	n := &notes{codeTraits: d.codeTraits, watch: watch}
	if watch.Late {
		n.sampling = e.policy.sample(d.Dispatch)
	}
	e.stepper.AddDispatch(e.state, d.number, d.Dispatch, n)
	e.walker.Disturb()
}

// step takes one, or finds a hang or a stall. It reports false if it has started some workgroups instead.
func (e *engine) step() (stepped bool, stuck finding.Kind) {
	if e.policy.startMore(e.state) {
		e.walker.Disturb()
		return false, ""
	}
	_, stuck = e.walker.Next()
	return true, stuck
}

// finish runs until all has ended, or says why it has not. It gives up once goesOn returns false.
func (e *engine) finish(goesOn func() bool) (failure string) {
	for !e.state.Ended() && e.state.Fault == nil {
		if _, stuck := e.step(); stuck != "" {
			return monitor.Hangs
		}
		if !goesOn() {
			return monitor.RunsOn
		}
	}
	return monitor.DescribeFault(e.state.Fault)
}

// rerun runs a dispatch that has ended again, by itself, and puts memory back.
func (s *Simulation) rerun(d *dispatch, r monitor.Rerun) (o monitor.Outcome) {
	// What a run leaves in an engine can change the next one's schedule, which would then pass for harm.
	e := newEngine(s.stepper.Machine)
	before, seed := e.stepper.Instructions, s.seedOf(d)^r.Schedule<<16
	interrupted := func() bool { return s.Interrupted != nil && s.Interrupted() }
	goesOn := func() bool { return e.stepper.Instructions-before < r.Instructions && !interrupted() }
	if r.Groups == nil {
		e.reseed(seed)
		e.start(d, r.Watch)
		o.Failure = e.finish(goesOn)
	}
	for _, group := range r.Groups {
		e.startPart(s.stepper.Place(d.Dispatch), group, group+1, &notes{codeTraits: d.codeTraits, watch: r.Watch}, seed)
		if o.Failure = e.finish(goesOn); o.Failure != "" {
			break
		}
	}
	if interrupted() {
		o.Failure = monitor.Interrupted
	}
	o.Memory, o.Instructions = r.Watch.Undo(), e.stepper.Instructions-before
	return o
}
