package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// offer is a line that caches may take, as their own L2 sees it now.
type offer struct {
	addr   uint64 // within the line; it picks the half that a scalar cache takes
	line   *LineUse
	levels access.Caches
	words  uint32 // a cache takes it only if it will be asked for one of these
	dryRun bool   // only record that a cache would have taken it
}

// fill leaves a line that a workgroup has loaded in every cache that the load might have met. That stands
// for every placement, since any two workgroups of a GPU may share a CU (rule 6).
func (st *Stepper) fill(loader *Group, t *Transfer) {
	if !t.Writes() && !st.Policy.MayGoStale(st.state, t.Line) {
		return
	}
	o := offer{addr: t.Addr, line: t.Line, levels: t.Access.Hits, words: ^uint32(0)}
	st.offerToDevice(loader.Kernel.Device, &o)
	if st.limits.CachedLines != 0 {
		// Caches of a limited size are not all offered it.
		st.offerToGroup(slices.Index(st.state.Workgroups, loader), &o)
	}
}

// leaveOldLine comes before a write. With warm caches, any cache may hold the line as it was. If only is set,
// no other workgroup can see the write yet.
func (st *Stepper) leaveOldLine(w Write, only *Group) {
	dryRun := !st.Model.WarmCaches
	if w.Line == nil || !w.Line.Cached.Overlaps(w.Bytes) || dryRun && st.Relied&ColdCaches != 0 {
		return
	}
	o := offer{line: w.Line, levels: w.Line.Levels, words: w.Bytes.Words(), dryRun: dryRun}
	if st.Model.ColdL2 {
		o.levels &^= access.DeviceL2
	}
	for o.addr = w.Addr; o.addr < w.Addr+st.LineBytes; o.addr += scalarLineBytes {
		if only != nil {
			st.offerToGroup(slices.Index(st.state.Workgroups, only), &o)
		}
		for device := 0; only == nil && device < st.devices; device++ {
			st.offerToDevice(device, &o)
		}
		o.levels &= access.ScalarCache
	}
}

func (st *Stepper) offerToDevice(device int, o *offer) {
	s := st.state
	if line := st.LineOf(o.addr); o.levels&access.DeviceL2 != 0 && st.Peers &&
		st.Mapping(line, device).GoesStale() && st.Policy.DeviceKeeps(s, device, o.line, o.words) {
		contents := st.deviceView(s, device, line, nil)
		if versions, grew := st.withVersion(s.L2s[device].versions(deviceKey(line)), &contents, o.line.Cached, o); grew {
			st.makeRoom(s.OwnL2(device))
			s.OwnL2(device).set(deviceKey(line), o.line, versions)
		}
	}
	if o.levels&access.WithinDevice == 0 {
		return
	}
	first, end := st.Policy.Takers(s)
	for index := first; index < end; index++ {
		if s.Workgroups[index].Kernel.Device == device {
			st.offerToGroup(index, o)
		}
	}
	for _, c := range s.Work {
		if c.idle != nil && c.Kernel().Device == device {
			st.offerToIdle(c.ID, o)
		}
	}
}

func (st *Stepper) offerToGroup(index int, o *offer) {
	s := st.state
	g := s.Workgroups[index]
	var contents *Line
	for _, level := range readOnlyLevels {
		if o.levels&level == 0 {
			continue
		}
		for wave := range g.Waves {
			key := st.keyOf(g, wave, level, o.addr)
			if st.Policy.Keeps(g, key, o.line, o.words) {
				if contents == nil {
					contents = new(st.heldView(g, st.LineOf(o.addr)))
				}
				if versions, grew := st.withVersion(g.versions(key), contents, st.loadedBytes(key, o.line), o); grew {
					g = st.OwnGroup(index)
					st.makeRoom(&g.CachedLines)
					g.set(key, o.line, versions)
				}
			}
			if key.Wave == AnyWave {
				break
			}
		}
	}
}

// offerToIdle serves the CUs on which a dispatch's remaining workgroups will start.
func (st *Stepper) offerToIdle(streamID int, o *offer) {
	c := st.state.ownStream(streamID)
	c.idle = new(c.idle.clone())
	standIn := &Group{Kernel: c.Kernel()}
	contents := new(st.heldView(standIn, st.LineOf(o.addr)))
	for _, level := range readOnlyLevels {
		if key := st.keyOf(standIn, AnyWave, level, o.addr); o.levels&level != 0 {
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
	if isFull(len(versions), st.limits.Versions) {
		st.Relied |= ShortHistory
		return slices.Concat(versions[:1], versions[2:], []*Line{contents}), true
	}
	return append(slices.Clip(versions), contents), true
}

// makeRoom evicts the oldest line from caches that are full.
func (st *Stepper) makeRoom(c *CachedLines) {
	if isFull(len(c.Copies), st.limits.CachedLines) {
		c.Copies = slices.Delete(c.Copies, 0, 1)
	}
}
