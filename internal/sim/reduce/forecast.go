package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// forecast is the graph of the states that single waves have been seen in, whatever the other waves did.
// It gives each the footprint of all that can follow it.
type forecast struct {
	nodes map[uint64]*forecastNode // by the wave's hash
	grew  bool
}

type forecastNode struct {
	key              uint64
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

// moving takes the place of a wave's forecastNode, in its notes, from its first request of a step to the step's end.
type moving struct {
	from   *forecastNode
	issued footprint
}

// forecastOf returns the node of the state in which a wave began this step, or nil if the step has started it.
func forecastOf(w *model.Wavefront) *forecastNode {
	if m, ok := w.Notes.(*moving); ok {
		return m.from
	}
	node, _ := w.Notes.(*forecastNode)
	return node
}

// footprintOf returns what a wave has done in this step.
func (p *policy) footprintOf(w *model.Wavefront) *footprint {
	m, ok := w.Notes.(*moving)
	if !ok {
		if m, p.spare = p.spare, nil; m == nil {
			m = &moving{}
		}
		*m = moving{forecastOf(w), footprint{uses: m.issued.uses[:0]}}
		w.Notes = m
	}
	return &m.issued
}

// updateForecasts gives each wave that has moved the forecast of its new state.
func (p *policy) updateForecasts(s *model.State) {
	for _, g := range s.Workgroups {
		if !g.Changed() {
			continue
		}
		for _, w := range g.Waves {
			if w.Changed() {
				p.updateForecast(g.Kernel, w)
			}
		}
	}
}

func (p *policy) updateForecast(k *model.Kernel, w *model.Wavefront) {
	// Different dispatches may run one kernel on different arguments.
	key := model.Mix(p.st.HashWave(w), dispatchKey(k))
	from, to, issued := forecastOf(w), p.knowledge.forecast.find(key), nothingIssued
	if from == nil && k.Slots < k.Groups {
		from = p.knowledge.forecast.find(startKey(k))
	}
	m, moved := w.Notes.(*moving)
	if moved {
		issued = &m.issued
	}
	w.Notes = to
	if from != nil && !knowsMove(from, to, issued) {
		p.notes.moves = append(p.notes.moves, move{from.key, key, issued})
	} else if moved {
		p.spare = m
	}
}

func knowsMove(from, to *forecastNode, issued *footprint) bool {
	return slices.Contains(to.before, forecastEdge{from, issued.invalidated}) &&
		from.learned.including(issued, 0) == from.learned
}

// find returns the node with a key, or a new one that is no part of the graph.
func (f *forecast) find(key uint64) *forecastNode {
	if known := f.nodes[key]; known != nil {
		return known
	}
	return &forecastNode{key: key, learned: nothingIssued}
}

func (f *forecast) node(key uint64) *forecastNode {
	f.nodes[key] = f.find(key)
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
	f.grew = false
}

// futureOf returns all that a wave may yet issue, or nil if that is not known.
func futureOf(w *model.Wavefront) *footprint {
	if node := forecastOf(w); node != nil {
		return node.adopted
	}
	return nil
}

// LacksForecast reports whether some wave is in a state that was new at the last adoption, and so may do anything.
func LacksForecast(s *model.State) bool {
	return slices.ContainsFunc(s.Workgroups, func(g *model.Group) bool {
		return slices.ContainsFunc(g.Waves, func(w *model.Wavefront) bool { return !w.Stopped() && forecastOf(w) != nil && futureOf(w) == nil })
	})
}

// future returns what a wave may yet issue on a slot.
func future(w *model.Wavefront, slot int) use {
	if w.Stopped() {
		return use{}
	}
	if known := futureOf(w); known != nil {
		return known.at(slot)
	}
	return anythingUsed
}

func willWriteBack(w *model.Wavefront) bool {
	known := futureOf(w)
	return w.Registers != nil && (known == nil || known.writesBack)
}
