// Package cxx reads C++ as it was written: not preprocessed, with every branch of every #if, and with no compiler.
// It finds tokens, brackets and declarations, and answers "unknown" where only a compiler could tell.
package cxx

import (
	"slices"
	"strings"
)

// File is one source file. It is parsed when it is first needed.
type File struct {
	Path, Text string

	parsed bool
	err    *SyntaxError
	// tokens holds the code, then each directive. An end token precedes and follows each of these streams.
	tokens             []token
	directives         []Span
	conditionals       []conditional
	includes, poisoned []string
	addressSpaces      bool
	lineStarts         []int

	symbols
}

// SyntaxError says why the rest of a file cannot be read.
type SyntaxError struct {
	Line   int
	Reason string
}

// NewFile returns a file with the given contents, in any encoding that extends ASCII.
func NewFile(path, text string) *File { return &File{Path: path, Text: text} }

// Mentions reports whether any of the fragments occurs in the text. It is much faster than parsing.
func (f *File) Mentions(fragments ...string) bool {
	text := splice(f.Text).text
	return slices.ContainsFunc(fragments, func(fragment string) bool { return strings.Contains(text, fragment) })
}

// Parse finds the tokens and brackets. A file with an error has no tokens.
func (f *File) Parse() *SyntaxError {
	if f.parsed {
		return f.err
	}
	f.parsed = true
	if f.err = f.lex(); f.err == nil {
		f.err = f.matchBrackets()
	}
	if f.err != nil {
		f.tokens, f.directives, f.conditionals = []token{{}}, nil, nil
	}
	return f.err
}

// All spans the code and then the directives, but for those whose text is not code: #error, #include and the like.
func (f *File) All() Span {
	f.Parse()
	return Span{f, 0, len(f.tokens)}
}

// Poisoned lists the names in poison pragmas, under any #if.
func (f *File) Poisoned() []string {
	f.Parse()
	return f.poisoned
}

func (f *File) line(offset int) int {
	if f.lineStarts == nil {
		f.lineStarts = []int{0}
		for i := range len(f.Text) {
			if f.Text[i] == '\n' || isLoneReturn(f.Text, i) {
				f.lineStarts = append(f.lineStarts, i+1)
			}
		}
	}
	line, _ := slices.BinarySearch(f.lineStarts, offset+1)
	return line
}

func (f *File) lineStart(line int) int {
	if line == 1 && strings.HasPrefix(f.Text, "\ufeff") {
		return len("\ufeff")
	}
	return f.lineStarts[line-1]
}

func isLoneReturn(text string, i int) bool {
	return text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n")
}
