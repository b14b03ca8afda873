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
	Notes any // as in Group

	stamp       uint64
	memory      memory.Contents
	memoryStamp uint64
	flatStamp   uint64
	Work        []Stream // those with work left; replaced as a whole
	Workgroups  []*Group
	L2s         []*DeviceL2 // only if the machine has peers
	activity    Activity
}

// Activity counts events that can let a waiting wave go on. It is no part of a state's identity.
type Activity struct {
	Global uint64 // memory or a GPU's L2 changed, or a wave or an operation began or ended
	Local  uint64 // LDS or a workgroup's caches changed, or a wave did what another may wait for
	Queued uint64 // a request took effect that others of its CU may be queued behind
}

// Changes leaves out what a loop that only reads does too.
func (a Activity) Changes() Activity { return Activity{Global: a.Global, Local: a.Local} }

// Activity returns the counts since the start of the run.
func (s *State) Activity() Activity { return s.activity }

// Ended reports whether every stream has run to its end.
func (s *State) Ended() bool { return len(s.Work) == 0 }

// Read copies from memory, past all caches.
func (s *State) Read(addr uint64, dst []byte) { s.memory.Read(addr, dst) }

// Stream is a stream that has work left.
type Stream struct {
	ID         int
	Operations []Operation // the first is under way

	Started int          // workgroups of a dispatch
	waiting []int32      // those not started, where they may start in any order
	idle    *CachedLines // what the CUs that those will run on hold
	units   []hostPiece  // what a write or a copy has yet to land
}

// Kernel returns the dispatch that is under way, or nil if the host or a copy engine is at work.
func (s *Stream) Kernel() *Kernel { return s.Operations[0].Kernel }

// Group is a workgroup with its CU and its die's L2. It stays until its requests and dirty bytes are gone.
type Group struct {
	Kernel *Kernel
	ID     int
	Waves  []*Wavefront
	Alive  int
	CachedLines
	LDS      []byte
	ldsStamp uint64
	ldsHash  uint64 // 0 if unknown
	lastRank uint32
	Notes    any // the policy's own; forks share it, so it is replaced and never changed
	Watch    any // a listener's own

	stamp         uint64
	hash          uint64 // 0 if unknown
	anonymousHash uint64 // set with it; it may leave out which wave is which
}

// DeviceL2 is the L2 that a whole GPU shares.
type DeviceL2 struct {
	CachedLines
	stamp uint64
}

// Wavefront is a wave with its outstanding work.
type Wavefront struct {
	Registers *wave.Wave // nil once it has ended
	Index     int
	flights   []flight
	Queue     []Request // in issue order
	Serial    uint32    // of its last memory instruction
	status    status
	Signalled bool // it has arrived at a barrier that is still closed
	Admitted  bool // a barrier has opened, and it has not passed yet

	stamp, registersStamp uint64
	hash, registersHash   uint64 // 0 if unknown
	spent                 int    // instructions run in this step
	Notes                 any    // as in Group
}

type status uint8

const (
	running   status = iota // or waiting for a counter or a barrier
	yielded                 // it has run long enough for one step
	contended               // when it issues its next instruction matters to other waves
	failed
)

// CanResume reports whether the wave has paused, and goes on in a step of its own.
func (w *Wavefront) CanResume() bool { return w.status == yielded || w.status == contended }

func (g *Group) hasRequests() bool {
	return slices.ContainsFunc(g.Waves, func(w *Wavefront) bool { return len(w.Queue) > 0 })
}

// Drained reports whether the workgroup has nothing left but dirty bytes.
func (g *Group) Drained() bool { return g.Alive == 0 && !g.hasRequests() }

// WaitsForTurn reports whether the wave has paused because the timing of its next instruction matters to others.
func (w *Wavefront) WaitsForTurn() bool { return w.status == contended }

// Stopped reports whether the wave has ended or failed.
func (w *Wavefront) Stopped() bool { return w.Registers == nil || w.status == failed }

// Yield makes the wave pause at the head of its next loop.
func (w *Wavefront) Yield() { w.spent = quantum }

// Changed reports whether a step has changed the wave since it was last hashed.
func (w *Wavefront) Changed() bool { return w.hash == 0 }

// Changed reports whether a step has changed the workgroup since it was last hashed.
func (g *Group) Changed() bool { return g.hash == 0 }

// Owns reports whether a workgroup is the state's own, and not shared with the state that it was forked from.
func (s *State) Owns(g *Group) bool { return g.stamp == s.stamp }
