package audit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// pass is the rules' view of one function.
type pass struct {
	*flow.Func
	calls func() callGraph

	reported map[int]diagnosis // by the rule in hand, for each instruction
	findings []finding.Finding
	name     string // of the function, once a finding needs it

	// What has been worked out so far.
	fittingThreads int
	attempts       map[int]bool
	tries          []int
}

// diagnosis is what a rule says of a site. It holds no address, count or target name, so that equal ones merge.
type diagnosis struct {
	severity            finding.Severity
	message, cause, fix string
}

const beforeDoubt, betweenDoubts = "; ", "; or "

// doubted lowers the severity to at most the given one, and says why.
func (d diagnosis) doubted(severity finding.Severity, why string) diagnosis {
	if rank(severity) > rank(d.severity) {
		d.severity = severity
		d.cause += beforeDoubt + why
	}
	return d
}

func rank(s finding.Severity) int {
	return slices.Index([]finding.Severity{finding.Error, finding.Warning, finding.Note}, s)
}

// report keeps the gravest diagnosis of instruction i.
func (p *pass) report(i int, d diagnosis) {
	if p.reported == nil {
		p.reported = map[int]diagnosis{}
	}
	if old, seen := p.reported[i]; !seen || rank(d.severity) < rank(old.severity) {
		p.reported[i] = d
	}
}

// file turns what a rule has reported into findings.
func (p *pass) file(rule *Rule) {
	if len(p.reported) == 0 {
		return
	}
	if p.name == "" {
		p.name = p.Source.Name()
	}
	for _, i := range slices.Sorted(maps.Keys(p.reported)) {
		d, in := p.reported[i], &p.Insts[i]
		if d.severity != finding.Note && p.inDeviceLibrary(i) {
			d = d.doubted(finding.Note, "the code is the device library's")
		}
		p.findings = append(p.findings, finding.Finding{
			Kind: rule.Name, Severity: d.severity, Message: d.message, Cause: d.cause, Fix: d.fix,
			Target: p.Target.Name, TargetID: p.Object.TargetID, Input: p.Object.Input,
			Location: p.Object.Location(in.Addr),
			Sites:    []finding.Site{{Function: p.name, Address: in.Addr, Instruction: in.String()}},
		})
	}
	clear(p.reported)
}

// filter returns the elements of Memory that match.
func (p *pass) filter(matches func(i int) bool) (found []int) {
	for _, i := range p.Memory {
		if matches(i) {
			found = append(found, i)
		}
	}
	return found
}

// near returns the part of Memory around instruction i. Looking for a hint no further keeps the time linear.
func (p *pass) near(i int) []int { return around(p.Memory, i, 256) }

// around returns some elements on each side of where i is, or would be, in a sorted list.
func around(sorted []int, i, reach int) []int {
	k, _ := slices.BinarySearch(sorted, i)
	return sorted[max(0, k-reach):min(len(sorted), k+reach)]
}

type groupKey struct {
	diagnosis
	kind                      finding.Kind
	input, targetID, template string
	location                  finding.Location
}

// keyOf groups by source line or, where there is none, by function, whatever its template arguments.
func keyOf(f *finding.Finding) groupKey {
	cause, _, _ := strings.Cut(f.Cause, beforeDoubt)
	key := groupKey{diagnosis{f.Severity, f.Message, cause, f.Fix}, f.Kind, f.Input, f.TargetID, "", f.Location}
	if f.Location.Line == 0 {
		key.template, _, _ = strings.Cut(f.Sites[0].Function, "<")
	}
	return key
}

// absorb adds the sites of a finding with the same key to another, and any doubt that is new.
func absorb(f, other *finding.Finding) {
	f.Sites = append(f.Sites, other.Sites...)
	_, doubts, _ := strings.Cut(other.Cause, beforeDoubt)
	for doubt := range strings.SplitSeq(doubts, betweenDoubts) {
		switch {
		case strings.Contains(f.Cause, doubt):
		case strings.Contains(f.Cause, beforeDoubt):
			f.Cause += betweenDoubts + doubt
		default:
			f.Cause += beforeDoubt + doubt
		}
	}
}

func compareFindings(a, b finding.Finding) int {
	return cmp.Or(rank(a.Severity)-rank(b.Severity), cmp.Compare(a.Input, b.Input),
		cmp.Compare(a.Location.File, b.Location.File), a.Location.Line-b.Location.Line)
}
