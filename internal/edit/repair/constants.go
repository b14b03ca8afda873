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
		isTested := beforeName(t).Is("==", "!=", "case") || t.Next().Is("==", "!=")
		return constant{t, f, value}, !isTested && (f != quotedScopes || strings.HasPrefix(t.Parent().Prev().Text(), "__builtin_amdgcn_"))
	}
	return constant{}, false
}

// beforeName returns the token before a name and its qualifiers.
func beforeName(t cxx.Token) cxx.Token {
	for t.Prev().Is("::") {
		t = t.Prev().Prev()
	}
	return t.Prev()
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

// passedOrder is an order that a call passes, by itself or under a name.
type passedOrder struct {
	constant
	use  cxx.Span
	name *cxx.Decl // nil if the call spells it
}

func (s *source) ordersPassed(at cxx.Token) (passed []passedOrder) {
	_, name, opener, ok := at.Call()
	if !ok {
		return nil
	}
	closer, _ := opener.Match()
	for _, c := range s.constantsIn(cxx.Through(name, closer), orderFamilies) {
		passed = append(passed, passedOrder{constant: c})
	}
	for _, argument := range opener.Inside().SplitExpressions() {
		for _, d := range s.named(argument) {
			for _, c := range s.constantsIn(d.Value, orderFamilies) {
				passed = append(passed, passedOrder{c, argument, d})
			}
		}
	}
	if passed == nil {
		return s.defaultOrder(name, opener)
	}
	return passed
}

// defaultOrder is for a call that leaves out an order, as its next argument.
func (s *source) defaultOrder(name, opener cxx.Token) []passedOrder {
	position := 0
	if opener.Inside().Len() > 0 {
		position = len(opener.Inside().SplitExpressions())
	}
	for _, function := range s.declarations(name, cxx.Function) {
		for _, d := range function.Parts {
			if c, ok := constantAt(d.Value.Last(), orderFamilies); d.Position == position && d.Value.Len() > 0 && ok {
				return []passedOrder{{c, opener.Inside(), d}}
			}
		}
	}
	return nil
}

// passesOrder reports whether the first order of a call includes another.
func (s *source) passesOrder(at cxx.Token, order codeobj.Order) bool {
	passed := s.ordersPassed(at)
	return len(passed) > 0 && int(join(codeobj.Order(passed[0].value), order)) == passed[0].value
}

// raiseOrder strengthens an order that a call passes. takesOrder is set if it passes any.
func (s *source) raiseOrder(at cxx.Token, order codeobj.Order) (ways []way, takesOrder bool) {
	passed := s.ordersPassed(at)
	for _, p := range passed {
		switch raised := int(join(codeobj.Order(p.value), order)); {
		case raised == p.value:
		case p.name == nil:
			ways = append(ways, s.set(p.constant, raised)...)
		case p.name.Kind == cxx.Parameter:
			ways = append(ways, s.passOrder(at, p, raised)...)
		default:
			ways = append(ways, s.raiseNamedOrder(p.use, p.name, p.constant, raised)...)
		}
	}
	return ways, len(passed) > 0
}

// passOrder spells out an order in place of a default, which serves other calls too.
func (s *source) passOrder(call cxx.Token, p passedOrder, raised int) []way {
	whole, _, _, _ := call.Call()
	text := strings.TrimSuffix(p.name.Value.Source(), p.Text()) + p.family.names[raised] + ")"
	if p.use.Len() > 0 {
		text = ", " + text
	}
	return s.replace(only(whole.Last()), text)
}

// mendEnumerators is for a chain whose last call passes a library's own name of an order, which has a weaker value.
func (s *source) mendEnumerators(c chain) (ways []way) {
	if len(c) == 0 {
		return nil
	}
	for _, p := range s.ordersPassed(c[len(c)-1].Token) {
		for _, d := range s.declarations(p.Token, cxx.Enumerator) {
			if c, ok := constantAt(d.Value.First(), orderFamilies); d.Value.Len() == 1 && ok && c.value < p.value {
				ways = append(ways, s.set(c, p.value)...)
			}
		}
	}
	return ways
}

// raiseNamedOrder changes the name's definition if nothing else uses it, and else this one use.
func (s *source) raiseNamedOrder(use cxx.Span, d *cxx.Decl, c constant, raised int) []way {
	here, everywhere := s.replace(use, strings.Replace(d.Value.Source(), c.Text(), c.family.names[raised], 1)), s.set(c, raised)
	switch {
	case d.Value.Has("?"): // whose condition may mean nothing at the use
		return everywhere
	case len(s.uses(d)) == 1:
		return slices.Concat(everywhere, here)
	}
	return slices.Concat(here, everywhere)
}

// named returns the constants and macros that an expression may be, if it is only a name. Each is one value, or a choice.
func (s *source) named(expression cxx.Span) []*cxx.Decl {
	name, called, ok := expression.Name()
	if !ok || called {
		return nil
	}
	return slices.DeleteFunc(s.declarations(name, cxx.Variable, cxx.Macro), func(d *cxx.Decl) bool {
		const longestConstant = 7 // tokens, as in cuda::std::memory_order::relaxed
		_, _, isChoice := d.Value.Choice()
		return d.Value.Len() == 0 || !isChoice && (d.Value.Len() > longestConstant || d.Value.Has("("))
	})
}
