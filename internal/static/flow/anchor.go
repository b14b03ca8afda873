package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Anchors returns the additions to the program counter from which the address of access i is counted, on every path.
// Each gives the address of a variable, perhaps with an offset. There are none unless that is certain.
func (f *Func) Anchors(i int) []int {
	if space := f.Insts[i].Op.Space; space != isa.Global && space != isa.Flat && space != isa.ScalarSpace {
		return nil
	}
	s := anchorSearch{Func: f}
	if s.sum(f.addressParts(i)) != anchored {
		return nil
	}
	return s.anchors
}

// origin is what a value is counted from.
type origin uint8

const (
	unanchored origin = iota
	circular          // from a Phi that is being searched, as a counter or a moving pointer is
	anchored
	unclear
)

type anchorSearch struct {
	*Func
	anchors []int
	open    []*Value // the Phis on the way
	steps   int
}

func (s *anchorSearch) originOf(v *Value) origin {
	const mostSteps = 256
	if s.steps++; s.steps > mostSteps {
		return unclear
	}
	switch {
	case s.addsToProgramCounter(v):
		s.anchors = append(s.anchors, v.Inst)
		return anchored
	case v.Op == Add:
		return s.sum(s.Args(v)[:2])
	case v.Op == Sub && s.originOf(s.Args(v)[1]) != unanchored:
		return unclear
	case v.Op == Sub, v.Op == OneLane:
		return s.originOf(s.Args(v)[0])
	case v.Op == Select:
		return s.choice(s.Args(v)[:2])
	case v.Op != Phi:
		return unanchored
	case slices.Contains(s.open, v):
		return circular
	}
	s.open = append(s.open, v)
	defer func() { s.open = s.open[:len(s.open)-1] }()
	return s.choice(s.Args(v))
}

func (s *anchorSearch) addsToProgramCounter(v *Value) bool {
	if v.Op != Add || !s.Insts[v.Inst].Src[1].IsConst() {
		return false
	}
	counter := s.Args(v)[0]
	if counter.Op != Const {
		return false
	}
	after, found := s.Index(uint64(counter.Const))
	return found && after > 0 && formOf(&s.Insts[after-1]).op == programCounter
}

// sum is anchored if just one of its terms is.
func (s *anchorSearch) sum(terms []*Value) (all origin) {
	for _, term := range terms {
		if o := s.originOf(term); o != unanchored && all != unanchored {
			return unclear
		} else if o != unanchored {
			all = o
		}
	}
	return all
}

// choice is anchored if all that it chooses from is.
func (s *anchorSearch) choice(options []*Value) origin {
	all := circular
	for _, option := range options {
		if o := s.originOf(option); o != circular && all != circular && o != all {
			return unclear
		} else if o != circular {
			all = o
		}
	}
	return all
}
