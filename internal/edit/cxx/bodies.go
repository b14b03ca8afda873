package cxx

// This file finds what has a body: functions, classes, enumerations, namespaces and macros.

var (
	// A round bracket after one of these is part of a declaration's specifiers.
	specifierCalls = set("__attribute__ __attribute alignas __align__ __declspec __launch_bounds__ decltype typeof __typeof__ __typeof_unqual__ noexcept throw requires explicit")
	bodyKinds      = map[string]DeclKind{"struct": Class, "class": Class, "union": Class, "enum": Enum, "namespace": Namespace, "extern": Namespace}
)

// longestHead bounds the search from a keyword or a list of parameters to its body, in tokens and bracketed groups.
const longestHead = 512

func (f *File) declareBody(t Token) {
	if t.Is("(") {
		f.declareFunction(t)
	} else if !t.IsWord() {
		return
	} else if kind, found := bodyKinds[t.Text()]; found && !t.Prev().Is("enum", "using", "<", ",") {
		f.declareType(kind, t)
	} else if t.Is("define") && t.Prev().atEnd() && t.Directive() != "" && t.Next().IsWord() {
		f.declareMacro(t.Next())
	}
}

func (f *File) declareMacro(name Token) {
	macro := f.add(&Decl{Kind: Macro, Name: name, Value: name.directive().After(name)})
	opener := name.Next()
	if !opener.Is("(") || splice(f.Text[name.get().end:opener.get().start]).text != "" {
		return
	}
	macro.FunctionLike, macro.Value = true, macro.Value.After(opener.skip().Prev())
	for i, part := range opener.Inside().Split() {
		if part.Len() == 1 {
			macro.Parts = append(macro.Parts, f.add(&Decl{Kind: MacroParameter, Name: part.First(), Owner: macro, Position: i, extent: macro.Value}))
		}
	}
}

func (f *File) declareType(kind DeclKind, keyword Token) {
	name, t := keyword, keyword.Next()
	inBases := false
	for steps := 0; !t.Is("{"); t, steps = t.skip(), steps+1 {
		switch {
		case steps == longestHead, keyword.Is("extern") && t.get().kind != quoted:
			return
		case t.Is(":"):
			inBases = true
		case t.IsWord() && !inBases && !t.Is("final") && !t.Next().Is("("):
			name = t
		case t.Is("(") && t.skip().Is("{") && !specifierCalls[t.Prev().Text()]:
			return // a function that returns a struct
		case !t.IsWord() && !t.Is("::", "<", "(", "[") && !inBases && !keyword.Is("extern"), t.atEnd(), t.Is(";"):
			return
		}
	}
	d := f.member(&Decl{Kind: kind, Name: name, Specifiers: Between(keyword.Prev(), name), Value: t.Inside()}, keyword.Parent())
	if f.bodies[t.index] = d; kind == Enum {
		f.declareEnumerators(d, keyword.Parent())
	}
}

func (f *File) declareEnumerators(enum *Decl, bracket Token) {
	for _, part := range enum.Value.SplitExpressions() {
		if part.Len() == 0 || !part.First().IsWord() {
			continue
		}
		d := &Decl{Kind: Enumerator, Name: part.First()}
		if equals, found := part.Find("="); found {
			d.Value = part.After(equals)
		}
		f.member(d, bracket)
		enum.Parts, d.Owner = append(enum.Parts, d), enum
	}
}

// declareFunction takes a round bracket that may open the parameters of a function or a lambda.
func (f *File) declareFunction(opener Token) {
	name := opener.Prev()
	if specialised, paired := name.Match(); name.Is(">") && paired {
		name = specialised.Prev()
	}
	named := name.IsWord() && !conditionWords[name.Text()] && !specifierCalls[name.Text()] && !name.Is("define") && !name.Prev().Is("define")
	if !named && !name.Is("]") && !name.Prev().Is("operator") && !name.Prev().Prev().Is("operator") {
		return
	}
	body, found := functionBody(opener.skip())
	if !found || f.bodies[body.index] != nil {
		return
	}
	d := &Decl{Kind: Function, Name: name, Specifiers: specifiersBefore(name), Value: body.Inside()}
	if f.bodies[body.index] = d; named {
		f.member(d, opener.Parent())
	}
	d.Parts = f.declareParameters(Parameter, d, opener.Inside(), Between(opener, body.skip()))
}

func specifiersBefore(name Token) Span {
	t := name.Prev()
	for steps := 0; steps < longestHead && !t.atEnd() && !t.Is(";", "{", "}", "(", ",", "="); t, steps = t.Prev(), steps+1 {
		if opener, paired := t.Match(); paired && opener.index < t.index {
			t = opener
		}
	}
	return Between(t, name)
}

// functionBody returns the opening bracket of the body that follows a list of parameters.
func functionBody(t Token) (Token, bool) {
	inInitialisers := false
	for steps := 0; steps < longestHead; t, steps = t.skip(), steps+1 {
		_, startsType := bodyKinds[t.Text()]
		switch {
		case t.Is("{") && (!inInitialisers || t.Prev().Is(")", "}", "...")):
			return t, true
		case t.Is(":") && !inInitialisers:
			inInitialisers = true
		case inInitialisers && t.Is("(", "{", ",", "..."), t.Is("(") && specifierCalls[t.Prev().Text()]:
		case startsType, !t.IsWord() && !t.Is("&", "&&", "->", "::", "<", "*", "["):
			return t, false
		}
	}
	return t, false
}

func (f *File) declareParameters(kind DeclKind, owner *Decl, list, extent Span) (parameters []*Decl) {
	for i, part := range list.splitDeclarations() {
		d, next := declarator(part.First(), kind == TemplateParameter)
		if d == nil {
			continue
		}
		if d.Kind, d.Owner, d.Position, d.extent = kind, owner, i, extent; next.Is("=") {
			d.Value = part.After(next)
		}
		parameters = append(parameters, f.add(d))
	}
	return parameters
}

func (f *File) declareTemplate(opener Token) {
	extent := Between(opener, statementEnd(opener.skip()))
	var owner *Decl
	for t := opener.skip(); owner == nil && extent.Holds(t); t = t.skip() {
		owner = f.bodies[t.index]
	}
	if parameters := f.declareParameters(TemplateParameter, owner, opener.Inside(), extent); owner != nil {
		owner.templateParameters = parameters
	}
}
