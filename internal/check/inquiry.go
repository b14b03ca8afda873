package check

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// inquiry is all the sampling and searching of one machine.
type inquiry struct {
	*checker
	phase      string
	sampleOnly bool
	found      *search.Found
	search     search.Search
	// scout teaches the search what is shared. sampler has knowledge of its own, so it can run beside the search.
	scout, sampler search.Sampler

	began    time.Time
	sampling time.Duration
}

var (
	errSampled      = errors.New("only samples were asked for")
	errShortHistory = errors.New("a cached line had more versions than the model keeps")
)

const (
	// scoutRounds bounds the sampling before the search. Most bugs are shallow, and show there.
	scoutRounds = 8
	// samplingShare is the n of the one part in n of a long search's time that goes to sampling.
	samplingShare = 5
	// longSearch is when a search begins to share its time.
	longSearch = time.Second
)

func (c *checker) newInquiry(phase string, m *model.Machine, k *reduce.Knowledge) *inquiry {
	q := &inquiry{checker: c, phase: phase, sampleOnly: c.SampleOnly, found: c.newFound(m), began: time.Now()}
	q.search = search.Search{Machine: m, Knowledge: k, Found: q.found, Workers: c.Workers, Unreduced: c.Unreduced, MaxBytes: c.Memory, MaxStates: c.States}
	q.sampler = search.Sampler{Machine: m, Knowledge: reduce.ForSampling(), Found: q.found, Workers: c.Workers, Seed: c.Seed, Stride: 1}
	if c.SampleOnly && c.Shards > 1 {
		q.sampler.Seed, q.sampler.Stride = c.Seed+uint64(c.Shard), uint64(c.Shards)
	}
	if c.Unreduced {
		q.sampler.Knowledge = k
	}
	q.scout = q.sampler
	q.scout.Knowledge, q.scout.Seed = k, ^c.Seed>>1
	return q
}

func (q *inquiry) samples() int { return q.scout.Ended + q.sampler.Ended }

// ownSamples is this shard's part of the samples that were asked for.
func (q *inquiry) ownSamples() int {
	return (q.Samples + int(q.sampler.Stride) - 1) / int(q.sampler.Stride)
}

// run returns why not every schedule was covered, or nil.
func (q *inquiry) run(ctx context.Context) error {
	cut := errSampled
	if !q.sampleOnly {
		if cut = q.searchAll(ctx); cut == nil {
			return nil
		}
	}
	// A failure that was found while more was turning out to be shared is explained better by a later one.
	for learned := false; ctx.Err() == nil && (learned || !q.found.HasError()) && q.sampler.Ended+q.sampler.Cut < q.ownSamples(); {
		learned = q.sampler.Round(ctx)
		q.report()
	}
	if ctx.Err() != nil && q.sampleOnly {
		return context.Cause(ctx)
	}
	return cut
}

func (q *inquiry) searchAll(ctx context.Context) error {
	if k := q.search.Knowledge; !q.Unreduced {
		k.LearnForecasts()
	}
	for round, calm := 0, 0; round < scoutRounds && calm < 2 && ctx.Err() == nil; round++ {
		if calm++; q.scout.Round(ctx) {
			calm = 0
		}
		q.report()
	}
	q.search.Between = func() error {
		if elapsed := time.Since(q.began); elapsed > longSearch && q.sampling*samplingShare < elapsed-longSearch && !q.found.HasError() {
			start := time.Now()
			q.sampler.Round(ctx)
			q.sampling += time.Since(start)
		}
		q.report()
		return nil
	}
	if err := q.search.Run(ctx); err != nil {
		return err
	}
	if q.search.Relied&model.ShortHistory != 0 {
		return errShortHistory
	}
	return nil
}

func (q *inquiry) report() {
	if q.Progress != nil {
		q.Progress(Progress{q.phase, q.search.States, q.samples()})
	}
}

// reportCut gives the verdict of a search that is not complete. It counts the states of all its passes, as the budget does.
func (q *inquiry) reportCut(cut error, phase string) {
	q.result.Verdict, q.result.Reason = finding.NoBugFound, phase+q.describe(cut)
	if !q.sampleOnly && !errors.Is(cut, errShortHistory) {
		q.result.States, q.result.Busiest, q.ranOut = q.search.Total, q.busiestLines(q.search.Choices), true
	}
}

// describe says why the search is not complete.
func (q *inquiry) describe(cut error) string {
	reason := cut.Error()
	if errors.Is(cut, context.Canceled) {
		reason = "interrupted"
	}
	if unfinished := q.scout.Cut + q.sampler.Cut; unfinished > 0 {
		reason += fmt.Sprintf("; %d sampled schedules were cut before their end", unfinished)
	}
	return reason
}
