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
	case len(c.operations) == 0:
		s.streams = slices.DeleteFunc(s.streams, func(c stream) bool { return c.id == id })
		if s.Ended() {
			st.checkExpectations()
		}
	case c.kernel() == nil:
		st.beginHostOperation(c)
	default:
		st.beginDispatch(c)
	}
}

func (st *Stepper) beginDispatch(c *stream) {
	k := c.kernel()
	if st.peers {
		st.state.ownL2(k.Device).invalidate(access.DeviceL2, anyWave)
	}
	switch {
	case st.inPlace != nil:
		// retire fills the slots.
	case k.resident < k.groups:
		c.idle = &caches{}
		for id := range k.groups {
			c.waiting = append(c.waiting, int32(id))
		}
	default:
		// A workgroup that starts at once can still be late, since all its requests can.
		for id := range k.groups {
			st.startGroup(k.stream, id)
		}
	}
}

func (st *Stepper) endOperation(id int) {
	c := st.state.ownStream(id)
	*c = stream{id: id, operations: c.operations[1:]}
	st.beginOperation(id)
}

func (st *Stepper) startGroup(streamID, id int) {
	s := st.state
	c := s.ownStream(streamID)
	k := c.kernel()
	c.started++
	s.activity.Global++
	g := &group{kernel: k, id: id, alive: k.waves, stamp: s.stamp, ldsStamp: s.stamp}
	g.lds = bytes.Repeat([]byte{LDSJunk}, roundUp(k.LDSBytes, ldsGranule))
	if c.idle != nil {
		g.caches = c.idle.forGroup(k)
		c.waiting = slices.DeleteFunc(slices.Clone(c.waiting), func(other int32) bool { return int(other) == id })
		if len(c.waiting) == 0 {
			c.idle = nil
		}
		st.emit(g, nil, Event{Kind: Started})
	}
	width, height := int(k.Grid[0]), int(k.Grid[1])
	start := wave.Start{
		Kernel: k.Kernel, Kernarg: k.Kernarg, Packet: k.Packet, Queue: k.Queue, Arguments: k.Arguments,
		Group: [3]uint32{uint32(id % width), uint32(id / width % height), uint32(id / width / height)},
		Size:  k.Block, ScratchBytes: k.ScratchBytes,
	}
	for start.Index = range k.waves {
		registers := wave.New(k.program, &start)
		g.waves = append(g.waves, &wavefront{registers: registers, index: start.Index, stamp: s.stamp, registersStamp: s.stamp})
	}
	s.groups = append(s.groups, g)
	st.runWaves(g)
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (s *State) hasFreeSlot(k *kernel) bool {
	occupied := 0
	for _, g := range s.groups {
		if g.kernel == k && g.alive > 0 {
			occupied++
		}
	}
	return occupied < k.resident
}

// drained reports whether a dispatch has nothing left but dirty bytes.
func (s *State) drained(k *kernel) bool {
	return !slices.ContainsFunc(s.groups, func(g *group) bool { return g.kernel == k && !g.drained() }) &&
		s.stream(k.stream).started == k.groups
}

// isEnding reports whether a dispatch on a GPU has nothing left but dirty bytes.
func (s *State) isEnding(device int) bool {
	return slices.ContainsFunc(s.streams, func(c stream) bool {
		return c.kernel() != nil && c.kernel().Device == device && s.drained(c.kernel())
	})
}

// retire removes what has finished, and reports whether that let anything begin.
func (st *Stepper) retire() (began bool) {
	s := st.state
	for {
		s.groups = slices.DeleteFunc(s.groups, func(g *group) bool { return g.drained() && len(g.dirty) == 0 })
		if filled := st.inPlace != nil && st.fillSlot(); !filled && !st.endAnOperation() {
			return began
		}
		began = true
	}
}

func (st *Stepper) endAnOperation() bool {
	s := st.state
	for _, c := range s.streams {
		k := c.kernel()
		if k == nil && len(c.units) == 0 || k != nil && s.drained(k) && st.writeBackAtEnd(k) {
			st.endOperation(c.id)
			return true
		}
	}
	return false
}

// writeBackAtEnd reports whether a drained dispatch has no dirty bytes left. It writes them back itself
// if their order cannot matter; otherwise each line takes a step.
func (st *Stepper) writeBackAtEnd(k *kernel) bool {
	s := st.state
	if st.inPlace != nil || len(s.streams) == 1 && !s.hasRivalDirtyBytes() {
		for index, g := range s.groups {
			if g.kernel == k {
				st.writeBack(st.ownGroup(index), access.DieL2, nil)
			}
		}
		s.groups = slices.DeleteFunc(s.groups, func(g *group) bool { return g.kernel == k })
		for st.peers && len(s.l2s[k.Device].dirty) > 0 {
			st.writeBackDevice(k.Device, 0, allWrites, nil)
		}
	}
	return !slices.ContainsFunc(s.groups, func(g *group) bool { return g.kernel == k }) &&
		(!st.peers || len(s.l2s[k.Device].dirty) == 0)
}

// hasRivalDirtyBytes reports whether two dies hold the same byte dirty.
func (s *State) hasRivalDirtyBytes() bool {
	held := map[uint64]Bytes{}
	for _, g := range s.groups {
		for _, d := range g.dirty {
			if held[d.addr].Overlaps(d.bytes) {
				return true
			}
			held[d.addr] = held[d.addr].or(d.bytes)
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
