package launch

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// Halved returns the launch with half the workgroups or, from two down, half the threads in each. It returns nil
// once a workgroup is one wave.
func (s *Spec) Halved() *Spec {
	half := func(e *plan.Extent) *plan.Extent {
		smaller := *e
		longest := slices.Index(smaller[:], slices.Max(smaller[:]))
		smaller[longest] = (smaller[longest] + 1) / 2
		return &smaller
	}
	smaller := *s
	switch grid, block := s.defaults.grid, s.defaults.block; {
	case grid != nil && grid.Count() > 2:
		smaller.defaults.grid = half(grid)
	case block != nil && block.Count() > s.kernel.WaveSize():
		smaller.defaults.block = half(block)
	default:
		return nil
	}
	return &smaller
}
