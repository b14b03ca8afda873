package model

import (
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

var lastStampBlock atomic.Uint64

// Fork returns a state equal to s that can be changed apart from it. Changing s afterwards spoils the fork.
func (st *Stepper) Fork(s *State) *State {
	fork := st.spare.states.take()
	groups, l2s := append(fork.Workgroups[:0], s.Workgroups...), append(fork.L2s[:0], s.L2s...)
	*fork = *s
	fork.stamp, fork.Workgroups, fork.L2s = st.newStamp(), groups, l2s
	return fork
}

// spareParts holds the memory of discarded states. Most steps of a search lead to a state that it has seen.
type spareParts struct {
	states spares[State]
	groups spares[Group]
	waves  spares[Wavefront]
}

type spares[T any] []*T

// maxSpares keeps a worker that discards more than it forks from hoarding.
const maxSpares = 1024

func (s *spares[T]) take() *T {
	if len(*s) == 0 {
		return new(T)
	}
	part := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return part
}

func (s *spares[T]) put(part *T) {
	if len(*s) < maxSpares {
		*s = append(*s, part)
	}
}

// Discard lets the memory of a state be used again. Nothing may have been forked from it.
func (st *Stepper) Discard(s *State) {
	for _, g := range s.Workgroups {
		if g.stamp != s.stamp {
			continue
		}
		for _, w := range g.Waves {
			if w.Registers != nil && w.registersStamp == s.stamp {
				w.Registers.Release()
			}
			if w.stamp == s.stamp {
				st.spare.waves.put(w)
			}
		}
		st.spare.groups.put(g)
	}
	st.Leave(s)
}

// Leave is Discard for a state whose forks live on.
func (st *Stepper) Leave(s *State) { st.spare.states.put(s) }

func (st *Stepper) newStamp() uint64 {
	const blockSize = 1 << 24
	if st.lastStamp%blockSize == 0 {
		st.lastStamp = lastStampBlock.Add(1) * blockSize
	}
	st.lastStamp++
	return st.lastStamp
}

// inPlace reports whether the state works on the allocations' own bytes.
func (s *State) inPlace() bool { return s.stamp == s.flatStamp }

func (s *State) ownMemory() memory.Contents {
	if s.memoryStamp != s.stamp {
		s.memory, s.memoryStamp = s.memory.Fork(), s.stamp
	}
	return s.memory
}

// OwnGroup makes a group writable.
func (st *Stepper) OwnGroup(index int) *Group {
	s := st.state
	g := s.Workgroups[index]
	if g.stamp != s.stamp {
		clone := st.spare.groups.take()
		waves := append(clone.Waves[:0], g.Waves...)
		held := CachedLines{append(clone.Copies[:0], g.Copies...), append(clone.Dirty[:0], g.Dirty...)}
		*clone = *g
		clone.stamp, clone.Waves, clone.CachedLines = s.stamp, waves, held
		g, s.Workgroups[index] = clone, clone
	}
	g.hash = 0
	return g
}

// OwnL2 makes the L2 of a GPU writable.
func (s *State) OwnL2(device int) *CachedLines {
	if s.L2s[device].stamp != s.stamp {
		s.L2s[device] = &DeviceL2{s.L2s[device].clone(), s.stamp}
	}
	return &s.L2s[device].CachedLines
}

// ownStream makes a stream writable until the next call.
func (s *State) ownStream(id int) *Stream {
	s.Work = slices.Clone(s.Work)
	return s.stream(id)
}

func (s *State) stream(id int) *Stream {
	return &s.Work[slices.IndexFunc(s.Work, func(c Stream) bool { return c.ID == id })]
}

// ownWave makes a wave of a writable group writable, but for its registers.
func (st *Stepper) ownWave(g *Group, index int) *Wavefront {
	w := g.Waves[index]
	if w.stamp != g.stamp {
		clone := st.spare.waves.take()
		flights, queue := append(clone.flights[:0], w.flights...), append(clone.Queue[:0], w.Queue...)
		*clone = *w
		clone.stamp, clone.flights, clone.Queue = g.stamp, flights, queue
		w, g.Waves[index] = clone, clone
	}
	w.hash = 0
	return w
}

// OwnRegisters makes the registers of a writable wave writable.
func (w *Wavefront) OwnRegisters() *wave.Wave {
	if w.registersStamp != w.stamp {
		w.Registers, w.registersStamp = w.Registers.Clone(), w.stamp
	}
	w.registersHash = 0
	return w.Registers
}

func (g *Group) ownLDS() []byte {
	if g.ldsStamp != g.stamp {
		g.LDS, g.ldsStamp = slices.Clone(g.LDS), g.stamp
	}
	g.ldsHash = 0
	return g.LDS
}
