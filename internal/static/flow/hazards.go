package flow

import "github.com/wavecheck/wavecheck/internal/gpu/waitstate"

// Hazards returns the pairs of instructions that lack wait states.
func (f *Func) Hazards() []waitstate.Hazard {
	r := recentFor(f.mode)
	defer recents.Put(r)
	code := waitstate.Code{Table: r.table, Insts: f.Insts, Summaries: f.timings, Destination: func(branch int) (int, bool) {
		block := &f.Blocks[f.BlockOf(branch)]
		if !f.summaries[branch].has(endsBlock) || len(block.Succs) == 0 {
			return 0, false
		}
		return f.Blocks[block.Succs[0]].First, true
	}}
	return code.Hazards()
}
