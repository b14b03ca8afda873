package cxx

import "strings"

// This file answers what a rewrite must know to use a function's own variables in place of temporaries.

// LocalVariable returns the variable or parameter that is the whole of an expression, if only one can be meant.
func LocalVariable(expression Span) *Decl {
	if expression.Len() != 1 {
		return nil
	}
	decls := expression.File.innermost(expression.First())
	if len(decls) != 1 || !decls[0].Local() || decls[0].Kind != Variable && decls[0].Kind != Parameter {
		return nil
	}
	return decls[0]
}

// Stars counts the pointers and array bounds of a variable's declarator.
func (d *Decl) Stars() int { return d.indirections }

// BaseType spells a variable's type without its stars and qualifiers, if it is made of plain words that say what it is.
func (d *Decl) BaseType() string {
	var words []string
	for t := range d.Specifiers.Tokens() {
		switch {
		case t.Is("*", "&") || qualifiers[t.Text()]:
		case !t.IsWord() || t.Is("auto") || storageWords[t.Text()]:
			return ""
		default:
			words = append(words, t.Text())
		}
	}
	return strings.Join(words, " ")
}

// Qualified reports whether a qualifier stands before the first star of a variable's type.
func (d *Decl) Qualified(qualifier string) bool {
	if star, found := d.Specifiers.Find("*"); found {
		return d.Specifiers.Before(star).Has(qualifier)
	}
	return d.Specifiers.Has(qualifier)
}

// MayBeCopiedAt reports whether a mention of a variable may mean a lambda's constant copy of it.
func (d *Decl) MayBeCopiedAt(mention Token) bool {
	const farthest = 2000
	between := Between(d.Name, mention)
	if between.Len() > farthest {
		return true
	}
	for t := range between.Tokens() {
		if t.Is("[") && (!t.Prev().IsWord() || statementWords[t.Prev().Text()]) && !t.Prev().Is("]", "[") && !t.Next().Is("[") {
			return true
		}
	}
	return false
}

// InBlock reports whether a statement that starts at a token stands directly in a block, so that it can become several.
func InBlock(first Token) bool {
	owner := first.File.bodies[first.Parent().index]
	return first.Prev().Is("{", ";", "}") && first.Parent().Is("{") && !first.Parent().Prev().Is("(") &&
		(owner == nil || owner.Kind == Function) && len(Between(first.Prev(), first).conditionalsIn()) == 0
}

// Dependent reports whether the type is a template's parameter, which may bring qualifiers of its own.
func (t Type) Dependent() bool {
	return t.base == Unknown && t.depth == 0 && (t.decl == nil || t.decl.Kind != MacroParameter)
}
