package cxx

// Through spans two tokens and all between them.
func Through(first, last Token) Span { return Span{first.File, first.index, last.index + 1} }

// Bytes is the span's range in the file's text.
func (s Span) Bytes() (start, end int) {
	start, _ = s.First().Bytes()
	_, end = s.Last().Bytes()
	return start, max(start, end)
}

// Source is the span as it is written.
func (s Span) Source() string {
	if s.Len() == 0 {
		return ""
	}
	start, end := s.Bytes()
	return s.File.Text[start:end]
}

// Call returns the call that a compiler places at the token: the first of a function's name, or a member's name.
// The whole includes the object. The name is followed by any template arguments, and then by the opening bracket.
func (t Token) Call() (whole Span, name, opener Token, ok bool) {
	if name = t; name.Is("::") {
		name = name.Next()
	}
	for name.IsWord() {
		if opener = name.Next(); opener.Is("<") {
			opener = opener.skip()
		}
		if !opener.Is("::") {
			closer, paired := opener.Match()
			return Through(t.postfixStart(), closer), name, opener, paired && opener.Is("(") && !conditionWords[name.Text()]
		}
		name = opener.Next()
	}
	return whole, name, opener, false
}

// Operand returns the object whose load a compiler places at the token: a[i] at a, p->x at x, and *p at the star.
func (t Token) Operand() (Span, bool) {
	switch {
	case t.Is("*"):
		return Through(t, t.Next().unaryEnd()), true
	case !t.IsWord() && !t.Is("("):
		return Span{}, false
	}
	next := t.skip()
	for next.Is("::") {
		next = next.Next().Next()
	}
	for next.Is("[") {
		next = next.skip()
	}
	return Through(t.postfixStart(), next.Prev()), !next.Is("(")
}

// postfixStart goes from a member's name to the start of its object.
func (t Token) postfixStart() Token {
	for t.Prev().Is(".", "->", "::", "template") {
		if t = t.Prev(); t.Is("template") {
			continue
		}
		for t.Prev().Is(")", "]", "}", ">") && t.Prev().opener() != t.Prev() && !conditionWords[t.Prev().opener().Prev().Text()] {
			t = t.Prev().opener()
			if t.Is("{") && !t.Prev().IsWord() && !t.Prev().Is(">") {
				return t.skip()
			}
		}
		if t.Prev().IsWord() && !statementWords[t.Prev().Text()] {
			t = t.Prev()
		}
	}
	return t
}

// unaryEnd returns the last token of the operand that starts here, with its prefixes, casts and postfixes.
func (t Token) unaryEnd() Token {
	for t.Is("*", "&", "::", "++", "--") || t.Is("(") && (t.skip().IsWord() || t.Inside().Last().Is("*")) {
		t = t.skip()
	}
	if namedCasts[t.Text()] {
		t = t.Next()
	}
	for t = t.skip(); ; t = t.skip() {
		if t.Is(".", "->", "::") {
			t = t.Next()
		} else if !t.Is("[", "(", "++", "--") {
			return t.Prev()
		}
	}
}
