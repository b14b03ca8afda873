package repair_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavecheck/wavecheck/include"
	"github.com/wavecheck/wavecheck/internal/check"
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/edit/repair"
	"github.com/wavecheck/wavecheck/internal/finding"
)

var (
	full    = flag.Bool("full", false, "weaken every example and every wavesync harness, and not only two examples")
	only    = flag.String("mutants", "", "take only the mutants for which \"MUTANT in FILE on TARGET\" matches this `pattern`")
	states  = flag.Int("states", 200_000, "the most states of one search in the campaign")
	targets = flag.String("targets", "gfx942,gfx1100", "the GPUs of the campaign")
)

// campaign weakens correct sources in a folder of its own, one mutant at a time.
type campaign struct {
	*testing.T
	*workshop
	only *regexp.Regexp

	mutants, failing, repaired, restored, lean, larger, noLarger int
	causes                                                       causeScore
}

func TestWeakenedSourcesAreRepaired(t *testing.T) {
	folder := t.TempDir()
	headers, harnesses := filepath.Join(folder, "lib"), filepath.Join(folder, "harness")
	must(t, os.CopyFS(headers, include.Files))
	must(t, os.CopyFS(harnesses, os.DirFS("../../../test/wavesync/harness")))
	c := &campaign{T: t, workshop: newWorkshop(t, headers, harnesses), only: regexp.MustCompile(*only)}

	for _, path := range glob(t, "../../../examples/*.hip") {
		if name := filepath.Base(path); *full || name == "last-block.hip" || name == "scope-drift.hip" {
			copied := filepath.Join(folder, name)
			must(t, os.WriteFile(copied, []byte(corrected(read(t, path))), 0o600))
			c.weaken(copied, []string{copied})
		}
	}
	if *full {
		users := glob(t, harnesses+"/*.hip")
		for _, path := range users {
			c.weaken(path, []string{path})
		}
		must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".h" && !regexp.MustCompile(`_(host|nvidia)\.h$`).MatchString(path) {
				c.weaken(path, users)
			}
			return err
		}))
	}
	t.Logf("%d mutants, of which %d fail; %d are repaired, %d with no more than was taken away, %d to the very text; "+
		"%d patches that differ from the original pass a larger launch, and %d have none that the original passes; %v",
		c.mutants, c.failing, c.repaired, c.lean, c.restored, c.larger, c.noLarger, c.causes)
	if c.failing == 0 || c.lean*100 < c.failing*90 || c.causes.named()*100 < c.failing*95 {
		t.Error("want 90% repaired with no more than was taken away, and 95% named")
	}
}

// weaken tries each mutant of a file, until it fails in one of the sources that use the file.
func (c *campaign) weaken(path string, users []string) {
	for _, m := range mutantsOf(path, read(c, path)) {
		originals := c.reachedBy(m, users)
		if len(originals) == 0 {
			continue
		}
		c.mutants++
		must(c, patch.Write([]patch.Change{m.Change}))
		if !slices.ContainsFunc(originals, func(o *original) bool { return c.try(m, o) }) {
			c.Logf("does not build, or does not fail: %v", m)
		}
		must(c, os.WriteFile(path, []byte(m.Before), 0o600))
	}
}

// reachedBy lists the builds that a mutant may change, target by target, and the quickest first.
func (c *campaign) reachedBy(m mutant, users []string) (all []*original) {
	for target := range strings.SplitSeq(*targets, ",") {
		var reached []*original
		for _, user := range users {
			if !c.only.MatchString(m.in(user, target)) {
				continue
			}
			if o := c.original(user, target); m.function == "" || user == m.Path || o.functions[[2]string{m.Path, m.function}] {
				reached = append(reached, o)
			}
		}
		slices.SortStableFunc(reached, func(a, b *original) int { return len(a.object().File()) - len(b.object().File()) })
		all = append(all, reached...)
	}
	return all
}

// try reports whether a mutant fails, and if so counts what fix and check make of it.
func (c *campaign) try(m mutant, o *original) bool {
	if m.function == "" && c.frontEndIgnores(o) {
		return false
	}
	job, before := c.firstFailing(o)
	if before == nil {
		return false
	}
	c.failing++
	title, f := m.in(o.path, o.targets[0]), job.Results[0].Findings[0]
	score := c.causes
	isNamed := c.causes.add(f, m, job.Specs[0].Kernel(), before.Kernel().Object)
	c.Logf("fails: %s (line printed: %t; lucky guesses: %d)", title, c.causes.lines > score.lines, c.causes.lucky-score.lucky)
	if !isNamed {
		c.Logf("NOT NAMED: %s: %s\n%s\n%s", title, f.Message, f.Cause, f.Fix)
	}
	// The original text is right everywhere. Any other patch must hold for every launch and target.
	outcome, all := fix(c, job), []*launch.Spec(nil)
	if outcome.Patch != nil && !restores(outcome, m) {
		job, all = c.wholeFile(m, o)
		outcome = fix(c, job)
	}
	switch {
	case outcome.Patch == nil:
		c.Logf("NOT REPAIRED: %s: %s\n%s\n%s\n%v", title, f.Message, f.Cause, f.Fix, outcome.Attempts)
		return true
	case restores(outcome, m):
		c.repaired, c.restored, c.lean = c.repaired+1, c.restored+1, c.lean+1
		c.Logf("restored in %d trials: %s", outcome.Trials, title)
		return true
	// In another header, an edit would reach code that this file does not have.
	case len(outcome.Patch.Edits) == 1 && slices.Contains([]string{m.Path, o.path}, outcome.Changes[0].Path) && !costsMore(outcome.Specs, all):
		c.lean++
		c.Logf("repaired in %d trials: %s: %v", outcome.Trials, title, outcome.Patch.Edits)
	default:
		c.Logf("REPAIRED WITH MORE: %s\n%s\n%s\n%s", title, f.Cause, f.Fix, outcome.Patch.Diff)
	}
	c.repaired++
	if slices.ContainsFunc(outcome.Results, func(r finding.Result) bool { return r.Verdict != finding.Verified }) {
		c.Errorf("%s: the patch is not verified", title)
	}
	c.tryLarger(m, o, outcome, before)
	return true
}

func restores(o repair.Outcome, m mutant) bool {
	return len(o.Changes) == 1 && o.Changes[0].Path == m.Path && slices.Equal(strings.Fields(o.Changes[0].After), strings.Fields(m.Before))
}

// tryLarger samples the launch that failed with four times the workgroups or else the threads, if the original is right for that many.
func (c *campaign) tryLarger(m mutant, o *original, outcome repair.Outcome, before *launch.Spec) {
	fourTimes := func(size string) string {
		n, _ := strconv.Atoi(regexp.MustCompile(size + `=(\d+)\b`).FindStringSubmatch(before.String() + " " + size + "=1")[1])
		return fmt.Sprint(4 * n)
	}
	passes := func(flags launch.Flags) bool {
		larger := o.subject
		larger.launch, larger.options = flags, check.Options{SampleOnly: true, Samples: 50}
		return firstFailure(larger.check(c).Results) < 0
	}
	sizes := []launch.Flags{{Kernel: before.Name(), Grid: fourTimes("grid")}, {Kernel: before.Name(), Block: fourTimes("block")}}
	must(c, os.WriteFile(m.Path, []byte(m.Before), 0o600))
	i := slices.IndexFunc(sizes, passes)
	must(c, os.WriteFile(m.Path, []byte(m.After), 0o600))
	if i < 0 {
		c.noLarger++
		return
	}
	must(c, patch.Write(outcome.Changes))
	if c.larger++; !passes(sizes[i]) {
		c.Errorf("%v: the patch fails a larger launch:\n%s", m, outcome.Patch.Diff)
	}
	for _, change := range outcome.Changes {
		must(c, os.WriteFile(change.Path, []byte(change.Before), 0o600))
	}
}
