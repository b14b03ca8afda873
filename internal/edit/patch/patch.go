// Package patch holds changes to the user's source files, prints them as a unified diff, and writes them safely.
package patch

import (
	"slices"
	"strings"
)

// Change is the new text of one file.
type Change struct{ Path, Before, After string }

// Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Apply makes edits that do not overlap. Insertions at one place keep their order.
func Apply(path, before string, edits []Edit) Change {
	var after strings.Builder
	kept := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), comparePlaces) {
		after.WriteString(before[kept:e.Start])
		after.WriteString(e.Text)
		kept = e.End
	}
	after.WriteString(before[kept:])
	return Change{path, before, after.String()}
}

func comparePlaces(a, b Edit) int {
	if a.Start != b.Start {
		return a.Start - b.Start
	}
	return a.End - b.End
}
