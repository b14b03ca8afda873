package baseline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// place is the findings of one rule at one line or pair of lines or, without a line table, in one function.
type place struct {
	Entry
	findings []int
	accepted *Entry
}

// placesOf leaves out notes, which never fail a build, and a program's own failure, whose entry would accept any other.
// Its order does not depend on that of the findings.
func placesOf(findings []finding.Finding, sources source.Files) (places []*place) {
	type key struct {
		kind     finding.Kind
		lines    [2]finding.Location
		function string
	}
	known := map[key]*place{}
	for i, f := range findings {
		if f.Severity == finding.Note || f.Kind == finding.ProgramFailure {
			continue
		}
		k := key{kind: f.Kind}
		copy(k.lines[:], f.Lines())
		if f.Location.File == "" && len(f.Sites) > 0 {
			k.function = plainName(f.Sites[0].Function)
		}
		if known[k] == nil {
			known[k] = newPlace(f, sources)
			places = append(places, known[k])
		}
		known[k].add(i, f)
	}
	for _, p := range places {
		p.Functions, p.Targets = sortedSet(p.Functions), sortedSet(p.Targets)
	}
	slices.SortFunc(places, func(a, b *place) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), slices.Compare(a.Functions, b.Functions),
			cmp.Compare(a.other().File, b.other().File), cmp.Compare(a.other().Line, b.other().Line))
	})
	return places
}

func newPlace(f finding.Finding, sources source.Files) *place {
	lines := f.Lines()
	first := describeLine(lines[0], sources)
	p := &place{Entry: Entry{Kind: f.Kind, Severity: f.Severity, File: first.File, Line: first.Line, Text: first.Text, Functions: []string{}}}
	if len(lines) > 1 {
		p.With = new(describeLine(lines[1], sources))
	}
	return p
}

func describeLine(at finding.Location, sources source.Files) SourceLine {
	line := SourceLine{Line: at.Line}
	if at.File != "" {
		line.File = path.Base(strings.ReplaceAll(at.File, `\`, "/"))
	}
	text, _ := sources.Line(at)
	code, _, _ := strings.Cut(text, "//")
	line.Text = strings.TrimSpace(code)
	return line
}

func (p *place) add(index int, f finding.Finding) {
	p.findings, p.Targets = append(p.findings, index), append(p.Targets, f.Target)
	if f.Severity == finding.Error {
		p.Severity = finding.Error
	}
	previous := ""
	for _, s := range f.Sites {
		if s.Function != previous {
			p.Functions, previous = append(p.Functions, plainName(s.Function)), s.Function
		}
	}
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

var uniqueSuffix = regexp.MustCompile(` ?\[clone .*|\.\w+\.[0-9a-f]+$`)

// plainName drops the return type, template arguments and parameters of a demangled name.
func plainName(name string) string {
	var outside strings.Builder
	depth := 0
	for _, r := range uniqueSuffix.ReplaceAllString(name, "") {
		switch {
		case r == '<' || r == '(':
			depth++
		case r == '>' || r == ')':
			depth = max(depth-1, 0)
		case depth == 0:
			outside.WriteRune(r)
		}
	}
	words := strings.Fields(strings.ReplaceAll(outside.String(), " const", ""))
	if len(words) == 0 {
		return name
	}
	return strings.TrimPrefix(words[len(words)-1], "::")
}

// pair gives each entry to one place at most, so that a second copy of an accepted bug is still reported.
// The surest matches are made first. It returns the entries that are left.
func pair(places []*place, entries []Entry) (unused []Entry) {
	type key struct {
		kind finding.Kind
		file string
	}
	free := map[key][]*place{}
	for _, p := range places {
		free[key{p.Kind, p.File}] = append(free[key{p.Kind, p.File}], p)
	}
	unused = slices.Clone(entries)
	for _, same := range likenesses {
		unused = slices.DeleteFunc(unused, func(e Entry) bool {
			candidates := free[key{e.Kind, e.File}]
			i := slices.IndexFunc(candidates, func(p *place) bool { return p.accepted == nil && mayBeSamePair(&p.Entry, &e) && same(&p.Entry, &e) })
			if i >= 0 {
				candidates[i].accepted = &e
			}
			return i >= 0
		})
	}
	return unused
}

var likenesses = []func(a, b *Entry) bool{
	func(a, b *Entry) bool {
		return a.Line == b.Line && a.other().Line == b.other().Line && mayBeSameText(a, b) && shareFunction(a, b)
	},
	func(a, b *Entry) bool { return mayBeSameText(a, b) && shareFunction(a, b) }, // the line has moved
	func(a, b *Entry) bool { return a.Text != "" && isSameText(a, b) },           // its function has another name
}

func isSameText(a, b *Entry) bool {
	return squeezed(a.Text) == squeezed(b.Text)
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func (e *Entry) other() SourceLine { return *cmp.Or(e.With, &SourceLine{}) }

func mayBeSamePair(a, b *Entry) bool {
	x, y := a.other(), b.other()
	return x.File == y.File && (x.Text == "" || y.Text == "" || squeezed(x.Text) == squeezed(y.Text))
}

func mayBeSameText(a, b *Entry) bool { return a.Text == "" || b.Text == "" || isSameText(a, b) }

func shareFunction(found, accepted *Entry) bool {
	return len(found.Functions)+len(accepted.Functions) == 0 || slices.ContainsFunc(accepted.Functions, func(name string) bool {
		_, shared := slices.BinarySearch(found.Functions, name)
		return shared
	})
}
