package reduce

import (
	"context"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// longestTurn bounds the steps of one turn.
const longestTurn = 256

// lonelyWave runs one wave of a fork while all others stand still.
type lonelyWave struct {
	model.NoListener
	st         *model.Stepper
	s          *model.State
	name       model.Name
	steps      []model.Step
	news       map[*wave.Instr]bool // the instructions that read what another wave can change
	address    uint64               // of the latest access
	isConstant bool                 // the latest access was to read-only memory
}

func (k *Knowledge) newLonelyWave(m *model.Machine, s *model.State, name model.Name) *lonelyWave {
	l := &lonelyWave{st: k.NewStepper(m, Reduction{}).Trial(), name: name, news: map[*wave.Instr]bool{}}
	l.s = l.st.Fork(s)
	l.st.Listen(l)
	return l
}

func (l *lonelyWave) OnIssue(_ *model.Group, _ *model.Wavefront, t *model.Transfer, within *memory.Allocation) {
	l.address, l.isConstant = t.Operands.Low, within != nil && within.ReadOnly
	if t.Operands.LDS|t.Operands.Private != 0 || slices.ContainsFunc(l.st.Pieces(), func(p model.Piece) bool { return p.Line != nil || p.Watched }) {
		l.news[t.Instr] = true
	}
}

func (l *lonelyWave) wave() *model.Wavefront { return waveOf(l.s, l.name) }

// step reports whether the wave could take one, and nothing that another could notice came of it.
func (l *lonelyWave) step() bool {
	before := l.s.Activity().Changes()
	if l.steps = l.st.WaveSteps(l.s, l.s.GroupOf(l.name), l.name.Wave, l.steps[:0]); len(l.steps) == 0 {
		return false
	}
	// A loop need not wait for the wave's earlier stores.
	l.st.Take(l.s, &l.steps[max(0, slices.IndexFunc(l.steps, l.isNoWrite))])
	return l.s.Activity().Changes() == before
}

func (l *lonelyWave) isNoWrite(step model.Step) bool {
	if step.Verb != model.Perform {
		return true
	}
	_, t := l.s.RequestOf(&step)
	return t.Instr.Returns()
}

// turn reports whether the wave comes back to the requests that it had.
func (l *lonelyWave) turn(shape uint64) bool {
	for range longestTurn {
		if !l.step() {
			return false
		}
		if l.wave().HashApartFromRegisters() == shape {
			return true
		}
	}
	return false
}

// comeRound runs the wave until it has been round a loop twice, and has just issued the requests of the next turn.
func (l *lonelyWave) comeRound() bool {
	visits := map[uint64]int{}
	for range longestTurn {
		was := len(l.wave().Queue)
		if !l.step() || l.wave().Stopped() {
			return false
		}
		shape := l.wave().HashApartFromRegisters()
		if visits[shape]++; visits[shape] > 2 && len(l.wave().Queue) >= was {
			return true
		}
	}
	return false
}

// reach runs the wave to where it waits in a known loop.
func (l *lonelyWave) reach(known map[*wave.Instr][]*waitingLoop) *wave.Instr {
	for range longestTurn {
		if at := l.wave().Registers.Next(); len(known[at]) > 0 {
			return at
		}
		if !l.step() {
			break
		}
	}
	return nil
}

func (l *lonelyWave) leavesAfterALook(ctx context.Context, loop *waitingLoop) bool {
	// An abort check comes once in a million polls or so.
	const mostPolls, turnsAfterLook = 1 << 21, 4
	looked, polls, left := false, 0, turnsAfterLook
	l.st.Executed = func(_ model.Actor, in *wave.Instr, _ uint64) {
		if in.Class == wave.Memory && loop.turns.Ran(in) {
			polls++
		} else if in.Class == wave.Memory && in.Op.Class == isa.Load && !l.isConstant {
			looked = true
		}
	}
	for shape := l.wave().HashApartFromRegisters(); loop.HasLimit && polls < mostPolls && left > 0 && ctx.Err() == nil; left -= int(flag(looked)) {
		if !l.turn(shape) {
			return looked && l.s.Fault == nil
		}
	}
	return false
}
