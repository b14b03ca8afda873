package monitor

import "bytes"

// A cell forgets a write once another has replaced it. If that write is to win in a second run, it must also win
// against the other waves that run the same line, as when one thread clears a flag that all the rest set.

// spot is where a cell starts.
type spot struct {
	address uint64
	group   uint32 // in LDS, the number of the workgroup's first wave
}

// beatenWrite is the latest write to a spot that another has replaced in a race.
type beatenWrite struct {
	race   *race
	stamp  stamp
	value  []byte
	winner *site
}

func (v *visit) spot() spot {
	if v.lds {
		return spot{v.from, v.g.first}
	}
	return spot{address: v.from}
}

func (v *visit) noteBeaten(r *race, a stamp, value []byte) {
	if v.watch.beaten == nil {
		v.watch.beaten = map[spot]beatenWrite{}
	}
	if v.site != nil && v.work.holds(a.wave) && !bytes.Equal(value, v.written(v.from, v.to)) {
		v.watch.beaten[v.spot()] = beatenWrite{r, a, value, v.site}
	}
}

// yieldToBeaten makes a write store the beaten value in the second run, unless it is ordered after that.
func (v *visit) yieldToBeaten(replaced stamp) {
	if v.watch.beaten == nil {
		return
	}
	b, found := v.watch.beaten[v.spot()]
	if found && b.stamp != replaced && v.site != nil && v.site.line() == b.winner.line() && len(b.race.alterations) < mostAlterations && v.gapAfter(b.stamp).open {
		b.race.alterations = append(b.race.alterations, alteration{at: v.work.keyOf(v.stamp), address: v.from, values: [2][]byte{b.value}})
	}
}
