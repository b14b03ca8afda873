package hip_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

const (
	wavesyncHeaders = "../../include"
	wavesyncSuite   = "../../test/wavesync/suite"
)

var full = flag.Bool("full", false, "run wavesync's suite on every target, and not on the first")

func TestWavesyncSuitePasses(t *testing.T) {
	allPassed := regexp.MustCompile(`(?m)^[1-9]\d* of \d+ tests passed$`)
	chosen := targets[:1]
	if *full {
		chosen = targets
	}
	for _, target := range chosen {
		t.Run(target, func(t *testing.T) {
			suite := testkit.Program(t, target, wavesyncSuite+"/suite.cpp", "-I", wavesyncHeaders, "-g0", "-Xarch_host", "-O0")
			if printed := mustPass(t, hip.Options{Devices: 2}, suite, "--size", "small"); !allPassed.MatchString(printed) {
				t.Errorf("the suite did not run to its end:\n%s", printed)
			}
		})
	}
}

func TestWavesyncSuiteFailsWithoutAnAcquire(t *testing.T) {
	const acquiring, relaxed = "exchange(1, order::acquire)", "exchange(1, order::relaxed)"
	headers := t.TempDir()
	if err := os.CopyFS(headers, os.DirFS(wavesyncHeaders)); err != nil {
		t.Fatal(err)
	}
	mutex := filepath.Join(headers, "wavesync/mutex.h")
	text, err := os.ReadFile(mutex)
	if err != nil || strings.Count(string(text), acquiring) != 1 {
		t.Fatalf("mutex.h must have %q once: %v", acquiring, err)
	}
	if err := os.WriteFile(mutex, []byte(strings.Replace(string(text), acquiring, relaxed, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	// The other tests would only take time to build.
	tests := t.TempDir()
	if err := os.CopyFS(tests, os.DirFS(wavesyncSuite)); err != nil {
		t.Fatal(err)
	}
	others, _ := filepath.Glob(tests + "/*_tests.h")
	for _, path := range slices.DeleteFunc(others, func(path string) bool { return filepath.Base(path) == "lock_tests.h" }) {
		if err := os.Truncate(path, 0); err != nil {
			t.Fatal(err)
		}
	}
	for _, target := range targets {
		t.Run(target, func(t *testing.T) {
			suite := testkit.Program(t, target, tests+"/suite.cpp", "-I", headers, "-Xarch_host", "-O0")
			results, printed := run(t, hip.Options{}, suite, "--size", "small", "mutex_excludes")
			if !slices.ContainsFunc(results.Results[0].Findings, func(f finding.Finding) bool {
				return f.Kind == finding.MissingAcquire && filepath.Base(f.Location.File) == "lock_tests.h"
			}) {
				t.Errorf("want a missing acquire before the guarded counter, got %+v\n%s", results.Results, printed)
			}
		})
	}
}
