package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// effect is what an enabled item does to one slot.
type effect struct {
	item, group, device int
	slot                int
	use
	line     *sharedLine // nil for LDS
	addr     uint64
	transfer *model.Transfer // nil for an eviction
	stays    access.Caches   // the L2s that it may leave dirty
	leaves   access.Caches   // the L2 that an eviction empties
	flushed  access.Caches   // the L2s that a write-back empties, if it stands in for the eviction
}

// needRivals adds the items whose order with an effect matters.
func (d *dependences) needRivals(e *effect) {
	if e.line != nil {
		d.widenForCaches(e)
		d.widenForAwaits(e)
	}
	start, end := 0, len(d.items)
	if e.onlyOwnCaches() {
		// Only its own workgroup can see LDS, or a store that stays in its die.
		start, end = d.first[e.group], d.first[e.group+1]
	} else {
		d.needOuterRivals(e)
		d.needUnstarted(e.conflictsWith)
	}
	mayGoStale := e.fills != 0 && (e.writes != 0 || willBeWritten(d.s, &e.line.LineUse))
	for i := start; i < end; i++ {
		it := &d.items[i]
		if i == e.item || it.kind == barrierItem {
			continue
		}
		u := d.useOf(it, e)
		if d.writesBackAfter(e, it) {
			d.need(i)
		} else if d.conflicts(e, it, u) {
			d.needAccess(i, e.slot)
		}
		// What a fill leaves in a cache is lost if any of that cache's waves then invalidates it.
		if mayGoStale && u.fills != 0 {
			d.needSharersOfCaches(e, i)
		}
	}
}

func (d *dependences) needSharersOfCaches(e *effect, loader int) {
	it := &d.items[loader]
	d.needs.Everything = d.needs.Everything || e.line.Levels&access.DeviceL2 != 0 && d.isStaleInL2(e, it)
	d.needGroup(it.group)
}

// isStaleInL2 reports whether the GPU of an item may keep an old copy of the line, for any of its waves to invalidate.
func (d *dependences) isStaleInL2(e *effect, it *item) bool {
	return d.st.Mapping(e.addr, d.deviceOf(it)).GoesStale()
}

// widenForCaches accounts for a cache taking a whole line: a fill reads every word that any load will.
func (d *dependences) widenForCaches(e *effect) {
	cached := e.line.Cached.Words()
	if d.st.Model.WarmCaches && e.writes&cached != 0 {
		e.fills = cached
	}
	if e.fills != 0 {
		e.reads |= cached
	}
}

// useOf returns what an item does to the slot of an effect.
func (d *dependences) useOf(it *item, e *effect) (u use) {
	switch it.kind {
	case waveItem:
		return future(d.s.Workgroups[it.group].Waves[it.wave], e.slot)
	case requestItem:
		if r := d.s.Workgroups[it.group].Waves[it.wave].Queue[it.index]; e.line == nil || r.Line == &e.line.LineUse {
			for slot, part := range usesOf(r.Transfer) {
				if slot == e.slot {
					u = u.then(part, 0)
				}
			}
		}
	default:
		if dirty := d.dirtyOf(it); e.line != nil && dirty.Line == &e.line.LineUse {
			u.writes = dirty.Bytes.Words()
		}
	}
	return u
}

func (d *dependences) conflicts(e *effect, it *item, u use) bool {
	if u.reads|u.writes == 0 || d.staysBehind(e, it) || d.isHarmlessEviction(e, it) {
		return false
	}
	if e.line != nil && e.line.commutes && e.fills == 0 && u.reads == 0 && e.reads == 0 && e.line.Cached.Empty() {
		return false
	}
	if e.line != nil {
		cached := e.line.Cached.Words()
		if u.fills != 0 {
			u.reads |= cached
		}
		// Those who share a cache change each other's copy of the whole line, and have it evicted as one.
		sharesCache := it.kind != deviceLineItem && it.group == e.group || d.st.Peers && d.deviceOf(it) == e.device
		if sharesCache && (cached != 0 || e.line.heldDirty && e.writes != 0 && u.writes != 0) {
			return true
		}
	}
	return e.writes&(u.reads|u.writes) != 0 || e.reads&u.writes != 0
}

// isHarmlessEviction reports whether an item is a dirty line of the effect's own L2, whose eviction before
// the effect comes to the same as one after it.
func (d *dependences) isHarmlessEviction(e *effect, it *item) bool {
	switch {
	case d.isIn(it, e.flushed, e.group, e.device):
		return true
	case e.transfer == nil || e.fills != 0 && !e.onlyOwnCaches() || !d.isIn(it, access.DieL2|access.DeviceL2, e.group, e.device):
		return false
	case e.writes == 0:
		return true
	}
	// A store that repeats dirty bytes leaves no trace in the line, and one that merges its writes loses some.
	dirty := d.dirtyOf(it)
	joins := it.kind == dieLineItem && e.stays&access.DieL2 != 0 || it.kind == deviceLineItem && e.stays == access.DeviceL2
	return joins && d.st.KeepsWritesApart() && !dirty.IsFull() && !e.transfer.Bytes.Without(dirty.Bytes).Empty()
}

// onlyOwnCaches reports whether no other workgroup can see the effect.
func (e *effect) onlyOwnCaches() bool { return e.line == nil || e.stays&access.DieL2 != 0 }

// staysBehind reports whether an item of the effect's own wave cannot overtake it.
func (d *dependences) staysBehind(e *effect, it *item) bool {
	own := &d.items[e.item]
	if e.transfer == nil || it.kind > requestItem || it.group != own.group || it.wave != own.wave {
		return false
	}
	if it.kind == requestItem {
		g := d.s.Workgroups[it.group]
		return it.index > own.index && d.st.KeepsOrder(g.Kernel, e.transfer, g.Waves[it.wave].Queue[it.index].Transfer, true)
	}
	if e.line == nil {
		return !d.knowledge.lds.loadsIn
	}
	return !e.line.scalar
}

// writesBackAfter reports whether an item is a write-back that would take the effect's bytes along if it came later.
func (d *dependences) writesBackAfter(e *effect, it *item) bool {
	levels := e.leaves
	if e.writes != 0 && e.flushed&access.DeviceL2 == 0 {
		levels |= e.stays
	}
	if levels == 0 || it.kind > requestItem || d.deviceOf(it) != e.device || it.group != e.group && levels&access.DeviceL2 == 0 {
		return false
	}
	own, w := &d.items[e.item], d.s.Workgroups[it.group].Waves[it.wave]
	isOwn := e.transfer != nil && it.group == own.group && it.wave == own.wave
	if it.kind == waveItem {
		return !isOwn && willWriteBack(w)
	}
	return w.Queue[it.index].Path == model.WriteBackPath && (!isOwn || it.index < own.index)
}

// needOuterRivals accounts for the operations of other streams that have no items yet.
func (d *dependences) needOuterRivals(e *effect) {
	for i := range d.s.Work {
		c := &d.s.Work[i]
		if e.group != model.NoGroup && c.ID == d.s.Workgroups[e.group].Kernel.Stream {
			continue
		}
		later := c.Operations
		if c.Kernel() != nil {
			later = later[1:]
		}
		if !slices.ContainsFunc(later, func(op model.Operation) bool { return d.mayTouch(op, e.addr) }) {
			continue
		}
		if c.Kernel() == nil {
			d.needs.Everything = true
		} else {
			d.needProgressOf(c.Kernel())
		}
	}
}

func (d *dependences) mayTouch(op model.Operation, line uint64) bool {
	if op.Kernel != nil {
		return true
	}
	addr, size := model.Span(op.Operation)
	overlaps := func(addr uint64) bool { return addr < line+d.st.LineBytes && line < addr+size }
	return overlaps(addr) || op.Copy != nil && overlaps(op.Copy.From)
}
