package reduce

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/wave"

	"github.com/wavecheck/wavecheck/internal/gpu/access"

	"github.com/wavecheck/wavecheck/internal/sim/monitor"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// Knowledge is what runs of a launch have shown: which lines and LDS accesses are shared, and what a wave in
// a given state may go on to do. Steppers act on the part that was last adopted, and note what is new to it.
// Every run that they produce is one that the model allows; they produce all such runs only if none
// of their notes makes the adopted part outdated.
//
// Any number of steppers may read it together, but not while it absorbs or adopts.
type Knowledge struct {
	// IgnoresUnreadSums is set where the final memory is of no interest.
	IgnoresUnreadSums bool

	lines    map[uint64]*lineRecord
	touches  map[lineTouch]usage
	overlaps map[uint64]likeness // the ordered lines on which an access has met an open one
	intents  *monitor.Intents
	lds      ldsRecord
	stores   unreadStores
	loops    loops
	awaits   *awaits
	forecast *forecast // nil until forecasts are asked for

	cachedLevels     access.Caches // that may hold a shared line
	hasOrdered       bool
	firstOrderedSlot int
	ordersNothing    bool

	sharingGrew bool // what is shared has changed, and so have the states
	loadsGrew   bool // only which caches and bytes are loaded has
	fixed       bool // it learns nothing
	everything  bool // it defers every request, and so need learn nothing
}

// NewKnowledge returns knowledge of nothing.
func NewKnowledge() *Knowledge {
	return &Knowledge{
		lines: map[uint64]*lineRecord{}, touches: map[lineTouch]usage{}, overlaps: map[uint64]likeness{}, intents: &monitor.Intents{},
		lds: newLDSRecord(), loops: newLoops(), awaits: newAwaits(nil),
	}
}

// ForSampling returns knowledge of nothing that takes no line to be ordered, so that a few schedules show all that is shared.
func ForSampling() *Knowledge {
	k := NewKnowledge()
	k.ordersNothing = true
	return k
}

// Everything returns the knowledge of the oracle, whose steppers allow all that the rules do.
func Everything() *Knowledge {
	k := NewKnowledge()
	k.everything = true
	return k
}

// notes are the facts that one stepper has met and the knowledge lacks.
type notes struct {
	touches     map[lineTouch]usage
	ldsTouches  map[ldsTouch]model.Bytes
	accompanied []uint64
	unbounded   []uint64
	moves       []move
	stores      map[*wave.Instr]bool // whether what they wrote is read
	overlaps    map[uint64]likeness

	brokenAwaits        []*wave.Instr
	loops               []*pollingLoop // of the awaits that have begun
	invalidatesOutwards bool
}

// mostOrderedWaves bounds the launches that get ordered lines, since each access looks at all open ones.
const mostOrderedWaves = 1024

// Absorb takes over a stepper's notes.
func (k *Knowledge) Absorb(st *model.Stepper) {
	p, learns := st.Policy.(*policy)
	if !learns {
		return
	}
	n := &p.notes
	if n.invalidatesOutwards || p.machine.Waves() > mostOrderedWaves {
		k.orderNothing()
	}
	for addr, likeness := range n.overlaps {
		k.overlaps[addr] = max(k.overlaps[addr], likeness)
	}
	clear(n.overlaps)
	for touch, u := range n.touches {
		k.learnTouch(touch, u)
	}
	for _, addr := range n.accompanied {
		k.lines[addr].accompanied = true
		k.classify(k.lines[addr])
	}
	for site, isRead := range n.stores {
		k.learnStore(site, isRead)
	}
	for touch, bytes := range n.ldsTouches {
		k.sharingGrew = k.lds.learnTouch(touch, bytes) || k.sharingGrew
	}
	for _, site := range n.unbounded {
		k.sharingGrew = k.lds.learnUnbounded(site) || k.sharingGrew
	}
	for _, load := range n.brokenAwaits {
		k.awaits.learned[load] = true
	}
	knownLoops := len(k.awaits.used)
	for _, loop := range n.loops {
		k.awaits.used[loop] = true
	}
	if len(n.touches) > 0 || len(k.awaits.used) > knownLoops {
		k.checkConstants()
	}
	for i := range n.moves {
		k.forecast.learn(&n.moves[i])
	}
	clear(n.touches)
	clear(n.ldsTouches)
	clear(n.stores)
	n.unbounded, n.accompanied, n.brokenAwaits, n.loops, n.moves = nil, nil, nil, nil, n.moves[:0]
}

// SharingOutdated reports whether more is shared than the steppers knew.
func (k *Knowledge) SharingOutdated() bool {
	return k.sharingGrew || k.loadsGrew || len(k.overlaps) > 0
}

// LoopsOutdated reports whether the steppers take back other counters, or leave out other turns, than they should.
func (k *Knowledge) LoopsOutdated() bool {
	return k.loops.grew || len(k.awaits.learned) > len(k.awaits.adopted)
}

// ForecastOutdated reports whether a wave has done something that its forecast left out.
func (k *Knowledge) ForecastOutdated() bool { return k.forecast != nil && k.forecast.grew }

// LearnForecasts makes steppers note what waves go on to do, which costs them a hash at each step.
func (k *Knowledge) LearnForecasts() {
	if k.forecast == nil {
		k.forecast = newForecast()
	}
}

// Adopt makes steppers act on all that has been absorbed. States made before it must not be used again.
func (k *Knowledge) Adopt() {
	k.shareOverlaps()
	moved := k.adoptLines()
	k.lds.adopted = maps.Clone(k.lds.shared)
	if k.sharingGrew {
		k.loops = newLoops()
	}
	k.loops.adopt()
	k.awaits.adopt(k.sharingGrew)
	renamed := k.stores.adopt(k.sharingGrew)
	if k.forecast != nil && (k.sharingGrew || renamed || moved) {
		k.forecast = newForecast()
	} else if k.forecast != nil {
		k.forecast.adopt()
	}
	k.sharingGrew, k.loadsGrew = false, false
}

// Sharing returns the adopted part that a run's steps depend on.
func (k *Knowledge) Sharing() finding.Sharing {
	sharing := finding.Sharing{Everything: k.everything, LDSSites: slices.Sorted(maps.Keys(k.lds.adopted))}
	for _, addr := range slices.Sorted(maps.Keys(k.lines)) {
		if line := &k.lines[addr].adopted; line.shared {
			sharing.Lines = append(sharing.Lines, addr)
			if line.Contended {
				sharing.Contended = append(sharing.Contended, addr)
			}
		}
	}
	return sharing
}

// KnowledgeOf returns the knowledge under which a saved run can be replayed. It learns nothing more.
func KnowledgeOf(sharing finding.Sharing) *Knowledge {
	k := NewKnowledge()
	k.fixed, k.everything = true, sharing.Everything
	for _, addr := range sharing.Lines {
		k.shareForAnyUse(addr)
	}
	for _, addr := range sharing.Contended {
		k.shareForAnyUse(addr).Contended = true
	}
	for _, site := range sharing.LDSSites {
		k.lds.adopted[site] = true
	}
	return k
}

func (k *Knowledge) shareForAnyUse(addr uint64) *sharedLine {
	k.lines[addr] = &lineRecord{adopted: sharedLine{LineUse: model.AnyUse, shared: true, loaders: ^uint64(0), scalar: true}}
	line := &k.lines[addr].adopted
	line.Notes = line
	return line
}
