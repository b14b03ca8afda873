package search

import (
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// onlyCounts reports whether a wave, left to itself, repeats a loop for ever that nothing else can notice. Its state
// need not repeat: registers that steer nothing, such as a count of the rounds, are left out.
func onlyCounts(st *model.Stepper, start *model.State, group, index int) bool {
	const mostSteps, mostRounds = 256, 4
	var path []*wave.Instr
	outer := st.Executed
	st.Executed = func(_ model.Actor, in *wave.Instr, _ uint64) { path = append(path, in) }
	defer func() { st.Executed = outer }()

	first := start.Workgroups[group].Waves[index].Registers
	s := st.Fork(start)
	var steps []model.Step
	for taken, rounds := 0, 0; first != nil && taken < mostSteps && rounds < mostRounds; taken++ {
		if steps = st.WaveSteps(s, group, index, steps[:0]); len(steps) == 0 {
			break
		}
		if st.Take(s, &steps[0]); s.Activity() != start.Activity() || s.Fault != nil {
			break
		}
		if len(path) == 0 || s.Workgroups[group].Waves[index].Registers.Next() != first.Next() {
			continue
		}
		if cycle := wave.NewCycle(path); hashInCycle(st, start, group, index, cycle) == hashInCycle(st, s, group, index, cycle) {
			return true
		}
		rounds++
	}
	return false
}

func hashInCycle(st *model.Stepper, s *model.State, group, index int, cycle *wave.Cycle) uint64 {
	return st.HashGroupWith(s, group, index, cycle.Hash(s.Workgroups[group].Waves[index].Registers))
}
