package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Flight asks what can run while an instruction is outstanding.
type Flight struct {
	Inst      int
	Counter   access.Counter
	Unordered bool
	// Touching limits the visits to instructions that may use these registers. Without it they are those of Memory.
	Touching isa.Operand
}

// FlightOf returns the flight of instruction i on its own counter.
func (f *Func) FlightOf(i int) Flight {
	s := &f.summaries[i]
	return Flight{Inst: i, Counter: s.counter, Unordered: s.has(unordered)}
}

type follower struct {
	flights  int
	arrivals []arrival // for each block
	pending  []position
}

// arrival is the fewest later instructions with which a flight has entered a block.
type arrival struct{ flight, later int }

type position struct{ inst, later int }

// outcome is how a flight leaves a block.
type outcome uint8

const (
	outstanding outcome = iota
	covered
	stopped
)

// Follow visits the instructions that can be issued before any wait has covered the flight, some more than once.
// A path ends where visit returns false. The result says whether any other path ended in a wait.
func (f *Func) Follow(flight Flight, visit func(i int) bool) (awaited bool) {
	if len(f.arrivals) < len(f.Blocks) {
		f.arrivals = resized(f.arrivals, len(f.Blocks))
	}
	f.flights++
	f.pending = f.pending[:0]
	at, block := position{inst: flight.Inst + 1}, f.BlockOf(flight.Inst)
	for {
		later, end := f.followBlock(&flight, at, f.Blocks[block].End, visit)
		if awaited = awaited || end == covered; end == outstanding {
			for _, succ := range f.Blocks[block].Succs {
				if a := &f.arrivals[succ]; a.flight != f.flights || later < a.later {
					*a = arrival{f.flights, later}
					f.pending = append(f.pending, position{f.Blocks[succ].First, later})
				}
			}
		}
		if len(f.pending) == 0 {
			return awaited
		}
		at, f.pending = f.pending[len(f.pending)-1], f.pending[:len(f.pending)-1]
		block = f.BlockOf(at.inst)
	}
}

func (f *Func) followBlock(flight *Flight, from position, end int, visit func(int) bool) (int, outcome) {
	var wanted signature
	wanted.add(flight.Touching)
	everyAccess, capacity := flight.Touching.File == isa.None, flight.Counter.Capacity(f.Target)
	later := from.later
	for i := from.inst; i < end; i++ {
		s := &f.summaries[i]
		if s.has(waits) && s.waits.Covers(flight.Counter, flight.Unordered, later) {
			return 0, covered
		}
		if (s.touches.meets(wanted) || everyAccess && s.has(inMemory)) && !visit(i) {
			return 0, stopped
		}
		if s.counters>>flight.Counter&1 != 0 && !flight.Unordered {
			if later++; later >= capacity {
				return 0, covered // a full counter waits for its oldest entry
			}
		}
	}
	return later, outstanding
}

// Straight reports whether instruction j follows i with no branch and no change of lanes between them.
func (f *Func) Straight(i, j int) bool {
	if j <= i || f.BlockOf(i) != f.BlockOf(j) {
		return false
	}
	for k := i + 1; k < j; k++ {
		if f.summaries[k].has(setsExec) {
			return false
		}
	}
	return true
}

// Awaits reports whether instruction i is always done before the next run of j is issued.
func (f *Func) Awaits(i, j int) bool {
	overtaken := false
	f.Follow(f.FlightOf(i), func(k int) bool {
		overtaken = overtaken || k == j
		return !overtaken
	})
	return !overtaken
}

// Drained reports whether the few blocks before instruction i show that nothing is outstanding on a counter there.
func (f *Func) Drained(i int, c access.Counter) bool {
	const farthest = 32
	return f.drained(f.BlockOf(i), i, c, farthest)
}

func (f *Func) drained(b, end int, c access.Counter, blocksLeft int) bool {
	block := &f.Blocks[b]
	for i := end - 1; i >= block.First; i-- {
		switch s := &f.summaries[i]; {
		case s.has(waits) && s.waits.Covers(c, true, 0):
			return true
		case s.counters>>c&1 != 0:
			return false
		}
	}
	return blocksLeft > 0 && !slices.ContainsFunc(block.Preds, func(pred int) bool {
		return !f.drained(pred, f.Blocks[pred].End, c, (blocksLeft-1)/len(block.Preds))
	})
}

// LastWait returns the limit of the last wait on a counter before instruction i in its block.
func (f *Func) LastWait(i int, c access.Counter) (limit int, ok bool) {
	for first := f.Blocks[f.BlockOf(i)].First; i > first && !ok; i-- {
		limit, ok = f.summaries[i-1].waits.Limit(c)
	}
	return limit, ok
}
