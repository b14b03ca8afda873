package migrate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// origin sums up the values that can reach a scope argument. A token is unset if there is no such value.
type origin struct {
	old, new cxx.Token // a scope constant of each family
	cluster  bool
	unsure   bool      // a name on the way may mean something that is out of sight
	several  bool      // or one of several things that are in sight
	lost     *obstacle // the first value that could not be followed
}

func (o origin) with(other origin) origin {
	if o.old.File == nil {
		o.old = other.old
	}
	if o.new.File == nil {
		o.new = other.new
	}
	if o.lost == nil {
		o.lost = other.lost
	}
	o.cluster, o.unsure, o.several = o.cluster || other.cluster, o.unsure || other.unsure, o.several || other.several
	return o
}

func lost(format string, arguments ...any) origin {
	return origin{lost: &obstacle{fmt.Sprintf(format, arguments...), finding.PassScopeConstant}}
}

// group is scope arguments, names and constants that pass values to each other. They are renumbered together or not at all.
type group struct {
	merged  *group
	sourced bool   // by a constant
	pinned  string // why they must keep HIP's numbers
}

func (g *group) root() *group {
	for g.merged != nil {
		if g.merged.merged != nil {
			g.merged = g.merged.merged
		}
		g = g.merged
	}
	return g
}

func (g *group) join(other *group) {
	if g, other = g.root(), other.root(); g != other {
		other.merged, g.sourced = g, g.sourced || other.sourced
		g.pin(other.pinned)
	}
}

func (g *group) pin(reason string) {
	if g = g.root(); g.pinned == "" {
		g.pinned = reason
	}
}

// constant is a token that gives a scope its old number.
type constant struct {
	scope int
	group *group
}

// carrier is a macro, a variable, a parameter or a function through which a scope passes.
type carrier struct {
	decl   *cxx.Decl
	group  *group
	origin origin
}

// follower traces scope arguments back to their constants.
type follower struct {
	tree      *Tree
	constants map[cxx.Token]constant
	carriers  map[*cxx.Decl]*carrier
	mentions  map[usage]*carrier // spares reading many declarations of a name at each of its many uses
	found     []*carrier         // in the order of discovery
	followed  map[cxx.Token]bool // the mentions of carriers that pass a scope on
	fragments map[string]cxx.Token
	names     map[string]*references
}

type usage struct {
	meaning *cxx.Meaning
	called  bool
}

func newFollower(tree *Tree) *follower {
	return &follower{tree: tree, constants: map[cxx.Token]constant{}, carriers: map[*cxx.Decl]*carrier{},
		mentions: map[usage]*carrier{}, followed: map[cxx.Token]bool{}, fragments: map[string]cxx.Token{}, names: map[string]*references{}}
}

// follow adds to g all that an expression takes its value from.
func (w *follower) follow(expression cxx.Span, g *group) (o origin) {
	for _, branch := range expression.Branches() {
		o = o.with(w.followBranch(branch.Unparenthesised(), g))
	}
	return o
}

func (w *follower) followArgument(argument cxx.Argument, g *group) (o origin) {
	for _, part := range argument.Parts {
		o = o.with(w.followBranch(part.Unparenthesised(), g))
	}
	return o
}

func (w *follower) followBranch(e cxx.Span, g *group) origin {
	if a, b, isChoice := e.Choice(); isChoice {
		return w.follow(a, g).with(w.follow(b, g))
	}
	if _, operand, isCast := e.Cast(); isCast {
		return w.follow(operand, g)
	}
	if first := e.First(); first.Is(oldScopePrefix) && e.Len() > 1 && pastedEnd(first) == e.Last() {
		g.root().sourced = true
		g.pin("its name is pasted together at " + place(first))
		return origin{old: first}
	}
	if e.Len() == 1 {
		if o, isConstant := w.followConstant(e.First(), g); isConstant {
			return o
		}
	}
	if name, called, isName := e.Name(); isName {
		return w.followName(name, called, g)
	}
	return lost("`%v` at %s is neither a scope constant nor a name for one", e, place(e.First()))
}

func (w *follower) followConstant(t cxx.Token, g *group) (origin, bool) {
	if isNewScope(t.Text()) {
		return origin{new: t}, true
	}
	o, number := origin{old: t}, oldScope(t.Text())
	if t.IsNumber() {
		value, _ := strconv.ParseInt(strings.TrimRight(t.Text(), "uUlL"), 0, 8)
		o, number = origin{}, int(value)
	}
	if number < 1 || number >= len(scopes) {
		return origin{}, false
	}
	g.root().sourced = true
	if known, seen := w.constants[t]; seen {
		g.join(known.group)
	}
	if w.constants[t], o.cluster = (constant{number, g}), number == clusterScope; !w.tree.owns(t.File) {
		o.lost = &obstacle{"its scope is set at " + place(t) + ", outside the paths given", finding.AddScopesFile}
	}
	return o, true
}

func (w *follower) followName(name cxx.Token, called bool, g *group) origin {
	w.followed[name] = true
	key := usage{w.tree.project.Resolve(name), called}
	c := w.mentions[key]
	if c == nil {
		c = &carrier{group: &group{}}
		w.mentions[key] = c
		decls := slices.DeleteFunc(slices.Clone(key.meaning.Decls), func(d *cxx.Decl) bool {
			return d.Kind == cxx.Prototype || called != (d.Kind == cxx.Function || d.FunctionLike)
		})
		if len(decls) == 0 {
			delete(w.mentions, key)
			return lost("`%s` at %s has no definition in these files", name.Text(), place(name))
		}
		c.origin = w.followDecls(decls, c.group)
	}
	if g.join(c.group); w.tree.project.Certain(name) {
		return c.origin
	}
	g.pin(fmt.Sprintf("`%s` at %s may be the member of a class that is out of sight", name.Text(), place(name)))
	return c.origin.with(origin{unsure: true})
}

func (w *follower) followDecls(decls []*cxx.Decl, g *group) (o origin) {
	for _, d := range decls {
		c := w.carrier(d)
		g.join(c.group)
		o = o.with(c.origin).with(origin{several: !sameOwner(d, decls[0]) || d != decls[0] && d.Local()})
	}
	return o
}

// sameOwner takes the specialisations of a class template for one class, since any of them can be meant.
func sameOwner(a, b *cxx.Decl) bool {
	return a.Owner == b.Owner || a.InTemplate() && b.InTemplate() && a.Owner.Name.Text() == b.Owner.Name.Text() &&
		a.Owner.Owner.Path() == b.Owner.Owner.Path()
}

// carrier follows a declaration once. While that is under way, a cycle sees it as empty.
func (w *follower) carrier(d *cxx.Decl) *carrier {
	if w.carriers[d] == nil {
		c := &carrier{decl: d, group: &group{}}
		w.carriers[d], w.found = c, append(w.found, c)
		c.origin = w.followDecl(d, c.group)
	}
	return w.carriers[d]
}
