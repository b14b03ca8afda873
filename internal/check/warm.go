package check

import (
	"context"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// searchWarm looks for what only empty caches have hidden. It returns what either search relied on.
func (c *checker) searchWarm(ctx context.Context, cold *inquiry, exhaustively bool) (model.Reliance, error) {
	relied := cold.search.Relied
	if c.Warm || exhaustively && relied&model.ColdCaches == 0 || !exhaustively && ctx.Err() != nil {
		return relied, nil
	}
	// Where no acquire reaches a GPU's L2, an old line there is the memory's fault and not the code's.
	m := cold.search.Machine
	beyondAcquires := m.Peers && !m.Target.CanInvalidateL2()
	warm, cut, err := c.runWarm(ctx, cold, exhaustively, beyondAcquires)
	if err != nil {
		return 0, err
	}
	switch {
	case warm.found.HasError():
		c.result.Verdict, c.result.Reason = finding.Failed, ""
	case warm.found.Has(model.Unsupported):
		c.result.Verdict = finding.Unsupported
	case cut != nil && exhaustively:
		warm.reportCut(cut, "with warm caches, ")
	}
	err = c.addFindings(warm.search.Machine, gravest(warm.found.Failures()))
	if err == nil && beyondAcquires && c.result.Verdict == finding.Verified {
		err = c.warnOfL2(ctx, cold)
	}
	return relied | warm.search.Relied, err
}

func (c *checker) runWarm(ctx context.Context, cold *inquiry, exhaustively, coldL2 bool) (warm *inquiry, cut, err error) {
	settings := cold.search.Machine.Model
	settings.WarmCaches, settings.ColdL2 = true, coldL2
	m, err := cold.search.Machine.With(settings)
	if err != nil {
		return nil, nil, err
	}
	warm = c.newInquiry("searching with warm caches", m, cold.search.Knowledge)
	warm.sampleOnly = !exhaustively
	return warm, warm.run(ctx), nil
}

// gravest keeps one error, since one missing acquire explains the others, and the failures that are none.
func gravest(failures []*search.Failure) []*search.Failure {
	hasError := false
	return slices.DeleteFunc(failures, func(f *search.Failure) bool {
		isError := f.IsError() && !f.Accepted
		repeats := isError && hasError || f.Kind == finding.Livelock
		hasError = hasError || isError
		return repeats
	})
}

// warnOfL2 searches once more, with old lines in the L2 of each GPU too.
func (c *checker) warnOfL2(ctx context.Context, cold *inquiry) error {
	warm, cut, err := c.runWarm(ctx, cold, true, false)
	switch {
	case err != nil:
		return err
	case warm.found.HasError():
		return c.addFindings(warm.search.Machine, gravest(warm.found.Failures())[:1])
	case cut != nil:
		warm.reportCut(cut, "with warm caches, ")
	}
	return nil
}
