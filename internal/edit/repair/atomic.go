package repair

import (
	"fmt"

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
