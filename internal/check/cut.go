package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// smallerShare is the n of the one part in n of its budget that a cut search spends on smaller launches, on top of it.
const smallerShare = 16

// busiestLines names the source lines whose choices led to most states.
func (c *checker) busiestLines(choices map[uint64]int) []finding.Location {
	const most, leastShare = 3, 10
	byLine, total := map[finding.Location]int{}, 0
	for site, count := range choices {
		if at := c.plan.Object.Location(site); at.Line != 0 {
			byLine[at] += count
		}
		total += count
	}
	maps.DeleteFunc(byLine, func(_ finding.Location, count int) bool { return count*leastShare < total })
	lines := slices.SortedFunc(maps.Keys(byLine), func(a, b finding.Location) int {
		return cmp.Or(byLine[b]-byLine[a], cmp.Compare(a.File, b.File), a.Line-b.Line)
	})
	return lines[:min(most, len(lines))]
}

// largestVerified returns the largest of some ever smaller launches that a short search verifies, or "". One that
// fails says nothing, since the kernel or its expected results may be written for the size that was given.
func (c *checker) largestVerified(ctx context.Context) (largest string) {
	const mostStates = 200_000
	var specs []*launch.Spec
	for s := c.spec.Halved(); s != nil; s = s.Halved() {
		specs = append(specs, s)
	}
	if c.Time > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.Time/smallerShare)
		defer cancel()
	}
	o := c.Options
	o.States, o.Samples, o.Progress, o.Outcomes = cmp.Or(c.States, mostStates), 1, nil, false
	for _, s := range slices.Backward(specs) {
		smaller, m, err := newChecker(s, o, o.settings())
		if err != nil || smaller.run(ctx, m) != nil {
			continue
		}
		switch smaller.result.Verdict {
		case finding.Verified:
			largest, _, _ = strings.Cut(smaller.result.Launch, ";")
		case finding.NoBugFound:
			return largest
		}
	}
	return largest
}
