package migrate

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// followDecl follows every value that a declared name can take.
func (w *follower) followDecl(d *cxx.Decl, g *group) origin {
	var values []cxx.Span
	switch d.Kind {
	case cxx.Parameter, cxx.TemplateParameter, cxx.MacroParameter:
		return w.followParameter(d, g)
	case cxx.Function:
		values = d.Returns()
	case cxx.Variable:
		values = w.valuesOf(d, g)
	case cxx.Enumerator:
		w.joinSiblings(d, g)
		values = []cxx.Span{d.Value}
	case cxx.Macro:
		values = []cxx.Span{d.Value}
	}
	if values = slices.DeleteFunc(values, func(v cxx.Span) bool { return v.Len() == 0 }); len(values) == 0 {
		return lost("`%s` is given no value at %s", d.Name.Text(), place(d.Name))
	}
	return w.followAll(values, g)
}

func (w *follower) followAll(values []cxx.Span, g *group) (o origin) {
	for _, value := range values {
		o = o.with(w.follow(value, g))
	}
	return o
}

func (w *follower) valuesOf(variable *cxx.Decl, g *group) []cxx.Span {
	values := []cxx.Span{variable.Value}
	isField := variable.Owner != nil && variable.Owner.Kind == cxx.Class && !variable.Specifiers.Has("static")
	if !variable.Local() && (isField || !variable.Specifiers.Has("const", "constexpr")) {
		g.pin(fmt.Sprintf("`%s` can be set from elsewhere", variable.Name.Text()))
	}
	r := w.references(variable.Name.Text())
	for t := range r.to(variable, r.assignments) {
		value, _ := t.Assigned()
		values, w.followed[t] = append(values, value), true
	}
	return values
}

// joinSiblings keeps an enumeration in one numbering. An enumerator with no value of its own would move with its neighbour.
func (w *follower) joinSiblings(enumerator *cxx.Decl, g *group) {
	siblings := enumerator.Owner.Parts
	if enumerator != siblings[0] {
		siblings = siblings[:1] // which joins the rest
	}
	for _, sibling := range siblings {
		c := w.carrier(sibling)
		if g.join(c.group); c.origin.lost != nil || c.origin.new.File != nil {
			g.pin(fmt.Sprintf("`%s` at %s is in the same enumeration, and is not set to one of HIP's scopes", sibling.Name.Text(), place(sibling.Name)))
		}
	}
}

func (w *follower) followParameter(d *cxx.Decl, g *group) origin {
	var values []cxx.Span
	if d.Value.Len() > 0 {
		values = append(values, d.Value)
	}
	if classes := w.tree.project.ClassParameters(d); classes != nil {
		return w.followDecls(classes, g)
	}
	if d.Owner != nil {
		g.pin(w.otherCallers(d))
		r := w.references(d.Owner.Name.Text())
		for mention := range r.to(d.Owner, r.tokens) {
			if mention != d.Owner.Name {
				values = append(values, w.passed(d, mention, g)...)
			}
		}
	}
	if values == nil {
		if enumerators := w.tree.project.Enumerators(d); enumerators != nil {
			return w.followDecls(enumerators, g)
		}
		return lost("`%s` is a parameter at %s, and no caller in these files gives it a scope constant", d.Name.Text(), place(d.Name))
	}
	return w.followAll(values, g)
}

// otherCallers says why a parameter's own declaration suggests callers that are out of sight, if it does.
func (w *follower) otherCallers(parameter *cxx.Decl) string {
	owner, name := parameter.Owner, parameter.Owner.Name.Text()
	switch {
	case parameter.Value.Len() > 0 && !isUnit(owner.Name.File.Path) && !isInternal(owner):
		return fmt.Sprintf("`%s` offers a choice of scope in a header, so callers elsewhere may pass HIP's constants", name)
	case owner.Specifiers.Has("__global__", "extern", "virtual") || w.references(name).prototyped || !owner.Name.IsWord():
		return fmt.Sprintf("`%s` can be called from elsewhere", name)
	}
	return ""
}

// takenBy returns what other code gives a carrier its value through: a parameter's owner, or a class that can be specialised.
func takenBy(carrier *cxx.Decl) *cxx.Decl {
	if carrier.Kind >= cxx.Parameter || carrier.InTemplate() {
		return carrier.Owner
	}
	return nil
}

// passed returns the argument, if there is one, that a mention of its owner gives to a parameter.
func (w *follower) passed(parameter *cxx.Decl, mention cxx.Token, g *group) (values []cxx.Span) {
	arguments, plain := mention.Passed(parameter.Kind)
	switch {
	case !plain || mention.Declares() != nil || slices.ContainsFunc(arguments, isVariadic):
		plain = false
	case parameter.Position >= len(arguments):
		// A macro among the arguments may stand for several, and so move a scope into this place.
		plain = parameter.Value.Len() > 0 && !slices.ContainsFunc(arguments, w.isList)
	default:
		// The callee is known only by its name, so a bare number may be meant for another.
		values = arguments[parameter.Position : parameter.Position+1]
		plain = !slices.ContainsFunc(slices.Collect(values[0].Tokens()), cxx.Token.IsNumber)
	}
	if !plain || !w.tree.project.Certain(mention) {
		g.pin(fmt.Sprintf("it is not clear what %s passes to `%s`", place(mention), mention.Text()))
	}
	return values
}

func isVariadic(argument cxx.Span) bool { return argument.Has("__VA_ARGS__", "...") }

func (w *follower) isList(argument cxx.Span) bool {
	return slices.ContainsFunc(w.tree.project.Resolve(argument.First()).Decls, func(d *cxx.Decl) bool { return isMacro(d) && d.Value.Has(",") })
}
