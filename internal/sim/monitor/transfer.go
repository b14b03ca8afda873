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

// Copy comes before some bytes are written that were read from an address. Either range may lie outside all allocations.
func (t *Transfer) Copy(to, from uint64, data []byte) {
	space, size := t.watch.monitor.space, uint64(len(data))
	var holes [][2]uint64 // the ranges of the destination whose source is unwritten
	for _, a := range space.Overlapping(from, len(data)) {
		t.visitRange(a, from, data, 0)
		eachPage(a, from, from+size, func(p *page, base, start, end uint64) {
			if p.unwritten.meets(start, end) && t.watch.monitor.readTaints(a, p, base-a.Base, start, end) {
				return
			}
			for p.unwritten.meets(start, end) {
				first, next := p.unwritten.run(start, end)
				holes, start = append(holes, [2]uint64{base + first - from + to, base + next - from + to}), next
			}
		})
	}
	if a := space.Find(to); space.Find(from) != nil && (a == nil || isOnHost(a)) {
		t.watch.monitor.results.Add(1)
	}
	t.Fill(to, data)
	for _, a := range space.Overlapping(to, len(data)) {
		for i := 0; shadowOf(a).blank && i < len(holes); i++ {
			eachPage(a, holes[i][0], holes[i][1], func(p *page, _, start, end uint64) { p.markUnwritten(start, end) })
		}
	}
}

// Fill comes before some bytes are written.
func (t *Transfer) Fill(to uint64, data []byte) {
	size := uint64(len(data))
	for _, a := range t.watch.monitor.space.Overlapping(to, len(data)) {
		t.visitRange(a, to, data, writes)
		eachPage(a, to, to+size, func(p *page, _, start, end uint64) {
			p.markWritten(start, end)
			p.tidy()
		})
	}
	// A small one may be a flag that a running kernel waits for.
	const largestSignal = 256
	if m := t.watch.monitor; size <= largestSignal {
		t.work.passedOn = m.now.Add(1)
		t.work.passOn(m, t.work.passedOn)
		t.words().join(to, to+size, &clock{ticks: [14]tick{t.work.passedOn}, horizon: t.work.inherited})
	}
}

func (t *Transfer) visitRange(a *memory.Allocation, at uint64, data []byte, kind traits) {
	t.enter(a)
	t.stamp, t.data = stamp{wave: t.work.first, traits: kind}, data
	t.visitRun(at, at+uint64(len(data)))
	t.leavePage()
}

// eachPage visits the part of a range of addresses that lies in an allocation, as offsets from the base of each page.
func eachPage(a *memory.Allocation, from, to uint64, visit func(p *page, base, from, to uint64)) {
	if to <= a.Base || from >= a.End() {
		return
	}
	s := shadowOf(a)
	from, to = max(from, a.Base)-a.Base, min(to, a.End())-a.Base
	for start := from &^ (pageBytes - 1); start < to; start += pageBytes {
		visit(s.page(start, len(a.Bytes)), a.Base+start, max(from, start)-start, min(to-start, pageBytes))
	}
}

// End reports the transfer's races.
func (t *Transfer) End() { t.watch.End(Ending{}) }
