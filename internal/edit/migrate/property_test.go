package migrate_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wavecheck/wavecheck/internal/edit/migrate"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/testkit"
)

var mutations = flag.Int("mutations", 40, "how many damaged copies of each case to port")

func cases(t testing.TB) (texts []string) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/port/*.hip")
	for _, path := range paths {
		texts = append(texts, read(t, path))
	}
	return texts
}

var foreignBytes = regexp.MustCompile(`[^\t -~]`)

// checkInvariants holds for any text: line ends and bytes beyond ASCII stay, and a second run changes nothing.
func checkInvariants(t testing.TB, path, before string) {
	t.Helper()
	run := func(text string) string {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		tree := load(t, path)
		migrate.Guard(tree)
		m := migrate.Plan(tree, migrate.Options{Wrappers: true})
		if patch.Unified(m.Changes) == "" {
			return text
		}
		return m.Changes[0].After
	}
	after := run(before)
	if !slices.Equal(foreignBytes.FindAllString(before, -1), foreignBytes.FindAllString(after, -1)) {
		t.Fatalf("line ends or foreign bytes differ between\n%q and\n%q", before, after)
	}
	if again := run(after); again != after {
		t.Fatalf("a second run changes the port of %q:\n%s", before, cmp.Diff(after, again))
	}
}

func TestDamagedSource(t *testing.T) {
	debris := strings.Split("(|)|{|}|[|]|<|>|,|;|\"|'|\\\n|\r\n|\n#if A\n|\n#else\n|\n#endif\n|##|::|/*|\xe9|\n#define ", "|")
	random, path := rand.New(rand.NewPCG(1, 2)), testkit.Write(t, "test.hip", "")
	for _, text := range cases(t) {
		for range *mutations {
			damaged := text
			for range 4 {
				at := random.IntN(len(damaged))
				damaged = damaged[:at] + debris[random.IntN(len(debris))] + damaged[min(at+random.IntN(3), len(damaged)):]
			}
			checkInvariants(t, path, damaged)
		}
	}
}

func FuzzPlan(f *testing.F) {
	for _, text := range cases(f) {
		f.Add(text)
	}
	path := testkit.Write(f, "test.hip", "")
	f.Fuzz(func(t *testing.T, text string) { checkInvariants(t, path, text) })
}

func TestWindowsFilesPortAlike(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "// na\xefve" }
	for _, text := range cases(t) {
		want, _ := port(t, text, migrate.Options{Wrappers: true})
		if got, _ := port(t, windows(text), migrate.Options{Wrappers: true}); got != windows(want) {
			t.Errorf("(-want +got):\n%s", cmp.Diff(windows(want), got))
		}
	}
}
