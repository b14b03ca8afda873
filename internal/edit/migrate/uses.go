package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// A file without any of these has no use, and is not parsed. They are short, so that a pasted name has one too.
var telltales = []string{"__hip_", "atomic", "Atomic", oldScopePrefix}

// use is a mention of an old builtin or of a wrapper.
type use struct {
	name    cxx.Token
	last    cxx.Token // differs from name where ## joins the name from parts
	spelled string
	builtin *builtin // nil if the text does not show which is meant
	wrapper *wrapper
}

// obstacle is why a use is left alone, and what the user can do about it.
type obstacle struct {
	cause  string
	action finding.Action
}

func locate(t cxx.Token) finding.Location { return finding.Location{File: t.File.Path, Line: t.Line()} }

func place(t cxx.Token) string { return fmt.Sprintf("%s:%d", t.File.Path, t.Line()) }

func findingAt(t cxx.Token, kind finding.Kind, severity finding.Severity, message string, o obstacle) finding.Finding {
	f := finding.Finding{Kind: kind, Severity: severity, Message: message, Cause: o.cause, Location: locate(t), Sites: []finding.Site{}}
	if o.action != "" {
		f.Advise(remedyAt(t, o.action))
	}
	return f
}

func remedyAt(t cxx.Token, action finding.Action) finding.Remedy {
	return finding.Remedy{Action: action, At: finding.Place{Location: locate(t), Column: t.Column()}}
}

// renaming is the remedy for one of HIP's scope constants.
func renaming(constant cxx.Token, action finding.Action) finding.Remedy {
	r := remedyAt(constant, action)
	if r.Subject = scopes[oldScope(constant.Text())].newName; r.Subject == "" {
		r.Action = finding.UseNewScopes // its name is pasted together
	}
	return r
}

func usesIn(f *cxx.File) (uses []use) {
	for t := range f.All().Tokens() {
		if w := wrappers[t.Text()]; w != nil && namesHIPsWrapper(t) {
			uses = append(uses, use{t, t, t.Text(), &w.builtin, w})
		} else if strings.HasPrefix(t.Text(), "__hip_") {
			if u, found := builtinUse(t); found {
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// namesHIPsWrapper leaves out declarations, members, and functions of other namespaces.
func namesHIPsWrapper(t cxx.Token) bool {
	return !isDeclared(t) && !t.Prev().Is(".", "->", "##") && !t.Next().Is("##") && !t.InNamespace() &&
		(t.Directive() == "" || t.Directive() == "define")
}

// isDeclared does not count MACRO name(x); which reads like the declaration of a variable.
func isDeclared(t cxx.Token) bool {
	d := t.Declares()
	return d != nil && (d.Kind != cxx.Variable || !t.Next().Is("("))
}

func builtinUse(t cxx.Token) (use, bool) {
	u := use{name: t, last: pastedEnd(t), spelled: t.Text(), builtin: builtins[t.Text()]}
	joined, partial := t.Text(), isStem(t.Text())
	for at := t; at != u.last; at = at.Next().Next() {
		part := at.Next().Next().Text()
		u.builtin, u.spelled, joined = nil, u.spelled+"##"+part, joined+part
		partial = partial || isStem(joined) || builtins[joined] != nil
	}
	if t.Is(oldPrefix+"fetch_") && u.last == t.Next().Next() {
		u.builtin = &builtin{newPrefix + strings.TrimPrefix(u.spelled, oldPrefix), 4, rewriteArithmetic}
	}
	return u, u.builtin != nil || partial || builtins[t.Text()] != nil
}

// pastedEnd returns the last of the tokens that ## joins to t.
func pastedEnd(t cxx.Token) cxx.Token {
	for t.Next().Is("##") {
		t = t.Next().Next()
	}
	return t
}

// isStem reports whether a word is the start of a builtin's name, up to an underscore, as a macro might paste it.
func isStem(word string) bool {
	stem := strings.TrimSuffix(word, "_") + "_"
	return strings.HasPrefix(stem, oldPrefix) && slices.ContainsFunc(builtinNames, func(name string) bool { return strings.HasPrefix(name, stem) })
}

func (u use) isFeatureTest() bool {
	test := u.name.Prev()
	if test.Is("(") {
		test = test.Prev()
	}
	return test.Is("__has_builtin", "defined", "ifdef", "ifndef") && !u.last.Next().Is("(")
}

// arguments returns the arguments of a call that can be rewritten.
func (u use) arguments() ([]cxx.Argument, *obstacle) {
	opener := u.last.Next()
	_, closed := opener.Match()
	switch {
	case u.builtin == nil || u.name.Prev().Is("##"):
		return nil, &obstacle{"the name is pasted together, and the builtins that it can become differ in their arguments", finding.SplitMacro}
	case u.builtin.rewrite == nil:
		return nil, &obstacle{"HIP chooses its instruction by target, so no single builtin replaces it", finding.PortByHand}
	case isDeclared(u.name) && u.name.Declares().Kind != cxx.Prototype:
		return nil, &obstacle{"this defines the name, and does not call it", finding.RemoveDefinition}
	case !opener.Is("("):
		return nil, &obstacle{"no arguments follow the name, so its scope is out of sight", finding.SpellOutCall}
	case !closed || opener.Inside().Has(";", "}", "]"):
		return nil, &obstacle{"its brackets do not match", finding.PortByHand}
	}
	arguments, even := opener.Arguments(opener.Inside().Split())
	if !even || len(arguments) > u.builtin.arity {
		arguments, even = opener.Arguments(opener.Inside().SplitExpressions())
	}
	switch {
	case !even || !cxx.Between(u.last, opener).Unconditional():
		return nil, &obstacle{"an #if cuts across its brackets, or its branches differ in their commas", finding.BalanceBranches}
	case opener.Inside().Has("__VA_ARGS__", "__VA_OPT__", "..."):
		return nil, &obstacle{"its arguments come from a variadic list", finding.NameArguments}
	case len(arguments) != u.builtin.arity || slices.ContainsFunc(arguments, func(a cxx.Argument) bool { return a.Parts == nil }):
		return nil, &obstacle{fmt.Sprintf("it takes %d arguments, which `%v` does not show", u.builtin.arity, opener.Inside()), finding.ExpandArguments}
	}
	return arguments, nil
}
