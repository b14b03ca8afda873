package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

const scalarLineBytes = 64

// maxVersions bounds the history of a line that is written again and again while a cache may hold it.
// A replay does not know which bytes are loaded, and so tells more versions apart.
const maxVersions, maxReplayedVersions = 16, 1024

// anyWave is the wave of a copy that the whole workgroup shares.
const anyWave = -1

// readOnlyLevels are the caches of a workgroup that can go stale, nearest first.
var readOnlyLevels = [...]access.Caches{access.ScalarCache, access.FirstLevel, access.GL1}

// caches is what the caches of one workgroup, or the L2 of one GPU, hold of the shared lines.
type caches struct {
	copies []lineCopy
	dirty  []dirtyLine
}

// copyKey names one line of one cache.
type copyKey struct {
	addr  uint64
	level access.Caches
	wave  int
}

// lineCopy lists what a cache may hold of a line, oldest first. It holds the first unless it has evicted that,
// which spares the search a step for each eviction. The list and its lines never change.
type lineCopy struct {
	copyKey
	line     *sharedLine
	versions []*Line
}

func (c *caches) clone() caches { return caches{slices.Clone(c.copies), slices.Clone(c.dirty)} }

func (k copyKey) isIn(levels access.Caches, wave int) bool {
	return k.level&levels != 0 && (k.wave == anyWave || k.wave == wave)
}

// firstCacheOf names a wave's first-level cache within its group.
func (g *group) firstCacheOf(wave int) int {
	if g.kernel.cachePerWave {
		return wave
	}
	return anyWave
}

// keyOf names the copy at a level that an access of a wave to an address meets.
func (m *Machine) keyOf(g *group, wave int, level access.Caches, addr uint64) copyKey {
	switch level {
	case access.ScalarCache:
		return copyKey{addr &^ (scalarLineBytes - 1), level, anyWave}
	case access.FirstLevel:
		return copyKey{m.LineOf(addr), level, g.firstCacheOf(wave)}
	}
	return copyKey{m.LineOf(addr), level, anyWave}
}

// loadedBytes returns the bytes of a copy that some load reads from a cache. No others tell versions apart.
func (m *Machine) loadedBytes(key copyKey, line *sharedLine) Bytes {
	if key.level == access.ScalarCache {
		return line.cached.And(m.BytesOf(key.addr, key.addr+scalarLineBytes))
	}
	return line.cached
}

func (c *caches) find(key copyKey) int {
	return slices.IndexFunc(c.copies, func(held lineCopy) bool { return held.copyKey == key })
}

func (c *caches) versions(key copyKey) []*Line {
	if i := c.find(key); i >= 0 {
		return c.copies[i].versions
	}
	return nil
}

// set replaces the versions of a copy, and removes it if there are none.
func (c *caches) set(key copyKey, line *sharedLine, versions []*Line) {
	switch i := c.find(key); {
	case i >= 0 && len(versions) == 0:
		c.copies = slices.Delete(c.copies, i, i+1)
	case i >= 0:
		c.copies[i].versions = versions
	case len(versions) > 0:
		c.copies = append(c.copies, lineCopy{key, line, versions})
	}
}

func (c *caches) invalidate(levels access.Caches, wave int) (removed bool) {
	before := len(c.copies)
	c.copies = slices.DeleteFunc(c.copies, func(held lineCopy) bool { return held.isIn(levels, wave) })
	return len(c.copies) < before
}

// patch writes bytes into every version of a copy.
func (m *Machine) patch(c *caches, key copyKey, from *Line, where Bytes) {
	i := c.find(key)
	if i < 0 {
		return
	}
	held := &c.copies[i]
	versions := make([]*Line, len(held.versions))
	for v, old := range held.versions {
		versions[v] = new(*old)
		versions[v].patch(from, where)
	}
	loaded := m.loadedBytes(key, held.line)
	held.versions = slices.CompactFunc(versions, func(a, b *Line) bool { return a.equal(b, loaded) })
}

// forGroup returns the caches of a workgroup that starts on a CU with these.
func (c *caches) forGroup(k *kernel) (own caches) {
	for _, held := range c.copies {
		if held.level != access.FirstLevel || !k.cachePerWave {
			own.copies = append(own.copies, held)
			continue
		}
		for held.wave = 0; held.wave < k.waves; held.wave++ {
			own.copies = append(own.copies, held)
		}
	}
	return own
}

func (st *Stepper) invalidate(g *group, w *wavefront, levels access.Caches) {
	if g.invalidate(levels, w.index) {
		st.state.activity.Local++
	}
	if device := g.kernel.Device; levels&access.DeviceL2 != 0 && len(st.state.l2s[device].copies) > 0 {
		st.state.ownL2(device).invalidate(levels, anyWave)
		st.state.activity.Global++
	}
	if st.learnsForecasts() {
		st.footprintOf(w).invalidated |= levels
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

// listChoices returns the distinct results of a load or an atomic. The first needs no eviction.
func (st *Stepper) listChoices(s *State, g *group, wave int, t *transfer) []choice {
	line := st.LineOf(t.addr)
	current := st.view(s, g, line, nil)
	st.choices = st.choices[:0]
	offer := func(contents *Line, level access.Caches, version int) {
		digest := contents.hash(0, t.bytes)
		for i := range st.choices {
			if st.choices[i].digest == digest {
				return
			}
		}
		st.choices = append(st.choices, choice{*contents, level, version, digest, !contents.equal(&current, t.bytes)})
	}
	for _, level := range readOnlyLevels {
		if t.access.Hits&level != 0 {
			for i, version := range g.versions(st.keyOf(g, wave, level, t.addr)) {
				offer(version, level, i)
			}
		}
	}
	if t.access.Hits&access.DeviceL2 != 0 {
		for i, version := range s.l2s[g.kernel.Device].versions(deviceKey(line)) {
			seen := st.view(s, g, line, version)
			offer(&seen, access.DeviceL2, i)
		}
	}
	offer(&current, 0, 0)
	return st.choices
}

// readThrough updates the caches for a load or an atomic that has had a result.
func (st *Stepper) readThrough(g *group, wave int, t *transfer, picked *choice) {
	for _, level := range readOnlyLevels {
		if onPath := level == access.GL1 || (level == access.ScalarCache) == (t.path == scalarPath); onPath {
			st.settleCopy(&g.caches, st.keyOf(g, wave, level, t.addr), t, picked)
		}
	}
	if key := deviceKey(st.LineOf(t.addr)); st.peers && st.state.l2s[g.kernel.Device].find(key) >= 0 {
		st.settleCopy(st.state.ownL2(g.kernel.Device), key, t, picked)
	}
	if t.access.Hits != 0 {
		st.fill(g, t)
	}
}

// settleCopy drops the versions that a load has shown a cache on its path not to hold.
func (st *Stepper) settleCopy(c *caches, key copyKey, t *transfer, picked *choice) {
	versions := c.versions(key)
	before := len(versions)
	switch {
	case t.access.Hits&key.level == 0 || picked.level == 0:
		versions = nil
	case key.level < picked.level:
		versions = []*Line{new(picked.contents)}
	case key.level == picked.level:
		versions = versions[picked.version:]
	case key.level != access.DeviceL2 || !picked.stale:
		// What a nearer cache holds came through this one, which cannot have kept anything older.
		same := slices.IndexFunc(versions, func(v *Line) bool { return v.equal(&picked.contents, t.bytes) })
		if same >= 0 {
			versions = versions[same:]
		} else if !picked.stale {
			versions = nil
		}
	}
	if len(versions) < before && key.level == access.DeviceL2 {
		st.state.activity.Global++
	} else if len(versions) < before {
		st.state.activity.Local++
	}
	c.set(key, t.line, versions)
}

// writeThrough updates the caches for a store or an atomic, and returns the L2 that keeps it dirty, if any.
func (st *Stepper) writeThrough(g *group, wave int, t *transfer, contents *Line) access.Caches {
	line := st.LineOf(t.addr)
	written := write{line, t.line, t.bytes, contents}
	stays := access.DieL2
	if t.access.Stays&access.DieL2 != 0 {
		st.writeToDie(g, written)
	} else {
		stays = st.writeToDevice(g.kernel.Device, written, t.access.Stays&access.DeviceL2 != 0)
		g.removeDirty(line, t.bytes)
	}
	st.patch(&g.caches, st.keyOf(g, wave, access.FirstLevel, line), contents, t.bytes)
	if t.isAtomic() {
		g.set(st.keyOf(g, wave, access.FirstLevel, line), nil, nil)
	}
	g.set(st.keyOf(g, wave, access.GL1, line), nil, nil)
	return stays
}
