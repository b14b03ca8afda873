package model

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Place returns a dispatch for AddPart. Steppers on any number of goroutines may share it.
func (m *Machine) Place(d *plan.Dispatch) *Kernel { return m.place(d, 0, 0) }

// AddPart is AddDispatch for the workgroups from first up to end, one at a time. It needs Limits.StartsInOrder.
func (st *Stepper) AddPart(s *State, whole *Kernel, first, end int, notes any) {
	k := *whole
	k.Groups, k.Slots, k.Notes = end, 1, notes
	s.Work = append(slices.Clip(s.Work), Stream{Started: first, Operations: []Operation{{&plan.Operation{Dispatch: k.Dispatch}, &k}}})
	st.state = s
	st.beginOperation(k.Stream)
	st.conclude()
}
