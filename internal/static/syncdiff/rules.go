package syncdiff

import "github.com/wavecheck/wavecheck/internal/finding"

// The kinds of difference.
const (
	NarrowerScope finding.Kind = "narrower-scope"
	LostBypass    finding.Kind = "lost-bypass"
	LostAcquire   finding.Kind = "lost-acquire"
	LostRelease   finding.Kind = "lost-release"
	LostBarrier   finding.Kind = "lost-barrier"
	LostAtomicity finding.Kind = "lost-atomicity"
	LostPoll      finding.Kind = "lost-poll"
	LostAccess    finding.Kind = "lost-access"
	SplitAccess   finding.Kind = "split-access"
	NewRetryLoop  finding.Kind = "new-retry-loop"
	Strengthened  finding.Kind = "strengthened"
	Changed       finding.Kind = "changed"
)

// Rule describes one kind of difference.
type Rule struct{ Title, Fix string }

// Rules describes every kind.
var Rules = map[finding.Kind]Rule{
	NarrowerScope: {"An access has a narrower scope", "restore the scope; __hip_atomic_* and __scoped_atomic_* number their scopes differently"},
	LostBypass:    {"An access no longer bypasses a cache", "restore the mark that made it bypass the cache, or make it an atomic with a scope"},
	LostAcquire:   {"A later read can see an old value", "restore the acquire order or the fence, at its old scope"},
	LostRelease:   {"An earlier access can be overtaken", "restore the release order or the fence, at its old scope"},
	LostBarrier:   {"A barrier no longer separates two accesses", "restore the barrier"},
	LostAtomicity: {"An atomic became a load and a store", "make the update an atomic again"},
	LostPoll:      {"A polled load left its loop", "poll with an atomic load, which the compiler must repeat"},
	LostAccess:    {"A synchronising access is gone", "check that nothing waits for it or relies on it"},
	SplitAccess:   {"A polled or flag-carrying access is in pieces", "access the whole value at once, through one aligned vector type or one atomic"},
	NewRetryLoop:  {"A compare-and-swap loop is new", "wavecheck audit --notes says what makes the atomic native on this target"},
	Strengthened:  {"Synchronisation is stronger", "none is needed, unless the cost matters"},
	Changed:       {"Synchronisation differs, and is not weaker", "none is needed if the change was meant"},
}
