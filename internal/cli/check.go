package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check/batch"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
)

const checkHelp = `Run each kernel's machine code under every schedule of a small launch, and report a run that
fails, or that none does.

A comment above a kernel gives its launch, and assert states what must hold:

  // wavecheck: grid=2 block=64
  __global__ void kernel() { ... }

Verdicts: verified, failed, no-bug-found (the budget ran out) and unsupported.
Ctrl-C prints the results so far.`

const checkExamples = `  wavecheck check ring.hip
  wavecheck check ring.hip --target gfx942 -D FIXED --grid 4
  wavecheck check ring.hsaco --kernel ring --grid 2 --block 64
  wavecheck check libscan.so --launch scan.toml --format html -o scan.html
  wavecheck check captured/`

type checkCommand struct {
	source *sourceFlags
	launch *launch.Flags
	search *searchFlags
	out    *reportFlags

	replayPath, saveFolder, progress string
	fixTime                          time.Duration
}

// defaultFixTime is a variable so that the tests of other features need not wait for it.
var defaultFixTime = 20 * time.Second

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check FILE... [flags] [-- CLANG_FLAGS]",
		Short:   "Find a failing run of a kernel, or verify that it has none",
		Long:    checkHelp,
		Example: checkExamples,
		Args:    somePaths,
	}
	cmd.Flags().SortFlags = false
	c := &checkCommand{
		source: addSourceFlags(cmd), launch: addLaunchFlags(cmd), search: addSearchFlags(cmd),
		out: addReportFlags(cmd, report.SARIF, report.HTML),
	}
	c.out.acceptFailures(cmd)
	addChoice(cmd, &c.progress, "progress", "show progress on standard error", "auto", "never")
	cmd.Flags().DurationVar(&c.fixTime, "fix-time", defaultFixTime, "the `DURATION` allowed for trying the fixes of all failures; 0 tries none")
	cmd.Flags().StringVar(&c.saveFolder, "save", "", "save failing runs in `DIR` (default: wavecheck/runs in the user's cache folder)")
	cmd.Flags().StringVar(&c.replayPath, "replay", "", "run only the schedule saved in `FILE`")
	for _, searching := range []string{"sample", "shard", "unreduced", "outcomes", "ignore", "baseline", "write-baseline"} {
		cmd.MarkFlagsMutuallyExclusive("replay", searching)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if c.replayPath != "" {
			return c.replay(cmd, args)
		}
		return c.source.run(c.run)(cmd, args)
	}
	return cmd
}

func (c *checkCommand) run(ctx context.Context, loader *input.Loader, paths []string) error {
	options, err := c.search.validated()
	if err != nil {
		return err
	}
	options.Accepts = c.out.baseline.accepts
	specs, err := findLaunches(ctx, loader, paths, *c.launch)
	if err != nil {
		return err
	}
	r := &report.Report{Sampled: options.SampleOnly, Warnings: append(c.idleInputs(paths, specs), removedAssertions(loader)...)}
	if shard := c.search.shard; shard.Count > 0 {
		r.Shard = &report.Shard{Index: shard.Index, Count: shard.Count, Job: batch.Digest(specs, options)}
		specs, options = batch.Shard(specs, options, shard.Index, shard.Count)
	}
	progress := startProgress(len(specs), c.progress != "never")
	r.Results, err = batch.Run(ctx, specs, options, progress)
	progress.stop()
	if err != nil {
		return err
	}
	r.Interrupted, r.Disassemble = ctx.Err() != nil, disassembler(specs, r.Results)
	if err := c.saveRuns(specs, r.Results); err != nil {
		r.Warnings = append(r.Warnings, "failing runs were not saved (--save names another folder): "+err.Error())
	}
	if c.fixTime > 0 {
		job := repair.Job{Specs: specs, Results: r.Results, Source: c.source.options, Check: options}
		if err := repair.TryAdvice(ctx, job, c.fixTime); err != nil {
			r.Warnings = append(r.Warnings, "the fixes were not tried: "+err.Error())
		}
	}
	return c.out.finish(ctx, r, loader)
}

func removedAssertions(loader *input.Loader) (warnings []string) {
	for _, path := range loader.Affected(input.AssertionsRemoved) {
		warnings = append(warnings, path+": NDEBUG has removed the assertions, so none can fail")
	}
	return warnings
}

// idleInputs warns of the files that gave nothing to check, unless the user chose among the kernels.
func (c *checkCommand) idleInputs(paths []string, specs []*launch.Spec) (warnings []string) {
	if c.launch.Kernel != "" || c.launch.File != "" {
		return nil
	}
	for _, path := range paths {
		if !isFolder(path) && !slices.ContainsFunc(specs, func(s *launch.Spec) bool { return s.Kernel().Object.Input == path }) {
			warnings = append(warnings, path+": no kernel has a launch, so none was checked")
		}
	}
	return warnings
}

func disassembler(specs []*launch.Spec, results []finding.Result) report.Disassembler {
	kernels := map[*finding.Run]*codeobj.Kernel{}
	for i, result := range results {
		for _, f := range result.Findings {
			kernels[f.Run] = specs[i].Kernel()
		}
	}
	return func(run *finding.Run, address uint64) (code []finding.Site) {
		k := kernels[run]
		if function := k.Object.FunctionAt(address); function != nil {
			for _, in := range isa.NewDecoder(k.Object.Target, k.WaveSize()).Append(nil, function.Code, function.Address) {
				code = append(code, finding.Site{Address: in.Addr, Instruction: in.String()})
			}
		}
		return code
	}
}
