package repair

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// These edits make room for a barrier where the source has none: within an assignment, or within an if that only some
// threads enter. Each thread still does what it did, in the same order.

// split lists the ways to part two accesses that lie in one statement or under one condition.
func (e *editor) split(one, other chain) []way {
	for i := range min(len(one), len(other)) {
		a, b := one[i], other[i]
		switch {
		case a.Token == b.Token:
			continue
		case a.statement == b.statement:
			return slices.Concat(e.splitAssignment(a, b), e.splitAssignment(b, a))
		case a.File != b.File:
			return nil
		case b.Precedes(a.Token):
			a, b = b, a
		}
		for s := range b.statement.Outwards() {
			if guard := e.guardOf(s); guard != nil && s.Parent != guard && s.Parent.Holds(a.Token) && !s.Holds(a.Token) {
				return e.splitGuard(guard, s, carried{})
			}
		}
		return nil
	}
	return nil
}

// guardOf returns the if that a statement lies directly in, where all threads reach that if but may not all enter it.
func (e *editor) guardOf(s *cxx.Statement) *cxx.Statement {
	guard := s.Parent
	if guard.Kind == cxx.Block && guard.Parent != nil {
		guard = guard.Parent
	}
	if guard.Kind != cxx.If || !guard.First().Is("if") || len(guard.Children) != 1 || !canHaveNeighbours(guard) || guard.HasConditionals() ||
		!e.allThreadsReach(point{guard, false}) || e.allThreadsReach(point{s, false}) {
		return nil
	}
	return guard
}

// splitAssignment turns s[t] += s[t - 1] into a load, a barrier and a store.
func (e *editor) splitAssignment(load, store site) []way {
	a, ok := assignmentAt(store)
	s := store.statement
	if !ok || !a.value.Holds(load.Token) || !canHaveNeighbours(s) || !e.canMovePast(a.target, a.value, true) {
		return nil
	}
	name := unusedName(s.File, "loaded")
	if e.allThreadsReach(point{s, false}) {
		return together(e.surround(s, []string{fmt.Sprintf("const auto %s = %s;", name, a.value.Source()), e.barrierIn(s)}, nil), e.replace(a.value, name))
	}
	guard := e.guardOf(s)
	if guard == nil {
		return nil
	}
	// The variable has the target's type, so it takes only a value that would have had that type anyway.
	value, stored := a.value.Source(), e.replace(a.value, name)
	if operand, ok := load.Operand(); a.operator != "=" && (!ok || operand != a.value || !load.Is(a.target.First().Text())) {
		value, stored = fmt.Sprintf("%s %s (%s)", a.target.Source(), a.operator[:1], value), e.replace(cxx.Through(store.Token, a.value.Last()), "= "+name)
	}
	c := carried{[]string{fmt.Sprintf("%s %s{};", e.typeOf(a.target), name)}, []string{fmt.Sprintf("%s = %s;", name, value)}, a.value}
	if len(point{s, false}.neighbours(false, 1)) > 0 {
		return together(e.splitGuard(guard, s, c), stored)
	}
	if !e.canMovePast(guard.Head, a.value, false) {
		return nil
	}
	condition := guard.Before(guard.Children[0].First()).Source()
	return together(e.surround(guard, append(c.declarations, condition+" "+c.assignments[0], e.barrierIn(guard)), nil), stored)
}

// carried is what the first part of a split if works out for the second.
type carried struct {
	declarations []string // which go before both parts
	assignments  []string // which end the first
	moved        cxx.Span // the code that they take out of the second
}

// splitGuard closes an if before one of its statements, and opens it again after a barrier.
func (e *editor) splitGuard(guard, second *cxx.Statement, c carried) []way {
	block := second.Parent
	first, rest := cxx.Between(block.First(), second.First()), block.After(second.First().Prev())
	if !e.mayChange(guard.First()) || !e.canMovePast(guard.Head, cxx.Through(first.First(), second.Last()), false) ||
		slices.ContainsFunc(point{second, false}.neighbours(false, len(block.Children)), leavesBlock) {
		return nil
	}
	var w way
	isInRest := func(use cxx.Token) bool { return rest.Holds(use) && !c.moved.Holds(use) }
	for t := range first.Outermost() {
		d := t.Declares()
		if d == nil || e.statement(t).Parent != block {
			continue
		}
		// An object that is only constructed may be a guard, whose end must not come sooner.
		if kind := e.DeclaredType(d).Category(); !t.Next().Is("=") && (kind == cxx.Record || kind == cxx.Unknown) {
			return nil
		}
		if !slices.ContainsFunc(e.uses(d), isInRest) {
			continue
		}
		declaration, assigned, ok := e.hoist(d, guard)
		if !ok {
			return nil
		}
		c.declarations, w = append(c.declarations, declaration), append(w, assigned...)
	}
	last, outer := point{second, false}.neighbours(false, 1)[0], layoutOf(guard)
	l, reopening := layoutOf(last), []string{"}", e.barrierIn(guard), cxx.Through(guard.First(), block.First()).Source()}
	at, text := l.endOfLine, l.lines(c.assignments)+outer.lines(reopening)
	if !l.endsLine || l.inMacro {
		_, at = last.Bytes()
		text = " " + strings.Join(slices.Concat(c.assignments, reopening), " ")
	}
	return together(e.surround(guard, c.declarations, nil), []way{append(w, e.edit(guard.File, at, at, text))})
}

// leavesBlock reports whether a statement may jump, so that its thread would miss a barrier after it.
func leavesBlock(s *cxx.Statement) bool {
	for inner := range s.Inwards() {
		if inner.Kind == cxx.Label || inner.Kind == cxx.Simple && isJump(inner) && !(inner.First().Is("break", "continue") && isCaught(inner, s.Parent)) {
			return true
		}
	}
	return false
}

// hoist moves the declaration of T name = value; out of an if, and leaves the assignment.
func (e *editor) hoist(d *cxx.Decl, guard *cxx.Statement) (declaration string, assigned way, ok bool) {
	s := e.statement(d.Name)
	isPlain := d.Kind == cxx.Variable && d.BaseType() != "" && d.Stars() == 0 && !d.Specifiers.Has("&", "volatile")
	if !isPlain || s.First() != d.Specifiers.First() || d.Name.Prev().Is(",") || !d.Name.Next().Is("=") || d.Value.Last().Next() != s.Last() {
		return "", nil, false
	}
	for t := range d.Name.Definition().Value.Tokens() {
		if t.Is(d.Name.Text()) && !t.Prev().Is(".", "->") && (!guard.Holds(t) || t.Precedes(d.Name)) {
			return "", nil, false // which would now mean this variable, or clash with it
		}
	}
	return fmt.Sprintf("%s %s{};", d.BaseType(), d.Name.Text()), slices.Concat(e.replace(cxx.Through(s.First(), d.Name), d.Name.Text())...), true
}

// typeOf spells the type of an array's element as its declaration does, where that is plain.
func (e *editor) typeOf(element cxx.Span) string {
	if arrays := e.declarations(element.First(), cxx.Variable, cxx.Parameter); len(arrays) == 1 && !element.Has(".", "->") {
		var words []string
		for t := range arrays[0].Specifiers.Tokens() {
			if !t.Is("__shared__", "__device__", "extern", "static", "volatile", "const", "__restrict__", "__restrict", "*") {
				words = append(words, t.Text())
			}
		}
		if spelled := strings.Join(words, " "); plainWords.MatchString(spelled) && spelled != "auto" && arrays[0].Stars() == subscripts(element) {
			return spelled
		}
	}
	return "__typeof__(" + element.Source() + ")"
}

var plainWords = regexp.MustCompile(`^[\w ]+$`)

func subscripts(element cxx.Span) (count int) {
	for t := range element.Outermost() {
		if t.Is("[") {
			count++
		}
	}
	return count
}

func unusedName(f *cxx.File, stem string) string {
	name := stem
	for i := 2; writes(f, name); i++ {
		name = fmt.Sprint(stem, i)
	}
	return name
}
