package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Rule finds one kind of fault.
type Rule struct {
	Name   finding.Kind
	Title  string
	Reason string // why it is a fault, and when it is an error, a warning or a note
	Fix    string

	// Example is a kernel that has the fault on Target, and Corrected one that does not.
	Example, Corrected string
	Target             string

	check func(*pass)
}

// Rules returns every rule.
func Rules() []*Rule {
	return []*Rule{waveLock, stalePoll, tornPoll, casLoop, unawaitedWriteback, staleScalarLoad, missingWait, ldsInFlight, waitState}
}

// Lookup finds a rule by its name.
func Lookup(name string) (*Rule, error) {
	var names []string
	for _, rule := range Rules() {
		names = append(names, string(rule.Name))
	}
	if k := slices.Index(names, name); k >= 0 {
		return Rules()[k], nil
	}
	return nil, fmt.Errorf("unknown rule %q (known: %s)", name, strings.Join(names, ", "))
}

// Help returns the reason, the example and the fix, as text that is also Markdown.
func (r *Rule) Help() string {
	indent := func(code string) string { return "    " + strings.ReplaceAll(code, "\n", "\n    ") }
	return fmt.Sprintf("%s\n\nExample, on %s:\n\n%s\n\nFix: %s\n\n%s\n", r.Reason, r.Target, indent(r.Example), r.Fix, indent(r.Corrected))
}
