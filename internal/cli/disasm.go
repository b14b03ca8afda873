package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

func newDisasmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "disasm PATH [flags] [-- CLANG_FLAGS]",
		Short:   "Print the machine code of a binary or a source file",
		Example: "  wavecheck disasm queue.hip --target gfx942 --kernel push --lines",
		Args:    exactPaths(1),
	}
	source := addSourceFlags(cmd)
	name := addFunctionFlag(cmd)
	lines := cmd.Flags().Bool("lines", false, "show where in the source the instructions come from")
	cmd.RunE = source.run(func(ctx context.Context, loader *input.Loader, paths []string) error {
		objects, err := input.Map(ctx, loader, paths, func(o *codeobj.Object) (*codeobj.Object, error) {
			if *name != "" && len(functionsNamed(o, *name)) == 0 {
				return nil, nil
			}
			return o, nil
		})
		if err != nil {
			return err
		}
		if objects = slices.DeleteFunc(objects, func(o *codeobj.Object) bool { return o == nil }); len(objects) == 0 {
			return noSuchFunction(paths[0], *name)
		}
		listing := report.NewDisassembly(cmd.OutOrStdout(), *lines)
		var code flow.Func
		undecoded := 0
		for _, o := range objects {
			listing.Object(o)
			for _, f := range functionsNamed(o, *name) {
				if err := ctx.Err(); err != nil {
					return err
				}
				code.Load(o, f)
				listing.Function(f, code.Insts)
				undecoded += code.Undecoded
			}
			if err := listing.Flush(); err != nil {
				return err
			}
		}
		return listingStatus(cmd, loader, undecoded)
	})
	return cmd
}

func addFunctionFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("kernel", "", "only the kernels and functions called `NAME`")
}

func functionsNamed(o *codeobj.Object, name string) []*codeobj.Function {
	return slices.DeleteFunc(slices.Clone(o.Functions), func(f *codeobj.Function) bool { return name != "" && !f.Matches(name) })
}

func noSuchFunction(path, name string) error {
	return fmt.Errorf("%s: no kernel or function is called %q", path, name)
}

// listingStatus names what a listing left out, and returns the exit status.
func listingStatus(cmd *cobra.Command, loader *input.Loader, undecoded int) error {
	for _, skipped := range loader.Skipped() {
		cmd.PrintErrln("wavecheck:", skipped)
	}
	if undecoded > 0 {
		cmd.PrintErrf("wavecheck: %s did not decode\n", report.Plural(undecoded, "word"))
	}
	if undecoded+len(loader.Skipped()) > 0 {
		return exitUnjudged
	}
	return nil
}
