package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/input"
	"github.com/wavecheck/wavecheck/internal/migrate"
	"github.com/wavecheck/wavecheck/internal/report"
)

// treeFlags says which source migrate and guard read, and how they build it.
type treeFlags struct {
	*sourceFlags
	excluded []string
}

func addTreeFlags(cmd *cobra.Command) *treeFlags {
	t := &treeFlags{sourceFlags: addSourceFlags(cmd)}
	cmd.Flags().StringArrayVar(&t.excluded, "exclude", nil, "leave out files and folders whose name matches `GLOB`")
	return t
}

func (t *treeFlags) load(paths []string) (*migrate.Tree, error) {
	return migrate.Load(paths, t.excluded, t.options.Includes)
}

func unread(tree *migrate.Tree) (unjudged []report.Unjudged) {
	for _, u := range tree.Unread {
		unjudged = append(unjudged, report.Unjudged{Input: u.Path, Reason: u.Reason})
	}
	return unjudged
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
}

func newMigrateCommand() *cobra.Command {
	m := &migrateCommand{}
	cmd := &cobra.Command{
		Use:   "migrate PATH... [flags] [-- CLANG_FLAGS]",
		Short: "Port __hip_atomic_* to __scoped_atomic_*",
		Long: `Print a patch that ports the deprecated __hip_atomic_* builtins, and their scopes, to __scoped_atomic_*.
A call that cannot be ported with certainty is reported and left alone, with exit status 3.`,
		Args: somePaths,
	}
	m.tree, m.out = addTreeFlags(cmd), addReportFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&m.write, "write", false, "change the files instead of printing a patch")
	flags.BoolVar(&m.options.Wrappers, "wrappers", false, "port atomicAdd, atomicCAS and their kin too")
	flags.BoolVar(&m.options.ConvertScopes, "convert-scopes", false, "where a scope cannot be followed, translate its number at the call")
	flags.BoolVar(&m.options.AssumeIntegers, "assume-integers", false, "where the text does not show a type, write the short form for integers")
	cmd.RunE = m.tree.run(m.run)
	return cmd
}

type migrateSummary struct {
	Files   int    `json:"files"`
	Changed int    `json:"changed"`
	Ported  int    `json:"ported"`
	Left    int    `json:"left"`
	Written bool   `json:"written"`
	Patch   string `json:"patch,omitempty"`
}

func (s *migrateSummary) String() string {
	state := "nothing was written"
	if s.Written {
		state = "written"
	}
	return fmt.Sprintf("%s ported in %s of %s, %s left; %s", report.Plural(s.Ported, "call"), report.Number(s.Changed), report.Plural(s.Files, "file"), report.Number(s.Left), state)
}

func (m *migrateCommand) run(ctx context.Context, _ *input.Loader, paths []string) error {
	tree, err := m.tree.load(paths)
	if err != nil {
		return err
	}
	migration := migrate.Plan(tree, m.options)
	summary := &migrateSummary{Files: len(tree.Files), Changed: len(migration.Changes), Ported: migration.Ported, Left: migration.Left}
	r := &report.Report{Findings: migration.Findings, Unjudged: unread(tree), Summary: summary}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	switch {
	case m.write:
		err, summary.Written = migration.Write(), len(migration.Changes) > 0
	case m.out.format == report.JSON:
		summary.Patch = migration.Patch()
	default:
		err = m.printPatch(migration)
	}
	if err != nil {
		return err
	}
	if err := m.out.finish(ctx, r); err != nil || migration.Left == 0 {
		return err
	}
	return exitUnjudged
}

// printPatch gives the patch the place of the results, and sends the report to standard error.
func (m *migrateCommand) printPatch(migration *migrate.Migration) error {
	err := m.out.write(func(w io.Writer) error {
		_, err := io.WriteString(w, migration.Patch())
		return err
	})
	m.out.path, m.out.stream = "", os.Stderr
	return err
}
