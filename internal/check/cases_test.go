package check_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// The kernels in testdata say what they must give, in comments above them. The first line that names
// a target, or *, holds for it, and a kernel with none must pass.
//
//	// want TARGET...: KIND ~ part of the message, the cause or the fix
//	// needs TARGET...: ASSUMPTION
var (
	kernelPattern = regexp.MustCompile(`((?://.*\n)+)KERNEL (\w+)`)
	remarkPattern = regexp.MustCompile(`// (want|needs) (.*?): (\S+)(?: ~ (.*))?`)
)

type expectation struct{ outcome, text, assumption string }

func expectations(t *testing.T, path, target string) map[string]expectation {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]expectation{}
	for _, kernel := range kernelPattern.FindAllStringSubmatch(string(source), -1) {
		e := expectation{outcome: "pass"}
		for _, remark := range slices.Backward(remarkPattern.FindAllStringSubmatch(kernel[1], -1)) {
			switch {
			case remark[2] != "*" && !slices.Contains(strings.Fields(remark[2]), target):
			case remark[1] == "want":
				e.outcome, e.text = remark[3], remark[4]
			default:
				e.assumption = remark[3]
			}
		}
		all[kernel[2]] = e
	}
	return all
}

func run(t *testing.T, spec *launch.Spec, o check.Options) finding.Result {
	t.Helper()
	o.Workers = cmp.Or(o.Workers, 1)
	result, err := check.Run(t.Context(), spec, o)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func outcome(r finding.Result) string {
	switch {
	case len(r.Findings) > 0:
		return string(r.Findings[0].Kind)
	case r.Verdict == finding.Verified:
		return "pass"
	}
	return string(r.Verdict)
}

func TestKernelsGiveWhatTheirCommentsSay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.hip")
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == largeLaunches })
	if len(paths) == 0 {
		t.Fatal("no kernels")
	}
	for _, path := range paths {
		for _, target := range []string{"gfx90a", "gfx942", "gfx1100", "gfx1201"} {
			t.Run(filepath.Base(path)+"/"+target, func(t *testing.T) {
				t.Parallel()
				wanted := expectations(t, path, target)
				for _, spec := range testkit.Launches(t, target, path) {
					t.Run(spec.Name(), func(t *testing.T) { testKernel(t, spec, wanted[spec.Name()]) })
				}
			})
		}
	}
}

const largeLaunches = "testdata/size.hip"

func TestLargeLaunchesTakeFewStates(t *testing.T) {
	for _, target := range []string{"gfx942", "gfx1201"} {
		wanted := expectations(t, largeLaunches, target)
		for _, spec := range testkit.Launches(t, target, largeLaunches) {
			t.Run(target+"/"+spec.Name(), func(t *testing.T) {
				t.Parallel()
				result := run(t, spec, check.Options{States: 25_000, Samples: 8})
				if got, want := outcome(result), wanted[spec.Name()].outcome; got != want {
					t.Errorf("got %s %s in %d states, want %s", got, result.Reason, result.States, want)
				}
			})
		}
	}
}

func testKernel(t *testing.T, spec *launch.Spec, want expectation) {
	result := run(t, spec, check.Options{})
	if got := outcome(result); got != want.outcome {
		t.Fatalf("got %s, want %s: %+v", got, want.outcome, result)
	}
	if got := outcome(run(t, spec, check.Options{Unreduced: true})); got != want.outcome {
		t.Errorf("the unreduced search gives %s, want %s", got, want.outcome)
	}
	if got := strings.Join(result.Assumptions, " "); got != want.assumption {
		t.Errorf("needs %q, want %q", got, want.assumption)
	}
	if want.assumption != "" {
		if got := outcome(run(t, spec, check.Options{Without: result.Assumptions})); got != string(finding.Assertion) {
			t.Errorf("without its assumption it gives %s", got)
		}
	}
	if len(result.Findings) == 0 {
		return
	}
	f := result.Findings[0]
	if text := f.Message + "\n" + f.Cause + "\n" + f.Fix; !strings.Contains(text, want.text) || f.Cause == "" || f.Fix == "" {
		t.Errorf("the explanation lacks a cause, a fix or %q:\n%s", want.text, text)
	}
	if failed := result.Verdict == finding.Failed; failed != (f.Severity == finding.Error) {
		t.Errorf("the verdict is %s with a finding of severity %s", result.Verdict, f.Severity)
	}
	if f.Kind == finding.NothingAsserted || f.Kind == finding.MissingFence {
		return
	}
	replayed, err := check.Replay(t.Context(), spec, f.Run)
	if err != nil {
		t.Fatal(err)
	}
	if diff := gocmp.Diff([]finding.Finding{f}, replayed.Findings); diff != "" {
		t.Errorf("the replay differs (-found +replayed):\n%s", diff)
	}
}
