package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// cause is the instruction behind a write-back. One that an L2 does by itself has none.
type cause struct {
	actor Actor
	*transfer
}

func deviceKey(line uint64) copyKey { return copyKey{line, access.DeviceL2, anyWave} }

// deviceView is a line as a GPU's L2 sees it, starting from an old copy or, if that is nil, from memory.
func (st *Stepper) deviceView(s *State, device int, addr uint64, old *Line) (contents Line) {
	if old == nil {
		old = st.readLine(s, addr)
	}
	if contents = *old; st.peers {
		s.l2s[device].overlayDirty(addr, &contents)
	}
	return contents
}

// readLine returns what memory holds, in scratch space that the next call reuses.
func (st *Stepper) readLine(s *State, addr uint64) *Line {
	s.memory.Read(addr, st.scratchRead[:st.lineBytes])
	return &st.scratchRead
}

// view is like deviceView, with what the workgroup's own die holds dirty.
func (st *Stepper) view(s *State, g *group, addr uint64, old *Line) Line {
	contents := st.deviceView(s, g.kernel.Device, addr, old)
	g.overlayDirty(addr, &contents)
	return contents
}

// heldView is the line that a workgroup's caches would get if its L2 evicted nothing.
func (st *Stepper) heldView(g *group, addr uint64) Line {
	var old *Line
	if st.peers {
		if versions := st.state.l2s[g.kernel.Device].versions(deviceKey(addr)); len(versions) > 0 {
			old = versions[0]
		}
	}
	return st.view(st.state, g, addr, old)
}

func (st *Stepper) writeToDie(g *group, d write) {
	st.leaveOldLine(d, g)
	if st.inPlace != nil && len(g.dirty) >= linesInPlace {
		st.writeBackDie(g, 0, allWrites, nil)
	}
	if g.holdDirty(d, st.keepsWritesApart()) {
		st.state.activity.Local++
	}
}

// writeToDevice passes bytes to a GPU's L2. It returns DeviceL2 if they stay dirty there.
func (st *Stepper) writeToDevice(device int, d write, mayStay bool) (stays access.Caches) {
	s := st.state
	st.leaveOldLine(d, nil)
	if !st.peers {
		st.writeMemory(d)
		return 0
	}
	if st.inPlace != nil && len(s.l2s[device].dirty) >= linesInPlace {
		st.writeBackDevice(device, 0, allWrites, nil)
	}
	l2 := s.ownL2(device)
	restates := st.restates(l2, d)
	st.patch(l2, deviceKey(d.addr), d.contents, d.bytes)
	if mayStay && st.mapping(d.addr, device).HoldsWrites() {
		if l2.holdDirty(d, st.keepsWritesApart()) && !restates {
			s.activity.Global++
		}
		return access.DeviceL2
	}
	l2.removeDirty(d.addr, d.bytes)
	st.writeMemory(d)
	return 0
}

// restates reports whether a write changes nothing that a wave could read, as a failed try for a lock does.
func (st *Stepper) restates(l2 *caches, d write) bool {
	differs := func(line *Line) bool { return !line.equal(d.contents, d.bytes) }
	return l2.findDirty(d.addr) < 0 && !differs(st.readLine(st.state, d.addr)) &&
		!slices.ContainsFunc(l2.versions(deviceKey(d.addr)), differs)
}

func (st *Stepper) writeMemory(d write) {
	s := st.state
	if contents := st.readLine(s, d.addr); !contents.equal(d.contents, d.bytes) {
		contents.patch(d.contents, d.bytes)
		s.ownMemory().Write(d.addr, contents[:st.lineBytes])
		s.activity.Global++
	}
}

func (st *Stepper) hasDirty(g *group, levels access.Caches) bool {
	return levels&access.DieL2 != 0 && len(g.dirty) > 0 ||
		levels&access.DeviceL2 != 0 && len(st.state.l2s[g.kernel.Device].dirty) > 0
}

func (st *Stepper) writeBack(g *group, levels access.Caches, by *cause) {
	for st.hasDirty(g, levels&access.DieL2) {
		st.writeBackDie(g, 0, allWrites, by)
	}
	for st.hasDirty(g, levels&access.DeviceL2) {
		st.writeBackDevice(g.kernel.Device, 0, allWrites, by)
	}
}

func (st *Stepper) writeBackDie(g *group, index, writes int, by *cause) {
	d := g.dirty[index].first(writes)
	stays := st.writeToDevice(g.kernel.Device, d, true)
	g.clean(index, writes)
	st.emitWriteBack(actorOf(g, nil), d, access.DieL2, stays, by)
}

func (st *Stepper) writeBackDevice(device, index, writes int, by *cause) {
	d := st.state.l2s[device].dirty[index].first(writes)
	st.leaveOldLine(d, nil)
	l2 := st.state.ownL2(device)
	l2.clean(index, writes)
	st.patch(l2, deviceKey(d.addr), d.contents, d.bytes)
	st.writeMemory(d)
	st.emitWriteBack(Actor{Device: device, Group: NoGroup}, d, access.DeviceL2, 0, by)
}

// Refresh writes back every dirty line and empties every cache: all that evictions could do for a waiting wave.
func (st *Stepper) Refresh(s *State) {
	st.state = s
	for index := range s.groups {
		st.writeBack(st.ownGroup(index), access.DieL2, nil)
	}
	for device := range s.l2s {
		for len(s.l2s[device].dirty) > 0 {
			st.writeBackDevice(device, 0, allWrites, nil)
		}
	}
	for device := range s.l2s {
		s.ownL2(device).copies = nil
	}
	for _, g := range s.groups {
		g.copies = nil
	}
	st.conclude()
}
