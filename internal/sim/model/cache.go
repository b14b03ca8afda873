package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

const scalarLineBytes = 64

// AnyWave is the wave of a copy that the whole workgroup shares.
const AnyWave = -1

// readOnlyLevels are the caches of a workgroup that can go stale, nearest first.
var readOnlyLevels = [...]access.Caches{access.ScalarCache, access.FirstLevel, access.GL1}

// CachedLines is what the caches of one workgroup, or the L2 of one GPU, hold of the lines whose requests are deferred.
type CachedLines struct {
	Copies []LineCopy
	Dirty  []DirtyLine
}

// CopyKey names one line of one cache.
type CopyKey struct {
	Addr  uint64
	Level access.Caches
	Wave  int
}

// LineCopy lists what a cache may hold of a line, oldest first. It holds the first unless it has evicted that,
// which spares the search a step for each eviction. The list and its lines never change.
type LineCopy struct {
	CopyKey
	Line     *LineUse
	versions []*Line
}

func (c *CachedLines) clone() CachedLines {
	return CachedLines{slices.Clone(c.Copies), slices.Clone(c.Dirty)}
}

// IsIn reports whether the line is in one of some caches of a wave.
func (k CopyKey) IsIn(levels access.Caches, wave int) bool {
	return k.Level&levels != 0 && (k.Wave == AnyWave || k.Wave == wave)
}

// firstCacheOf names a wave's first-level cache within its group.
func (g *Group) firstCacheOf(wave int) int {
	if g.Kernel.CachePerWave {
		return wave
	}
	return AnyWave
}

// keyOf names the copy at a level that an access of a wave to an address meets.
func (m *Machine) keyOf(g *Group, wave int, level access.Caches, addr uint64) CopyKey {
	switch level {
	case access.ScalarCache:
		return CopyKey{addr &^ (scalarLineBytes - 1), level, AnyWave}
	case access.FirstLevel:
		return CopyKey{m.LineOf(addr), level, g.firstCacheOf(wave)}
	}
	return CopyKey{m.LineOf(addr), level, AnyWave}
}

// loadedBytes returns the bytes of a copy that some load reads from a cache. No others tell versions apart.
func (m *Machine) loadedBytes(key CopyKey, line *LineUse) Bytes {
	if key.Level == access.ScalarCache {
		return line.Cached.And(m.BytesOf(key.Addr, key.Addr+scalarLineBytes))
	}
	return line.Cached
}

func (c *CachedLines) find(key CopyKey) int {
	return slices.IndexFunc(c.Copies, func(held LineCopy) bool { return held.CopyKey == key })
}

func (c *CachedLines) versions(key CopyKey) []*Line {
	if i := c.find(key); i >= 0 {
		return c.Copies[i].versions
	}
	return nil
}

// set replaces the versions of a copy, and removes it if there are none.
func (c *CachedLines) set(key CopyKey, line *LineUse, versions []*Line) {
	switch i := c.find(key); {
	case i >= 0 && len(versions) == 0:
		c.Copies = slices.Delete(c.Copies, i, i+1)
	case i >= 0:
		c.Copies[i].versions = versions
	case len(versions) > 0:
		c.Copies = append(c.Copies, LineCopy{key, line, versions})
	}
}

func (c *CachedLines) invalidate(levels access.Caches, wave int) (removed bool) {
	before := len(c.Copies)
	c.Copies = slices.DeleteFunc(c.Copies, func(held LineCopy) bool { return held.IsIn(levels, wave) })
	return len(c.Copies) < before
}

// patch writes bytes into every version of a copy.
func (m *Machine) patch(c *CachedLines, key CopyKey, from *Line, where Bytes) {
	i := c.find(key)
	if i < 0 {
		return
	}
	held := &c.Copies[i]
	versions := make([]*Line, len(held.versions))
	for v, old := range held.versions {
		versions[v] = new(*old)
		versions[v].patch(from, where)
	}
	loaded := m.loadedBytes(key, held.Line)
	held.versions = slices.CompactFunc(versions, func(a, b *Line) bool { return a.equal(b, loaded) })
}

// forGroup returns the caches of a workgroup that starts on a CU with these.
func (c *CachedLines) forGroup(k *Kernel) (own CachedLines) {
	for _, held := range c.Copies {
		if held.Level != access.FirstLevel || !k.CachePerWave {
			own.Copies = append(own.Copies, held)
			continue
		}
		for held.Wave = 0; held.Wave < k.GroupWaves; held.Wave++ {
			own.Copies = append(own.Copies, held)
		}
	}
	return own
}

func (st *Stepper) invalidate(g *Group, w *Wavefront, levels access.Caches) {
	if g.invalidate(levels, w.Index) {
		st.state.activity.Local++
	}
	if device := g.Kernel.Device; levels&access.DeviceL2 != 0 && len(st.state.L2s[device].Copies) > 0 {
		st.state.OwnL2(device).invalidate(levels, AnyWave)
		st.state.activity.Global++
	}
}

// choice is one result that a load can have.
type choice struct {
	contents Line
	level    access.Caches // the cache that answers; 0 for memory
	version  int
	digest   uint64
	stale    bool
}

// listChoices returns the distinct results of a load or an atomic (rules 5, 7 and 9). The first needs no eviction.
func (st *Stepper) listChoices(s *State, g *Group, wave int, t *Transfer) []choice {
	line := st.LineOf(t.Addr)
	current := st.view(s, g, line, nil)
	st.choices = st.choices[:0]
	offer := func(contents *Line, level access.Caches, version int) {
		digest := contents.hash(0, t.Bytes)
		for i := range st.choices {
			if st.choices[i].digest == digest {
				return
			}
		}
		st.choices = append(st.choices, choice{*contents, level, version, digest, !contents.equal(&current, t.Bytes)})
	}
	for _, level := range readOnlyLevels {
		if t.Access.Hits&level != 0 {
			for i, version := range g.versions(st.keyOf(g, wave, level, t.Addr)) {
				offer(version, level, i)
			}
		}
	}
	if t.Access.Hits&access.DeviceL2 != 0 {
		for i, version := range s.L2s[g.Kernel.Device].versions(deviceKey(line)) {
			seen := st.view(s, g, line, version)
			offer(&seen, access.DeviceL2, i)
		}
	}
	offer(&current, 0, 0)
	return st.choices
}

// readThrough updates the caches for a load or an atomic that has had a result (rules 5 and 6).
func (st *Stepper) readThrough(g *Group, wave int, t *Transfer, picked *choice) {
	for _, level := range readOnlyLevels {
		if onPath := level == access.GL1 || (level == access.ScalarCache) == (t.Path == ScalarPath); onPath {
			st.settleCopy(&g.CachedLines, st.keyOf(g, wave, level, t.Addr), t, picked)
		}
	}
	if key := deviceKey(st.LineOf(t.Addr)); st.Peers && st.state.L2s[g.Kernel.Device].find(key) >= 0 {
		st.settleCopy(st.state.OwnL2(g.Kernel.Device), key, t, picked)
	}
	if t.Access.Hits != 0 {
		st.fill(g, t)
	}
}

// settleCopy drops the versions that a load has shown a cache on its path not to hold.
func (st *Stepper) settleCopy(c *CachedLines, key CopyKey, t *Transfer, picked *choice) {
	versions := c.versions(key)
	before := len(versions)
	switch {
	case t.Access.Hits&key.Level == 0 || picked.level == 0:
		versions = nil
	case key.Level < picked.level:
		versions = []*Line{new(picked.contents)}
	case key.Level == picked.level:
		versions = versions[picked.version:]
	case key.Level != access.DeviceL2 || !picked.stale:
		// What a nearer cache holds came through this one, which cannot have kept anything older.
		same := slices.IndexFunc(versions, func(v *Line) bool { return v.equal(&picked.contents, t.Bytes) })
		if same >= 0 {
			versions = versions[same:]
		} else if !picked.stale {
			versions = nil
		}
	}
	if len(versions) < before && key.Level == access.DeviceL2 {
		st.state.activity.Global++
	} else if len(versions) < before {
		st.state.activity.Local++
	}
	c.set(key, t.Line, versions)
}

// writeThrough updates the caches for a store or an atomic (rules 5 and 7), and returns the L2 that keeps it dirty, if any.
func (st *Stepper) writeThrough(g *Group, wave int, t *Transfer, contents *Line) access.Caches {
	line := st.LineOf(t.Addr)
	written := Write{line, t.Line, t.Bytes, contents}
	stays := access.DieL2
	if t.Access.Stays&access.DieL2 != 0 {
		st.writeToDie(g, written)
	} else {
		stays = st.writeToDevice(g.Kernel.Device, written, t.Access.Stays&access.DeviceL2 != 0)
		g.removeDirty(line, t.Bytes)
	}
	st.patch(&g.CachedLines, st.keyOf(g, wave, access.FirstLevel, line), contents, t.Bytes)
	if t.IsAtomic() {
		g.set(st.keyOf(g, wave, access.FirstLevel, line), nil, nil)
	}
	g.set(st.keyOf(g, wave, access.GL1, line), nil, nil)
	return stays
}
