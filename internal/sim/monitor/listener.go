package monitor

import (
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Listener tells watches of what one stepper does.
type Listener struct {
	model.NoListener
	st              *model.Stepper
	watchOf         func(*model.Kernel) *Watch
	capacity        counts
	scalarCounter   access.Counter
	scalarLoadFirst bool

	visit, logVisit visit
	logged          wave.Request // of logVisit
	copiedUnwritten []int        // the bytes of LDS that the instruction is about to load unwritten ones into
	sites           [1024]*site  // those used last, by their address
	spare           []*groupState
}

// Listen attaches a listener to a stepper. All watches must be of one monitor.
func Listen(st *model.Stepper, watchOf func(*model.Kernel) *Watch) {
	l := &Listener{st: st, watchOf: watchOf, scalarCounter: access.LDSCounter}
	assumed, _ := model.Assumed(st.Model) // the machine has accepted the names
	l.scalarLoadFirst = assumed&model.ScalarLoadFirst != 0
	if st.Target.HasScalarCounter() {
		l.scalarCounter = access.ScalarCounter
	}
	for c := range access.NumCounters {
		l.capacity[c] = uint32(c.Capacity(st.Target))
	}
	st.Listen(l)
}

func statesOf(mg *model.Group, mw *model.Wavefront) (*groupState, *waveState) {
	g := mg.Watch.(*groupState)
	return g, &g.waves[mw.Index]
}

func (l *Listener) siteOf(g *groupState, in *wave.Instr, lds bool) *site {
	key, slot := siteKey{in, lds}, in.Addr/4*2
	if lds {
		slot++
	}
	held := &l.sites[slot%uint64(len(l.sites))]
	if *held == nil || (*held).siteKey != key {
		*held = g.watch.monitor.sites.of(g.kernel.Kernel.Object, key)
	}
	return *held
}

// OnStart is part of model.Listener.
func (l *Listener) OnStart(mg *model.Group) {
	var g *groupState
	if last := len(l.spare) - 1; last >= 0 {
		g, l.spare = l.spare[last], l.spare[:last]
	} else {
		g = &groupState{}
	}
	watch, waves := l.watchOf(mg.Kernel), len(mg.Waves)
	*g = groupState{watch: watch, kernel: mg.Kernel, id: mg.ID, waves: slices.Grow(g.waves[:0], waves)[:waves], lds: g.lds}
	var known clock
	if watch.findsRaces {
		g.first, known.horizon = watch.work.first+uint32(mg.ID*waves), watch.work.inherited
	}
	for i := range g.waves {
		w := &g.waves[i]
		*w = waveState{index: i, known: known, acquires: w.acquires[:0], scratch: w.scratch[:0]}
	}
	g.lds.reset(len(mg.LDS))
	mg.Watch = g
}

// OnIssue is part of model.Listener.
func (l *Listener) OnIssue(mg *model.Group, mw *model.Wavefront, t *model.Transfer, within *memory.Allocation) {
	g, w := statesOf(mg, mw)
	r, counter := t.Operands, counterOf(t.Instr)
	if l.count(w, counter); t.Instr.Op.Space == isa.Flat {
		l.count(w, access.LDSCounter)
	}
	if len(w.patches) > 0 || len(w.acquires) > 0 {
		w.dropOverwrittenPatches(r)
		l.complete(g, w, mw)
	}
	v := &l.visit
	v.l, v.watch, v.work, v.g, v.w, v.r = l, g.watch, g.watch.work, g, w, r
	if r.Global != 0 && (within == nil || !within.ReadOnly) {
		v.prepare(false, counter, &t.Access)
		v.visitGlobal(within)
	}
	if r.LDS != 0 {
		v.visitLDS(mg.LDS)
	}
	if t.LoadsToLDS() {
		v.visitLoadToLDS(mg.LDS, counter)
	}
	if r.Private != 0 {
		v.visitScratch(counter)
	}
}

// visitGlobal takes the lanes of one allocation at a time.
func (v *visit) visitGlobal(within *memory.Allocation) {
	r := v.r
	if within != nil {
		v.visitAllocation(within, r.Global)
		return
	}
	for lanes := r.Global; lanes != 0; {
		first := bits.TrailingZeros64(lanes)
		a, inside := v.watch.monitor.space.Overlapping(r.Addr[0][first], r.Bytes)[0], uint64(1)<<first
		for lane := range members(lanes) {
			if address := r.Addr[0][lane]; a.Holds(address, 1) || lane == first {
				if inside |= 1 << lane; address+uint64(r.BytesOf(lane)) > a.End() && r.Instr.Op.Class == isa.Load {
					v.allocation = a
					v.suspectRead(pastEnd, lane, 0, address, func(at uint64) bool { return v.watch.monitor.space.Find(at) == nil })
				}
			}
		}
		if lanes &^= inside; !a.ReadOnly {
			v.visitAllocation(a, inside)
		}
	}
}

func (v *visit) visitAllocation(a *memory.Allocation, lanes uint64) {
	watch := v.watch
	if watch.journal == nil {
		return
	}
	if slices.Contains(watch.monitor.ignored, a) {
		watch.callsHost = true
		return
	}
	v.enter(a)
	if v.onHost && watch.Late && v.site.intent.Reason != Plain {
		watch.signalsHost = true
	}
	if results := &watch.monitor.results; v.onHost && v.stamp.traits.has(writes) && results.Load() == watch.results {
		results.Add(1)
	}
	if watch.Late {
		v.narrowToMemory(a)
	}
	v.alter(lanes)
	v.visitLanes(lanes, v.r.Addr[:v.r.Parts])
	v.leavePage()
}

// narrowToMemory applies what the L2s do with one kind of memory.
func (v *visit) narrowToMemory(a *memory.Allocation) {
	mapping := v.l.st.Target.Mapping(a.Kind, a.Home == v.g.kernel.Device)
	v.hits, v.stamp.traits = v.access.Hits, v.stamp.traits&^(staysInDie|staysInDevice)
	if !mapping.GoesStale() {
		v.hits &^= access.DeviceL2
	}
	if mapping.HoldsWrites() && v.access.Stays&access.DieL2 != 0 {
		v.stamp.traits |= staysInDie
	}
	if mapping.HoldsWrites() && v.access.Stays&access.DeviceL2 != 0 {
		v.stamp.traits |= staysInDevice
	}
}

// members yields the lanes of a mask.
func members(set uint64) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for set != 0 && yield(bits.TrailingZeros64(set)) {
			set &= set - 1
		}
	}
}
