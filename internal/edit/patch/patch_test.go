package patch_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavecheck/wavecheck/internal/edit/patch"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t rapid.TB, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func TestGitAppliesTheDiff(t *testing.T) {
	t.Chdir(t.TempDir())
	line := rapid.SampledFrom([]string{"a\n", "b\n", "}\n", "\n", "c\r\n", "no end", strings.Repeat("run\n", 70), "1\n2\n3\n4\n5\n6\n7\n"})
	text := rapid.Map(rapid.SliceOf(line), func(lines []string) string { return strings.Join(lines, "") })
	rapid.Check(t, func(t *rapid.T) {
		c := patch.Change{Path: "a file.hip", Before: text.Draw(t, "before"), After: text.Draw(t, "after")}
		must(t, os.WriteFile(c.Path, []byte(c.Before), 0o600))
		apply := exec.Command("git", "apply", "--allow-empty", "--whitespace=nowarn")
		apply.Stdin = strings.NewReader(patch.Unified([]patch.Change{c}))
		if out, err := apply.CombinedOutput(); err != nil || read(t, c.Path) != c.After {
			t.Fatalf("%v: %s\n%s", err, out, patch.Unified([]patch.Change{c}))
		}
	})
}

func TestADiffShowsOnlyWhatChanged(t *testing.T) {
	c := patch.Apply("k.hip", "1\n2\n3\n4\n}\n5\n6\n7\n8\n9\n", []patch.Edit{{Start: 10, End: 11, Text: "five"}, {Start: 8, End: 8, Text: "sync\n"}})
	want := "--- a/k.hip\n+++ b/k.hip\n@@ -2,8 +2,9 @@\n 2\n 3\n 4\n+sync\n }\n-5\n+five\n 6\n 7\n 8\n"
	if got := patch.Unified([]patch.Change{c}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestWriteKeepsLinksModeAndOwner(t *testing.T) {
	t.Chdir(t.TempDir())
	// Only root can give a file away.
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
	}
	var changes []patch.Change
	for _, name := range []string{"alone", "linked", "pointed-at"} {
		must(t, os.WriteFile(name, []byte("the old text"), 0o600))
		must(t, os.Chown(name, owner, -1))
		must(t, os.Chmod(name, 0o664))
		changes = append(changes, patch.Change{Path: name, Before: "the old text", After: "new"})
	}
	must(t, os.Link("linked", "twin"))
	must(t, os.Symlink("pointed-at", "pointer"))
	changes[2].Path = "pointer"
	must(t, patch.Write(changes))
	entries, err := os.ReadDir(".")
	must(t, err)
	for _, entry := range entries {
		info, err := os.Stat(entry.Name())
		must(t, err)
		if uid := int(info.Sys().(*syscall.Stat_t).Uid); read(t, entry.Name()) != "new" || uid != owner || info.Mode() != 0o664 {
			t.Errorf("%s holds %q, with owner %d and mode %v", entry.Name(), read(t, entry.Name()), uid, info.Mode())
		}
	}
	if len(entries) != 5 {
		t.Errorf("a copy was left: %v", entries)
	}
}

func TestWriteChangesNothingIfAFileHasChanged(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a", []byte("old"), 0o600))
	must(t, os.WriteFile("b", []byte("edited meanwhile"), 0o600))
	err := patch.Write([]patch.Change{{Path: "a", Before: "old", After: "new"}, {Path: "b", Before: "old", After: "new"}})
	if entries, _ := os.ReadDir("."); err == nil || !strings.Contains(err.Error(), "changed since") || read(t, "a") != "old" || len(entries) != 2 {
		t.Errorf("got %v, with %q in a and the files %v", err, read(t, "a"), entries)
	}
}
