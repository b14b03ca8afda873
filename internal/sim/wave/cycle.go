package wave

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Cycle holds the state that steers a path which leads back to its own start. The rest, such as a count of the
// rounds that nothing tests, may change without end while the wave repeats the path.
type Cycle struct{ steering liveSet }

// NewCycle takes the instructions of the path, in the order in which they ran.
func NewCycle(path []*Instr) *Cycle {
	var c Cycle
	c.steering.noteRead(execRegisters)
	for known := (liveSet{}); known != c.steering; {
		known = c.steering
		for _, in := range slices.Backward(path) {
			if c.steering.needs(in) {
				c.steering.stepBack(in)
			}
		}
		c.steering.include(&known)
	}
	return &c
}

// Hash is equal for a wave at the start and at the end of the path only if it will take the path again, given the same loads.
func (c *Cycle) Hash(w *Wave) uint64 {
	if w.mode&modeIndexing != 0 {
		return w.Hash()
	}
	return w.hashOf(&c.steering)
}

// needs reports whether an instruction does more than write dead registers.
func (l *liveSet) needs(in *Instr) bool {
	var buffer [isa.MaxRegs]isa.Operand
	writes := in.Writes(buffer[:0])
	return in.Class > Counted || in.jumps() || in.indexes || len(writes) == 0 || slices.ContainsFunc(writes, l.meets)
}

func (l *liveSet) meets(o isa.Operand) bool {
	var written liveSet
	switch written.noteRead(o); {
	case o.File == isa.Vector && o.Reg+uint16(o.Count) <= trackedVGPRs:
		for i, registers := range written.active {
			if registers&(l.active[i]|l.inactive[i]|l.idle[i]) != 0 {
				return true
			}
		}
		return false
	case o.File == isa.Scalar, o.Is(isa.Special, isa.SCC):
		return written.scalar[0]&l.scalar[0]|written.scalar[1]&l.scalar[1] != 0 || written.flags&l.flags != 0
	}
	return true
}
