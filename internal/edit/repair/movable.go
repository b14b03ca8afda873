package repair

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// canMovePast reports whether an expression does nothing but give a value, which some code leaves as it is.
// An lvalue may read memory, since it is still evaluated only once for each store.
func (e *editor) canMovePast(expression, code cxx.Span, isLvalue bool, expanding ...*cxx.Decl) bool {
	for t := range expression.Tokens() {
		_, name, _, isCall := t.Call()
		if isAssigning(t) || t.Is(";") || isCall && name == t && !t.Is("min", "max") || !isLvalue && (t.Is("[", "->") || isDereference(t)) {
			return false
		}
		for _, d := range e.declarations(t, cxx.Variable, cxx.Parameter, cxx.Macro) {
			isMemory := !d.Local() && !d.Specifiers.Has("const", "constexpr") || d.Specifiers.Has("__shared__", "static", "&")
			switch {
			case d.Kind == cxx.Macro:
				if slices.Contains(expanding, d) || !e.canMovePast(d.Value, code, isLvalue, append(expanding, d)...) {
					return false
				}
			case isMemory && !isLvalue, slices.ContainsFunc(e.uses(d), func(use cxx.Token) bool { return e.mayAssign(use, code) }):
				return false
			}
		}
	}
	return true
}

// mayAssign reports whether some code changes a variable at a mention of it, or may through its address.
func (e *editor) mayAssign(use cxx.Token, code cxx.Span) bool {
	last := use
	for last.Next().Is(".") {
		last = last.Next().Next()
	}
	isTaken := use.Prev().Is("&") && !use.Next().Is("[")
	return code.Holds(use) && (isAssigning(last.Next()) || use.Prev().Is("++", "--")) || (isTaken || code.Holds(use)) && e.mayBeChangedBy(use)
}
