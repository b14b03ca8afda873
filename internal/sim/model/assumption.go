package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// Reliance is a set of things that can make a search pass.
type Reliance uint16

// All but the last two are assumptions, which the user can switch on and off.
const (
	ScalarLoadFirst Reliance = 1 << iota
	ReleaseCoversCU
	WideAccessWhole
	LaneOrder
	AtomicsReachL2
	NontemporalUncached
	LongWaits    // the search makes this one, and the rules do not
	ColdCaches   // a write found a cache that was yet to load the line, and did not hold it
	ShortHistory // a cache forgot one of the versions that it may hold
)

// alwaysWhole is the widest access that is documented to arrive whole.
const alwaysWhole = 8

// Assumption is a choice that the model makes where the documents are silent.
type Assumption struct {
	Reliance Reliance
	Name     string
	Text     string
	Default  bool
}

// Assumptions lists them all.
func Assumptions() []Assumption {
	return []Assumption{
		{ScalarLoadFirst, "scalar-load-first", "a vector store or atomic takes effect after its workgroup's earlier scalar loads", false},
		{ReleaseCoversCU, "release-covers-cu", "on gfx90a, gfx942 and gfx950, a wave's release waits for the earlier requests of its whole CU", true},
		{WideAccessWhole, "wide-access-whole", "the part of an access that lies in one cache line, or in one tearing unit, arrives whole, even beyond 8 bytes", true},
		{LaneOrder, "lane-order", "the lanes of one atomic that meet in a word act in rising order", true},
		{AtomicsReachL2, "atomics-reach-l2", "from gfx12 on, an atomic of workgroup scope is atomic against other workgroups too", true},
		{NontemporalUncached, "nontemporal-uncached", "no cache keeps a line of uncached memory for a nontemporal load", true},
		{LongWaits, "long-waits", "a loop that is willing to wait over a thousand turns does not give up while another wave can move", true},
	}
}

// Assumed returns the assumptions that hold under some settings.
func Assumed(settings finding.Model) (assumed Reliance, err error) {
	var known []string
	for _, a := range Assumptions() {
		known = append(known, a.Name)
		on, off := slices.Contains(settings.Assume, a.Name), slices.Contains(settings.Without, a.Name)
		if on && off {
			return 0, fmt.Errorf("the assumption %q is both switched on and switched off", a.Name)
		}
		if on || a.Default && !off {
			assumed |= a.Reliance
		}
	}
	for _, name := range slices.Concat(settings.Assume, settings.Without) {
		if !slices.Contains(known, name) {
			return 0, fmt.Errorf("unknown assumption %q (known: %s)", name, strings.Join(known, ", "))
		}
	}
	return assumed, nil
}
