package repair

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/load/toolchain"
)

// site is an operation in the source, or one of the calls and macros that lead to it.
type site struct {
	cxx.Token
	statement *cxx.Statement
}

// chain is the sites of one instruction in the files that can be read, outermost first.
type chain []site

func (e *editor) chain(p finding.Place) (c chain) {
	for _, frame := range slices.Backward(e.frames(p)) {
		f := e.parse(frame.File)
		if f == nil || toolchain.LanguageOf(frame.File) == toolchain.Assembly || frame.InRuntime() && !e.owners[f].editable {
			continue
		}
		if t, ok := f.TokenAt(frame.Line, frame.Column); ok && e.statement(t) != nil {
			c = e.expand(append(c, site{t, e.statement(t)}), p.What)
		}
	}
	return c
}

func (e *editor) frames(p finding.Place) []codeobj.Frame {
	own := codeobj.Frame{Location: p.Location, Column: p.Column}
	frames := e.object.Frames(p.Address)
	if origin := e.object.Origin(p.Address); origin != nil {
		return origin.Frames
	}
	if p.Address == 0 || !slices.ContainsFunc(frames, func(f codeobj.Frame) bool { return f.Location == p.Location }) {
		return []codeobj.Frame{own}
	}
	return frames
}

// expand goes on into the macro that a chain ends in, if the macro has just one operation of the kind.
// The compiler gives all of a macro's code the place of its name.
func (e *editor) expand(c chain, what string) chain {
	last := c[len(c)-1]
	macros := e.declarations(last.Token, cxx.Macro)
	if len(macros) != 1 || slices.ContainsFunc(c, func(s site) bool { return s.Definition() == macros[0] }) {
		return c
	}
	var found []cxx.Token
	for t := range macros[0].Value.Tokens() {
		if e.mayBe(t, what) {
			found = append(found, t)
		}
	}
	if len(found) != 1 {
		return c
	}
	return e.expand(append(c, site{found[0], e.statement(found[0])}), what)
}

// mayBe reports whether the compiler would place an operation of some kind at a token.
func (e *editor) mayBe(t cxx.Token, what string) bool {
	name := t.Text()
	if _, _, _, isCall := t.Call(); isCall {
		switch what {
		case "barrier":
			return e.isBarrier(t)
		case "load", "store":
			return strings.Contains(name, what)
		case "atomic":
			return strings.Contains(name, "atomic") && !strings.Contains(name, "load") && !strings.Contains(name, "store")
		}
		return strings.Contains(name, "fence") || strings.Contains(name, "atomic")
	}
	if what == "store" {
		_, ok := assignmentAt(site{t, e.statement(t)})
		return ok
	}
	return what == "load" && (isDereference(t) || t.Next().Is("[") && !t.Is("]"))
}

func isDereference(t cxx.Token) bool {
	before := t.Prev()
	return t.Is("*") && (!before.IsWord() || before.Is("return")) && !before.IsNumber() && !before.Is(")", "]")
}

// holds reports whether a statement leads to the chain's operation.
func (c chain) holds(s *cxx.Statement) bool {
	return slices.ContainsFunc(c, func(at site) bool { return s.Holds(at.Token) })
}

// likeliestFirst puts the sites in functions with one caller first, and of those the innermost. An edit to
// a function with several callers slows them all.
func (e *editor) likeliestFirst(c chain) chain {
	c = slices.DeleteFunc(slices.Clone(c), func(s site) bool { return !e.owners[s.File].editable })
	slices.Reverse(c)
	isShared := func(s site) int {
		d := s.Definition()
		if isKernel(d) {
			return 0
		}
		return min(max(len(e.uses(d))-1, 0), 1)
	}
	slices.SortStableFunc(c, func(a, b site) int { return isShared(a) - isShared(b) })
	return c
}

// identify names a failure by what it asks for, in terms that no edit moves.
func (e *editor) identify(f *finding.Finding) string {
	var name strings.Builder
	for _, r := range f.Remedies {
		written := e.draft.remediesAsWritten(r)[0]
		fmt.Fprint(&name, r.Action, r.Scope, written.At.Location, written.Other.Location)
		for _, s := range slices.Concat(e.chain(r.At), e.chain(r.Other)) {
			start, _ := s.Bytes()
			origin, written := e.draft.origin(e.owners[s.File], start)
			fmt.Fprintln(&name, s.File.Path, origin, written)
		}
	}
	return name.String()
}
