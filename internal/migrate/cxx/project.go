package cxx

import (
	"path/filepath"
	"slices"
	"strings"
)

// Project looks names up across files. It is not safe for concurrent use.
type Project struct {
	files  []*File
	byBase map[string][]*File
	// open returns the file at a path that an #include names, or nil.
	open     func(path string) *File
	folders  []string
	included map[*File][]*File

	includers map[*File][]*File
	mentions  map[string][]Token
	views     map[viewKey]*view
}

// NewProject searches for an included file beside its includer, then in the folders, then among the files.
func NewProject(files []*File, folders []string, open func(path string) *File) *Project {
	p := &Project{files: files, folders: folders, open: open, byBase: map[string][]*File{}, included: map[*File][]*File{}, views: map[viewKey]*view{}}
	for _, f := range files {
		p.byBase[filepath.Base(f.Path)] = append(p.byBase[filepath.Base(f.Path)], f)
	}
	return p
}

func (p *Project) includedBy(f *File) []*File {
	headers, known := p.included[f]
	if !known {
		f.Parse()
		for _, name := range f.includes {
			headers = append(headers, p.findHeader(f, name)...)
		}
		p.included[f] = headers
	}
	return headers
}

func (p *Project) findHeader(from *File, name string) (candidates []*File) {
	for _, folder := range append([]string{filepath.Dir(from.Path)}, p.folders...) {
		if header := p.open(filepath.Join(folder, name)); header != nil {
			return []*File{header}
		}
	}
	for _, f := range p.byBase[filepath.Base(name)] {
		if strings.HasSuffix("/"+f.Path, "/"+name) {
			candidates = append(candidates, f)
		}
	}
	return candidates
}

// reach returns the files, and all that next leads to from them.
func reach(files []*File, next func(*File) []*File) (reached []*File) {
	seen := map[*File]bool{}
	for queue := slices.Clone(files); len(queue) > 0; queue = queue[1:] {
		if f := queue[0]; !seen[f] {
			seen[f] = true
			reached, queue = append(reached, f), append(queue, next(f)...)
		}
	}
	return reached
}

// index reads every file, which only the following of names needs.
func (p *Project) index() {
	if p.mentions != nil {
		return
	}
	p.includers, p.mentions = map[*File][]*File{}, map[string][]Token{}
	for _, f := range reach(p.files, p.includedBy) {
		for _, header := range p.includedBy(f) {
			p.includers[header] = append(p.includers[header], f)
		}
		for t := range f.All().Tokens() {
			if t.IsWord() {
				p.mentions[t.Text()] = append(p.mentions[t.Text()], t)
			}
		}
	}
}

// Mentions lists every token with a spelling, in the files and in all that they include.
func (p *Project) Mentions(name string) []Token {
	p.index()
	return p.mentions[name]
}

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

// namesakes is the declarations of one name.
type namesakes struct {
	all, macros, shared []*Decl
	byOwner             map[string][]*Decl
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
		n := &namesakes{byOwner: map[string][]*Decl{}}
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
	if d.Kind != MacroParameter {
		n.all = append(n.all, d)
	}
	switch {
	case d.Kind == Macro:
		n.macros = append(n.macros, d)
	case !d.Local():
		n.shared = append(n.shared, d)
		for owner := d.Owner; owner != nil; owner = owner.Owner {
			n.byOwner[owner.Name.Text()] = append(n.byOwner[owner.Name.Text()], d)
			if owner.Kind != Enum { // an enumerator is also a member of what holds its enumeration
				break
			}
		}
	}
}

// Resolve returns every declaration that a name may mean, in any translation unit that holds it.
func (p *Project) Resolve(name Token) []*Decl { return p.view(viewKey{name.File, true}).resolve(name) }

// Visible returns the macros and the names outside functions that have a spelling, in a file and what it includes.
func (p *Project) Visible(f *File, name string) []*Decl {
	n := p.view(viewKey{f, false}).namesakes(name)
	return slices.Concat(n.macros, n.shared)
}

// ClassParameters takes the S of template <int S> void C<S>::f() {}, and returns the parameter of C that it repeats.
func (p *Project) ClassParameters(parameter *Decl) (repeated []*Decl) {
	if parameter.Kind != TemplateParameter || parameter.Owner == nil || !parameter.Owner.Name.InNamespace() {
		return nil
	}
	opener, _ := parameter.Owner.Name.Prev().Prev().Match()
	position := slices.IndexFunc(opener.Inside().splitDeclarations(), func(s Span) bool { return s.Len() == 1 && s.First().Is(parameter.Name.Text()) })
	for _, class := range p.Resolve(opener.Prev()) {
		for _, d := range class.templateParameters {
			if d.Position == position {
				repeated = append(repeated, d)
			}
		}
	}
	return repeated
}

// SeesAddressSpaces reports whether a file, or one that it includes, puts a type in a numbered address space.
func (p *Project) SeesAddressSpaces(f *File) bool {
	return p.view(viewKey{f, false}).addressSpaces
}

func (v *view) resolve(name Token) []*Decl {
	inner := name.File.innermost(name)
	if len(inner) > 0 && inner[0].Kind == MacroParameter {
		return inner
	}
	n := v.namesakes(name.Text())
	qualifier, qualified := qualifierOf(name)
	found := n.shared
	switch {
	case qualified && n.byOwner[qualifier] != nil:
		found = n.byOwner[qualifier]
	case qualified:
	case len(inner) > 0:
		found = inner
	case name.Directive() == "define": // it takes its meaning from wherever the macro is used
		return n.all
	}
	if len(n.macros) == 0 {
		return found
	}
	return slices.Concat(n.macros, found)
}

// qualifierOf returns the N of N::name or N<T>::name. A member of an object is qualified too, but by no name.
func qualifierOf(name Token) (qualifier string, qualified bool) {
	t := name.Prev()
	if t.Is("template") {
		t = t.Prev()
	}
	if !t.Is("::") {
		return "", t.Is(".", "->")
	}
	if opener, paired := t.Prev().Match(); paired {
		t = opener
	}
	return t.Prev().Text(), true
}
