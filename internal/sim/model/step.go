package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Stepper enumerates and takes steps. It holds scratch space and notes, so each goroutine needs its own.
type Stepper struct {
	*Machine
	// Observe, if set, is told of everything that another wave could notice. It must copy what it keeps.
	Observe func(*Event)
	// Executed, if set, is told of each instruction and of the lanes active after it. It slows the waves down.
	Executed func(a Actor, in *wave.Instr, lanes uint64)
	// Relied collects what has restricted the steps so far.
	Relied Reliance
	// Instructions counts the wave instructions run so far.
	Instructions uint64

	Policy    Policy
	limits    Limits
	listeners []Listener
	lastStamp uint64
	trial     *Stepper

	state       *State // being changed
	downwards   bool
	uncounted   bool // the policy skips the counters of the wave that is running
	workspace   *wave.Workspace
	earlier     int
	pauses      pauses
	prepared    wave.Request
	maintaining access.Access
	issuing     Transfer
	kept        keptOperands
	spare       spareParts
	pieces      []Piece
	choices     []choice

	scratchLine, scratchRead Line
	scratchEvents            [2]Event // an access may cause another event before it has its own
	maintenanceEvent         Event
	scratchWord              [16]byte
}

// NewStepper returns a stepper that allows what a policy does.
func (m *Machine) NewStepper(p Policy) *Stepper {
	return &Stepper{Machine: m, Policy: p, limits: p.Limits(), listeners: []Listener{p}, workspace: wave.NewWorkspace()}
}

// Trial returns a stepper for trying out steps on forks that are then thrown away.
func (st *Stepper) Trial() *Stepper {
	if st.trial == nil {
		st.trial = st.NewStepper(st.Policy.Trial())
	}
	return st.trial
}

// State returns the state that a step is changing, for a policy or a listener.
func (st *Stepper) State() *State { return st.state }

// Earlier returns that of the step which is being taken, for Listener.OnPerform.
func (st *Stepper) Earlier() int { return st.earlier }

// Step is one thing that can happen next. It holds for the state that listed it, and for forks of that.
type Step struct {
	Name
	Optional  bool // it needs an eviction, which is never owed
	Stale     bool // a load returns other bytes than its L2 holds
	Downwards bool // colliding lanes act in falling order
	Replayed  bool // Take is to follow Pauses
	// Earlier, if not 0, is a policy's number for bytes that a load could have read some steps ago. No run can hold such a step.
	Earlier int

	group, request, choice int
}

// Begin returns the state in which every stream has begun.
func (st *Stepper) Begin() *State {
	s := st.emptyState()
	for id, operations := range st.streams {
		s.Work = append(s.Work, Stream{ID: id, Operations: operations})
	}
	st.state = s
	for id := range st.streams {
		st.beginOperation(id)
	}
	st.conclude()
	st.pauses = pauses{}
	return s
}

// BeginInPlace returns the one state that works on the allocations' own bytes. Its forks hold until its next step.
// Allocations may come and go, and be written, between steps.
func (st *Stepper) BeginInPlace() *State {
	s := st.emptyState()
	s.memoryStamp, s.flatStamp = s.stamp, s.stamp
	return s
}

// AddDispatch begins a dispatch in a stream of its own, beside those that are running.
func (st *Stepper) AddDispatch(s *State, stream int, d *plan.Dispatch, notes any) {
	k := st.place(d, stream, 0)
	k.Notes = notes
	s.Work = append(slices.Clip(s.Work), Stream{ID: stream, Operations: []Operation{{&plan.Operation{Dispatch: d}, k}}})
	st.state = s
	st.beginOperation(stream)
	st.conclude()
}

// Settle starts the workgroups that the policy held back in the last step.
func (st *Stepper) Settle(s *State) {
	st.state = s
	st.conclude()
}

func (st *Stepper) emptyState() *State {
	s := &State{stamp: st.newStamp(), memory: st.Memory.Flat()}
	if st.Peers {
		for range st.devices {
			s.L2s = append(s.L2s, &DeviceL2{})
		}
	}
	return s
}

// Take changes s by one of its steps. Each wave that can go on then runs until it must wait.
func (st *Stepper) Take(s *State, step *Step) {
	st.state, st.pauses = s, pauses{step.Pauses, step.Replayed, 0}
	switch {
	case step.Verb == Start:
		st.startGroup(step.Stream, step.Group)
	case step.Verb == Host:
		st.actAsHost(step.Stream, step.request)
	case step.Group == NoGroup:
		st.writeBackDevice(step.Stream, step.request, step.choice, nil)
	default:
		st.takeInGroup(st.OwnGroup(step.group), step)
	}
	st.conclude()
	step.Pauses, st.pauses = st.pauses.bits, pauses{}
}

func (st *Stepper) takeInGroup(g *Group, step *Step) {
	switch step.Verb {
	case Evict:
		st.writeBackDie(g, step.request, step.choice, nil)
	case Resume:
		st.resume(g, st.ownWave(g, step.Wave))
	default:
		st.downwards, st.earlier = step.Downwards, step.Earlier
		st.performQueued(g, st.ownWave(g, step.Wave), step.request, step.choice)
	}
	st.runWaves(g)
}

// conclude does what follows from a step with no choice.
func (st *Stepper) conclude() {
	st.Policy.AfterStep(st.state)
	if st.retire() {
		st.Policy.AfterStep(st.state)
	}
	st.state = nil
}
