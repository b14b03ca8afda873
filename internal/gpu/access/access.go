// Package access says what a memory instruction means on a target: where it is performed, which counter
// follows it and what it does to the caches. No other package reads policy bits or wait immediates.
package access

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Caches is a set of the caches on a wave's path to memory.
type Caches uint8

// The caches, nearest first.
const (
	ScalarCache Caches = 1 << iota
	FirstLevel         // L1 or L0
	GL1
	DieL2    // the L2 of one XCD, where a GPU has several
	DeviceL2 // the L2 that the whole GPU shares; it matters only against other GPUs and the host

	// WithinDevice holds the caches that can hide one workgroup's write from another on the same GPU.
	WithinDevice = ScalarCache | FirstLevel | GL1 | DieL2
)

// Scope is the widest scope that an instruction's policy bits stand for. Where two scopes compile to
// the same bits, it is the wider.
type Scope uint8

// The scopes, narrowest first.
const (
	Wave Scope = iota
	Workgroup
	Agent
	System
)

func (s Scope) String() string { return [...]string{"wave", "workgroup", "agent", "system"}[s] }

// Access is the meaning of one instruction. It is zero for one that has nothing to do with memory.
type Access struct {
	// Hits are the caches that may answer a load or an atomic with an old copy.
	Hits Caches
	// Stays are the caches in which a store or an atomic may stay dirty.
	Stays       Caches
	Invalidates Caches
	WritesBack  Caches
	Scope       Scope
	Stated      Scope // what the bits say, where an atomic is performed further out than that
	Nontemporal bool

	// Counter follows the instruction. The LDS lanes of a flat one are on LDSCounter instead.
	Counter Counter
	// Unordered is set if only a wait for 0 covers the instruction.
	Unordered bool
	// ReportsEarly is set for a flat access before gfx10, which leaves the counter that it does not need at once.
	// No partial wait can count on it, and only a wait for 0 covers it.
	ReportsEarly bool
	// Waits is what a wait instruction waits for.
	Waits Waits

	// splitMisses and splitInvalidates take effect only under tgsplit.
	splitMisses, splitInvalidates Caches
}

// Of returns the meaning of an instruction in a kernel without tgsplit.
func Of(t *target.Target, in *isa.Inst) Access {
	switch op := in.Op; {
	case op.Class == isa.Wait:
		return Access{Waits: waitsOf(t, in)}
	case op.Class == isa.Cache:
		return maintenance(t, in)
	case op.Class == isa.Message:
		return Access{Counter: scalarCounter(t), Unordered: true}
	case op.Class == isa.Permute, op.IsAccess() && op.Space == isa.LDS:
		return Access{Counter: LDSCounter, Scope: Workgroup}
	case !op.IsAccess():
		return Access{}
	case op.Unit == isa.ScalarMemory:
		return scalarAccess(t, in)
	}
	return vectorAccess(t, in)
}

// PlainScope returns the scope that an instruction would have with no policy bits.
func PlainScope(t *target.Target, in isa.Inst) Scope {
	in.Policy = isa.Policy{}
	return Of(t, &in).Scope
}

// UnderTgSplit returns the meaning in a kernel whose workgroups may span CUs.
func (a Access) UnderTgSplit() Access {
	a.Hits &^= a.splitMisses
	a.Invalidates |= a.splitInvalidates
	a.ReportsEarly = false // there is no LDS
	return a
}

// present returns the caches that a target has.
func present(t *target.Target) Caches {
	caches := ScalarCache | FirstLevel | DeviceL2
	if t.HasGL1() {
		caches |= GL1
	}
	if t.HasSeveralL2s() {
		caches |= DieL2
	}
	return caches
}
