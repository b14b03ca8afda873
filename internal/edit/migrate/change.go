package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
)

// Change is the new text of one file. It has as many lines as the old.
type Change struct {
	Path, Before, After string
	callLines           []int // of the ported calls outside macros
}

// Patch returns the changes as a unified diff, for git apply or patch -p1 in the current folder.
// Lines correspond one to one, so no search is needed; go-udiff would take time quadratic in the file's size.
func (m *Migration) Patch() string {
	var patch strings.Builder
	for _, c := range m.Changes {
		fmt.Fprintf(&patch, "--- %s\n+++ %s\n", patchLabel("a", c.Path), patchLabel("b", c.Path))
		before, after := slices.Collect(strings.Lines(c.Before)), slices.Collect(strings.Lines(c.After))
		for _, h := range hunks(before, after) {
			fmt.Fprintf(&patch, "@@ -%d,%d +%[1]d,%[2]d @@\n", h.start+1, h.end-h.start)
			writeHunk(&patch, before[h.start:h.end], after[h.start:h.end])
		}
	}
	return patch.String()
}

func patchLabel(side, path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	label := side + "/" + strings.TrimPrefix(path, "/")
	switch {
	case strings.ContainsAny(label, "\t\n\r\"\\"):
		return strconv.Quote(label)
	case strings.Contains(label, " "):
		return label + "\t" // which tells patch where the name ends
	}
	return label
}

type hunk struct{ start, end int }

func hunks(before, after []string) (all []hunk) {
	const context = 3
	for i := range before {
		if before[i] == after[i] {
			continue
		}
		if len(all) == 0 || all[len(all)-1].end < i-context {
			all = append(all, hunk{start: max(i-context, 0)})
		}
		all[len(all)-1].end = min(i+1+context, len(before))
	}
	return all
}

func writeHunk(patch *strings.Builder, before, after []string) {
	write := func(mark string, lines []string) {
		for _, line := range lines {
			if patch.WriteString(mark + line); !strings.HasSuffix(line, "\n") {
				patch.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for start, end := 0, 0; start < len(before); start = end {
		same := before[start] == after[start]
		for end < len(before) && same == (before[end] == after[end]) {
			end++
		}
		if same {
			write(" ", before[start:end])
		} else {
			write("-", before[start:end])
			write("+", after[start:end])
		}
	}
}

// Write replaces the files. All are staged before any is replaced, because a renumbered name and its calls belong together.
func (m *Migration) Write() error {
	var staged []*renameio.PendingFile
	defer func() {
		for _, file := range staged {
			_ = file.Cleanup() // it only removes what a failure has left
		}
	}()
	for _, c := range m.Changes {
		file, err := c.stage()
		if file != nil {
			staged = append(staged, file)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s, so nothing was written: %w", c.Path, err)
		}
	}
	for i, file := range staged {
		if err := file.CloseAtomicallyReplace(); err != nil {
			return fmt.Errorf("cannot replace %s, although the %d files before it were: %w", m.Changes[i].Path, i, err)
		}
	}
	return nil
}

func (c Change) stage() (*renameio.PendingFile, error) {
	current, err := os.ReadFile(c.Path)
	if err != nil {
		return nil, err
	}
	if string(current) != c.Before {
		return nil, errors.New("it has changed since it was read")
	}
	info, err := os.Stat(c.Path)
	if err != nil {
		return nil, err
	}
	file, err := renameio.NewPendingFile(c.Path, renameio.WithTempDir(filepath.Dir(c.Path)))
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(c.After)
	return file, errors.Join(err, file.Chmod(info.Mode()&^fs.ModeType))
}
