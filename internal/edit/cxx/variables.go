package cxx

// This file finds what is declared by a statement: variables, aliases and prototypes.

var (
	// No declaration starts with one of these, although two words may follow.
	statementWords = set("return else do goto case new delete throw co_return co_yield co_await sizeof namespace operator define undef pragma if elif ifdef ifndef")
	qualifiers     = set("const volatile __restrict__ __restrict restrict")
)

func (f *File) declareWithin(t Token) {
	if !t.IsWord() {
		if t.Is("[", "(") {
			f.declareHiding(t)
		}
		return
	}
	if t.Is("template") && t.Next().Is("<") {
		f.declareTemplate(t.Next())
	}
	before, bracket := t.Prev(), t.Parent()
	switch {
	case before.Is("(") && conditionWords[before.Prev().Text()]:
		f.declareStatement(t, true)
	case bracket.Is("(", "["):
	case before.atEnd(), before.Is(";", "{", "}"), endsLabel(before), startsMacroBody(t), endsPreamble(before):
		f.declareStatement(t, false)
	}
}

func startsMacroBody(t Token) bool {
	macro := t.File.declared[t.directive().lo+1]
	return t.Directive() == "define" && macro != nil && macro.Value.First() == t
}

// endsPreamble reports whether a bracket ends an attribute, or the call of a macro that needs no semicolon.
func endsPreamble(closer Token) bool {
	opener, _ := closer.Match()
	name := opener.Prev()
	return closer.Is("]") && closer.Prev().Is("]") ||
		closer.Is(")") && name.IsWord() && !conditionWords[name.Text()] && !specifierCalls[name.Text()] && !statementWords[name.Text()]
}

// declareHiding takes the names that hide others but whose types are not worked out:
// those of auto [a, b] = x, of [a = x] {} and of T (*a)[2].
func (f *File) declareHiding(opener Token) {
	before, inside := opener.Prev(), opener.Inside()
	isBinding := opener.Is("[") && (before.Is("auto") || before.Is("&", "&&") && before.Prev().Is("auto"))
	isCapture := opener.Is("[") && !before.IsWord() && !before.Is("]", ")") && inside.Has("=") && inside.Len() > 2
	isWrapped := opener.Is("(") && inside.Len() == 2 && inside.First().Is("*", "&") && opener.skip().Is("[") &&
		(before.IsWord() && !statementWords[before.Text()] || before.Is("*", ">"))
	if !isBinding && !isCapture && !isWrapped {
		return
	}
	for _, part := range inside.SplitExpressions() {
		name := part.First()
		if name.Is("*", "&") {
			name = name.Next()
		}
		if name.IsWord() && (!isCapture || name.Next().Is("=")) {
			f.member(&Decl{Name: name, Specifiers: Between(opener, opener)}, opener.Parent())
		}
	}
}

// declareStatement takes the first token of a statement, or of a condition, that may be a declaration.
func (f *File) declareStatement(first Token, isCondition bool) {
	d, next := declarator(first, false)
	// In a condition, a * b is a product. In a list of initialisers it is too, and no semicolon follows.
	if d == nil || f.declared[d.Name.index] != nil || isCondition && !next.Is("=", ":", "{") || !isCondition && !f.endsInSemicolon(next) {
		return
	}
	specifiers := d.Specifiers
	for d != nil {
		f.classify(d, next)
		stop := initialiserEnd(next)
		if next.Is("=") {
			d.Value = Between(next, stop)
		} else if next.Is("{", "(") && d.Kind == Variable {
			d.Value = next.Inside()
		}
		if f.member(d, first.Parent()); d.Kind == Prototype {
			d.Parts = f.declareParameters(Parameter, d, next.Inside(), next.Inside())
		} else if !d.Local() && d.Value.Len() > 0 {
			f.initialisers = append(f.initialisers, d.Value)
		}
		d, next = furtherDeclarator(stop, specifiers)
	}
}

func (f *File) classify(d *Decl, next Token) {
	around := f.bodies[d.Name.Parent().index]
	switch {
	case d.Specifiers.Has("typedef", "using"):
		d.Kind = Alias
	case next.Is("(") && (d.Name.Parent().atEnd() || around != nil && around.Kind != Function):
		d.Kind = Prototype
	}
}

func (f *File) endsInSemicolon(t Token) bool {
	if t.Parent().atEnd() || f.bodies[t.Parent().index] != nil {
		return t.Is(";", ",", "=", "{", "(", ":")
	}
	for !t.atEnd() && !t.Is(";", "}") {
		t = t.skip()
	}
	return t.Is(";")
}

func initialiserEnd(t Token) Token {
	for !t.atEnd() && !t.Is(";", ",", ")", "}") {
		t = t.skip()
	}
	return t
}

// declarator reads specifiers and a name, and returns the token after the name and its array bounds.
func declarator(first Token, ofTemplate bool) (*Decl, Token) {
	t, name, stars := first, Token{File: first.File}, 0
	for steps := 0; steps < longestHead && !statementWords[t.Text()]; t, steps = t.skip(), steps+1 {
		if t.IsWord() && !specifierCalls[t.Text()] {
			name = t
		} else if t.Is("*") {
			stars++
		} else if !t.IsWord() && !continuesSpecifiers(t) {
			break
		}
	}
	specifiers := Between(first.Prev(), name)
	switch {
	case name.atEnd(), specifiers.Len() == 0, name.Next().Is("*", "&", "&&", "<", "::"), isTypeWord(name.Text()):
		return nil, t
	case name.Prev().Is("::") && !specifiers.First().Next().IsWord(): // a qualified name with no type before it
		return nil, t
	case name.Prev().Is("struct", "class", "enum", "union", "typename") && !ofTemplate:
		return nil, t
	}
	return withBounds(&Decl{Name: name, Specifiers: specifiers, indirections: stars}, t)
}

func continuesSpecifiers(t Token) bool {
	_, paired := t.Match()
	return t.Is("::", "&", "&&", "...") || t.Is("<") && paired || t.Is("(") && specifierCalls[t.Prev().Text()] ||
		t.Is("[") && t.Next().Is("[") || t.get().kind == quoted && t.Prev().Is("extern")
}

// furtherDeclarator reads the b of int *a, b.
func furtherDeclarator(comma Token, specifiers Span) (*Decl, Token) {
	d, t := &Decl{Specifiers: specifiers}, comma.Next()
	for ; t.Is("*", "&") || qualifiers[t.Text()]; t = t.Next() {
		if t.Is("*") {
			d.indirections++
		}
	}
	if d.Name = t; !comma.Is(",") || !t.IsWord() {
		return nil, t
	}
	return withBounds(d, t.Next())
}

func withBounds(d *Decl, t Token) (*Decl, Token) {
	for ; t.Is("[") || specifierCalls[t.Text()] || t.Is("(") && specifierCalls[t.Prev().Text()]; t = t.skip() {
		if t.Is("[") && !t.Next().Is("[") {
			d.indirections++
		}
	}
	return d, t
}
