package repair

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// constant is a token that spells an order or a scope.
type constant struct {
	cxx.Token
	family *family
	value  int
}

func constantAt(t cxx.Token, families []*family) (constant, bool) {
	for _, f := range families {
		value, ok := f.value(t)
		if !ok {
			continue
		}
		first := t
		for first.Prev().Is("::") {
			first = first.Prev().Prev()
		}
		isTested := first.Prev().Is("==", "!=", "case") || t.Next().Is("==", "!=")
		return constant{t, f, value}, !isTested && (f != quotedScopes || strings.HasPrefix(t.Parent().Prev().Text(), "__builtin_amdgcn_"))
	}
	return constant{}, false
}

// constantsIn lists those of a span, but for the bodies of its lambdas. The least deeply nested come first.
func (s *source) constantsIn(span cxx.Span, families []*family) (found []constant) {
	for t := range span.Tokens() {
		if c, ok := constantAt(t, families); ok && s.statement(t) == s.statement(span.First()) {
			found = append(found, c)
		}
	}
	depth := func(t cxx.Token) (n int) {
		for ; span.Holds(t.Parent()); t = t.Parent() {
			n++
		}
		return n
	}
	slices.SortStableFunc(found, func(a, b constant) int { return depth(a.Token) - depth(b.Token) })
	return found
}

func (s *source) set(c constant, value int) []way {
	return s.replace(only(c.Token), c.family.names[value])
}

// join returns the weakest order that includes two.
func join(a, b codeobj.Order) codeobj.Order {
	if a.Acquires() && b == codeobj.Release || b.Acquires() && a == codeobj.Release {
		return max(a, b, codeobj.AcqRel)
	}
	return max(a, b)
}

// raiseOrder strengthens an order that a call passes, by itself or under a name. takesOrder is set if it passes any.
func (s *source) raiseOrder(at cxx.Token, order codeobj.Order) (ways []way, takesOrder bool) {
	_, name, opener, ok := at.Call()
	if !ok {
		return nil, false
	}
	closer, _ := opener.Match()
	for _, c := range s.constantsIn(cxx.Through(name, closer), orderFamilies) {
		if raised := join(codeobj.Order(c.value), order); int(raised) != c.value {
			ways = append(ways, s.set(c, int(raised))...)
		}
		takesOrder = true
	}
	for _, argument := range opener.Inside().SplitExpressions() {
		for _, d := range s.named(argument) {
			for _, c := range s.constantsIn(d.Value, orderFamilies) {
				ways, takesOrder = append(ways, s.raiseNamedOrder(argument, d, c, order)...), true
			}
		}
	}
	return ways, takesOrder
}

// raiseNamedOrder changes the name's definition if nothing else uses it, and else this one use.
func (s *source) raiseNamedOrder(use cxx.Span, d *cxx.Decl, c constant, order codeobj.Order) []way {
	raised := int(join(codeobj.Order(c.value), order))
	if raised == c.value {
		return nil
	}
	here, everywhere := s.replace(use, strings.Replace(d.Value.Source(), c.Text(), c.family.names[raised], 1)), s.set(c, raised)
	if len(s.uses(d)) == 1 {
		return slices.Concat(everywhere, here)
	}
	return slices.Concat(here, everywhere)
}

// named returns the constants and macros that an expression may be, if it is only a name.
func (s *source) named(expression cxx.Span) []*cxx.Decl {
	name, called, ok := expression.Name()
	if !ok || called {
		return nil
	}
	return slices.DeleteFunc(s.declarations(name, cxx.Variable, cxx.Macro), func(d *cxx.Decl) bool {
		const longestConstant = 7 // tokens, as in cuda::std::memory_order::relaxed
		return d.Value.Len() == 0 || d.Value.Len() > longestConstant || d.Value.Has("(")
	})
}
