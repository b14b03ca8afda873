package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// group is a finding that later sites can still join.
type group struct {
	finding.Finding // its Cause has no doubts yet
	doubts          []string
	remedy          finding.Remedy // for the first site
}

type groupKey struct {
	kind                    finding.Kind
	severity                finding.Severity
	message, cause          string
	action                  finding.Action
	input, targetID, family string
	location                finding.Location
}

// key groups by source line or, where there is none, by the family of the function.
func (g *group) key() groupKey {
	key := groupKey{g.Kind, g.Severity, g.Message, g.Cause, g.remedy.Action, g.Input, g.TargetID, "", g.Location}
	if g.Location.Line == 0 {
		key.family = g.Sites[0].Family()
	}
	return key
}

func (g *group) absorb(other *group) {
	g.Sites = append(g.Sites, other.Sites...)
	for _, doubt := range other.doubts {
		if !slices.Contains(g.doubts, doubt) {
			g.doubts = append(g.doubts, doubt)
		}
	}
}

// locateRemedy finds the columns of the first site. That is too slow to do for every site.
func (g *group) locateRemedy(o *codeobj.Object) {
	for _, place := range []*finding.Place{&g.remedy.At, &g.remedy.Other} {
		if place.What != "" {
			*place = o.Place(place.Address, place.What)
		}
	}
}

// worded returns the finding, with the doubts at the end of its cause.
func (g *group) worded() finding.Finding {
	f := g.Finding
	if len(g.doubts) > 0 {
		f.Cause += "; " + strings.Join(g.doubts, "; or ")
	}
	f.Advise(g.remedy)
	return f
}

// Merge adds results up. Findings that say the same of one source line become one, with the sites of all.
// They are ordered by severity, and then by place.
func Merge(results []Result) Result { return gather(results).worded() }

func gather(results []Result) (all Result) {
	index := map[groupKey]int{}
	for _, r := range results {
		for _, g := range r.groups {
			key := g.key()
			if k, seen := index[key]; seen {
				all.groups[k].absorb(&g)
				continue
			}
			index[key] = len(all.groups)
			g.Sites, g.doubts = slices.Clip(g.Sites), slices.Clip(g.doubts)
			all.groups = append(all.groups, g)
		}
		all.Unjudged = append(all.Unjudged, r.Unjudged...)
		all.Objects += r.Objects
		all.Functions += r.Functions
		all.Instructions += r.Instructions
		all.Undecoded += r.Undecoded
	}
	return all
}

func (r Result) worded() Result {
	for k := range r.groups {
		r.Findings = append(r.Findings, r.groups[k].worded())
	}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(rank(a.Severity)-rank(b.Severity), cmp.Compare(a.Input, b.Input),
			cmp.Compare(a.Location.File, b.Location.File), a.Location.Line-b.Location.Line)
	})
	return r
}
