package model

import (
	"fmt"
	"slices"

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

	knowledge *Knowledge
	reduction Reduction
	notes     notes
	lastStamp uint64
	trial     *Stepper
	isTrial   bool

	state          *State // being changed
	pauses         pauses
	prepared       wave.Request
	issuing        transfer
	kept           keptOperands
	spare          spareParts
	spareFootprint *footprint
	pieces         []piece
	choices        []choice
	ldsLines       []ldsLine

	scratchLine, scratchRead Line
	scratchEvents            [2]Event // an access may cause another event before it has its own
	maintenanceEvent         Event
	scratchWord              [16]byte
}

// Reduction says how far a stepper merges states that behave alike.
type Reduction struct {
	// Forecast drops the cached lines that no wave will load, and lets Dependences tell steps apart.
	Forecast bool
	// Symmetry gives one hash to states that differ only in which workgroup plays which part.
	Symmetry bool
}

// NewStepper returns a stepper that acts on what k holds, and notes what k lacks.
func (m *Machine) NewStepper(k *Knowledge, r Reduction) *Stepper {
	return &Stepper{Machine: m, knowledge: k, reduction: r}
}

// Trial returns a stepper for trying out steps on forks that are then thrown away. It uses no reduction.
func (st *Stepper) Trial() *Stepper {
	if st.trial == nil {
		st.trial = st.NewStepper(st.knowledge, Reduction{})
		st.trial.isTrial = true
	}
	return st.trial
}

func (st *Stepper) learnsForecasts() bool { return st.knowledge.forecast != nil && !st.isTrial }

// Verb is a kind of step.
type Verb uint8

// The verbs.
const (
	Perform Verb = iota // a request takes effect
	Resume              // a wave that had paused goes on
	Evict               // an L2 writes a dirty line back of its own accord
	Start               // a workgroup starts
	Host                // the host or a copy engine acts
)

var verbNames = []string{"perform", "resume", "evict", "start", "host"}

// NoGroup stands for the workgroup of a step that has none.
const NoGroup = -1

// Name identifies a step among those of a state, and stays meaningful when other steps are left out of the run.
type Name struct {
	Verb   Verb
	Stream int // for the eviction from a whole GPU's L2, that GPU
	Group  int
	Wave   int
	Site   uint64 // address of the instruction
	Addr   uint64
	Value  uint64 // digest of what a load returns, or how many writes an eviction takes if not all
	// Pauses has a bit for each invalidate that the step's waves come to, set if the wave pauses there.
	// Take fills it in. It depends on lines that a reduction may have dropped, so a replay cannot work it out.
	Pauses uint64
}

const nameFormat = "%s stream=%d group=%d wave=%d site=%x addr=%x value=%x pauses=%x"

func (n Name) String() string {
	return fmt.Sprintf(nameFormat, verbNames[n.Verb], n.Stream, n.Group, n.Wave, n.Site, n.Addr, n.Value, n.Pauses)
}

// ParseName is the inverse of String.
func ParseName(text string) (Name, error) {
	var n Name
	var verb string
	_, err := fmt.Sscanf(text, nameFormat, &verb, &n.Stream, &n.Group, &n.Wave, &n.Site, &n.Addr, &n.Value, &n.Pauses)
	index := slices.Index(verbNames, verb)
	if err != nil || index < 0 {
		return n, fmt.Errorf("%q is not a step; expected one like %q", text, Name{})
	}
	n.Verb = Verb(index)
	return n, nil
}

// Step is one thing that can happen next. It holds for the state that listed it, and for forks of that.
type Step struct {
	Name
	Optional bool // it needs an eviction, which is never owed
	Stale    bool // a load returns other bytes than its L2 holds
	Replayed bool // Take is to follow Pauses

	group, request, choice int
}

// Begin returns the state in which every stream has begun.
func (st *Stepper) Begin() *State {
	s := st.emptyState()
	for id, operations := range st.streams {
		s.streams = append(s.streams, stream{id: id, operations: operations})
	}
	st.state = s
	for id := range st.streams {
		st.beginOperation(id)
	}
	st.conclude()
	return s
}

func (st *Stepper) emptyState() *State {
	s := &State{stamp: st.newStamp(), memory: st.Memory.Flat()}
	if st.peers {
		for range st.devices {
			s.l2s = append(s.l2s, &deviceL2{})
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
		st.takeInGroup(st.ownGroup(step.group), step)
	}
	st.conclude()
	step.Pauses, st.pauses = st.pauses.bits, pauses{}
}

func (st *Stepper) takeInGroup(g *group, step *Step) {
	switch step.Verb {
	case Evict:
		st.writeBackDie(g, step.request, step.choice, nil)
	case Resume:
		st.resume(g, st.ownWave(g, step.Wave))
	default:
		st.performQueued(g, st.ownWave(g, step.Wave), step.request, step.choice)
	}
	st.runWaves(g)
}

// conclude does what follows from a step with no choice.
func (st *Stepper) conclude() {
	if st.learnsForecasts() {
		st.updateForecasts()
	}
	if st.retire() && st.learnsForecasts() {
		st.updateForecasts()
	}
	st.state = nil
}

// Steps appends every step of s. A load's choices stand together, oldest bytes first.
func (st *Stepper) Steps(s *State, steps []Step) []Step {
	for g := range s.groups {
		for w := range s.groups[g].waves {
			steps = st.WaveSteps(s, g, w, steps)
		}
		steps = st.Evictions(s, g, steps)
	}
	return st.OuterSteps(s, steps)
}

// GroupOf returns the index of the workgroup that a name mentions, or -1 if s has none such.
func (s *State) GroupOf(n Name) int {
	return slices.IndexFunc(s.groups, func(g *group) bool { return g.id == n.Group && g.kernel.stream == n.Stream })
}

// StepsLike appends steps of s, among them all that share a name's verb and actor.
func (st *Stepper) StepsLike(s *State, n Name, steps []Step) []Step {
	switch group := s.GroupOf(n); {
	case group < 0:
		return st.OuterSteps(s, steps)
	case n.Verb == Evict:
		return st.Evictions(s, group, steps)
	case n.Wave >= 0 && n.Wave < s.Waves(group):
		return st.WaveSteps(s, group, n.Wave, steps)
	}
	return steps
}

// Groups is the number of workgroups in s.
func (s *State) Groups() int { return len(s.groups) }

// Waves is the number of waves in the group at an index.
func (s *State) Waves(group int) int { return len(s.groups[group].waves) }

// WaveSteps appends the steps of one wave of the group at an index.
func (st *Stepper) WaveSteps(s *State, group, wave int, steps []Step) []Step {
	for request := range s.groups[group].waves[wave].queue {
		if _, blocked := st.blocker(s.groups[group], wave, request); !blocked {
			steps = st.requestSteps(s, group, wave, request, steps)
		}
	}
	return resumeStep(s, group, wave, steps)
}

func resumeStep(s *State, group, wave int, steps []Step) []Step {
	g := s.groups[group]
	if w := g.waves[wave]; w.canResume() {
		name := Name{Verb: Resume, Stream: g.kernel.stream, Group: g.id, Wave: wave, Site: w.registers.Next().Addr}
		steps = append(steps, Step{Name: name, group: group})
	}
	return steps
}

func (st *Stepper) requestSteps(s *State, group, wave, request int, steps []Step) []Step {
	g := s.groups[group]
	r := g.waves[wave].queue[request]
	step := Step{
		Name:  Name{Verb: Perform, Stream: g.kernel.stream, Group: g.id, Wave: wave, Site: r.instr.Addr, Addr: r.addr},
		group: group, request: request,
	}
	if r.line == nil || r.access.Hits == 0 {
		return append(steps, step)
	}
	for i, c := range st.listChoices(s, g, wave, r.transfer) {
		step.Value, step.choice, step.Optional, step.Stale = c.digest, i, i > 0, c.stale
		steps = append(steps, step)
	}
	return steps
}

// Evictions appends a step for each dirty line in the die's L2 of the group at an index.
func (st *Stepper) Evictions(s *State, group int, steps []Step) []Step {
	for line := range s.groups[group].dirty {
		steps = s.groups[group].dirty[line].evictions(dieEviction(s, group, line), steps)
	}
	return steps
}

// evictions appends the eviction of a whole dirty line, and those of its first few writes.
func (d *dirtyLine) evictions(whole Step, steps []Step) []Step {
	steps = append(steps, whole)
	for writes := 1; writes < len(d.writes); writes++ {
		part := whole
		part.Value, part.choice, part.Optional = uint64(writes), writes, true
		steps = append(steps, part)
	}
	return steps
}

// The end of a dispatch owes the write-backs that nothing owed before.
func dieEviction(s *State, group, line int) Step {
	g := s.groups[group]
	name := Name{Verb: Evict, Stream: g.kernel.stream, Group: g.id, Addr: g.dirty[line].addr}
	return Step{Name: name, Optional: !s.drained(g.kernel), group: group, request: line}
}

func deviceEviction(s *State, device, line int) Step {
	name := Name{Verb: Evict, Stream: device, Group: NoGroup, Addr: s.l2s[device].dirty[line].addr}
	return Step{Name: name, Optional: !s.isEnding(device), request: line}
}

// OuterSteps appends the steps that belong to no running workgroup.
func (st *Stepper) OuterSteps(s *State, steps []Step) []Step {
	for device, l2 := range s.l2s {
		for line := range l2.dirty {
			steps = l2.dirty[line].evictions(deviceEviction(s, device, line), steps)
		}
	}
	for i := range s.streams {
		if c := &s.streams[i]; c.kernel() == nil {
			steps = hostSteps(s, c, steps)
		} else if len(c.waiting) > 0 && s.hasFreeSlot(c.kernel()) {
			for _, id := range c.waiting {
				steps = append(steps, Step{Name: Name{Verb: Start, Stream: c.id, Group: int(id)}})
			}
		}
	}
	return steps
}
