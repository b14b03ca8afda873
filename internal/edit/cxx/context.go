package cxx

// Discarded reports whether the expression from first to last is a whole statement, whose value nothing uses.
func Discarded(first, last Token) bool {
	semicolon := last.Next()
	if !semicolon.Is(";") || first.Parent().Is("(") {
		return false
	}
	if semicolon.Next().Is("}") && semicolon.Next().Next().Is(")") && first.Parent().Prev().Is("(") {
		return false // the value of a statement expression
	}
	return startsStatement(first)
}

// MayBeDiscarded reports whether the expression looks like an operand of the comma operator, or like a clause of a for.
func MayBeDiscarded(first, last Token) bool {
	before, after := first.Prev(), last.Next()
	if bracket := first.Parent(); bracket.Is("(") {
		return bracket.Prev().Is("for") && before.Is("(", ";", ",") && after.Is(";", ")", ",") && (!before.Is(";") || !after.Is(";"))
	}
	return before.Is(",") && after.Is(",", ";") || after.Is(",") && startsStatement(first)
}

func startsStatement(first Token) bool {
	before := first.Prev()
	opener, _ := before.Match()
	return before.Is(";", "{", "}", "else", "do") || before.Is(")") && conditionWords[opener.Prev().Text()] || endsLabel(before)
}

func endsLabel(colon Token) bool {
	if !colon.Is(":") {
		return false
	}
	label := colon.Prev()
	for label.Prev().Is("::") {
		label = label.Prev().Prev()
	}
	return label.Is("default", "public", "private", "protected") || label.Prev().Is("case", ";", "{", "}")
}

// Place says what kind of expression may stand at a token.
type Place uint8

// The places.
const (
	InFunction        Place = iota // also in a macro, and where it is not known
	MemberInitialiser              // of a class
	GlobalInitialiser
	Signature // in a decltype or the like, outside any function
)

// Place tells whether the token lies in a function.
func (t Token) Place() Place {
	if t.Directive() != "" {
		return InFunction
	}
	t.File.declare()
	unevaluated := false
	for ; t.Parent().Is("(", "["); t = t.Parent() {
		unevaluated = unevaluated || unevaluatingWords[t.Parent().Prev().Text()]
	}
	for t.Parent().Is("{") && t.File.bodies[t.Parent().index] == nil {
		t = t.Parent() // a block, or a list of initialisers
	}
	owner := t.File.bodies[t.Parent().index]
	switch {
	case owner != nil && owner.Kind == Function:
		return InFunction
	case unevaluated:
		return Signature
	case !t.File.inInitialiser(t):
		return InFunction
	case owner != nil && owner.Kind == Class:
		return MemberInitialiser
	}
	return GlobalInitialiser
}
