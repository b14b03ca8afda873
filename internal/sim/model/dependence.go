package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// Dependences says which of the things that can happen from a state on do not commute. Each is an item:
// a queued request, a dirty line, or all that a wave has yet to issue.
type Dependences struct {
	st    *Stepper
	s     *State
	items []item
	first []int // index of the first item of each group, and of the first after them
	needs Needs
}

type item struct {
	kind    itemKind
	group   int // or the device of a dirty line in a GPU's L2
	wave    int
	index   int // of the request or the line
	enabled bool
	blocker place
}

type itemKind uint8

const (
	waveItem itemKind = iota
	requestItem
	barrierItem // the next opening of a workgroup's barrier
	dieLineItem
	deviceLineItem
)

// Needs is what must be explored together with an item. For one that is enabled, that is all that it conflicts
// with. For any other, it is something that must happen first.
type Needs struct {
	All        []int
	OneOf      []int
	Everything bool
}

// Reset describes a state. It returns false if its steps cannot be told apart.
func (d *Dependences) Reset(st *Stepper, s *State) bool {
	d.st, d.s, d.items, d.first = st, s, d.items[:0], d.first[:0]
	if !st.reduction.Forecast || s.hasWaitingGroups() {
		return false
	}
	for index, g := range s.groups {
		d.first = append(d.first, len(d.items))
		for _, w := range g.waves {
			d.items = append(d.items, item{kind: waveItem, group: index, wave: w.index, enabled: w.canResume()})
			for i := range w.queue {
				blocker, blocked := st.blocker(g, w.index, i)
				d.items = append(d.items, item{requestItem, index, w.index, i, !blocked, blocker})
			}
		}
		for i := range g.dirty {
			d.items = append(d.items, item{kind: dieLineItem, group: index, index: i, enabled: true})
		}
		if len(g.waves) > 1 {
			d.items = append(d.items, item{kind: barrierItem, group: index})
		}
	}
	d.first = append(d.first, len(d.items))
	for device, l2 := range s.l2s {
		for i := range l2.dirty {
			d.items = append(d.items, item{kind: deviceLineItem, group: device, index: i, enabled: true})
		}
	}
	return true
}

// Len is the number of items.
func (d *Dependences) Len() int { return len(d.items) }

// Enabled reports whether an item has steps now.
func (d *Dependences) Enabled(i int) bool { return d.items[i].enabled }

// Owed reports whether an item has a step that a fair run must take.
func (d *Dependences) Owed(i int) bool {
	switch it := &d.items[i]; it.kind {
	case dieLineItem:
		return !dieEviction(d.s, it.group, it.index).Optional
	case deviceLineItem:
		return !deviceEviction(d.s, it.group, it.index).Optional
	default:
		return it.enabled
	}
}

// Steps appends the steps of an enabled item.
func (d *Dependences) Steps(i int, steps []Step) []Step {
	switch it := &d.items[i]; it.kind {
	case waveItem:
		return resumeStep(d.s, it.group, it.wave, steps)
	case requestItem:
		return d.st.requestSteps(d.s, it.group, it.wave, it.index, steps)
	case dieLineItem:
		return d.dirtyOf(it).evictions(dieEviction(d.s, it.group, it.index), steps)
	default:
		return d.dirtyOf(it).evictions(deviceEviction(d.s, it.group, it.index), steps)
	}
}

// Needs returns what an item needs. The result holds until the next call.
func (d *Dependences) Needs(i int) *Needs {
	d.needs = Needs{All: d.needs.All[:0], OneOf: d.needs.OneOf[:0]}
	switch it := &d.items[i]; {
	case it.kind == waveItem && it.enabled:
		d.needTurn(it)
	case it.kind == waveItem:
		d.needWakeUp(it)
	case it.kind == barrierItem:
		d.needArrival(it.group)
	case it.kind == requestItem && !it.enabled:
		d.need(d.itemAt(it.group, it.blocker))
	case it.kind == requestItem:
		d.needRivalsOfRequest(i)
	default:
		d.needRivalsOfEviction(i)
	}
	return &d.needs
}

func (d *Dependences) need(i int) { d.needs.All = append(d.needs.All, i) }

func (d *Dependences) needGroup(group int) {
	for i := d.first[group]; i < d.first[group+1]; i++ {
		if d.items[i].kind <= requestItem {
			d.need(i)
		}
	}
}

// needAccess adds an item that may touch a slot. A wave that does so only after a barrier can be held there.
func (d *Dependences) needAccess(i, slot int) {
	if it := &d.items[i]; it.kind == waveItem {
		g := d.s.groups[it.group]
		if w := g.waves[it.wave]; len(g.waves) > 1 && !w.admitted && w.future(slot).wanted[levelIndex(beforeBarrier)] == 0 {
			i = d.first[it.group+1] - 1
		}
	}
	d.need(i)
}

func (d *Dependences) needArrival(group int) {
	for _, w := range d.s.groups[group].waves {
		if w.registers != nil && !w.signalled {
			d.needs.OneOf = append(d.needs.OneOf, d.itemAt(group, place{w.index, -1}))
		}
	}
}

func (d *Dependences) itemAt(group int, p place) int {
	i := d.first[group]
	for _, w := range d.s.groups[group].waves[:p.wave] {
		i += 1 + len(w.queue)
	}
	return i + 1 + p.request
}

// needTurn is for a wave that can resume. It matters to others only if it had to wait for its turn.
func (d *Dependences) needTurn(it *item) {
	g := d.s.groups[it.group]
	if w := g.waves[it.wave]; w.status == contended {
		d.needGroup(it.group)
		d.needs.Everything = d.st.accessOf(g.kernel, w.registers.Next()).Invalidates&access.DeviceL2 != 0
	}
}

// needWakeUp is for a wave that waits.
func (d *Dependences) needWakeUp(it *item) {
	g := d.s.groups[it.group]
	w := g.waves[it.wave]
	if w.registers == nil || w.status == failed {
		return
	}
	in := w.registers.Next()
	if waitsAtBarrier(g, w, in) {
		d.needArrival(it.group)
		return
	}
	for i, r := range w.queue {
		if f := w.flightOf(r.transfer); f >= 0 && d.st.holdsUp(&w.flights[f], in) {
			d.needs.OneOf = append(d.needs.OneOf, d.itemAt(it.group, place{it.wave, i}))
		}
	}
	if len(d.needs.OneOf) == 0 {
		p, _ := d.st.awaited(g, w, in)
		d.need(d.itemAt(it.group, p))
	}
}

func (d *Dependences) needRivalsOfRequest(i int) {
	it := &d.items[i]
	g := d.s.groups[it.group]
	w := g.waves[it.wave]
	t := w.queue[it.index].transfer
	if g.reveals(w, it.index) {
		d.needGroup(it.group)
	}
	if t.path == writeBackPath {
		// It does all that evicting these lines would, so it takes over their rivals. The stores that it may
		// miss are none, since a write-back that comes early only leaves more dirty.
		for j := range d.items {
			if d.isIn(&d.items[j], t.access.WritesBack, it.group, g.kernel.Device) {
				e := d.evictionEffect(j)
				e.leaves, e.flushed, e.group = 0, t.access.WritesBack, it.group
				d.needRivals(&e)
			}
		}
	}
	for slot, u := range t.uses() {
		e := effect{item: i, group: it.group, device: g.kernel.Device, slot: slot, use: u, transfer: t}
		if slot >= ldsSlots {
			e.line, e.addr = t.line, d.st.LineOf(t.addr)
			e.stays = t.access.Stays
		}
		d.needRivals(&e)
	}
}

func (d *Dependences) evictionEffect(i int) effect {
	it := &d.items[i]
	dirty := d.dirtyOf(it)
	e := effect{item: i, group: NoGroup, device: d.deviceOf(it), line: dirty.line, addr: dirty.addr, slot: dirty.line.slot}
	e.writes = dirty.bytes.words()
	e.leaves = access.DeviceL2
	if it.kind == dieLineItem {
		e.group, e.leaves = it.group, access.DieL2
		if d.st.peers && d.st.mapping(e.addr, e.device).HoldsWrites() {
			e.stays = access.DeviceL2
		}
	}
	return e
}

func (d *Dependences) needRivalsOfEviction(i int) {
	e := d.evictionEffect(i)
	d.needRivals(&e)
	// Another stream may wait for this line, which the end of a dispatch writes back for sure.
	if len(d.s.streams) > 1 && !d.Owed(i) {
		for _, c := range d.s.streams {
			if k := c.kernel(); k != nil && k.Device == e.device {
				d.needProgressOf(k)
			}
		}
	}
}

// needProgressOf adds something that must happen before a dispatch can end.
func (d *Dependences) needProgressOf(k *kernel) {
	i := slices.IndexFunc(d.items, func(it item) bool {
		if it.kind > requestItem || d.s.groups[it.group].kernel != k {
			return false
		}
		return it.kind == requestItem || d.s.groups[it.group].waves[it.wave].registers != nil
	})
	if i < 0 {
		d.needs.Everything = true
		return
	}
	d.need(i)
}

func (d *Dependences) deviceOf(it *item) int {
	if it.kind == deviceLineItem {
		return it.group
	}
	return d.s.groups[it.group].kernel.Device
}

func (d *Dependences) dirtyOf(it *item) *dirtyLine {
	if it.kind == deviceLineItem {
		return &d.s.l2s[it.group].dirty[it.index]
	}
	return &d.s.groups[it.group].dirty[it.index]
}

// isIn reports whether an item is a dirty line in one of the L2s of a group.
func (d *Dependences) isIn(it *item, levels access.Caches, group, device int) bool {
	return it.kind == dieLineItem && levels&access.DieL2 != 0 && it.group == group ||
		it.kind == deviceLineItem && levels&access.DeviceL2 != 0 && it.group == device
}
