package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// A deliberate write passes on what its wave knows as it is issued, and a deliberate read takes all that its word
// holds once a wait has covered it. That is never less than the write that it read had passed on.

// release is what a wave knew at a deliberate write. It never changes.
type release struct {
	tick  tick
	wave  int
	site  *site
	own   progress
	view  view
	known clock // with tick
	hasty bool  // no wait had covered its write-back
}

func (r *release) progressOf(wave int) progress {
	p := *r.view.of(wave)
	if wave == r.wave {
		p.join(&r.own)
	}
	return p
}

// releases holds the latest of one workgroup.
type releases struct {
	latest []*release // oldest first
	// older joins those that no longer fit, and stands at the tick of the first of them.
	older *release
}

const keptReleases = 48

func (rs *releases) add(r *release, waves int) {
	if len(rs.latest) == keptReleases {
		oldest := rs.latest[0]
		if rs.older == nil {
			rs.older = &release{tick: oldest.tick, wave: model.NoWave, site: oldest.site, view: make(view, waves)}
		}
		rs.older.view.join(oldest.view)
		rs.older.view[oldest.wave].join(&oldest.own)
		rs.latest = slices.Delete(rs.latest, 0, 1)
	}
	rs.latest = append(rs.latest, r)
}

// each visits them newest first, until visit returns false.
func (rs *releases) each(visit func(*release) bool) {
	for _, r := range slices.Backward(rs.latest) {
		if !visit(r) {
			return
		}
	}
	if rs.older != nil {
		visit(rs.older)
	}
}

// hasUpdateBefore reports whether a wave has run some read-modify-write before an access of its own.
func (rs *releases) hasUpdateBefore(a stamp, wave int, update *site) bool {
	return update.instr.Op.Class == isa.Atomic && slices.ContainsFunc(rs.latest, func(r *release) bool {
		return r.wave == wave && r.site == update && !r.own.issued.covers(a)
	})
}

func (c *clock) knows(r *release) bool {
	return c.has(r.tick) || r.wave == model.NoWave && c.newest() >= r.tick
}

// words holds a clock for each word that deliberate accesses use. Words that share one can hide a race.
type words []clock

const globalWords, ldsWords = 4096, 64

func (ws words) of(address uint64) *clock {
	// The words of an array differ, and so mostly do those at the same place in different arrays.
	word := address / 4
	return &ws[(word+word/uint64(len(ws))*0x9e3779b97f4a7c15>>40)%uint64(len(ws))]
}

func (ws words) join(from, to uint64, passed *clock) {
	for word := from &^ 3; word < to; word += 4 {
		ws.of(word).join(passed)
	}
}

// signals is a workgroup's part in releases and acquires.
type signals struct {
	releases *releases // nil until it has made one
	ldsWords words
	fresh    [len(staleLevels)]clock // what was known here when each shared cache was last emptied
	acquirer *site
}

var staleLevels = [...]access.Caches{access.ScalarCache, access.FirstLevel, access.GL1, access.DeviceL2}

// freshness returns what was known when a cache on a wave's path was last emptied.
func (g *groupState) freshness(w *waveState, level access.Caches) *clock {
	switch {
	case level == access.FirstLevel && g.kernel.CachePerWave:
		return &w.fresh
	case level == access.DeviceL2:
		return &g.watch.monitor.device(g.kernel.Device).fresh
	}
	return &g.fresh[slices.Index(staleLevels[:], level)]
}

func (v *visit) words() words {
	held, size := &v.watch.monitor.words, globalWords
	if v.lds {
		held, size = &v.g.ldsWords, ldsWords
	}
	if *held == nil {
		*held = make(words, size)
	}
	return *held
}

// release returns what a wave can pass on at a write.
func (g *groupState) release(w *waveState, at *site) *release {
	if r := w.released; r != nil && r.site.lds == at.lds {
		return r
	}
	m := g.watch.monitor
	r := &release{tick: m.now.Add(1), wave: w.index, site: at, own: w.own, view: w.view, known: w.known, hasty: w.writeBack.levels != 0}
	r.known.add(r.tick)
	if at.lds {
		r.own.done[access.LDSCounter] = r.own.issued[access.LDSCounter] // rule 2
	}
	if g.releases == nil {
		if g.releases = new(releases); g.watch.Late {
			m.published[g.first] = g.releases
		}
	}
	g.releases.add(r, len(g.waves))
	w.released = r
	return r
}

// releaseAsOf stands in for the release of a past store to LDS, which would cost too much to keep for each. It has all
// that the wave knows by now, but for its accesses to LDS since that store and its latest release.
func (g *groupState) releaseAsOf(store stamp) *release {
	w, last := &g.waves[store.wave-g.first], store.count
	if g.releases != nil {
		g.releases.each(func(r *release) bool {
			last = max(last, r.progressOf(w.index).issued[access.LDSCounter])
			return r.wave != w.index
		})
	}
	then := *w
	then.own.issued[access.LDSCounter], then.released, w.released = last, nil, nil
	return g.release(&then, g.watch.monitor.sites.at(store))
}

// signal passes on what the wave knows to those who read some bytes deliberately.
func (v *visit) signal(from, to uint64) {
	r := v.g.release(v.w, v.site)
	v.words().join(from, to, &r.known)
	if !v.lds {
		v.work.passOn(v.watch.monitor, r.tick)
		if v.onHost {
			v.watch.monitor.hostKnows = r.tick
		}
	}
}

// signalLate is signal for an unmarked store, which has just turned out to be deliberate.
func (v *visit) signalLate(store stamp) {
	m := v.watch.monitor
	if v.lds {
		v.words().join(v.from, v.to, &v.g.releaseAsOf(store).known)
		return
	}
	work := m.workOf(store.wave)
	if work == nil {
		return
	}
	now := m.now.Add(1)
	passed := clock{horizon: now} // if its release is no longer kept
	if rs := m.published[work.groupOf(store.wave)]; rs != nil {
		isAtStore := func(r *release) bool { return r.wave == work.waveOf(store.wave) && r.own.issued.covers(store) }
		if i := slices.IndexFunc(rs.latest, isAtStore); i >= 0 {
			passed = rs.latest[i].known
			work.passOn(m, rs.latest[i].tick)
		}
	}
	v.words().join(v.from, v.to, &passed)
}

// acquire is a word that a deliberate read, which no wait has covered, has read.
type acquire struct {
	word    *clock
	site    *site
	counter access.Counter
	onHost  bool
	count   uint32
}

// listen makes the wave learn what some bytes pass on, once it has waited for this access.
func (v *visit) listen(from, to uint64) {
	words, w := v.words(), v.w
	for word := from &^ 3; word < to; word += 4 {
		a := acquire{words.of(word), v.site, v.stamp.traits.counter(), v.onHost, v.stamp.count}
		if len(w.acquires) == 0 || w.acquires[len(w.acquires)-1] != a {
			w.acquires = append(w.acquires, a)
		}
	}
}

func (l *Listener) completeAcquires(g *groupState, w *waveState) {
	m, before := g.watch.monitor, w.known
	var reader *site
	w.acquires = slices.DeleteFunc(w.acquires, func(a acquire) bool {
		if w.own.done[a.counter] < a.count {
			return false
		}
		if w.known.join(a.word); a.onHost {
			w.known.join(&clock{horizon: m.hostKnows, host: m.lastEnd})
		}
		reader = a.site
		return true
	})
	if reader == nil || w.known == before {
		return
	}
	w.released, w.acquirer = nil, reader
	if !reader.lds {
		g.acquirer, g.watch.work.learnt = reader, max(g.watch.work.learnt, w.known.newest())
	}
	if g.releases != nil && len(g.waves) > 1 {
		g.learnFromSiblings(w, &before)
	}
}

// learnFromSiblings adds to a wave's view the releases of its own workgroup that it has just learnt of.
func (g *groupState) learnFromSiblings(w *waveState, before *clock) {
	var learnt view
	// A wave's latest known release holds all that its earlier ones do.
	unheard := uint64(1)<<len(g.waves) - 1 - 1<<w.index
	g.releases.each(func(r *release) bool {
		if r.wave != model.NoWave && unheard>>r.wave&1 == 0 || !w.known.knows(r) {
			return unheard != 0
		}
		if r.wave != model.NoWave {
			if unheard &^= 1 << r.wave; before.knows(r) {
				return unheard != 0
			}
		}
		if learnt == nil {
			learnt = w.view.editable(len(g.waves))
		}
		if learnt.join(r.view); r.wave != model.NoWave {
			learnt[r.wave].join(&r.own)
		}
		return unheard != 0
	})
	if learnt != nil {
		w.view = learnt
	}
}
