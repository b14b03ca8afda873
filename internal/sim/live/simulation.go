// Package live takes one schedule of a whole program, fast.
package live

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Simulation takes one hostile schedule of the dispatches that a program starts, on the bytes of its allocations.
// The schedule depends on the seed, and not on where it is paused or on the number of cores.
type Simulation struct {
	*engine
	// HostWaits, if set, reports whether every thread of the program is waiting for the GPUs, and so watches no memory.
	HostWaits func() bool
	// Interrupted, if set, reports whether second runs are to be given up.
	Interrupted func() bool

	monitor *monitor.Monitor
	seed    uint64
	running []*dispatch
	started int       // dispatches so far
	spread  *spread   // of the one dispatch that runs on all cores, if any
	workers []*engine // for that
	stuck   finding.Kind
	stopped bool

	hostcalls   []*memory.Allocation
	code        knownCode
	history     explain.History
	stale       staleness
	activity    uint64 // of the state, at the last event
	quietEvents int    // since that changed
}

// dispatch is one that is running.
type dispatch struct {
	*plan.Dispatch
	codeTraits
	place  *order.Work
	number int // it has a stream of its own in the model
	alone  bool
	watch  *monitor.Watch
	before uint64 // instructions that the main engine had run at its start
}

// NewSimulation returns one with nothing running. The monitor is that of the address space.
func NewSimulation(t *target.Target, devices int, settings finding.Model, space *memory.Map, watcher *monitor.Monitor, seed uint64) (*Simulation, error) {
	m, err := model.NewEmpty(t, space, devices, settings)
	if err != nil {
		return nil, err
	}
	s := &Simulation{engine: newEngine(m), monitor: watcher, seed: seed, code: knownCode{}, stale: newStaleness(m)}
	s.stepper.Observe, s.history.Standings = s.observe, s.state.Standings
	return s, nil
}

// observe keeps the polls of a long wait from pushing what led to it out of the history.
func (s *Simulation) observe(e *model.Event) {
	const keptWhileQuiet = 1024
	if s.callsHost(e) {
		return
	}
	if now := s.state.Activity().Global; now != s.activity {
		s.activity, s.quietEvents = now, 0
	}
	if s.quietEvents++; s.quietEvents <= keptWhileQuiet || e.Kind == model.Stored {
		s.history.Observe(e)
	}
	s.stale.observe(e)
}

// callsHost reports whether an event belongs to printf or malloc. Their answers come from outside, and would look like lost writes.
func (s *Simulation) callsHost(e *model.Event) bool {
	return !e.LDS && slices.ContainsFunc(s.hostcalls, func(a *memory.Allocation) bool { return a.Base <= e.Addr && e.Addr < a.End() })
}

// IgnoreHostcalls keeps a buffer through which kernels call the runtime out of every explanation.
func (s *Simulation) IgnoreHostcalls(buffer *memory.Allocation) {
	if buffer != nil && !slices.Contains(s.hostcalls, buffer) {
		s.hostcalls = append(s.hostcalls, buffer)
		s.monitor.Ignore(buffer)
	}
}

// Start begins a dispatch, which has a place in the order of the program's work. With alone, all other pending work
// waits for it. With fast, a kernel whose code shows no synchronisation between workgroups takes the fast path:
// its requests take effect at once, and its workgroups run on all cores.
func (s *Simulation) Start(launch *plan.Dispatch, place *order.Work, alone, fast bool) {
	d := &dispatch{Dispatch: launch, codeTraits: s.code.traitsOf(launch.Kernel.Object, launch.Kernel.Function), place: place, number: s.started, alone: alone}
	s.started++
	s.running = append(s.running, d)
	late := !fast || !alone || d.synchronises
	if late || d.Grid.Count() == 1 {
		s.startInOrder(d, late)
	} else {
		d.watch = s.monitor.Begin(launch, place, alone, monitor.Mode{Independent: true})
		s.spread = s.newSpread(d)
	}
	s.Disturb()
}

// startInOrder starts a dispatch on the main engine.
func (s *Simulation) startInOrder(d *dispatch, late bool) {
	if s.state.Ended() {
		s.history.Clear()
		s.reseed(s.seedOf(d))
	}
	d.watch, d.before = s.monitor.Begin(d.Dispatch, d.place, d.alone, monitor.Mode{Late: late}), s.stepper.Instructions
	s.start(d, d.watch)
}

// seedOf gives each dispatch a schedule of its own, which a second run can repeat.
func (s *Simulation) seedOf(d *dispatch) uint64 { return s.seed + uint64(d.number)<<32 }

// Disturb says that memory has been written from outside, which may end a hang.
func (s *Simulation) Disturb() {
	s.stuck = ""
	s.walker.Disturb()
	s.stale.forgetWrites()
}

// Advance takes up to some steps, and returns the dispatches that have ended. It stops early for those,
// for a fault, for a hang, and when the waves start Waiting.
func (s *Simulation) Advance(steps int) (ended []*plan.Dispatch) {
	inOrder := len(s.running)
	if s.spread != nil {
		inOrder--
	}
	for more := inOrder > 0; more && steps > 0 && len(s.state.Work) == inOrder && !s.Faulted() && s.stuck == ""; steps-- {
		// Steps that are hard to find count for more, since the waves may be waiting for work that only the caller can start.
		const visitsPerStep = 16
		visits, waited := s.walker.Visits, s.walker.Waiting()
		more, s.stuck = s.step()
		more = more && (waited || !s.walker.Waiting())
		steps -= (s.walker.Visits - visits) / visitsPerStep
	}
	if s.spread != nil && !s.Faulted() {
		ended = s.advanceSpread()
	}
	if s.passWaitStates(); s.Faulted() {
		return nil
	}
	for _, d := range slices.Clone(s.running) {
		if !d.watch.Independent && !s.Faulted() && !slices.ContainsFunc(s.state.Work, func(c model.Stream) bool { return c.ID == d.number }) {
			ended = append(ended, s.end(d, s.stepper.Instructions-d.before))
		}
	}
	return ended
}

// passWaitStates reports a fault for missing wait states and goes on, so that one pass of a suite lists them all.
func (s *Simulation) passWaitStates() {
	if fault := s.state.Fault; fault != nil && fault.TooSoon != nil {
		failure := s.Failure()
		s.monitor.Add(monitor.Report{Finding: failure.Finding, Dispatch: failure.Dispatch})
		fault.TooSoon.Forgive()
		s.state.DismissFault()
		s.Disturb()
	}
}

// end has the suspects of a dispatch judged.
func (s *Simulation) end(d *dispatch, instructions uint64) *plan.Dispatch {
	ending := monitor.Ending{Instructions: instructions}
	switch {
	case d.watch.CallsHost():
		ending.WhyNot = "the kernel calls printf or malloc"
	case d.watch.SignalsHost() && s.HostWaits != nil && !s.HostWaits():
		ending.WhyNot = "the program may be watching the kernel's memory"
	default:
		ending.Rerun = func(r monitor.Rerun) monitor.Outcome { return s.rerun(d, r) }
	}
	d.watch.End(ending)
	s.running = slices.DeleteFunc(s.running, func(other *dispatch) bool { return other == d })
	return d.Dispatch
}

// Stop reports the races of the running dispatches, after a failure that ends the program.
func (s *Simulation) Stop() {
	if s.stopped {
		return
	}
	for _, d := range s.running {
		d.watch.Fail()
	}
	s.stopped = true
}

// Abandon gives up the running dispatches, and the simulation with them. What they might have written counts as written.
func (s *Simulation) Abandon() {
	for _, d := range s.running {
		d.watch.Abandon()
	}
	s.monitor.MarkAllWritten()
}

// Faulted reports whether a wave has failed, or has reached something that the model lacks.
func (s *Simulation) Faulted() bool { return s.state.Fault != nil }

// Stuck reports whether the running dispatches hang or stall, unless they are disturbed.
func (s *Simulation) Stuck() bool { return s.stuck != "" && s.spread == nil }

// Waiting reports whether the running dispatches seem to do nothing but wait.
func (s *Simulation) Waiting() bool { return s.spread == nil && s.walker.Waiting() }

// StaleReads lists the instructions that have missed a write, in the order in which they first did.
func (s *Simulation) StaleReads() []StaleRead { return s.stale.reads }
