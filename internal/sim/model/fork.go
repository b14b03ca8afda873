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
	groups, l2s := append(fork.groups[:0], s.groups...), append(fork.l2s[:0], s.l2s...)
	*fork = *s
	fork.stamp, fork.groups, fork.l2s = st.newStamp(), groups, l2s
	return fork
}

// spareParts holds the memory of discarded states. Most steps of a search lead to a state that it has seen.
type spareParts struct {
	states spares[State]
	groups spares[group]
	waves  spares[wavefront]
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
	for _, g := range s.groups {
		if g.stamp != s.stamp {
			continue
		}
		for _, w := range g.waves {
			if w.registers != nil && w.registersStamp == s.stamp {
				w.registers.Release()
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

func (s *State) ownMemory() memory.Contents {
	if s.memoryStamp != s.stamp {
		s.memory, s.memoryStamp = s.memory.Fork(), s.stamp
	}
	return s.memory
}

// ownGroup makes a group writable.
func (st *Stepper) ownGroup(index int) *group {
	s := st.state
	g := s.groups[index]
	if g.stamp != s.stamp {
		clone := st.spare.groups.take()
		waves := append(clone.waves[:0], g.waves...)
		held := caches{append(clone.copies[:0], g.copies...), append(clone.dirty[:0], g.dirty...)}
		*clone = *g
		clone.stamp, clone.waves, clone.caches = s.stamp, waves, held
		g, s.groups[index] = clone, clone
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
func (st *Stepper) ownWave(g *group, index int) *wavefront {
	w := g.waves[index]
	if w.stamp != g.stamp {
		clone := st.spare.waves.take()
		flights, queue := append(clone.flights[:0], w.flights...), append(clone.queue[:0], w.queue...)
		*clone = *w
		clone.stamp, clone.flights, clone.queue, clone.issued = g.stamp, flights, queue, nil
		w, g.waves[index] = clone, clone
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
