package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/edit/cxx"
	"github.com/wavecheck/wavecheck/internal/finding"
)

// Guard lists the uses of the old builtins and the scopes that have drifted, then old constants, then the wrappers.
func Guard(tree *Tree) []finding.Finding {
	audit := newScopeAudit(tree)
	errors := append([]finding.Finding{}, audit.drifts...)
	var wrapped []finding.Finding
	for _, f := range tree.relevant {
		for _, u := range usesIn(f) {
			if u.wrapper != nil {
				wrapped = append(wrapped, findingAt(u.name, AtomicWrapper, finding.Warning, u.spelled+" reaches the old builtins through HIP's headers", obstacle{}))
				continue
			}
			errors = append(errors, findingAt(u.name, DeprecatedBuiltin, finding.Error, u.spelled+" is deprecated", obstacle{action: finding.RunMigrate}))
			if arguments, o := u.arguments(); o == nil {
				audit.scopes.followArgument(arguments[len(arguments)-1], &group{})
			}
		}
	}
	warnings := audit.strayConstants()
	for _, list := range [][]finding.Finding{errors, warnings, wrapped} {
		sortFindings(list)
	}
	return append(errors, slices.Concat(warnings, wrapped)...)
}

// scopeAudit checks that the new builtins are given the new numbering.
type scopeAudit struct {
	tree   *Tree
	scopes *follower
	drifts []finding.Finding
}

func newScopeAudit(tree *Tree) *scopeAudit {
	a := &scopeAudit{tree: tree, scopes: newFollower(tree)}
	for _, f := range tree.relevant {
		for t := range f.All().Tokens() {
			if !strings.HasPrefix(t.Text(), newPrefix) {
				continue
			}
			if arguments := pastedEnd(t).Next().Inside().SplitExpressions(); len(arguments) > 0 {
				a.check(t, arguments[len(arguments)-1])
			}
		}
	}
	return a
}

func (a *scopeAudit) check(name cxx.Token, argument cxx.Span) {
	operand, converted := conversionOperand(argument)
	o := a.scopes.follow(operand, &group{})
	wrong, right := o.old, o.new
	if converted {
		wrong, right = right, wrong
	}
	if wrong.File == nil {
		return
	}
	severity := finding.Error
	if o.unsure || o.several && (right.File != nil || o.lost != nil) {
		severity = finding.Warning
	}
	f := findingAt(name, ScopeDrift, severity, name.Text()+" is given a scope in the wrong numbering",
		obstacle{cause: fmt.Sprintf("%s comes from %s, and the two families number their scopes differently", wrong.Text(), place(wrong))})
	if converted {
		f.Advise(remedyAt(argument.First(), finding.RemoveTranslation))
	} else {
		f.Advise(renaming(wrong, finding.RenameScope))
	}
	a.drifts = append(a.drifts, f)
}

// conversionOperand returns the s of the translations that migrate writes, 5 - (s) and (11 - (s)) % 6.
func conversionOperand(argument cxx.Span) (cxx.Span, bool) {
	difference := argument
	if argument.Last().Is("6") && argument.Last().Prev().Is("%") {
		difference = argument.First().Inside()
	}
	if minus := difference.First().Next(); difference.First().Is("5", "11") && minus.Is("-") {
		return difference.After(minus), true
	}
	return argument, false
}

// strayConstants lists the old scope constants that no call has been seen to take.
func (a *scopeAudit) strayConstants() (stray []finding.Finding) {
	for _, f := range a.tree.relevant {
		for t := range f.All().Tokens() {
			if _, taken := a.scopes.constants[t]; !taken && oldScope(t.Text()) != 0 && t.Declares() == nil && !isCompared(t) {
				warning := findingAt(t, OldScopeConstant, finding.Warning, t.Text()+" has the old numbering", obstacle{})
				warning.Advise(renaming(t, finding.RenameScopeIfUsed))
				stray = append(stray, warning)
			}
		}
	}
	return stray
}

func isCompared(t cxx.Token) bool {
	return t.Prev().Is("==", "!=", "case") || t.Next().Is("==", "!=") || t.Directive() != "" && t.Directive() != "define"
}
