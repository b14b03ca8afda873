package cxx

import (
	"slices"
	"strings"
	"text/scanner"
	"unicode"
	"unicode/utf8"
)

var (
	rawPrefixes      = set("R LR uR UR u8R")
	encodingPrefixes = set("L u U u8")
	// There is no >> or >=, since > may close template arguments.
	operators = set(":: -> ## << <= == != && || ++ -- += -= *= /= %= &= |= ^=")
	// The text of these directives is not code.
	proseDirectives   = set("error warning line region endregion")
	includeDirectives = set("include include_next import")
)

// lexer adds what C++ has and text/scanner lacks: line splices, raw strings, digit separators and directives.
// Lexers made for highlighting do not serve, as they take a directive or an #if 0 for one comment.
type lexer struct {
	scanner  scanner.Scanner
	file     *File
	source   spliced
	inNumber bool
	err      *SyntaxError

	lineStarted bool
	directive   []token // the one being read, with its #
	finished    [][]token
}

func (f *File) lex() *SyntaxError {
	if strings.HasPrefix(f.Text, "\xff\xfe") || strings.HasPrefix(f.Text, "\xfe\xff") {
		return &SyntaxError{1, "it is UTF-16, which clang does not read"}
	}
	l := newLexer(f)
	f.tokens = make([]token, 1, len(f.Text)/8+2)
	for class := l.scanner.Scan(); class != scanner.EOF && l.err == nil; class = l.scanner.Scan() {
		l.take(class)
	}
	l.endLine()
	f.addressSpaces = slices.ContainsFunc(strings.Split(f.Text, "address_space")[1:], func(rest string) bool { return !strings.HasPrefix(rest, "(0)") })
	f.tokens = append(f.tokens, token{})
	for _, directive := range l.finished {
		f.directives = append(f.directives, Span{f, len(f.tokens), len(f.tokens) + len(directive)})
		f.tokens = append(append(f.tokens, directive...), token{})
	}
	return l.err
}

func newLexer(f *File) *lexer {
	l := &lexer{file: f, source: splice(f.Text)}
	l.scanner.Init(strings.NewReader(strings.ReplaceAll(l.source.text, "\r", "\n")))
	l.scanner.Mode = scanner.ScanIdents | scanner.ScanChars | scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	l.scanner.Whitespace = 1<<' ' | 1<<'\t' | 1<<'\v' | 1<<'\f' | 1<<0
	l.scanner.IsIdentRune = l.isWordRune
	// The other complaints are about Go's rules for literals and encodings.
	l.scanner.Error = func(_ *scanner.Scanner, message string) {
		if message == "comment not terminated" {
			l.fail("a comment is never closed")
		}
	}
	return l
}

func (l *lexer) fail(reason string) {
	l.err = &SyntaxError{l.file.line(l.source.original(l.scanner.Offset)), reason}
}

// isWordRune lets numbers pass as words too, since 1'000 is no number in Go.
func (l *lexer) isWordRune(r rune, position int) bool {
	digit := '0' <= r && r <= '9'
	if position == 0 {
		l.inNumber = digit
	}
	return digit || r == '_' || r == '$' || unicode.IsLetter(r) || r == utf8.RuneError || l.inNumber && (r == '.' || r == '\'')
}

func (l *lexer) take(class rune) {
	start := l.scanner.Offset
	kind := punctuation
	switch spelled := l.source.text[start:l.scanner.Pos().Offset]; {
	case strings.HasSuffix(spelled, "\n") || strings.HasSuffix(spelled, "\r"): // also ends a quote that is left open
		l.endLine()
		return
	case class == scanner.String || class == scanner.Char:
		kind = quoted
	case class == scanner.Ident && l.inNumber:
		kind = number
	case class == scanner.Ident && l.scanner.Peek() == '"' && rawPrefixes[spelled] && l.skipRawString():
		kind = quoted
	case class == scanner.Ident && (l.scanner.Peek() == '"' || l.scanner.Peek() == '\'') && encodingPrefixes[spelled]:
		kind = quoted
	case class == scanner.Ident:
		kind = word
	case strings.HasPrefix(l.source.text[start:], "..."):
		l.scanner.Next()
		l.scanner.Next()
	case operators[l.source.text[start:min(start+2, len(l.source.text))]]:
		l.scanner.Next()
	}
	stop := l.scanner.Pos().Offset
	l.add(token{text: l.source.text[start:stop], kind: kind, start: int32(l.source.original(start)), end: int32(l.source.original(stop-1) + 1)})
}

// skipRawString reads the file's own text, because a splice does not join lines inside a raw string.
func (l *lexer) skipRawString() bool {
	const longestDelimiter = 16
	offset := l.source.original(l.scanner.Pos().Offset) + len(`"`)
	rest := l.file.Text[offset:]
	delimiter, _, found := strings.Cut(rest[:min(len(rest), longestDelimiter+1)], "(")
	if !found || strings.ContainsAny(delimiter, " )\\\t\r\n") {
		return false
	}
	closer := ")" + delimiter + `"`
	at := strings.Index(rest, closer)
	if at < 0 {
		l.fail("a raw string is never closed")
		return false
	}
	for l.source.original(l.scanner.Pos().Offset) < offset+at+len(closer) {
		l.scanner.Next()
	}
	return true
}

func (l *lexer) add(t token) {
	if l.directive != nil || t.text == "#" && !l.lineStarted {
		l.directive = append(l.directive, t)
	} else {
		l.file.tokens = append(l.file.tokens, t)
	}
	l.lineStarted = true
}

func (l *lexer) endLine() {
	line := l.directive
	l.directive, l.lineStarted = nil, false
	if len(line) < 2 {
		return
	}
	line = line[1:]
	name := line[0].text
	if role, found := conditionalRoles[name]; found {
		l.file.conditionals = append(l.file.conditionals, conditional{role, len(l.file.tokens)})
	}
	switch {
	case includeDirectives[name]:
		l.addInclude(line[1:])
	case name == "pragma" && len(line) > 2 && line[2].text == "poison":
		for _, t := range line[3:] {
			l.file.poisoned = append(l.file.poisoned, t.text)
		}
	case !proseDirectives[name]:
		l.finished = append(l.finished, line)
	}
}

func (l *lexer) addInclude(operand []token) {
	var name strings.Builder
	for _, t := range operand {
		name.WriteString(t.text)
	}
	l.file.includes = append(l.file.includes, strings.Trim(name.String(), `"<>`))
}
