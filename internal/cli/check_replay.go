package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/stored"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/report"
)

const savedRunVersion = 2

// savedRun is the file behind --replay. It holds no compiler flag, so that replaying a stranger's file runs nothing of theirs.
type savedRun struct {
	Version int          `json:"version"`
	Kernel  string       `json:"kernel"` // with its case
	Symbol  string       `json:"symbol"`
	Target  string       `json:"target"`
	Run     *finding.Run `json:"run"`
}

// current returns the run as this version would have saved it. Version 1 had scalar-load-first on by default, and
// no nontemporal-uncached.
func (s savedRun) current() *finding.Run {
	run := *s.Run
	if s.Version == 1 {
		if !slices.Contains(run.Model.Without, "scalar-load-first") {
			run.Model.Assume = []string{"scalar-load-first"}
		}
		run.Model.Without = append(slices.Clip(run.Model.Without), "nontemporal-uncached")
	}
	return &run
}

// saveRuns writes the run of each finding to a file, and gives the finding the command that replays it.
func (c *checkCommand) saveRuns(specs []*launch.Spec, results []finding.Result) error {
	for i, result := range results {
		for j := range result.Findings {
			f := &result.Findings[j]
			if f.Run == nil {
				continue
			}
			path, err := c.save(savedRun{savedRunVersion, specs[i].Name(), specs[i].Kernel().Symbol, result.TargetID, f.Run})
			if err != nil {
				return err
			}
			f.Saved, f.Replay = path, c.replayCommand(result, path)
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`\W+`)

// save names the file after its contents, so that finding the same run again adds no file.
func (c *checkCommand) save(run savedRun) (string, error) {
	folder := c.saveFolder
	if folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(cache, "wavecheck", "runs")
	}
	var contents bytes.Buffer
	if err := errors.Join(report.WriteJSON(&contents, run), os.MkdirAll(folder, 0o777)); err != nil {
		return "", err
	}
	safe := func(text string) string { return unsafeInName.ReplaceAllString(text, "_") }
	path := filepath.Join(folder, fmt.Sprintf("%.40s-%s-%.4x.json", safe(run.Kernel), safe(run.Target), sha256.Sum256(contents.Bytes())))
	return path, os.WriteFile(path, contents.Bytes(), 0o666)
}

// replayCommand repeats the flags that decide the code, the launch and the model.
func (c *checkCommand) replayCommand(result finding.Result, saved string) string {
	file := result.File
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	words := []string{"wavecheck", "check", file}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	build := c.source.options
	add("--clang", build.Clang)
	add("--headers", build.Headers)
	add("-D", build.Defines...)
	add("-I", build.Includes...)
	for _, o := range launchOverrides(c.launch) {
		add("--"+o.name, *o.value)
	}
	words = append(words, result.Model.Flags()...)
	add("--replay", saved)
	if len(build.Flags) > 0 {
		words = slices.Concat(words, []string{"--"}, build.Flags)
	}
	return shellescape.QuoteCommand(words)
}

func readSavedRun(path string) (saved savedRun, err error) {
	if err := stored.Read(path, "saved run", savedRunVersion, &saved); err != nil {
		return saved, err
	}
	if saved.Kernel == "" || saved.Target == "" || saved.Run == nil {
		return saved, fmt.Errorf("%s: not a saved run: expected the fields kernel, target and run", path)
	}
	return saved, nil
}

// replay takes the kernel and the target from the saved run.
func (c *checkCommand) replay(cmd *cobra.Command, args []string) error {
	saved, err := readSavedRun(c.replayPath)
	if err != nil {
		return err
	}
	if err := c.search.agreesWith(saved.Run.Model); err != nil {
		return fmt.Errorf("cannot replay %s: %w", c.replayPath, err)
	}
	c.launch.Kernel = cmp.Or(c.launch.Kernel, saved.Kernel)
	if len(c.source.targets) == 0 {
		c.source.targets = []string{saved.Target}
	}
	return c.source.run(func(ctx context.Context, loader *input.Loader, paths []string) error {
		spec, result, err := c.replayOn(ctx, saved, loader, paths)
		if err != nil {
			return fmt.Errorf("cannot replay %s (kernel %s, target %s): %w", c.replayPath, saved.Kernel, saved.Target, err)
		}
		results := []finding.Result{result}
		return c.out.finish(ctx, &report.Report{Results: results, Disassemble: disassembler([]*launch.Spec{spec}, results)}, loader)
	})(cmd, args)
}

func (c *checkCommand) replayOn(ctx context.Context, saved savedRun, loader *input.Loader, paths []string) (*launch.Spec, finding.Result, error) {
	specs, err := findLaunches(ctx, loader, paths, *c.launch)
	if err != nil {
		return nil, finding.Result{}, err
	}
	own := slices.DeleteFunc(slices.Clone(specs), func(s *launch.Spec) bool { return s.Name() != saved.Kernel || s.Kernel().Symbol != saved.Symbol })
	if len(own) == 0 {
		return nil, finding.Result{}, fmt.Errorf("kernel: expected %s (%s), not %s (%s)", saved.Kernel, saved.Symbol, specs[0].Name(), specs[0].Kernel().Symbol)
	}
	// Where no code matches, Replay says how the first differs.
	spec := own[max(0, slices.IndexFunc(own, func(s *launch.Spec) bool { return s.Kernel().Object.Digest() == saved.Run.Code }))]
	result, err := check.Replay(ctx, spec, saved.current())
	result.Model = finding.Model{Tearing: saved.Run.Model.Tearing, Without: saved.Run.Model.Without, Assume: saved.Run.Model.Assume}
	return spec, result, err
}
