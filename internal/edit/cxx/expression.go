package cxx

var (
	namedCasts = set("static_cast reinterpret_cast const_cast")
	// A round bracket after one of these holds a condition.
	conditionWords = set("if for while switch constexpr catch")
	// These ask about an expression without running it.
	unevaluatingWords = set("decltype sizeof noexcept alignof typeof __typeof __typeof__ requires")
)

// Split divides a list at its commas. Those between angle brackets divide it too, as they do for a macro.
func (s Span) Split() []Span { return s.split(func(Token) bool { return false }) }

// SplitExpressions divides a list at its commas, but for those in what looks like template arguments.
func (s Span) SplitExpressions() []Span {
	// In a < b, c > d an operand follows the >. None can follow template arguments.
	return s.split(func(closer Token) bool { return closer.Next().get().kind == punctuation || closer == s.Last() })
}

func (s Span) splitDeclarations() []Span { return s.split(func(Token) bool { return true }) }

func (s Span) split(closesTemplate func(Token) bool) (parts []Span) {
	if s.Len() == 0 {
		return nil
	}
	rest, shielded := s, Span{}
	for t := range s.Outermost() {
		if closer, paired := t.Match(); shielded.Holds(t) {
			continue
		} else if t.Is("<") && paired && closesTemplate(closer) {
			shielded = t.Inside()
		} else if t.Is(",") {
			parts, rest = append(parts, rest.Before(t)), rest.After(t)
		}
	}
	return append(parts, rest)
}

// Unparenthesised removes the round brackets around the whole of an expression.
func (s Span) Unparenthesised() Span {
	for s.Len() > 1 && s.First().Is("(") && s.First().skip() == s.Last().Next() {
		s = s.First().Inside()
	}
	return s
}

// Cast takes apart (T)e, T(e) for a built-in T, and static_cast<T>(e) and its kin.
func (s Span) Cast() (to, operand Span, ok bool) {
	first := s.First()
	switch after := first.Next().skip(); {
	case s.Len() < 4:
	case namedCasts[first.Text()] && after.Is("(") && after.skip() == s.Last().Next():
		return first.Next().Inside(), after.Inside(), true
	case integerWords[first.Text()] && first.Next().Is("(", "{") && after == s.Last().Next():
		return s.Before(first.Next()), first.Next().Inside(), true
	case first.Is("(") && s.Holds(first.skip()):
		to, operand = first.Inside(), s.After(first.skip().Prev())
		certain := to.Last().Is("*") || integerWords[to.Last().Text()] || isStandardInteger(to.Last().Text())
		return to, operand, certain || operand.First().IsWord()
	}
	return to, operand, false
}

// Choice takes apart condition ? a : b.
func (s Span) Choice() (a, b Span, ok bool) {
	question, found := s.Find("?")
	if !found {
		return a, b, false
	}
	rest, open := s.After(question), 1
	for t := range rest.Outermost() {
		if t.Is("?") {
			open++
		} else if t.Is(":") {
			if open--; open == 0 {
				return rest.Before(t), rest.After(t), true
			}
		}
	}
	return a, b, false
}

// Name returns the last identifier of a, n::a, T<x>::a or object.a, and whether a call follows it.
func (s Span) Name() (name Token, called, ok bool) {
	t := s.First()
	if t.Is("::") {
		t = t.Next()
	}
	for ; s.Holds(t) && t.IsWord(); t = t.Next() {
		if t.Is("template") {
			t = t.Next()
		}
		if name, t = t, t.Next(); t.Is("<") && s.Holds(t) {
			t = t.skip()
		}
		if called = t.Is("(") && s.Holds(t); called {
			t = t.skip()
		}
		if !s.Holds(t) || !t.Is("::", ".", "->") {
			return name, called, t == s.Last().Next()
		}
	}
	return name, false, false
}

// InNamespace reports whether a namespace or a class qualifies the name. A bare :: does not count.
func (t Token) InNamespace() bool {
	qualifier := t.Prev().Prev()
	_, paired := qualifier.Match()
	isMacroName := qualifier.Prev().Is("define")
	return t.Prev().Is("::") && (qualifier.IsWord() && !statementWords[qualifier.Text()] && !isMacroName || qualifier.Is(">") && paired)
}

// Passed returns what a mention of a function, a template or a macro passes to parameters of a kind.
// A template's arguments may all be left to their defaults.
func (t Token) Passed(kind DeclKind) (arguments []Span, isCall bool) {
	opener := t.Next()
	if _, paired := opener.Match(); paired && opener.Is("<") {
		if kind == TemplateParameter {
			return opener.Inside().SplitExpressions(), true
		}
		opener = opener.skip()
	}
	switch _, paired := opener.Match(); {
	case !paired || !opener.Is("(") || len(opener.Inside().conditionalsIn()) > 0:
		return nil, false
	case kind == TemplateParameter:
		return nil, true
	case kind == MacroParameter:
		return opener.Inside().Split(), true
	}
	return opener.Inside().SplitExpressions(), true
}

// Assigned returns the value of the statement name = value;.
func (t Token) Assigned() (Span, bool) {
	if !t.Next().Is("=") {
		return Span{}, false
	}
	value := Between(t.Next(), initialiserEnd(t.Next()))
	return value, Discarded(t, value.Last())
}

// Returns lists the expressions that a function returns.
func (d *Decl) Returns() (values []Span) {
	for t := range d.Value.Tokens() {
		if t.Is("return") {
			values = append(values, Between(t, initialiserEnd(t)))
		}
	}
	return values
}
