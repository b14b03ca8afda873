package model

import (
	"math/rand/v2"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// inPlace holds what a machine needs to run one schedule of a whole program, on the allocations' own bytes.
// It cannot learn what is shared beforehand, so it treats a sample of the lines as shared, and bounds its caches.
type inPlace struct {
	random     *rand.Rand
	stamp      uint64 // of the state that owns the allocations
	nextStream int
	burst      int // workgroups started since the last call of StartMore
}

const (
	linesInPlace = 48 // in a workgroup's caches, and dirty in an L2
	// hostileWaves is how many waves a dispatch can have with all its lines shared. Beyond it, the share falls.
	hostileWaves = 512
	minShare     = 16
	// neighbours is how many workgroups take a line that another has loaded.
	neighbours = 2
	// maxBurst keeps a dispatch whose workgroups never wait from running to its end in one step.
	maxBurst = 16
)

// NewInPlace returns a stepper, and its one state, that work on the bytes of an address space.
// Allocations may come and go, and be written, between steps.
func NewInPlace(t *target.Target, space *memory.Map, devices int, settings finding.Model, seed uint64) (*Stepper, *State, error) {
	m, err := newMachine(t, space, devices, settings)
	if err != nil {
		return nil, nil, err
	}
	st := m.NewStepper(KnowledgeOf(finding.Sharing{}), Reduction{})
	s := st.emptyState()
	s.memoryStamp = s.stamp
	m.inPlace = &inPlace{random: rand.New(rand.NewPCG(seed, 0)), stamp: s.stamp}
	return st, s, nil
}

// Launch starts a dispatch on a machine that runs in place, beside those that are running. Its workgroups start
// in rising order. With direct, each request takes effect as it is issued, and no cache holds anything.
func (st *Stepper) Launch(s *State, d *plan.Dispatch, direct bool) {
	id := st.inPlace.nextStream
	st.inPlace.nextStream++
	k := st.place(d, id, 0)
	if !direct {
		k.sampling = sampling{oneIn: uint64(min(1+k.groups*k.waves/hostileWaves, minShare)), salt: st.inPlace.random.Uint64()}
		// A line must look the same to all dispatches that share a GPU's L2.
		if st.peers {
			k.sampling.oneIn = 1
		}
	}
	s.streams = append(slices.Clip(s.streams), stream{id: id, operations: []operation{{&plan.Operation{Dispatch: d}, k}}})
	st.state = s
	st.beginOperation(id)
	st.conclude()
}

// Running reports whether a dispatch has yet to end.
func (s *State) Running(d *plan.Dispatch) bool {
	return slices.ContainsFunc(s.streams, func(c stream) bool { return c.operations[0].Dispatch == d })
}

// Streams counts the streams that have work left. In place, each dispatch has its own.
func (s *State) Streams() int { return len(s.streams) }

// InPlace reports whether the machine works on the allocations' own bytes.
func (m *Machine) InPlace() bool { return m.inPlace != nil }

func (s *State) isFlat(m *Machine) bool { return m.inPlace != nil && s.stamp == m.inPlace.stamp }

// fillSlot starts one workgroup, if any has room. A fork starts none, so that trying out steps stays cheap.
func (st *Stepper) fillSlot() bool {
	s := st.state
	if !s.isFlat(st.Machine) || s.Fault != nil || st.inPlace.burst == maxBurst {
		return false
	}
	for _, c := range s.streams {
		if k := c.kernel(); c.started < k.groups && s.undrainedGroups(k) < k.resident {
			st.inPlace.burst++
			st.evictOldestDie(k)
			st.startGroup(c.id, c.started)
			return true
		}
	}
	return false
}

// undrainedGroups counts those that hold a slot in place. If one gave it up with requests still queued, a kernel
// that never waits would start all its workgroups before the first step.
func (s *State) undrainedGroups(k *kernel) (count int) {
	for _, g := range s.groups {
		if g.kernel == k && !g.drained() {
			count++
		}
	}
	return count
}

// StartMore starts workgroups that the last step left waiting. Call it before each step, until it returns false.
func (st *Stepper) StartMore(s *State) bool {
	if st.inPlace.burst < maxBurst {
		return false
	}
	st.inPlace.burst, st.state = 0, s
	st.conclude()
	return true
}

// evictOldestDie keeps the workgroups that have ended, and left dirty bytes, from piling up.
func (st *Stepper) evictOldestDie(k *kernel) {
	s := st.state
	if i := slices.IndexFunc(s.groups, (*group).drained); i >= 0 && len(s.groups) > 2*k.resident+8 {
		st.writeBack(st.ownGroup(i), access.DieL2, nil)
	}
}

// firstToRun varies the order of a workgroup's waves, which no other choice does for unshared accesses.
func (st *Stepper) firstToRun(g *group) int {
	if len(g.waves) == 1 || !st.state.isFlat(st.Machine) {
		return 0
	}
	return st.inPlace.random.IntN(len(g.waves))
}

// offeredGroups returns the range of the workgroups that are offered a line.
func (st *Stepper) offeredGroups() (first, end int) {
	count := len(st.state.groups)
	switch {
	case st.inPlace == nil:
		return 0, count
	case !st.state.isFlat(st.Machine) || count == 0:
		return 0, 0
	}
	first = st.inPlace.random.IntN(count)
	return first, min(first+neighbours, count)
}

// makeRoom evicts the oldest line from caches that are full.
func (st *Stepper) makeRoom(c *caches) {
	if st.inPlace != nil && len(c.copies) >= linesInPlace {
		c.copies = slices.Delete(c.copies, 0, 1)
	}
}

// sampling picks the lines and the LDS instructions of a dispatch whose requests can be late. Its zero value picks none.
type sampling struct {
	oneIn, salt uint64
}

func (p sampling) none() bool { return p.oneIn == 0 }

func (p sampling) line(addr uint64) *sharedLine {
	if p.none() || mix(p.salt, addr)%p.oneIn != 0 {
		return nil
	}
	return &anyUse
}

func (p sampling) site(addr uint64) bool {
	return !p.none() && mix(p.salt, addr)%(2*p.oneIn*p.oneIn) == 0
}
