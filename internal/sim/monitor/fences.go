package monitor

import (
	"bytes"
	"iter"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Fences finds volatile data that a flag or a lock hands over without the fences that the source needs. The machine
// code orders such data anyway, and a fence may leave no instruction, so it takes the fences from the IR. Wherever
// that leaves a doubt it assumes one.
type Fences struct {
	model.NoListener
	object  *codeobj.Object
	space   *memory.Map
	intents *Intents
	sites   map[*wave.Instr]*sourceSite
	ways    map[way]codeobj.Fencing
	reports []Report
	run     *fencedRun // nil between runs
}

// A run follows this many executions of each store, and ends at this many words.
const storesPerSite, mostFencedWords = 64, 1 << 20

type fencedRun struct {
	stores  []volatileStore
	counts  map[*sourceSite]int
	latest  map[uint64]int // the store to each word
	signals map[signalWord]news
	waves   map[model.Actor]*fencedWave
	before  map[*model.Kernel]int // the stores that came before its start
}

// signalWord has a workgroup if it is in LDS.
type signalWord struct {
	group   model.Actor
	address uint64
}

type fencedWave struct {
	actor model.Actor
	news  news
	last  *sourceSite
}

// WatchFences attaches to a stepper, if the source has a volatile store.
func WatchFences(st *model.Stepper, o *codeobj.Object, intents *Intents) *Fences {
	f := &Fences{object: o, space: st.Memory, intents: intents, sites: map[*wave.Instr]*sourceSite{}, ways: map[way]codeobj.Fencing{}}
	if o.HasVolatileStore() {
		st.Listen(f)
	}
	return f
}

// Begin comes before a run that is to be followed.
func (f *Fences) Begin() {
	f.run = &fencedRun{
		counts: map[*sourceSite]int{}, latest: map[uint64]int{}, signals: map[signalWord]news{},
		waves: map[model.Actor]*fencedWave{}, before: map[*model.Kernel]int{},
	}
}

// End comes after it.
func (f *Fences) End() { f.run = nil }

// Reports has each line that lacks a fence once.
func (f *Fences) Reports() []Report { return f.reports }

// advance takes a wave through the fences that may have come since its last site.
func (f *Fences) advance(w *fencedWave, to *sourceSite) {
	if len(w.news) == 0 {
		return
	}
	taken := way{w.actor.Dispatch.Kernel, w.last, to}
	fencing, known := f.ways[taken]
	if !known {
		if fencing = taken.fencing(); w.last != nil {
			fencing.Acquire = max(fencing.Acquire, w.last.origins.Fencing().Acquire)
		}
		f.ways[taken] = fencing
	}
	f.run.fence(w, fencing)
}

func (r *fencedRun) waveOf(g *model.Group, w *model.Wavefront) *fencedWave {
	actor := model.ActorOf(g, w)
	if r.waves[actor] == nil {
		r.waves[actor] = &fencedWave{actor: actor}
	}
	return r.waves[actor]
}

func (r *fencedRun) fence(w *fencedWave, fencing codeobj.Fencing) {
	if fencing == (codeobj.Fencing{}) {
		return
	}
	w.news = w.news.changed(func(store int, h hearsay) hearsay {
		needed := r.stores[store].scopeWith(w.actor)
		if fencing.Acquire >= needed {
			h.lock = nil
		}
		if h.released >= needed {
			h.released = max(h.released, fencing.Release)
		}
		return h
	})
}

// OnStart is part of model.Listener.
func (f *Fences) OnStart(g *model.Group) {
	if r := f.run; r != nil {
		if _, started := r.before[g.Kernel]; !started {
			r.before[g.Kernel] = len(r.stores)
		}
	}
}

// OnIssue is part of model.Listener. A write signals as it is issued, and a read listens both then and as it takes
// effect, so that no chain is missed.
func (f *Fences) OnIssue(g *model.Group, mw *model.Wavefront, t *model.Transfer, _ *memory.Allocation) {
	r, s := f.run, f.siteOf(t.Instr, t.Operands.LDS != 0)
	if r == nil || s == nil {
		return
	}
	w := r.waveOf(g, mw)
	f.advance(w, s)
	w.last = s
	f.meetStores(w, s, t.Operands, r.before[g.Kernel])
	r.listen(w, s, t.Operands)
	if t.Writes() {
		r.fence(w, codeobj.Fencing{Release: s.origins.Fencing().Release})
		r.signal(w, s, t.Operands)
		r.store(w, s, t.Operands)
	}
	if len(r.signals)+len(r.latest)+len(r.waves) > mostFencedWords {
		f.End()
	}
}

// OnPerform is part of model.Listener.
func (f *Fences) OnPerform(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	if s := f.sites[t.Instr]; f.run != nil && s != nil {
		f.run.listen(f.run.waveOf(g, w), s, t.Operands)
	}
}

// OnOpen is part of model.Listener. Any barrier counts as __syncthreads().
func (f *Fences) OnOpen(g *model.Group) {
	r := f.run
	if r == nil {
		return
	}
	var all news
	for _, mw := range g.Waves {
		w := r.waveOf(g, mw)
		f.advance(w, nil)
		r.fence(w, codeobj.Fencing{Release: access.Workgroup, Acquire: access.Workgroup})
		all = all.joined(w.news)
	}
	for _, mw := range g.Waves {
		r.waveOf(g, mw).news = all
	}
}

// wordsOf yields each word that an instruction reaches, with its lane.
func wordsOf(by model.Actor, r *wave.Request) iter.Seq2[signalWord, int] {
	by.Wave = model.NoWave
	return func(yield func(signalWord, int) bool) {
		for lane := range members(r.Global | r.LDS) {
			var word signalWord
			if r.LDS>>lane&1 != 0 {
				word.group = by
			}
			for part := range r.Parts {
				for offset := 0; offset < r.Bytes; offset += 4 {
					if word.address = r.Addr[part][lane] + uint64(offset); !yield(word, lane) {
						return
					}
				}
			}
		}
	}
}

func (w signalWord) isGlobal() bool { return w.group.Dispatch == nil }

func (r *fencedRun) listen(w *fencedWave, s *sourceSite, request *wave.Request) {
	if !s.instr.Returns() {
		return
	}
	var previous news
	for word, lane := range wordsOf(w.actor, request) {
		if told := r.signals[word]; !told.is(previous) {
			isLock := takesLock(request, lane)
			previous, w.news = told, w.news.joined(told.changed(func(store int, h hearsay) hearsay {
				needed, known := r.stores[store].scopeWith(w.actor), w.news.of(store)
				h.heard = !s.isData || h.released >= needed // data may race on purpose, and then signals nothing
				if isLock && !known.isInOrder(needed) {
					h.lock = s
				}
				return h
			}))
		}
	}
}

// takesLock reports whether a lane swaps something else for a zero.
func takesLock(r *wave.Request, lane int) bool {
	if op := r.Instr.Op; op.Class != isa.Atomic || op.Atomic != isa.AtomicCmpSwap && op.Atomic != isa.AtomicSwap {
		return false
	}
	word := make([]byte, r.Bytes)
	r.Atomic(lane, word)
	return !bytes.Equal(word, zeroPage[:r.Bytes])
}

func (r *fencedRun) signal(w *fencedWave, s *sourceSite, request *wave.Request) {
	told := w.news.changed(func(store int, h hearsay) hearsay {
		if h.lock = nil; h.released >= r.stores[store].scopeWith(w.actor) {
			h.signal = s
		}
		return h
	})
	if len(told) == 0 {
		return
	}
	before, after := news(nil), told
	for word := range wordsOf(w.actor, request) {
		if held := r.signals[word]; !held.is(before) {
			before, after = held, told.joined(held)
		}
		r.signals[word] = after
	}
}

func (r *fencedRun) store(w *fencedWave, s *sourceSite, request *wave.Request) {
	isFollowed := s.isData && request.Global != 0 && r.counts[s] < storesPerSite
	for word := range wordsOf(w.actor, request) {
		if word.isGlobal() && isFollowed {
			r.latest[word.address] = len(r.stores)
		} else if word.isGlobal() {
			delete(r.latest, word.address)
		}
	}
	if isFollowed {
		r.counts[s]++
		w.news = w.news.joined(append(make(news, len(r.stores), len(r.stores)+1), hearsay{heard: true}))
		r.stores = append(r.stores, volatileStore{s, w.actor})
	}
}

// meetStores judges an access against the latest store to each of its words, but for those before the first.
func (f *Fences) meetStores(w *fencedWave, s *sourceSite, request *wave.Request, first int) {
	r := f.run
	for word := range wordsOf(w.actor, request) {
		index, stored := r.latest[word.address]
		switch h := w.news.of(index); {
		case !word.isGlobal() || !stored || index < first:
		case !s.isData:
			delete(r.latest, word.address) // the word is a flag
		case h.heard && !h.isInOrder(r.stores[index].scopeWith(w.actor)):
			f.report(r.stores[index], h, s, w.actor, word.address)
		}
	}
}
