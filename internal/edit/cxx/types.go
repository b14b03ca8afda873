package cxx

import (
	"regexp"
	"slices"
)

var (
	integerWords  = set("int unsigned signed long short char bool __int128 wchar_t char8_t char16_t char32_t")
	floatingWords = set("float double _Float16 __bf16 __fp16")
	// These say nothing about which type is meant.
	storageWords = set("const volatile __restrict__ __restrict restrict static extern inline constexpr mutable thread_local register typedef struct class " +
		"__device__ __shared__ __constant__ __managed__")
	standardInteger = regexp.MustCompile(`^(u?int(_fast|_least)?(8|16|32|64|ptr|max)_t|s?size_t|ptrdiff_t|u(char|short|int|long))$`)
)

func isStandardInteger(name string) bool { return standardInteger.MatchString(name) }

func isTypeWord(name string) bool {
	return integerWords[name] || floatingWords[name] || storageWords[name] || name == "void" || name == "auto"
}

// Category is as much of a type as an atomic builtin cares about.
type Category uint8

// The categories.
const (
	Unknown Category = iota
	Integer
	Floating
	Pointer
	Record
)

// Type is what the text shows of a type. The zero value is a type of which nothing is known.
type Type struct {
	base  Category
	decl  *Decl // the class, or the template parameter or alias that stands for an unknown type
	depth int   // pointers and array bounds over the base
}

// Category classifies the type.
func (t Type) Category() Category {
	if t.depth > 0 {
		return Pointer
	}
	return t.base
}

// Pointee is what a pointer points to, or an array holds.
func (t Type) Pointee() Type {
	if t.depth == 0 {
		return Type{}
	}
	return t.over(-1)
}

// SameDependent reports whether both are one type, although it is not known which.
func (t Type) SameDependent(other Type) bool { return t.decl != nil && t == other }

func (t Type) over(indirections int) Type { return Type{t.base, t.decl, t.depth + indirections} }

// TypeOf works out an expression's type from the declarations in its file and in what that includes.
func (p *Project) TypeOf(expression Span) Type {
	return p.typer(expression.File).expression(expression)
}

// DeclaredType is the type of a variable or a parameter.
func (p *Project) DeclaredType(d *Decl) Type { return p.typer(d.Name.File).declared(d) }

// typer gives up after a fixed number of steps, so that cycles and long chains cost nothing.
type typer struct {
	*view
	project   *Project
	steps     int
	arguments map[*Decl]Span // of the macros around the expression, in one use of them
}

func (p *Project) typer(f *File) *typer {
	return &typer{view: p.view(viewKey{f, false}), project: p, steps: mostSteps}
}

const mostSteps = 200

func (y *typer) expression(s Span) Type {
	s = s.Unparenthesised()
	if y.steps--; y.steps < 0 || s.Len() == 0 || s.Has("?", "=", ",") && !namedCasts[s.First().Text()] || len(s.conditionalsIn()) > 0 {
		return Type{}
	}
	if left, found := leftSummand(s); found {
		if pointer := y.expression(left); pointer.depth > 0 {
			return pointer
		}
		return Type{}
	}
	if to, _, isCast := s.Cast(); isCast {
		return y.spelled(to)
	}
	switch operand := s.After(s.First()); s.First().Text() {
	case "&":
		return y.expression(operand).over(1)
	case "*":
		return y.expression(operand).Pointee()
	case "++", "--":
		return y.expression(operand)
	}
	return y.postfix(s)
}

func leftSummand(s Span) (Span, bool) {
	for t := range s.Outermost() {
		if t.Is("+", "-") && t != s.First() {
			return s.Before(t), true
		}
	}
	return s, false
}

func (y *typer) postfix(s Span) Type {
	last := s.Last()
	opener, paired := last.Match()
	switch {
	case last.Is("++", "--"):
		return y.expression(s.Before(last))
	case last.Is("]") && paired:
		return y.expression(s.Before(opener)).Pointee()
	case s.Len() > 2 && last.Prev().Is("."):
		return y.field(y.expression(s.Before(last.Prev())), last)
	case s.Len() > 2 && last.Prev().Is("->"):
		return y.field(y.expression(s.Before(last.Prev())).Pointee(), last)
	case s.Len() == 1 && last.Is("this"):
		return Type{Record, classAround(last), 1}
	}
	if name, called, ok := s.Name(); ok && !called {
		return y.named(name, Variable, Parameter)
	}
	return Type{}
}

func classAround(t Token) *Decl {
	t.File.declare()
	for ; !t.atEnd(); t = t.Parent() {
		if d := t.File.bodies[t.index]; d != nil && d.Kind == Class {
			return d
		}
	}
	return nil
}

func (y *typer) field(object Type, name Token) Type {
	if object.Category() != Record || object.decl == nil {
		return Type{}
	}
	n := y.namesakes(name.Text())
	return y.agreed(n.meaning(n.byOwner[object.decl.Name.Text()]).Decls, Variable)
}

func (y *typer) named(name Token, kinds ...DeclKind) Type {
	decls := y.resolve(name).Decls
	if len(decls) == 1 && decls[0].Kind == MacroParameter {
		return y.argument(decls[0], name, !slices.Contains(kinds, Variable))
	}
	if name.Directive() != "" && name.File.innermost(name) == nil && slices.Contains(kinds, Variable) {
		return Type{} // any variable of that name could be in sight where the macro is used
	}
	if qualifier, qualified := qualifierOf(name); qualified && y.namesakes(name.Text()).byOwner[qualifier.Text()] == nil {
		return Type{}
	}
	// A member of some class may have nothing to do with a name that a base class, or an unseen header, declares.
	if len(decls) > 0 && !slices.ContainsFunc(decls[:min(len(decls), mostSteps)], func(d *Decl) bool { return inSight(d, name) }) {
		return Type{}
	}
	return y.agreed(decls, kinds...)
}

func inSight(d *Decl, name Token) bool {
	_, qualified := qualifierOf(name)
	return qualified || d.extent.Len() == 0 || d.extent.Holds(name)
}

// agreed is the type of some declarations, if they are all of the expected kinds and have the same one.
func (y *typer) agreed(decls []*Decl, kinds ...DeclKind) (agreed Type) {
	for i, d := range decls {
		if y.steps--; y.steps < 0 || !slices.Contains(kinds, d.Kind) {
			return Type{}
		}
		declared := y.declared(d)
		if i > 0 && declared != agreed {
			return Type{}
		}
		agreed = declared
	}
	return agreed
}

func (y *typer) declared(d *Decl) Type {
	switch {
	case d.Kind == Class:
		return Type{Record, d, 0}
	case d.Kind == TemplateParameter:
		return Type{Unknown, d, 0}
	case d.Kind == Alias && d.Specifiers.Has("using"):
		return standingFor(y.spelled(d.Value), d)
	case d.Kind == Alias:
		return standingFor(y.base(d.Specifiers).over(d.indirections), d)
	case d.Specifiers.Has("auto") && d.Kind == Variable:
		return y.expression(d.Value)
	}
	return y.base(d.Specifiers).over(d.indirections)
}

// standingFor lets two uses of one alias compare equal, although its type is unknown.
func standingFor(t Type, alias *Decl) Type {
	if t == (Type{}) {
		t.decl = alias
	}
	return t
}

// spelled is the type that a cast or an alias names.
func (y *typer) spelled(s Span) Type {
	t := y.base(s)
	for at := s.First(); s.Holds(at); at = at.skip() {
		if at.Is("*", "[") {
			t.depth++
		}
	}
	return t
}

// base is the type that some specifiers name, without their stars.
func (y *typer) base(specifiers Span) Type {
	name, floating := Token{File: specifiers.File}, false
	for t := specifiers.First(); specifiers.Holds(t); t = t.skip() {
		if t.Is("(") && !t.Prev().Is("__attribute__", "alignas", "__align__") {
			return Type{}
		}
		if t.IsWord() && !storageWords[t.Text()] && !specifierCalls[t.Text()] {
			name, floating = t, floating || floatingWords[t.Text()]
		}
	}
	switch {
	case name.atEnd():
		return Type{}
	case floating && isTypeWord(name.Text()):
		return Type{base: Floating}
	case integerWords[name.Text()], isStandardInteger(name.Text()) && name.File.innermost(name) == nil:
		return Type{base: Integer}
	}
	return y.named(name, Alias, Class, TemplateParameter)
}
