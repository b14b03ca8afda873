package repair

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/patch"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// file is a source file as the user has it.
type file struct {
	path     string // as the compiler names it
	text     string
	editable bool
}

// edit is made to a file's text in some draft.
type edit struct {
	file *file
	patch.Edit
	serves finding.Action // MakeRelease or MakeAcquire, if it is for that alone
}

// change is the answer to one failure. It is kept or dropped as a whole.
type change struct {
	remedies []finding.Remedy
	answers  *unit // the launch that failed without it
}

// piece is an edit of the user's own text, and the change that it belongs to.
type piece struct {
	edit
	change *change
}

// draft is a patch in the making. Its pieces do not overlap, and those of one file are in order.
type draft []piece

func (d draft) text(f *file) string {
	var edits []patch.Edit
	for _, p := range d {
		if p.file == f {
			edits = append(edits, p.Edit)
		}
	}
	return patch.Apply(f.path, f.text, edits).After
}

func (d draft) patch() (changes []patch.Change) {
	for _, p := range d {
		if !slices.ContainsFunc(changes, func(c patch.Change) bool { return c.Path == p.file.path }) {
			changes = append(changes, patch.Change{Path: p.file.path, Before: p.file.text, After: d.text(p.file)})
		}
	}
	slices.SortFunc(changes, func(a, b patch.Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

func (d draft) changes() (all []*change) {
	for _, p := range d {
		if !slices.Contains(all, p.change) {
			all = append(all, p.change)
		}
	}
	return all
}

func (d draft) without(c *change) draft {
	return slices.DeleteFunc(slices.Clone(d), func(p piece) bool { return p.change == c })
}

// withoutHalf drops the release or the acquire of a change that has both.
func (d draft) withoutHalf(c *change, half, other finding.Action) (rest draft, ok bool) {
	smaller := &change{answers: c.answers}
	for _, r := range c.remedies {
		if r.Action == finding.MakeAcquireRelease {
			r.Action = other
		}
		if r.Action != half {
			smaller.remedies = append(smaller.remedies, r)
		}
	}
	for _, p := range d {
		switch {
		case p.change != c:
			rest = append(rest, p)
		case p.serves == "":
			return nil, false
		case p.serves == other:
			rest = append(rest, piece{p.edit, smaller})
		}
	}
	return rest, len(rest) < len(d) && slices.Contains(rest.changes(), smaller)
}

// origin returns where a byte of the draft's text lies in the user's. One that a piece has written lies at its start.
func (d draft) origin(f *file, offset int) (original int, written bool) {
	for _, p := range d {
		switch {
		case p.file != f || offset < p.Start:
		case offset < p.Start+len(p.Text):
			return p.Start, true
		default:
			offset -= p.growth()
		}
	}
	return offset, false
}

func (e edit) growth() int { return len(e.Text) - (e.End - e.Start) }

func (e edit) overlaps(other edit) bool {
	return e.file == other.file && e.Start < other.End && other.Start < e.End
}

// with adds edits of the draft's own text. A change whose text they touch becomes a part of the new one.
func (d draft) with(edits []edit, c change) draft {
	// From the end backwards, so that no edit moves another.
	edits = slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	d = slices.Clone(d)
	for _, e := range slices.Backward(edits) {
		d = d.add(e, &c)
	}
	return d
}

func (d draft) add(e edit, c *change) (next draft) {
	text, whole := d.text(e.file), e // whole grows to hold the pieces that e touches
	var later draft
	shift, shiftBefore, swallowed := 0, 0, 0
	for _, p := range d {
		if p.file != e.file {
			next = append(next, p)
			continue
		}
		placed := edit{file: p.file, Edit: patch.Edit{Start: p.Start + shift, End: p.Start + shift + len(p.Text)}}
		switch shift += p.growth(); {
		case placed.overlaps(e):
			whole.Start, whole.End, swallowed = min(whole.Start, placed.Start), max(whole.End, placed.End), swallowed+p.growth()
			if whole.serves = ""; p.change != c {
				return d.merging(p.change, c).add(e, c)
			}
		case placed.Start < e.Start || placed.End == e.Start && e.End > e.Start:
			next, shiftBefore = append(next, p), shift
		default:
			later = append(later, p)
		}
	}
	whole.Text = text[whole.Start:e.Start] + e.Text + text[e.End:whole.End]
	whole.Start, whole.End = whole.Start-shiftBefore, whole.End-shiftBefore-swallowed
	return append(append(next, piece{whole, c}), later...)
}

func (d draft) merging(old, into *change) draft {
	into.remedies = slices.Concat(old.remedies, into.remedies)
	for i := range d {
		if d[i].change == old {
			d[i].change = into
		}
	}
	return d
}

// String quotes the code that the draft puts in, and where.
func (d draft) String() string {
	var parts []string
	for _, e := range patch.Edits(d.patch()) {
		code := "`" + strings.Join(strings.Fields(e.Text), " ") + "`"
		if e.Text == "" {
			code = "nothing"
		}
		parts = append(parts, fmt.Sprintf("%s at %s:%d", code, filepath.Base(e.File), e.Line))
	}
	return strings.Join(parts, " and ")
}

// asWritten gives a location of the draft the line that the user's file has. It goes by the end of the line, since
// new lines are put in at the start of old ones.
func (d draft) asWritten(at finding.Location) finding.Location {
	i := slices.IndexFunc(d, func(p piece) bool { return filepath.Clean(p.file.path) == filepath.Clean(at.File) })
	if i < 0 || at.Line < 1 {
		return at
	}
	f := d[i].file
	lines := slices.Collect(strings.Lines(d.text(f)))
	end := len(strings.TrimRight(strings.Join(lines[:min(at.Line, len(lines))], ""), "\r\n"))
	origin, _ := d.origin(f, max(end-1, 0))
	at.Line = 1 + strings.Count(f.text[:origin], "\n")
	return at
}

func (d draft) remediesAsWritten(remedies ...finding.Remedy) []finding.Remedy {
	remedies = slices.Clone(remedies)
	for i := range remedies {
		for _, p := range []*finding.Place{&remedies[i].At, &remedies[i].Other} {
			if p.Location = d.asWritten(p.Location); len(d) > 0 {
				p.Address = 0 // which is of other code
			}
		}
	}
	return remedies
}
