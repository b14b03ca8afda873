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
type Rule struct {
	Title  string
	Action finding.Action
}

// Rules describes every kind.
var Rules = map[finding.Kind]Rule{
	NarrowerScope: {"An access has a narrower scope", finding.RestoreScope},
	LostBypass:    {"An access no longer bypasses a cache", finding.RestoreBypass},
	LostAcquire:   {"A later read can see an old value", finding.RestoreAcquire},
	LostRelease:   {"An earlier access can be overtaken", finding.RestoreRelease},
	LostBarrier:   {"A barrier no longer separates two accesses", finding.RestoreBarrier},
	LostAtomicity: {"An atomic became a load and a store", finding.RestoreAtomic},
	LostPoll:      {"A polled load left its loop", finding.RestorePoll},
	LostAccess:    {"A synchronising access is gone", finding.ReviewLostAccess},
	SplitAccess:   {"A polled or flag-carrying access is in pieces", finding.RestoreWidth},
	NewRetryLoop:  {"A compare-and-swap loop is new", finding.ReviewRetryLoop},
	Strengthened:  {"Synchronisation is stronger", finding.ReviewCost},
	Changed:       {"Synchronisation differs, and is not weaker", finding.ReviewChange},
}
