package model

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Policy decides wherever an engine may allow less than the rules do. Whatever it answers, each run is one that
// the rules allow. It belongs to one stepper.
type Policy interface {
	Listener
	Limits() Limits
	// Trial returns the policy for steps on forks that are then thrown away.
	Trial() Policy

	// Direct reports whether a workgroup's global accesses all take effect at once, on the allocations' own bytes.
	Direct(g *Group) bool
	// SkipsCounters reports whether rules 3 and 4 cannot matter to a Direct workgroup: it queues nothing, and its
	// code is known to wait for every load.
	SkipsCounters(g *Group) bool
	// DefersLine returns nil if a piece of an instruction may take effect as it is issued.
	DefersLine(g *Group, w *Wavefront, t *Transfer, p *Piece) *LineUse
	// DefersLDS reports whether the LDS side of an instruction must be queued.
	DefersLDS(g *Group, w *Wavefront, t *Transfer) bool
	// DefersHost is DefersLine for the host and the copy engines.
	DefersHost(stream int, line uint64, bytes Bytes, writes bool) *LineUse

	// MayGoStale reports whether a copy of a line that a load leaves now could ever differ from memory.
	MayGoStale(s *State, line *LineUse) bool
	// Takers returns the range of the workgroups whose caches are offered a line.
	Takers(s *State) (first, end int)
	// Keeps reports whether a cache of a workgroup takes a line, of which some words matter.
	Keeps(g *Group, key CopyKey, line *LineUse, words uint32) bool
	// DeviceKeeps is Keeps for the L2 of a GPU.
	DeviceKeeps(s *State, device int, line *LineUse, words uint32) bool

	// Yields reports whether a wave ends its step before a memory instruction.
	Yields(w *Wavefront, in *wave.Instr) bool
	// FirstWave picks the wave of a workgroup that runs first, when several can.
	FirstWave(g *Group) int
	// NextGroup picks a stream whose next workgroup starts now. It is asked only under Limits.StartsInOrder.
	NextGroup(s *State) (stream int, ok bool)

	// AfterStep may bring the policy's notes in a state up to date, and drop cached lines.
	AfterStep(s *State)
	// HashRegisters is equal for waves whose registers are, as far as any step can tell.
	HashRegisters(w *wave.Wave) uint64
	// HashNotes is equal for workgroups whose notes are.
	HashNotes(g *Group) uint64
	// HashOutside is equal for states whose memory and own notes are, as far as any step can tell.
	HashOutside(s *State) uint64
	// Interchangeable reports whether another workgroup in the same state could stand in for this one.
	Interchangeable(g *Group) bool
	// InterchangeableWaves is the same for the waves of a workgroup.
	InterchangeableWaves(g *Group) bool
}

// Limits are the answers of a policy that never change. The zero value limits nothing.
type Limits struct {
	CachedLines int // in one workgroup's caches, or in one GPU's L2
	DirtyLines  int // in one L2
	Versions    int // of one line in one cache

	StartsInOrder     bool // workgroups start when NextGroup says so, and take no step for it
	KeepsLaneOrder    bool // the lanes of one request act in rising order
	MergesWrites      bool // a dirty line is evicted whole
	InvalidatesAtOnce bool // no wave waits for its turn to invalidate
	FlushesAtOnce     bool // the end of a dispatch writes all lines back in one step
	// IssuesAtOnce is set where waves that share a line take no turns to issue. Any access that passes a wave's earlier
	// requests then shows that they have been issued (rules 2 and 8).
	IssuesAtOnce bool
}

// LineUse says how a line whose requests are deferred is used. It may overstate.
type LineUse struct {
	Cached    Bytes         // what loads read through a cache that can go stale
	Levels    access.Caches // those caches
	Contended bool          // two waves of one CU use it, so the order in which they issue matters
	Notes     any           // the policy's own
}

// AnyUse allows for every use of a line, but for contention.
var AnyUse = LineUse{Cached: wholeLine, Levels: ^access.DieL2}

var contendedUse = LineUse{Cached: AnyUse.Cached, Levels: AnyUse.Levels, Contended: true}

// AllowAll is the policy that allows all that the rules do: every request is deferred, and every cache takes every
// line. It is the oracle for the others, which embed it for the answers that they leave alone.
type AllowAll struct {
	NoListener
	// Versions is Limits.Versions.
	Versions int
}

//revive:disable:exported Policy documents the methods.

func (p AllowAll) Limits() Limits { return Limits{Versions: p.Versions} }
func (p AllowAll) Trial() Policy  { return p }

func (AllowAll) Direct(*Group) bool                                        { return false }
func (AllowAll) SkipsCounters(*Group) bool                                 { return false }
func (AllowAll) DefersLine(*Group, *Wavefront, *Transfer, *Piece) *LineUse { return &contendedUse }
func (AllowAll) DefersLDS(*Group, *Wavefront, *Transfer) bool              { return true }
func (AllowAll) DefersHost(int, uint64, Bytes, bool) *LineUse              { return &contendedUse }

func (AllowAll) MayGoStale(*State, *LineUse) bool                     { return true }
func (AllowAll) Takers(s *State) (first, end int)                     { return 0, len(s.Workgroups) }
func (AllowAll) Keeps(g *Group, _ CopyKey, _ *LineUse, _ uint32) bool { return !g.Drained() }
func (AllowAll) DeviceKeeps(*State, int, *LineUse, uint32) bool       { return true }

func (AllowAll) Yields(*Wavefront, *wave.Instr) bool    { return false }
func (AllowAll) FirstWave(*Group) int                   { return 0 }
func (AllowAll) NextGroup(*State) (stream int, ok bool) { return 0, false }

func (AllowAll) AfterStep(*State)                  {}
func (AllowAll) HashNotes(*Group) uint64           { return 0 }
func (AllowAll) HashOutside(s *State) uint64       { return s.MemoryHash() }
func (AllowAll) Interchangeable(*Group) bool       { return false }
func (AllowAll) InterchangeableWaves(*Group) bool  { return false }
func (AllowAll) HashRegisters(w *wave.Wave) uint64 { return w.Hash() }
