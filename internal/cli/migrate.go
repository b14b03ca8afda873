package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/edit/migrate"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/report"
)

// treeFlags says which source migrate and guard read, and how they build it.
type treeFlags struct {
	*sourceFlags
	excluded        []string
	compileCommands string
}

func addTreeFlags(cmd *cobra.Command) *treeFlags {
	t := &treeFlags{sourceFlags: addSourceFlags(cmd)}
	cmd.Flags().StringArrayVar(&t.excluded, "exclude", nil, "leave out files and folders whose name matches `GLOB`")
	cmd.Flags().StringVarP(&t.compileCommands, "compile-commands", "p", "", "take the units and their flags from the compile_commands.json at, or in, `PATH`")
	return t
}

func (t *treeFlags) load(paths []string) (*migrate.Tree, error) {
	return migrate.Load(paths, t.excluded, t.options.Includes)
}

func unread(paths []migrate.Unread) (unjudged []report.Unjudged) {
	for _, u := range paths {
		unjudged = append(unjudged, report.Unjudged{Input: u.Path, Reason: u.Reason})
	}
	return unjudged
}

func describeCompiler(ctx context.Context, options toolchain.Options) ([]report.Compiler, error) {
	tools, err := toolchain.New(options)
	if err != nil {
		return nil, err
	}
	defer tools.Close()
	clangVersion, err := tools.Version(ctx)
	return []report.Compiler{{Clang: tools.Clang, Version: clangVersion, Headers: tools.Headers()}}, err
}

var migrateRules = map[finding.Kind]report.Rule{
	migrate.DeprecatedBuiltin: {Title: "Use of a __hip_atomic_* builtin", Help: "wavecheck migrate ports it to __scoped_atomic_*."},
	migrate.AtomicWrapper:     {Title: "Use of a wrapper around the old builtins", Help: "wavecheck migrate --wrappers ports it."},
	migrate.ScopeDrift:        {Title: "Scope in the wrong numbering", Help: "The two families of builtins number their scopes differently, so the call has another scope than it names."},
	migrate.OldScopeConstant:  {Title: "Old scope constant", Help: "No call was seen to take it. It names another scope if it reaches __scoped_atomic_*."},
	migrate.PoisonUnarmed:     {Title: "Poison not in force", Help: "A use of the builtin compiles with the header."},
	migrate.PoisonUnproved:    {Title: "Poison not proved", Help: "There is no compiler, or the probe fails for another reason than the poison."},
}

type migrateCommand struct {
	tree    *treeFlags
	out     *reportFlags
	options migrate.Options
	write   bool
	verify  bool
}

func newMigrateCommand() *cobra.Command {
	m := &migrateCommand{}
	cmd := &cobra.Command{
		Use:   "migrate PATH... [flags] [-- CLANG_FLAGS]",
		Short: "Port __hip_atomic_* to __scoped_atomic_*",
		Long: `Print a patch that ports the deprecated __hip_atomic_* builtins, and their scopes, to __scoped_atomic_*.
A call that cannot be ported with certainty is reported and left alone, with exit status 3.`,
		Example: `  wavecheck migrate src > atomics.patch
  wavecheck migrate src --verify -p build --write`,
		Args: somePaths,
	}
	m.tree, m.out = addTreeFlags(cmd), addReportFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&m.write, "write", false, "change the files instead of printing a patch")
	flags.BoolVar(&m.verify, "verify", false, "build before and after, and compare the synchronisation; any difference stops --write")
	flags.BoolVar(&m.options.Wrappers, "wrappers", false, "port atomicAdd, atomicCAS and their kin too")
	flags.BoolVar(&m.options.FineGrained, "fine-grained", false, "keep ported wrappers right for fine-grained and remote memory, as HIP 7's are")
	flags.BoolVar(&m.options.ConvertScopes, "convert-scopes", false, "where a scope cannot be followed, translate its number at the call")
	flags.BoolVar(&m.options.AssumeIntegers, "assume-integers", false, "where the text does not show a type, write the short form for integers")
	cmd.RunE = m.tree.run(m.run)
	return cmd
}

type migrateSummary struct {
	Files    int            `json:"files"`
	Changed  int            `json:"changed"`
	Ported   int            `json:"ported"`
	Left     int            `json:"left"`
	Verified *verifySummary `json:"verify,omitempty"`
	Written  bool           `json:"written"`
	Patch    string         `json:"patch,omitempty"`
}

type verifySummary struct {
	Passed bool `json:"passed"`
	Units  int  `json:"units"`
	diffSummary
}

func (s *migrateSummary) String() string {
	text := fmt.Sprintf("%s ported in %s of %s, %s left; ", report.Plural(s.Ported, "call"), report.Number(s.Changed), report.Plural(s.Files, "file"), report.Number(s.Left))
	if v := s.Verified; v != nil {
		verdict := "not verified"
		if v.Passed {
			verdict = "the same synchronisation"
		}
		text += fmt.Sprintf("%s, in %s of functions from %s; ", verdict, report.Plural(v.Compared, "pair"), report.Plural(v.Units, "unit"))
	}
	if s.Written {
		return text + "written"
	}
	return text + "nothing was written"
}

func (m *migrateCommand) run(ctx context.Context, _ *input.Loader, paths []string) error {
	if m.tree.compileCommands != "" && !m.verify {
		return errors.New("--compile-commands needs --verify")
	}
	if m.options.FineGrained && !m.options.Wrappers {
		return errors.New("--fine-grained needs --wrappers")
	}
	tree, err := m.tree.load(paths)
	if err != nil {
		return err
	}
	migration := migrate.Plan(tree, m.options)
	summary := &migrateSummary{Files: len(tree.Files), Changed: len(migration.Changes), Ported: migration.Ported, Left: migration.Left}
	r := &report.Report{Findings: migration.Findings, Unjudged: unread(tree.Unread), Summary: summary}
	differs := false
	if m.verify {
		if differs, err = m.runVerify(ctx, tree, migration, r, summary); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err := m.deliver(migration, summary); err != nil {
		return err
	}
	status := m.out.finish(ctx, r)
	switch {
	case differs && (status == nil || errors.Is(status, exitUnjudged)): // a note counts too
		return exitFound
	case status == nil && migration.Left > 0:
		return exitUnjudged
	}
	return status
}

func (m *migrateCommand) runVerify(ctx context.Context, tree *migrate.Tree, migration *migrate.Migration, r *report.Report, summary *migrateSummary) (differs bool, err error) {
	units := tree.Units()
	if m.tree.compileCommands != "" {
		if units, err = migrate.ReadCompileCommands(m.tree.compileCommands); err != nil {
			return false, err
		}
	}
	if len(migration.Changes) == 0 {
		return false, nil
	}
	v, err := migration.Verify(ctx, units, m.tree.options, m.tree.targets)
	if err != nil {
		return false, err
	}
	diff := diffReport(v.Result)
	r.Findings = append(r.Findings, slices.Concat(v.Unseen, diff.Findings)...)
	r.Unjudged = slices.Concat(r.Unjudged, unread(v.Unbuilt), unread(v.Skipped), diff.Unjudged)
	summary.Verified = &verifySummary{v.Passed(), v.Units, diffSummary{v.Compared, len(v.Unmatched)}}
	r.Built, err = describeCompiler(ctx, m.tree.options)
	return len(v.Findings) > 0, err
}

func (m *migrateCommand) deliver(migration *migrate.Migration, summary *migrateSummary) error {
	switch {
	case m.write && (summary.Verified == nil || summary.Verified.Passed):
		summary.Written = len(migration.Changes) > 0
		return patch.Write(migration.Changes)
	case m.write:
	case m.out.format == report.JSON:
		summary.Patch = patch.Unified(migration.Changes)
	default:
		return m.printPatch(migration)
	}
	return nil
}

// printPatch gives the patch the place of the results, and sends the report to standard error.
func (m *migrateCommand) printPatch(migration *migrate.Migration) error {
	err := m.out.write(func(w io.Writer) error {
		_, err := io.WriteString(w, patch.Unified(migration.Changes))
		return err
	})
	m.out.path, m.out.stream = "", os.Stderr
	return err
}
