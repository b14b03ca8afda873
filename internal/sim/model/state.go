package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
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
	Local  uint64 // LDS or a workgroup's caches changed, or a wave did what another may wait for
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
	spent                 int // instructions run in this step
	spin                  spinWatch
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

func (g *group) hasRequests() bool {
	return slices.ContainsFunc(g.waves, func(w *wavefront) bool { return len(w.queue) > 0 })
}

func (g *group) drained() bool { return g.alive == 0 && !g.hasRequests() }
