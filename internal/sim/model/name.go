package model

import (
	"fmt"
	"slices"
)

// Verb is a kind of step.
type Verb uint8

// The verbs.
const (
	Perform Verb = iota // a request takes effect
	Resume              // a wave that had paused goes on
	Evict               // an L2 writes a dirty line back of its own accord
	Start               // a workgroup starts
	Host                // the host or a copy engine acts
)

var verbNames = []string{"perform", "resume", "evict", "start", "host"}

// NoGroup stands for the workgroup of a step that has none.
const NoGroup = -1

// Name identifies a step among those of a state, and stays meaningful when other steps are left out of the run.
type Name struct {
	Verb   Verb
	Stream int // for the eviction from a whole GPU's L2, that GPU
	Group  int
	Wave   int
	Site   uint64 // address of the instruction
	Addr   uint64
	Value  uint64 // digest of what a load returns, or how many writes an eviction takes if not all
	// Pauses has a bit for each invalidate that the step's waves come to, set if the wave pauses there.
	// Take fills it in. It depends on lines that a reduction may have dropped, so a replay cannot work it out.
	Pauses uint64
}

const nameFormat = "%s stream=%d group=%d wave=%d site=%x addr=%x value=%x pauses=%x"

func (n Name) String() string {
	return fmt.Sprintf(nameFormat, verbNames[n.Verb], n.Stream, n.Group, n.Wave, n.Site, n.Addr, n.Value, n.Pauses)
}

// ParseName is the inverse of String.
func ParseName(text string) (Name, error) {
	var n Name
	var verb string
	_, err := fmt.Sscanf(text, nameFormat, &verb, &n.Stream, &n.Group, &n.Wave, &n.Site, &n.Addr, &n.Value, &n.Pauses)
	index := slices.Index(verbNames, verb)
	if err != nil || index < 0 {
		return n, fmt.Errorf("%q is not a step; expected one like %q", text, Name{})
	}
	n.Verb = Verb(index)
	return n, nil
}
