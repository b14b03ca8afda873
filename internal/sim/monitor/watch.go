package monitor

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/sim/order"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Mode says how the model runs a dispatch.
type Mode struct {
	// Late is set if its requests can take effect after they are issued, and its workgroups may synchronise.
	Late bool
	// Independent is set if its workgroups run on several cores. That is void once the watch is Conflicted.
	Independent bool
}

// Watch follows one run of a dispatch.
type Watch struct {
	Mode
	monitor    *Monitor
	work       *work // nil unless findsRaces
	findsRaces bool
	journal    *journal // nil if the allocations' own bytes are not the ones in use
	results    uint64   // Monitor.results at its start
	trial      *trial   // nil in a first run

	conflicted  atomic.Bool
	callsHost   bool // it has used an ignored buffer
	signalsHost bool // it has made a deliberate access to memory that the program can watch

	mutex       sync.Mutex
	races       []*race
	racesByPair map[[2]uint32]*race // by the sites' numbers; nil for a pair that is not to be judged
	beaten      map[spot]beatenWrite
	reads       map[string]*undefinedRead
	divergences map[*site]divergence
}

func (m *Monitor) newWatch(mode Mode) *Watch {
	return &Watch{Mode: mode, monitor: m, racesByPair: map[[2]uint32]*race{}, reads: map[string]*undefinedRead{}, divergences: map[*site]divergence{}}
}

// Begin watches a dispatch that works on the allocations' own bytes. With alone, all other pending work waits for it.
// End or Abandon must follow.
func (m *Monitor) Begin(d *plan.Dispatch, place *order.Work, alone bool, mode Mode) *Watch {
	w := m.newWatch(mode)
	w.work = &work{order: place, dispatch: d, device: d.Device, groupWaves: uint32(d.WavesPerGroup())}
	w.findsRaces, w.journal, w.results = true, &journal{pages: map[*page]*savedPage{}}, m.results.Load()
	m.begin(w.work, d.Waves(), alone)
	m.running++
	return w
}

// BeginPlan watches one run of a whole plan, whose buffers count as written. It looks for no races.
func (m *Monitor) BeginPlan() *Watch { return m.newWatch(Mode{Late: true}) }

// Conflicted reports whether the result of an Independent run may depend on the order of its workgroups, or has a race to judge.
func (w *Watch) Conflicted() bool { return w.conflicted.Load() }

// CallsHost reports whether the dispatch has asked the runtime for something, as printf does.
func (w *Watch) CallsHost() bool { return w.callsHost }

// SignalsHost reports whether the dispatch may have told the program something, or been told, through memory.
func (w *Watch) SignalsHost() bool { return w.signalsHost }

// Undo puts back what the run has written, and returns the pages as it left them. They last until the watch has ended.
func (w *Watch) Undo() Pages { return w.journal.swap() }

// Abandon ends a watch with no judgement. Its accesses race with nothing.
func (w *Watch) Abandon() {
	m := w.monitor
	m.works = slices.DeleteFunc(m.works, func(other *work) bool { return other == w.work })
	w.close()
}

func (w *Watch) close() {
	if w.journal != nil {
		w.journal.close()
	}
	if w.work != nil {
		w.monitor.end(w.work)
		w.monitor.running--
	}
}
