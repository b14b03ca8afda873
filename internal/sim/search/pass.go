package search

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
)

const (
	// batchSize is how many states the workers expand between two updates of the graph. The graph is the same
	// for any number of workers.
	batchSize = 512
	// statesPerWorker is the smallest share that is worth waking a worker for.
	statesPerWorker = 16
	// breadthFirst is how many states are visited nearest first. Then depth first keeps the frontier small.
	breadthFirst = 10_000
	// maxWeight bounds the successors that a batch holds at once, each counted by its workgroups.
	maxWeight = 1 << 21
)

// pass is one search under fixed knowledge.
type pass struct {
	*Search
	found         *Found
	learnsLoops   bool
	usesForecasts bool
	unforeseen    int // states in which some wave has none
	grace         int // states to visit before giving up on outdated knowledge
	start         *model.State
	traps         []uint32     // a state of each, once cycles are judged
	prefix        []model.Name // the steps that lead to start
	graph         *graph
	workers       []*worker

	frontier  []pending
	results   []expansion
	branching int  // steps for each state of the latest batch
	tooWide   bool // one state's successors alone weigh too much
	tried     map[key]bool
	// needsEveryTurn is set if awaits have led to something that no run is known to show.
	needsEveryTurn bool
	heap           heapGauge
}

type pending struct {
	id    uint32
	state *model.State
}

type worker struct {
	st       *model.Stepper
	stubborn reduce.Stubborn
	overlaps monitor.Overlaps
	steps    []model.Step
	probed   map[uint64]bool // the stale loads that begin no loop, by the wave's hash
}

type expansion struct {
	successors []successor
	suspects   []monitor.Suspect
	turn       *model.State // after the step turned, which may have been a turn of a loop
	turned     model.Name
	staleLoop  bool
	tooWide    bool
}

type successor struct {
	key      uint64
	identity uint32
	label    label
	known    uint32       // its node, unless state is set
	state    *model.State // set if the graph lacked it when the batch began
	site     uint64
}

func newPass(s *Search, reduction reduce.Reduction, grace int) *pass {
	p := &pass{Search: s, found: s.Found, grace: grace, usesForecasts: reduction.Forecast, learnsLoops: reduction.Counters && s.Machine.IsAssumed(model.LongWaits), graph: newGraph(), branching: 1, tried: map[key]bool{}}
	for range max(s.Workers, 1) {
		w := &worker{st: s.Knowledge.NewStepper(s.Machine, reduction), overlaps: monitor.Overlaps{Intents: s.Found.Intents}, probed: map[uint64]bool{}}
		w.st.Executed = s.Executed
		p.workers = append(p.workers, w)
	}
	p.start = p.workers[0].st.Begin()
	return p
}

// run reports whether it has expanded every state.
func (p *pass) run(ctx context.Context) (complete bool, err error) {
	hash, identity := p.workers[0].st.Hash(p.start)
	p.States, p.Relied, p.Choices = 0, 0, map[uint64]int{}
	p.admit(&successor{key: hash, identity: uint32(identity), state: p.start})
	p.judgeFinal(0, p.start)
	for p.learn(); len(p.frontier) > 0 || p.tooWide; p.learn() {
		if err := p.checkBudget(ctx); err != nil {
			return false, err
		}
		if p.isWasteful() {
			return false, nil
		}
		p.expand(p.nextBatch())
	}
	return true, nil
}

func (p *pass) learn() {
	for _, w := range p.workers {
		p.Knowledge.Absorb(w.st)
		p.Relied |= w.st.Relied
	}
	p.Bytes = p.graph.bytes()
}

// isWasteful reports whether starting again with what has been learned is better than going on.
func (p *pass) isWasteful() bool {
	return p.needsEveryTurn || p.Knowledge.LoopsOutdated() && p.States > p.grace/8 ||
		p.States > p.grace && (p.Knowledge.SharingOutdated() || p.Knowledge.ForecastOutdated() || p.unforeseen > p.States/4)
}

func (p *pass) checkBudget(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case p.found.HasError() && p.Total > statesAfterError:
		return ErrFailed
	case p.MaxStates > 0 && p.Total > p.MaxStates:
		return ErrStates
	case p.tooWide, p.MaxBytes > 0 && p.States > batchSize && p.heap.exceeds(p.MaxBytes):
		return ErrMemory
	case p.Between != nil:
		return p.Between()
	}
	return nil
}

func (p *pass) nextBatch() (batch []pending) {
	size := min(len(p.frontier), batchSize, 1+maxWeight/(p.branching*weight(p.frontier[0].state)))
	if p.MaxStates > 0 {
		size = min(size, 1+(p.MaxStates-p.Total)/p.branching)
	}
	if p.States < breadthFirst {
		batch, p.frontier = p.frontier[:size:size], p.frontier[size:]
		return batch
	}
	rest := len(p.frontier) - size
	batch = slices.Clone(p.frontier[rest:])
	p.frontier = slices.Delete(p.frontier, rest, len(p.frontier))
	return batch
}

// weight stands for the memory that a fork of a state takes.
func weight(s *model.State) int { return 64 + s.Groups() }

func (p *pass) expand(batch []pending) {
	for len(p.results) < len(batch) {
		p.results = append(p.results, expansion{})
	}
	workers := min(len(p.workers), 1+len(batch)*p.branching/statesPerWorker)
	inParallel(workers, len(batch), func(worker, i int) { p.workers[worker].expand(p, batch[i].state, &p.results[i]) })

	edgesBefore := len(p.graph.edges)
	for i, from := range batch {
		if out := &p.results[i]; out.turn != nil {
			p.Knowledge.LearnLoop(p.workers[0].st, from.state, out.turn, out.turned)
		}
		p.connect(from.id, &p.results[i])
		p.found.examine(p.workers[0].st, from.state, p.results[i].suspects, func() Run { return p.runTo(from.id) })
	}
	p.branching = 1 + (len(p.graph.edges)-edgesBefore)/len(batch)
	clear(batch)
}

func (w *worker) expand(p *pass, s *model.State, out *expansion) {
	*out = expansion{successors: out.successors[:0], suspects: out.suspects[:0]}
	w.steps = w.stubborn.Steps(w.st, s, w.steps[:0])
	if out.tooWide = len(w.steps)*weight(s) > 4*maxWeight; out.tooWide {
		return
	}
	for i := range w.steps {
		step := &w.steps[i]
		out.staleLoop = out.staleLoop || step.Stale && !p.tried[key{kind: finding.Stall}] && w.beginsStaleLoop(s, step)
		if w.overlaps.Intents != nil {
			out.suspects = append(out.suspects, w.overlaps.Find(w.st, s, step)...)
		}
		next := w.st.Fork(s)
		w.st.Take(next, step)
		hash, identity := w.st.Hash(next)
		id, known := p.graph.find(hash)
		if known {
			w.st.Discard(next)
			next = nil
		} else if p.learnsLoops && out.turn == nil && reduce.WentRound(s, next, step) {
			out.turn, out.turned = next, step.Name
		}
		out.successors = append(out.successors, successor{hash, uint32(identity), labelOf(step), id, next, step.Site})
	}
	if s != p.start && len(out.suspects) == 0 && out.turn == nil {
		w.st.Leave(s)
	}
}

func (w *worker) beginsStaleLoop(s *model.State, step *model.Step) bool {
	if step.Optional || w.probed[w.st.WaveHash(s, step)] {
		return false
	}
	w.probed[w.st.WaveHash(s, step)] = true
	return loopsOnStaleBytes(w.st.Trial(), s, step)
}

// connect adds the steps of one state to the graph.
func (p *pass) connect(from uint32, out *expansion) {
	g := p.graph
	g.nodes[from].firstEdge = uint32(len(g.edges))
	for i := range out.successors {
		next := &out.successors[i]
		isNew := next.state != nil && p.admit(next)
		if g.nodes[next.known].identity != next.identity {
			next.label |= permuting
		}
		g.labels |= next.label & labelFlags
		g.edges = append(g.edges, edge{next.known, next.label})
		g.nodes[from].edgeCount++
		if isNew && len(out.successors) > 1 {
			p.Choices[next.site]++
		}
		if isNew {
			p.judgeFinal(next.known, next.state)
		}
		next.state = nil
	}
	p.tooWide = p.tooWide || out.tooWide
	if out.staleLoop {
		p.report(key{kind: finding.Stall}, from)
	}
}

// admit gives a successor its node, and reports whether that is new.
func (p *pass) admit(next *successor) bool {
	var seen bool
	if next.known, seen = p.graph.find(next.key); seen {
		return false
	}
	final := next.state.Fault != nil || next.state.Ended()
	next.known = p.graph.add(node{key: next.key, identity: next.identity, final: final})
	p.States++
	p.Total++
	p.unforeseen += flag(p.usesForecasts && reduce.LacksForecast(next.state))
	if !final {
		p.frontier = append(p.frontier, pending{next.known, next.state})
	}
	return true
}

func (p *pass) judgeFinal(id uint32, s *model.State) {
	if s.Fault != nil {
		p.report(faultKey(s.Fault), id)
	} else if s.Ended() && p.found.isNewEnd(s) && p.hasRunTo(id) {
		p.found.addEnd(s, func() Run { return p.runTo(id) })
	}
}

// report keeps the pass's first failure of each key, which is the nearest while the pass goes breadth first.
func (p *pass) report(k key, id uint32) {
	if p.tried[k] || !p.hasRunTo(id) {
		return
	}
	p.tried[k] = true
	p.learn()
	if f := (&Failure{Kind: k.kind, Run: p.runTo(id)}); !p.Knowledge.SharingOutdated() || f.replays(p.Machine) {
		p.found.add(k, f)
	}
}

func (p *pass) hasRunTo(id uint32) bool {
	if p.graph.labels&earlier != 0 && !p.needsEveryTurn {
		p.pathTo(func(other uint32) bool { return other == id })
	}
	return !p.needsEveryTurn
}

func (p *pass) pathTo(arrived func(uint32) bool) []edge {
	path, found := p.graph.shortestPath(0, replayableEdge, arrived)
	p.needsEveryTurn = p.needsEveryTurn || !found
	return path
}

func (p *pass) runTo(id uint32) Run {
	return p.runToAny(func(other uint32) bool { return other == id })
}

func (p *pass) runToAny(arrived func(uint32) bool) Run { return p.runAlong(p.pathTo(arrived)) }

// runAlong finds the steps of a path again. Under symmetry they may be other workgroups' than the path's.
func (p *pass) runAlong(path []edge) Run {
	st := p.workers[0].st
	run, s := Run{p.Knowledge.Sharing(), slices.Clone(p.prefix)}, p.start
	for _, e := range path {
		steps := st.Steps(s, nil)
		isLabelled := func(step model.Step) bool { return labelOf(&step) == e.label&^permuting }
		if i := slices.IndexFunc(steps, isLabelled); i > 0 {
			steps = slices.Concat(steps[i:], steps[:i])
		}
		for i := range steps {
			next := st.Fork(s)
			st.Take(next, &steps[i])
			if key, _ := st.Hash(next); key == p.graph.nodes[e.to].key {
				s, run.Steps = next, append(run.Steps, steps[i].Name)
				break
			}
		}
	}
	return run
}

// heapGauge watches the live heap of the whole process, which holds the frontier and the forecasts as well as the graph.
type heapGauge struct{ sample [1]metrics.Sample }

func (h *heapGauge) exceeds(limit int64) bool {
	live := func() int64 {
		h.sample[0].Name = "/gc/heap/live:bytes"
		metrics.Read(h.sample[:])
		return int64(h.sample[0].Value.Uint64())
	}
	// The collector lets the heap grow to twice what is live.
	if 2*live() <= limit {
		return false
	}
	runtime.GC()
	return 2*live() > limit
}
