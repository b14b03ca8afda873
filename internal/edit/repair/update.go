package repair

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

var atomicVerbs = map[string]string{"+": "Add", "-": "Sub", "&": "And", "|": "Or", "^": "Xor", "max": "Max", "min": "Min", ">": "Max", "<": "Min"}

// updateAtomically joins a load, one operation and a store. The launch may have had one workgroup, so the scope is
// no less than the device's, which costs an atomic nothing.
func (e *editor) updateAtomically(c chain, scope access.Scope) (ways []way) {
	if len(c) == 0 {
		return nil
	}
	at := c[len(c)-1]
	a, ok := assignmentAt(at)
	if !ok || e.isValueOfMacro(at.statement) {
		return nil
	}
	whole := a.whole
	var verb, operand string
	switch {
	case a.value.Len() == 0:
		verb, operand = a.operator[:1], "1"
	case a.operator != "=":
		verb, operand = a.operator[:1], a.value.Source()
	default:
		if verb, operand = a.operation(); verb == "" {
			whole, verb, operand = a.guardedExtreme(at.statement)
		}
	}
	if verb == "" {
		return nil
	}
	call := func(verb, operand string) []way {
		return e.replace(whole, fmt.Sprintf("atomic%s%s(%s, %s)", verb, atomicSuffixes[max(scope, access.Agent)], addressOf(a.target), operand))
	}
	if ways = call(atomicVerbs[verb], operand); verb == "-" {
		ways = append(ways, call("Add", "-("+operand+")")...) // there is no atomicSub for every type
	}
	return ways
}

// isValueOfMacro reports whether a statement is all of a macro whose value is used, which an atomic's would differ from.
func (e *editor) isValueOfMacro(s *cxx.Statement) bool {
	return s.Parent.Kind == cxx.MacroBody && !s.Last().Is(";") && slices.ContainsFunc(e.uses(s.First().Definition()), func(use cxx.Token) bool {
		last := use
		if closer, isCall := use.Next().Match(); isCall {
			last = closer
		}
		return !cxx.Discarded(use, last)
	})
}

func same(a, b cxx.Span) bool {
	texts := func(s cxx.Span) (all []string) {
		for t := range s.Unparenthesised().Tokens() {
			all = append(all, t.Text())
		}
		return all
	}
	return slices.Equal(texts(a), texts(b))
}

// operation takes apart x = x + v and x = max(x, v), with the operands in either order where that is the same.
func (a assignment) operation() (verb, operand string) {
	value := a.value.Unparenthesised()
	var operands []cxx.Span
	if whole, name, opener, ok := value.First().Call(); ok && whole == value && name.Is("min", "max") {
		verb, operands = name.Text(), opener.Inside().SplitExpressions()
	} else if operator, ok := soleOperator(value); ok {
		verb, operands = operator.Text(), []cxx.Span{value.Before(operator), value.After(operator)}
	}
	switch {
	case len(operands) != 2:
	case same(operands[0], a.target):
		return verb, operands[1].Source()
	case same(operands[1], a.target) && verb != "-":
		return verb, operands[0].Source()
	}
	return "", ""
}

// soleOperator returns the one binary operator of an expression that binds more loosely than a product.
func soleOperator(expression cxx.Span) (operator cxx.Token, ok bool) {
	count := 0
	for t := range expression.Outermost() {
		if t != expression.First() && t.Is("+", "-", "&", "|", "^", "<<", "<", ">", "<=", "==", "!=", "&&", "||", "?", "=") {
			operator, count = t, count+1
		}
	}
	return operator, count == 1 && operator.Is("+", "-", "&", "|", "^")
}

// guardedExtreme takes apart if (v > x) x = v, and returns all of it but the last semicolon.
func (a assignment) guardedExtreme(s *cxx.Statement) (whole cxx.Span, verb, operand string) {
	guard := s.Parent
	if guard.Kind != cxx.If || len(guard.Children) != 1 {
		return whole, "", ""
	}
	comparison, ok := guard.Head.Find("<", ">")
	if !ok {
		return whole, "", ""
	}
	whole = cxx.Through(guard.First(), a.whole.Last())
	switch left, right := guard.Head.Before(comparison), guard.Head.After(comparison); {
	case same(left, a.value) && same(right, a.target):
		return whole, comparison.Text(), a.value.Source()
	case same(left, a.target) && same(right, a.value):
		return whole, map[string]string{"<": ">", ">": "<"}[comparison.Text()], a.value.Source()
	}
	return whole, "", ""
}
