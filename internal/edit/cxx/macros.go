package cxx

import "slices"

// This file works out what the uses of a macro give to its parameters.

// mostUses bounds the work for one expression, and so ends a cycle of macros too.
const mostUses = 500

// Uses is what the uses of a macro make of an expression in its body.
type Uses struct {
	Types  []Type  // one for each use
	Macros []*Decl // that macro, and those through which it is used
}

// UsesOf returns no types unless the expression lies in a macro with parameters, all of whose uses can be read.
func (p *Project) UsesOf(expression Span) Uses {
	e := expander{Project: p, expression: expression, arguments: map[*Decl]Span{}, left: mostUses}
	if macro := macroAround(expression.First()); macro == nil || !e.expand(macro) {
		return Uses{}
	}
	return e.Uses
}

func macroAround(t Token) *Decl {
	if t.Directive() != "define" {
		return nil
	}
	if macro := t.directive().First().Next().Declares(); macro != nil && macro.FunctionLike {
		return macro
	}
	return nil
}

type expander struct {
	*Project
	Uses
	expression Span
	arguments  map[*Decl]Span // of the uses in hand
	left       int
}

func (e *expander) expand(macro *Decl) (readable bool) {
	if !slices.Contains(e.Macros, macro) {
		e.Macros = append(e.Macros, macro)
	}
	for _, use := range e.Mentions(macro.Name.Text()) {
		if e.left--; e.left < 0 {
			return false
		}
		if d := use.Declares(); d != nil && d.Kind == Macro || use.Directive() != "" && use.Directive() != "define" {
			continue
		}
		given, isCall := use.Passed(MacroParameter)
		if !isCall || len(given) != len(macro.Parts) {
			return false
		}
		for i, parameter := range macro.Parts {
			e.arguments[parameter] = given[i]
		}
		if outer := macroAround(use); outer == nil {
			y := e.typer(e.expression.File)
			y.arguments = e.arguments
			e.Types = append(e.Types, y.expression(e.expression))
		} else if !e.expand(outer) {
			return false
		}
	}
	return true
}

// argument is the type that a macro's parameter has, or names, in the use in hand.
func (y *typer) argument(parameter *Decl, mention Token, namesType bool) Type {
	given, known := y.arguments[parameter]
	switch {
	case mention.Prev().Is("#", "##") || mention.Next().Is("##"):
		return Type{}
	case !known && namesType:
		return Type{Unknown, parameter, 0}
	case !known, y.steps < 0:
		return Type{}
	}
	y.steps--
	around := y.view
	y.view = y.project.view(viewKey{given.File, false})
	defer func() { y.view = around }()
	if namesType {
		return y.spelled(given)
	}
	// An argument is pasted in as text, so the operators beside it may take a part of it.
	if _, _, isName := given.Name(); !isName && (!mention.Prev().Is("(", ",") || !mention.Next().Is(")", ",")) {
		return Type{}
	}
	return y.expression(given)
}

// Undefined reports whether a macro's own file undefines it again, so that no other file can use it.
func (p *Project) Undefined(macro *Decl) bool {
	return slices.ContainsFunc(p.Mentions(macro.Name.Text()), func(t Token) bool {
		return t.File == macro.Name.File && t.Directive() == "undef" && t.index > macro.Name.index
	})
}
