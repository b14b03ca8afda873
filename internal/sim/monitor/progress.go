package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// counts has a number of instructions for each counter.
type counts [access.NumCounters]uint32

func (c *counts) covers(a stamp) bool { return c[a.traits.counter()] >= a.count }

func (c *counts) join(other *counts) {
	for i := range c {
		c[i] = max(c[i], other[i])
	}
}

// joinVector takes only the counters of vector memory.
func (c *counts) joinVector(other *counts) {
	for _, i := range [...]access.Counter{access.LoadCounter, access.StoreCounter} {
		c[i] = max(c[i], other[i])
	}
}

// progress says how many of one wave's instructions are known to have reached each stage.
type progress struct {
	issued, done        counts
	leftDie, leftDevice counts // written back from that L2
}

func (p *progress) join(other *progress) {
	p.issued.join(&other.issued)
	p.done.join(&other.done)
	p.leftDie.join(&other.leftDie)
	p.leftDevice.join(&other.leftDevice)
}

// view is what a wave knows of each wave of its workgroup. It is shared, and so never changed. It may be nil.
type view []progress

var noProgress progress

func (v view) of(wave int) *progress {
	if v == nil {
		return &noProgress
	}
	return &v[wave]
}

func (v view) is(other view) bool { return len(v) == len(other) && (v == nil || &v[0] == &other[0]) }

// editable returns a copy for a workgroup of some size.
func (v view) editable(waves int) view {
	if v == nil {
		return make(view, waves)
	}
	return slices.Clone(v)
}

func (v view) join(other view) {
	for i := range other {
		v[i].join(&other[i])
	}
}

// groupState is what is known of a running workgroup.
type groupState struct {
	watch  *Watch
	kernel *model.Kernel
	id     int
	first  uint32 // the number of its first wave
	waves  []waveState
	lds    ldsShadow

	// What all waves knew when the latest barrier opened, and where it is.
	view    view
	known   clock
	barrier *wave.Instr

	signals
	suspected []suspicion
}

// waveState is what one wave has done, and what it knows of the others.
type waveState struct {
	index   int
	own     progress
	arrived progress // own, at its latest barrier or at its end
	view    view
	known   clock
	// What it knew when it last emptied a first-level cache of its own.
	freshView view
	fresh     clock

	writeBack writeBack
	acquires  []acquire
	released  *release // nil once that no longer holds all that it knows
	acquirer  *site    // its latest deliberate read that brought news

	barrier       *wave.Instr
	barrierLanes  uint64
	scratch       []uint64 // for each byte, the lanes that have written it
	patches       []patch
	lastLoadToLDS stamp
}

// writeBack is one that no wait has covered.
type writeBack struct {
	levels  access.Caches
	counter access.Counter
	count   uint32
	issued  counts
}

// count puts an instruction on a counter. A full counter has made the wave wait for its oldest (rule 3).
func (l *Listener) count(w *waveState, c access.Counter) {
	w.own.issued[c]++
	if c != access.ScalarCounter && w.own.issued[c]-w.own.done[c] > l.capacity[c] {
		w.own.done[c]++
	}
}

// OnCount is part of model.Listener.
func (l *Listener) OnCount(mg *model.Group, mw *model.Wavefront, in *wave.Instr) {
	_, w := statesOf(mg, mw)
	l.count(w, counterOf(in))
}

// OnWait is part of model.Listener.
func (l *Listener) OnWait(mg *model.Group, mw *model.Wavefront, in *wave.Instr) {
	g, w := statesOf(mg, mw)
	waits, own := in.Access.Waits, &w.own
	for c := access.LoadCounter; c < access.NumCounters; c++ {
		if limit, ok := waits.Limit(c); ok && c != access.ScalarCounter && own.issued[c]-own.done[c] > uint32(limit) {
			own.done[c], w.released = own.issued[c]-uint32(limit), nil
		}
	}
	if c := access.ScalarCounter; own.done[c] != own.issued[c] && waits.Covers(l.scalarCounter, true, 0) {
		own.done[c], w.released = own.issued[c], nil
	}
	if l.st.Target.Family == target.GFX90A && g.watch.Late && waits.Covers(access.LoadCounter, true, 0) {
		g.coverSiblings(w, 0) // rule 8
	}
	if len(w.acquires) > 0 || len(w.patches) > 0 || w.writeBack.levels != 0 {
		l.complete(g, w, mw)
	}
}

// complete does what follows from the instructions that have become done.
func (l *Listener) complete(g *groupState, w *waveState, mw *model.Wavefront) {
	w.applyPatches(mw.Registers)
	l.completeAcquires(g, w)
	if b := &w.writeBack; b.levels != 0 && w.own.done[b.counter] >= b.count {
		w.own.writeBack(&b.issued, b.levels)
		g.coverSiblings(w, b.levels)
		if b.levels&access.DeviceL2 != 0 {
			g.watch.monitor.device(g.kernel.Device).writtenBackAt = g.watch.monitor.now.Load()
		}
		b.levels, w.released = 0, nil
	}
}

func (p *progress) writeBack(these *counts, levels access.Caches) {
	p.done.joinVector(these)
	if levels != 0 {
		p.leftDie.joinVector(these)
	}
	if levels&access.DeviceL2 != 0 {
		p.leftDevice.joinVector(these)
	}
}

// coverSiblings applies a write-back, or just its wait, to what the other waves are known to have done (rules 7 and 8).
func (g *groupState) coverSiblings(w *waveState, levels access.Caches) {
	edited := false
	for i := range w.view {
		p := w.view[i]
		if g.kernel.SharesQueue {
			p.writeBack(&p.issued, levels)
		} else {
			p.writeBack(&p.done, levels)
		}
		if p == w.view[i] {
			continue
		}
		if !edited {
			w.view, w.released, edited = w.view.editable(len(g.waves)), nil, true
		}
		w.view[i] = p
	}
}

// OnCache is part of model.Listener.
func (l *Listener) OnCache(mg *model.Group, mw *model.Wavefront, _ *wave.Instr, a *access.Access) {
	g, w := statesOf(mg, mw)
	if a.Counter != access.NoCounter {
		l.count(w, a.Counter)
	}
	if !g.watch.findsRaces {
		return
	}
	if b := &w.writeBack; a.WritesBack != 0 {
		if b.levels == 0 {
			b.counter, b.count = a.Counter, w.own.issued[a.Counter]
		}
		b.levels, b.issued, w.released = b.levels|a.WritesBack, w.own.issued, nil
	}
	if a.Invalidates&access.FirstLevel != 0 {
		w.freshView = w.view
	}
	for _, level := range staleLevels {
		if a.Invalidates&level != 0 && !w.known.empty() {
			g.freshness(w, level).join(&w.known)
		}
	}
}
