package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/report"
)

// launchOverride is a flag that changes what is launched, and so must be repeated for a replay.
type launchOverride struct {
	name  string
	value *string
	usage string
}

func launchOverrides(l *launch.Flags) []launchOverride {
	return []launchOverride{
		{"grid", &l.Grid, "workgroups, as `N` or XxYxZ"},
		{"block", &l.Block, "threads in a workgroup, as `N` or XxYxZ"},
		{"resident", &l.Resident, "at most `N` workgroups run at a time"},
		{"lds", &l.LDS, "`BYTES` of dynamic LDS"},
		{"args", &l.Args, "the kernel's arguments, as `(VALUE, ...)`"},
		{"devices", &l.Devices, "run on `N` GPUs"},
		{"launch", &l.File, "take the launches from the TOML `FILE`, and ignore comments"},
	}
}

func addLaunchFlags(cmd *cobra.Command) *launch.Flags {
	l := &launch.Flags{}
	cmd.Flags().StringVar(&l.Kernel, "kernel", "", "check only the kernel `NAME`, or NAME/CASE")
	for _, o := range launchOverrides(l) {
		cmd.Flags().StringVar(o.value, o.name, "", o.usage)
	}
	return l
}

// searchFlags sets the budgets, the model and the way of searching.
type searchFlags struct {
	cmd     *cobra.Command
	options check.Options
	memory  string
	shard   shardFlag
}

func addSearchFlags(cmd *cobra.Command) *searchFlags {
	s := &searchFlags{cmd: cmd}
	flags, o := cmd.Flags(), &s.options
	flags.BoolVar(&o.Deterministic, "deterministic", false, "fail if two schedules leave different outputs")
	flags.BoolVar(&o.Outcomes, "outcomes", false, "list the distinct final values")
	flags.IntVar(&o.Tearing, "tearing", 0, "only aligned units of `BYTES` arrive whole (default: a cache line)")
	flags.StringSliceVar(&o.Without, "without", nil, "switch off the assumptions `NAME,...`: "+strings.Join(assumptionNames(), ", "))
	flags.StringSliceVar(&o.Assume, "assume", nil, "switch on the assumptions `NAME,...` that are off by default")
	flags.DurationVar(&o.Time, "time", 30*time.Second, "the `DURATION` allowed for each kernel on each target; 0 for no limit")
	flags.StringVar(&s.memory, "memory", humanize.IBytes(check.DefaultMemory), "the `SIZE` allowed for all searches together")
	flags.IntVar(&o.States, "states", 0, "stop each search after `N` states, on a fast machine as on a slow one")
	flags.IntVarP(&o.Workers, "jobs", "j", 0, "use `N` cores for searching (default: all)")
	flags.BoolVar(&o.SampleOnly, "sample", false, "only sample schedules, for a launch too large to exhaust")
	flags.IntVar(&o.Samples, "samples", check.DefaultSamples, "sample `N` schedules, with --sample or once a search is cut")
	flags.Uint64Var(&o.Seed, "seed", 0, "start sampling from seed `N`")
	flags.BoolVar(&o.Unreduced, "unreduced", false, "search with no reduction: every request is a step, in every order")
	flags.Var(&s.shard, "shard", "do part `I/N` of the job, with I from 1; merge joins the parts")
	cmd.MarkFlagsMutuallyExclusive("sample", "unreduced")
	return s
}

func assumptionNames() (names []string) {
	for _, a := range check.Assumptions() {
		names = append(names, a.Name)
	}
	return names
}

func (s *searchFlags) validated() (check.Options, error) {
	const leastMemory, mostMemory, mostJobs, widestLine = 1 << 20, 1 << 50, 4096, 128
	o, given := s.options, s.cmd.Flags().Changed
	memory, err := humanize.ParseBytes(s.memory)
	switch {
	case err != nil || memory < leastMemory || memory > mostMemory:
		return o, fmt.Errorf("--memory: expected a size from 1MiB to 1PiB, such as 8GiB, not %q", s.memory)
	case o.Time < 0:
		return o, fmt.Errorf("--time: expected 0 or more, not %v", o.Time)
	case given("jobs") && (o.Workers < 1 || o.Workers > mostJobs):
		return o, fmt.Errorf("--jobs: expected 1 to %d, not %d", mostJobs, o.Workers)
	case given("states") && o.States < 1:
		return o, fmt.Errorf("--states: expected 1 or more, not %d", o.States)
	case o.Samples < 1:
		return o, fmt.Errorf("--samples: expected 1 or more, not %d", o.Samples)
	case given("tearing") && (o.Tearing < 4 || o.Tearing > widestLine || bits.OnesCount(uint(o.Tearing)) != 1):
		return o, fmt.Errorf("--tearing: expected a power of two from 4 to %d, not %d", widestLine, o.Tearing)
	}
	if err := check.ValidateAssumptions(nil, o.Without); err != nil {
		return o, fmt.Errorf("--without: %w", err)
	}
	if err := check.ValidateAssumptions(o.Assume, o.Without); err != nil {
		return o, fmt.Errorf("--assume: %w", err)
	}
	o.Memory, o.TriesSmaller = int64(memory), true
	if !given("jobs") {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	return o, nil
}

// agreesWith refuses settings of the model, where any are given, that are not those of a saved run.
func (s *searchFlags) agreesWith(saved finding.Model) error {
	given := finding.Model{Tearing: s.options.Tearing, Without: s.options.Without, Assume: s.options.Assume}.Flags()
	if len(given) == 0 || slices.Equal(given, saved.Flags()) {
		return nil
	}
	return fmt.Errorf("model: expected %s, not %s", cmp.Or(strings.Join(saved.Flags(), " "), "neither --tearing nor --without"), strings.Join(given, " "))
}

// shardFlag has a count of 0 until it is given.
type shardFlag struct{ Index, Count int }

func (s *shardFlag) Type() string { return "I/N" }

func (s *shardFlag) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

func (s *shardFlag) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	var errIndex, errCount error
	s.Index, errIndex = strconv.Atoi(index)
	s.Count, errCount = strconv.Atoi(count)
	if errors.Join(errIndex, errCount) != nil || s.Index < 1 || s.Index > s.Count || s.Count > report.MaxShards {
		return fmt.Errorf("expected I/N, with I from 1 to N and N at most %d", report.MaxShards)
	}
	return nil
}
