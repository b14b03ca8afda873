package repair

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// assignment is a whole statement that changes one object.
type assignment struct {
	whole, target, value cxx.Span // the whole has no semicolon, and ++ has no value
	operator             string
}

func assignmentAt(at site) (a assignment, ok bool) {
	s := at.statement
	if s == nil || s.Kind != cxx.Simple || isJump(s) || s.Holds(at.Parent()) || at.Prev().Declares() != nil {
		return a, false
	}
	if a.whole, a.operator = s.Span, at.Text(); s.Last().Is(";") {
		a.whole = s.Before(s.Last())
	}
	a.target, a.value = a.whole.Before(at.Token), a.whole.After(at.Token)
	switch {
	case a.whole.Has(",", "?") && (a.target.Has(",", "?") || len(a.value.SplitExpressions()) > 1), a.target.Has("="):
		return a, false
	case at.Is("++", "--") && a.target.Len() == 0:
		a.target, a.value = a.value, a.target
		return a, true
	case at.Is("++", "--"):
		return a, a.value.Len() == 0 && !a.target.First().Is("*")
	}
	return a, at.Is("=", "+=", "-=", "&=", "|=", "^=") && a.target.Len() > 0 && a.value.Len() > 0
}

func addressOf(object cxx.Span) string {
	object = object.Unparenthesised()
	if operand, ok := object.First().Operand(); ok && object.First().Is("*") && operand == object {
		return object.After(object.First()).Source()
	}
	if isMacroParameter := object.Len() == 1 && object.First().Directive() != ""; isMacroParameter {
		return "&(" + object.Source() + ")"
	}
	return "&" + object.Source()
}

// makeAtomic rewrites a plain or nontemporal load or store.
func (e *editor) makeAtomic(c chain, order codeobj.Order, scope access.Scope) []way {
	if len(c) == 0 {
		return nil
	}
	at := c[len(c)-1]
	whole, name, opener, isCall := at.Call()
	var arguments []cxx.Span
	if isCall {
		arguments = opener.Inside().SplitExpressions()
	}
	switch a, isAssignment := assignmentAt(at); {
	case isCall && name.Is("__builtin_nontemporal_load", "__ldg") && len(arguments) == 1:
		return e.atomicLoad(c, whole, arguments[0].Source(), order, scope)
	case isCall && name.Is("__builtin_nontemporal_store") && len(arguments) == 2:
		return e.atomicStore(c, whole, arguments[1].Source(), arguments[0].Source(), order, scope)
	case isAssignment && a.operator == "=":
		return e.atomicStore(c, a.whole, addressOf(a.target), a.value.Source(), order, scope)
	case isAssignment && order == codeobj.Relaxed:
		return e.updateAtomically(c, scope)
	}
	if operand, ok := loadedAt(at.Token); ok {
		return e.atomicLoad(c, operand, addressOf(operand), order, scope)
	}
	return nil
}

func loadedAt(t cxx.Token) (cxx.Span, bool) {
	operand, ok := t.Operand()
	return operand, ok && t.Declares() == nil && !isAssigning(operand.Last().Next()) && !operand.Last().Next().Is(".") && !operand.First().Prev().Is("++", "--")
}

// builtins spells a load or a store, by the family that the file has if it has one.
func (e *editor) builtins(f *cxx.File, verb, operands string, order codeobj.Order, scope access.Scope) []string {
	scoped := fmt.Sprintf("__scoped_atomic_%s_n(%s, %s, %s)", verb, operands, builtinOrders.names[order], clangScopes.names[scope])
	hip := fmt.Sprintf("__hip_atomic_%s(%s, %s, %s)", verb, operands, builtinOrders.names[order], hipScopes.names[scope])
	if f.Mentions("__hip_atomic_") && !f.Mentions("__scoped_atomic_") {
		return []string{hip, scoped}
	}
	return []string{scoped, hip}
}

func (e *editor) atomicLoad(c chain, load cxx.Span, address string, order codeobj.Order, scope access.Scope) (ways []way) {
	if !e.isCUDA {
		return e.replaceByEach(load, e.builtins(load.File, "load", address, order, scope))
	}
	// CUDA has no atomic load before 12.8, and its atomics take no order.
	ways = e.replace(load, fmt.Sprintf("atomicAdd%s(%s, 0)", atomicSuffixes[scope], address))
	if order.Acquires() {
		return together(ways, e.fenceAfter(c, nil, order, scope))
	}
	return ways
}

func (e *editor) atomicStore(c chain, store cxx.Span, address, value string, order codeobj.Order, scope access.Scope) (ways []way) {
	if !e.isCUDA {
		return e.replaceByEach(store, e.builtins(store.File, "store", address+", "+value, order, scope))
	}
	ways = e.replace(store, fmt.Sprintf("atomicExch%s(%s, %s)", atomicSuffixes[scope], address, value))
	if order.Releases() {
		return together(e.fenceBefore(c, nil, order, scope), ways)
	}
	return ways
}

func (e *editor) replaceByEach(span cxx.Span, texts []string) (ways []way) {
	for _, text := range texts {
		ways = append(ways, e.replace(span, text)...)
	}
	return ways
}

// makeVolatile is for a load that is too wide to be atomic.
func (e *editor) makeVolatile(c chain) []way {
	if len(c) == 0 {
		return nil
	}
	operand, ok := loadedAt(c[len(c)-1].Token)
	if !ok {
		return nil
	}
	return e.replace(operand, fmt.Sprintf("*(volatile __typeof__(%s)*)%s", operand.Source(), addressOf(operand)))
}

var atomicVerbs = map[string]string{"+": "Add", "-": "Sub", "&": "And", "|": "Or", "^": "Xor", "max": "Max", "min": "Min", ">": "Max", "<": "Min"}

// updateAtomically joins a load, one operation and a store. The launch may have had one workgroup, so the scope is
// no less than the device's, which costs an atomic nothing.
func (e *editor) updateAtomically(c chain, scope access.Scope) (ways []way) {
	if len(c) == 0 {
		return nil
	}
	at := c[len(c)-1]
	a, ok := assignmentAt(at)
	if !ok {
		return nil
	}
	whole, verb, operand := a.whole, "", ""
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
