package cli

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/static/audit"
)

func newAuditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit PATH... [flags] [-- CLANG_FLAGS]",
		Short: "Judge every function of a library, a binary or a source file by rules that need no launch",
		Example: `  wavecheck audit librccl.so --target gfx942
  wavecheck audit build/ --format sarif -o audit.sarif`,
		Args: somePaths,
	}
	source := addSourceFlags(cmd)
	out := addReportFlags(cmd, report.SARIF)
	out.hideNotes(cmd)
	out.acceptFindings(cmd)
	cmd.RunE = source.run(func(ctx context.Context, loader *input.Loader, paths []string) error {
		// Code objects are large and cheap to collect, so collect seldom, but keep under 2 GB.
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(1500 << 20)
		results, err := input.Map(ctx, loader, paths, func(o *codeobj.Object) (audit.Result, error) { return audit.Object(ctx, o) })
		if err != nil {
			return err
		}
		return out.finish(ctx, auditReport(audit.Merge(results)), loader)
	})
	return cmd
}

func auditReport(result audit.Result) *report.Report {
	r := &report.Report{Findings: result.Findings, Summary: auditSummary(result.Counts), Rules: map[finding.Kind]report.Rule{}}
	for _, rule := range audit.Rules() {
		r.Rules[rule.Name] = report.Rule{Title: rule.Title, Help: rule.Help()}
	}
	for _, u := range result.Unjudged {
		r.Unjudged = append(r.Unjudged, report.Unjudged{Input: u.Function, Reason: u.Reason})
	}
	return r
}

type auditSummary audit.Counts

func (s auditSummary) String() string {
	return fmt.Sprintf("read %s in %s of %s; %s did not decode", report.Plural(s.Instructions, "instruction"),
		report.Plural(s.Functions, "function"), report.Plural(s.Objects, "code object"), report.Number(s.Undecoded))
}
