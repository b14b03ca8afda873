package migrate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/edit/patch"
)

// editor collects the edits of one file. Each replaces one token, so no line is added or lost, and calls can nest.
type editor struct {
	file      *cxx.File
	edits     []patch.Edit
	blocks    []cxx.Span      // the calls around the current one that have temporaries
	prefix    string          // of temporaries
	words     map[string]bool // those in the file
	warned    bool
	callLines []int
}

func (e *editor) replace(t cxx.Token, text string) {
	if start, end := t.Bytes(); text != t.Text() {
		e.edits = append(e.edits, patch.Edit{Start: start, End: end, Text: text + t.Splices()})
	}
}

// replaceName also removes a leading :: and the parts that are pasted on.
func (e *editor) replaceName(u use, text string) {
	if qualifier := u.name.Prev(); qualifier.Is("::") {
		start, _ := qualifier.Bytes()
		_, end := qualifier.Prev().Bytes()
		if end == start && qualifier.Prev().IsWord() {
			text = " " + text
		}
		e.replace(qualifier, "")
	}
	e.replace(u.name, text)
	for t := range cxx.Between(u.name, u.last.Next()).Tokens() {
		e.replace(t, "")
	}
}

// rewrite lays a call's form over its name, brackets and commas. Calls must come in the order of their names.
func (e *editor) rewrite(c *call, ordering string) {
	if c.name.Directive() == "" {
		e.callLines = append(e.callLines, c.name.Line())
	}
	opener := c.last.Next()
	closer, _ := opener.Match()
	first := c.name
	if first.Prev().Is("::") {
		first = first.Prev()
	}
	if c.form.lead != "" {
		e.replaceLead(c.form.before, c.form.lead)
	}
	text := c.form.expression(first, closer)
	if c.form.block {
		text = strings.ReplaceAll(text, "$", e.temporaries(opener))
	}
	pieces := strings.Split(strings.NewReplacer("%", c.builtin.successor, "^", ordering).Replace(text), "@")
	name, rest, _ := strings.Cut(pieces[0], "(")
	e.replaceName(c.use, name)
	pieces[0] = "(" + rest
	for i, argument := range c.arguments {
		for _, separator := range argument.Separators {
			e.replaceSeparator(separator, pieces[i])
		}
	}
	e.replace(closer, pieces[len(c.arguments)])
}

// replaceSeparator keeps the user's own spacing before the next argument, but for one blank after a new bracket or sign.
func (e *editor) replaceSeparator(t cxx.Token, text string) {
	start, end := t.Bytes()
	next, _ := t.Next().Bytes()
	switch gap := e.file.Text[end:next]; {
	case text == ", " || text == "(":
	case gap == " ":
		e.edits = append(e.edits, patch.Edit{Start: start, End: next, Text: text})
	case gap == "":
		e.replace(t, text)
	case strings.Contains(text, ", ") && !strings.Contains(gap, "#"): // what belongs to the argument goes to its line
		cut := strings.LastIndex(text, ", ")
		e.replace(t, text[:cut+1])
		e.edits = append(e.edits, patch.Edit{Start: next, End: next, Text: text[cut+len(", "):]})
	default:
		e.replace(t, strings.TrimSuffix(text, " "))
	}
}

// replaceLead replaces a return, or an equals sign and the blank before it.
func (e *editor) replaceLead(t cxx.Token, text string) {
	start, _ := t.Bytes()
	if _, end := t.Prev().Bytes(); t.Is("=") && e.file.Text[end:start] == " " {
		e.edits = append(e.edits, patch.Edit{Start: end, End: start})
	}
	e.replace(t, text)
}

var temporaryName = regexp.MustCompile(`\b(wc+)\d*_(?:ptr|type|old|new|expected)\b`)

// temporaries returns a prefix that neither the file nor an enclosing call uses.
func (e *editor) temporaries(opener cxx.Token) string {
	if e.prefix == "" {
		e.prefix = "wc"
		for _, taken := range temporaryName.FindAllStringSubmatch(e.file.Text, -1) {
			e.prefix = max(e.prefix, taken[1]+"c")
		}
	}
	e.blocks = append(slices.DeleteFunc(e.blocks, func(b cxx.Span) bool { return !b.Holds(opener) }), opener.Inside())
	if len(e.blocks) == 1 {
		return e.prefix + "_"
	}
	return fmt.Sprintf("%s%d_", e.prefix, len(e.blocks))
}
