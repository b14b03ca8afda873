package migrate

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
)

// locals says which of a function's own variables a call can pass by address, as a maintainer would.
type locals struct {
	value string // the variable that is the new value, if it has the object's type

	// A call that is all that a statement returns, or that initialises a variable, can write its result to a variable.
	result  string
	replace cxx.Token // the return, or the equals sign
	declare string    // the type of a result that is yet to be declared
}

func (p *planner) findLocals(c *call, inTemplate, addressSpaces bool) (l locals) {
	pointer := cxx.LocalVariable(c.arguments[0].Whole())
	if c.wrapper != nil || pointer == nil || pointer.Stars() != 1 || pointer.BaseType() == "" || c.name.Prev().Is("::") {
		return l
	}
	fits := func(d *cxx.Decl) bool {
		return d != nil && d.Stars() == 0 && d.BaseType() == pointer.BaseType() && !d.Specifiers.Has("const", "volatile")
	}
	const ordersAndScope = 2
	if at := min(len(c.arguments)-ordersAndScope-1, 2); at > 0 { // a compare-and-swap has its expected value first
		value := c.arguments[at].Whole()
		if d := cxx.LocalVariable(value); fits(d) && !d.MayBeCopiedAt(value.First()) {
			l.value = d.Name.Text()
		}
	}
	closer, _ := c.last.Next().Match()
	switch before := c.name.Prev(); {
	case !closer.Next().Is(";"):
	case before.Is("=") && fits(before.Prev().Declares()):
		d := before.Prev().Declares()
		if d.Specifiers.Last().Next() == d.Name && !d.Specifiers.Has("&") && cxx.InBlock(d.Specifiers.First()) {
			l.result, l.replace = d.Name.Text(), before
		}
	case before.Is("return") && cxx.InBlock(before) && closer.Next().Next().Is("}"):
		// No variable can be written whose type is a constant T, or an alias with an address space.
		declarable := l.value != "" || slices.Contains([]string{"float", "double"}, pointer.BaseType()) || !addressSpaces && (!inTemplate || pointer.Qualified("const"))
		if name := p.editor(c.name.File).unusedName(); name != "" && declarable {
			l.result, l.replace, l.declare = name, before, pointer.BaseType()
		}
	}
	return l
}

// unusedName finds a name for a result that hides nothing in the file.
func (e *editor) unusedName() string {
	if e.words == nil {
		e.words = map[string]bool{}
		for t := range e.file.All().Tokens() {
			e.words[t.Text()] = true
		}
	}
	for name := range strings.FieldsSeq("old observed old_value observed_value") {
		if !e.words[name] {
			return name
		}
	}
	return ""
}

// into is the form of a call that writes to the result. A result that starts as a copy needs no default constructor.
func (l locals) into(call, initial string) form {
	f := form{text: strings.ReplaceAll(call, "$", l.result), before: l.replace, lead: ";"}
	if initial != "" {
		f.lead = " = " + initial + ";"
	}
	if l.declare != "" {
		f.lead, f.text = l.declare+" "+l.result+f.lead, f.text+"; return "+l.result
	}
	return f
}
