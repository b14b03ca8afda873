// Package live takes one schedule of a whole program, fast.
package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// Simulation takes one hostile schedule of the dispatches that a program starts, on the bytes of its allocations.
// The schedule depends on the seed, and not on where it is paused.
type Simulation struct {
	policy  *policy
	stepper *model.Stepper
	state   *model.State
	walker  *search.Walker
	running []*plan.Dispatch
	started int // dispatches so far; each has a stream of its own
	stuck   finding.Kind

	hostcalls     []*memory.Allocation
	synchronisers synchronisers
	history       explain.History
	stale         staleness
	activity      uint64 // of the state, at the last event
	quietEvents   int    // since that changed
}

// NewSimulation returns one with nothing running.
func NewSimulation(t *target.Target, devices int, space *memory.Map, seed uint64) (*Simulation, error) {
	m, err := model.NewEmpty(t, space, devices, finding.Model{})
	if err != nil {
		return nil, err
	}
	p := newPolicy(m, seed)
	stepper, state := p.st, p.st.BeginInPlace()
	s := &Simulation{
		policy: p, stepper: stepper, state: state, walker: search.NewWalker(stepper, state, seed),
		synchronisers: synchronisers{}, history: explain.History{Standings: state.Standings}, stale: newStaleness(stepper.Machine),
	}
	stepper.Observe, s.walker.Spins = s.observe, spins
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
	}
}

// Start begins a dispatch. If nothing else is under way, and its code shows no synchronisation between workgroups,
// it takes the fast path: its requests take effect at once.
func (s *Simulation) Start(d *plan.Dispatch, alone bool) {
	if len(s.running) == 0 {
		s.history.Clear()
		s.walker.EndHurry()
	}
	s.running = append(s.running, d)
	var late sampling
	if !alone || s.synchronisers.includes(d.Kernel.Object, d.Kernel.Function) {
		late = s.policy.sample(d)
	}
	s.stepper.AddDispatch(s.state, s.started, d, late)
	s.started++
	s.Disturb()
}

// Disturb says that memory has been written from outside, which may end a hang.
func (s *Simulation) Disturb() {
	s.stuck = ""
	s.walker.Disturb()
	s.stale.forgetWrites()
}

// Advance takes up to some steps, and returns the dispatches that have ended. It stops early for those,
// for a fault and for a hang.
func (s *Simulation) Advance(steps int) (ended []*plan.Dispatch) {
	for ; steps > 0 && len(s.state.Work) == len(s.running) && !s.Faulted() && !s.Stuck(); steps-- {
		if s.policy.startMore(s.state) {
			s.walker.Disturb()
			break
		}
		_, s.stuck = s.walker.Next()
	}
	s.running = slices.DeleteFunc(s.running, func(d *plan.Dispatch) bool {
		if slices.ContainsFunc(s.state.Work, func(c model.Stream) bool { return c.Kernel().Dispatch == d }) {
			return false
		}
		ended = append(ended, d)
		return true
	})
	return ended
}

// Faulted reports whether a wave has failed, or has reached something that the model lacks.
func (s *Simulation) Faulted() bool { return s.state.Fault != nil }

// Stuck reports whether the running dispatches hang or stall, unless they are disturbed.
func (s *Simulation) Stuck() bool { return s.stuck != "" }

// Failure is why a simulation cannot go on.
type Failure struct {
	finding.Finding
	Dispatch    *plan.Dispatch
	Unsupported bool               // the message names what the model lacks
	Unmapped    uint64             // the address of a bad access that lies in no allocation, or zero
	Barred      *memory.Allocation // that of a bad access which the device may not make, or nil
}

// Failure explains a simulation that has faulted or is stuck.
func (s *Simulation) Failure() Failure {
	fault := s.state.Fault
	if fault == nil {
		f := Failure{Finding: s.history.Explain(s.stepper, s.state, s.stuck), Dispatch: s.running[0]}
		if i := slices.IndexFunc(s.running, func(d *plan.Dispatch) bool {
			return len(f.Sites) > 0 && f.Sites[0].Function == d.Kernel.Name()
		}); i >= 0 {
			f.Dispatch = s.running[i]
		}
		return f
	}
	f := Failure{
		Finding:  s.history.Explain(s.stepper, s.state, fault.Kind),
		Dispatch: fault.Actor.Dispatch, Unsupported: fault.Kind == model.Unsupported,
	}
	switch a := s.stepper.Memory.Find(fault.Addr); {
	case fault.Global && a == nil:
		f.Unmapped = fault.Addr
	case fault.Global && a.Bars(f.Dispatch.Device, fault.Instr.Op.Class != isa.Load):
		f.Barred = a
	}
	return f
}

// Whereabouts says at which lines the waves of the running dispatches stand, the most crowded first.
func (s *Simulation) Whereabouts() (lines []string) {
	const shown = 8
	standings, _ := s.state.Standings()
	counts := map[string]int{}
	for _, w := range standings {
		at := fmt.Sprintf("%#x", w.Instr.Addr)
		if l := explain.Location(w.Actor, w.Instr); l.File != "" {
			at = fmt.Sprintf("%s:%d", l.File, l.Line)
		}
		counts[w.Actor.Dispatch.Kernel.ShortName()+" was still running at "+at]++
	}
	places := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, place := range places[:min(shown, len(places))] {
		lines = append(lines, fmt.Sprintf("%s (waves: %d)", place, counts[place]))
	}
	return lines
}

// StaleReads lists the instructions that have missed a write, in the order in which they first did.
func (s *Simulation) StaleReads() []StaleRead { return s.stale.reads }
