package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/report"
)

// sourceFlags is --target and the flags that say how source is built.
type sourceFlags struct {
	targets []string
	options toolchain.Options // Flags, the arguments after --, is set once the command runs
}

func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	s := &sourceFlags{}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.targets, "target", nil, "the GPUs to judge, as `T,...` (default: gfx90a, gfx942, gfx950, gfx1100 and gfx1201 for source; all that a binary holds)")
	flags.StringVar(&s.options.Clang, "clang", "", "the clang at `PATH` builds source (default: that of ROCM_PATH, else the newest on PATH)")
	flags.StringVar(&s.options.Headers, "headers", "", "HIP's headers, `builtin|rocm` (default: rocm where it is installed)")
	flags.StringArrayVarP(&s.options.Defines, "define", "D", nil, "define the macro `NAME[=V]`")
	flags.StringArrayVarP(&s.options.Includes, "include", "I", nil, "search `DIR` for headers")
	return s
}

// run makes a command's RunE from a function of its inputs.
func (s *sourceFlags) run(body func(ctx context.Context, loader *input.Loader, paths []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		var paths []string
		paths, s.options.Flags = splitAtDash(cmd, args)
		if cmd.Flags().Changed("target") && len(s.targets) == 0 {
			return errors.New("--target names no GPU")
		}
		loader, err := input.New(s.targets, s.options)
		if err != nil {
			return err
		}
		defer loader.Close()
		err = body(cmd.Context(), loader, paths)
		if _, printed := errors.AsType[exitStatus](err); printed || err == nil {
			if bad := loader.Err(); bad != nil {
				return bad
			}
		}
		return err
	}
}

func splitAtDash(cmd *cobra.Command, args []string) (before, after []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// somePaths accepts one path or more before any --.
func somePaths(cmd *cobra.Command, args []string) error {
	if paths, _ := splitAtDash(cmd, args); len(paths) == 0 {
		return fmt.Errorf("no input is named\nusage: %s", cmd.UseLine())
	}
	return nil
}

// exactPaths accepts n paths before any --.
func exactPaths(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if paths, _ := splitAtDash(cmd, args); len(paths) != n {
			return fmt.Errorf("%s takes %s, not %d\nusage: %s", cmd.Name(), report.Plural(n, "path"), len(paths), cmd.UseLine())
		}
		return nil
	}
}
