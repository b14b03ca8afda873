package repair

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// chosenFor recognises a scope that is one of several which the code chooses from, as a library does for its callers.
// It returns the scope that this choice stands for, or the narrowest if the condition does not say.
func (s *source) chosenFor(t cxx.Token) (meant access.Scope, isChosen bool) {
	switch before := beforeName(t); {
	case before.Is("?"):
		return scopeTestedAt(before.Prev()), true
	case before.Is("return") && before.Prev().Is(":"):
		return scopeTestedAt(before.Prev().Prev()), true
	case before.Is(":"):
		return widestUntested(before), true
	}
	for st := s.statement(t); st != nil && st.Parent != nil; st = st.Parent {
		if choice := st.Parent; choice.Kind == cxx.If && strings.Contains(strings.ToLower(choice.Head.Source()), "scope") {
			if choice.Children[0] != st || choice.Head.Has("||") {
				return access.Wave, true
			}
			return scopeTestedAt(choice.Head.Last()), true
		}
	}
	return access.Wave, t.Next().Is(":")
}

// scopeTestedAt takes the last token of S == scope::agent, or of case scope::agent.
func scopeTestedAt(t cxx.Token) access.Scope {
	c, _ := constantAt(t, scopeFamilies)
	if c.family == nil || !beforeName(t).Is("==", "case") {
		return access.Wave
	}
	return access.Scope(c.value)
}

// widestUntested takes the last colon of a chain of ?:, whose last value serves the scopes that no condition has named.
func widestUntested(colon cxx.Token) access.Scope {
	var tested []access.Scope
	for t := colon; !t.Is("", ";", "=", "return") && t.Parent() == colon.Parent(); t = t.Prev() {
		if t.Is("?") {
			tested = append(tested, scopeTestedAt(t.Prev()))
		}
	}
	if slices.Contains(tested, access.Wave) { // a condition of some other kind
		return access.Wave
	}
	widest := access.System
	for slices.Contains(tested, widest) {
		widest--
	}
	return widest
}
