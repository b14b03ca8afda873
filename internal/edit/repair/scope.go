package repair

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

var atomicFunction = regexp.MustCompile(`^(atomic[A-Z][A-Za-z]+)(_block|_system)?$`)

// widen looks for the narrow scope in the calls of a chain, and then in the declarations of what they mention.
func (s *source) widen(c chain, scope access.Scope) (ways []way) {
	var calls []cxx.Span
	for _, at := range slices.Backward(c) {
		whole, name, opener, ok := at.Call()
		if !ok {
			continue
		}
		calls = append(calls, whole)
		if match := atomicFunction.FindStringSubmatch(name.Text()); match != nil && slices.Contains(atomicSuffixes[:scope], match[2]) && scope > access.Workgroup {
			ways = append(ways, s.replace(only(name), match[1]+atomicSuffixes[scope])...)
		}
		if family := scopesTakenBy(name); family != nil && opener.Inside().Len() > 0 {
			arguments := opener.Inside().SplitExpressions()
			ways = append(ways, s.passScope(arguments[len(arguments)-1], family, scope)...)
		}
	}
	return append(ways, s.widenMentioned(calls, scope)...)
}

func scopesTakenBy(builtin cxx.Token) *family {
	switch {
	case strings.HasPrefix(builtin.Text(), "__scoped_atomic_"):
		return clangScopes
	case strings.HasPrefix(builtin.Text(), "__hip_atomic_"):
		return hipScopes
	}
	return nil
}

// passScope gives a builtin a constant of its own family, since the other's numbers mean other scopes.
func (s *source) passScope(argument cxx.Span, f *family, scope access.Scope) (ways []way) {
	wanted := f.names[scope]
	isNarrow := func(value cxx.Span) bool {
		c, isConstant := constantAt(value.First(), scopeFamilies)
		return value.Len() == 1 && (value.First().IsNumber() || isConstant && (c.family != f || c.value < int(scope)))
	}
	if isNarrow(argument) {
		return s.replace(argument, wanted)
	}
	for _, d := range s.named(argument) {
		if !isNarrow(d.Value) {
			continue
		}
		// A name that serves more than the two sides of one hand-over may be meant to be narrow elsewhere.
		here, everywhere := s.replace(argument, wanted), s.replace(d.Value, wanted)
		if _, isOwn := f.value(d.Value.First()); isOwn && len(s.uses(d)) > 2 {
			here, everywhere = everywhere, here
		}
		ways = slices.Concat(ways, everywhere, here)
	}
	return ways
}

// widenMentioned follows names to their types and values, the nearest first.
func (s *source) widenMentioned(spans []cxx.Span, scope access.Scope) (ways []way) {
	const farthest = 4
	seen := map[*cxx.Decl]bool{}
	for range farthest {
		var next []cxx.Span
		for _, span := range spans {
			ways = append(ways, s.widenAll(span, scope)...)
			for t := range span.Tokens() {
				for _, d := range s.declarations(t, cxx.Variable, cxx.Alias, cxx.Macro, cxx.Function, cxx.Parameter, cxx.TemplateParameter) {
					if !seen[d] {
						seen[d], next = true, append(next, typeAndValue(d))
					}
				}
			}
		}
		spans = next
	}
	return ways
}

// typeAndValue leaves out the body of a function, unless it does no more than return.
func typeAndValue(d *cxx.Decl) cxx.Span {
	whole := only(d.Name)
	if d.Specifiers.Len() > 0 {
		whole = cxx.Through(d.Specifiers.First(), d.Name)
	}
	if d.Value.Len() > 0 && (d.Kind != cxx.Function || d.Value.First().Is("return")) {
		whole = cxx.Through(whole.First(), d.Value.Last())
	}
	return whole
}

// widenAll changes the narrow scopes of a span together, since a type may be spelled twice.
func (s *source) widenAll(span cxx.Span, scope access.Scope) []way {
	var all way
	for t := range span.Tokens() {
		c, ok := constantAt(t, scopeFamilies)
		inLambda := span.Holds(t.Parent()) && t.Parent().Is("{") && t.Parent().Prev().Is("]")
		if !ok || c.value >= int(scope) || inLambda {
			continue
		}
		if meant, isChosen := s.chosenFor(t); !isChosen {
			all = append(all, slices.Concat(s.set(c, int(scope))...)...)
		} else if meant >= scope {
			all = append(all, slices.Concat(s.set(c, int(meant))...)...)
		}
	}
	if all == nil {
		return nil
	}
	return []way{all}
}
