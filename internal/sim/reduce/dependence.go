package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// dependences says which of the things that can happen from a state on do not commute. Each is an item:
// a queued request, a dirty line, or all that a wave has yet to issue.
type dependences struct {
	st        *model.Stepper
	s         *model.State
	knowledge *Knowledge
	items     []item
	first     []int             // index of the first item of each group, and of the first after them
	awaited   []*model.Transfer // the loads of all awaits
	needs     Needs
}

type item struct {
	kind    itemKind
	group   int // or the device of a dirty line in a GPU's L2
	wave    int
	index   int // of the request or the line
	enabled bool
	blocked bool // by another request
	blocker model.Place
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
func (d *dependences) Reset(st *model.Stepper, s *model.State) bool {
	d.st, d.s, d.items, d.first, d.awaited = st, s, d.items[:0], d.first[:0], d.awaited[:0]
	p, ok := st.Policy.(*policy)
	if !ok || !p.Forecast {
		return false
	}
	d.knowledge = p.knowledge
	for index, g := range s.Workgroups {
		d.first = append(d.first, len(d.items))
		for _, w := range g.Waves {
			d.items = append(d.items, item{kind: waveItem, group: index, wave: w.Index, enabled: w.CanResume()})
			for i := range w.Queue {
				d.addRequest(index, w, i)
			}
		}
		for i := range g.Dirty {
			d.items = append(d.items, item{kind: dieLineItem, group: index, index: i, enabled: true})
		}
		if len(g.Waves) > 1 {
			d.items = append(d.items, item{kind: barrierItem, group: index})
		}
	}
	d.first = append(d.first, len(d.items))
	for device, l2 := range s.L2s {
		for i := range l2.Dirty {
			d.items = append(d.items, item{kind: deviceLineItem, group: device, index: i, enabled: true})
		}
	}
	return true
}

func (d *dependences) addRequest(group int, w *model.Wavefront, index int) {
	g, it := d.s.Workgroups[group], item{kind: requestItem, group: group, wave: w.Index, index: index}
	if a := awaitIn(g, w, index); a != nil {
		it.blocker, it.blocked = awaitBlocker(d.st, g, w, index)
		it.enabled, d.awaited = !it.blocked && len(a.choices) > 0, append(d.awaited, w.Queue[index].Transfer)
		// All the waves that wait for one word then need the same write, and not each its own earlier store.
		it.blocked = it.blocked && (len(a.choices) > 0 || index > firstLoad(w))
	} else {
		it.blocker, it.blocked = d.st.Blocker(g, w.Index, index)
		it.enabled = !it.blocked
	}
	d.items = append(d.items, it)
}

// Len is the number of items.
func (d *dependences) Len() int { return len(d.items) }

// Enabled reports whether an item has steps now.
func (d *dependences) Enabled(i int) bool { return d.items[i].enabled }

// Owed reports whether an item has a step that a fair run must take.
func (d *dependences) Owed(i int) bool {
	switch it := &d.items[i]; it.kind {
	case dieLineItem:
		return !model.DieEviction(d.s, it.group, it.index).Optional
	case deviceLineItem:
		return !model.DeviceEviction(d.s, it.group, it.index).Optional
	default:
		return it.enabled
	}
}

// Steps appends the steps of an enabled item.
func (d *dependences) Steps(i int, steps []model.Step) []model.Step {
	switch it := &d.items[i]; it.kind {
	case waveItem:
		return model.ResumeStep(d.s, it.group, it.wave, steps)
	case requestItem:
		return d.st.RequestSteps(d.s, it.group, it.wave, it.index, steps)
	case dieLineItem:
		return d.dirtyOf(it).Evictions(model.DieEviction(d.s, it.group, it.index), steps)
	default:
		return d.dirtyOf(it).Evictions(model.DeviceEviction(d.s, it.group, it.index), steps)
	}
}

// Needs returns what an item needs. The result holds until the next call.
func (d *dependences) Needs(i int) *Needs {
	d.needs = Needs{All: d.needs.All[:0], OneOf: d.needs.OneOf[:0]}
	switch it := &d.items[i]; {
	case it.kind == waveItem && it.enabled:
		d.needTurn(it)
	case it.kind == waveItem:
		d.needWakeUp(it)
	case it.kind == barrierItem:
		d.needArrival(it.group)
	case it.blocked:
		d.need(d.itemAt(it.group, it.blocker))
	case it.kind == requestItem:
		d.needRivalsOfRequest(i)
	default:
		d.needRivalsOfEviction(i)
	}
	return &d.needs
}

func (d *dependences) need(i int) { d.needs.All = append(d.needs.All, i) }

func (d *dependences) needGroup(group int) {
	for i := d.first[group]; i < d.first[group+1]; i++ {
		if d.items[i].kind <= requestItem {
			d.need(i)
		}
	}
}

// needAccess adds an item that may touch a slot. A wave that does so only after a barrier can be held there.
func (d *dependences) needAccess(i, slot int) {
	if it := &d.items[i]; it.kind == waveItem {
		g := d.s.Workgroups[it.group]
		if w := g.Waves[it.wave]; len(g.Waves) > 1 && !w.Admitted && future(w, slot).wanted[levelIndex(beforeBarrier)] == 0 {
			i = d.barrierOf(it.group)
		}
	}
	d.need(i)
}

func (d *dependences) barrierOf(group int) int { return d.first[group+1] - 1 }

func (d *dependences) needArrival(group int) {
	for _, w := range d.s.Workgroups[group].Waves {
		if w.Registers != nil && !w.Signalled {
			d.needs.OneOf = append(d.needs.OneOf, d.itemAt(group, model.Place{Wave: w.Index, Request: -1}))
		}
	}
}

func (d *dependences) itemAt(group int, p model.Place) int {
	i := d.first[group]
	for _, w := range d.s.Workgroups[group].Waves[:p.Wave] {
		i += 1 + len(w.Queue)
	}
	return i + 1 + p.Request
}

// needWakeUp is for a wave that waits.
func (d *dependences) needWakeUp(it *item) {
	g := d.s.Workgroups[it.group]
	w := g.Waves[it.wave]
	if w.Stopped() {
		return
	}
	in := w.Registers.Next()
	if model.WaitsAtBarrier(g, w, in) {
		d.needArrival(it.group)
		return
	}
	for i, r := range w.Queue {
		if d.st.HoldsUp(w, r.Transfer, in) {
			d.needs.OneOf = append(d.needs.OneOf, d.itemAt(it.group, model.Place{Wave: it.wave, Request: i}))
		}
	}
	if len(d.needs.OneOf) == 0 {
		p, _ := d.st.Awaited(g, w, in)
		d.need(d.itemAt(it.group, p))
	}
}

func (d *dependences) needRivalsOfRequest(i int) {
	it := &d.items[i]
	g := d.s.Workgroups[it.group]
	w := g.Waves[it.wave]
	t := w.Queue[it.index].Transfer
	if a := awaitIn(g, w, it.index); a != nil {
		d.needForAwait(i, a)
		return
	}
	if g.Reveals(w, it.index) {
		d.needFollowers(it, w.Queue[:it.index])
	}
	if d.knowledge.hasOrdered {
		d.needReadersAndWriters(i)
	}
	if t.Path == model.WriteBackPath {
		// It does all that evicting these lines would, so it takes over their rivals. The stores that it may
		// miss are none, since a write-back that comes early only leaves more dirty.
		for j := range d.items {
			if d.isIn(&d.items[j], t.Access.WritesBack, it.group, g.Kernel.Device) {
				e := d.evictionEffect(j)
				e.leaves, e.flushed, e.group = 0, t.Access.WritesBack, it.group
				d.needRivals(&e)
			}
		}
	}
	for slot, u := range usesOf(t) {
		e := effect{item: i, group: it.group, device: g.Kernel.Device, slot: slot, use: u, transfer: t}
		if slot >= ldsSlots {
			e.line, e.addr = factsOf(t.Line), d.st.LineOf(t.Addr)
			e.stays = t.Access.Stays
		}
		d.needRivals(&e)
	}
}

func (d *dependences) evictionEffect(i int) effect {
	it := &d.items[i]
	dirty := d.dirtyOf(it)
	e := effect{item: i, group: model.NoGroup, device: d.deviceOf(it), line: factsOf(dirty.Line), addr: dirty.Addr, slot: factsOf(dirty.Line).slot}
	e.writes = dirty.Bytes.Words()
	e.leaves = access.DeviceL2
	if it.kind == dieLineItem {
		e.group, e.leaves = it.group, access.DieL2
		if d.st.Peers && d.st.Mapping(e.addr, e.device).HoldsWrites() {
			e.stays = access.DeviceL2
		}
	}
	return e
}

func (d *dependences) needRivalsOfEviction(i int) {
	e := d.evictionEffect(i)
	d.needRivals(&e)
	// Another stream may wait for this line, which the end of a dispatch writes back for sure.
	if len(d.s.Work) > 1 && !d.Owed(i) {
		for _, c := range d.s.Work {
			if k := c.Kernel(); k != nil && k.Device == e.device {
				d.needProgressOf(k)
			}
		}
	}
}

// needProgressOf adds something that must happen before a dispatch can end.
func (d *dependences) needProgressOf(k *model.Kernel) {
	i := slices.IndexFunc(d.items, func(it item) bool {
		if it.kind > requestItem || d.s.Workgroups[it.group].Kernel != k {
			return false
		}
		return it.kind == requestItem || d.s.Workgroups[it.group].Waves[it.wave].Registers != nil
	})
	if i < 0 {
		d.needs.Everything = true
		return
	}
	d.need(i)
}

func (d *dependences) deviceOf(it *item) int {
	if it.kind == deviceLineItem {
		return it.group
	}
	return d.s.Workgroups[it.group].Kernel.Device
}

func (d *dependences) dirtyOf(it *item) *model.DirtyLine {
	if it.kind == deviceLineItem {
		return &d.s.L2s[it.group].Dirty[it.index]
	}
	return &d.s.Workgroups[it.group].Dirty[it.index]
}

// isIn reports whether an item is a dirty line in one of the L2s of a group.
func (d *dependences) isIn(it *item, levels access.Caches, group, device int) bool {
	return it.kind == dieLineItem && levels&access.DieL2 != 0 && it.group == group ||
		it.kind == deviceLineItem && levels&access.DeviceL2 != 0 && it.group == device
}
