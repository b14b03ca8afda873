package cxx

import (
	"cmp"
	"slices"
)

// DeclKind is what a name was declared as.
type DeclKind uint8

// The kinds of declaration.
const (
	Variable DeclKind = iota
	Enumerator
	Alias
	Function
	Prototype
	Class
	Enum
	Namespace
	Macro
	Parameter
	TemplateParameter
	MacroParameter
)

// Decl is the declaration of one name.
type Decl struct {
	Kind DeclKind
	Name Token
	// Owner is what a parameter belongs to, or the class, enumeration or namespace of a member.
	Owner *Decl
	// Specifiers are the words before the name: its type, and static, const and the like.
	Specifiers Span
	// Value is an initialiser, a default argument, or the body of a macro or a function.
	Value Span
	// Parts are the parameters of a function or a macro, or the enumerators of an enumeration.
	Parts []*Decl
	// Position is a parameter's place in its list.
	Position int
	// FunctionLike marks a macro that takes arguments.
	FunctionLike bool

	templateParameters []*Decl
	indirections       int   // the stars and array bounds of the declarator
	extent             Span  // where the bare name means this; empty for a name that belongs to a namespace
	outer              *Decl // the declaration of the same name whose extent encloses this one's
}

// Local reports whether no other file can name the declaration.
func (d *Decl) Local() bool {
	return d.Kind >= Parameter || d.extent.Len() > 0 && (d.Owner == nil || d.Owner.Kind == Function)
}

// InTemplate reports whether the declaration is a member of a class template, which other code can specialise.
func (d *Decl) InTemplate() bool {
	return d.Owner != nil && d.Owner.Kind == Class && (d.Owner.templateParameters != nil || d.Owner.Name.Next().Is("<"))
}

// symbols is what a file declares.
type symbols struct {
	declared     map[int]*Decl      // by the name's token; nil until declare has run
	bodies       map[int]*Decl      // functions, classes, enumerations and namespaces, by their opening bracket
	named        map[string][]*Decl // all
	scoped       map[string][]*Decl // those with an extent, in the order of its start
	packs        map[string]bool
	initialisers []Span // of variables outside functions, in order
}

// Declares returns the declaration whose name is this very token, or nil.
func (t Token) Declares() *Decl {
	t.File.declare()
	return t.File.declared[t.index]
}

func (f *File) declare() {
	if f.declared != nil {
		return
	}
	all := f.All()
	f.declared, f.bodies, f.named, f.scoped = map[int]*Decl{}, map[int]*Decl{}, map[string][]*Decl{}, map[string][]*Decl{}
	f.packs = map[string]bool{}
	// Each pass needs the bodies that the one before it has found.
	for _, pass := range []func(Token){f.declareBody, f.declareWithin} {
		for t := range all.Tokens() {
			pass(t)
		}
	}
	for _, decls := range f.scoped {
		nest(decls)
	}
}

func (f *File) add(d *Decl) *Decl {
	name := d.Name.Text()
	f.declared[d.Name.index] = d
	d.Specifiers.File, d.Value.File = f, f // so that an empty span can be read like any other
	if d.Name.Prev().Is("...") {
		f.packs[name] = true
	}
	if d.extent.Len() > 0 {
		f.scoped[name] = append(f.scoped[name], d)
	}
	f.named[name] = append(f.named[name], d)
	return d
}

// nest orders the declarations of one name, and links each to the one around it.
func nest(decls []*Decl) {
	slices.SortStableFunc(decls, func(a, b *Decl) int { return cmp.Or(a.extent.lo-b.extent.lo, b.extent.hi-a.extent.hi) })
	for i := 1; i < len(decls); i++ {
		decls[i].outer = enclosing(decls[i-1], decls[i].extent.First())
	}
}

func enclosing(d *Decl, t Token) *Decl {
	for d != nil && !d.extent.Holds(t) {
		d = d.outer
	}
	return d
}

// innermost returns the declarations, one for each branch of an #if, that hide all others of a name.
func (f *File) innermost(name Token) (decls []*Decl) {
	f.declare()
	candidates := f.scoped[name.Text()]
	after, _ := slices.BinarySearchFunc(candidates, name.index+1, func(d *Decl, i int) int { return d.extent.lo - i })
	if after == 0 {
		return nil
	}
	for d := enclosing(candidates[after-1], name); d != nil && (decls == nil || d.extent.hi == decls[0].extent.hi); d = d.outer {
		decls = append(decls, d)
	}
	return decls
}

func (f *File) inInitialiser(t Token) bool {
	after, _ := slices.BinarySearchFunc(f.initialisers, t.index+1, func(s Span, i int) int { return s.lo - i })
	return after > 0 && f.initialisers[after-1].Holds(t)
}

// member gives a declaration the owner and the extent that follow from the brackets around its statement.
func (f *File) member(d *Decl, bracket Token) *Decl {
	owner := f.bodies[bracket.index]
	switch {
	case bracket.atEnd() && d.Name.Directive() != "":
		d.extent = d.Name.directive()
	case bracket.atEnd() || owner != nil && owner.Kind == Namespace:
		d.Owner = owner
	case owner != nil && owner.Kind == Class:
		d.Owner, d.extent = owner, bracket.Inside()
	case bracket.Is("("): // the head of an if or a loop
		d.extent = Span{f, d.Name.index, statementEnd(bracket.skip()).index}
	default:
		d.extent = bracket.Inside().After(d.Name.Prev())
	}
	return f.add(d)
}

// statementEnd returns the token after the statement or the declaration that starts at t.
func statementEnd(t Token) Token {
	for ; !t.atEnd() && !t.Is("}", ")"); t = t.skip() {
		if t.Is(";") || t.Is("{") && !t.skip().Is(",", ";", "{") {
			if t = t.skip(); !t.Is("else") {
				break
			}
		}
	}
	return t
}
