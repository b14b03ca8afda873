package cxx

import "slices"

// Certain reports whether a name can mean nothing but what Resolve returns. The member of an object, of a template's
// parameter or of a derived class may instead be one that is out of sight, and that only shares the name.
func (p *Project) Certain(name Token) bool {
	qualifier, qualified := qualifierOf(name)
	switch {
	case !qualified:
		return name.File.innermost(name) != nil || !p.Resolve(name).hasMember
	case !qualifier.IsWord() || statementWords[qualifier.Text()]:
		return name.Prev().Is("::")
	}
	return p.view(viewKey{name.File, true}).namesakes(name.Text()).byOwner[qualifier.Text()] != nil && !p.Resolve(qualifier).isOpen
}

// NamesPack reports whether a span names a parameter pack.
func (s Span) NamesPack() bool {
	s.File.declare()
	for t := range s.Tokens() {
		if !t.IsWord() || !s.File.packs[t.Text()] {
			continue
		}
		if inner := s.File.innermost(t); inner != nil && inner[0].Name.Prev().Is("...") {
			return true
		}
	}
	return false
}

// ClassParameters takes the S of template <int S> void C<S>::f() {}, and returns the parameter of C that it repeats.
func (p *Project) ClassParameters(parameter *Decl) (repeated []*Decl) {
	if parameter.Kind != TemplateParameter || parameter.Owner == nil || !parameter.Owner.Name.InNamespace() {
		return nil
	}
	opener, _ := parameter.Owner.Name.Prev().Prev().Match()
	position := slices.IndexFunc(opener.Inside().splitDeclarations(), func(s Span) bool { return s.Len() == 1 && s.First().Is(parameter.Name.Text()) })
	for _, class := range p.Resolve(opener.Prev()).Decls {
		for _, d := range class.templateParameters {
			if d.Position == position {
				repeated = append(repeated, d)
			}
		}
	}
	return repeated
}

// Enumerators lists the values of a parameter whose type is an enumeration.
func (p *Project) Enumerators(parameter *Decl) (enumerators []*Decl) {
	for _, d := range p.Resolve(parameter.Specifiers.Last()).Decls {
		if d.Kind == Enum {
			enumerators = append(enumerators, d.Parts...)
		}
	}
	return enumerators
}

// SeesAddressSpaces reports whether a file, or one that it includes, puts a type in a numbered address space.
func (p *Project) SeesAddressSpaces(f *File) bool {
	return p.view(viewKey{f, false}).addressSpaces
}

// Sealed reports whether a class is only ever named to reach its members. No alias, object, derived class or
// template parameter can then stand for it.
func (p *Project) Sealed(class string) bool {
	return !slices.ContainsFunc(p.Mentions(class), func(t Token) bool {
		after := t.Next()
		if after.Is("<") {
			after = after.skip()
		}
		if after.Is("{") {
			after = after.skip()
		}
		return !after.Is("::") && (!t.Prev().Is("struct", "class") || !after.Is(";"))
	})
}

// MayMeanMemberOf reports whether a name is qualified by a sealed class, or lies in it or in a macro that it uses.
func (p *Project) MayMeanMemberOf(name Token, class string) bool {
	qualifier, qualified := qualifierOf(name)
	switch {
	case liesIn(name, class):
		return true
	case qualified:
		return qualifier.Is(class)
	case name.Directive() == "define":
		return slices.ContainsFunc(p.Mentions(name.directive().First().Next().Text()), func(use Token) bool { return liesIn(use, class) })
	}
	return false
}

// liesIn counts any function that is defined outside its class.
func liesIn(t Token, class string) bool {
	t.File.declare()
	for ; !t.atEnd(); t = t.Parent() {
		if d := t.File.bodies[t.index]; d != nil && (d.Name.Is(class) || d.Kind == Function && d.Name.InNamespace()) {
			return true
		}
	}
	return false
}
