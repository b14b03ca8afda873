package cxx

import (
	"iter"
	"slices"
)

// StatementKind is how a statement steers control.
type StatementKind uint8

// The kinds of statement.
const (
	Simple StatementKind = iota // an expression, a declaration or a jump; its children are the bodies of lambdas
	Block
	If // or a switch
	Loop
	Label
	MacroBody // statements with no brackets around them
)

// Statement is a node in the tree of one body.
type Statement struct {
	Span
	Kind     StatementKind
	Head     Span // what lies in the round brackets of an if or a loop
	Parent   *Statement
	Children []*Statement
}

// TokenAt returns the token that a compiler means by a line and a column in bytes, or the next one on that line.
func (f *File) TokenAt(line, column int) (Token, bool) {
	all := f.All()
	if f.line(0); line < 1 || line > len(f.lineStarts) {
		return Token{}, false
	}
	offset := f.lineStarts[line-1] + max(column, 1) - 1
	for t := range all.Tokens() {
		if _, end := t.Bytes(); end > offset && t.Line() == line {
			return t, true
		}
	}
	return Token{}, false
}

// Definition returns the outermost function or the macro whose body holds the token, or nil.
func (t Token) Definition() (found *Decl) {
	t.File.declare()
	if t.Directive() == "define" {
		return t.File.declared[t.directive().lo+1]
	}
	for ; !t.Parent().atEnd(); t = t.Parent() {
		if d := t.File.bodies[t.Parent().index]; d != nil && d.Kind == Function {
			found = d
		}
	}
	return found
}

// Body parses the statements of a function or a macro.
func (d *Decl) Body() *Statement {
	if d.Kind == Macro {
		return (&Statement{Span: d.Value, Kind: MacroBody}).holding(d.Value)
	}
	return parseStatement(d.Value.First().Prev(), d.Value.hi+1)
}

// At returns the innermost statement that holds a token.
func (s *Statement) At(t Token) *Statement {
	if i := slices.IndexFunc(s.Children, func(child *Statement) bool { return child.Holds(t) }); i >= 0 {
		return s.Children[i].At(t)
	}
	return s
}

// IsBody reports whether the statement is all of a function, a lambda or a macro.
func (s *Statement) IsBody() bool { return s.Parent == nil || s.Parent.Kind == Simple }

// Outwards yields the statement and those around it, up to the body that holds them.
func (s *Statement) Outwards() iter.Seq[*Statement] {
	return func(yield func(*Statement) bool) {
		for at := s; !at.IsBody() && yield(at); {
			at = at.Parent
		}
	}
}

// Inwards yields the statement and those within it, but for the bodies of lambdas.
func (s *Statement) Inwards() iter.Seq[*Statement] {
	return func(yield func(*Statement) bool) {
		for queue := []*Statement{s}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			if queue[0].Kind != Simple {
				queue = append(queue, queue[0].Children...)
			}
		}
	}
}

// Precedes reports whether the token comes before another of its file.
func (t Token) Precedes(other Token) bool { return t.index < other.index }

// HasConditionals reports whether an #if, #else or #endif lies between two of the span's tokens.
func (s Span) HasConditionals() bool {
	return s.Len() > 1 && len(Span{s.File, s.lo + 1, s.hi - 1}.conditionalsIn()) > 0
}

func (s *Statement) holding(list Span) *Statement {
	for t := list.First(); t.index < list.hi; {
		t = s.adopt(t, list.hi)
	}
	return s
}

// adopt parses a child, and returns the token after it.
func (s *Statement) adopt(first Token, limit int) Token {
	if first.index >= limit {
		return first
	}
	child := parseStatement(first, limit)
	child.Parent, s.Children = s, append(s.Children, child)
	return child.Last().Next()
}

// parseStatement takes one token at least, and none from the limit on.
func parseStatement(first Token, limit int) *Statement {
	s, t := &Statement{}, afterPreamble(first)
	switch {
	case t.Is("{"):
		s.Kind, t = Block, t.skip()
		s.holding(t.Prev().opener().Inside())
	case t.Is("if", "switch"):
		for t = t.Next(); t.Is("constexpr"); {
			t = t.Next()
		}
		s.Kind, s.Head = If, t.Inside()
		if t = s.adopt(t.skip(), limit); t.Is("else") {
			t = s.adopt(t.Next(), limit)
		}
	case t.Is("do"):
		t = s.adopt(t.Next(), limit).Next()
		if s.Kind, s.Head, t = Loop, t.Inside(), t.skip(); t.Is(";") {
			t = t.Next()
		}
	case t.Is("for", "while"), t.IsWord() && t.Next().Is("(") && t.Next().skip().Is("{"): // or a macro that stands for one
		s.Kind, s.Head = Loop, t.Next().Inside()
		t = s.adopt(t.Next().skip(), limit)
	case t.Is("case"), t.IsWord() && t.Next().Is(":"):
		colon, _ := Span{t.File, t.index, limit}.Find(":")
		s.Kind, t = Label, Token{t.File, colon.index + 1}
	default:
		t = s.takeSimple(t, limit)
	}
	s.Span = Span{first.File, first.index, max(first.index+1, min(t.index, limit))}
	return s
}

func (t Token) opener() Token {
	if opener, paired := t.Match(); paired {
		return opener
	}
	return t
}

var controlWords = set("if for while do switch")

// afterPreamble skips the attributes, and the macros that stand for pragmas, before a loop, a branch or a block.
func afterPreamble(first Token) Token {
	t := first
	for t.Is("[") && t.Next().Is("[") {
		t = t.skip()
	}
	for later := t; later.IsWord() && !statementWords[later.Text()] || controlWords[later.Text()] || later.Is("("); later = later.skip() {
		if controlWords[later.Text()] {
			return later
		}
	}
	return t
}

func (s *Statement) takeSimple(t Token, limit int) Token {
	for t.index < limit && !t.Is(";") {
		if closer, paired := t.Match(); paired && t.Is("{") && closer.Prev().Is(";", "}") && !t.Prev().Is("=", ",", "{") {
			t = s.adopt(t, limit)
		} else {
			t = t.Next()
		}
	}
	return t.Next()
}
