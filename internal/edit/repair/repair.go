// Package repair turns the remedies of failing runs into a patch, and keeps only one that check verifies.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// DefaultTrials is enough for a patch of several edits, each with some false starts.
const DefaultTrials = 48

// Job is some launches that have been checked, and how they were.
type Job struct {
	Specs   []*launch.Spec
	Results []finding.Result // one for each spec
	Source  toolchain.Options
	Check   check.Options
	// Editable holds the files and folders that may change. If it is nil, all but the compiler's and HIP's may.
	Editable []string
	Trials   int // the most drafts to build and check
}

// Outcome is a patch, or else what was tried.
type Outcome struct {
	Changes  []patch.Change // none if no launch failed, or no patch was found
	Patch    *finding.Patch
	Remedies []finding.Remedy // those that the patch follows
	// Specs and Results are the job's, with the patch if there is one.
	Specs   []*launch.Spec
	Results []finding.Result

	Attempts []finding.Attempt
	Trials   int
	// Cut says why the search ended with edits left to try.
	Cut error

	draft   draft
	refuted []string // the words of the first failures' remedies that were tried in vain
}

type repairer struct {
	Job
	files    *files
	units    []*unit // those that have failed lately come first
	trials   int
	settled  bool            // for races on which no result depends
	seen     map[string]bool // drafts and failures
	attempts []finding.Attempt
	refuted  []string
}

// option is a draft that has not been tried.
type option struct {
	draft    draft
	remedies []finding.Remedy
	answers  *unit
	history  []string // the failures on the way to it
	// doubt counts the better edits that were passed over on the way to it.
	doubt int
}

// Run searches for the cheapest patch with which no launch fails. A cancelled context ends the search.
func Run(ctx context.Context, job Job) (Outcome, error) {
	job.Check.Workers, job.Check.Memory = max(job.Check.Workers, 1), cmp.Or(job.Check.Memory, check.DefaultMemory)
	r := &repairer{Job: job, files: newFiles(job), seen: map[string]bool{}}
	start := &trial{}
	for i, spec := range job.Specs {
		u := &unit{spec, job.Results[i]}
		r.units, start.verdicts = append(r.units, u), append(start.verdicts, verdict{u, spec, u.before, job.Check.Accepts, false})
	}
	slices.SortStableFunc(r.units, func(a, b *unit) int { return len(b.before.Findings) - len(a.before.Findings) })
	found, err := r.search(ctx, start)
	if found != nil {
		found, err = r.minimise(ctx, found)
	}
	o := Outcome{Specs: job.Specs, Results: job.Results, Attempts: r.attempts, Trials: min(r.trials, r.Trials), refuted: r.refuted}
	if errors.Is(err, errTrials) || ctx.Err() != nil {
		o.Cut, err = err, nil
	}
	if found != nil && err == nil {
		o.adopt(found)
	}
	return o, err
}

// search follows the likeliest edit for as long as each moves the failure on, and only then goes back to others.
// If all else fails, it settles for a patch that leaves races on which no result depends.
func (r *repairer) search(ctx context.Context, start *trial) (*trial, error) {
	var nearest *option
	for open := r.options(start, option{}); len(open) > 0; {
		slices.SortStableFunc(open, func(a, b option) int { return cmp.Or(a.doubt-b.doubt, len(b.history)-len(a.history)) })
		next := open[0]
		t, err := r.try(ctx, next.draft, next.answers)
		if err != nil {
			return nil, err
		}
		if t.passes() {
			return t, nil
		}
		if nearest == nil && t.leavesOnlyHarmlessRaces() {
			nearest = &next
		}
		r.note(next.draft.String(), describeFailure(t))
		if len(next.history) == 1 && t.unbuilt == nil {
			for _, remedy := range next.remedies {
				if remedy.Action != finding.Initialise { // of which only the barrier was tried
					r.refuted = append(r.refuted, remedy.String())
				}
			}
		}
		open = append(open[1:], r.options(t, next)...)
		if nearest != nil && (len(open) == 0 || r.trials >= r.Trials/2) {
			r.settled, open, nearest = true, []option{*nearest}, nil
			r.seen = map[string]bool{}
		}
	}
	return nil, nil
}

// mostChanges bounds a patch. One that needs more is a rewrite.
const mostChanges = 12

// options answers the failures of a trial, but for those that an edit on the way to it was meant to remove.
func (r *repairer) options(t *trial, from option) (options []option) {
	if len(from.history) == mostChanges {
		return nil
	}
	text := r.files.under(t.draft)
	for _, v := range t.failures() {
		e := &editor{source: text, object: v.spec.Kernel().Object, note: r.note}
		passedOver := 0 // findings that had edits
		for _, f := range barriersFirst(v.objections()) {
			failure := fmt.Sprintf("%p %s", v.unit, e.identify(&f))
			if slices.Contains(from.history, failure) {
				continue
			}
			ways := e.answer(f.Remedies)
			for rank, w := range ways {
				d := t.draft.with(w, change{t.draft.remediesAsWritten(f.Remedies...), v.unit})
				if key := patch.Unified(d.patch()); !r.seen[key] {
					r.seen[key] = true
					options = append(options, option{d, f.Remedies, v.unit, append(slices.Clip(from.history), failure), from.doubt + passedOver + rank})
				}
			}
			passedOver += min(len(ways), 1)
		}
	}
	return options
}

// barriersFirst puts off the failures between workgroups. While a workgroup's own waves race, they can cause any other.
func barriersFirst(findings []finding.Finding) []finding.Finding {
	rank := func(f finding.Finding) int {
		if f.Kind == finding.Race && len(f.Remedies) == 1 && f.Advises(finding.AddBarrier) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return rank(a) - rank(b) })
	return findings
}

func (r *repairer) note(what, result string) {
	if attempt := (finding.Attempt{What: what, Result: result}); !slices.Contains(r.attempts, attempt) {
		r.attempts = append(r.attempts, attempt)
	}
}

func describeFailure(t *trial) string {
	if t.unbuilt != nil {
		_, reason, _ := strings.Cut(t.unbuilt.Error(), "error: ")
		reason, _, _ = strings.Cut(cmp.Or(reason, t.unbuilt.Error()), "\n")
		return "it does not build: " + reason
	}
	v := t.failures()[0]
	if found := v.objections(); len(found) > 0 {
		return fmt.Sprintf("%s on %s: %s", v.result.Kernel, v.result.Target, found[0].Message)
	}
	return fmt.Sprintf("%s on %s: unsupported: %s", v.result.Kernel, v.result.Target, v.result.Reason)
}

func (o *Outcome) adopt(t *trial) {
	o.draft, o.Changes = t.draft, t.draft.patch()
	o.Patch = &finding.Patch{Diff: patch.Unified(o.Changes), Edits: patch.Edits(o.Changes), Adds: additions(t.verdicts)}
	for _, c := range t.draft.changes() {
		for _, remedy := range c.remedies {
			if !slices.ContainsFunc(o.Remedies, func(r finding.Remedy) bool { return r.String() == remedy.String() }) {
				o.Remedies = append(o.Remedies, remedy)
			}
		}
	}
	before := o.Specs
	o.Specs, o.Results = slices.Clone(o.Specs), slices.Clone(o.Results)
	for _, v := range t.verdicts {
		i := slices.Index(before, v.unit.spec)
		v.result.File = v.unit.before.File
		o.Specs[i], o.Results[i] = v.spec, v.result
	}
}

// AsWritten moves a finding of the patched source to the lines that the user's files have.
func (o *Outcome) AsWritten(f *finding.Finding) {
	f.Location = o.draft.asWritten(f.Location)
	for i := range f.Trace {
		f.Trace[i].Location = o.draft.asWritten(f.Trace[i].Location)
	}
}
