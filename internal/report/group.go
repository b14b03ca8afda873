package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// groupBy splits a list by a key, keeping the order in which the keys first appear.
func groupBy[T any, K comparable](list []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range list {
		k := key(item)
		i, known := index[k]
		if !known {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// distinct lists the different values of a field, in order.
func distinct[T any](list []T, field func(T) string) (values []string) {
	for _, group := range groupBy(list, field) {
		values = append(values, field(group[0]))
	}
	return values
}

// agreeing is one finding as each of several targets shows it.
type agreeing []finding.Finding

var severityOrder = []finding.Severity{finding.Error, finding.Warning, finding.Note}

// mergeTargets groups the findings that differ only in their target or, without a source line, in their file, the most serious first.
func mergeTargets(findings []finding.Finding, hideNotes bool) (merged []agreeing) {
	type key struct {
		kind                         finding.Kind
		severity                     finding.Severity
		location                     finding.Location
		subject, message, cause, fix string
	}
	for _, group := range groupBy(findings, func(f finding.Finding) key {
		k := key{f.Kind, f.Severity, f.Location, "", f.Message, f.Cause, f.Fix}
		if f.Location.File == "" && len(f.Sites) > 0 {
			k.subject = f.Sites[0].Family()
		}
		return k
	}) {
		if !hideNotes || group[0].Severity != finding.Note {
			merged = append(merged, group)
		}
	}
	slices.SortStableFunc(merged, func(a, b agreeing) int {
		return cmp.Compare(slices.Index(severityOrder, a[0].Severity), slices.Index(severityOrder, b[0].Severity))
	})
	return merged
}

// foldPlaces groups the findings of a long report that say the same of different places.
func foldPlaces(all []agreeing) [][]agreeing {
	const short = 10
	if len(all) <= short {
		return slices.Collect(slices.Chunk(all, 1))
	}
	return groupBy(all, func(same agreeing) [5]string {
		f := same[0]
		return [5]string{string(f.Kind), string(f.Severity), f.Message, f.Cause, f.Fix}
	})
}

// eachAccepted visits the accepted findings, merged over the targets that agree and share their reason.
func (r *Report) eachAccepted(style Style, visit func(agreeing, Accepted)) {
	for _, group := range groupBy(r.Accepted, func(a Accepted) string { return fmt.Sprint(a.InSource, a.Reason) }) {
		var findings []finding.Finding
		for _, a := range group {
			findings = append(findings, a.Finding)
		}
		for _, same := range mergeTargets(findings, style.HideNotes) {
			visit(same, Accepted{same[0], group[0].Reason, group[0].InSource})
		}
	}
}

func (a agreeing) targets() string {
	return strings.Join(distinct(a, func(f finding.Finding) string { return f.Target }), ", ")
}

var verdictOrder = []finding.Verdict{finding.Failed, finding.Unsupported, finding.NoBugFound, finding.Verified}

// launchResults is one launch on each target.
type launchResults []finding.Result

func byLaunch(results []finding.Result) (launches []launchResults) {
	for _, group := range groupBy(results, func(r finding.Result) [4]string { return [4]string{r.File, r.Kernel, r.Launch, modelFlags(r)} }) {
		launches = append(launches, group)
	}
	return launches
}

func (l launchResults) findings() (all []finding.Finding) {
	for _, r := range l {
		all = append(all, r.Findings...)
	}
	return all
}

// targets names each GPU once, unless the launch has other builds for it, which only their features tell apart.
func (l launchResults) targets(some []finding.Result) string {
	return strings.Join(distinct(some, func(r finding.Result) string {
		if slices.ContainsFunc(l, func(other finding.Result) bool { return other.Target == r.Target && other.Verdict != r.Verdict }) {
			return cmp.Or(r.TargetID, r.Target)
		}
		return r.Target
	}), ", ")
}

// unaffected describes the targets that show no finding of a kind: "verified on gfx90a; unsupported on gfx1250".
func (l launchResults) unaffected(kind finding.Kind) string {
	others := slices.DeleteFunc(slices.Clone(l), func(r finding.Result) bool {
		return r.Verdict == finding.Failed || slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == kind })
	})
	var parts []string
	for _, group := range groupBy(others, func(r finding.Result) finding.Verdict { return r.Verdict }) {
		parts = append(parts, spell(group[0].Verdict)+" on "+l.targets(group))
	}
	return strings.Join(parts, "; ")
}

func spell(v finding.Verdict) string { return strings.ReplaceAll(string(v), "-", " ") }
