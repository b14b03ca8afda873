package model

import (
	"iter"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Standing is where a wave that has not ended stands.
type Standing struct {
	Actor     Actor
	Instr     *wave.Instr // the next
	Exec      uint64
	AllLanes  uint64 // those that the wave began with
	AtBarrier bool
}

// Standings describes the waves that have not ended, and counts the workgroups that have not started.
func (s *State) Standings() (waves []Standing, unstarted int) {
	for _, g := range s.Workgroups {
		for _, w := range g.Waves {
			if w.Registers != nil {
				in := w.Registers.Next()
				waves = append(waves, Standing{ActorOf(g, w), in, w.Registers.Exec(), g.Kernel.lanesOf(w.Index), WaitsAtBarrier(g, w, in)})
			}
		}
	}
	for _, c := range s.Work {
		if k := c.Kernel(); k != nil {
			unstarted += k.Groups - c.Started
		}
	}
	return waves, unstarted
}

func (k *Kernel) lanesOf(wave int) uint64 {
	size := k.Kernel.WaveSize()
	return 1<<min(size, int(k.Block[0]*k.Block[1]*k.Block[2])-wave*size) - 1
}

// Awaits returns the host's operations that are under way and wait for a value.
func (s *State) Awaits() (operations []*plan.Operation) {
	for _, c := range s.Work {
		if op := c.Operations[0]; op.Await != nil {
			operations = append(operations, op.Operation)
		}
	}
	return operations
}

// Copy is what one cache holds of a line.
type Copy struct {
	Holder   Actor
	Level    access.Caches
	Contents *Line
	Bytes    Bytes
	Dirty    bool
}

// Copies returns what the caches hold of a line if they have evicted nothing.
func (m *Machine) Copies(s *State, line uint64) (copies []Copy) {
	add := func(holder Actor, c *CachedLines, dirtyLevel access.Caches) {
		for _, held := range c.Copies {
			if holder.Wave = held.Wave; m.LineOf(held.Addr) == line {
				copies = append(copies, Copy{holder, held.Level, held.versions[0], m.loadedBytes(held.CopyKey, held.Line), false})
			}
		}
		if i := c.findDirty(line); i >= 0 {
			holder.Wave = NoWave
			copies = append(copies, Copy{holder, dirtyLevel, c.Dirty[i].Contents, c.Dirty[i].Bytes, true})
		}
	}
	for _, g := range s.Workgroups {
		add(ActorOf(g, nil), &g.CachedLines, access.DieL2)
	}
	for device, l2 := range s.L2s {
		add(Actor{Device: device, Group: NoGroup}, &l2.CachedLines, access.DeviceL2)
	}
	return copies
}

// Uncached returns a line as a workgroup's loads find it if they pass every cache that can go stale.
func (st *Stepper) Uncached(s *State, g *Group, line uint64) Line { return st.view(s, g, line, nil) }

// UncoveredLoads yields, oldest first, the instructions whose registers the wave must not touch yet, with their counters.
func (w *Wavefront) UncoveredLoads() iter.Seq2[*wave.Instr, access.Counter] {
	return func(yield func(*wave.Instr, access.Counter) bool) {
		for i := range w.flights {
			if f := &w.flights[i]; f.loadsRegisters() && !yield(f.instr, f.counter) {
				return
			}
		}
	}
}

// StaleBytes returns the bytes for which a cache may answer a load with something else than its L2 holds, and the
// nearest such cache.
func (st *Stepper) StaleBytes(s *State, g *Group, wave int, t *Transfer) (Bytes, access.Caches) {
	for _, c := range st.listChoices(s, g, wave, t) {
		if c.stale {
			return t.Bytes.Differing(&c.contents, new(st.view(s, g, st.LineOf(t.Addr), nil))), c.level
		}
	}
	return Bytes{}, 0
}
