package cli

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
)

func newProfileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "profile PATH [flags] [-- CLANG_FLAGS]",
		Short:   "List the synchronising accesses of each function: width, scope, order and cache policy",
		Example: "  wavecheck profile queue.hip --target gfx942 --kernel push",
		Args:    exactPaths(1),
	}
	source := addSourceFlags(cmd)
	name := addFunctionFlag(cmd)
	out := addOutputFlags(cmd, report.JSON)
	cmd.RunE = source.run(func(ctx context.Context, loader *input.Loader, paths []string) error {
		parts, err := input.Map(ctx, loader, paths, func(o *codeobj.Object) ([]finding.Profile, error) {
			if len(functionsNamed(o, *name)) == 0 {
				return nil, nil
			}
			return syncdiff.Read(o).Profiles(*name), nil
		})
		if err != nil {
			return err
		}
		profiles := append([]finding.Profile{}, slices.Concat(parts...)...)
		if *name != "" && len(profiles) == 0 {
			return noSuchFunction(paths[0], *name)
		}
		if err := out.write(func(w io.Writer) error { return report.WriteProfiles(w, out.format, profiles) }); err != nil {
			return err
		}
		undecoded := 0
		for _, p := range profiles {
			undecoded += p.Undecoded
		}
		return listingStatus(cmd, loader, undecoded)
	})
	return cmd
}
