package explain

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// link finds how the reader could have known of the write.
func (x *explainer) link(m *miss) {
	m.barrier = x.first(x.issueOf(m.write).at, m.read.at, func(e *event) bool {
		return e.Kind == model.Arrived && sameWave(e.Actor, m.write.Actor)
	})
	// A flag that is meant as one, and came straight from the writer's side, is better than any other.
	for _, deliberate := range []bool{true, false} {
		for _, direct := range []bool{true, false} {
			for _, e := range slices.Backward(x.events) {
				if e.at >= m.read.at || !e.reads() || !sameGroup(e.Actor, m.read.Actor) || !e.common(m.write).Empty() || e.isDeliberate() != deliberate {
					continue
				}
				if signal := x.signalSeenBy(e, m, direct); signal != nil && !x.comesOnlyAfter(e, m.read) {
					m.signal, m.flag = signal, e
					return
				}
			}
		}
	}
}

// comesOnlyAfter reports whether both the source and the machine code have one access after another of its wave.
func (x *explainer) comesOnlyAfter(e, earlier *event) bool {
	return sameWave(e.Actor, earlier.Actor) && e.Serial > earlier.Serial && e.origin() != nil && earlier.origin() != nil &&
		x.leadsTo(earlier, e) && !x.leadsTo(e, earlier)
}

// signalSeenBy returns the write by which the writer's side may have vouched for a miss's write to a read, or nil.
func (x *explainer) signalSeenBy(flag *event, m *miss, direct bool) *event {
	// Within a workgroup, plain data that is new is far likelier to be luck than a flag.
	// Elsewhere, so is more of it than one word.
	if flag.isPlain() && !flag.sameExecution(m.read) && (sameGroup(m.read.Actor, m.write.Actor) || len(x.variables(&flag.Event, flag.Bytes)) > 1) {
		return nil
	}
	source := x.source(flag)
	if source == nil || sameWave(source.Actor, m.read.Actor) || direct && !sameGroup(source.Actor, m.write.Actor) {
		return nil
	}
	if !direct {
		source = x.first(x.issueOf(m.write).at, flag.at, func(s *event) bool {
			return s != m.write && s.changes() && sameGroup(s.Actor, m.write.Actor) && s.isDeliberate() == flag.isDeliberate() && x.follows(s, m.write)
		})
	}
	if source == nil || !x.follows(source, m.write) {
		return nil
	}
	return source
}

// follows reports whether the program may have one access after another of the same side.
func (x *explainer) follows(e, earlier *event) bool {
	switch {
	case e.Actor.Operation != nil:
		return e.at > earlier.at || e.sameExecution(earlier)
	case sameWave(e.Actor, earlier.Actor):
		return e.Serial >= earlier.Serial
	case x.opensBetween(e, earlier):
		return x.issueOf(e).at > x.issueOf(earlier).at
	}
	return !x.isMeantBefore(e, earlier)
}

// letsGo reports whether the program has a signal after a read of its own side.
func (x *explainer) letsGo(signal, read *event) bool {
	if sameWave(signal.Actor, read.Actor) || x.opensBetween(signal, read) {
		return x.follows(signal, read) && !signal.sameExecution(read)
	}
	return !read.isDeliberate() && x.isMeantBefore(read, signal)
}

// validation finds a check that the reader's side makes after a read, and that missed the claim which the writer's side
// makes before the write.
func (x *explainer) validation(read, write *event) (claim, check *event) {
	if write.Instr == nil || sameGroup(read.Actor, write.Actor) {
		return nil, nil
	}
	check = x.last(write.at, func(e *event) bool {
		if !e.reads() || !sameGroup(e.Actor, read.Actor) || !e.isDeliberate() || !e.common(read).Empty() || !x.letsGo(e, read) {
			return false
		}
		claim = x.first(e.at, x.count, func(c *event) bool {
			return c.changes() && sameGroup(c.Actor, write.Actor) && !e.missed(c).Empty() && c.isDeliberate() && x.follows(write, c)
		})
		return claim != nil
	})
	if check == nil {
		return nil, nil
	}
	return claim, check
}
