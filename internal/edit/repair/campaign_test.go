package repair_test

import (
	"bytes"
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
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

var (
	full      = flag.Bool("full", false, "weaken every example and every wavesync harness, and not only two examples")
	only      = flag.String("mutants", "", "take only the mutants that match this `pattern`")
	harnesses = flag.String("harnesses", "", "take only the harnesses that match this `pattern`")
	states    = flag.Int("states", 200_000, "the most states of one search in the campaign")
	targets   = flag.String("targets", "gfx942,gfx1100", "the GPUs of the campaign")
)

// campaign weakens correct sources in a folder of its own, one mutant at a time.
type campaign struct {
	*testing.T
	tools     *toolchain.Toolchain
	originals map[string]*original // by path

	mutants, failing, repaired, restored, lean, named, larger, noLarger int
}

// original is a subject as it is right, which other tests show.
type original struct {
	subject
	launches  [][]*launch.Spec // for each target
	functions map[string]bool  // that its code is made of
}

func TestWeakenedSourcesAreRepaired(t *testing.T) {
	folder := t.TempDir()
	headers := filepath.Join(folder, "lib")
	must(t, os.CopyFS(headers, include.Files))
	must(t, os.CopyFS(filepath.Join(folder, "harness"), os.DirFS("../../../test/wavesync/harness")))
	c := &campaign{T: t, originals: map[string]*original{}}
	var err error
	c.tools, err = toolchain.New(toolchain.Options{Headers: toolchain.Builtin, Includes: []string{headers}})
	must(t, err)
	defer c.tools.Close()

	for _, path := range glob(t, "../../../examples/*.hip") {
		if name := filepath.Base(path); *full || name == "last-block.hip" || name == "scope-drift.hip" {
			copied := filepath.Join(folder, name)
			must(t, os.WriteFile(copied, []byte(corrected(read(t, path))), 0o600))
			c.weaken(copied, []string{copied}, nil)
		}
	}
	if *full {
		users, editable := glob(t, folder+"/harness/*.hip"), []string{headers, folder + "/harness"}
		users = slices.DeleteFunc(users, func(path string) bool { return !regexp.MustCompile(*harnesses).MatchString(filepath.Base(path)) })
		// A mutant counts with the first harness that it fails, so those with the least code come first.
		size := func(path string) int { return len(c.original(path, editable).launches[0][0].Kernel().Object.File()) }
		slices.SortStableFunc(users, func(a, b string) int { return size(a) - size(b) })
		for _, path := range users {
			c.weaken(path, []string{path}, editable)
		}
		must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) == ".h" && !regexp.MustCompile(`_(host|nvidia)\.h$`).MatchString(path) {
				c.weaken(path, users, editable)
			}
			return err
		}))
	}
	t.Logf("%d mutants, of which %d fail; %d are repaired, %d with no more than was taken away, %d to the very text; the cause names the place in %d; "+
		"%d patches that differ from the original pass a larger launch, and %d have none that the original passes",
		c.mutants, c.failing, c.repaired, c.lean, c.restored, c.named, c.larger, c.noLarger)
	if c.failing == 0 || c.lean*100 < c.failing*90 || c.named*100 < c.failing*95 {
		t.Error("want 90% repaired with no more than was taken away, and 95% named")
	}
}

func (c *campaign) weaken(path string, users, folders []string) {
	for _, m := range mutantsOf(path, read(c, path)) {
		if !regexp.MustCompile(*only).MatchString(m.String()) {
			continue
		}
		var reached []*original
		for _, user := range users {
			if o := c.original(user, folders); m.function == "" || user == path || o.functions[m.function] {
				reached = append(reached, o)
			}
		}
		if len(reached) > 0 {
			c.mutants++
			must(c, patch.Write([]patch.Change{m.Change}))
			if !slices.ContainsFunc(reached, func(o *original) bool { return c.try(m, o) }) {
				c.Logf("survives: %v", m)
			}
			must(c, os.WriteFile(path, []byte(m.Before), 0o600))
		}
	}
}

func (c *campaign) original(path string, folders []string) *original {
	if c.originals[path] == nil {
		o := &original{subject: subject{path: path, includes: folders, targets: strings.Split(*targets, ","), options: check.Options{States: *states}}, functions: map[string]bool{}}
		for _, target := range o.targets {
			o.launches = append(o.launches, o.specs(c, target))
		}
		for _, specs := range o.launches {
			spec := specs[0]
			for _, in := range instructions(spec.Kernel().Object) {
				for _, frame := range spec.Kernel().Object.Frames(in.Addr) {
					name, _, _ := strings.Cut(frame.Function, "<")
					o.functions[name] = true
				}
			}
		}
		c.originals[path] = o
	}
	return c.originals[path]
}

// rebuilt returns the original's launches in the files as they are now, or none if those do not build.
func (c *campaign) rebuilt(o *original, specs []*launch.Spec) (now []*launch.Spec) {
	objects := map[string]*codeobj.Object{}
	for _, spec := range specs {
		var err error
		target := spec.Kernel().Object.TargetID
		if objects[target] == nil {
			if objects[target], err = c.tools.Object(c.Context(), o.path, target); err != nil {
				return nil
			}
		}
		spec, err = spec.In(objects[target])
		must(c, err)
		now = append(now, spec)
	}
	return now
}

// firstFailing returns the job of the first launch that a mutant breaks, on every target, and that launch as it was.
func (c *campaign) firstFailing(o *original) (job repair.Job, before []*launch.Spec) {
	var now [][]*launch.Spec
	for _, specs := range o.launches {
		if now = append(now, c.rebuilt(o, specs)); now[len(now)-1] == nil {
			return job, nil
		}
	}
	for i := range o.launches[0] {
		job, before = o.job(), nil
		changed := false
		for target := range now {
			job.Specs, before = append(job.Specs, now[target][i]), append(before, o.launches[target][i])
			changed = changed || !bytes.Equal(now[target][i].Kernel().Code, o.launches[target][i].Kernel().Code)
		}
		if changed && firstFailure(run(c, &job).Results) >= 0 {
			return job, before
		}
	}
	return job, nil
}

// try reports whether a mutant fails, and if so counts what fix and check make of it.
func (c *campaign) try(m mutant, o *original) bool {
	job, before := c.firstFailing(o)
	if before == nil {
		return false
	}
	failed := firstFailure(job.Results)
	c.failing++
	f := job.Results[failed].Findings[0]
	title := fmt.Sprintf("%v, in %s on %s", m, job.Results[failed].Kernel, f.Target)
	if namesWeakening(f, m, job.Specs[failed].Kernel().Object, before[failed].Kernel().Object) {
		c.named++
	} else {
		c.Logf("NOT NAMED: %s: %s\n%s\n%s", title, f.Message, f.Cause, f.Fix)
	}
	outcome := fix(c, job)
	if outcome.Patch == nil {
		c.Logf("NOT REPAIRED: %s: %s\n%s\n%s\n%v", title, f.Message, f.Cause, f.Fix, outcome.Attempts)
		return true
	}
	c.repaired++
	switch {
	case len(outcome.Changes) == 1 && outcome.Changes[0].Path == m.Path && slices.Equal(strings.Fields(outcome.Changes[0].After), strings.Fields(m.Before)):
		c.restored, c.lean = c.restored+1, c.lean+1
		c.Logf("restored in %d trials: %s", outcome.Trials, title)
		return true
	case len(outcome.Patch.Edits) == 1 && !costsMore(outcome.Specs, before):
		c.lean++
		c.Logf("repaired in %d trials: %s: %v", outcome.Trials, title, outcome.Patch.Edits)
	default:
		c.Logf("REPAIRED WITH MORE: %s\n%s\n%s\n%s", title, f.Cause, f.Fix, outcome.Patch.Diff)
	}
	c.tryLarger(m, o, outcome, job.Specs[failed])
	return true
}

var gridSize = regexp.MustCompile(`grid=(\d+)\b`)

// tryLarger samples the launch that failed with four times the workgroups, if the original is right for that many.
func (c *campaign) tryLarger(m mutant, o *original, outcome repair.Outcome, failed *launch.Spec) {
	size, _ := strconv.Atoi(gridSize.FindStringSubmatch(failed.String() + " grid=1")[1])
	larger := o.subject
	larger.targets, larger.options = []string{failed.Kernel().Object.TargetID}, check.Options{SampleOnly: true, Samples: 50}
	larger.launch = launch.Flags{Kernel: failed.Name(), Grid: fmt.Sprint(4 * size)}
	must(c, patch.Write(outcome.Changes))
	patched := larger.check(c)
	for _, change := range outcome.Changes {
		must(c, os.WriteFile(change.Path, []byte(change.Before), 0o600))
	}
	if firstFailure(patched.Results) < 0 {
		c.larger++
		return
	}
	must(c, os.WriteFile(m.Path, []byte(m.Before), 0o600))
	if firstFailure(larger.check(c).Results) < 0 {
		c.Errorf("%v: the patch fails a larger launch:\n%s", m, outcome.Patch.Diff)
	}
	c.noLarger++
}

// namedAccesses returns those that a finding prints, and whether any lies before or after the weakened line.
func namedAccesses(f finding.Finding, m mutant) (named []uint64, before, after bool) {
	for _, r := range f.Remedies {
		for _, p := range []finding.Place{r.At, r.Other} {
			if p.Address != 0 && regexp.MustCompile(regexp.QuoteMeta(filepath.Base(p.File))+`:`+fmt.Sprint(p.Line)+`\b`).MatchString(f.Message+"\n"+f.Cause) {
				named = append(named, p.Address)
				if p.File == m.Path { // the line that is printed, which an instruction with none takes from its neighbour
					before, after = before || p.Line < m.line, after || p.Line > m.line
				}
			}
		}
	}
	return named, before, after
}

// namesWeakening reports whether a finding names an access that the weakened line leads to or has changed, or else the
// partners of a deleted statement: the operation on the next line, or two on either side.
func namesWeakening(f finding.Finding, m mutant, weakened, original *codeobj.Object) bool {
	named, before, after := namedAccesses(f, m)
	for _, address := range named {
		for _, frame := range framesAt(weakened, address) {
			if name, _, _ := strings.Cut(frame.Function, "<"); frame.File == m.Path && name == m.function {
				isNext := frame.Line == m.line-1 || frame.Line == m.line+1
				before, after = before || isNext || frame.Line < m.line, after || isNext || frame.Line > m.line
			}
			if isDeleted := m.new == "" || m.new == "{}"; frame.File == m.Path && frame.Line == m.line || isDeleted && before && after {
				return true
			}
		}
		for _, other := range named {
			if now := ordering(weakened, address, other); !slices.Contains(orderings(original, weakened, address, other), now) {
				return true
			}
		}
	}
	return false
}
