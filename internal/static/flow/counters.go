package flow

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// This file is the one static account of the wait counters. It follows one instruction at a time along every
// path, and counts the later ones that a partial wait can tell it from.

// Flight is an instruction that is outstanding on a counter.
type Flight struct {
	Inst    int
	Counter access.Counter
	// Unordered is set if only a wait for 0 covers it.
	Unordered bool
	// Touching limits the visits to instructions that may use these registers. Without it they are those of Memory.
	Touching isa.Operand
	// Covered, if set, is called with each wait that ends a path.
	Covered func(wait int)
}

// FlightOf returns the flight of instruction i on its own counter.
func (f *Func) FlightOf(i int) Flight {
	s := &f.summaries[i]
	return Flight{Inst: i, Counter: s.counter, Unordered: s.has(unordered)}
}

// Flights yields the flights of instruction i. A flat access has a second one, on the LDS counter.
func (f *Func) Flights(i int) iter.Seq[Flight] {
	return func(yield func(Flight) bool) {
		if flight := f.FlightOf(i); flight.Counter != access.NoCounter && yield(flight) && f.Insts[i].Op.Space == isa.Flat {
			flight.Counter = access.LDSCounter
			yield(flight)
		}
	}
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
	// A flat access that may report early is told from later ones only by a full counter, as LLVM has it.
	isEarlyFlat := flight.Unordered && f.Insts[flight.Inst].Op.Space == isa.Flat && flight.Counter != access.LDSCounter
	for i := from.inst; i < end; i++ {
		s := &f.summaries[i]
		if s.has(waits) && s.waits.Covers(flight.Counter, flight.Unordered, later) {
			if flight.Covered != nil {
				flight.Covered(i)
			}
			return 0, covered
		}
		if (s.touches.meets(wanted) || everyAccess && s.has(inMemory)) && !visit(i) {
			return 0, stopped
		}
		if s.inOrderOn>>flight.Counter&1 != 0 && !flight.Unordered || isEarlyFlat && s.counter == flight.Counter {
			if later++; later >= capacity {
				return 0, covered // a full counter waits for its oldest entry
			}
		}
	}
	return later, outstanding
}

// Spared yields the instructions of its own block that a wait leaves outstanding on a counter, latest first.
func (f *Func) Spared(wait int, c access.Counter) iter.Seq[int] {
	return func(yield func(int) bool) {
		memory := f.MemoryIn(f.BlockOf(wait))
		before, _ := slices.BinarySearch(memory, wait)
		for _, i := range slices.Backward(memory[:before]) {
			if flight := f.FlightOf(i); flight.Counter == c {
				_, end := f.followBlock(&flight, position{inst: i + 1}, wait+1, func(int) bool { return true })
				if end == covered || !yield(i) {
					return
				}
			}
		}
	}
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

// WaitsBefore reports whether a wait on a counter precedes instruction i in its block.
func (f *Func) WaitsBefore(i int, c access.Counter) bool {
	return slices.ContainsFunc(f.summaries[f.Blocks[f.BlockOf(i)].First:i], func(s summary) bool {
		_, named := s.waits.Limit(c)
		return named
	})
}

// Straight reports whether instruction j follows i with no branch and no change of lanes between them.
func (f *Func) Straight(i, j int) bool {
	return i < j && f.BlockOf(i) == f.BlockOf(j) && !slices.ContainsFunc(f.summaries[i+1:j], func(s summary) bool { return s.has(setsExec) })
}
