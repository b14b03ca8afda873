package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/report/baseline"
)

// baselineFlags sets aside the findings that the user has accepted.
type baselineFlags struct {
	path, writePath, reason string
	accepted                *baseline.Baseline
}

// acceptFindings adds the baseline flags, and makes finish honour them and the suppressions in the source.
func (f *reportFlags) acceptFindings(cmd *cobra.Command) {
	b := &baselineFlags{accepted: &baseline.Baseline{}}
	f.baseline = b
	cmd.Flags().StringVar(&b.path, "baseline", "", "set aside the findings that `FILE` accepts")
	cmd.Flags().StringVar(&b.writePath, "write-baseline", "", "accept every error and warning, and write them to `FILE`")
	cmd.Flags().StringVar(&b.reason, "reason", "present when the baseline was written", "the `TEXT` that --write-baseline gives as the reason of new entries")
	cmd.MarkFlagsMutuallyExclusive("baseline", "write-baseline")
	checkOutput := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		return errors.Join(checkOutput(cmd, args), checkWritable(f.path, []string{b.path, b.writePath}), b.load())
	}
}

// load reads the file to be written too, which keeps its reasons and refuses to overwrite a file of another kind.
func (b *baselineFlags) load() error {
	if strings.TrimSpace(b.reason) == "" {
		return errors.New("--reason is empty")
	}
	if b.path == "" && b.writePath == "" {
		return nil
	}
	accepted, err := baseline.Read(b.path + b.writePath)
	if b.path == "" && errors.Is(err, fs.ErrNotExist) {
		return checkWritable(b.writePath, nil)
	}
	b.accepted = accepted
	return err
}

func (b *baselineFlags) apply(r *report.Report) error {
	sources := source.Files{}
	reasons := make([]string, len(r.Findings))
	for i, f := range r.Findings {
		var err error
		if reasons[i], err = baseline.Suppressed(f, sources); err != nil && !slices.Contains(r.Warnings, err.Error()) {
			r.Warnings = append(r.Warnings, err.Error())
		}
	}
	setAside(r, reasons, true)

	if b.writePath != "" {
		b.accepted = b.accepted.Updated(r.Findings, sources, b.reason)
		if err := writeFile(b.writePath, func(w io.Writer) error { return report.WriteJSON(w, b.accepted) }); err != nil {
			return err
		}
	}
	reasons, unused := b.accepted.Match(r.Findings, sources)
	setAside(r, reasons, false)
	if len(unused) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s accepts %s that did not appear; --write-baseline drops them", b.path, report.Plural(len(unused), "finding")))
	}
	return nil
}

// setAside moves each finding that has a reason to the accepted ones.
func setAside(r *report.Report, reasons []string, inSource bool) {
	var kept []finding.Finding
	for i, f := range r.Findings {
		if reasons[i] == "" {
			kept = append(kept, f)
		} else {
			r.Accepted = append(r.Accepted, report.Accepted{Finding: f, Reason: reasons[i], InSource: inSource})
		}
	}
	r.Findings = kept
}
