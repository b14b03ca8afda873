package patch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const (
	contextLines = 3
	// After a difference, the next common line is sought among this many. A full search is quadratic in the file's size.
	lookAhead = 64
)

// Unified returns the changes as a unified diff, for git apply or patch -p1 in the current folder.
func Unified(changes []Change) string {
	var out strings.Builder
	for _, c := range changes {
		if c.Before == c.After {
			continue
		}
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", label("a", c.Path), label("b", c.Path))
		before, after := slices.Collect(strings.Lines(c.Before)), slices.Collect(strings.Lines(c.After))
		for rest := differences(before, after); len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].before.start-rest[n-1].before.end <= 2*contextLines {
				n++
			}
			writeHunk(&out, before, after, rest[:n])
			rest = rest[n:]
		}
	}
	return out.String()
}

// Edits returns the changes as replacements of whole lines.
func Edits(changes []Change) (edits []finding.Edit) {
	for _, c := range changes {
		before, after := slices.Collect(strings.Lines(c.Before)), slices.Collect(strings.Lines(c.After))
		for _, d := range differences(before, after) {
			edits = append(edits, finding.Edit{
				Location: finding.Location{File: c.Path, Line: d.before.start + 1},
				Removed:  d.before.end - d.before.start, Text: strings.Join(after[d.after.start:d.after.end], ""),
			})
		}
	}
	return edits
}

func label(side, path string) string {
	if here, err := os.Getwd(); err == nil {
		if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	name := side + "/" + strings.TrimPrefix(path, "/")
	switch {
	case strings.ContainsAny(name, "\t\n\r\"\\"):
		return strconv.Quote(name)
	case strings.Contains(name, " "):
		return name + "\t" // which tells patch where the name ends
	}
	return name
}

type lineRange struct{ start, end int }

// String gives the range as a hunk's header has it. An empty one is named by the line before it.
func (r lineRange) String() string {
	return fmt.Sprintf("%d,%d", min(r.start+1, r.end), r.end-r.start)
}

// difference is some lines, and those that replace them.
type difference struct{ before, after lineRange }

func differences(before, after []string) (all []difference) {
	for i, j := 0, 0; i < len(before) || j < len(after); {
		if i < len(before) && j < len(after) && before[i] == after[j] {
			i, j = i+1, j+1
			continue
		}
		if len(all) == 0 || all[len(all)-1].before.end != i {
			all = append(all, difference{lineRange{start: i}, lineRange{start: j}})
		}
		removed, added := nextCommonLine(before[i:], after[j:])
		i, j = i+removed, j+added
		all[len(all)-1].before.end, all[len(all)-1].after.end = i, j
	}
	return all
}

// nextCommonLine returns the fewest lines to skip on each side until two agree. The texts' ends agree too.
func nextCommonLine(before, after []string) (removed, added int) {
	for skipped := 1; skipped <= lookAhead; skipped++ {
		for removed = max(0, skipped-len(after)); removed <= min(skipped, len(before)); removed++ {
			added = skipped - removed
			if slices.Equal(before[removed:min(removed+1, len(before))], after[added:min(added+1, len(after))]) {
				return removed, added
			}
		}
	}
	return min(lookAhead/2, len(before)), min(lookAhead/2, len(after))
}

func writeHunk(out *strings.Builder, before, after []string, hunk []difference) {
	write := func(mark string, lines []string) {
		for _, line := range lines {
			if out.WriteString(mark + line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	first, last := hunk[0], hunk[len(hunk)-1]
	leading, trailing := min(contextLines, first.before.start), min(contextLines, len(before)-last.before.end)
	fmt.Fprintf(out, "@@ -%v +%v @@\n", lineRange{first.before.start - leading, last.before.end + trailing},
		lineRange{first.after.start - leading, last.after.end + trailing})
	shown := first.before.start - leading
	for _, d := range hunk {
		write(" ", before[shown:d.before.start])
		write("-", before[d.before.start:d.before.end])
		write("+", after[d.after.start:d.after.end])
		shown = d.before.end
	}
	write(" ", before[shown:shown+trailing])
}
