package wave

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// ds_gws_barrier is how grid.sync() waits up to gfx90a and on gfx10: in a counter of the global wave sync unit.
// Here it runs as a loop of atomics on a word that each dispatch has, so the model and the search need no rule for
// it. For n waves the word counts round from 0 to 2n-1, and a wave waits until it has left the half that it found.

// The loop keeps its state in registers that only trap handlers use.
var (
	gwsAddress   = isa.Operand{File: isa.Scalar, Reg: isa.TTMP, Count: 2}
	gwsSavedExec = isa.Operand{File: isa.Scalar, Reg: isa.TTMP + 2, Count: 2}
)

const (
	gwsOtherWaves = isa.TTMP + 4 // the instruction's operand
	gwsFirstHalf  = isa.TTMP + 5 // whether the wave arrived in the lower half of the count
)

func (p *Program) compileGridBarrier(in *Instr) error {
	operand := in.Address()
	if !plan.UsesGWS(p.family) || operand.File != isa.Vector || in.Offset != 0 {
		return unsupported(in)
	}
	word := func(x *alu) *uint32 {
		lane, _ := span(x.Exec())
		return &x.vector(operand, 0)[lane]
	}
	inFirstHalf := func(x *alu) uint32 { return bit[uint32](*word(x) <= x.sgpr[gwsOtherWaves]) }
	steps := p.gridBarrierSteps(in)
	arrive, noteHalf, poll, test := steps[0], steps[2], steps[3], steps[5]
	in.run = func(x *alu, in *Instr) error {
		exec := x.Exec()
		switch {
		case x.sgpr[isa.M0]>>16&63 != 0:
			return unsupported(in, "on any but its first counter")
		case exec == 0:
			return nil
		}
		x.write(gwsAddress, x.queue+plan.GWSCounterOffset)
		x.write(gwsSavedExec, exec)
		x.setExec(exec & -exec)
		x.sgpr[gwsOtherWaves], *word(x), x.pc = *word(x), 2**word(x)+1, arrive
		return nil
	}
	noteHalf.run = func(x *alu, _ *Instr) error {
		x.sgpr[gwsFirstHalf], *word(x) = inFirstHalf(x), 0
		return nil
	}
	test.run = func(x *alu, _ *Instr) error {
		if inFirstHalf(x) == x.sgpr[gwsFirstHalf] {
			*word(x), x.pc = 0, poll
			return nil
		}
		*word(x) = x.sgpr[gwsOtherWaves]
		x.setExec(x.read(in, gwsSavedExec))
		return nil
	}
	return nil
}

// gridBarrierSteps returns an increment and a poll, each with a wait and a step that the caller defines.
// Their addresses lie within the instruction's.
func (p *Program) gridBarrierSteps(in *Instr) (steps [6]*Instr) {
	const globalAtomicWithResult, waitForVectorMemory = 0xdc018000, 0xbf8c3f70
	increment, or := uint32(75), uint32(73)
	if p.family == target.GFX10 {
		increment, or = 60, 58
	}
	register := uint32(in.Address().Reg)
	operands := register<<24 | uint32(gwsAddress.Reg)<<16 | register<<8 | register
	code := [len(steps)][]uint32{
		{globalAtomicWithResult | increment<<18, operands}, {waitForVectorMemory}, nil,
		{globalAtomicWithResult | or<<18, operands}, {waitForVectorMemory}, nil,
	}
	next := in.next
	for i := len(steps) - 1; i >= 0; i-- {
		step := &Instr{next: next, indexes: code[i] == nil}
		if p.decoder.Decode(&step.Inst, bytesOf(code[i]), in.Addr+1+uint64(i)) {
			step.Src[0] = isa.Operand{} // no offset from the address
			p.compile(step)
		}
		steps[i], next = step, step
	}
	return steps
}
