package waitstate

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// markRewrites finds the writes to a pair of SGPRs that a vector instruction has read on some path before them.
func (c *Code) markRewrites() {
	arriving := map[int]uint64{} // at the destinations of branches
	for again := true; again; {
		again = false
		var read uint64
		for i := range c.Summaries {
			s, in := &c.Summaries[i], &c.Insts[i]
			if s.isDestination {
				read |= arriving[i]
			}
			read = c.markRewrite(i, read)
			if !s.kinds.has(jumps) {
				continue
			}
			if to, inside := c.Destination(i); inside && read&^arriving[to] != 0 {
				arriving[to], c.Summaries[to].isDestination, again = arriving[to]|read, true, again || to <= i
			}
			if in.Op.Class != isa.CondBranch && in.Op.Class != isa.Call {
				read = 0
			}
		}
	}
}

// markRewrite judges instruction i, given the pairs that have been read before it, and returns those read after it.
func (c *Code) markRewrite(i int, read uint64) uint64 {
	s, in := &c.Summaries[i], &c.Insts[i]
	if s.kinds.has(readsSGPR) {
		for _, o := range &in.Src {
			read |= scalarPairs(o)
		}
		for _, o := range &in.Dual.Src {
			read |= scalarPairs(o)
		}
	}
	if s.kinds.has(writesSGPR|saluWrites) && !s.kinds.has(smem|saluRewrites|valuRewrites) && read&(scalarPairs(in.Dst[0])|scalarPairs(in.Dst[1])) != 0 {
		s.kinds = s.kinds.with(saluRewrites, s.kinds.has(salu)).with(valuRewrites, s.kinds.has(valu))
		s.role = c.Table.roleOf(s.kinds)
	}
	return read
}

// scalarPairs returns a bit for the pair of SGPRs in which an operand starts, if copies are made of it.
func scalarPairs(o isa.Operand) uint64 {
	if o.File != isa.Scalar || o.Reg >= isa.M0 {
		return 0
	}
	return 1 << (o.Reg / 2)
}
