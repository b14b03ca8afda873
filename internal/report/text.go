package report

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
)

func (r *Report) writeText(w io.Writer, style Style) error {
	p := &printer{bufio.NewWriter(w), style, source.Files{}}
	for _, launch := range byLaunch(r.Results) {
		p.launch(launch, r.ignoreFlag())
	}
	for _, alike := range foldPlaces(mergeTargets(r.Findings, style.HideNotes)) {
		p.finding(alike[0], nil, alike[1:]...)
	}
	for _, same := range groupBy(r.Unjudged, func(u Unjudged) string { return u.Reason }) {
		p.unjudged(same)
	}
	for _, warning := range r.Warnings {
		p.line(part{yellow, "warning: "}, part{plain, warning})
	}
	for _, line := range r.closingLines(style) {
		p.line(line)
	}
	return p.out.Flush()
}

func (p *printer) launch(l launchResults, ignoreFlag string) {
	for _, same := range mergeTargets(l.findings(), p.style.HideNotes) {
		p.finding(same, l)
	}
	p.patch(l.findings())
	type key struct {
		verdict                            finding.Verdict
		reason, outcomes, checked, smaller string
	}
	for _, same := range groupBy(l, func(r finding.Result) key {
		return key{r.Verdict, r.Reason, outcomeLines(r), strings.Join(r.Checked, ","), r.Smaller}
	}) {
		first := same[0]
		p.line(part{bold, l.title() + ": "}, part{verdictColours[first.Verdict], spell(first.Verdict)},
			part{plain, " on " + l.targets(same)}, part{faint, parenthesised(joinPresent(coverage(same), ignoreFlag))})
		p.labelled("  reason", first.Reason)
		p.labelled("  most states come from", lineList(first.Busiest))
		p.labelled("  a smaller launch is verified", first.Smaller)
		p.labelled("  checked", strings.Join(first.Checked, ", "))
		p.labelled("  assumes", strings.Join(assumptions(same), ", "))
		p.outcomes(first)
	}
}

func (r *Report) ignoreFlag() string {
	if len(r.Ignored) == 0 {
		return ""
	}
	return "--ignore " + strings.Join(distinct(r.Ignored, func(k finding.Kind) string { return string(k) }), ",")
}

func (l launchResults) title() string {
	if l[0].Kernel == "" {
		return l[0].File
	}
	return l[0].File + ": " + l[0].Kernel
}

func lineList(lines []finding.Location) string {
	texts := make([]string, len(lines))
	for i, at := range lines {
		texts[i] = position(at)
	}
	return strings.Join(texts, ", ")
}

func parenthesised(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}

// coverage says what was run, and how much of it.
func coverage(same []finding.Result) string {
	const longestLaunch = 60
	settings, _, _ := strings.Cut(same[0].Launch, ";")
	return joinPresent(shorten(settings, longestLaunch), modelFlags(same[0]), effort(same))
}

func modelFlags(r finding.Result) string { return strings.Join(r.Model.Flags(), " ") }

func joinPresent(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "; ")
}

// effort counts the states and the samples behind results that have one verdict.
func effort(same []finding.Result) string {
	var counts []string
	if same[0].Verdict != finding.Failed {
		counts = append(counts, spread(same, "state", func(r finding.Result) int { return r.States }))
	}
	if same[0].Verdict == finding.NoBugFound {
		counts = append(counts, spread(same, "sampled schedule", func(r finding.Result) int { return r.Samples }))
	}
	return joinPresent(counts...)
}

// spread gives the range of a count over some targets: 12 to 30 states.
func spread(results []finding.Result, noun string, count func(finding.Result) int) string {
	least, most := count(results[0]), 0
	for _, r := range results {
		least, most = min(least, count(r)), max(most, count(r))
	}
	switch most {
	case 0:
		return ""
	case least:
		return Plural(most, noun)
	}
	return Number(least) + " to " + Plural(most, noun)
}

func assumptions(results []finding.Result) (names []string) {
	for _, r := range results {
		names = append(names, r.Assumptions...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p *printer) outcomes(r finding.Result) {
	if len(r.Outcomes) == 0 {
		return
	}
	heading := Plural(max(r.OutcomeCount, len(r.Outcomes)), "outcome")
	if r.OutcomeCount > len(r.Outcomes) {
		heading += ", of which " + Number(len(r.Outcomes)) + " are listed"
	}
	p.line(part{bold, "  " + heading + ":"})
	for line := range strings.Lines(outcomeLines(r)) {
		p.line(part{plain, "    " + strings.TrimSuffix(line, "\n")})
	}
}

func outcomeLines(r finding.Result) string {
	var lines []string
	for _, outcome := range r.Outcomes {
		var values []string
		for _, name := range sortedAsRead(slices.Collect(maps.Keys(outcome))) {
			values = append(values, name+" = "+outcome[name])
		}
		lines = append(lines, strings.Join(values, ", ")+"\n")
	}
	return strings.Join(sortedAsRead(lines), "")
}

var digits = regexp.MustCompile(`\d+`)

// sortedAsRead puts seen[64] before seen[128].
func sortedAsRead(texts []string) []string {
	padded := map[string]string{}
	for _, text := range texts {
		padded[text] = digits.ReplaceAllStringFunc(text, func(number string) string { return fmt.Sprintf("%020s", number) }) + text
	}
	slices.SortFunc(texts, func(a, b string) int { return strings.Compare(padded[a], padded[b]) })
	return texts
}

func (p *printer) unjudged(same []Unjudged) {
	const shown = 5
	p.line(part{yellow, "not judged: "}, part{plain, same[0].Reason})
	for _, u := range same[:min(shown, len(same))] {
		p.line(part{plain, "    " + shorten(u.Input, longestName)})
	}
	if len(same) > shown {
		p.line(part{faint, fmt.Sprintf("    and %s more", Number(len(same)-shown))})
	}
}

func (r *Report) closingLines(style Style) (lines []part) {
	if r.Interrupted {
		lines = append(lines, part{yellow, "interrupted: these are the results so far"})
	}
	if r.Shard != nil {
		lines = append(lines, part{plain, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count)})
	}
	if r.Results != nil {
		lines = append(lines, part{bold, r.verdictCounts() + r.acceptedCount(style)})
	} else {
		lines = append(lines, part{bold, r.findingCounts(style) + r.acceptedCount(style)})
	}
	if r.Summary != nil {
		for line := range strings.SplitSeq(r.Summary.String(), "\n") {
			lines = append(lines, part{plain, line})
		}
	}
	for _, c := range r.Built {
		text := "built with " + c.Version + parenthesised(c.Clang)
		if c.Headers != "" {
			text += " and the " + c.Headers + " headers"
		}
		lines = append(lines, part{faint, text})
	}
	return lines
}

func (r *Report) verdictCounts() string {
	counts := map[finding.Verdict]int{}
	for _, result := range r.Results {
		counts[result.Verdict]++
	}
	var parts []string
	for _, v := range verdictOrder {
		if counts[v] > 0 {
			parts = append(parts, Number(counts[v])+" "+spell(v))
		}
	}
	if warnings := r.Count(finding.Warning); warnings > 0 {
		parts = append(parts, Plural(warnings, "warning"))
	}
	if len(parts) == 0 {
		return "no checks"
	}
	return Plural(len(r.Results), "check") + ": " + strings.Join(parts, ", ")
}

// findingCounts counts as the text shows: once for all the targets that agree.
func (r *Report) findingCounts(style Style) string {
	counts := map[finding.Severity]int{}
	for _, same := range mergeTargets(r.Findings, false) {
		counts[same[0].Severity]++
	}
	text := Plural(counts[finding.Error], "error") + ", " + Plural(counts[finding.Warning], "warning")
	if counts[finding.Note] > 0 {
		text += ", " + Plural(counts[finding.Note], "note")
		if style.HideNotes {
			text += " (--notes shows them)"
		}
	}
	return text
}

func (r *Report) acceptedCount(style Style) string {
	accepted := 0
	r.eachAccepted(style, func(agreeing, Accepted) { accepted++ })
	if accepted == 0 {
		return ""
	}
	return ", " + Number(accepted) + " accepted"
}
