package syncdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Profiles returns those of the functions that a name means. With no name it returns those of the functions that
// synchronise and that no other calls. The callees of a dispatcher get profiles of their own.
func (b *Build) Profiles(name string) (profiles []finding.Profile) {
	queue := slices.DeleteFunc(slices.Clone(b.functions), func(fn *function) bool {
		return name == "" && fn.isCalled || name != "" && !(&codeobj.Function{Symbol: fn.symbol}).Matches(codeobj.StableSymbol(name))
	})
	for listed := map[*function]bool{}; len(queue) > 0; queue = queue[1:] {
		fn := queue[0]
		if listed[fn] {
			continue
		}
		g := inlined(fn, func(*function) bool { return fn.isDispatcher() })
		listed[fn], queue = true, append(queue, g.cut...)
		if entries := g.entries(); name != "" || len(entries)+g.undecoded > 0 {
			profiles = append(profiles, finding.Profile{
				Input: b.input, Target: b.target.Name, TargetID: b.targetID, Function: fn.name(), Undecoded: g.undecoded, Accesses: entries,
			})
		}
	}
	return profiles
}

func (g *graph) entries() []finding.ProfileEntry {
	entries := []finding.ProfileEntry{}
	index := map[finding.AccessTraits]int{}
	for _, s := range filter(g.steps, isListed) {
		traits := s.describe()
		if _, found := index[traits]; !found {
			index[traits], entries = len(entries), append(entries, finding.ProfileEntry{AccessTraits: traits})
		}
		entry := &entries[index[traits]]
		entry.Sites = append(entry.Sites, s.site())
	}
	slices.SortStableFunc(entries, func(a, b finding.ProfileEntry) int { return compareLocations(a.Location, b.Location) })
	return entries
}

func isListed(s *step) bool {
	if s.kind.isAccess() {
		return s.synchronises() || s.before != 0
	}
	return s.kind != wait && !s.is(attached)
}

func (s *step) describe() finding.AccessTraits {
	t := finding.AccessTraits{
		Location: s.location, Operation: s.kind.String(), Object: s.object, Bytes: int(s.bytes),
		Scope: s.meaning.Scope.String(), Policy: s.policy(), Emulated: s.is(retried), Polled: s.is(polled),
	}
	if s.kind == readModifyWrite {
		t.Operation += " " + cmp.Or(s.emulates, s.atomic.String())
	}
	switch releases, acquires := s.before != 0 && s.kind != load || s.kind == writeBack, s.after != 0 || s.kind == invalidate; {
	case releases && acquires:
		t.Order = "acq_rel"
	case releases:
		t.Order = "release"
	case acquires:
		t.Order = "acquire"
	default:
		t.Order = "relaxed"
	}
	return t
}

// policy says what an access, and the fences next to it, do with the caches.
func (s *step) policy() string {
	t := s.function.build.target
	var parts []string
	add := func(verb string, set access.Caches) {
		var names []string
		for i, name := range []string{"scalar cache", t.FirstCacheName(), "GL1", "XCD L2", "L2"} {
			if set>>i&1 != 0 {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			parts = append(parts, verb+" "+strings.Join(names, ", "))
		}
	}
	next := s.before | s.after | s.fences()
	add("writes back", next.caches(writeBacks))
	if s.meaning.Nontemporal {
		parts = append(parts, "nontemporal")
	}
	add("may hit", s.meaning.Hits)
	add("may stay in", s.meaning.Stays)
	add("invalidates", next.caches(invalidations))
	return strings.Join(parts, "; ")
}

// caches returns those on which the fences of one sort act.
func (set fences) caches(sort fences) (all access.Caches) {
	for f, cache := range [numFences]access.Caches{
		writesBackDie: access.DieL2, writesBackDevice: access.DeviceL2, invalidatesFirstLevel: access.FirstLevel,
		invalidatesGL1: access.GL1, invalidatesScalar: access.ScalarCache, invalidatesDevice: access.DeviceL2,
	} {
		if (set & sort).has(fence(f)) {
			all |= cache
		}
	}
	return all
}
