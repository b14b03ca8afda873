package evidence

import "math/bits"

const maxEvents = 24

// relation is a set of pairs of events: bit b of row a says that a is related to b.
type relation [maxEvents]uint32

func relate(events int, related func(a, b int) bool) (r relation) {
	for a := range events {
		for b := range events {
			if related(a, b) {
				r.add(a, b)
			}
		}
	}
	return r
}

func (r *relation) add(a, b int) { r[a] |= 1 << b }

func (r relation) has(a, b int) bool { return r[a]>>b&1 != 0 }

func (r relation) or(others ...relation) relation {
	for _, other := range others {
		for a := range r {
			r[a] |= other[a]
		}
	}
	return r
}

func (r relation) and(other relation) relation {
	for a := range r {
		r[a] &= other[a]
	}
	return r
}

func (r relation) without(other relation) relation {
	for a := range r {
		r[a] &^= other[a]
	}
	return r
}

// then composes relations from left to right.
func (r relation) then(others ...relation) relation {
	for _, other := range others {
		for a, row := range r {
			for r[a] = 0; row != 0; row &= row - 1 {
				r[a] |= other[bits.TrailingZeros32(row)]
			}
		}
	}
	return r
}

func (r relation) inverse() relation {
	return relate(maxEvents, func(a, b int) bool { return r.has(b, a) })
}

// plus is the transitive closure.
func (r relation) plus() relation {
	for {
		longer := r.or(r.then(r))
		if longer == r {
			return r
		}
		r = longer
	}
}

var identity = relate(maxEvents, func(a, b int) bool { return a == b })

func (r relation) optional() relation { return r.or(identity) }
func (r relation) empty() bool        { return r == relation{} }
func (r relation) irreflexive() bool  { return r.and(identity).empty() }
