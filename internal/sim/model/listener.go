package model

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Listener is told of every access, wait, barrier and cache action, whether or not it is deferred. It may change
// the notes of the workgroup and the wave that it is given, and must copy what else it keeps.
// Stepper.Observe tells of fewer, with the bytes that they moved.
type Listener interface {
	OnStart(g *Group)
	// OnIssue comes before any part of a memory instruction but its scratch lanes takes effect. within holds all its
	// global lanes, or is nil if no one allocation does.
	OnIssue(g *Group, w *Wavefront, t *Transfer, within *memory.Allocation)
	// OnQueue tells of a request that will take effect in a later step, and OnPerform follows that step's effect.
	OnQueue(g *Group, w *Wavefront, t *Transfer)
	OnPerform(g *Group, w *Wavefront, t *Transfer)
	// OnCount tells of an instruction that takes a place on a counter, and is neither an access nor a cache action.
	OnCount(g *Group, w *Wavefront, in *wave.Instr)
	// OnWait comes when all that a wait covers has taken effect.
	OnWait(g *Group, w *Wavefront, in *wave.Instr)
	// OnCache tells that an invalidate has acted, or that a write-back has been issued.
	OnCache(g *Group, w *Wavefront, in *wave.Instr, a *access.Access)
	// A wave arrives at a barrier, which opens once all have, and then passes it. A wave that is alone only passes.
	OnArrive(g *Group, w *Wavefront)
	OnOpen(g *Group)
	OnPass(g *Group, w *Wavefront)
	// OnEnd comes while the wave still has its registers and its counters.
	OnEnd(g *Group, w *Wavefront)
}

// NoListener ignores everything. A listener embeds it for what it has no use for.
type NoListener struct{}

//revive:disable:exported Listener documents the methods.

func (NoListener) OnStart(*Group)                                            {}
func (NoListener) OnIssue(*Group, *Wavefront, *Transfer, *memory.Allocation) {}
func (NoListener) OnQueue(*Group, *Wavefront, *Transfer)                     {}
func (NoListener) OnPerform(*Group, *Wavefront, *Transfer)                   {}
func (NoListener) OnCount(*Group, *Wavefront, *wave.Instr)                   {}
func (NoListener) OnWait(*Group, *Wavefront, *wave.Instr)                    {}
func (NoListener) OnCache(*Group, *Wavefront, *wave.Instr, *access.Access)   {}
func (NoListener) OnArrive(*Group, *Wavefront)                               {}
func (NoListener) OnOpen(*Group)                                             {}
func (NoListener) OnPass(*Group, *Wavefront)                                 {}
func (NoListener) OnEnd(*Group, *Wavefront)                                  {}

//revive:enable:exported

// Listen adds a listener, which is told after the policy. Trials tell it nothing.
func (st *Stepper) Listen(l Listener) { st.listeners = append(st.listeners, l) }
