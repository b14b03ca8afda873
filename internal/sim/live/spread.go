package live

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// spread runs the workgroups of a dispatch on all cores, in the hope that none touches what another writes. Then
// their order cannot matter. If one does, or fails, memory is put back and the main engine runs them instead.
// So neither the results nor the findings depend on the number of cores.
//
// The workgroups go in chunks, each with a schedule of its own, and the chunks in batches, between which the
// program gets its turn.
type spread struct {
	*dispatch
	kernel       *model.Kernel
	seed         uint64
	chunk, batch int
	done         int // workgroups
	instructions uint64
}

const (
	// A chunk has neighbours, so that cores seldom want the same page, but there are enough to keep all cores busy.
	longestChunk, fewestChunks = 16, 256
	// The first batch is small, since a conflict mostly shows at once.
	firstBatch, batchGrowth, smallestBatch = 8, 8, 64
	batchInstructions                      = 1 << 24
	// longestGroup is how many instructions a workgroup may take with no pause for the program, or for an interrupt.
	longestGroup = 1 << 25
)

func (s *Simulation) newSpread(d *dispatch) *spread {
	return &spread{
		dispatch: d, kernel: s.stepper.Place(d.Dispatch), seed: s.seedOf(d),
		chunk: min(max(d.Grid.Count()/fewestChunks, 1), longestChunk), batch: firstBatch,
	}
}

// advanceSpread runs one batch, and returns the dispatch if that has ended it.
func (s *Simulation) advanceSpread() []*plan.Dispatch {
	p := s.spread
	workers := make([]*engine, min(runtime.GOMAXPROCS(0), p.batch, p.kernel.Groups-p.done))
	for i := range workers {
		workers[i] = s.worker(i)
	}
	switch {
	case !p.runBatch(workers):
		s.spread = nil
		p.watch.Undo()
		p.watch.Abandon()
		s.startInOrder(p.dispatch, false)
	case p.done == p.kernel.Groups:
		s.spread = nil
		s.Disturb()
		return []*plan.Dispatch{s.end(p.dispatch, p.instructions)}
	}
	return nil
}

// runBatch reports whether the hope has held.
func (p *spread) runBatch(workers []*engine) bool {
	end := min(p.done+p.batch*p.chunk, p.kernel.Groups)
	// The chunks that run together come from far apart, since near ones may write to the same pages and cache lines.
	stretch := (end-p.done-1)/(p.chunk*len(workers)) + 1
	var taken, instructions atomic.Int64
	var failed atomic.Bool
	work := func(e *engine) {
		before := e.stepper.Instructions
		for turn := int(taken.Add(1) - 1); turn < stretch*len(workers) && !failed.Load(); turn = int(taken.Add(1) - 1) {
			first := p.done + (turn%len(workers)*stretch+turn/len(workers))*p.chunk
			if first < end && !p.runChunk(e, first, min(first+p.chunk, end)) {
				failed.Store(true)
			}
		}
		instructions.Add(int64(e.stepper.Instructions - before))
	}
	var others sync.WaitGroup
	for _, e := range workers[1:] {
		others.Go(func() { work(e) })
	}
	work(workers[0])
	others.Wait()
	p.done, p.instructions = end, p.instructions+uint64(instructions.Load())
	p.batch = min(batchGrowth*p.batch, max(smallestBatch, p.batch*batchInstructions/int(instructions.Load()+1)))
	return !failed.Load()
}

func (p *spread) runChunk(e *engine, first, end int) bool {
	started, since := first, e.stepper.Instructions
	e.startPart(p.kernel, first, end, &notes{codeTraits: p.codeTraits, watch: p.watch}, p.seed)
	failure := e.finish(func() bool {
		if work := e.state.Work; len(work) > 0 && work[0].Started != started {
			started, since = work[0].Started, e.stepper.Instructions
		}
		return e.stepper.Instructions-since < longestGroup && !p.watch.Conflicted()
	})
	return failure == "" && !p.watch.Conflicted()
}

func (e *engine) startPart(k *model.Kernel, first, end int, n *notes, seed uint64) {
	e.reseed(model.Mix(seed, uint64(first)))
	e.stepper.AddPart(e.state, k, first, end, n)
	e.walker.Disturb()
}

// worker returns an engine other than the main one, with nothing running.
func (s *Simulation) worker(index int) *engine {
	for len(s.workers) <= index {
		s.workers = append(s.workers, newEngine(s.stepper.Machine))
	}
	s.workers[index].clear()
	return s.workers[index]
}
