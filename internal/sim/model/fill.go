package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// offer is a line that caches may take, as their own L2 sees it now.
type offer struct {
	addr   uint64 // within the line; it picks the half that a scalar cache takes
	line   *sharedLine
	levels access.Caches
	words  uint32 // a cache takes it only if it will be asked for one of these
	dryRun bool   // only record that a cache would have taken it
}

// fill leaves a line that a workgroup has loaded in every cache that the load might have met. That stands
// for every placement, since any two workgroups of a GPU may share a CU.
func (st *Stepper) fill(loader *group, t *transfer) {
	if st.reduction.Forecast && !t.writes() && !st.state.willBeWritten(t.line) {
		return
	}
	o := offer{addr: t.addr, line: t.line, levels: t.access.Hits, words: ^uint32(0)}
	st.offerToDevice(loader.kernel.Device, &o)
	if st.inPlace != nil {
		st.offerToGroup(slices.Index(st.state.groups, loader), &o)
	}
}

// leaveOldLine comes before a write. With warm caches, any cache may hold the line as it was. If only is set,
// no other workgroup can see the write yet.
func (st *Stepper) leaveOldLine(w write, only *group) {
	dryRun := !st.Model.WarmCaches
	if !w.line.cached.Overlaps(w.bytes) || dryRun && st.Relied&ColdCaches != 0 {
		return
	}
	o := offer{line: w.line, levels: w.line.levels, words: w.bytes.words(), dryRun: dryRun}
	for o.addr = w.addr; o.addr < w.addr+st.lineBytes; o.addr += scalarLineBytes {
		if only != nil {
			st.offerToGroup(slices.Index(st.state.groups, only), &o)
		}
		for device := 0; only == nil && device < st.devices; device++ {
			st.offerToDevice(device, &o)
		}
		o.levels &= access.ScalarCache
	}
}

func (st *Stepper) offerToDevice(device int, o *offer) {
	s := st.state
	if line := st.LineOf(o.addr); o.levels&access.DeviceL2 != 0 && st.peers &&
		st.mapping(line, device).GoesStale() && st.deviceWillLoad(device, o.line, o.words) {
		contents := st.deviceView(s, device, line, nil)
		if versions, grew := st.withVersion(s.l2s[device].versions(deviceKey(line)), &contents, o.line.cached, o); grew {
			st.makeRoom(s.ownL2(device))
			s.ownL2(device).set(deviceKey(line), o.line, versions)
		}
	}
	if o.levels&access.WithinDevice == 0 {
		return
	}
	first, end := st.offeredGroups()
	for index := first; index < end; index++ {
		if s.groups[index].kernel.Device == device {
			st.offerToGroup(index, o)
		}
	}
	for _, c := range s.streams {
		if c.idle != nil && c.kernel().Device == device {
			st.offerToIdle(c.id, o)
		}
	}
}

func (st *Stepper) offerToGroup(index int, o *offer) {
	s := st.state
	g := s.groups[index]
	var contents *Line
	for _, level := range readOnlyLevels {
		if o.levels&level == 0 {
			continue
		}
		for wave := range g.waves {
			key := st.keyOf(g, wave, level, o.addr)
			if st.willLoad(g, key, o.line, o.words) {
				if contents == nil {
					contents = new(st.heldView(g, st.LineOf(o.addr)))
				}
				if versions, grew := st.withVersion(g.versions(key), contents, st.loadedBytes(key, o.line), o); grew {
					g = st.ownGroup(index)
					st.makeRoom(&g.caches)
					g.set(key, o.line, versions)
				}
			}
			if key.wave == anyWave {
				break
			}
		}
	}
}

// offerToIdle serves the CUs on which a dispatch's remaining workgroups will start.
func (st *Stepper) offerToIdle(streamID int, o *offer) {
	c := st.state.ownStream(streamID)
	c.idle = new(c.idle.clone())
	standIn := &group{kernel: c.kernel()}
	contents := new(st.heldView(standIn, st.LineOf(o.addr)))
	for _, level := range readOnlyLevels {
		if key := st.keyOf(standIn, anyWave, level, o.addr); o.levels&level != 0 {
			if versions, grew := st.withVersion(c.idle.versions(key), contents, st.loadedBytes(key, o.line), o); grew {
				c.idle.set(key, o.line, versions)
			}
		}
	}
}

// withVersion returns a list of versions that ends with contents, and whether that is a new list to keep.
func (st *Stepper) withVersion(versions []*Line, contents *Line, loaded Bytes, o *offer) ([]*Line, bool) {
	if loaded.Empty() || len(versions) > 0 && versions[len(versions)-1].equal(contents, loaded) {
		return nil, false
	}
	if o.dryRun {
		st.Relied |= ColdCaches
		return nil, false
	}
	if len(versions) == maxVersions && (st.inPlace != nil || !st.knowledge.fixed) || len(versions) == maxReplayedVersions {
		st.Relied |= ShortHistory
		return slices.Concat(versions[:1], versions[2:], []*Line{contents}), true
	}
	return append(slices.Clip(versions), contents), true
}

// willLoad reports whether a cache may yet be asked for some words of a line, before it is next emptied.
func (st *Stepper) willLoad(g *group, key copyKey, line *sharedLine, words uint32) bool {
	if !st.reduction.Forecast {
		return !g.drained() && line.loaders&loaderBit(g.kernel.stream, g.id) != 0
	}
	for _, w := range g.waves {
		if key.isIn(key.level, w.index) && w.willLoad(key.level, line)&words != 0 {
			return true
		}
	}
	return false
}

func (st *Stepper) deviceWillLoad(device int, line *sharedLine, words uint32) bool {
	s := st.state
	return !st.reduction.Forecast || s.hasWaitingGroups() || slices.ContainsFunc(s.groups, func(g *group) bool {
		return g.kernel.Device == device && st.willLoad(g, deviceKey(0), line, words)
	})
}

func (s *State) hasWaitingGroups() bool {
	return slices.ContainsFunc(s.streams, func(c stream) bool { return len(c.waiting) > 0 })
}

// willBeWritten reports whether a copy of a line, made now, could go stale.
func (s *State) willBeWritten(line *sharedLine) bool {
	if len(s.streams) > 1 || s.hasWaitingGroups() {
		return s.hasOuterWork() || s.groupsWillWrite(line)
	}
	return s.groupsWillWrite(line)
}

// hasOuterWork reports whether anything but the running workgroups is still to come.
func (s *State) hasOuterWork() bool {
	return slices.ContainsFunc(s.streams, func(c stream) bool {
		return c.kernel() == nil || len(c.operations) > 1 || len(c.waiting) > 0
	})
}

func (s *State) groupsWillWrite(line *sharedLine) bool {
	holdsDirty := func(c *caches) bool {
		return slices.ContainsFunc(c.dirty, func(d dirtyLine) bool { return d.line == line })
	}
	return slices.ContainsFunc(s.l2s, func(l2 *deviceL2) bool { return holdsDirty(&l2.caches) }) ||
		slices.ContainsFunc(s.groups, func(g *group) bool {
			return holdsDirty(&g.caches) || slices.ContainsFunc(g.waves, func(w *wavefront) bool { return w.willWrite(line) })
		})
}

// dropDeadCopies removes the lines that no load will find.
func (st *Stepper) dropDeadCopies() {
	s := st.state
	const anyWord = ^uint32(0)
	for _, g := range s.groups {
		if g.hash == 0 && g.stamp == s.stamp {
			g.copies = slices.DeleteFunc(g.copies, func(c lineCopy) bool { return !st.willLoad(g, c.copyKey, c.line, anyWord) })
		}
	}
	for device, l2 := range s.l2s {
		dead := func(c lineCopy) bool { return !st.deviceWillLoad(device, c.line, anyWord) }
		if slices.ContainsFunc(l2.copies, dead) {
			own := s.ownL2(device)
			own.copies = slices.DeleteFunc(own.copies, dead)
		}
	}
}
