// Package monitor finds races, reads of unwritten memory and divergent barriers in one run of the model.
//
// It works in two steps. While a dispatch runs, a Listener compares each access with the earlier ones to the same
// bytes, and collects suspects. When it has ended, it is run again from the same memory with each suspect's other
// value, which tells an error from what is harmless. docs/races.md has the definitions.
package monitor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Monitor follows all the work of one program. But for the listeners of an Independent watch, one goroutine uses it.
type Monitor struct {
	space   *memory.Map
	sites   sites
	ignored []*memory.Allocation
	running int // watches
	history

	now     atomic.Uint32 // the latest tick
	words   words
	devices []*device

	judgements map[string]*judgement
	reports    []Report
	taints     []*taint      // the latest
	results    atomic.Uint64 // counts the writes, by copies or kernels, to memory of the host
	credit     int64         // instructions that may be spent on suspects that have been harmless before
}

// history is what orders accesses. It is dropped whenever all later work must follow all earlier work.
type history struct {
	generation uint32
	works      []*work // the latest, by their first wave
	nextWave   uint32

	lastEnd   tick                 // of any work
	hostKnows tick                 // the latest release through memory that the program can watch
	published map[uint32]*releases // by the first wave of their workgroup
	retired   []uint32             // those of published that have ended, oldest first
}

// device is the L2 of one GPU.
type device struct {
	writtenBackAt tick
	fresh         clock
}

// What is older than these counts as ordered.
const keptWorks, keptGroups = 1024, 2048

// lastTick leaves room for the dispatches that are running when it is passed.
const lastTick = math.MaxUint32 / 2

// generations is shared, since an allocation can pass from one monitor to another.
var generations atomic.Uint32

// Report is a finding that does not stop a program.
type Report struct {
	finding.Finding
	Dispatch *plan.Dispatch // nil if only copies and fills have a part in it
}

// New returns a monitor of an address space.
func New(space *memory.Map) *Monitor {
	m := &Monitor{space: space, judgements: map[string]*judgement{}, credit: firstCredit}
	m.forget()
	return m
}

func (m *Monitor) forget() {
	if m.now.Load() > lastTick {
		m.now.Store(0)
		m.words, m.devices = nil, nil
	}
	m.history = history{generation: generations.Add(1), nextWave: 1, published: map[uint32]*releases{}}
}

// Reports returns what has been found, once the program has ended: each pair of lines once, in the order in which they were.
func (m *Monitor) Reports() []Report {
	m.reportTaints(true)
	return m.reports
}

// Add reports a finding of the model that a run can go on from, once for each line of a kernel.
func (m *Monitor) Add(r Report) {
	if j := m.judgementOf(fmt.Sprint(r.Kind, r.Location, r.Dispatch.Kernel.Name())); !j.final {
		m.report(j, r)
	}
}

// Ignore leaves out a buffer through which kernels call the runtime. A dispatch that uses it cannot be run again.
func (m *Monitor) Ignore(a *memory.Allocation) {
	if a != nil && !slices.Contains(m.ignored, a) {
		m.ignored = append(m.ignored, a)
	}
}

// MarkAllWritten is for memory that a kernel might have written, had it been run.
func (m *Monitor) MarkAllWritten() {
	for _, a := range m.space.All() {
		a.Shadow.Store(newShadow(a, false))
	}
}

func (m *Monitor) device(index int) *device {
	for len(m.devices) <= index {
		m.devices = append(m.devices, &device{})
	}
	return m.devices[index]
}

func (m *Monitor) retire(g *groupState) {
	if g.releases == nil || !g.watch.Late {
		return
	}
	if m.retired = append(m.retired, g.first); len(m.retired) > keptGroups {
		if w := m.workOf(m.retired[0]); w != nil {
			w.forgotten = max(w.forgotten, m.retired[0]+w.groupWaves-1)
		}
		delete(m.published, m.retired[0])
		m.retired = m.retired[1:]
	}
}

// work is a dispatch, a copy or a fill, with the numbers of its waves.
type work struct {
	order      *order.Work
	dispatch   *plan.Dispatch // nil for a copy or a fill
	device     int
	first, end uint32
	groupWaves uint32
	horizon    uint32 // it follows all waves below this
	forgotten  uint32 // the releases of its waves up to this may be gone

	inherited tick // the newest release that the work before it had learnt of
	learnt    tick
	endedAt   tick
	passedOn  tick // the first release by work that follows it
	passes    bool // it has made a release
}

func (w *work) holds(wave uint32) bool     { return wave-w.first < w.end-w.first }
func (w *work) waveOf(wave uint32) int     { return int((wave - w.first) % w.groupWaves) }
func (w *work) groupOf(wave uint32) uint32 { return wave - uint32(w.waveOf(wave)) }
func (w *work) follows(earlier *work) bool {
	return earlier.endedAt != 0 && w.order.Follows(earlier.order)
}

// isKnownTo reports whether the end of the work may have been passed on, by later work or by the host.
func (w *work) isKnownTo(c *clock) bool {
	return w.passedOn != 0 && c.newest() >= w.passedOn || w.endedAt != 0 && c.host >= w.endedAt
}

// passOn notes a release, which tells of all the work that this one follows.
func (w *work) passOn(m *Monitor, at tick) {
	if w.passes {
		return
	}
	w.passes = true
	for _, earlier := range m.works {
		if earlier.passedOn == 0 && w.follows(earlier) {
			earlier.passedOn = at
		}
	}
}

func (m *Monitor) workOf(wave uint32) *work {
	i, _ := slices.BinarySearchFunc(m.works, wave, func(w *work, wave uint32) int { return cmp.Compare(w.end-1, wave) })
	if i < len(m.works) && m.works[i].holds(wave) {
		return m.works[i]
	}
	return nil
}

// begin numbers the waves of some work. With alone, all other pending work waits for it.
func (m *Monitor) begin(w *work, waves int, alone bool) {
	isOpen := func(earlier *work) bool { return !earlier.order.Seen() || !w.follows(earlier) }
	isFull := uint64(m.nextWave)+uint64(waves) > math.MaxUint32 || m.now.Load() > lastTick
	if m.running == 0 && (isFull || alone && !slices.ContainsFunc(m.works, isOpen)) {
		m.forget()
	}
	w.first, w.end = m.nextWave, m.nextWave+uint32(waves)
	w.horizon, w.inherited = w.first, m.hostKnows
	for _, earlier := range m.works {
		if w.follows(earlier) {
			w.inherited = max(w.inherited, earlier.learnt)
		} else {
			w.horizon = min(w.horizon, earlier.first)
		}
	}
	w.learnt, m.nextWave = w.inherited, w.end
	m.works = append(m.works[max(0, len(m.works)-keptWorks):], w)
}

func (m *Monitor) end(w *work) {
	w.endedAt = m.now.Add(1)
	m.lastEnd = w.endedAt
}
