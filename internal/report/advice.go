package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// adviceView is how a finding's advice is shown. Only what has been tried, or could not be for want of source, is a fix.
type adviceView struct{ Label, Text string }

func adviceOf(f finding.Finding) adviceView {
	switch f.Proof {
	case finding.Proved:
		return adviceView{"fix", f.Fix + " (verified)"}
	case finding.Sampled:
		return adviceView{"fix", f.Fix + " (tried: no bug found, but not every run was searched)"}
	case finding.Untried:
		text := f.Fix
		for _, a := range f.Attempts {
			text += "\nnot tried: " + a.Result
		}
		return adviceView{"hint", text}
	case finding.Refuted:
		const shown = 3
		return adviceView{"tried", Attempts(f.Attempts, shown)}
	}
	return adviceView{"fix", f.Fix}
}

// Title is the label with a capital.
func (a adviceView) Title() string { return strings.ToUpper(a.Label[:1]) + a.Label[1:] }

// Attempts gives a line to each of the first few edits that did not help.
func Attempts(attempts []finding.Attempt, most int) string {
	var lines []string
	for _, a := range attempts[:min(most, len(attempts))] {
		lines = append(lines, shorten(a.What, longestSourceLine)+": "+a.Result)
	}
	if more := len(attempts) - most; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// Additions says what a patch adds to the machine code, with a line for the targets that agree.
func Additions(patch *finding.Patch) string {
	var lines []string
	for _, targets := range groupBy(slices.Sorted(maps.Keys(patch.Adds)), func(t string) string { return strings.Join(patch.Adds[t], ", ") }) {
		adds := strings.Join(patch.Adds[targets[0]], ", ")
		if adds == "" {
			adds = "no wait, barrier or cache instruction"
		}
		lines = append(lines, strings.Join(targets, ", ")+": "+adds)
	}
	return strings.Join(lines, "\n")
}

// patch prints once what all the findings of a launch share.
func (p *printer) patch(findings []finding.Finding) {
	i := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Patch != nil })
	if i < 0 {
		return
	}
	for _, line := range diffLines(findings[i].Patch) {
		p.line(part{map[string]colour{"added": green, "removed": red, "kept": faint}[line.Kind], shorten(line.Text, longestSourceLine)})
	}
	p.line()
}

type diffLine struct{ Kind, Text string }

func diffLines(patch *finding.Patch) (lines []diffLine) {
	for text := range strings.Lines(patch.Diff) {
		line := diffLine{"kept", strings.TrimRight(text, "\r\n")}
		if !strings.HasPrefix(text, "--- ") && !strings.HasPrefix(text, "+++ ") {
			line.Kind = cmp.Or(map[byte]string{'+': "added", '-': "removed"}[text[0]], line.Kind)
		}
		lines = append(lines, line)
	}
	return lines
}
