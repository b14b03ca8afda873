package migrate

import (
	"fmt"
	"iter"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// references is the mentions of one spelling, by what they may mean.
type references struct {
	meanings    map[*cxx.Decl][]*cxx.Meaning
	tokens      map[*cxx.Meaning][]cxx.Token
	assignments map[*cxx.Meaning][]cxx.Token
	prototyped  bool
	sealed      func() bool // if it is the name of a class
}

func (w *follower) references(name string) *references {
	if w.names[name] == nil {
		r := &references{map[*cxx.Decl][]*cxx.Meaning{}, map[*cxx.Meaning][]cxx.Token{}, map[*cxx.Meaning][]cxx.Token{}, false,
			sync.OnceValue(func() bool { return w.tree.project.Sealed(name) })}
		for _, t := range w.tree.project.Mentions(name) {
			if t.Directive() != "undef" {
				r.add(t, w.tree.project.Resolve(t))
			}
		}
		w.names[name] = r
	}
	return w.names[name]
}

func (r *references) add(t cxx.Token, meaning *cxx.Meaning) {
	if r.tokens[meaning] == nil {
		for _, d := range meaning.Decls {
			r.meanings[d] = append(r.meanings[d], meaning)
		}
	}
	r.tokens[meaning] = append(r.tokens[meaning], t)
	if d := t.Declares(); d != nil {
		r.prototyped = r.prototyped || d.Kind == cxx.Prototype
	} else if _, isAssignment := t.Assigned(); isAssignment {
		r.assignments[meaning] = append(r.assignments[meaning], t)
	}
}

// to yields those of some mentions that may mean a declaration.
func (r *references) to(d *cxx.Decl, mentions map[*cxx.Meaning][]cxx.Token) iter.Seq[cxx.Token] {
	return func(yield func(cxx.Token) bool) {
		for _, meaning := range r.meanings[d] {
			for _, t := range mentions[meaning] {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// pinShared pins the groups whose names have a mention that no scope argument has led to, or users out of sight.
func (w *follower) pinShared() {
	type question struct {
		meaning *cxx.Meaning
		class   string // the sealed class whose member is asked about, if it is one
	}
	reasons := map[question]string{}
	for _, c := range w.found {
		r, class := w.references(c.decl.Name.Text()), w.sealedClassOf(c.decl)
		for _, meaning := range r.meanings[c.decl] {
			q := question{meaning, class}
			if _, known := reasons[q]; !known {
				reasons[q] = w.otherUse(r.tokens[meaning], class)
			}
			c.group.pin(reasons[q])
		}
		if !c.decl.Local() {
			c.group.pin(w.pasting(c.decl.Name.Text()))
		}
		if owner := takenBy(c.decl); owner != nil && c.group.root().pinned == "" {
			c.group.pin(w.tree.exposure(owner))
		}
	}
}

// pasting says where a macro may build a name from its start or its end, if one may. Such a use has no mention.
func (w *follower) pasting(name string) string {
	const shortest = 2
	for cut := shortest; cut <= len(name)-1; cut++ {
		for _, fragment := range []string{name[:cut], name[len(name)-cut:]} {
			if t := w.pastedAt(fragment); t.File != nil {
				return fmt.Sprintf("`%s` may be pasted together at %s", name, place(t))
			}
		}
	}
	return ""
}

// pastedAt finds a word beside a ##, or one that ends in an underscore and is given to a macro as in JOIN(SCOPE_, x).
func (w *follower) pastedAt(fragment string) cxx.Token {
	at, known := w.fragments[fragment]
	if known {
		return at
	}
	for _, t := range w.tree.project.Mentions(fragment) {
		if t.Next().Is("##") || t.Prev().Is("##") || strings.HasSuffix(fragment, "_") && t.Prev().Is("(") && t.Next().Is(",") {
			at = t
			break
		}
	}
	w.fragments[fragment] = at
	return at
}

// sealedClassOf returns the name of a member's class, if the member can be reached by no other name.
func (w *follower) sealedClassOf(member *cxx.Decl) string {
	if member.Local() || member.Owner == nil || member.Owner.Kind != cxx.Class || !w.references(member.Owner.Name.Text()).sealed() {
		return ""
	}
	return member.Owner.Name.Text()
}

func (w *follower) otherUse(mentions []cxx.Token, sealedClass string) string {
	for _, t := range mentions {
		if !w.followed[t] && t.Declares() == nil && (sealedClass == "" || w.tree.project.MayMeanMemberOf(t, sealedClass)) {
			return fmt.Sprintf("`%s` has another use at %s", t.Text(), place(t))
		}
	}
	return ""
}
