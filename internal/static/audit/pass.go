package audit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// pass is the rules' view of one function.
type pass struct {
	*flow.Func
	calls func() callGraph

	reported map[int]diagnosis // by the rule in hand, for each instruction
	groups   []group
	name     string // of the function, once a finding needs it

	// What has been worked out so far.
	fittingThreads int
	attempts       map[int]bool
	tries          []int
}

// diagnosis is what a rule says of a site. Its words hold no address or target name, so that equal ones merge.
type diagnosis struct {
	severity       finding.Severity
	message, cause string
	remedy         finding.Remedy // its At is the site
	doubt          string         // why it is not graver
}

// doubted lowers the severity to at most the given one, and says why.
func (d diagnosis) doubted(severity finding.Severity, why string) diagnosis {
	if rank(severity) > rank(d.severity) {
		d.severity, d.doubt = severity, why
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
		d.remedy.At = p.place(i)
		g := group{remedy: d.remedy, Finding: finding.Finding{
			Kind: rule.Name, Severity: d.severity, Message: d.message, Cause: d.cause,
			Target: p.Target.Name, TargetID: p.Object.TargetID, Input: p.Object.Input,
			Location: p.Object.Location(in.Addr),
			Sites:    []finding.Site{{Function: p.name, Address: in.Addr, Instruction: in.String()}},
		}}
		if d.doubt != "" {
			g.doubts = []string{d.doubt}
		}
		p.groups = append(p.groups, g)
	}
	clear(p.reported)
}

var nouns = map[isa.Class]string{
	isa.Load: "load", isa.Store: "store", isa.Atomic: "atomic", isa.Cache: "fence", isa.Barrier: "barrier", isa.BarrierSignal: "barrier",
}

// place names instruction i in a remedy. Its source is looked up later.
func (p *pass) place(i int) finding.Place {
	return finding.Place{Address: p.Insts[i].Addr, What: cmp.Or(nouns[p.Insts[i].Op.Class], "instruction")}
}

// await is the remedy of waiting for a flight.
func (p *pass) await(action finding.Action, flight flow.Flight) finding.Remedy {
	return finding.Remedy{Action: action, Other: p.place(flight.Inst), Subject: flight.Counter.WaitForAll(p.Target)}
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
