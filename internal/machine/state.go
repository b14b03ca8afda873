package machine

import (
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/memory"
	"github.com/wavecheck/wavecheck/internal/wave"
)

// State is everything that steps change. Its parts are shared with its forks, and copied by the first
// of them to write: a part belongs to the state whose stamp it carries.
type State struct {
	// Fault is the first failure, or nil. The wave that failed has stopped; the others can go on.
	Fault *Fault

	stamp       uint64
	memory      memory.Contents
	memoryStamp uint64
	streams     []stream // those with work left; replaced as a whole
	groups      []*group
	l2s         []*deviceL2 // only if the machine has peers
	activity    Activity
}

// Activity counts events that can let a waiting wave go on. It is no part of a state's identity.
type Activity struct {
	Global uint64 // memory or a GPU's L2 changed, or a wave or an operation began or ended
	Local  uint64 // LDS or a workgroup's caches changed, or a barrier opened
}

// Activity returns the counts since the start of the run.
func (s *State) Activity() Activity { return s.activity }

// Ended reports whether every stream has run to its end.
func (s *State) Ended() bool { return len(s.streams) == 0 }

// Read copies from memory, past all caches.
func (s *State) Read(addr uint64, dst []byte) { s.memory.Read(addr, dst) }

type stream struct {
	id         int
	operations []operation // the first is under way

	started int         // workgroups of a dispatch
	waiting []int32     // those not started, where they may start in any order
	idle    *caches     // what the CUs that those will run on hold
	units   []hostPiece // what a write or a copy has yet to land
}

func (s *stream) kernel() *kernel { return s.operations[0].kernel }

// group is a workgroup with its CU and its die's L2. It stays until its requests and dirty bytes are gone.
type group struct {
	kernel *kernel
	id     int
	waves  []*wavefront
	alive  int
	caches
	lds      []byte
	ldsStamp uint64
	ldsHash  uint64 // 0 if unknown
	epoch    uint64 // names the interval since the last barrier
	lastRank uint32
	pinned   bool // it has used memory that is its own, so no other workgroup can stand in for it

	stamp uint64
	hash  uint64 // 0 if unknown
}

type deviceL2 struct {
	caches
	stamp uint64
}

// wavefront is a wave with its outstanding work.
type wavefront struct {
	registers *wave.Wave // nil once it has ended
	index     int
	flights   []flight
	queue     []request // in issue order
	serial    uint32    // of its last memory instruction
	status    status
	signalled bool // it has arrived at a barrier that is still closed
	admitted  bool // a barrier has opened, and it has not passed yet

	stamp, registersStamp uint64
	hash, registersHash   uint64 // 0 if unknown
	forecast              *forecastNode
	forecastKey           uint64
	spent                 int        // instructions run in this step
	issued                *footprint // what it did in this step, for the forecast
}

type status uint8

const (
	running   status = iota // or waiting for a counter or a barrier
	yielded                 // it has run long enough for one step
	contended               // when it issues its next instruction matters to other waves
	failed
)

func (w *wavefront) canResume() bool { return w.status == yielded || w.status == contended }

var lastStampBlock atomic.Uint64

// Fork returns a state equal to s that can be changed apart from it. Changing s afterwards spoils the fork.
func (st *Stepper) Fork(s *State) *State {
	fork := *s
	fork.stamp = st.newStamp()
	fork.groups = slices.Clone(s.groups)
	fork.l2s = slices.Clone(s.l2s)
	return &fork
}

// Discard lets the registers that only s holds be used again. Nothing may have been forked from s.
func (st *Stepper) Discard(s *State) {
	for _, g := range s.groups {
		if g.stamp != s.stamp {
			continue
		}
		for _, w := range g.waves {
			if w.registers != nil && w.registersStamp == s.stamp {
				w.registers.Release()
			}
		}
	}
}

func (st *Stepper) newStamp() uint64 {
	const blockSize = 1 << 24
	if st.lastStamp%blockSize == 0 {
		st.lastStamp = lastStampBlock.Add(1) * blockSize
	}
	st.lastStamp++
	return st.lastStamp
}

func (s *State) ownMemory() memory.Contents {
	if s.memoryStamp != s.stamp {
		s.memory, s.memoryStamp = s.memory.Fork(), s.stamp
	}
	return s.memory
}

// ownGroup makes a group writable.
func (s *State) ownGroup(index int) *group {
	g := s.groups[index]
	if g.stamp != s.stamp {
		clone := *g
		clone.stamp, clone.waves, clone.caches = s.stamp, slices.Clone(g.waves), g.clone()
		g, s.groups[index] = &clone, &clone
	}
	g.hash = 0
	return g
}

func (s *State) ownL2(device int) *caches {
	if s.l2s[device].stamp != s.stamp {
		s.l2s[device] = &deviceL2{s.l2s[device].clone(), s.stamp}
	}
	return &s.l2s[device].caches
}

// ownStream makes a stream writable until the next call.
func (s *State) ownStream(id int) *stream {
	s.streams = slices.Clone(s.streams)
	return s.stream(id)
}

func (s *State) stream(id int) *stream {
	return &s.streams[slices.IndexFunc(s.streams, func(c stream) bool { return c.id == id })]
}

// ownWave makes a wave of a writable group writable, but for its registers.
func (g *group) ownWave(index int) *wavefront {
	w := g.waves[index]
	if w.stamp != g.stamp {
		clone := *w
		clone.stamp, clone.flights, clone.queue = g.stamp, slices.Clone(w.flights), slices.Clone(w.queue)
		clone.issued = nil
		w, g.waves[index] = &clone, &clone
	}
	w.hash = 0
	return w
}

func (w *wavefront) ownRegisters() *wave.Wave {
	if w.registersStamp != w.stamp {
		w.registers, w.registersStamp = w.registers.Clone(), w.stamp
	}
	w.registersHash = 0
	return w.registers
}

func (g *group) ownLDS() []byte {
	if g.ldsStamp != g.stamp {
		g.lds, g.ldsStamp = slices.Clone(g.lds), g.stamp
	}
	g.ldsHash = 0
	return g.lds
}

func (g *group) hasRequests() bool {
	return slices.ContainsFunc(g.waves, func(w *wavefront) bool { return len(w.queue) > 0 })
}

func (g *group) drained() bool { return g.alive == 0 && !g.hasRequests() }
