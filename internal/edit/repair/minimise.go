package repair

import (
	"context"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// minimise drops each change that the others make needless. If it is cut short, it returns what it has.
func (r *repairer) minimise(ctx context.Context, best *trial) (*trial, error) {
	var err error
	keepIfEnough := func(rest draft, likeliest *unit) {
		if len(rest) == 0 || err != nil || r.failed(rest) {
			return
		}
		r.Trials++
		var t *trial
		if t, err = r.try(ctx, rest, likeliest); err == nil && t.passes() && t.verified() >= best.verified() {
			best = t
		}
	}
	for _, c := range best.draft.changes() {
		if !c.endsDataRace() {
			keepIfEnough(best.draft.without(c), c.answers)
		}
	}
	// A release comes with its acquire whatever the targets need, but a later change may have brought a better one.
	halves := []finding.Action{finding.MakeRelease, finding.MakeAcquire}
	for i, half := range halves {
		for _, c := range best.draft.changes() {
			hasAnother := slices.ContainsFunc(best.draft, func(p piece) bool { return p.change != c && p.serves == half })
			if rest, ok := best.draft.withoutHalf(c, half, halves[1-i]); ok && hasAnother {
				keepIfEnough(rest, c.answers)
			}
		}
	}
	return best, err
}

// endsDataRace reports whether a change makes an access atomic towards one that it has met. The language needs that,
// even where every target forgives it.
func (c *change) endsDataRace() bool {
	return slices.ContainsFunc(c.remedies, func(r finding.Remedy) bool {
		return r.Action == finding.MakeAtomic || r.Action == finding.WidenScope && slices.Contains([]string{"load", "store", "atomic"}, r.At.What)
	})
}

func (r *repairer) failed(d draft) bool {
	return slices.ContainsFunc(r.attempts, func(a finding.Attempt) bool { return a.What == d.String() })
}

func (t *trial) verified() (count int) {
	for _, v := range t.verdicts {
		if v.result.Verdict == finding.Verified {
			count++
		}
	}
	return count
}
