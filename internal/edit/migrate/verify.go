package migrate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/load/input"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
	"github.com/wavecheck/wavecheck/internal/static/syncdiff"
)

// Verification is the difference that a migration makes to machine code.
type Verification struct {
	syncdiff.Result                   // with a finding for each unit that no longer builds
	Unbuilt         []Unread          // changes that no build shows
	Skipped         []Unread          // targets of a unit that are unknown
	Unseen          []finding.Finding // notes on calls that left no machine code
	Units           int
}

// Passed reports whether all was compared, and nothing differs.
func (v *Verification) Passed() bool { return len(v.Findings)+len(v.Unmatched)+len(v.Unbuilt) == 0 }

type verifier struct {
	Verification
	options toolchain.Options
	targets []string
	remaps  []string        // flags that make clang read the new texts in place of the files
	reached map[string]bool // for each changed file, by resolved path
	lines   map[finding.Location]bool
}

// Verify builds each unit that reads a changed file, as it is and as it would be, and compares the two.
// It changes no file. Targets, if there are any, override the units' own.
func (m *Migration) Verify(ctx context.Context, units []Unit, options toolchain.Options, targets []string) (*Verification, error) {
	folder, err := os.MkdirTemp("", "wavecheck-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	// Without the flag, clang drops a device function that no kernel of the same unit calls.
	v := &verifier{options: withFlags(options, "-mllvm", "-amdgpu-internalize-symbols=false"), targets: targets,
		reached: map[string]bool{}, lines: map[finding.Location]bool{}}
	for i, c := range m.Changes {
		if err := v.stage(c, filepath.Join(folder, strconv.Itoa(i))); err != nil {
			return nil, err
		}
	}
	for _, unit := range units {
		if err := v.verify(ctx, unit); err != nil {
			return nil, err
		}
	}
	v.judgeCoverage(m)
	return &v.Verification, nil
}

// stage relies on clang remapping a file by its identity, whichever path or link an #include takes to it.
func (v *verifier) stage(c patch.Change, copyPath string) error {
	path := resolve(c.Path)
	if strings.Contains(path, ";") {
		return fmt.Errorf("cannot verify %s: clang cannot remap a path with a semicolon", path)
	}
	v.remaps, v.reached[path] = append(v.remaps, "-Xclang", "-remap-file", "-Xclang", path+";"+copyPath), false
	return os.WriteFile(copyPath, []byte(c.After), 0o600)
}

func (v *verifier) verify(ctx context.Context, unit Unit) error {
	options, targets := unit.options(v.options), v.targetsOf(unit)
	if affected, err := v.markReached(ctx, unit, options, targets); !affected || err != nil {
		return err
	}
	v.Units++
	olds, err := v.build(ctx, unit, options, targets)
	if err != nil {
		return fmt.Errorf("cannot verify, because before the migration %w", err)
	}
	for _, old := range olds {
		maps.Copy(v.lines, old.lines)
	}
	news, err := v.build(ctx, unit, withFlags(options, v.remaps...), targets)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		v.Findings = append(v.Findings, finding.Finding{Kind: BuildBroken, Severity: finding.Error, Input: unit.Path,
			Message: "it would no longer build", Cause: err.Error(), Sites: []finding.Site{}})
		return nil
	}
	result := syncdiff.Compare(profiles(olds), profiles(news))
	v.Findings, v.Unmatched, v.Compared = append(v.Findings, result.Findings...), append(v.Unmatched, result.Unmatched...), v.Compared+result.Compared
	return nil
}

func (v *verifier) targetsOf(unit Unit) (targets []string) {
	switch {
	case len(v.targets) > 0:
		return v.targets
	case len(unit.Targets) > 0:
		return v.knownTargets(unit)
	}
	for _, t := range target.Defaults() {
		targets = append(targets, t.Name)
	}
	return targets
}

func (v *verifier) knownTargets(unit Unit) (known []string) {
	for _, id := range unit.Targets {
		if _, err := target.Lookup(id); err == nil {
			known = append(known, id)
		} else {
			v.Skipped = append(v.Skipped, Unread{unit.Path, "its command's target " + strconv.Quote(id) + " is unknown, and was skipped; --target chooses others"})
		}
	}
	return known
}

// markReached asks the preprocessor which changed files a unit reads.
func (v *verifier) markReached(ctx context.Context, unit Unit, options toolchain.Options, targets []string) (affected bool, err error) {
	tools, err := toolchain.New(options)
	if err != nil {
		return false, err
	}
	defer tools.Close()
	for _, id := range targets {
		text, err := tools.Text(ctx, unit.Path, id)
		if err != nil {
			return false, fmt.Errorf("cannot verify, because before the migration %w", err)
		}
		for _, path := range filesEntered(string(text)) {
			path = resolve(within(unit.Folder, path))
			if _, changed := v.reached[path]; changed {
				v.reached[path], affected = true, true
			}
		}
	}
	return affected, nil
}

// filesEntered reads the line markers of preprocessed text.
func filesEntered(text string) (paths []string) {
	for line := range strings.Lines(text) {
		if marker, found := strings.CutPrefix(line, "# 1 "); found {
			quoted, _ := strconv.QuotedPrefix(marker)
			path, _ := strconv.Unquote(quoted)
			paths = append(paths, path)
		}
	}
	return paths
}

// built is a unit's code for one target.
type built struct {
	profile *syncdiff.Build
	lines   map[finding.Location]bool // those that have an instruction
}

func profiles(builds []built) (all []*syncdiff.Build) {
	for _, b := range builds {
		all = append(all, b.profile)
	}
	return all
}

func (v *verifier) build(ctx context.Context, unit Unit, options toolchain.Options, targets []string) ([]built, error) {
	loader, err := input.New(targets, options)
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	return input.Map(ctx, loader, []string{unit.Path}, func(o *codeobj.Object) (built, error) {
		return built{syncdiff.Read(o), linesWithCode(o, unit.Folder)}, nil
	})
}

func linesWithCode(o *codeobj.Object, folder string) map[finding.Location]bool {
	const shortestInstruction = 4
	lines, resolved := map[finding.Location]bool{}, map[string]string{}
	for _, f := range o.Functions {
		for offset := 0; offset < len(f.Code); offset += shortestInstruction {
			for _, frame := range o.Frames(f.Address + uint64(offset)) {
				if resolved[frame.File] == "" {
					resolved[frame.File] = resolve(within(folder, frame.File))
				}
				lines[finding.Location{File: resolved[frame.File], Line: frame.Line}] = true
			}
		}
	}
	return lines
}

// judgeCoverage says what the comparison did not see. A call in a macro has the line of the macro's use, so it is not counted.
func (v *verifier) judgeCoverage(m *Migration) {
	for _, c := range m.Changes {
		path := resolve(c.Path)
		if !v.reached[path] {
			v.Unbuilt = append(v.Unbuilt, Unread{c.Path, "no unit that was built reads it: name one that does, or give --compile-commands"})
			continue
		}
		unseen := slices.DeleteFunc(slices.Clone(m.callLines[c.Path]), func(line int) bool { return v.lines[finding.Location{File: path, Line: line}] })
		if len(unseen) > 0 {
			v.Unseen = append(v.Unseen, finding.Finding{Kind: NotCompared, Severity: finding.Note, Location: finding.Location{File: c.Path, Line: unseen[0]},
				Message: fmt.Sprintf("%d of this file's %d ported calls left no machine code to compare, this one first", len(unseen), len(m.callLines[c.Path])),
				Cause:   "they are under an #if that is off, in a function that is never used, or optimised away", Sites: []finding.Site{}})
		}
	}
	if v.Units > 0 && v.Compared == 0 && v.Passed() {
		v.Unbuilt = append(v.Unbuilt, Unread{m.Changes[0].Path, "the builds hold no GPU code: name a unit that uses it"})
	}
}
