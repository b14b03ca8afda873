package syncdiff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Result is the difference between two sets of builds.
type Result struct {
	// Findings is empty if the synchronisation is the same. What became weaker is an error or a warning.
	Findings  []finding.Finding
	Unmatched []Unmatched
	Compared  int // pairs of functions
}

// Compare pairs the functions of two sets of builds, by target and name, and compares each pair.
func Compare(olds, news []*Build) Result {
	pairs, unmatched := match([2][]*Build{olds, news})
	r := Result{Unmatched: unmatched}
	pairOf := map[*function]pair{}
	var queue []pair
	queued := map[*function]bool{}
	enqueue := func(p pair) {
		if !queued[p[newSide]] {
			queued[p[newSide]], queue = true, append(queue, p)
		}
	}
	for _, p := range pairs {
		pairOf[p[oldSide]], pairOf[p[newSide]] = p, p
		if !p[oldSide].isCalled || !p[newSide].isCalled {
			enqueue(p)
		}
	}
	findings := findingSet{index: map[findingKey]int{}}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		standsAlone := func(callee *function) bool {
			return (p[oldSide].isDispatcher() || p[newSide].isDispatcher()) && pairOf[callee] != pair{}
		}
		c := comparison{graphs: [2]*graph{inlined(p[oldSide], standsAlone), inlined(p[newSide], standsAlone)}}
		for _, callee := range slices.Concat(c.graphs[oldSide].cut, c.graphs[newSide].cut) {
			if calleePair, paired := pairOf[callee]; paired {
				enqueue(calleePair)
			}
		}
		if p[newSide].isOneWave {
			c.graphs[oldSide].dropBarriers()
			c.graphs[newSide].dropBarriers()
		}
		if reason := c.obstacle(pairOf); reason != "" {
			r.Unmatched = append(r.Unmatched, unmatchedFunction(p[newSide], reason))
			continue
		}
		r.Compared++
		for _, change := range c.run() {
			findings.add(p[newSide], change)
		}
	}
	r.Findings = findings.sorted()
	return r
}

// comparison is that of one pair of functions. Each rule looks for what the strong side has and the weak side lacks,
// and runs both ways round.
type comparison struct {
	graphs       [2]*graph
	groups       []group
	strong, weak side
	changes      []change
	// steady is set if the builds have the same accesses in the same graph, so that none can have moved. Then
	// instructions are counted in place of sites, since a line table can give two accesses one site.
	steady bool
}

// change is a difference that a rule found.
type change struct {
	kind     finding.Kind
	severity finding.Severity
	message  string
	steps    group // those that show it; either side may have none
}

// obstacle says why the functions cannot be compared, if they cannot.
func (c *comparison) obstacle(pairOf map[*function]pair) string {
	before, after := c.graphs[oldSide], c.graphs[newSide]
	var cut [2]map[string]bool
	hasUnpaired := false
	for i, g := range c.graphs {
		cut[i] = map[string]bool{}
		for _, callee := range g.cut {
			p, paired := pairOf[callee]
			cut[i][cmp.Or(p[newSide], callee).symbol], hasUnpaired = true, hasUnpaired || !paired
		}
	}
	switch {
	case before.undecoded+after.undecoded > 0:
		return "some instructions do not decode"
	case (before.pointerCalls == 0) != (after.pointerCalls == 0):
		return "only one build calls through a pointer"
	case hasUnpaired || !maps.Equal(cut[oldSide], cut[newSide]):
		return "the calls differ, and are too many to follow"
	}
	return ""
}

func (c *comparison) run() []change {
	before, after := c.graphs[oldSide], c.graphs[newSide]
	c.groups = groupByObject(c.graphs)
	c.steady = c.isSteady()
	orders := c.findOrders()
	for _, c.strong = range []side{oldSide, newSide} {
		c.weak = c.strong.other()
		c.compareAccesses()
		orders.compare()
	}
	if len(c.changes) == 0 && before.otherCode == after.otherCode && before.syncCode != after.syncCode {
		c.noteFirstDifference()
	}
	return c.changes
}

// report records that the weak side lacks something. Where that is the old side, it is only a note.
func (c *comparison) report(kind finding.Kind, severity finding.Severity, strong, weak []*step, message string) {
	if c.strong == newSide && severity != finding.Note {
		kind, severity = Strengthened, finding.Note
	}
	var steps group
	steps[c.strong], steps[c.weak] = strong, weak
	c.changes = append(c.changes, change{kind, severity, message, steps})
}

// choose returns the wording for a loss or for a gain, whichever is being looked for.
func (c *comparison) choose(lost, gained string) string {
	if c.strong == oldSide {
		return lost
	}
	return gained
}

// noteFirstDifference covers code that is the same but for waits or cache policy that no rule gives a meaning.
func (c *comparison) noteFirstDifference() {
	olds, news := c.graphs[oldSide].steps, c.graphs[newSide].steps
	same := 0
	for same < min(len(olds), len(news)) && olds[same].meaning == news[same].meaning {
		same++
	}
	var steps group
	for i, all := range (group{olds[same:], news[same:]}) {
		if at := slices.IndexFunc(all, func(s *step) bool { return s.origin != nil }); at >= 0 {
			steps[i] = all[at : at+1]
		}
	}
	c.changes = append(c.changes, change{Changed, finding.Note, "the waits or cache instructions differ in code that is otherwise the same", steps})
}

type findingKey struct {
	kind              finding.Kind
	targetID, message string
	location          finding.Location
	family            string // only where there is no location
}

// findingSet merges the changes that many functions show at one line.
type findingSet struct {
	findings []finding.Finding
	index    map[findingKey]int
}

func (set *findingSet) add(fn *function, c change) {
	f := finding.Finding{
		Kind: c.kind, Severity: c.severity, Message: c.message,
		Target: fn.build.target.Name, TargetID: fn.build.targetID, Input: fn.build.input,
	}
	shown := c.steps[newSide]
	if olds := c.steps[oldSide]; len(shown) == 0 && len(olds) > 0 {
		shown, f.Input, f.Cause = olds, olds[0].function.build.input, "only the old build has it, and the place shown is in that build"
	} else if len(olds) > 0 && olds[0].location != shown[0].location && olds[0].location.Line != 0 {
		f.Cause = fmt.Sprintf("the old build has it at %s:%d", olds[0].location.File, olds[0].location.Line)
	}
	for _, s := range shown {
		f.Sites = append(f.Sites, s.site())
	}
	remedy := finding.Remedy{Action: Rules[c.kind].Action}
	if len(shown) == 0 {
		f.Sites = []finding.Site{{Function: fn.name(), Address: fn.address}}
	} else {
		f.Location, remedy.At = shown[0].location, shown[0].place()
	}
	f.Advise(remedy)
	key := findingKey{f.Kind, f.TargetID, f.Message, f.Location, ""}
	if f.Location.Line == 0 {
		key.family = f.Sites[0].Family()
	}
	if at, found := set.index[key]; found {
		set.findings[at].Sites = append(set.findings[at].Sites, f.Sites...)
	} else {
		set.index[key], set.findings = len(set.findings), append(set.findings, f)
	}
}

func (set *findingSet) sorted() []finding.Finding {
	for i := range set.findings {
		f := &set.findings[i]
		slices.SortFunc(f.Sites, func(a, b finding.Site) int {
			return cmp.Or(strings.Compare(a.Function, b.Function), cmp.Compare(a.Address, b.Address))
		})
		f.Sites = slices.Compact(f.Sites)
	}
	slices.SortStableFunc(set.findings, func(a, b finding.Finding) int { return compareLocations(a.Location, b.Location) })
	return set.findings
}

func compareLocations(a, b finding.Location) int {
	return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line)
}
