package repair

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/batch"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// unit is one launch on one target, and what check said of it before any patch.
type unit struct {
	spec   *launch.Spec
	before finding.Result
}

// build is one source file for one target.
type build struct{ path, targetID string }

func (u *unit) build() build {
	o := u.spec.Kernel().Object
	return build{o.Input, o.TargetID}
}

// verdict is what a unit gave under some draft.
type verdict struct {
	unit    *unit
	spec    *launch.Spec // bound to the draft's code
	result  finding.Result
	accepts func(finding.Finding) bool // as check.Options.Accepts
	// settled lets a patch leave races on which no result depends.
	settled bool
}

// objections returns the findings that keep a patch from being accepted: errors, and warnings that it has brought.
// A livelock is none, since only an error may have hidden it.
func (v verdict) objections() []finding.Finding {
	return slices.DeleteFunc(slices.Clone(v.result.Findings), func(f finding.Finding) bool {
		if v.accepts != nil && v.accepts(f) {
			return true
		}
		isNew := !slices.ContainsFunc(v.unit.before.Findings, func(old finding.Finding) bool { return old.Kind == f.Kind && old.Severity == f.Severity })
		return f.Severity != finding.Error && (f.Severity != finding.Warning || !isNew || f.Kind == finding.Livelock || f.Kind == finding.MissingFence || f.Kind == finding.Race && v.settled)
	})
}

func (v verdict) fails() bool {
	return len(v.objections()) > 0 || v.result.Verdict == finding.Unsupported && v.unit.before.Verdict != finding.Unsupported
}

// trial is a draft, built and checked up to the first launch that fails.
type trial struct {
	draft    draft
	verdicts []verdict
	unbuilt  error // what the compiler said, if it refused the draft
}

func (t *trial) failures() []verdict {
	return slices.DeleteFunc(slices.Clone(t.verdicts), func(v verdict) bool { return !v.fails() })
}

func (t *trial) passes() bool { return t.unbuilt == nil && len(t.failures()) == 0 }

func (t *trial) leavesOnlyHarmlessRaces() bool {
	return t.unbuilt == nil && !slices.ContainsFunc(t.verdicts, func(v verdict) bool {
		v.settled = true
		return v.fails()
	})
}

var errTrials = errors.New("the trials ran out")

// The budget of a first look at a draft. Most failures are shallow, and most small launches are verified within it.
const glanceStates, glanceSamples = 5000, 32

// try checks the launch that is likeliest to fail by itself, since most drafts end there. Only a draft that has
// passed a glance at every launch gets the whole budget.
func (r *repairer) try(ctx context.Context, d draft, likeliest *unit) (*trial, error) {
	if r.trials++; r.trials > r.Trials {
		return nil, errTrials
	}
	b, err := r.newBuilder(d)
	if err != nil {
		return nil, err
	}
	defer b.close()
	r.units = slices.Insert(slices.DeleteFunc(r.units, func(u *unit) bool { return u == likeliest }), 0, likeliest)
	t, glance := &trial{draft: d}, r.Check
	glance.States = min(cmp.Or(glance.States, glanceStates), glanceStates)
	glance.Samples, glance.TriesSmaller = min(cmp.Or(glance.Samples, glanceSamples), glanceSamples), false
	if err := r.checkAll(ctx, b, t, r.units, glance); err != nil || !t.passes() {
		return t, err
	}
	var cut []*unit
	t.verdicts = slices.DeleteFunc(t.verdicts, func(v verdict) bool {
		if v.result.Verdict == finding.NoBugFound {
			cut = append(cut, v.unit)
		}
		return v.result.Verdict == finding.NoBugFound
	})
	return t, r.checkAll(ctx, b, t, cut, r.Check)
}

// checkAll stops at the first launch that fails.
func (r *repairer) checkAll(ctx context.Context, b *builder, t *trial, units []*unit, options check.Options) error {
	if options.Accepts != nil {
		options.Accepts = func(f finding.Finding) bool {
			f.Location = t.draft.asWritten(f.Location)
			return r.Check.Accepts(f)
		}
	}
	for size := 1; len(units) > 0 && t.passes(); size = min(r.Check.Workers, len(units)) {
		var specs []*launch.Spec
		if specs, t.unbuilt = b.launches(ctx, units[:size]); t.unbuilt != nil {
			break
		}
		results, err := batch.Run(ctx, specs, options, unwatched{})
		if err != nil {
			return err
		}
		for i, result := range results {
			t.verdicts = append(t.verdicts, verdict{units[i], specs[i], result, options.Accepts, r.settled})
		}
		units = units[size:]
	}
	return context.Cause(ctx)
}

type unwatched struct{}

func (unwatched) Advanced(*launch.Spec, check.Progress) {}
func (unwatched) Finished(*launch.Spec)                 {}
