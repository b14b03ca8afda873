package model

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Knowledge is what runs of a launch have shown: which lines and LDS accesses are shared, and what a wave in
// a given state may go on to do. Steppers act on the part that was last adopted, and note what is new to it.
// Every run that they produce is one that the model allows; they produce all such runs only if none
// of their notes makes the adopted part outdated.
//
// Any number of steppers may read it together, but not while it absorbs or adopts.
type Knowledge struct {
	lines    map[uint64]*lineRecord
	touches  map[lineTouch]usage
	lds      ldsRecord
	forecast *forecast // nil until forecasts are asked for

	sharingGrew bool // what is shared has changed, and so have the states
	loadsGrew   bool // only which caches and bytes are loaded has
	fixed       bool // it learns nothing
}

// NewKnowledge returns knowledge of nothing.
func NewKnowledge() *Knowledge {
	return &Knowledge{lines: map[uint64]*lineRecord{}, touches: map[lineTouch]usage{}, lds: newLDSRecord()}
}

// notes are the facts that one stepper has met and the knowledge lacks.
type notes struct {
	touches    map[lineTouch]usage
	ldsTouches map[ldsTouch]Bytes
	unbounded  []uint64
	moves      []move
}

// Absorb takes over a stepper's notes.
func (k *Knowledge) Absorb(st *Stepper) {
	n := &st.notes
	for touch, u := range n.touches {
		k.learnTouch(touch, u)
	}
	for touch, bytes := range n.ldsTouches {
		k.sharingGrew = k.lds.learnTouch(touch, bytes) || k.sharingGrew
	}
	for _, site := range n.unbounded {
		k.sharingGrew = k.lds.learnUnbounded(site) || k.sharingGrew
	}
	for i := range n.moves {
		k.forecast.learn(&n.moves[i])
	}
	clear(n.touches)
	clear(n.ldsTouches)
	n.unbounded, n.moves = nil, n.moves[:0]
}

// SharingOutdated reports whether more is shared than the steppers knew.
func (k *Knowledge) SharingOutdated() bool { return k.sharingGrew || k.loadsGrew }

// ForecastOutdated reports whether a wave has done something that its forecast left out.
func (k *Knowledge) ForecastOutdated() bool { return k.forecast != nil && k.forecast.grew }

// ForecastSize counts the wave states that have an adopted forecast, and those that have none yet.
func (k *Knowledge) ForecastSize() (adopted, missing int) {
	if k.forecast == nil {
		return 0, 0
	}
	return k.forecast.adopted, len(k.forecast.nodes) - k.forecast.adopted
}

// LearnForecasts makes steppers note what waves go on to do, which costs them a hash at each step.
func (k *Knowledge) LearnForecasts() {
	if k.forecast == nil {
		k.forecast = newForecast()
	}
}

// Adopt makes steppers act on all that has been absorbed. States made before it must not be used again.
func (k *Knowledge) Adopt() {
	if k.SharingOutdated() {
		k.adoptLines()
		k.lds.adopted = maps.Clone(k.lds.shared)
	}
	if k.forecast != nil && k.sharingGrew {
		k.forecast = newForecast()
	} else if k.forecast != nil {
		k.forecast.adopt()
	}
	k.sharingGrew, k.loadsGrew = false, false
}

// Sharing returns the adopted part that a run's steps depend on.
func (k *Knowledge) Sharing() finding.Sharing {
	sharing := finding.Sharing{LDSSites: slices.Sorted(maps.Keys(k.lds.adopted))}
	for _, addr := range slices.Sorted(maps.Keys(k.lines)) {
		if line := &k.lines[addr].adopted; line.shared {
			sharing.Lines = append(sharing.Lines, addr)
			if line.contended {
				sharing.Contended = append(sharing.Contended, addr)
			}
		}
	}
	return sharing
}

// KnowledgeOf returns the knowledge under which a saved run can be replayed. It learns nothing more.
func KnowledgeOf(sharing finding.Sharing) *Knowledge {
	k := NewKnowledge()
	k.fixed = true
	for _, addr := range sharing.Lines {
		k.lines[addr] = &lineRecord{adopted: anyUse}
	}
	for _, addr := range sharing.Contended {
		k.lines[addr] = &lineRecord{adopted: anyUse}
		k.lines[addr].adopted.contended = true
	}
	for _, site := range sharing.LDSSites {
		k.lds.adopted[site] = true
	}
	return k
}
