package wave

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/waitstate"
)

// WaitStateError stops a wave at an instruction that has come too soon after another.
type WaitStateError struct {
	waitstate.Hazard
	Earlier *Instr

	failing, original *Instr
}

func (e *WaitStateError) Error() string { return waitstate.Message }

// Forgive lets every wave go on from now on as if the pair had its padding. No wave of the program may be running.
func (e *WaitStateError) Forgive() { *e.failing = *e.original }

// markWaitStates makes the waves fail that take a path on which wait states are lacking. What follows the first
// instruction of such a pair is copied, and in the copy the second one fails. So a wave that reaches the second
// instruction another way goes on, no wave keeps a history, and clean code is left as it is.
func (p *Program) markWaitStates(f *function, insts []isa.Inst) {
	code := waitstate.NewCode(waitstate.NewTable(p.object.Target, p.object.TargetID), insts)
	hazards := slices.DeleteFunc(code.Hazards(), func(h waitstate.Hazard) bool { return h.Doubt != "" })
	hazards = slices.CompactFunc(hazards, func(a, b waitstate.Hazard) bool { return a.First == b.First })
	for _, h := range slices.Backward(hazards) { // so that a copy has the marks of the later instructions
		first := &f.instrs[h.First]
		first.next = (&watchedPaths{code, first, map[watchedInstr]*Instr{}}).from(first.next, code.Watch(h.First))
	}
}

// watchedPaths copies the paths from one instruction, as far as anything can come too soon after it.
type watchedPaths struct {
	code   *waitstate.Code
	first  *Instr
	copies map[watchedInstr]*Instr
}

type watchedInstr struct {
	in    *Instr
	watch waitstate.Watch
}

func (w *watchedPaths) from(in *Instr, watch waitstate.Watch) *Instr {
	if in == nil || in.function == nil || in.Class == Unsupported || watch.Over() {
		return in
	}
	key := watchedInstr{in, watch}
	if w.copies[key] == nil {
		c := new(*in)
		w.copies[key] = c
		if h := w.code.Step(&watch, in.index); h != nil && h.Doubt == "" {
			c.fail(&WaitStateError{*h, w.first, c, in})
		} else {
			c.next, c.target = w.from(in.next, watch), w.from(in.target, watch)
		}
	}
	return w.copies[key]
}
