package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
)

// outputFlags says where results go, and in which form.
type outputFlags struct {
	command string
	format  report.Format
	path    string
	colour  string
	stream  *os.File // where results go without --output
}

// addOutputFlags adds --format, with text and the other formats given, --output and --color.
func addOutputFlags(cmd *cobra.Command, formats ...report.Format) *outputFlags {
	o := &outputFlags{command: cmd.Name(), stream: os.Stdout}
	addChoice(cmd, &o.format, "format", "how results are printed", append([]report.Format{report.Text}, formats...)...)
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write the results to `FILE`")
	addChoice(cmd, &o.colour, "color", "when text is coloured", "auto", "always", "never")
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		paths, _ := splitAtDash(cmd, args)
		return checkWritable(o.path, paths)
	}
	return o
}

// checkWritable refuses, before any work is done, a file that cannot be made or that is one of the inputs.
func checkWritable(path string, inputs []string) error {
	if path == "" {
		return nil
	}
	if !isFolder(filepath.Dir(path)) {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if isFolder(path) {
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	existing, _ := os.Stat(path)
	if slices.ContainsFunc(inputs, func(input string) bool {
		info, _ := os.Stat(input)
		return os.SameFile(existing, info)
	}) {
		return fmt.Errorf("cannot write %s: it is an input", path)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func (o *outputFlags) coloured() bool {
	return o.colour == "always" || o.colour == "auto" && o.path == "" && isTerminal(o.stream) && os.Getenv("NO_COLOR") == ""
}

// write lets body print to the stream, or to the file of --output.
func (o *outputFlags) write(body func(io.Writer) error) error {
	if o.path == "" {
		return body(o.stream)
	}
	return writeFile(o.path, body)
}

// writeFile replaces a file only once body has succeeded. A link, a pipe or a device is written through instead.
func writeFile(path string, body func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return body(file)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o666), renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer file.Cleanup()
	if err := body(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// reportFlags is outputFlags for a command that has findings.
type reportFlags struct {
	*outputFlags
	failOn    finding.Severity
	showNotes bool
	baseline  *baselineFlags // nil if the command takes none
}

// addReportFlags adds the output flags, with text, JSON and the other formats given, and --fail-on.
func addReportFlags(cmd *cobra.Command, formats ...report.Format) *reportFlags {
	r := &reportFlags{outputFlags: addOutputFlags(cmd, append([]report.Format{report.JSON}, formats...)...), showNotes: true}
	addChoice(cmd, &r.failOn, "fail-on", "the least severity that gives exit status 1", finding.Error, finding.Warning)
	return r
}

// hideNotes keeps notes out of every format but JSON, unless the user gives --notes.
func (f *reportFlags) hideNotes(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.showNotes, "notes", false, "show notes too")
}

// finish adds what the loaders know to a report, prints it, and returns the exit status.
func (f *reportFlags) finish(ctx context.Context, r *report.Report, loaders ...*input.Loader) error {
	r.Command, r.Wavecheck = cmp.Or(r.Command, f.command), version()
	if r.Results != nil {
		r.Rules = checkKinds
	}
	for _, loader := range loaders {
		if err := describeLoading(context.WithoutCancel(ctx), r, loader); err != nil {
			return err
		}
	}
	if f.baseline != nil {
		if err := f.baseline.apply(r); err != nil {
			return err
		}
	}
	style := report.Style{Format: f.format, Colour: f.coloured(), HideNotes: !f.showNotes}
	if err := f.write(func(w io.Writer) error { return r.Write(w, style) }); err != nil {
		return err
	}
	switch {
	case r.Count(finding.Error) > 0, r.Count(f.failOn) > 0:
		return exitFound
	case !r.Complete():
		return exitUnjudged
	}
	return nil
}

func describeLoading(ctx context.Context, r *report.Report, loader *input.Loader) error {
	for _, skipped := range loader.Skipped() {
		r.Unjudged = append(r.Unjudged, report.Unjudged{Input: skipped.Place(), Reason: skipped.Err.Error()})
	}
	for _, path := range loader.Affected(input.CUDAArchUndefined) {
		r.Warnings = append(r.Warnings, path+": __CUDA_ARCH__ is not defined, so the code that needs it was left out; -D __CUDA_ARCH__=800 takes it in")
	}
	tools := loader.Toolchain()
	if tools == nil {
		return nil
	}
	clangVersion, err := tools.Version(ctx)
	if built := (report.Compiler{Clang: tools.Clang, Version: clangVersion, Headers: loader.Headers()}); !slices.Contains(r.Built, built) {
		r.Built = append(r.Built, built)
	}
	return err
}
