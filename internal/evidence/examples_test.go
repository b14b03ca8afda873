package evidence

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

// example says what one of examples/ shows as it is written. Corrected, each is verified on every target.
type example struct {
	name       string
	kinds      string // on each of the default targets; a dot stands for verified
	tearing    int
	larger     launch.Flags // 16 times the threads
	alsoLarger string       // another error of the same bug, which sampling the larger launch may meet first
	smaller    launch.Flags // enough for the mutants, of which there are many
}

var allExamples = []example{
	{name: "scope-drift", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "32"}, alsoLarger: "race"},
	{name: "torn-line", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "32"}},
	{name: "stale-poll", kinds: "stall stall stall stall stall", larger: launch.Flags{Grid: "32"}},
	{name: "wave-lock", kinds: "hang hang hang hang hang", larger: launch.Flags{Grid: "32"}},
	{name: "single-waiter", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "80"}, smaller: launch.Flags{Grid: "4"}},
	{name: "bare-barrier", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "16"}},
	{name: "last-block", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "32"}},
	{name: "two-gpus", kinds: ". assertion assertion . assertion", larger: launch.Flags{Grid: "16"}, alsoLarger: "stall"},
	{name: "host-mailbox", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "16"}},
	{name: "put-signal", kinds: "assertion assertion assertion assertion assertion", larger: launch.Flags{Grid: "16"}},
	{name: "wide-line", kinds: "assertion assertion assertion assertion assertion", tearing: 8, larger: launch.Flags{Grid: "32"}, smaller: launch.Flags{Block: "1"}},
}

func (e example) path() string { return strings.Replace(examples, "*", e.name, 1) }

func (e example) options() check.Options { return check.Options{Tearing: e.tearing} }

// expected reads one column of a row of summaries.
func expected(row string, column int) string {
	return strings.Replace(strings.Fields(row)[column], ".", verified, 1)
}

func TestEveryExampleIsListed(t *testing.T) {
	listed := map[string]bool{}
	for _, e := range allExamples {
		listed[e.path()] = true
	}
	for _, path := range hipFiles(t, examples) {
		if !listed[filepath.ToSlash(path)] {
			t.Errorf("%s has no expected verdicts", path)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, e := range allExamples {
		for column, b := range defaultBuilds {
			for variant, want := range map[string]string{"-UFIXED": expected(e.kinds, column), "-DFIXED": verified} {
				t.Run(fmt.Sprint(e.name, "/", b, variant), func(t *testing.T) {
					t.Parallel()
					spec := testkit.Launches(t, b.target, e.path(), variant, "-Wall", "-Wextra", "-Werror")[0]
					if got := run(t, spec, e.options()); summary(got) != want {
						t.Errorf("got %s %s, want %s", summary(got), got.Reason, want)
					}
				})
			}
		}
	}
}

// largerLaunch returns an example's launch with 16 times the threads.
func (e example) largerLaunch(t testing.TB, b build, variant string) *launch.Spec {
	t.Helper()
	specs, err := testkit.Find(e.larger, testkit.Build(t, b.target, e.path(), variant), testkit.Text(t, b.target, e.path(), variant))
	if err != nil {
		t.Fatal(err)
	}
	return specs[0]
}

// BenchmarkLargerLaunch times how long each bug takes to find, shorten and explain, on one core.
func BenchmarkLargerLaunch(b *testing.B) {
	for _, e := range allExamples {
		for column, build := range defaultBuilds {
			if want := expected(e.kinds, column); want != verified {
				b.Run(e.name+"/"+build.target, func(b *testing.B) {
					for spec := e.largerLaunch(b, build, "-UFIXED"); b.Loop(); {
						if got := run(b, spec, e.options()); summary(got) != want {
							b.Errorf("got %s %s, want %s", summary(got), got.Reason, want)
						}
					}
				})
			}
		}
	}
}

// TestLargerLaunch also samples the corrected code, so that a failure is known to come from the bug and not the size.
func TestLargerLaunch(t *testing.T) {
	for _, e := range allExamples {
		for column, b := range defaultBuilds {
			want := expected(e.kinds, column)
			if want == verified || !*full && b.target != "gfx1201" {
				continue
			}
			for variant, want := range map[string]string{"-UFIXED": want + " " + e.alsoLarger, "-DFIXED": "no-bug-found"} {
				t.Run(fmt.Sprint(e.name, "/", b, variant), func(t *testing.T) {
					t.Parallel()
					options := e.options()
					if options.SampleOnly = true; variant == "-DFIXED" {
						options.Samples = sized(10, 200)
					}
					if got := run(t, e.largerLaunch(t, b, variant), options); !slices.Contains(strings.Fields(want), summary(got)) {
						t.Errorf("got %s %s, want %s", summary(got), got.Reason, want)
					}
				})
			}
		}
	}
}
