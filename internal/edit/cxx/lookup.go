package cxx

import "slices"

// view is the declarations that some files hold.
type view struct {
	files         []*File
	named         map[string]*namesakes
	addressSpaces bool
}

type viewKey struct {
	file          *File
	withIncluders bool
}

// Meaning is every declaration that a name may stand for. Mentions that mean the same share one.
type Meaning struct {
	Decls     []*Decl
	hasMember bool // of a class
	isOpen    bool // it may be a type with members that are declared elsewhere
}

func newMeaning(decls []*Decl) *Meaning {
	m := &Meaning{Decls: decls}
	for _, d := range decls {
		m.hasMember = m.hasMember || d.Owner != nil && d.Owner.Kind == Class
		m.isOpen = m.isOpen || d.Kind == Alias || d.Kind == Macro || d.Kind > Parameter || d.Kind == Class && Between(d.Name, d.Value.First()).Has(":")
	}
	return m
}

// namesakes is the declarations of one name.
type namesakes struct {
	all, macros, functions, shared []*Decl
	byOwner                        map[string][]*Decl // by the owner's name
	byNamespace                    map[string][]*Decl // by its whole path
	meanings                       map[selection]*Meaning
}

func (p *Project) view(key viewKey) *view {
	if p.views[key] == nil {
		roots := []*File{key.file}
		if key.withIncluders {
			p.index()
			roots = reach(roots, func(f *File) []*File { return p.includers[f] })
		}
		files := reach(roots, p.includedBy)
		p.views[key] = &view{files, map[string]*namesakes{}, slices.ContainsFunc(files, func(f *File) bool { return f.addressSpaces })}
	}
	return p.views[key]
}

func (v *view) namesakes(name string) *namesakes {
	if v.named[name] == nil {
		n := &namesakes{byOwner: map[string][]*Decl{}, byNamespace: map[string][]*Decl{}, meanings: map[selection]*Meaning{}}
		for _, f := range v.files {
			f.declare()
			for _, d := range f.named[name] {
				n.add(d)
			}
		}
		v.named[name] = n
	}
	return v.named[name]
}

func (n *namesakes) add(d *Decl) {
	switch d.Kind {
	case MacroParameter:
		return
	case Macro:
		n.macros = append(n.macros, d)
		return
	case Function, Prototype:
		n.functions = append(n.functions, d)
	}
	if n.all = append(n.all, d); d.Local() {
		return
	}
	n.shared = append(n.shared, d)
	for owner := d.Owner; owner != nil; owner = owner.Owner {
		n.byOwner[owner.Name.Text()] = append(n.byOwner[owner.Name.Text()], d)
		if owner.Kind == Namespace {
			n.byNamespace[owner.Path()] = append(n.byNamespace[owner.Path()], d)
		}
		// An enumerator is also a member of what holds its enumeration, and so is all in a namespace with no name.
		if owner.Kind != Enum && !owner.Name.Is("namespace", "extern") {
			break
		}
	}
}

// Path spells a namespace with those around it.
func (d *Decl) Path() string {
	if d == nil {
		return ""
	}
	return d.Owner.Path() + "::" + Between(d.Specifiers.First(), d.Name.Next()).String()
}

// selection identifies a list of declarations without reading it.
type selection struct {
	first, last *Decl
	count       int
}

// meaning adds the macros, which take no notice of scopes.
func (n *namesakes) meaning(decls []*Decl) *Meaning {
	var key selection
	if len(decls) > 0 {
		key = selection{decls[0], decls[len(decls)-1], len(decls)}
	}
	if n.meanings[key] == nil {
		n.meanings[key] = newMeaning(slices.Concat(n.macros, decls))
	}
	return n.meanings[key]
}

// Resolve returns what a name may mean, in any translation unit that holds it.
func (p *Project) Resolve(name Token) *Meaning { return p.view(viewKey{name.File, true}).resolve(name) }

// Callables returns the macros and the functions that have a spelling, in a file and what it includes.
func (p *Project) Callables(f *File, name string) []*Decl {
	n := p.view(viewKey{f, false}).namesakes(name)
	return n.meaning(n.functions).Decls
}

func (v *view) resolve(name Token) *Meaning {
	inner := name.File.innermost(name)
	if len(inner) > 0 && inner[0].Kind == MacroParameter {
		return newMeaning(inner)
	}
	n := v.namesakes(name.Text())
	qualifier, qualified := qualifierOf(name)
	switch {
	case qualifier.Is("std"), qualifier.Prev().Is("::") && qualifier.Prev().Prev().Is("std"):
		return n.meaning(nil)
	case qualified && n.byOwner[qualifier.Text()] != nil:
		return n.meaning(n.byOwner[qualifier.Text()])
	case qualified:
		return n.meaning(n.shared)
	case len(inner) > 0:
		return n.meaning(inner)
	case name.Directive() == "define": // it takes its meaning from wherever the macro is used
		return n.meaning(n.all)
	}
	return n.meaning(n.nearest(name))
}

// nearest returns the declarations in the innermost namespace around a name that has any.
// In a member function the name may be a member's, of any class.
func (n *namesakes) nearest(name Token) []*Decl {
	for t := name.Parent(); !t.atEnd(); t = t.Parent() {
		switch d := t.File.bodies[t.index]; {
		case d == nil:
		case d.Kind == Class || d.Name.InNamespace() && d.Kind == Function:
			return n.shared
		case d.Kind == Namespace && n.byNamespace[d.Path()] != nil:
			return n.byNamespace[d.Path()]
		}
	}
	return n.shared
}

// qualifierOf returns the N of N::name or N<T>::name. A member of an object is qualified too, but by no name.
func qualifierOf(name Token) (qualifier Token, qualified bool) {
	t := name.Prev()
	if t.Is("template") {
		t = t.Prev()
	}
	if !t.Is("::") {
		return Token{File: t.File, index: -1}, t.Is(".", "->")
	}
	if opener, paired := t.Prev().Match(); paired {
		t = opener
	}
	return t.Prev(), true
}
