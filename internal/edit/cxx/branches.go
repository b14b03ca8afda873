package cxx

import "slices"

// conditionalsIn lists the conditionals from just before a span's first token to just after its last.
func (s Span) conditionalsIn() []conditional {
	position := func(c conditional, index int) int { return c.before - index }
	lo, _ := slices.BinarySearchFunc(s.File.conditionals, s.lo, position)
	hi, _ := slices.BinarySearchFunc(s.File.conditionals, s.hi+1, position)
	return s.File.conditionals[lo:max(lo, hi)]
}

// Unconditional reports whether the span starts and ends in the same branch of every #if,
// together with the tokens on either side of it.
func (s Span) Unconditional() bool {
	depth := 0
	for _, c := range s.conditionalsIn() {
		switch {
		case c.role == opens:
			depth++
		case depth == 0:
			return false
		case c.role == closes:
			depth--
		}
	}
	return depth == 0
}

// Branches returns the alternatives of a span that is wholly an #if, and otherwise the span itself.
func (s Span) Branches() []Span {
	within := s.conditionalsIn()
	if len(within) == 0 || within[0].before != s.lo || within[len(within)-1].before != s.hi {
		return []Span{s}
	}
	var branches []Span
	for i, c := range within[1:] {
		if branch := (Span{s.File, within[i].before, c.before}); branch.Len() > 0 {
			branches = append(branches, branch)
		}
	}
	return branches
}

// Argument is one argument of a call. The branches of an #if may each give it, and each hold a comma before it.
type Argument struct {
	Separators []Token // the opening bracket, or commas
	Parts      []Span
}

// Whole is the argument's tokens, or none if an #if divides it.
func (a Argument) Whole() Span {
	if len(a.Parts) > 1 {
		return a.Parts[0].Before(a.Parts[0].First())
	}
	return a.Parts[0]
}

// Arguments takes the pieces between the commas of an opening bracket, and sorts them into arguments.
// even is false unless each #if lies within the brackets and has as many commas in every branch.
func (t Token) Arguments(pieces []Span) (arguments []Argument, even bool) {
	c := argumentCounter{even: t.Inside().Unconditional()}
	for i := 0; i < len(pieces) && c.even; i++ {
		c.takePiece(pieces[i])
	}
	return c.arguments, c.even
}

type argumentCounter struct {
	arguments []Argument
	count     int // of the separators that precede this point in its own branch
	open      []countAtIf
	even      bool
}

// countAtIf is the count before an #if, and after its first branch.
type countAtIf struct {
	before, after int
	divided       bool
}

func (c *argumentCounter) takePiece(piece Span) {
	if c.count++; c.count > len(c.arguments) {
		c.arguments = append(c.arguments, Argument{})
	}
	c.arguments[c.count-1].Separators = append(c.arguments[c.count-1].Separators, piece.First().Prev())
	parent := piece.First().Prev()
	if parent.Is(",") {
		parent = parent.Parent()
	}
	rest := piece
	for _, cut := range piece.conditionalsIn() {
		next := Token{piece.File, cut.before}
		if next.around() != parent {
			continue // inside brackets within the argument
		}
		c.takePart(rest.Before(next))
		c.branch(cut.role)
		rest = rest.After(next.Prev())
	}
	c.takePart(rest)
}

// around is the innermost open bracket just before the token.
func (t Token) around() Token {
	if opener, paired := t.Match(); paired && t.Is(")", "]", "}") {
		return opener
	}
	return t.Parent()
}

func (c *argumentCounter) takePart(part Span) {
	if part.Len() > 0 {
		c.arguments[c.count-1].Parts = append(c.arguments[c.count-1].Parts, part)
	}
}

func (c *argumentCounter) branch(role conditionalRole) {
	if role == opens {
		c.open = append(c.open, countAtIf{c.count, c.count, false})
		return
	}
	if len(c.open) == 0 {
		c.even = false
		return
	}
	at := &c.open[len(c.open)-1]
	if role == divides && !at.divided {
		at.after, at.divided = c.count, true
	}
	if c.even = c.even && c.count == at.after; role == divides {
		c.count = at.before
	} else {
		c.open = c.open[:len(c.open)-1]
	}
}
