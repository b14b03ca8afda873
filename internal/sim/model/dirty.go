package model

import "slices"

// write is some new bytes of a line.
type write struct {
	addr     uint64
	line     *sharedLine
	bytes    Bytes
	contents *Line // never changes, once an L2 holds it
}

// dirtyLine is the bytes of a line that an L2 has not written back.
//
// An eviction takes the line as it is at that moment, and may be slow to land. So an eviction step can take
// the first few writes alone, and the search need not try one between each two.
type dirtyLine struct {
	write          // all of them
	writes []write // oldest first, if there are several; the list never changes
}

// maxWrites is how many writes a dirty line tells apart. The next one merges them.
const maxWrites = 8

// allWrites stands for the number of writes that a dirty line has.
const allWrites = 0

func (w write) then(later write) write {
	w.bytes, w.contents = w.bytes.or(later.bytes), new(*w.contents)
	w.contents.patch(later.contents, later.bytes)
	return w
}

func dirtyLineOf(writes []write) dirtyLine {
	d := dirtyLine{writes[0], writes}
	for _, later := range writes[1:] {
		d.write = d.then(later)
	}
	if len(writes) == 1 {
		d.writes = nil
	}
	return d
}

func (d *dirtyLine) first(writes int) write {
	if writes == allWrites {
		return d.write
	}
	return dirtyLineOf(d.writes[:writes]).write
}

func (d *dirtyLine) list() []write {
	if d.writes == nil {
		return []write{d.write}
	}
	return d.writes
}

// keepsWritesApart reports whether dirty lines list their writes. The small pieces of a torn store land in any order,
// and those orders would far outnumber the evictions that a list saves.
func (m *Machine) keepsWritesApart() bool {
	const piecesInAnyOrder = 4
	return m.inPlace == nil && m.lineBytes <= piecesInAnyOrder*m.unitBytes
}

func (d *dirtyLine) isFull() bool { return len(d.writes) == maxWrites }

func (c *caches) findDirty(addr uint64) int {
	return slices.IndexFunc(c.dirty, func(d dirtyLine) bool { return d.addr == addr })
}

func (c *caches) overlayDirty(addr uint64, contents *Line) {
	if i := c.findDirty(addr); i >= 0 {
		contents.patch(c.dirty[i].contents, c.dirty[i].bytes)
	}
}

// holdDirty adds a write, and reports whether the line has changed. With apart, it can be evicted apart from the earlier ones.
func (c *caches) holdDirty(w write, apart bool) (changed bool) {
	w.contents = new(*w.contents)
	i := c.findDirty(w.addr)
	if i < 0 {
		c.dirty = append(c.dirty, dirtyLine{write: w})
		return true
	}
	held := &c.dirty[i]
	switch {
	case held.has(w):
		// A loop that repeats one store must not grow the list.
		return false
	case apart && !held.isFull():
		*held = dirtyLine{held.then(w), append(slices.Clip(held.list()), w)}
	default:
		*held = dirtyLine{write: held.then(w)}
	}
	return true
}

func (w *write) has(other write) bool {
	return other.bytes.Without(w.bytes).Empty() && w.contents.equal(other.contents, other.bytes)
}

// clean forgets the first writes of a dirty line.
func (c *caches) clean(index, writes int) {
	if writes == allWrites {
		c.keepWrites(index, nil)
	} else {
		c.keepWrites(index, c.dirty[index].writes[writes:])
	}
}

func (c *caches) keepWrites(index int, writes []write) {
	if len(writes) == 0 {
		c.dirty = slices.Delete(c.dirty, index, index+1)
	} else {
		c.dirty[index] = dirtyLineOf(writes)
	}
}

func (c *caches) removeDirty(addr uint64, superseded Bytes) {
	i := c.findDirty(addr)
	if i < 0 || !c.dirty[i].bytes.Overlaps(superseded) {
		return
	}
	var kept []write
	for _, w := range c.dirty[i].list() {
		if w.bytes = w.bytes.Without(superseded); !w.bytes.Empty() {
			kept = append(kept, w)
		}
	}
	c.keepWrites(i, kept)
}
