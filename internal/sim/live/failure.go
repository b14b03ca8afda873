package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/explain"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Failure is why a simulation cannot go on.
type Failure struct {
	finding.Finding
	Dispatch    *plan.Dispatch
	Unsupported bool               // the message names what the model lacks
	Unmapped    uint64             // the address of a bad access that lies in no allocation, or zero
	Barred      *memory.Allocation // that of a bad access which the dispatch may not make, or nil
}

// Failure explains a simulation that has faulted or is stuck.
func (s *Simulation) Failure() Failure {
	fault := s.state.Fault
	if fault == nil {
		f := Failure{Finding: s.history.Explain(s.stepper, s.state, s.stuck), Dispatch: s.running[0].Dispatch}
		if i := slices.IndexFunc(s.running, func(d *dispatch) bool {
			return len(f.Sites) > 0 && f.Sites[0].Function == d.Kernel.Name()
		}); i >= 0 {
			f.Dispatch = s.running[i].Dispatch
		}
		return f
	}
	f := Failure{
		Finding:  s.history.Explain(s.stepper, s.state, fault.Kind),
		Dispatch: fault.Actor.Dispatch, Unsupported: fault.Kind == model.Unsupported,
	}
	switch a := s.stepper.Memory.Find(fault.Addr); {
	case fault.Global && a == nil:
		f.Unmapped = fault.Addr
	case fault.Global && !f.Dispatch.Reaches(a, fault.Instr.Op.Class != isa.Load):
		f.Barred = a
	}
	return f
}

// Whereabouts says at which lines the waves of the running dispatches stand, the most crowded first.
func (s *Simulation) Whereabouts() (lines []string) {
	const shown = 8
	standings, _ := s.state.Standings()
	counts := map[string]int{}
	for _, w := range standings {
		at := fmt.Sprintf("%#x", w.Instr.Addr)
		if l := explain.Location(w.Actor, w.Instr); l.File != "" {
			at = fmt.Sprintf("%s:%d", l.File, l.Line)
		}
		counts[w.Actor.Dispatch.Kernel.ShortName()+" was still running at "+at]++
	}
	if s.spread != nil {
		lines = append(lines, fmt.Sprintf("%s was still running (workgroups done: %d of %d)", s.spread.Kernel.ShortName(), s.spread.done, s.spread.Grid.Count()))
	}
	places := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for _, place := range places[:min(shown, len(places))] {
		lines = append(lines, fmt.Sprintf("%s (waves: %d)", place, counts[place]))
	}
	return lines
}
