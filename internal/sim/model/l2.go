package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// cause is the instruction behind a write-back. One that an L2 does by itself has none.
type cause struct {
	actor Actor
	*Transfer
}

func deviceKey(line uint64) CopyKey { return CopyKey{line, access.DeviceL2, AnyWave} }

// deviceView is a line as a GPU's L2 sees it, starting from an old copy or, if that is nil, from memory.
func (st *Stepper) deviceView(s *State, device int, addr uint64, old *Line) (contents Line) {
	if old == nil {
		old = st.readLine(s, addr)
	}
	if contents = *old; st.Peers {
		s.L2s[device].overlayDirty(addr, &contents)
	}
	return contents
}

// readLine returns what memory holds, in scratch space that the next call reuses.
func (st *Stepper) readLine(s *State, addr uint64) *Line {
	s.memory.Read(addr, st.scratchRead[:st.LineBytes])
	return &st.scratchRead
}

// view is like deviceView, with what the workgroup's own die holds dirty.
func (st *Stepper) view(s *State, g *Group, addr uint64, old *Line) Line {
	contents := st.deviceView(s, g.Kernel.Device, addr, old)
	g.overlayDirty(addr, &contents)
	return contents
}

// heldView is the line that a workgroup's caches would get if its L2 evicted nothing.
func (st *Stepper) heldView(g *Group, addr uint64) Line {
	var old *Line
	if st.Peers {
		if versions := st.state.L2s[g.Kernel.Device].versions(deviceKey(addr)); len(versions) > 0 {
			old = versions[0]
		}
	}
	return st.view(st.state, g, addr, old)
}

// writeToDie keeps a store dirty in its workgroup's own L2 (rule 7).
func (st *Stepper) writeToDie(g *Group, d Write) {
	st.leaveOldLine(d, g)
	if isFull(len(g.Dirty), st.limits.DirtyLines) {
		st.writeBackDie(g, 0, allWrites, nil)
	}
	if g.holdDirty(d, st.KeepsWritesApart()) {
		st.state.activity.Local++
	}
}

// writeToDevice passes bytes to a GPU's L2. It returns DeviceL2 if they stay dirty there.
func (st *Stepper) writeToDevice(device int, d Write, mayStay bool) (stays access.Caches) {
	s := st.state
	st.leaveOldLine(d, nil)
	if !st.Peers {
		st.writeMemory(d)
		return 0
	}
	if isFull(len(s.L2s[device].Dirty), st.limits.DirtyLines) {
		st.writeBackDevice(device, 0, allWrites, nil)
	}
	l2 := s.OwnL2(device)
	restates := st.restates(l2, d)
	st.patch(l2, deviceKey(d.Addr), d.Contents, d.Bytes)
	if mayStay && st.Mapping(d.Addr, device).HoldsWrites() {
		if l2.holdDirty(d, st.KeepsWritesApart()) && !restates {
			s.activity.Global++
		}
		return access.DeviceL2
	}
	l2.removeDirty(d.Addr, d.Bytes)
	st.writeMemory(d)
	return 0
}

// restates reports whether a write changes nothing that a wave could read, as a failed try for a lock does.
func (st *Stepper) restates(l2 *CachedLines, d Write) bool {
	differs := func(line *Line) bool { return !line.equal(d.Contents, d.Bytes) }
	return l2.findDirty(d.Addr) < 0 && !differs(st.readLine(st.state, d.Addr)) &&
		!slices.ContainsFunc(l2.versions(deviceKey(d.Addr)), differs)
}

func (st *Stepper) writeMemory(d Write) {
	s := st.state
	if contents := st.readLine(s, d.Addr); !contents.equal(d.Contents, d.Bytes) {
		contents.patch(d.Contents, d.Bytes)
		s.ownMemory().Write(d.Addr, contents[:st.LineBytes])
		s.activity.Global++
	}
}

func (st *Stepper) hasDirty(g *Group, levels access.Caches) bool {
	return levels&access.DieL2 != 0 && len(g.Dirty) > 0 ||
		levels&access.DeviceL2 != 0 && len(st.state.L2s[g.Kernel.Device].Dirty) > 0
}

// writeBack empties some L2s of their dirty bytes (rule 7).
func (st *Stepper) writeBack(g *Group, levels access.Caches, by *cause) {
	for st.hasDirty(g, levels&access.DieL2) {
		st.writeBackDie(g, 0, allWrites, by)
	}
	for st.hasDirty(g, levels&access.DeviceL2) {
		st.writeBackDevice(g.Kernel.Device, 0, allWrites, by)
	}
}

func (st *Stepper) writeBackDie(g *Group, index, writes int, by *cause) {
	d := g.Dirty[index].first(writes)
	stays := st.writeToDevice(g.Kernel.Device, d, true)
	g.clean(index, writes)
	st.emitWriteBack(ActorOf(g, nil), d, access.DieL2, stays, by)
}

func (st *Stepper) writeBackDevice(device, index, writes int, by *cause) {
	d := st.state.L2s[device].Dirty[index].first(writes)
	st.leaveOldLine(d, nil)
	l2 := st.state.OwnL2(device)
	l2.clean(index, writes)
	st.patch(l2, deviceKey(d.Addr), d.Contents, d.Bytes)
	st.writeMemory(d)
	st.emitWriteBack(Actor{Device: device, Group: NoGroup}, d, access.DeviceL2, 0, by)
}

// Refresh writes back every dirty line and empties every cache: all that evictions could do for a waiting wave.
func (st *Stepper) Refresh(s *State) {
	st.state = s
	for index := range s.Workgroups {
		st.writeBack(st.OwnGroup(index), access.DieL2, nil)
	}
	for device := range s.L2s {
		for len(s.L2s[device].Dirty) > 0 {
			st.writeBackDevice(device, 0, allWrites, nil)
		}
	}
	for device := range s.L2s {
		s.OwnL2(device).Copies = nil
	}
	for _, g := range s.Workgroups {
		g.Copies = nil
	}
	st.conclude()
}

// EvictDie writes back all that the L2 of the workgroup at an index holds dirty. A policy may call it within a step.
func (st *Stepper) EvictDie(group int) { st.writeBack(st.OwnGroup(group), access.DieL2, nil) }

func isFull(count, limit int) bool { return limit != 0 && count >= limit }
