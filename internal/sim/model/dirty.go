package model

import "slices"

// Write is some new bytes of a line.
type Write struct {
	Addr     uint64
	Line     *LineUse
	Bytes    Bytes
	Contents *Line // never changes, once an L2 holds it
}

// DirtyLine is the bytes of a line that an L2 has not written back.
//
// An eviction takes the line as it is at that moment, and may be slow to land (rule 9). So an eviction step can take
// the first few writes alone, and the search need not try one between each two.
type DirtyLine struct {
	Write          // all of them
	writes []Write // oldest first, if there are several; the list never changes
}

// maxWrites is how many writes a dirty line tells apart. The next one merges them.
const maxWrites = 8

// allWrites stands for the number of writes that a dirty line has.
const allWrites = 0

func (w Write) then(later Write) Write {
	w.Bytes, w.Contents = w.Bytes.Or(later.Bytes), new(*w.Contents)
	w.Contents.patch(later.Contents, later.Bytes)
	return w
}

func dirtyLineOf(writes []Write) DirtyLine {
	d := DirtyLine{writes[0], writes}
	for _, later := range writes[1:] {
		d.Write = d.then(later)
	}
	if len(writes) == 1 {
		d.writes = nil
	}
	return d
}

func (d *DirtyLine) first(writes int) Write {
	if writes == allWrites {
		return d.Write
	}
	return dirtyLineOf(d.writes[:writes]).Write
}

func (d *DirtyLine) list() []Write {
	if d.writes == nil {
		return []Write{d.Write}
	}
	return d.writes
}

// KeepsWritesApart reports whether dirty lines list their writes. The small pieces of a torn store land in any order,
// and those orders would far outnumber the evictions that a list saves.
func (st *Stepper) KeepsWritesApart() bool {
	const piecesInAnyOrder = 4
	return !st.limits.MergesWrites && st.LineBytes <= piecesInAnyOrder*st.unitBytes
}

// IsFull reports whether the next write merges the earlier ones.
func (d *DirtyLine) IsFull() bool { return len(d.writes) == maxWrites }

func (c *CachedLines) findDirty(addr uint64) int {
	return slices.IndexFunc(c.Dirty, func(d DirtyLine) bool { return d.Addr == addr })
}

func (c *CachedLines) overlayDirty(addr uint64, contents *Line) {
	if i := c.findDirty(addr); i >= 0 {
		contents.patch(c.Dirty[i].Contents, c.Dirty[i].Bytes)
	}
}

// holdDirty adds a write, and reports whether the line has changed. With apart, it can be evicted apart from the earlier ones.
func (c *CachedLines) holdDirty(w Write, apart bool) (changed bool) {
	w.Contents = new(*w.Contents)
	i := c.findDirty(w.Addr)
	if i < 0 {
		c.Dirty = append(c.Dirty, DirtyLine{Write: w})
		return true
	}
	held := &c.Dirty[i]
	switch {
	case held.has(w):
		// A loop that repeats one store must not grow the list.
		return false
	case apart && !held.IsFull():
		*held = DirtyLine{held.then(w), append(slices.Clip(held.list()), w)}
	default:
		*held = DirtyLine{Write: held.then(w)}
	}
	return true
}

func (w *Write) has(other Write) bool {
	return other.Bytes.Without(w.Bytes).Empty() && w.Contents.equal(other.Contents, other.Bytes)
}

// clean forgets the first writes of a dirty line.
func (c *CachedLines) clean(index, writes int) {
	if writes == allWrites {
		c.keepWrites(index, nil)
	} else {
		c.keepWrites(index, c.Dirty[index].writes[writes:])
	}
}

func (c *CachedLines) keepWrites(index int, writes []Write) {
	if len(writes) == 0 {
		c.Dirty = slices.Delete(c.Dirty, index, index+1)
	} else {
		c.Dirty[index] = dirtyLineOf(writes)
	}
}

func (c *CachedLines) removeDirty(addr uint64, superseded Bytes) {
	i := c.findDirty(addr)
	if i < 0 || !c.Dirty[i].Bytes.Overlaps(superseded) {
		return
	}
	var kept []Write
	for _, w := range c.Dirty[i].list() {
		if w.Bytes = w.Bytes.Without(superseded); !w.Bytes.Empty() {
			kept = append(kept, w)
		}
	}
	c.keepWrites(i, kept)
}
