package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// forecast is the graph of the states that single waves have been seen in, whatever the other waves did.
// It gives each the footprint of all that can follow it.
type forecast struct {
	nodes   map[uint64]*forecastNode // by the wave's hash
	adopted int
	grew    bool
}

type forecastNode struct {
	learned, adopted *footprint // adopted is nil until the node's first adoption
	before           []forecastEdge
}

type forecastEdge struct {
	from        *forecastNode
	invalidated access.Caches
}

// move is a wave going from one state to another in one step.
type move struct {
	from, to uint64
	issued   *footprint
}

var nothingIssued = &footprint{}

func newForecast() *forecast { return &forecast{nodes: map[uint64]*forecastNode{}} }

// updateForecasts gives each wave that has moved the forecast of its new state.
func (st *Stepper) updateForecasts() {
	nodes := st.knowledge.forecast.nodes
	for _, g := range st.state.groups {
		if g.hash != 0 {
			continue
		}
		for _, w := range g.waves {
			if w.hash != 0 {
				continue
			}
			// Different dispatches may run one kernel on different arguments.
			m := move{w.forecastKey, mix(w.hashed(), uint64(g.kernel.stream)<<32|uint64(g.kernel.order)), w.issued}
			if m.issued == nil {
				m.issued = nothingIssued
			}
			from := w.forecast
			w.forecast, w.forecastKey, w.issued = nodes[m.to], m.to, nil
			if m.from != 0 && !knowsMove(from, w.forecast, m.issued) {
				st.notes.moves = append(st.notes.moves, m)
			} else if m.issued != nothingIssued {
				st.spareFootprint = m.issued
			}
		}
	}
	if st.reduction.Forecast {
		st.dropDeadCopies()
	}
}

func knowsMove(from, to *forecastNode, issued *footprint) bool {
	return from != nil && to != nil && slices.Contains(to.before, forecastEdge{from, issued.invalidated}) &&
		from.learned.including(issued, 0) == from.learned
}

func (f *forecast) node(key uint64) *forecastNode {
	if f.nodes[key] == nil {
		f.nodes[key] = &forecastNode{learned: nothingIssued}
	}
	return f.nodes[key]
}

func (f *forecast) learn(m *move) {
	from, to := f.node(m.from), f.node(m.to)
	edge := forecastEdge{from, m.issued.invalidated}
	if !slices.Contains(to.before, edge) {
		to.before = append(to.before, edge)
	}
	f.widen(from, from.learned.including(m.issued, 0).including(to.learned, edge.invalidated))
}

// widen gives a node a footprint, and passes what is new in it to the states that lead there.
func (f *forecast) widen(start *forecastNode, wider *footprint) {
	var grown []*forecastNode
	update := func(n *forecastNode, wider *footprint) {
		if wider != n.learned {
			n.learned = wider
			f.grew = f.grew || n.adopted != nil
			grown = append(grown, n)
		}
	}
	for update(start, wider); len(grown) > 0; {
		n := grown[len(grown)-1]
		grown = grown[:len(grown)-1]
		for _, e := range n.before {
			update(e.from, e.from.learned.including(n.learned, e.invalidated))
		}
	}
}

func (f *forecast) adopt() {
	for _, n := range f.nodes {
		n.adopted = n.learned
	}
	f.adopted, f.grew = len(f.nodes), false
}

// future returns what a wave may yet issue on a slot.
func (w *wavefront) future(slot int) use {
	switch {
	case w.registers == nil || w.status == failed:
		return use{}
	case w.forecast == nil || w.forecast.adopted == nil:
		return anythingUsed
	}
	return w.forecast.adopted.at(slot)
}

func (w *wavefront) willWriteBack() bool {
	return w.registers != nil && (w.forecast == nil || w.forecast.adopted == nil || w.forecast.adopted.writesBack)
}

// willLoad returns the words of a line that a wave may ask a cache for before it invalidates that.
func (w *wavefront) willLoad(level access.Caches, line *sharedLine) uint32 {
	words := w.future(line.slot).wanted[levelIndex(level)]
	for _, r := range w.queue {
		if r.line == line && r.access.Hits&level != 0 {
			words |= r.bytes.words()
		}
	}
	return words
}

func (w *wavefront) willWrite(line *sharedLine) bool {
	return w.future(line.slot).writes != 0 ||
		slices.ContainsFunc(w.queue, func(r request) bool { return r.line == line && r.writes() })
}
