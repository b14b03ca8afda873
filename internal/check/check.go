// Package check goes from a launch to a verdict: which searches to run, and within which budget.
package check

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/reduce"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// The defaults of Options.
const (
	DefaultMemory  = 4 << 30
	DefaultSamples = 1000
)

// Options says how to check a launch.
type Options struct {
	Time    time.Duration // 0 means no bound
	Memory  int64         // bytes for the whole process; 0 means DefaultMemory
	States  int           // for all passes of each search together; 0 means no bound
	Workers int           // 0 means all cores

	TriesSmaller bool // look for a smaller launch that verifies, if the budget runs out

	SampleOnly    bool
	Samples       int // schedules to sample if nothing else is asked for, or the search is cut; 0 means DefaultSamples
	Seed          uint64
	Shard, Shards int // with SampleOnly, take the seeds that are Shard modulo Shards

	Tearing   int      // 0 means a cache line
	Without   []string // assumptions switched off
	Assume    []string // and switched on
	Unreduced bool
	Warm      bool // search with warm caches only

	Deterministic bool
	Outcomes      bool
	// Accepts, if set, picks the findings that the user lives with. They are listed, but stop no search and fail no launch.
	Accepts  func(finding.Finding) bool
	Progress func(Progress)
	// VerdictOnly saves what only a reader needs: no assumption is named, and Accepts may be shown a kind alone.
	VerdictOnly bool
}

func (o *Options) settings() finding.Model {
	return finding.Model{WarmCaches: o.Warm, Tearing: o.Tearing, Without: o.Without, Assume: o.Assume}
}

// Progress says how far a check has come.
type Progress struct {
	Phase           string
	States, Samples int
}

// Assumption is a choice that the model makes where the documents are silent.
type Assumption = model.Assumption

// Assumptions lists those that Options.Without can name.
func Assumptions() []Assumption { return model.Assumptions() }

// ValidateAssumptions refuses the names of unknown assumptions, and one that is both switched on and switched off.
func ValidateAssumptions(assume, without []string) error {
	_, err := model.Assumed(finding.Model{Assume: assume, Without: without})
	return err
}

// checker holds what the searches of one launch share.
type checker struct {
	Options
	plan    *plan.Plan
	spec    *launch.Spec
	intents *monitor.Intents
	result  finding.Result
	ranOut  bool // of budget, in an exhaustive search
}

var errTime = errors.New("the time budget ran out")

// Run checks one launch. Its error is for bad input; a cancelled context gives the results so far.
func Run(ctx context.Context, spec *launch.Spec, o Options) (finding.Result, error) {
	o.Memory, o.Samples = cmp.Or(o.Memory, DefaultMemory), cmp.Or(o.Samples, DefaultSamples)
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))
	c, m, err := newChecker(spec, o, o.settings())
	if err != nil {
		return finding.Result{}, err
	}
	timed := ctx
	if o.Time > 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeoutCause(ctx, o.Time, errTime)
		defer cancel()
	}
	if err = c.run(timed, m); err == nil && c.ranOut && o.TriesSmaller && ctx.Err() == nil {
		c.result.Smaller = c.largestVerified(ctx)
	}
	slices.SortStableFunc(c.result.Findings, func(a, b finding.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return c.result, err
}

func newChecker(spec *launch.Spec, o Options, settings finding.Model) (*checker, *model.Machine, error) {
	p, err := spec.Plan()
	if err != nil {
		return nil, nil, err
	}
	m, err := model.New(p, settings)
	code := p.Object
	return &checker{Options: o, plan: p, spec: spec, intents: &monitor.Intents{}, result: finding.Result{
		File: code.Input, Kernel: spec.Name(), Target: code.Target.Name, TargetID: code.TargetID,
		Launch: spec.String(), Findings: []finding.Finding{},
	}}, m, err
}

func (c *checker) run(ctx context.Context, m *model.Machine) error {
	knowledge := reduce.NewKnowledge()
	knowledge.IgnoresUnreadSums = !c.Deterministic && !c.Outcomes
	if c.Unreduced {
		knowledge = reduce.Everything()
	}
	cold := c.newInquiry("searching", m, knowledge)
	cut := cold.run(ctx)
	c.result.States, c.result.Samples = cold.search.States, cold.samples()
	if c.Outcomes {
		c.listOutcomes(m, cold.found.Ends)
	}
	if err := c.addFindings(m, cold.found.Failures()); err != nil {
		return err
	}
	if cold.sampleOnly {
		knowledge = cold.sampler.Knowledge
	}
	watched := c.watchRuns(ctx, m, knowledge.Sharing(), cold.found.HasError())
	switch {
	case c.result.Verdict == finding.Failed:
		return nil
	case cold.found.HasError():
		c.result.Verdict, c.result.Reason = finding.Failed, ""
		if c.Outcomes {
			c.result.Reason = "an error ended the search, so there may be more outcomes"
		}
		return nil
	case cold.found.Has(model.Unsupported):
		c.result.Verdict = finding.Unsupported
		return nil
	case cut != nil:
		cold.reportCut(cut, "")
	case cold.found.HasAcceptedStop():
		c.result.Verdict, c.result.Reason = finding.NoBugFound, "an accepted finding stops its wave, so what follows it was not checked"
	default:
		c.result.Verdict = finding.Verified
	}
	relied, err := c.searchWarm(ctx, cold, cut == nil)
	if c.result.Verdict == finding.Verified && err == nil {
		c.result.Checked = []string{"races", "bounds", "waits", "progress"}
		if watched {
			c.result.Checked = slices.Insert(c.result.Checked, 1, "unwritten memory (sampled)")
		}
		c.judgeAssertions(ctx, cold)
		if len(c.plan.Expected) > 0 {
			c.result.Checked = append(c.result.Checked, "expected results")
		}
		if c.Deterministic {
			c.result.Checked = append(c.result.Checked, "determinism")
		}
		if !c.VerdictOnly {
			c.result.Assumptions = c.neededAssumptions(ctx, cold, relied)
		}
	}
	return err
}

// neededAssumptions names those without which a short search does not verify the launch as well.
func (c *checker) neededAssumptions(ctx context.Context, cold *inquiry, relied model.Reliance) (needed []string) {
	for _, a := range model.Assumptions() {
		if relied&a.Reliance == 0 {
			continue
		}
		settings := cold.search.Machine.Model
		settings.Without = append([]string{a.Name}, settings.Without...)
		settings.Assume = slices.DeleteFunc(slices.Clone(settings.Assume), func(name string) bool { return name == a.Name })
		if m, err := cold.search.Machine.With(settings); err != nil || !c.verifiesQuickly(ctx, m, cold) {
			needed = append(needed, a.Name)
		}
	}
	return needed
}

func (c *checker) verifiesQuickly(ctx context.Context, m *model.Machine, cold *inquiry) bool {
	q := c.newInquiry("testing assumptions", m, cold.search.Knowledge)
	q.search.MaxStates = 2000 + cold.search.States/8
	q.search.Between = func() error {
		if q.found.HasError() {
			return search.ErrFailed
		}
		return nil
	}
	return q.search.Run(ctx) == nil && !q.found.HasError() && !q.found.Has(model.Unsupported) &&
		len(q.found.Ends) == len(cold.found.Ends)
}
