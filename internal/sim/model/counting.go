package model

import (
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// OnlyCounts reports whether a wave, left to itself, repeats a loop for ever that nothing else can notice. Its state
// need not repeat: registers that steer nothing, such as a count of the rounds, are left out.
func (st *Stepper) OnlyCounts(start *State, group, index int) bool {
	const mostSteps, mostRounds = 256, 4
	var path []*wave.Instr
	outer := st.Executed
	st.Executed = func(_ Actor, in *wave.Instr, _ uint64) { path = append(path, in) }
	defer func() { st.Executed = outer }()

	first := start.groups[group].waves[index].registers
	s := st.Fork(start)
	var steps []Step
	for taken, rounds := 0, 0; first != nil && taken < mostSteps && rounds < mostRounds; taken++ {
		if steps = st.WaveSteps(s, group, index, steps[:0]); len(steps) == 0 {
			break
		}
		if st.Take(s, &steps[0]); s.activity != start.activity || s.Fault != nil {
			break
		}
		if len(path) == 0 || s.groups[group].waves[index].registers.Next() != first.Next() {
			continue
		}
		if cycle := wave.NewCycle(path); st.hashInCycle(start, group, index, cycle) == st.hashInCycle(s, group, index, cycle) {
			return true
		}
		rounds++
	}
	return false
}

func (st *Stepper) hashInCycle(s *State, group, index int, cycle *wave.Cycle) uint64 {
	st.state = st.Fork(s)
	defer func() { st.state = nil }()
	g := st.ownGroup(group)
	w := st.ownWave(g, index)
	w.registersHash = cycle.Hash(w.registers) | 1
	return st.hashGroup(g)
}
