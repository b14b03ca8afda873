package reduce

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// leftAccess is an open access whose wave has ended with no signal for it. It lasts until its dispatch ends, and for
// other streams until a later dispatch of its own signals.
type leftAccess struct {
	openAccess
	kernel *model.Kernel
}

func (a *leftAccess) precedes(k *model.Kernel) bool {
	return a.kernel.Stream == k.Stream && a.kernel.Order < k.Order
}

func (p *policy) abandon(k *model.Kernel, a *openAccess) {
	left := leftAccess{openAccess{a.line, a.bytes, a.instr, progress{writes: a.writes, knownInGPU: a.knownInGPU}}, k}
	notes := p.ownStateNotes()
	for i := range notes.left {
		if same := &notes.left[i]; same.line == left.line && same.progress == left.progress && same.kernel == k {
			same.bytes = same.bytes.Or(a.bytes)
			return
		}
	}
	notes.left = append(notes.left, left)
}

// isSignal reports whether another workgroup can learn anything from a request.
func isSignal(t *model.Transfer) bool { return t.Line != nil && t.Writes() }

// attachSignal makes a write the signal of the open accesses that its wave knows to be visible.
func (p *policy) attachSignal(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	notes := p.ownNotes(g)
	for i := range notes.open {
		a := &notes.open[i]
		inGPU, everywhere := a.visible()
		if toPeers := everywhere&only(w) != 0; toPeers && !a.signalsPeers || inGPU&only(w) != 0 && a.signal == noMark && !a.knownInGPU {
			a.signal, a.signalsPeers = markOf(w, t.Serial), toPeers
		}
	}
}

func (p *progress) isSignalledBy(w *model.Wavefront, t *model.Transfer) bool {
	return int(p.signal.wave) == w.Index && p.signal.serial <= t.Serial
}

// closedBy yields the open accesses that end when a request takes effect.
func closedBy(s *model.State, g *model.Group, w *model.Wavefront, t *model.Transfer) iter.Seq[*openAccess] {
	return func(yield func(*openAccess) bool) {
		if !isSignal(t) {
			return
		}
		open, left := notesOf(g).open, stateNotesOf(s).left
		for i := range open {
			if open[i].isSignalledBy(w, t) && !yield(&open[i]) {
				return
			}
		}
		for i := range left {
			if left[i].precedes(g.Kernel) && !yield(&left[i].openAccess) {
				return
			}
		}
	}
}

// closeAll closes what a signal vouches for. From here on, a cache that held the old line is all that can go wrong.
func (p *policy) closeAll(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	if slices.ContainsFunc(notesOf(g).open, func(a openAccess) bool { return a.isSignalledBy(w, t) }) {
		p.closeOpen(g, w, t)
	}
	isEarlier := func(a leftAccess) bool { return a.precedes(g.Kernel) }
	if left := stateNotesOf(p.st.State()).left; slices.ContainsFunc(left, isEarlier) {
		for i := range left {
			if isEarlier(left[i]) {
				p.leaveOldLines(&left[i].openAccess, left[i].kernel, nil, true)
			}
		}
		notes := p.ownStateNotes()
		notes.left = slices.DeleteFunc(notes.left, isEarlier)
	}
}

func (p *policy) closeOpen(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	notes := p.ownNotes(g)
	kept := notes.open[:0]
	for _, a := range notes.open {
		if a.isSignalledBy(w, t) {
			if a.writes != 0 && g.Kernel.CachePerWave && !a.knownInGPU {
				notes.addStale(&a, access.FirstLevel, ^a.done)
			}
			p.leaveOldLines(&a, g.Kernel, g, a.signalsPeers)
			if a.signalsPeers {
				continue
			}
			a.signal, a.knownInGPU = noMark, true
		}
		kept = append(kept, a)
	}
	notes.open = kept
}

// leaveOldLines lets each cache that a write has passed by hold the line as it was (rules 5 and 6).
func (p *policy) leaveOldLines(a *openAccess, writer *model.Kernel, except *model.Group, toPeers bool) {
	if a.writes == 0 {
		return
	}
	levelsIn := func(k *model.Kernel) access.Caches {
		switch {
		case k.Stream == writer.Stream && k != writer, k.Device == writer.Device && a.knownInGPU, k.Device != writer.Device && !toPeers:
			return 0
		case k.Device != writer.Device && p.machine.Mapping(a.line.addr, k.Device).GoesStale():
			return access.WithinDevice | access.DeviceL2
		}
		return access.WithinDevice
	}
	s := p.st.State()
	for index, g := range s.Workgroups {
		if g == except || g.Alive == 0 {
			continue
		}
		for level := range eachLevel(levelsIn(g.Kernel) & a.line.Levels) {
			if p.matters(g, staleLine{a.line, a.bytes, level, allWaves}) {
				p.ownNotes(p.st.OwnGroup(index)).addStale(a, level, allWaves)
			}
		}
	}
	for _, c := range s.Work {
		if k := c.Kernel(); k != nil && c.Started < k.Groups {
			for level := range eachLevel(levelsIn(k) & a.line.Levels) {
				notes := p.ownStateNotes()
				notes.idle = withStale(notes.idle, staleLine{a.line, a.bytes, level, allWaves})
			}
		}
	}
}

// needReadersAndWriters adds the waves that could meet what a request closes, since they must get the chance to.
func (d *dependences) needReadersAndWriters(item int) {
	it := &d.items[item]
	g := d.s.Workgroups[it.group]
	w := g.Waves[it.wave]
	var closed [orderedSlots]use
	closes := false
	for a := range closedBy(d.s, g, w, w.Queue[it.index].Transfer) {
		slot := &closed[a.line.slot-d.knowledge.firstOrderedSlot]
		*slot, closes = slot.then(useOf(a.line.bitsOf(a.bytes), a.writes != 0, 0), 0), true
	}
	if !closes {
		return
	}
	d.needOuterRivals(&effect{group: it.group})
	d.needUnstarted(func(later *footprint) bool {
		for slot, u := range closed {
			if u.conflicts(later.at(d.knowledge.firstOrderedSlot + slot)) {
				return true
			}
		}
		return false
	})
	for i := range d.items {
		other := &d.items[i]
		if other.kind != waveItem || other.group == it.group && other.wave == it.wave {
			continue
		}
		for slot, u := range closed {
			if u.reads|u.writes == 0 {
				continue
			}
			slot += d.knowledge.firstOrderedSlot
			later := future(d.s.Workgroups[other.group].Waves[other.wave], slot)
			if u.writes&later.fills != 0 && other.group != it.group {
				d.needWaves(other.group) // any of them may be the one that invalidates
				break
			}
			if u.conflicts(later) && !(other.group == it.group && d.isKnownToAll(it)) {
				d.needAccess(i, slot)
			}
		}
	}
}

// isKnownToAll reports whether a barrier has told the whole workgroup of all that a request closes.
func (d *dependences) isKnownToAll(it *item) bool {
	g := d.s.Workgroups[it.group]
	w := g.Waves[it.wave]
	return !slices.ContainsFunc(notesOf(g).open, func(a openAccess) bool {
		return a.isSignalledBy(w, w.Queue[it.index].Transfer) && a.done != allWaves && (a.ahead != allWaves || a.line.scalar)
	})
}

func (d *dependences) needWaves(group int) {
	for i := d.first[group]; i < d.first[group+1]; i++ {
		if d.items[i].kind == waveItem {
			d.need(i)
		}
	}
}
