package reduce

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// longWait is how many turns a loop must be willing to wait for its count to be left out of the state.
const longWait = 1024

// waitingLoop is a loop that counts its turns or watches the clock, with no effect for longWait turns.
type waitingLoop struct {
	*wave.Counters
	turns *wave.Turns
}

// loops holds those that are known, by the instruction at which a wave waits in them.
type loops struct {
	adopted, learned map[*wave.Instr][]*waitingLoop
	tries            map[*wave.Instr]int
	exact            map[*wave.Instr]bool // every turn of these must be taken
	// wide holds the addresses that are polled by loops whose turns add states all the same: their count is not understood, or they are unrolled.
	wide, adoptedWide map[uint64]bool
	grew              bool
}

func newLoops() loops {
	return loops{
		learned: map[*wave.Instr][]*waitingLoop{}, tries: map[*wave.Instr]int{},
		exact: map[*wave.Instr]bool{}, wide: map[uint64]bool{},
	}
}

func (l *loops) adopt() {
	l.adopted, l.adoptedWide, l.grew = maps.Clone(l.learned), maps.Clone(l.wide), false
	clear(l.tries)
}

func (l *loops) knows(oneTurnOn *wave.Wave) bool {
	return slices.ContainsFunc(l.learned[oneTurnOn.Next()], func(loop *waitingLoop) bool { return loop.IsOneTurnOn(oneTurnOn) })
}

// takeBackCounters keeps each wave that has gone round a known loop at the count that it had before.
func (p *policy) takeBackCounters(s *model.State) {
	for _, g := range s.Workgroups {
		for _, w := range g.Waves {
			if !g.Changed() || !w.Changed() || w.Stopped() {
				continue
			}
			for _, loop := range p.knowledge.loops.adopted[w.Registers.Next()] {
				if loop.IsOneTurnOn(w.Registers) && p.machine.IsAssumed(model.LongWaits) {
					if !p.isTrial() {
						p.st.Relied |= model.LongWaits
					}
					loop.TakeBack(w.OwnRegisters())
					break
				}
			}
		}
	}
}

// WentRound reports whether a step may have been a whole turn of a loop that waits, or the end of one.
func WentRound(before, after *model.State, step *model.Step) bool {
	if step.Verb > model.Resume || after.Activity().Changes() != before.Activity().Changes() || after.Groups() != before.Groups() {
		return false
	}
	was, is := waveOf(before, step.Name), waveOf(after, step.Name)
	if was.Stopped() || is.Stopped() {
		return false
	}
	if is.Registers.Next().Addr <= was.Registers.Next().Addr {
		return len(is.Queue) >= len(was.Queue) || is.WaitsForTurn()
	}
	// In an unrolled loop, the next turn lies ahead.
	return len(was.Queue) == 1 && len(is.Queue) == 1 && isGlobalLoad(is.Queue[0].Instr) && isGlobalLoad(was.Queue[0].Instr) &&
		is.Queue[0].Serial != was.Queue[0].Serial && is.Queue[0].Addr == was.Queue[0].Addr && is.Queue[0].Bytes == was.Queue[0].Bytes
}

func waveOf(s *model.State, name model.Name) *model.Wavefront {
	return s.Workgroups[s.GroupOf(name)].Waves[name.Wave]
}

// LearnLoop tries whether the wave of such a step only counts, if it is left to itself.
func (k *Knowledge) LearnLoop(st *model.Stepper, before, after *model.State, name model.Name) {
	const firstTries = 8
	w := waveOf(after, name)
	at, l := w.Registers.Next(), &k.loops
	if l.tries[at]++; l.tries[at] > firstTries && l.tries[at]&(l.tries[at]-1) != 0 {
		return
	}
	// Behind other waves of its CU, it pauses before the poll that ends its turn.
	if w.WaitsForTurn() {
		alone := k.newLonelyWave(st.Machine, after, name)
		if !alone.step() || alone.wave().Stopped() {
			return
		}
		after, w, at = alone.s, alone.wave(), alone.wave().Registers.Next()
	}
	if l.exact[at] || len(l.learned[at]) > len(l.adopted[at]) {
		return
	}
	if waveOf(before, name).HashApartFromRegisters() != w.HashApartFromRegisters() {
		before = after
	}
	if loop := k.followLoop(st.Machine, before, name, false); loop != nil {
		l.learned[at], l.grew = append(slices.Clip(l.learned[at]), loop), true
	}
}

// WithLoopsOf returns knowledge for trials that has adopted the loops in which the waves of a state wait, and no others.
func (k *Knowledge) WithLoopsOf(m *model.Machine, s *model.State) *Knowledge {
	own := *k
	own.loops = newLoops()
	for name := range runningWaves(s) {
		l := own.newLonelyWave(m, s, name)
		if !m.IsAssumed(model.LongWaits) || !l.comeRound() {
			continue
		}
		if at := l.wave().Registers.Next(); k.loops.exact[at] {
			continue
		} else if loop := own.followLoop(m, l.s, name, true); loop != nil {
			own.loops.learned[at] = append(own.loops.learned[at], loop)
		}
	}
	own.loops.adopt()
	return &own
}

// KnowsLoops reports whether any counters are taken back.
func (k *Knowledge) KnowsLoops() bool { return len(k.loops.adopted) > 0 }

func runningWaves(s *model.State) iter.Seq[model.Name] {
	return func(yield func(model.Name) bool) {
		for _, g := range s.Workgroups {
			for _, w := range g.Waves {
				if !w.Stopped() && !yield(model.Name{Stream: g.Kernel.Stream, Group: g.ID, Wave: w.Index}) {
					return
				}
			}
		}
	}
}

// followLoop returns the loop of a wave that only counts. With standstill, nothing that it reads is going to change.
func (k *Knowledge) followLoop(m *model.Machine, s *model.State, name model.Name, standstill bool) *waitingLoop {
	first := waveOf(s, name)
	object := s.Workgroups[s.GroupOf(name)].Kernel.Kernel.Object
	// A compiler may unroll a loop, so that one turn has many polls.
	l, turns, rounds, polls := k.newLonelyWave(m, s, name), wave.NewTurns(first.Registers.Clone()), 0, 0
	loads := map[*wave.Instr]uint64{} // with their addresses
	awaited, unchanged := false, l.s.Activity().Changes()
	// A poll in a function of its own is not known for one. It may be an await, which finds no hang by itself.
	isPoll := func(in *wave.Instr) bool {
		intent := k.intents.Of(object, in.Addr, false)
		awaited = awaited || intent.Awaited
		return intent.Awaited || l.news[in] && isGlobalLoad(in) && intent.Towards(access.Agent)
	}
	l.st.Executed = func(by model.Actor, in *wave.Instr, _ uint64) {
		if by.Wave != name.Wave || l.s.Activity().Changes() != unchanged {
			return // it has ended or opened a barrier, which ends the turns, and other waves or workgroups now run
		}
		if count := turns.Executed(l.wave().Registers, in); in.Class == wave.Memory && isPoll(in) {
			rounds, polls, loads[in] = max(rounds, count), polls+1, l.address
		}
	}
	var second *wave.Wave
	for polls < longWait {
		before := polls
		if !l.turn(first.HashApartFromRegisters()) || polls == before {
			return nil
		}
		if turns.End(l.wave().Registers); second == nil {
			if second = l.wave().Registers.Clone(); second.Hash() == first.Registers.Hash() || k.loops.knows(second) {
				return nil
			}
		}
	}
	var counters *wave.Counters
	if awaited {
		counters = turns.Counters(second, rounds, func(in *wave.Instr) bool { return l.news[in] || !turns.Ran(in) })
	}
	if awaited && counters == nil && standstill {
		counters = turns.CountersAtStandstill(second)
	}
	const unrolled = 3
	for _, address := range loads {
		if (counters == nil || len(loads) >= unrolled) && !k.loops.wide[address] {
			k.loops.wide[address], k.loops.grew = true, true
		}
	}
	if counters == nil {
		return nil
	}
	return &waitingLoop{counters, turns}
}

// GivesUpLater reports whether, in a state where nothing else can move, some known loop at last looks at other
// memory and leaves for what it finds there, such as an abort flag. Such a loop is forgotten. One that leaves
// without a look has timed out, which is the hang that it guards against.
func (k *Knowledge) GivesUpLater(ctx context.Context, st *model.Stepper, s *model.State) (forgot bool) {
	tried := map[*wave.Instr]bool{}
	for name := range runningWaves(s) {
		l := k.newLonelyWave(st.Machine, s, name)
		if at := l.reach(k.loops.adopted); at != nil && !tried[at] {
			if tried[at] = true; l.leavesAfterALook(ctx, k.loops.adopted[at][0]) {
				delete(k.loops.learned, at)
				k.loops.exact[at], k.loops.grew, forgot = true, true, true
			}
		}
	}
	return forgot
}
