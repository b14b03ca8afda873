package model

import (
	"fmt"
	"slices"
	"strings"
)

// Reliance is a set of things that can make a search pass.
type Reliance uint8

// The first three are assumptions, which the user can switch off.
const (
	ScalarLoadFirst Reliance = 1 << iota
	ReleaseCoversCU
	WideAccessWhole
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
}

// Assumptions lists them all.
func Assumptions() []Assumption {
	return []Assumption{
		{ScalarLoadFirst, "scalar-load-first", "a vector store or atomic takes effect after its workgroup's earlier scalar loads"},
		{ReleaseCoversCU, "release-covers-cu", "on gfx90a, gfx942 and gfx950, a wave's release waits for the earlier requests of its whole CU"},
		{WideAccessWhole, "wide-access-whole", "the part of an access that lies in one cache line, or in one tearing unit, arrives whole, even beyond 8 bytes"},
	}
}

func assumedWithout(names []string) (Reliance, error) {
	var assumed Reliance
	var known []string
	for _, a := range Assumptions() {
		known = append(known, a.Name)
		if !slices.Contains(names, a.Name) {
			assumed |= a.Reliance
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return 0, fmt.Errorf("unknown assumption %q (known: %s)", name, strings.Join(known, ", "))
		}
	}
	return assumed, nil
}
