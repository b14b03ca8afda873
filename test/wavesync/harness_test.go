package wavesync_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/static/audit"
)

var (
	maxStates = flag.Int("states", 2_000_000, "the most states that one harness may take")
	full      = flag.Bool("full", false, "verify the harnesses on every target, and not on one of each wave size")
)

func judge(t *testing.T, spec *launch.Spec, options check.Options) finding.Result {
	t.Helper()
	options.States, options.Workers = *maxStates, 1
	return must[finding.Result](t)(check.Run(t.Context(), spec, options))
}

func requireVerified(t *testing.T, specs []*launch.Spec) {
	t.Helper()
	for _, spec := range specs {
		result := judge(t, spec, check.Options{})
		t.Logf("%s: %s in %d states", spec.Name(), result.Verdict, result.States)
		if result.Verdict != finding.Verified {
			t.Errorf("%s: %s %s", spec.Name(), result.Verdict, result.Reason)
		}
		for _, found := range result.Findings {
			t.Errorf("%s: %v: %s: %s", spec.Name(), found.Location, found.Kind, found.Message)
		}
	}
}

func requireCleanAudit(t *testing.T, object *codeobj.Object) {
	t.Helper()
	result := must[audit.Result](t)(audit.Object(t.Context(), object))
	if len(result.Unjudged) > 0 || result.Undecoded > 0 {
		t.Errorf("audit did not read all the code: %+v", result)
	}
	for _, found := range result.Findings {
		t.Errorf("audit: %v: %s %s: %s", found.Location, found.Severity, found.Kind, found.Message)
	}
}

func TestHarnessesAreVerified(t *testing.T) {
	for _, path := range glob(t, "harness/*.hip") {
		targets := target.Defaults()
		if !*full {
			targets = []*target.Target{target.Must("gfx942"), target.Must("gfx1100")}
		}
		if strings.HasPrefix(filepath.Base(path), "channel") {
			targets = append(targets, target.Must("gfx1250"))
		}
		for _, gpu := range targets {
			t.Run(filepath.Base(path)+"/"+gpu.Name, func(t *testing.T) {
				t.Parallel()
				object, specs := build(t, path, gpu.Name, toolchain.Options{Flags: strict})
				requireVerified(t, specs)
				requireCleanAudit(t, object)
			})
		}
	}
}

func TestAtomicsAreVerifiedUnderClang19(t *testing.T) {
	for _, gpu := range []string{"gfx90a", "gfx942"} {
		_, specs := build(t, "harness/atomic.hip", gpu, toolchain.Options{Clang: "clang-19", Flags: strict})
		requireVerified(t, specs)
	}
}

func TestOnlyLL128NeedsWholeLines(t *testing.T) {
	for path, want := range map[string]finding.Verdict{"harness/channel_ll.hip": finding.Verified, "harness/channel_ll128.hip": finding.Failed} {
		_, specs := build(t, path, "gfx942", toolchain.Options{})
		if got := judge(t, named(t, specs, "between_gpus"), check.Options{Tearing: 8}); got.Verdict != want {
			t.Errorf("%s, torn at 8 bytes: %s, want %s", path, got.Verdict, want)
		}
	}
}

// A harness says in comments how to break the headers, and what check must then find:
//
//	// weakened: HEADER: OLD TEXT => NEW TEXT
//	// caught: LAUNCH on TARGET: KIND
var (
	weakenedVariant = regexp.MustCompile(`(?m)((?:^// weakened: .*\n)+)// caught: (\S+) on (\w+): (\S+)$`)
	weakeningEdit   = regexp.MustCompile(`// weakened: (\S+): (.*) =>(.*)`)
)

func TestWeakenedVariantsAreCaught(t *testing.T) {
	for _, path := range glob(t, "harness/*.hip") {
		source := read(t, path)
		variants := weakenedVariant.FindAllStringSubmatch(source, -1)
		if len(variants) == 0 || len(variants) != strings.Count(source, "// caught:") {
			t.Errorf("%s: a weakened variant is missing or malformed", path)
		}
		for _, variant := range variants {
			edits, name, gpu, kind := variant[1], variant[2], variant[3], finding.Kind(variant[4])
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				_, specs := build(t, onlyKernel(t, source, name), gpu, toolchain.Options{Includes: []string{weaken(t, edits), "harness"}})
				result := judge(t, named(t, specs, name), check.Options{})
				if !slices.ContainsFunc(result.Findings, func(found finding.Finding) bool { return found.Kind == kind }) {
					t.Errorf("%s on %s: want %s, got %s", edits, gpu, kind, summary(result))
				}
			})
		}
	}
}

// onlyKernel leaves out the other kernels of a harness of the hash table, which are slow to build.
func onlyKernel(t *testing.T, source, launchName string) string {
	t.Helper()
	kernel := regexp.MustCompile(`__global__ void ` + regexp.MustCompile(`^\w+`).FindString(launchName) + `\b`)
	paragraphs := slices.DeleteFunc(strings.Split(source, "\n\n"), func(paragraph string) bool {
		return strings.Contains(paragraph, "__global__") && !kernel.MatchString(paragraph)
	})
	if strings.Contains(source, `"table.h"`) {
		source = strings.Join(paragraphs, "\n\n")
	}
	return write(t, "harness.hip", source)
}

func summary(result finding.Result) string {
	text := string(result.Verdict) + " " + result.Reason
	for _, found := range result.Findings {
		text += "\n" + string(found.Kind) + ": " + found.Message
	}
	return text
}

// weaken returns a copy of the headers with the edits made. Any run of spaces matches any other.
func weaken(t *testing.T, edits string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(include)); err != nil {
		t.Fatal(err)
	}
	for _, edit := range weakeningEdit.FindAllStringSubmatch(edits, -1) {
		header := filepath.Join(folder, "wavesync", edit[1])
		text := read(t, header)
		old := regexp.MustCompile(strings.Join(strings.Fields(regexp.QuoteMeta(edit[2])), `\s+`))
		if count := len(old.FindAllString(text, -1)); count != 1 {
			t.Fatalf("%s has %q %d times, want once", edit[1], edit[2], count)
		}
		if err := os.WriteFile(header, []byte(old.ReplaceAllLiteralString(text, edit[3])), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

var qualifier = regexp.MustCompile(`\w+::`)

// named finds a launch. Namespaces are left out, and template arguments may be.
func named(t *testing.T, specs []*launch.Spec, name string) *launch.Spec {
	t.Helper()
	for _, spec := range specs {
		full := qualifier.ReplaceAllString(spec.Name(), "")
		kernel, _, _ := strings.Cut(full, "<")
		if name == full || name == kernel+full[strings.LastIndex(full, ">")+1:] {
			return spec
		}
	}
	t.Fatalf("no launch is named %s", name)
	return nil
}
