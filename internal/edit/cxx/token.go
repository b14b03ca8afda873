package cxx

import (
	"iter"
	"slices"
	"strings"
)

type tokenKind uint8

const (
	end tokenKind = iota // bounds the code and each directive
	word
	number
	quoted
	punctuation
)

type token struct {
	text       string // without line splices
	start, end int32  // bytes of the file
	match      int32  // the other bracket of a pair, or 0
	parent     int32  // the innermost open round, square or curly bracket, or 0
	kind       tokenKind
}

// Token is a position in a file. Outside the code or directive that it came from, it has no text.
type Token struct {
	File  *File
	index int
}

func (t Token) get() *token {
	if t.index < 0 || t.index >= len(t.File.tokens) {
		return &t.File.tokens[0]
	}
	return &t.File.tokens[t.index]
}

// Text is the token's spelling.
func (t Token) Text() string { return t.get().text }

// Is reports whether the token has one of the spellings.
func (t Token) Is(spellings ...string) bool { return slices.Contains(spellings, t.Text()) }

// IsWord reports whether the token is an identifier or a keyword.
func (t Token) IsWord() bool { return t.get().kind == word }

// IsNumber reports whether the token starts with a digit.
func (t Token) IsNumber() bool { return t.get().kind == number }

func (t Token) atEnd() bool { return t.get().kind == end }

// Next is the following token.
func (t Token) Next() Token { return Token{t.File, t.index + 1} }

// Prev is the preceding token.
func (t Token) Prev() Token { return Token{t.File, t.index - 1} }

// Match is the other bracket of a pair. Angle brackets are paired wherever they could hold template arguments.
func (t Token) Match() (Token, bool) { return Token{t.File, int(t.get().match)}, t.get().match != 0 }

// Parent is the opening bracket of the innermost pair around the token, angle brackets apart.
func (t Token) Parent() Token { return Token{t.File, int(t.get().parent)} }

// skip returns the token after this one, or after the pair that this one opens.
func (t Token) skip() Token { return Token{t.File, max(t.index, int(t.get().match)) + 1} }

// Inside spans what lies between an opening bracket and its match. It is empty if there is no match.
func (t Token) Inside() Span { return Span{t.File, t.index + 1, max(t.index+1, int(t.get().match))} }

// Bytes is the token's range in the file's text.
func (t Token) Bytes() (start, end int) { return int(t.get().start), int(t.get().end) }

// Line counts from 1.
func (t Token) Line() int { return t.File.line(int(t.get().start)) }

// Column counts bytes from 1.
func (t Token) Column() int { return int(t.get().start) - t.File.lineStart(t.Line()) + 1 }

// Directive is the name of the preprocessor directive that holds the token, if one does.
func (t Token) Directive() string { return t.directive().First().Text() }

func (t Token) directive() Span {
	after, _ := slices.BinarySearchFunc(t.File.directives, t.index+1, func(d Span, i int) int { return d.lo - i })
	if after == 0 {
		return Span{File: t.File}
	}
	return t.File.directives[after-1]
}

// Span is a run of tokens.
type Span struct {
	File   *File
	lo, hi int
}

// Between spans the tokens after one and before another.
func Between(before, after Token) Span { return Span{before.File, before.index + 1, after.index} }

// Len is the number of tokens.
func (s Span) Len() int { return max(s.hi-s.lo, 0) }

// First is the first token.
func (s Span) First() Token { return Token{s.File, s.lo} }

// Last is the last token.
func (s Span) Last() Token { return Token{s.File, s.hi - 1} }

// After spans the tokens that follow t.
func (s Span) After(t Token) Span { return Span{s.File, t.index + 1, s.hi} }

// Before spans the tokens that precede t.
func (s Span) Before(t Token) Span { return Span{s.File, s.lo, t.index} }

// Holds reports whether the token lies in the span.
func (s Span) Holds(t Token) bool { return s.File == t.File && s.lo <= t.index && t.index < s.hi }

// Tokens yields every token.
func (s Span) Tokens() iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := s.First(); t.index < s.hi && yield(t); {
			t = t.Next()
		}
	}
}

// Outermost yields the tokens that no pair of round, square or curly brackets in the span encloses or closes.
func (s Span) Outermost() iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := s.First(); t.index < s.hi && yield(t); {
			if t.Is("<") {
				t = t.Next()
			} else {
				t = t.skip()
			}
		}
	}
}

// Find returns the first outermost token that has one of the spellings.
func (s Span) Find(spellings ...string) (Token, bool) {
	for t := range s.Outermost() {
		if t.Is(spellings...) {
			return t, true
		}
	}
	return Token{}, false
}

// Has reports whether an outermost token has one of the spellings.
func (s Span) Has(spellings ...string) bool {
	_, found := s.Find(spellings...)
	return found
}

// String gives the start of the span, for messages.
func (s Span) String() string {
	const longest = 60
	if s.Len() == 0 {
		return ""
	}
	start, _ := s.First().Bytes()
	_, end := s.Last().Bytes()
	text := strings.Join(strings.Fields(splice(s.File.Text[start:min(end, start+longest)]).text), " ")
	if end > start+longest {
		text += "..."
	}
	return text
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
