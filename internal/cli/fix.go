package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check/batch"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/report"
)

const fixHelp = `Print a patch with which every launch in the files is verified on every target. It adds barriers, fences,
orders, scopes, atomics and waits, and each candidate is built and checked as check would.

Only the paths given may change. Name a header, or its folder, after the source to let it change too.

Exit status: 0 if the source is verified, with the patch or as it is; 1 if a failure remains; 3 if no run
fails but not all were searched. --write changes files only on 0.`

const fixExamples = `  wavecheck fix ring.hip > ring.patch
  wavecheck fix ring.hip include/queue.h -I include --write`

type fixCommand struct {
	source *sourceFlags
	launch *launch.Flags
	search *searchFlags
	out    *reportFlags

	write    bool
	trials   int
	progress string
}

// notForFix are the flags of check that would let a patch pass with some of its launches or failures unseen.
var notForFix = []string{"shard", "baseline", "write-baseline", "reason"}

func newFixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "fix FILE... [flags] [-- CLANG_FLAGS]",
		Short:   "Print a patch that check has verified",
		Long:    fixHelp,
		Example: fixExamples,
		Args:    somePaths,
	}
	cmd.Flags().SortFlags = false
	c := &fixCommand{}
	cmd.Flags().BoolVar(&c.write, "write", false, "change the files instead of printing a patch")
	cmd.Flags().IntVar(&c.trials, "trials", repair.DefaultTrials, "build and check at most `N` candidates")
	c.source, c.launch, c.search, c.out = addSourceFlags(cmd), addLaunchFlags(cmd), addSearchFlags(cmd), addReportFlags(cmd)
	addChoice(cmd, &c.progress, "progress", "show progress on standard error", "auto", "never")
	c.out.acceptFailures(cmd)
	for _, name := range notForFix {
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.RunE = c.source.run(c.run)
	return cmd
}

func (c *fixCommand) run(ctx context.Context, loader *input.Loader, paths []string) error {
	job, err := c.check(ctx, loader, paths)
	if err != nil {
		return err
	}
	outcome, err := repair.Run(ctx, job)
	if err != nil {
		return err
	}
	summary := &fixSummary{Patch: outcome.Patch, Remedies: outcome.Remedies, Trials: outcome.Trials}
	r := &report.Report{Results: outcome.Results, Sampled: job.Check.SampleOnly, Interrupted: ctx.Err() != nil, Summary: summary}
	r.Warnings = removedAssertions(loader)
	summary.Remains = slices.ContainsFunc(r.Results, func(r finding.Result) bool { return r.Verdict == finding.Failed })
	isClean := !summary.Remains && r.Complete() && loader.Err() == nil && len(loader.Skipped()) == 0
	isClean = isClean && (c.out.failOn == finding.Error || r.Count(finding.Warning) == 0)
	for f := range r.All() {
		if f.Proof = finding.Untried; summary.Remains {
			outcome.Judge(f)
			f.Attempts = nil // which the summary has
		} else if !c.write || !isClean {
			outcome.AsWritten(f)
		}
	}
	if summary.Remains {
		summary.Attempts = outcome.Attempts
		if outcome.Cut != nil {
			summary.Cut = outcome.Cut.Error()
		}
	}
	if err := c.deliver(outcome, summary, isClean); err != nil {
		return err
	}
	return c.out.finish(ctx, r, loader)
}

// check runs every launch as it is.
func (c *fixCommand) check(ctx context.Context, loader *input.Loader, paths []string) (job repair.Job, err error) {
	job = repair.Job{Source: c.source.options, Editable: paths, Trials: c.trials}
	if job.Check, err = c.search.validated(); err != nil {
		return job, err
	}
	job.Check.Accepts = c.out.baseline.accepts
	if i := slices.IndexFunc(notForFix, c.search.cmd.Flags().Changed); i >= 0 {
		return job, fmt.Errorf("--%s: a patch must hold for every launch, so fix does not take this flag of check", notForFix[i])
	}
	if c.trials < 1 {
		return job, fmt.Errorf("--trials: expected 1 or more, not %d", c.trials)
	}
	inputs, err := sourcesToBuild(paths)
	if err != nil {
		return job, err
	}
	if job.Specs, err = findLaunches(ctx, loader, inputs, *c.launch); err != nil {
		return job, err
	}
	for _, spec := range job.Specs {
		if o := spec.Kernel().Object; toolchain.LanguageOf(o.Input) == toolchain.NotSource {
			return job, fmt.Errorf("%s: fix needs source, and this is a binary", o.Input)
		}
	}
	progress := startProgress(len(job.Specs), c.progress != "never")
	defer progress.stop()
	job.Results, err = batch.Run(ctx, job.Specs, job.Check, progress)
	return job, err
}

// sourcesToBuild leaves out the headers and folders that are named beside a source file, only so that they may change.
func sourcesToBuild(paths []string) (sources []string, err error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		if !isFolder(path) && !slices.Contains([]string{".h", ".hpp", ".cuh", ".inc", ".inl"}, strings.ToLower(filepath.Ext(path))) {
			sources = append(sources, path)
		}
	}
	if sources == nil {
		return paths, nil
	}
	return sources, nil
}

func (c *fixCommand) deliver(outcome repair.Outcome, summary *fixSummary, isClean bool) error {
	switch {
	case c.write && isClean:
		summary.Written = outcome.Patch != nil
		return patch.Write(outcome.Changes)
	case c.write, c.out.format == report.JSON:
		summary.Withheld = c.write
		return nil
	}
	// The patch takes the place of the results, which go to standard error.
	err := c.out.write(func(w io.Writer) error {
		_, err := io.WriteString(w, patch.Unified(outcome.Changes))
		return err
	})
	c.out.path, c.out.stream = "", os.Stderr
	return err
}

type fixSummary struct {
	Patch    *finding.Patch    `json:"patch,omitempty"`
	Remedies []finding.Remedy  `json:"remedies,omitempty"`
	Written  bool              `json:"written"`
	Withheld bool              `json:"-"`
	Remains  bool              `json:"failure_remains"`
	Trials   int               `json:"trials"`
	Attempts []finding.Attempt `json:"attempts,omitempty"`
	Cut      string            `json:"cut,omitempty"`
}

func (s *fixSummary) String() string {
	const shownAttempts = 12
	indented := func(text string) string { return "\n  " + strings.ReplaceAll(text, "\n", "\n  ") }
	switch {
	case s.Remains && s.Trials == 0 && len(s.Attempts) == 0:
		return "no barrier, fence, order, scope, atomic or wait would remove this cause, so there is no patch"
	case s.Remains:
		text := "no patch was found in " + report.Plural(s.Trials, "trial")
		if s.Cut != "" {
			text += " (" + s.Cut + ")"
		}
		if len(s.Attempts) > 0 {
			text += ":" + indented(report.Attempts(s.Attempts, shownAttempts))
		}
		return text
	case s.Patch == nil:
		return "no launch fails, so there is no patch"
	}
	text := "the patch does this:"
	for _, remedy := range s.Remedies {
		text += indented(remedy.String())
	}
	text += "\nit adds:" + indented(report.Additions(s.Patch)) + "\nfound in " + report.Plural(s.Trials, "trial") + "; "
	switch {
	case s.Written:
		return text + "written"
	case s.Withheld:
		return text + "not written, since it is not verified; leave out --write to see it"
	}
	return text + "nothing was written"
}
