package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
)

func newDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff OLD NEW [flags] [-- CLANG_FLAGS]",
		Short: "Show where one build synchronises more weakly, or more strongly, than another",
		Example: `  wavecheck diff old/librccl.so new/librccl.so --target gfx942
  wavecheck diff queue.hip queue.hip --old-clang clang-19
  wavecheck diff queue.hip queue.hip --old-flags=-O1 -- -O3`,
		Args: exactPaths(2),
	}
	source := addSourceFlags(cmd)
	oldClang := cmd.Flags().String("old-clang", "", "the clang at `PATH` builds OLD, in place of --clang")
	oldFlags := cmd.Flags().String("old-flags", "", "clang's `FLAGS` for OLD, in place of those after --")
	out := addReportFlags(cmd, report.SARIF)
	out.acceptFindings(cmd)
	cmd.RunE = source.run(func(ctx context.Context, loader *input.Loader, paths []string) (err error) {
		options := source.options
		options.Clang = cmp.Or(*oldClang, options.Clang)
		if cmd.Flags().Changed("old-flags") {
			if options.Flags, err = shlex.Split(*oldFlags); err != nil {
				return fmt.Errorf("--old-flags: %w", err)
			}
		}
		oldLoader, err := input.New(source.targets, options)
		if err != nil {
			return err
		}
		defer oldLoader.Close()
		olds, err := readBuilds(ctx, oldLoader, paths[0])
		if err != nil {
			return err
		}
		news, err := readBuilds(ctx, loader, paths[1])
		if err = errors.Join(err, oldLoader.Err()); err != nil {
			return err
		}
		return out.finish(ctx, diffReport(syncdiff.Compare(olds, news)), oldLoader, loader)
	})
	return cmd
}

func readBuilds(ctx context.Context, loader *input.Loader, paths ...string) ([]*syncdiff.Build, error) {
	return input.Map(ctx, loader, paths, func(o *codeobj.Object) (*syncdiff.Build, error) { return syncdiff.Read(o), nil })
}

func diffReport(result syncdiff.Result) *report.Report {
	r := &report.Report{
		Findings: append([]finding.Finding{}, result.Findings...),
		Summary:  diffSummary{result.Compared, len(result.Unmatched)},
		Rules:    map[finding.Kind]report.Rule{},
	}
	for kind, rule := range syncdiff.Rules {
		r.Rules[kind] = report.Rule{Title: rule.Title, Help: rule.Title + ". Fix: " + finding.Remedy{Action: rule.Action}.String() + "."}
	}
	for _, u := range result.Unmatched {
		r.Unjudged = append(r.Unjudged, report.Unjudged{Input: u.String(), Reason: u.Reason})
	}
	return r
}

type diffSummary struct {
	Compared  int `json:"compared"`
	Unmatched int `json:"unmatched"`
}

func (s diffSummary) String() string {
	return fmt.Sprintf("compared %s of functions; %s unmatched", report.Plural(s.Compared, "pair"), report.Number(s.Unmatched))
}
