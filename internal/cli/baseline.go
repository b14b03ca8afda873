package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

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
	ignored                 []string

	mutex   sync.Mutex // for accepts
	sources source.Files
}

// acceptFindings adds the baseline flags, and makes finish honour them and the suppressions in the source.
func (f *reportFlags) acceptFindings(cmd *cobra.Command) {
	b := &baselineFlags{accepted: &baseline.Baseline{}, sources: source.Files{}}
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

// acceptFailures is acceptFindings for a command that runs kernels. It adds --ignore too.
func (f *reportFlags) acceptFailures(cmd *cobra.Command) {
	f.acceptFindings(cmd)
	cmd.Flags().StringSliceVar(&f.baseline.ignored, "ignore", nil, "set aside every finding of the kinds `KIND,...`; the verdict says so")
	cmd.MarkFlagsMutuallyExclusive("shard", "write-baseline")
}

// ignoredKinds returns those of --ignore, in order.
func (b *baselineFlags) ignoredKinds() (kinds []finding.Kind) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(b.ignored))) {
		kinds = append(kinds, finding.Kind(name))
	}
	return kinds
}

// accepts tells a search or a run which findings to go on after. It may accept one that apply then reports,
// since one entry of a baseline covers only one place.
func (b *baselineFlags) accepts(f finding.Finding) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	inSource, _ := b.suppressed(f)
	inBaseline, _ := b.accepted.Match([]finding.Finding{f}, b.sources)
	return slices.Contains(b.ignored, string(f.Kind)) || inSource != "" || inBaseline[0] != "" || b.writePath != "" && f.Kind != finding.ProgramFailure
}

// suppressed leaves out a program's own failure, whose line is only a guess.
func (b *baselineFlags) suppressed(f finding.Finding) (reason string, err error) {
	if f.Kind == finding.ProgramFailure {
		return "", nil
	}
	return baseline.Suppressed(f, b.sources)
}

// load reads the file to be written too, which keeps its reasons and refuses to overwrite a file of another kind.
func (b *baselineFlags) load() error {
	if strings.TrimSpace(b.reason) == "" {
		return errors.New("--reason is empty")
	}
	for _, kind := range b.ignoredKinds() {
		if _, known := checkKinds[kind]; !known {
			return fmt.Errorf("--ignore: unknown kind %q (known: %s)", kind, strings.Trim(fmt.Sprint(slices.Sorted(maps.Keys(checkKinds))), "[]"))
		}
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
	var reasons []string
	for f := range r.All() {
		reason, err := b.suppressed(*f)
		if reasons = append(reasons, reason); err != nil && !slices.Contains(r.Warnings, err.Error()) {
			r.Warnings = append(r.Warnings, err.Error())
		}
	}
	setAside(r, reasons, true)
	if err := b.applyBaseline(r); err != nil {
		return err
	}
	r.Ignored, reasons = b.ignoredKinds(), nil
	for f := range r.All() {
		reason := ""
		if slices.Contains(r.Ignored, f.Kind) {
			reason = "--ignore " + string(f.Kind)
		}
		reasons = append(reasons, reason)
	}
	setAside(r, reasons, false)
	for i, result := range r.Results {
		if slices.ContainsFunc(result.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error }) && result.Verdict != finding.Unsupported {
			r.Results[i].Verdict, r.Results[i].Assumptions = finding.Failed, nil
		}
	}
	return nil
}

func (b *baselineFlags) applyBaseline(r *report.Report) error {
	var findings []finding.Finding
	for f := range r.All() {
		findings = append(findings, *f)
	}
	switch {
	case b.writePath != "" && r.Interrupted:
		r.Warnings = append(r.Warnings, b.writePath+" was not written, since it would lack what had not been found yet")
	case b.writePath != "":
		wanted := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return slices.Contains(b.ignored, string(f.Kind)) })
		b.accepted = b.accepted.Updated(wanted, b.sources, b.reason)
		if err := writeFile(b.writePath, func(w io.Writer) error { return report.WriteJSON(w, b.accepted) }); err != nil {
			return err
		}
	}
	reasons, unused := b.accepted.Match(findings, b.sources)
	setAside(r, reasons, false)
	if len(unused) > 0 && r.Shard == nil && !r.Interrupted {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s accepts %s that did not appear; --write-baseline drops them", b.path, report.Plural(len(unused), "finding")))
	}
	return nil
}

// setAside moves each finding that has a reason to the accepted ones. The reasons are in the order of Report.All.
func setAside(r *report.Report, reasons []string, inSource bool) {
	keep := func(findings []finding.Finding) (kept []finding.Finding) {
		for i, f := range findings {
			if reasons[i] == "" {
				kept = append(kept, f)
			} else {
				r.Accepted = append(r.Accepted, report.Accepted{Finding: f, Reason: reasons[i], InSource: inSource})
			}
		}
		reasons = reasons[len(findings):]
		return kept
	}
	r.Findings = keep(r.Findings)
	for i := range r.Results {
		r.Results[i].Findings = keep(r.Results[i].Findings)
	}
}
