package repair

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// resetFirst is for a token that is passed on, and whose old slot the next statement clears, too late if the token has
// come round by then. It swaps the two statements, and makes the passing a release.
func (e *editor) resetFirst(reset, passing chain, scope access.Scope) []way {
	for i := range min(len(reset), len(passing)) {
		first, second := passing[i].statement, reset[i].statement
		if first == second {
			continue
		}
		if !slices.Contains(point{second, false}.neighbours(false, 1), first) || !e.isLoneStore(first) || !e.isLoneStore(second) {
			return nil
		}
		ways := together(e.replaceLine(first, second), e.replaceLine(second, first))
		if e.passesOrder(passing[i].Token, codeobj.Release) {
			return ways
		}
		return together(point{first, true}.insert(e.source, e.fences(first.First(), codeobj.Release, scope)[0]), ways)
	}
	return nil
}

// isLoneStore reports whether a statement is one assignment or one atomic store, whose operands read only local variables.
func (e *editor) isLoneStore(s *cxx.Statement) bool {
	if s.Kind != cxx.Simple {
		return false
	}
	if operator, found := s.Find("="); found {
		a, ok := assignmentAt(site{operator, s})
		return ok && e.canMovePast(a.target, s.After(operator), true) && e.canMovePast(a.value, a.value, false) && cxx.LocalVariable(a.target) == nil
	}
	whole, name, opener, ok := s.First().Call()
	return ok && whole.Last().Next() == s.Last() && (e.mayBe(name, "store") || name.Is("atomicExch")) && e.canMovePast(opener.Inside(), opener.Inside(), true)
}

// replaceLine puts one statement in the place of another, with the comment that ends its line if both have lines of their own.
func (e *editor) replaceLine(old, with *cxx.Statement) []way {
	ways := e.replace(old.Span, with.Source())
	if from, to := layoutOf(with), layoutOf(old); ways != nil && from.startsLine && from.endsLine && to.startsLine && to.endsLine {
		start, _ := with.Bytes()
		ways[0][0].End, ways[0][0].Text = to.endOfLine, with.File.Text[start:from.endOfLine]
	}
	return ways
}
