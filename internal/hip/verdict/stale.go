package verdict

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/live"
)

const shownStaleReads = 6

// blameStaleReads adds those of a failing run to its finding. Correct code has some too, so the instructions
// that were stale in no passing run come first, and of those the ones that became stale last.
func blameStaleReads(f *finding.Finding, reads []live.StaleRead, harmless map[finding.Site]bool) {
	reads = slices.Clone(reads)
	slices.Reverse(reads)
	slices.SortStableFunc(reads, func(a, b live.StaleRead) int { return count(harmless[a.Read.Site]) - count(harmless[b.Read.Site]) })
	for _, stale := range reads[:min(len(reads), shownStaleReads)] {
		step := stale.Read
		if stale.Write != nil {
			f.Trace = append(f.Trace, *stale.Write)
			step.Misses = len(f.Trace)
		}
		if stale.Count > 1 {
			step.Action += fmt.Sprintf(" (%d times)", stale.Count)
		}
		f.Trace, f.Sites = append(f.Trace, step), append(f.Sites, step.Site)
	}
	first := reads[0].Read
	f.Location = first.Location
	f.Cause = "these loads missed a write in this run; the first is in " + first.Site.Function
	if more := len(reads) - shownStaleReads; more > 0 {
		f.Cause += fmt.Sprintf(", and %d more are not shown", more)
	}
	f.Advise(finding.Remedy{Action: finding.OrderStaleLoads})
}
