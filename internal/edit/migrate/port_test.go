package migrate_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/edit/migrate"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

func load(t testing.TB, paths ...string) *migrate.Tree {
	t.Helper()
	tree, err := migrate.Load(paths, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// port returns the migrated text of one file.
func port(t testing.TB, text string, options migrate.Options) (string, *migrate.Migration) {
	t.Helper()
	m := migrate.Plan(load(t, testkit.Write(t, "test.hip", text)), options)
	if len(m.Changes) > 0 {
		text = m.Changes[0].After
	}
	return text, m
}

var (
	atomicInstruction = regexp.MustCompile(`(?m)^define .*@\w+|\b(?:atomicrmw|cmpxchg|(?:load|store) atomic) [^!\n]*, align`)
	valueName         = regexp.MustCompile(`%\w+`)
)

// atomics lists the functions and the atomic instructions of optimised IR, with their orders, scopes and constants.
// Machine code would not do, as it is the same for many scopes.
func atomics(t testing.TB, text string, flags ...string) []string {
	t.Helper()
	flags = append(flags, "-S", "-emit-llvm", "-g0", "-Wall", "-Wextra", "-Werror", "-Wno-comment", "-Wno-unevaluated-expression")
	ir := testkit.Code(t, "gfx942", testkit.Write(t, "test.hip", text), flags...)
	return atomicInstruction.FindAllString(valueName.ReplaceAllString(string(ir), "%"), -1)
}

var mark = regexp.MustCompile(`(.*)// (want|has) (.*)`)

// Each file marks the lines that must get a finding with "want KIND", and may pin a line's new text with "has TEXT".
func TestPortKeepsEveryAtomic(t *testing.T) {
	paths, _ := filepath.Glob("testdata/port/*.hip")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			before, options := read(t, path), migrate.Options{Wrappers: true}
			after, m := port(t, before, options)
			checkMarks(t, after, m)
			for _, flag := range []string{"-UOTHER", "-DOTHER"} {
				want := atomics(t, before, flag)
				if len(want) < 10 {
					t.Fatalf("the IR shows only %q", want)
				}
				if diff := cmp.Diff(want, atomics(t, after, flag)); diff != "" {
					t.Errorf("with %s, the atomics differ (-before +after):\n%s", flag, diff)
				}
			}
			if again, _ := port(t, after, options); again != after {
				t.Errorf("a second run changes the file:\n%s", cmp.Diff(after, again))
			}
		})
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func checkMarks(t *testing.T, after string, m *migrate.Migration) {
	t.Helper()
	var got, want []string
	for _, f := range m.Findings {
		got = append(got, fmt.Sprint(f.Location.Line, " ", f.Kind))
		t.Log(f.Location.Line, f.Message, f.Cause)
	}
	for i, line := range strings.Split(after, "\n") {
		switch parts := mark.FindStringSubmatch(line); {
		case parts == nil:
		case parts[2] == "want":
			want = append(want, fmt.Sprint(i+1, " ", parts[3]))
		case !strings.Contains(parts[1], parts[3]):
			t.Errorf("line %d lacks %q: %s", i+1, parts[3], parts[1])
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func TestGuardPassesWhatIsPorted(t *testing.T) {
	for _, name := range []string{"types", "syntax", "scopes"} {
		before := read(t, "testdata/port/"+name+".hip")
		after, m := port(t, before, migrate.Options{})
		count := func(text string) (errors int) {
			for _, f := range migrate.Guard(load(t, testkit.Write(t, "test.hip", text))) {
				if f.Kind == migrate.DeprecatedBuiltin || f.Kind == migrate.ScopeDrift {
					errors++
				}
			}
			return errors
		}
		if count(before) < m.Ported || m.Ported == 0 || count(after) != 0 {
			t.Errorf("%s: %d calls were ported; guard finds %d before and %d after", name, m.Ported, count(before), count(after))
		}
	}
}

func TestConvertScopesKeepsEachScope(t *testing.T) {
	const before = `#include <hip/hip_runtime.h>
#define STORE(p) __hip_atomic_store(p, 1, __ATOMIC_RELAXED, GIVEN)
template <int GIVEN> __global__ void k(int *p) { STORE(p); }
#define INSTANTIATE(n) template __global__ void k<n + 0>(int *);
INSTANTIATE(1) INSTANTIATE(2) INSTANTIATE(3) INSTANTIATE(4) INSTANTIATE(5)
constexpr int cluster = __HIP_MEMORY_SCOPE_CLUSTER;
__global__ void c(int *p) { __hip_atomic_store(p, cluster, __ATOMIC_RELAXED, cluster); }
`
	if _, m := port(t, before, migrate.Options{}); m.Left != 1 {
		t.Errorf("%d calls are left without the option, want 1", m.Left)
	}
	after, m := port(t, before, migrate.Options{ConvertScopes: true})
	if diff := cmp.Diff(atomics(t, before), atomics(t, after)); diff != "" || m.Ported != 2 {
		t.Errorf("%d calls were ported, want 2; atomics (-before +after):\n%s", m.Ported, diff)
	}
}

func TestPatchGivesWhatWriteDoes(t *testing.T) {
	const call = "__hip_atomic_load(p, 0, 4);"
	text := "\ufeff" + call + "\r\n" + strings.Repeat("// caf\xe9\r\n", 6) + call + "\n" + strings.Repeat("\n", 7) + call + "\n" + call
	for _, name := range []string{"plain.hip", "with space.hip", "tab\tand \"quote\" é.hip"} {
		t.Chdir(filepath.Dir(testkit.Write(t, name, text)))
		m := migrate.Plan(load(t, "."), migrate.Options{})
		apply := exec.CommandContext(t.Context(), "git", "apply", "--whitespace=nowarn")
		apply.Stdin = strings.NewReader(patch.Unified(m.Changes))
		if out, err := apply.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s\n%s", err, out, patch.Unified(m.Changes))
		}
		if got := read(t, name); got != m.Changes[0].After || m.Ported != 4 {
			t.Errorf("%s: %d calls were ported, and the patch gives %q, want %q", name, m.Ported, got, m.Changes[0].After)
		}
	}
}

func TestAHeaderIsRenumberedOnlyIfItsCallersAreInSight(t *testing.T) {
	const helper = "template <int S> int get(int *p) { return __hip_atomic_load(p, 0, S); }\n"
	const caller = "int use(int *p) { return get<__HIP_MEMORY_SCOPE_AGENT>(p); }\n"
	const counter = "#define COUNT(T) T count(T *p) { return __hip_atomic_fetch_add(p, 1, 0, 4); }\nCOUNT(int)\n"
	for name, c := range map[string]struct{ path, text, outsider, want string }{
		"private":        {"src/a.h", helper + caller, "int get;", "0, S)"},
		"outside caller": {"src/a.h", helper + caller, "#include <src/a.h>\n" + caller, "5 - (S)"},
		"public":         {"include/a.h", helper + caller, "", "5 - (S)"},
		"internal":       {"include/a.h", "namespace detail {\n" + helper + caller + "}", "", "0, S)"},
		"with a default": {"src/a.h", strings.Replace(helper, "S>", "S = 4>", 1) + caller, "", "5 - (S)"},
		"public macro":   {"include/a.h", counter, "", "sizeof"},
		"closed macro":   {"include/a.h", counter + "#undef COUNT\n", "", "(p, 1, 0"},
	} {
		t.Chdir(t.TempDir())
		for path, text := range map[string]string{c.path: c.text, "test/user.hip": c.outsider, ".git/HEAD": ""} {
			testkit.Must(0, os.MkdirAll(filepath.Dir(path), 0o700))
			testkit.Must(0, os.WriteFile(path, []byte(text), 0o600))
		}
		if after := migrate.Plan(load(t, c.path), migrate.Options{}).Changes[0].After; !strings.Contains(after, c.want) {
			t.Errorf("%s: want %q in\n%s", name, c.want, after)
		}
	}
}

func TestDriftIsAnErrorUnlessANameIsInDoubt(t *testing.T) {
	const traits = `template <class> struct Scope;
template <> struct Scope<int> { static constexpr int value = __MEMORY_SCOPE_DEVICE; };
template <> struct Scope<char> { static constexpr int value = __HIP_MEMORY_SCOPE_SYSTEM; };
`
	for scope, want := range map[string]string{
		"5 - (Scope<S>::value)": "error remove-translation at 4:76",
		"Scope<S>::value":       "error rename-scope at 3:63",
		"S::value":              "warning rename-scope at 3:63",
	} {
		f := migrate.Guard(load(t, testkit.Write(t, "a.h", traits+"template <class S> int get(int *p) { return __scoped_atomic_load_n(p,   0, "+scope+"); }")))[0]
		r := f.Remedies[0]
		testkit.Equal(t, scope, fmt.Sprintf("%s %s at %d:%d", f.Severity, r.Action, r.At.Line, r.At.Column), want)
	}
}
