package model

import (
	"bytes"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// LDSJunk is what LDS holds before it is written. Zero would hide a missing initialisation.
const LDSJunk = 0xcd

// beginOperation begins the first operation of a stream, or removes the stream if it has none.
func (st *Stepper) beginOperation(id int) {
	s := st.state
	s.activity.Global++
	c := s.ownStream(id)
	switch {
	case len(c.Operations) == 0:
		s.Work = slices.DeleteFunc(s.Work, func(c Stream) bool { return c.ID == id })
		if s.Ended() {
			st.checkExpectations()
		}
	case c.Kernel() == nil:
		st.beginHostOperation(c)
	default:
		st.beginDispatch(c)
	}
}

// beginDispatch empties the GPU's caches (rule 11), and lets workgroups start in any order (rule 10).
func (st *Stepper) beginDispatch(c *Stream) {
	k := c.Kernel()
	if st.Peers {
		st.state.OwnL2(k.Device).invalidate(access.DeviceL2, AnyWave)
	}
	switch {
	case st.limits.StartsInOrder:
		// retire fills the slots.
	case k.Slots < k.Groups:
		c.idle = &CachedLines{}
		for id := range k.Groups {
			c.waiting = append(c.waiting, int32(id))
		}
	default:
		// A workgroup that starts at once can still be late, since all its requests can.
		for id := range k.Groups {
			st.startGroup(k.Stream, id)
		}
	}
}

func (st *Stepper) endOperation(id int) {
	c := st.state.ownStream(id)
	*c = Stream{ID: id, Operations: c.Operations[1:]}
	st.beginOperation(id)
}

func (st *Stepper) startGroup(streamID, id int) {
	s := st.state
	c := s.ownStream(streamID)
	k := c.Kernel()
	c.Started++
	s.activity.Global++
	g := &Group{Kernel: k, ID: id, Alive: k.GroupWaves, stamp: s.stamp, ldsStamp: s.stamp}
	g.LDS = bytes.Repeat([]byte{LDSJunk}, roundUp(k.LDSBytes, ldsGranule))
	if c.idle != nil {
		g.CachedLines = c.idle.forGroup(k)
		c.waiting = slices.DeleteFunc(slices.Clone(c.waiting), func(other int32) bool { return int(other) == id })
		if len(c.waiting) == 0 {
			c.idle = nil
		}
		st.emit(g, nil, Event{Kind: Started})
	}
	for index := range k.GroupWaves {
		g.Waves = append(g.Waves, &Wavefront{Registers: k.newWave(id, index), Index: index, stamp: s.stamp, registersStamp: s.stamp})
	}
	s.Workgroups = append(s.Workgroups, g)
	for _, l := range st.listeners {
		l.OnStart(g)
	}
	st.runWaves(g)
}

func (k *Kernel) newWave(group, index int) *wave.Wave {
	width, height := int(k.Grid[0]), int(k.Grid[1])
	return wave.New(k.program, &wave.Start{
		Kernel: k.Kernel, Kernarg: k.Kernarg, Packet: k.Packet, Queue: k.Queue, Arguments: k.Arguments,
		Group: [3]uint32{uint32(group % width), uint32(group / width % height), uint32(group / width / height)},
		Size:  k.Block, ScratchBytes: k.ScratchBytes, Index: index,
	})
}

func (st *Stepper) fillSlot() bool {
	id, ok := st.Policy.NextGroup(st.state)
	if ok {
		st.startGroup(id, st.state.stream(id).Started)
	}
	return ok
}

// HasWaitingGroups reports whether any workgroup has yet to get a slot.
func (s *State) HasWaitingGroups() bool {
	return slices.ContainsFunc(s.Work, func(c Stream) bool { return len(c.waiting) > 0 })
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (s *State) hasFreeSlot(k *Kernel) bool {
	occupied := 0
	for _, g := range s.Workgroups {
		if g.Kernel == k && g.Alive > 0 {
			occupied++
		}
	}
	return occupied < k.Slots
}

// drained reports whether a dispatch has nothing left but dirty bytes.
func (s *State) drained(k *Kernel) bool {
	return !slices.ContainsFunc(s.Workgroups, func(g *Group) bool { return g.Kernel == k && !g.Drained() }) &&
		s.stream(k.Stream).Started == k.Groups
}

// isEnding reports whether a dispatch on a GPU has nothing left but dirty bytes.
func (s *State) isEnding(device int) bool {
	return slices.ContainsFunc(s.Work, func(c Stream) bool {
		return c.Kernel() != nil && c.Kernel().Device == device && s.drained(c.Kernel())
	})
}

// retire removes what has finished, and reports whether that let anything begin.
func (st *Stepper) retire() (began bool) {
	s := st.state
	for {
		s.Workgroups = slices.DeleteFunc(s.Workgroups, func(g *Group) bool { return g.Drained() && len(g.Dirty) == 0 })
		if filled := st.limits.StartsInOrder && st.fillSlot(); !filled && !st.endAnOperation() {
			return began
		}
		began = true
	}
}

func (st *Stepper) endAnOperation() bool {
	s := st.state
	for _, c := range s.Work {
		k := c.Kernel()
		if k == nil && len(c.units) == 0 || k != nil && s.drained(k) && st.writeBackAtEnd(k) {
			st.endOperation(c.ID)
			return true
		}
	}
	return false
}

// writeBackAtEnd reports whether a drained dispatch has no dirty bytes left (rule 11). It writes them back itself
// if their order cannot matter; otherwise each line takes a step.
func (st *Stepper) writeBackAtEnd(k *Kernel) bool {
	s := st.state
	if st.limits.FlushesAtOnce || len(s.Work) == 1 && !s.hasRivalDirtyBytes() {
		for index, g := range s.Workgroups {
			if g.Kernel == k {
				st.writeBack(st.OwnGroup(index), access.DieL2, nil)
			}
		}
		s.Workgroups = slices.DeleteFunc(s.Workgroups, func(g *Group) bool { return g.Kernel == k })
		for st.Peers && len(s.L2s[k.Device].Dirty) > 0 {
			st.writeBackDevice(k.Device, 0, allWrites, nil)
		}
	}
	return !slices.ContainsFunc(s.Workgroups, func(g *Group) bool { return g.Kernel == k }) &&
		(!st.Peers || len(s.L2s[k.Device].Dirty) == 0)
}

// hasRivalDirtyBytes reports whether two dies hold the same byte dirty.
func (s *State) hasRivalDirtyBytes() bool {
	held := map[uint64]Bytes{}
	for _, g := range s.Workgroups {
		for _, d := range g.Dirty {
			if held[d.Addr].Overlaps(d.Bytes) {
				return true
			}
			held[d.Addr] = held[d.Addr].Or(d.Bytes)
		}
	}
	return false
}

func (st *Stepper) checkExpectations() {
	s := st.state
	for i, e := range st.expected {
		actual := make([]byte, len(e.Bytes))
		if s.memory.Read(e.Addr, actual); s.Fault == nil && !bytes.Equal(actual, e.Bytes) {
			s.Fault = &Fault{Kind: finding.Assertion, Expectation: &st.expected[i]}
		}
	}
}
