package check

import (
	"context"
	"errors"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// A launch gets as many watched runs as fit in a budget of instructions, and one at least.
const watchedRuns, watchedInstructions, longestWatchedRun = 16, 1 << 18, 1 << 27

// watchedOvertime is for the runs of a launch whose search has used up its time.
const watchedOvertime = time.Second

// watchRuns follows some seeded runs for unwritten memory, loads past the end, missing fences and divergent barriers,
// and reports whether any came to its end. Where the search has found an error, which may be why a wave reads too
// soon, it looks at barriers only.
func (c *checker) watchRuns(ctx context.Context, m *model.Machine, sharing finding.Sharing, failed bool) (ended bool) {
	if errors.Is(context.Cause(ctx), errTime) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), watchedOvertime)
		defer cancel()
	}
	limit := uint64(longestWatchedRun)
	if failed || c.result.Samples == 0 {
		limit = watchedInstructions
	}
	var watch *monitor.Watch
	watcher, st := monitor.New(m.Memory), reduce.KnowledgeOf(sharing).NewStepper(m, reduce.Reduction{})
	monitor.Listen(st, func(*model.Kernel) *monitor.Watch { return watch })
	fences := monitor.WatchFences(st, c.plan.Object, c.intents)
	for seed := c.Seed; seed-c.Seed < watchedRuns && st.Instructions < watchedInstructions && ctx.Err() == nil; seed++ {
		first := watcher.BeginPlan()
		watch = first
		fences.Begin()
		outcome := c.walk(ctx, st, seed, limit)
		fences.End()
		if outcome.Failure != "" || failed {
			first.Cut()
			continue
		}
		ended = true
		first.End(monitor.Ending{Instructions: outcome.Instructions, Rerun: func(r monitor.Rerun) monitor.Outcome {
			watch = r.Watch
			return c.walk(context.WithoutCancel(ctx), st, seed^r.Schedule<<32, r.Instructions)
		}})
	}
	reports := watcher.Reports()
	if !failed {
		reports = append(reports, fences.Reports()...)
	}
	for _, report := range reports {
		f, r := report.Finding, &c.result
		f.Target, f.TargetID, f.Input = r.Target, r.TargetID, r.File
		if r.Findings = append(r.Findings, f); f.Severity == finding.Error && (c.Accepts == nil || !c.Accepts(f)) {
			r.Verdict, r.Reason = finding.Failed, ""
		}
	}
	return ended
}

// walk takes one schedule of a plan, of at most some instructions.
func (c *checker) walk(ctx context.Context, st *model.Stepper, seed, limit uint64) (o monitor.Outcome) {
	before, s := st.Instructions, st.Begin()
	for walker := search.NewWalker(st, s, seed); !s.Ended() && s.Fault == nil && o.Failure == ""; {
		if _, stuck := walker.Next(); stuck != "" {
			o.Failure = monitor.Hangs
		} else if st.Instructions-before > limit || ctx.Err() != nil {
			o.Failure = monitor.RunsOn
		}
	}
	if s.Fault != nil && s.Fault.Expectation == nil {
		o.Failure = monitor.DescribeFault(s.Fault)
	}
	o.Memory, o.Instructions = monitor.PagesOf(st.Memory, c.plan.Outputs, s.Read), st.Instructions-before
	return o
}
