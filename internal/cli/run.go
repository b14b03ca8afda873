package cli

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
	"github.com/wavecheck/wavecheck/internal/report"
)

const runHelp = `Run a HIP program, as it was built, on a simulated GPU whose caches are as stale, and whose
requests are as late, as the hardware allows.

The program keeps its standard streams. A text report goes to standard error, and any other format
to standard output, unless --output names a file. With --runs, the output of one run is shown: the
first that fails, or else the first.`

func newRunCommand() *cobra.Command {
	options := hip.Options{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	cmd := &cobra.Command{
		Use:     "run [flags] -- PROGRAM [ARGS]",
		Short:   "Run a HIP program on a hostile simulated GPU",
		Long:    runHelp,
		Example: "  wavecheck run --target gfx942 --runs 20 -- ./tests --gtest_filter='Queue.*'",
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&options.Target, "target", "", "the GPU to simulate, as `T` (default: one that the program was built for)")
	flags.Uint64Var(&options.Seed, "seed", 1, "the schedule of the first run")
	flags.IntVar(&options.Runs, "runs", 1, "how many seeds to try, on all cores")
	flags.IntVar(&options.Devices, "devices", 1, "how many GPUs to simulate")
	flags.IntVar(&options.ComputeUnits, "compute-units", 16, "the size of each GPU, which bounds the workgroups that run at a time")
	flags.DurationVar(&options.Patience, "patience", 5*time.Second, "how long kernels may wait for a host thread before that is a hang")
	flags.BoolVar(&options.NoFastPath, "no-fast-path", false, "model the caches even for kernels that show no synchronisation between workgroups")
	flags.StringSliceVar(&options.Model.Assume, "assume", nil, "switch on the assumptions `NAME,...` that are off by default")
	flags.StringSliceVar(&options.Model.Without, "without", nil, "switch off the assumptions `NAME,...`")
	var shard shardFlag
	flags.Var(&shard, "shard", "run part `I/N` of the seeds, with I from 1; merge joins the parts")
	captured := addCaptureFlags(cmd)
	out := addReportFlags(cmd, report.SARIF, report.HTML)
	out.acceptFailures(cmd)
	options.Accepts = out.baseline.accepts

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Command = args
		if err := checkRunOptions(options, out.path); err != nil {
			return err
		}
		part, err := takeShard(&options, shard, out.baseline.ignoredKinds())
		if err != nil {
			return err
		}
		if options.Capture, err = captured.start(); err != nil {
			return err
		}
		options.Progress = &hip.Progress{}
		stopShowing := showRunProgress(options.Progress, options.Runs)
		results, err := hip.Run(cmd.Context(), options)
		stopShowing()
		if err != nil {
			return err
		}
		if out.format == report.Text {
			out.stream = os.Stderr
		}
		r := &report.Report{
			Results: results.Results, Summary: results.Summary, Warnings: runWarnings(results), Sampled: true, Interrupted: results.Interrupted,
			Shard: part,
		}
		for _, reason := range results.CutShort {
			r.Unjudged = append(r.Unjudged, report.Unjudged{Input: args[0], Reason: reason})
		}
		if err := captured.finish(cmd.Context(), r); err != nil {
			return err
		}
		for f := range r.All() {
			f.Replay = repeatCommand(cmd, f, options)
		}
		return out.finish(cmd.Context(), r)
	}
	return cmd
}

func checkRunOptions(options hip.Options, output string) error {
	if len(options.Command) == 0 {
		return errors.New("no program is named: wavecheck run -- PROGRAM [ARGS]")
	}
	for _, count := range []struct {
		flag        string
		value, most int
	}{{"runs", options.Runs, 1_000_000}, {"devices", options.Devices, 16}, {"compute-units", options.ComputeUnits, 512}} {
		if count.value < 1 || count.value > count.most {
			return fmt.Errorf("--%s: expected 1 to %d, found %d", count.flag, count.most, count.value)
		}
	}
	if options.Patience <= 0 {
		return fmt.Errorf("--patience: expected a time above zero, found %v", options.Patience)
	}
	if _, err := target.Lookup(options.Target); err != nil && options.Target != "" {
		return err
	}
	if err := check.ValidateAssumptions(options.Model.Assume, options.Model.Without); err != nil {
		return err
	}
	program, err := exec.LookPath(options.Command[0])
	if err != nil {
		return fmt.Errorf("cannot run %s: %w", options.Command[0], rootCause(err))
	}
	return checkWritable(output, []string{program})
}

// takeShard narrows the options to the seeds of one shard. The program's folder may differ between the machines of a job.
func takeShard(o *hip.Options, shard shardFlag, ignored []finding.Kind) (*report.Shard, error) {
	if shard.Count == 0 {
		return nil, nil
	}
	if o.Runs < shard.Count {
		return nil, fmt.Errorf("--shard: %d shards need --runs %[1]d or more, which counts the seeds of them all", shard.Count)
	}
	job := sha256.Sum256(fmt.Appendln(nil, filepath.Base(o.Command[0]), o.Command[1:],
		o.Target, o.Devices, o.ComputeUnits, o.NoFastPath, o.Model.Flags(), o.Seed, o.Runs, ignored))
	o.Seed, o.SeedStep, o.Runs = o.Seed+uint64(shard.Index-1), uint64(shard.Count), (o.Runs-shard.Index)/shard.Count+1
	return &report.Shard{Index: shard.Index, Count: shard.Count, Job: hex.EncodeToString(job[:16])}, nil
}

// repeatCommand keeps the flags that decide a run.
func repeatCommand(cmd *cobra.Command, f *finding.Finding, options hip.Options) string {
	words := []string{"wavecheck", "run", "--target", f.TargetID, "--seed", strconv.FormatUint(*f.Seed, 10)}
	for _, name := range []string{"devices", "compute-units", "patience", "no-fast-path"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	return shellescape.QuoteCommand(slices.Concat(words, options.Model.Flags(), []string{"--"}, options.Command))
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func runWarnings(results *verdict.Results) []string {
	warnings := results.Warnings
	if results.Summary.Launches == 0 && results.Summary.Passed > 0 {
		warnings = append(warnings, "the program launched no kernel, so no GPU code was checked")
	}
	if results.Killed > 0 {
		warnings = append(warnings, fmt.Sprintf("killed what the program left running (processes: %d)", results.Killed))
	}
	return warnings
}
