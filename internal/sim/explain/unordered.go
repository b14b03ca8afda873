package explain

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// These causes are for two accesses that nothing was meant to order, or that lack a barrier.

func (r reading) overwritten() diagnosis {
	return says("%s of %s overwrites %s before %s of %s has read it, since no barrier lies between them",
		r.write.phrase(), r.Actor(r.write.Actor), r.variable, r.read.phrase(), r.Actor(r.read.Actor)).
		fixedBy(r.remedy(finding.AddBarrier, r.write, r.read))
}

func (r reading) unordered() diagnosis {
	reader, writer := r.who(r.read.Actor), r.who(r.write.Actor)
	d := says("nothing makes %s wait for %s of %s before it reads %s", reader, r.write.phrase(), writer, r.variable)
	if lacking := r.missingWait(); lacking != nil {
		return *lacking
	}
	if passed := r.passedOnOldValue(); passed != nil {
		return says("%s lets %s through on %s, which was written before %s of %s", passed.phrase(), reader,
			r.Values(&passed.Event, passed.Bytes, &passed.Read), r.write.phrase(), writer).
			fixedBy(r.remedy(finding.AwaitLaterValue, passed, r.write)).citing(passed, r.source(passed))
	}
	if r.read.Instr == nil {
		return d.fixedBy(r.about(finding.CopyInStream, r.read, r.write))
	}
	if r.scope == access.Workgroup {
		return d.fixedBy(r.remedy(finding.AddBarrier, r.read, r.write))
	}
	return d.fixedBy(r.remedy(finding.AwaitFlag, r.read, r.write))
}

// outOfStep recognises two accesses that a barrier parts in the source, by waves that have come from different barriers.
func (x *explainer) outOfStep(one, other *event) *diagnosis {
	lastBarrier := func(e *event) *event {
		return x.last(x.issueOf(e).at, func(b *event) bool { return b.Kind == model.Arrived && sameWave(b.Actor, e.Actor) })
	}
	a, b := lastBarrier(one), lastBarrier(other)
	if a == nil || b == nil || a.place() == b.place() || one.origin() == nil || other.origin() == nil || x.leadsTo(one, other) || x.leadsTo(other, one) {
		return nil
	}
	return new(says("the waves have taken different ways, so %s of %s has opened together with %s of %s, and nothing parts %s from %s",
		a.phrase(), x.Actor(a.Actor), b.phrase(), x.Actor(b.Actor), one.phrase(), other.phrase()).
		fixedBy(finding.Remedy{Action: finding.ReachSameBarriers}).citing(a, b, one, other))
}

// missingWait recognises a wait that the program seems to mean, and that does not hold the reader back.
func (r reading) missingWait() *diagnosis {
	if d := cmp.Or(r.deletedPoll(), r.crossedChecks()); d != nil {
		return d
	}
	poll := r.pollOfOtherWave()
	if poll == nil {
		return nil
	}
	return new(says("%s waits with %s, but no barrier holds %s back from %s, which misses %s",
		r.Actor(poll.Actor), poll.phrase(), r.Actor(r.read.Actor), r.read.phrase(), r.write.phrase()).
		fixedBy(r.remedy(finding.AddBarrier, r.read, poll)).citing(poll))
}

// crossedChecks recognises two waves that each write a word and then read the other's, and both miss.
func (r reading) crossedChecks() *diagnosis {
	if r.read.Instr == nil || r.write.Instr == nil || !r.read.isDeliberate() {
		return nil
	}
	var ownWrite *event
	otherRead := r.last(r.count, func(e *event) bool {
		if !e.reads() || !sameWave(e.Actor, r.write.Actor) || e.Serial <= r.write.Serial {
			return false
		}
		ownWrite = r.last(r.count, func(w *event) bool {
			return w.changes() && sameWave(w.Actor, r.read.Actor) && w.Serial < r.read.Serial && !e.missed(w).Empty()
		})
		return ownWrite != nil
	})
	if otherRead == nil {
		return nil
	}
	sides := [][2]*event{{ownWrite, r.read}, {r.write, otherRead}}
	if ownWrite.at < r.read.at {
		slices.Reverse(sides)
	}
	write, read := sides[0][0], sides[0][1]
	d := says("%s overtakes %s of its own wave, so two waves that each write and then read both miss the other's write", read.phrase(), write.phrase())
	for i, side := range sides {
		if i == 0 || side[1].Instr != read.Instr && !side[0].isSequencedBefore(side[1], r.scope) {
			d = d.fixedBy(r.remedy(finding.AddFence, side[1], side[0]))
		}
	}
	return new(d.citing(ownWrite, otherRead))
}

// pollOfOtherWave returns the read by which another wave of the reader's workgroup waits for the writer's side.
func (r reading) pollOfOtherWave() *event {
	if r.scope == access.Workgroup || r.read.Instr == nil {
		return nil
	}
	return r.last(r.count, func(e *event) bool {
		if !e.reads() || e.LDS || !sameGroup(e.Actor, r.read.Actor) || sameWave(e.Actor, r.read.Actor) || !e.isDeliberate() || !r.isMeantBefore(e, r.read) {
			return false
		}
		return !r.opensBetween(e, r.read) && r.last(r.count, func(s *event) bool {
			return s.writes() && !sameGroup(s.Actor, e.Actor) && !s.common(e).Empty()
		}) != nil
	})
}

// passedOnOldValue returns the reader's last sight of a flag of the writer's, which cannot have vouched for the write.
func (r reading) passedOnOldValue() *event {
	return r.last(r.read.at, func(e *event) bool {
		if !e.reads() || !sameWave(e.Actor, r.read.Actor) || e.Instr == r.read.Instr || !e.common(r.read).Empty() {
			return false
		}
		if r.scope == access.Workgroup && r.opensBetween(e, r.read) {
			return false // the barrier is what lets the reader through
		}
		source := r.source(e)
		return source != nil && sameWave(source.Actor, r.write.Actor) && source.Serial < r.write.Serial && e.Instr.Access.Scope >= r.scope
	})
}
