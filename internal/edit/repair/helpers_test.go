package repair_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// subject is a source file, and how it is checked.
type subject struct {
	path     string
	includes []string
	targets  []string
	launch   launch.Flags
	options  check.Options
}

func (s subject) specs(t testing.TB, target string) []*launch.Spec {
	t.Helper()
	var flags []string
	for _, folder := range s.includes {
		flags = append(flags, "-I", folder)
	}
	specs, err := testkit.Find(s.launch, testkit.Build(t, target, s.path, flags...), testkit.Text(t, target, s.path, flags...))
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

func (s subject) job() repair.Job {
	job := repair.Job{
		Source: toolchain.Options{Headers: toolchain.Builtin, Includes: s.includes}, Check: s.options,
		Editable: append([]string{s.path}, s.includes...), Trials: repair.DefaultTrials,
	}
	job.Check.Workers = 1
	return job
}

// check does what the command of that name does, and returns the job that would repair it.
func (s subject) check(t testing.TB) repair.Job {
	t.Helper()
	job := s.job()
	for _, target := range s.targets {
		job.Specs = append(job.Specs, s.specs(t, target)...)
	}
	return *run(t, &job)
}

// run gives a job the results of its launches.
func run(t testing.TB, job *repair.Job) *repair.Job {
	t.Helper()
	for _, spec := range job.Specs {
		result, err := check.Run(t.Context(), spec, job.Check)
		must(t, err)
		job.Results = append(job.Results, result)
	}
	return job
}

func fix(t testing.TB, job repair.Job) repair.Outcome {
	t.Helper()
	outcome, err := repair.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func firstFailure(results []finding.Result) int {
	return slices.IndexFunc(results, func(r finding.Result) bool { return r.Verdict == finding.Failed })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func glob(t testing.TB, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}
