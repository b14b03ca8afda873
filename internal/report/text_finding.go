package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wavecheck/wavecheck/internal/finding"
)

const longestName, longestSourceLine = 140, 200

func shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s...", limit-len("..."), text)
}

// finding prints what is wrong, where, why and what to do. launch is nil where nothing was run.
func (p *printer) finding(same agreeing, launch launchResults, elsewhere ...agreeing) {
	f := same[0]
	place := cmp.Or(position(f.Location), f.Input)
	if launch != nil {
		place = cmp.Or(place, launch[0].File)
	}
	p.line(part{bold, cmp.Or(place, "wavecheck") + ": "}, part{severityColours[f.Severity], string(f.Severity) + ": "}, part{bold, f.Message},
		part{plain, onTargets(same.targets()) + parenthesised(launch.unaffected(f.Kind))}, part{faint, " [" + string(f.Kind) + "]"})
	if text, ok := p.sources.Line(f.Location); ok {
		p.line(part{faint, fmt.Sprintf("%5d | ", f.Location.Line)}, part{plain, shorten(text, longestSourceLine)})
	}
	if len(f.Trace) > 0 {
		p.trace(same)
		p.otherKernels(f)
	} else {
		p.sites(same)
	}
	p.likewise(elsewhere)
	p.labelled("cause", f.Cause)
	advice := adviceOf(f)
	p.labelled(advice.Label, advice.Text)
	if f.Replay != "" {
		p.line(part{faint, "replay: " + f.Replay})
	}
	p.line()
}

// likewise names the other places of a finding, with a line for each file, or for each family of kernels that has no lines.
func (p *printer) likewise(elsewhere []agreeing) {
	home := func(same agreeing) string {
		if f := same[0]; f.Location.File == "" && len(f.Sites) > 0 {
			return f.Sites[0].Family()
		}
		return cmp.Or(same[0].Location.File, same[0].Input)
	}
	for _, together := range groupBy(elsewhere, home) {
		text := "in " + shorten(home(together[0]), longestName)
		if together[0][0].Location.File != "" {
			text = "at " + home(together[0]) + strings.Join(distinct(together, func(same agreeing) string { return fmt.Sprint(":", same[0].Location.Line) }), ", ")
		}
		p.line(part{faint, "   likewise "}, part{plain, text + onTargets(slices.Concat(together...).targets())})
	}
}

// otherKernels names those in which runs showed the same lines.
func (p *printer) otherKernels(f finding.Finding) {
	const shown = 3
	others := slices.DeleteFunc(distinct(f.Sites, func(s finding.Site) string { return s.Function }), func(name string) bool {
		return f.Seed == nil || slices.ContainsFunc(f.Trace, func(s finding.Step) bool { return s.Site.Function == name })
	})
	for _, name := range others[:min(shown, len(others))] {
		p.line(part{faint, "   also in "}, part{plain, shorten(name, longestName)})
	}
	if len(others) > shown {
		p.line(part{faint, "   and in " + Number(len(others)-shown) + " more"})
	}
}

func onTargets(targets string) string {
	if targets == "" {
		return ""
	}
	return " on " + targets
}

// sites shows the first few functions, and counts the sites on each target.
func (p *printer) sites(same agreeing) {
	const shown = 3
	functions := groupBy(same[0].Sites, func(s finding.Site) string { return s.Function })
	for _, sites := range functions[:min(shown, len(functions))] {
		s := sites[0]
		p.line(part{faint, "   in "}, part{plain, shorten(s.Function, longestName)},
			part{faint, strings.TrimSuffix(fmt.Sprintf(" at %#x: %s", s.Address, s.Instruction), ": ")})
	}
	inputs := distinct(same, func(f finding.Finding) string { return f.Input })
	if len(same[0].Sites) <= min(shown, len(functions)) && len(inputs) == 1 {
		return
	}
	var counts []string
	for _, onTarget := range groupBy(same, func(f finding.Finding) string { return f.Target }) {
		total := 0
		for _, f := range onTarget {
			total += len(f.Sites)
		}
		counts = append(counts, Plural(total, "site")+onTargets(onTarget[0].Target))
	}
	if len(inputs) > 1 {
		counts = append(counts, "in "+Plural(len(inputs), "file"))
	}
	p.line(part{faint, "   " + strings.Join(counts, ", ")})
}

// trace shows the first target's run as a table.
func (p *printer) trace(same agreeing) {
	rows := traceRows(same[0].Trace)
	if slices.ContainsFunc(same, func(f finding.Finding) bool { return !slices.Equal(traceRows(f.Trace), rows) }) {
		p.line(part{faint, "   the run on " + same[0].Target + ":"})
	}
	const widestColumn = 48 // a longer cell pushes its own row out, and no other
	var widths [len(traceRow{})]int
	for _, row := range rows {
		for i, cell := range row {
			if n := utf8.RuneCountInString(cell); n <= widestColumn {
				widths[i] = max(widths[i], n)
			}
		}
	}
	for _, row := range rows {
		text := fmt.Sprintf("  %-*s  %-*s  %-*s   ", widths[1], row[1], widths[2], row[2], widths[3], row[3])
		if row[4] == "" {
			text = strings.TrimRight(text, " ")
		}
		p.line(part{faint, fmt.Sprintf("%4s", row[0])}, part{plain, text}, part{yellow, row[4]})
	}
}

// traceRow is a step's number, actor, place, action and remark.
type traceRow [5]string

func traceRows(steps []finding.Step) (rows []traceRow) {
	for i, s := range steps {
		rows = append(rows, traceRow{strconv.Itoa(i + 1), s.Actor, stepPlace(s), s.Action, remark(s)})
	}
	return rows
}

func stepPlace(s finding.Step) string {
	switch {
	case s.Location.File != "":
		return position(finding.Location{File: path.Base(s.Location.File), Line: s.Location.Line})
	case s.Site.Address != 0:
		mnemonic, _, _ := strings.Cut(s.Site.Instruction, " ")
		return strings.TrimSpace(fmt.Sprintf("%#x %s", s.Site.Address, mnemonic))
	}
	return ""
}

func remark(s finding.Step) string {
	missed := fmt.Sprint("misses step ", s.Misses)
	switch {
	case s.Misses == 0 || strings.Contains(s.Note, missed):
		return s.Note
	case s.Note == "":
		return missed
	}
	return missed + ": " + s.Note
}
