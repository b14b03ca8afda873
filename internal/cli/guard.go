package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/edit/migrate"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/report"
)

type guardCommand struct {
	tree            *treeFlags
	out             *reportFlags
	probe           bool
	poison          string
	allowNoCompiler bool
}

func newGuardCommand() *cobra.Command {
	g := &guardCommand{}
	cmd := &cobra.Command{
		Use:   "guard PATH... [flags] [-- CLANG_FLAGS]",
		Short: "Fail on any use of the __hip_atomic_* builtins",
		Long: `Fail on any use of the deprecated __hip_atomic_* builtins, and on their scope constants where they reach the new ones.
Wrappers such as atomicAdd are listed apart, as warnings. Only --probe needs a compiler, and it needs no PATH.`,
		Args: func(cmd *cobra.Command, args []string) error {
			if g.probe {
				return nil
			}
			if g.poison != "" || g.allowNoCompiler || g.tree.compileCommands != "" {
				return errors.New("--poison, --compile-commands and --allow-no-compiler need --probe")
			}
			return somePaths(cmd, args)
		},
	}
	g.tree, g.out = addTreeFlags(cmd), addReportFlags(cmd, report.SARIF)
	cmd.Flags().BoolVar(&g.probe, "probe", false, "prove that the poison header makes each builtin a compile error")
	cmd.Flags().StringVar(&g.poison, "poison", "", "probe the header `FILE` (default: wavesync/poison.h in the paths and -I folders, else the built-in one)")
	cmd.Flags().BoolVar(&g.allowNoCompiler, "allow-no-compiler", false, "let the probe pass on the header's text alone if there is no clang")
	cmd.RunE = g.tree.run(g.run)
	return cmd
}

type guardSummary struct {
	Files    int      `json:"files"`
	Uses     int      `json:"uses"`
	Wrappers int      `json:"wrappers"`
	Armed    []string `json:"armed,omitempty"` // the headers that passed the probe on a compiler
}

func (s *guardSummary) String() string {
	lines := []string{fmt.Sprintf("%s: %s of the old builtins, %s", report.Plural(s.Files, "file"), report.Plural(s.Uses, "use"), report.Plural(s.Wrappers, "wrapper"))}
	for _, header := range s.Armed {
		lines = append(lines, fmt.Sprintf("%s is armed: each of %d builtins compiles without it and is poisoned with it", header, migrate.Builtins()))
	}
	return strings.Join(lines, "; ")
}

func (g *guardCommand) run(ctx context.Context, _ *input.Loader, paths []string) error {
	tree, pathErr := g.tree.load(paths)
	if len(tree.Files)+len(tree.Unread) == 0 && !g.probe && pathErr != nil {
		return pathErr
	}
	summary := &guardSummary{Files: len(tree.Files)}
	r := &report.Report{Findings: migrate.Guard(tree), Unjudged: unread(tree.Unread), Summary: summary, Rules: migrateRules}
	for _, f := range r.Findings {
		switch f.Kind {
		case migrate.DeprecatedBuiltin:
			summary.Uses++
		case migrate.AtomicWrapper:
			summary.Wrappers++
		}
	}
	var probeErr error
	if g.probe {
		var failures []finding.Finding
		failures, probeErr = g.probePoisons(ctx, tree, summary)
		r.Findings = append(r.Findings, failures...)
	}
	// The report comes first, so that one failure does not hide the next.
	status := g.out.finish(ctx, r)
	return cmp.Or(errors.Join(pathErr, probeErr), status)
}

func (g *guardCommand) probePoisons(ctx context.Context, tree *migrate.Tree, summary *guardSummary) (all []finding.Finding, err error) {
	options := g.tree.options
	poisons, err := migrate.FindPoisons(g.poison, tree, options.Includes)
	if err != nil {
		return nil, err
	}
	targetID := target.Defaults()[0].Name
	if len(g.tree.targets) > 0 {
		targetID = g.tree.targets[0]
	}
	_, noCompiler := toolchain.FindClang(options.Clang)
	for _, poison := range poisons {
		before := len(all)
		if all = append(all, poison.Read()...); noCompiler != nil {
			all = append(all, poison.Unproved(noCompiler, g.allowNoCompiler))
			continue
		}
		failures, err := poison.Probe(ctx, options, targetID)
		if err != nil {
			return all, err
		}
		if all = append(all, failures...); len(all) == before {
			summary.Armed = append(summary.Armed, poison.Path)
		}
	}
	if g.tree.compileCommands == "" {
		return all, nil
	}
	units, err := migrate.ReadCompileCommands(g.tree.compileCommands)
	if err != nil || noCompiler != nil {
		return all, err
	}
	failures, err := migrate.ProbeBuild(ctx, units, options, targetID)
	return append(all, failures...), err
}
