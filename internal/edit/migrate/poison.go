package migrate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/include"
	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
)

const poisonHeader = "wavesync/poison.h"

// Poison is a header that should make each old builtin a compile error.
type Poison struct {
	Path    string
	text    string
	builtIn bool
}

// FindPoisons returns the header that was named. Without one, it returns each copy of wavesync/poison.h
// in the tree and in the folders, and failing those the copy that is built in.
func FindPoisons(named string, tree *Tree, folders []string) (poisons []Poison, err error) {
	if named != "" {
		text, err := os.ReadFile(named)
		return []Poison{{Path: named, text: string(text)}}, err
	}
	copies := slices.Clone(tree.Files)
	for _, folder := range folders {
		if f := tree.header(filepath.Join(folder, poisonHeader)); f != nil && !slices.Contains(copies, f) {
			copies = append(copies, f)
		}
	}
	for _, f := range copies {
		if filepath.Base(f.Path) == filepath.Base(poisonHeader) && strings.HasSuffix(resolve(f.Path), "/"+poisonHeader) {
			poisons = append(poisons, Poison{Path: f.Path, text: f.Text})
		}
	}
	if len(poisons) > 0 {
		return poisons, nil
	}
	text, err := fs.ReadFile(include.Files, poisonHeader)
	return []Poison{{"the built-in " + poisonHeader, string(text), true}}, err
}

// Builtins is the number of builtins that a probe tries.
func Builtins() int { return len(builtins) }

func (p Poison) failure(kind finding.Kind, message, cause string, remedies ...finding.Remedy) finding.Finding {
	f := finding.Finding{Kind: kind, Severity: finding.Error, Input: p.Path, Message: message, Cause: cause, Sites: []finding.Site{}}
	f.Advise(remedies...)
	return f
}

// Read checks, with no compiler, that a poison pragma names each builtin.
func (p Poison) Read() (failures []finding.Finding) {
	poisoned := cxx.NewFile(p.Path, p.text).Poisoned()
	missing := slices.DeleteFunc(slices.Clone(builtinNames), func(name string) bool { return slices.Contains(poisoned, name) })
	if names := strings.Join(missing, " "); names != "" {
		failures = append(failures, p.failure(PoisonUnarmed, "no poison pragma names "+names, "", finding.Remedy{Action: finding.AddPoison, Subject: names}))
	}
	return failures
}

// Unproved is the finding for a probe that has no compiler.
func (p Poison) Unproved(cause error, allowed bool) finding.Finding {
	f := p.failure(PoisonUnproved, "the poison was not tried on a compiler", cause.Error(), finding.Remedy{Action: finding.InstallCompiler})
	if allowed {
		f.Severity = finding.Note
		f.Advise()
	}
	return f
}
