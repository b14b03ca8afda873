package syncdiff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Profile lists how one function synchronises, with the functions that it calls by name.
type Profile struct {
	Input     string  `json:"input"`
	Target    string  `json:"target"`
	TargetID  string  `json:"target_id"`
	Function  string  `json:"function"`
	Undecoded int     `json:"undecoded"`
	Accesses  []Entry `json:"accesses"`
}

// Entry is the copies of one synchronising access, or of a fence that belongs to none.
type Entry struct {
	Traits
	Sites []finding.Site `json:"sites"`
}

// Traits is what the copies of an access have in common.
type Traits struct {
	Location  finding.Location `json:"location"`
	Operation string           `json:"operation"` // load, store, atomic add, ..., write-back, invalidate, barrier
	Object    string           `json:"object,omitempty"`
	Bytes     int              `json:"bytes,omitempty"`
	Scope     string           `json:"scope"`
	Order     string           `json:"order"`            // relaxed, acquire, release or acq_rel
	Policy    string           `json:"policy,omitempty"` // what it does with the caches
	Emulated  bool             `json:"emulated"`         // it is a compare-and-swap loop
	Polled    bool             `json:"polled"`
}

// Profiles returns those of the functions that a name means. With no name it returns those of the functions that
// synchronise and that no other calls. The callees of a dispatcher get profiles of their own.
func (b *Build) Profiles(name string) (profiles []Profile) {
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
			profiles = append(profiles, Profile{b.input, b.target.Name, b.targetID, fn.name(), g.undecoded, entries})
		}
	}
	return profiles
}

func (g *graph) entries() []Entry {
	entries := []Entry{}
	index := map[Traits]int{}
	for _, s := range filter(g.steps, isListed) {
		traits := s.describe()
		if _, found := index[traits]; !found {
			index[traits], entries = len(entries), append(entries, Entry{Traits: traits})
		}
		entry := &entries[index[traits]]
		entry.Sites = append(entry.Sites, s.site())
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return compareLocations(a.Location, b.Location) })
	return entries
}

func isListed(s *step) bool {
	if s.kind.isAccess() {
		return s.synchronises() || s.before != 0
	}
	return s.kind != wait && !s.is(attached)
}

func (s *step) describe() Traits {
	t := Traits{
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
