package monitor

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// pollsOfSleepers returns the loads, in each loop that sleeps, of the words that can end it. Such a loop waits,
// whatever else it does: RCCL's barriers write the word to a trace now and then.
func pollsOfSleepers(f *flow.Func) (polls []int) {
	seen := map[*flow.Loop]bool{nil: true}
	for i := range f.Insts {
		if f.Insts[i].Op.Class != isa.Sleep || seen[f.LoopOf(i)] {
			continue
		}
		loop := f.LoopOf(i)
		seen[loop] = true
		deciding := decidingReads(f, loop)
		for load := range f.Body(loop) {
			if f.Insts[load].Op.Class == isa.Load && slices.ContainsFunc(deciding, func(read int) bool { return read == load || f.Overlap(load, read) }) {
				polls = append(polls, load)
			}
		}
	}
	return polls
}

// decidingReads leaves out those whose address moves on: a loop may sleep and yet search.
func decidingReads(f *flow.Func, loop *flow.Loop) (reads []int) {
	f.Trace(func(v *flow.Value) bool {
		inside := f.Contains(loop, v.Block)
		if inside && v.Op == flow.Read && f.AddressVariation(loop, v.Inst) != flow.Advancing {
			reads = append(reads, v.Inst)
		}
		return inside && v.Op != flow.Read
	}, slices.Collect(f.Deciders(loop))...)
	return reads
}
