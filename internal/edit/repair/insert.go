package repair

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// point is a place for new statements: beside one that is there, and under the same conditions.
type point struct {
	*cxx.Statement
	after bool
}

func (p point) insert(s *source, lines ...string) []way {
	if p.after {
		return s.surround(p.Statement, nil, lines)
	}
	return s.surround(p.Statement, lines, nil)
}

func canHaveNeighbours(s *cxx.Statement) bool {
	return s.Kind != cxx.Label && s.Parent.Kind != cxx.MacroBody && (s.Kind != cxx.Block || s.Parent.Kind == cxx.Block)
}

// pointsBefore lists the points that control passes on its way to a site, nearest first.
func pointsBefore(at site) (points []point) {
	for s := range at.statement.Outwards() {
		if canHaveNeighbours(s) {
			points = append(points, point{s, false})
		}
	}
	return points
}

// pointsAfter lists the points that control reaches from a site, nearest first.
func pointsAfter(at site) (points []point) {
	if s := at.statement; s.Kind == cxx.If || s.Kind == cxx.Loop && !s.First().Is("do") {
		for _, branch := range s.Children {
			if branch.Kind != cxx.Block {
				points = append(points, point{branch, false})
			} else if len(branch.Children) > 0 {
				points = append(points, point{branch.Children[0], false})
			}
		}
	}
	for s := range at.statement.Outwards() {
		if canHaveNeighbours(s) && !isJump(s) {
			points = append(points, point{s, true})
		}
	}
	return points
}

func isJump(s *cxx.Statement) bool { return s.First().Is("return", "break", "continue", "goto") }

// loops counts those around a point.
func (p point) loops() (count int) {
	for s := range p.Parent.Outwards() {
		if s.Kind == cxx.Loop {
			count++
		}
	}
	return count
}

// surround puts lines before and after a statement, and braces around them all where it has none.
func (s *source) surround(st *cxx.Statement, before, after []string) []way {
	l := layoutOf(st)
	needsBraces := st.Parent.Kind != cxx.Block
	hasDirective := slices.ContainsFunc(slices.Concat(before, after), func(line string) bool { return line[0] == '#' })
	if !s.mayChange(st.First()) || st.Parent.Kind == cxx.MacroBody || l.inMacro && hasDirective ||
		needsBraces && cxx.Through(st.First().Prev(), st.Last()).HasConditionals() {
		return nil
	}
	var w way
	add := func(at int, text string) {
		if text != "" {
			w = append(w, s.edit(st.File, at, at, text))
		}
	}
	start, end := st.Bytes()
	switch {
	case !needsBraces:
		add(l.before(st, before, hasDirective))
		add(l.after(st, after, hasDirective))
		w = append(w, s.tieToBraces(st.Parent)...)
	case l.startsLine && l.endsLine && !l.inMacro:
		_, endOfHead := st.First().Prev().Bytes()
		add(endOfHead, " {")
		add(l.before(st, before, hasDirective))
		add(l.endOfLine, l.lines(after)+l.newline+layoutOf(st.Parent).indent+"}")
	case hasDirective:
		add(start, "{"+l.lines(before)+l.newline+l.indent)
		add(end, l.lines(after)+l.newline+l.indent+"}")
	default:
		add(start, strings.Join(slices.Concat([]string{"{"}, before, []string{""}), " "))
		add(end, strings.Join(slices.Concat([]string{""}, after, []string{"}"}), " "))
	}
	return []way{w}
}

// tieToBraces rewrites the opening brace of a block that an earlier change has made, which joins the two changes.
// Without those braces, a new statement would take the place of the old one under its condition.
func (s *source) tieToBraces(block *cxx.Statement) way {
	start, end := block.First().Bytes()
	if _, written := s.draft.origin(s.owners[block.File], start); written {
		return way{s.edit(block.File, start, end, "{")}
	}
	return nil
}

// layout is how a statement lies in its lines.
type layout struct {
	indent, newline        string
	startsLine, endsLine   bool
	startOfLine, endOfLine int // of its first line, and of its last
	inMacro                bool
	backslash              int // its column, if the statement is the last on a line of a macro that goes on
}

func layoutOf(st *cxx.Statement) layout {
	text := st.File.Text
	start, end := st.Bytes()
	l := layout{newline: "\n", startOfLine: strings.LastIndexAny(text[:start], "\r\n") + 1, endOfLine: len(text), inMacro: st.First().Directive() != ""}
	if i := strings.IndexAny(text[end:], "\r\n"); i >= 0 {
		l.endOfLine = end + i
		if l.newline = text[end+i : end+i+1]; strings.HasPrefix(text[end+i:], "\r\n") {
			l.newline = "\r\n"
		}
	}
	lead, rest := text[l.startOfLine:start], strings.TrimSpace(text[end:l.endOfLine])
	l.indent = lead[:len(lead)-len(strings.TrimLeft(lead, " \t"))]
	l.startsLine = lead == l.indent
	isComment := strings.HasPrefix(rest, "//") && !strings.HasSuffix(rest, `\`) || strings.HasPrefix(rest, "/*") && strings.Index(rest, "*/") == len(rest)-2
	l.endsLine = rest == "" || isComment
	if l.inMacro && l.startsLine && rest == `\` {
		l.backslash = l.endOfLine - strings.LastIndexAny(text[:l.endOfLine], "\r\n") - 1
	}
	return l
}

// lines starts each with a line break. Directives are not indented.
func (l layout) lines(lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		if text.WriteString(l.newline); line[0] != '#' {
			text.WriteString(l.indent)
		}
		if text.WriteString(line); l.backslash > 0 {
			fmt.Fprintf(&text, " %*s", max(l.backslash-len(l.indent+line)-1, 1), `\`)
		}
	}
	return text.String()
}

func (l layout) before(st *cxx.Statement, lines []string, ownLines bool) (at int, text string) {
	start, _ := st.Bytes()
	switch {
	case len(lines) == 0:
		return start, ""
	case l.backslash > 0:
		return l.startOfLine, strings.TrimPrefix(l.lines(lines), l.newline) + l.newline
	case l.startsLine && !l.inMacro:
		return aboveItsRemarks(st, l.startOfLine), strings.TrimPrefix(l.lines(lines), l.newline) + l.newline
	case ownLines:
		return start, l.lines(lines) + l.newline + l.indent
	}
	return start, strings.Join(lines, " ") + " "
}

func (l layout) after(st *cxx.Statement, lines []string, ownLines bool) (at int, text string) {
	_, end := st.Bytes()
	switch {
	case len(lines) == 0:
		return end, ""
	case l.endsLine && !l.inMacro, l.backslash > 0:
		return l.endOfLine, l.lines(lines)
	case ownLines:
		return end, l.lines(lines) + l.newline + l.indent
	}
	return end, " " + strings.Join(lines, " ")
}

// aboveItsRemarks goes up from the start of a statement's line, past the pragmas and comments that belong to it.
func aboveItsRemarks(st *cxx.Statement, at int) int {
	text := st.File.Text
	_, limit := st.First().Prev().Bytes()
	for {
		above := strings.LastIndexAny(strings.TrimSuffix(strings.TrimSuffix(text[:at], "\n"), "\r"), "\r\n") + 1
		line := strings.Join(strings.Fields(text[above:at]), "")
		if above < cmp.Or(limit, 1) || !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "#pragma") || strings.Contains(line, "*/") {
			return at
		}
		at = above
	}
}
