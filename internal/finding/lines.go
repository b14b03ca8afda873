package finding

import (
	"cmp"
	"path"
	"slices"
)

// Lines returns the source lines that a finding is about: its own or, for two accesses at different lines, both.
// Their order does not depend on which access came first.
func (f *Finding) Lines() []Location {
	lines := []Location{f.Location}
	if f.Kind != Race && f.Kind != MissingAcquire {
		return lines
	}
	accesses := f.Sites[:min(2, len(f.Sites))]
	if i := slices.IndexFunc(f.Trace, func(s Step) bool {
		isAccess := slices.ContainsFunc(accesses, func(a Site) bool { return a.Address == s.Site.Address && a.Function == s.Site.Function })
		return isAccess && s.Location != f.Location && s.Location.File != ""
	}); i >= 0 {
		lines = append(lines, f.Trace[i].Location)
	}
	slices.SortFunc(lines, func(a, b Location) int {
		return cmp.Or(cmp.Compare(path.Base(a.File), path.Base(b.File)), cmp.Compare(a.Line, b.Line), cmp.Compare(a.File, b.File))
	})
	return lines
}

// SameProblem reports whether two findings of whole programs are of one kind and at the same lines, whichever
// kernel, process or seed showed them. Without a line table, instructions stand for the lines.
func SameProblem(a, b *Finding) bool {
	switch {
	case a.Kind != b.Kind || !slices.Equal(a.Lines(), b.Lines()) && a.Kind != ProgramFailure:
		return false
	case a.Kind == ProgramFailure || a.Location.File != "":
		return true
	case len(a.Sites) == 0 || len(b.Sites) == 0:
		return a.Message == b.Message
	}
	within := func(some, all []Site) bool {
		return !slices.ContainsFunc(some[:min(2, len(some))], func(s Site) bool { return !slices.Contains(all, s) })
	}
	return within(a.Sites, b.Sites) && within(b.Sites, a.Sites)
}
