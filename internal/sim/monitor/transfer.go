package monitor

import (
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/order"
)

// Transfer follows one copy or fill, as a wave of its own.
type Transfer struct {
	visit
	group groupState
}

// BeginTransfer is Begin for a copy or a fill.
func (m *Monitor) BeginTransfer(place *order.Work, alone bool) *Transfer {
	watch := m.newWatch(Mode{})
	watch.work, watch.findsRaces = &work{order: place, groupWaves: 1}, true
	m.begin(watch.work, 1, alone)
	m.running++
	t := &Transfer{group: groupState{watch: watch, first: watch.work.first, waves: []waveState{{known: clock{horizon: watch.work.inherited}}}}}
	t.visit = visit{l: &Listener{}, watch: watch, work: watch.work, g: &t.group, w: &t.group.waves[0], horizon: watch.work.horizon, role: role{records: true}}
	return t
}

// Move comes before some bytes are written. A fill has them from address zero. Either range may be outside all allocations.
func (t *Transfer) Move(to, from uint64, data []byte) {
	space, size := t.watch.monitor.space, uint64(len(data))
	t.data = data
	for _, a := range space.Overlapping(from, len(data)) {
		t.touch(a, from, size, 0)
	}
	for _, a := range space.Overlapping(to, len(data)) {
		t.touch(a, to, size, writes)
		copyUnwritten(space, a, max(to, a.Base), min(to+size, a.End()), from-to, from != 0)
	}
	// A small one may be a flag that a running kernel waits for.
	const largestSignal = 256
	if m := t.watch.monitor; size <= largestSignal {
		t.work.passedOn = m.now.Add(1)
		t.work.passOn(m, t.work.passedOn)
		t.words().join(to, to+size, &clock{ticks: [14]tick{t.work.passedOn}, horizon: t.work.inherited})
	}
}

func (t *Transfer) touch(a *memory.Allocation, at, size uint64, kind traits) {
	t.enter(a)
	t.stamp = stamp{wave: t.work.first, traits: kind}
	t.visitRun(at, at+size)
	t.leavePage()
}

// copyUnwritten makes a range of an allocation written, but for the bytes whose source, some distance away, is not.
func copyUnwritten(space *memory.Map, a *memory.Allocation, from, to, distance uint64, hasSource bool) {
	if !shadowOf(a).blank {
		return
	}
	var holes [][2]uint64
	for _, source := range space.Overlapping(from+distance, int(to-from)*flag(hasSource)) {
		eachPage(source, from+distance, to+distance, func(p *page, base, from, to uint64) {
			for from < to && p.unwritten.meets(from, to) {
				start, end := p.unwritten.run(from, to)
				holes, from = append(holes, [2]uint64{base + start - distance, base + end - distance}), end
			}
		})
	}
	eachPage(a, from, to, func(p *page, _, from, to uint64) {
		p.markWritten(from, to)
		p.tidy()
	})
	for _, hole := range holes {
		eachPage(a, hole[0], hole[1], func(p *page, _, from, to uint64) { p.markUnwritten(from, to) })
	}
}

// eachPage visits the part of a range of addresses that lies in an allocation, as offsets from the base of each page.
func eachPage(a *memory.Allocation, from, to uint64, visit func(p *page, base, from, to uint64)) {
	s := shadowOf(a)
	from, to = max(from, a.Base)-a.Base, min(to, a.End())-a.Base
	for start := from &^ (pageBytes - 1); start < to; start += pageBytes {
		visit(s.page(start, len(a.Bytes)), a.Base+start, max(from, start)-start, min(to-start, pageBytes))
	}
}

// End reports the transfer's races.
func (t *Transfer) End() { t.watch.End(Ending{}) }
