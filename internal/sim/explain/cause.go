package explain

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// diagnosis is the cause of a failure and its fix, with the events that show them.
type diagnosis struct {
	cause    string
	remedies []finding.Remedy
	evidence []*event
}

func (d diagnosis) citing(events ...*event) diagnosis {
	d.evidence = append(d.evidence, events...)
	return d
}

func says(cause string, args ...any) diagnosis { return diagnosis{cause: fmt.Sprintf(cause, args...)} }

func (d diagnosis) fixedBy(remedies ...finding.Remedy) diagnosis {
	d.remedies = append(d.remedies, remedies...)
	return d
}

// reading is a miss, with the words that every explanation of it uses.
type reading struct {
	*miss
	*explainer
	variable string
	scope    access.Scope // that the two sides need
}

func (x *explainer) diagnoseMiss(m *miss) diagnosis {
	r := reading{m, x, x.subject(m.read, m.bytes), scopeBetween(m.read.Actor, m.write.Actor)}
	diagnose := [...]func() diagnosis{
		dropped: r.dropped, staleCopy: r.staleCopy, heldDirty: r.heldDirty, inFlight: r.inFlight,
		overtook: r.overtook, overran: r.overran, overwritten: r.overwritten, unordered: r.unordered,
	}[m.how]
	if r.signalOutrunsOtherWave() {
		diagnose = r.otherWaveIsLate
	}
	return diagnose().citing(m.read, m.write, m.signal, m.flag, m.barrier)
}

func (r reading) dropped() diagnosis {
	return says("%s is a native floating-point atomic, which this GPU ignores on fine-grained and host memory", r.write.phrase()).
		fixedBy(r.about(finding.UseCoarseMemory, r.write, nil))
}

func (r reading) staleCopy() diagnosis {
	level := r.read.From
	cache := r.Cache(r.read.Actor, level)
	if level == access.ScalarCache {
		d := says("the compiler made %s a scalar load, and no fence empties the scalar cache, which still holds the old %s", r.read.phrase(), r.variable)
		if r.flag != nil && r.flag.origin() != nil && !r.hasAcquire() {
			return d.fixedBy(r.makeAcquire()...) // which keeps the compiler from that
		}
		return d.fixedBy(r.reach(r.read, r.polledWrite())...)
	}
	if r.flag == nil && r.barrier == nil {
		return r.staleWithNoFlag(cache)
	}
	if r.flag == nil {
		return says("%s does not empty the %s, which still holds the old %s", r.barrier.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.FenceBarrier, r.barrier, r.read))
	}
	flag := r.outerFlag()
	invalidate := func(test func(*event) bool) *event {
		return r.last(r.read.at, func(e *event) bool {
			return e.Kind == model.Invalidated && sameGroup(e.Actor, r.read.Actor) && test(e)
		})
	}
	if e := invalidate(func(e *event) bool { return e.at > flag.at && e.Caches&level != 0 && !sameWave(e.Actor, r.read.Actor) }); e != nil {
		return says("%s empties only its own wave's cache; the %s, on another CU, still holds the old %s", e.phrase(), cache, r.variable).
			fixedBy(r.passOn(e)).citing(e, flag)
	}
	if e := invalidate(func(e *event) bool { return e.at > flag.at && e.Caches&level == 0 }); e != nil {
		if level == access.DeviceL2 && r.hasAcquire() {
			return r.wrongMemory("%s is an acquire, but none empties the %s, which still holds the old %s", flag, cache).citing(e)
		}
		return says("%s has too narrow a scope to empty the %s, which still holds the old %s", e.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.WidenScope, e, r.read)).citing(e, flag)
	}
	if e := invalidate(func(e *event) bool {
		return e.Caches&level != 0 && e.Serial > flag.Serial && sameWave(e.Actor, flag.Actor)
	}); e != nil {
		return says("%s does not wait for %s, so the %s can take the old %s again after it", e.phrase(), flag.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.MakeAcquire, flag, r.read)).citing(e, flag)
	}
	if level == access.DeviceL2 && r.hasAcquire() {
		return r.wrongMemory("%s is an acquire, but none empties the %s, which still holds the old %s", flag, cache)
	}
	return says("nothing empties the %s between %s and %s, so it still holds the old %s%s", cache, flag.phrase(), r.read.phrase(), r.variable, r.filledBy()).
		fixedBy(r.makeAcquire()...).citing(flag)
}

// wrongMemory is for an order that the source has, and that this kind of memory does not keep.
func (r reading) wrongMemory(cause string, e *event, cache string) diagnosis {
	return says(cause, e.phrase(), cache, r.variable).fixedBy(r.about(finding.UseFineMemory, e, nil)).citing(e)
}

// outerFlag follows a flag that was passed on within the reader's workgroup back to where it came in.
func (r reading) outerFlag() *event {
	if source := r.source(r.flag); r.scope > access.Workgroup && source != nil && sameGroup(source.Actor, r.read.Actor) {
		outer := r.last(source.at, func(e *event) bool { return e.reads() && !e.LDS && sameWave(e.Actor, source.Actor) })
		if outer != nil {
			return outer
		}
	}
	return r.flag
}

// widestAtomic is the widest load, in bytes, that a source can make atomic.
const widestAtomic = 8

// filledBy says who brought the line, if that was another workgroup.
func (r reading) filledBy() string {
	fills := func(e *event) bool {
		return e.Kind == model.Loaded && !e.LDS && e.Addr == r.read.Addr && e.Instr != nil && e.Instr.Access.Hits&r.read.From != 0
	}
	own := r.last(r.read.at, func(e *event) bool { return fills(e) && sameGroup(e.Actor, r.read.Actor) })
	if other := r.last(r.read.at, fills); own == nil && other != nil && !r.Model.WarmCaches && r.read.From != access.DeviceL2 {
		return fmt.Sprintf("; %s left it there, if %s runs on the same CU", other.phrase(), r.Actor(other.Actor))
	}
	return ""
}

func (r reading) staleWithNoFlag(cache string) diagnosis {
	d := says("%s can hit the %s, and no write from elsewhere removes the old %s from there", r.read.phrase(), cache, r.variable)
	if r.read.Instr.Access.Nontemporal && r.read.From != access.DeviceL2 {
		d.cause += "; on this GPU, nontemporal is only a hint"
	}
	return d.fixedBy(r.reach(r.read, r.write)...)
}

// polledWrite is the missed write if no flag vouches for it, so that it is a flag itself.
func (r reading) polledWrite() *event {
	if r.flag != nil || r.barrier != nil {
		return nil
	}
	return r.write
}

// holder returns the L2 in which a write was still dirty when it was missed.
func (r reading) holder() access.Caches {
	level := r.write.Caches
	for _, e := range r.events {
		if e.Kind == model.WroteBack && e.at > r.write.at && e.at < r.read.at && e.From == level && !e.common(r.write).Empty() {
			level = e.Caches
		}
	}
	return level
}

func (r reading) heldDirty() diagnosis {
	level := r.holder()
	if level == 0 {
		return says("%s was overwritten by older bytes that another L2 wrote back later", r.write.phrase()).
			fixedBy(r.about(finding.ReleaseEarlierWrite, r.write, nil))
	}
	cache := r.Cache(r.write.Actor, level)
	if r.signal == nil {
		return says("%s stays dirty in the %s, and nothing writes it back while the kernel runs", r.write.phrase(), cache).
			fixedBy(r.reach(r.write, r.read)...)
	}
	writeBack := r.last(r.signal.at, func(e *event) bool {
		return (e.Kind == model.Issued || e.Kind == model.Completed) && e.Caches != 0 &&
			sameWave(e.Actor, r.signal.Actor) && e.Serial < r.signal.Serial
	})
	switch {
	case level == access.DeviceL2 && r.hasRelease() && (writeBack == nil || writeBack.Caches&level == 0):
		return r.wrongMemory("%s is a release, but none writes the %s back, so %s stays there", r.signal, cache)
	case writeBack == nil || sameWave(r.write.Actor, r.signal.Actor) && writeBack.Serial < r.write.Serial:
		return says("nothing writes the %s back between %s and %s, so %s stays there", cache, r.write.phrase(), r.signal.phrase(), r.variable).
			fixedBy(r.makeRelease()...)
	case writeBack.Caches&level == 0:
		return says("%s has too narrow a scope to write the %s back, so %s stays there", writeBack.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.WidenScope, writeBack, r.write)).citing(writeBack)
	case writeBack.Kind == model.Issued:
		return says("the source asks for a release, but no wait follows %s in the machine code, so %s overtakes it; "+
			"unless that code is written by hand, this is a fault of the compiler", writeBack.phrase(), r.signal.phrase()).
			fixedBy(r.addWait(writeBack, r.signal)).
			citing(writeBack)
	}
	return r.otherWaveIsLate().citing(writeBack)
}

// signalOutrunsOtherWave reports whether one wave signals for the access of another that it has in no way waited for.
// Whatever the caches did, that comes first.
func (r reading) signalOutrunsOtherWave() bool {
	h := r.handOver()
	if r.how == overtook || h.signal == nil || h.signal.Instr == nil || h.earlier.Instr == nil || sameWave(h.signal.Actor, h.earlier.Actor) ||
		!sameGroup(h.signal.Actor, h.earlier.Actor) || r.opensBetween(h.earlier, h.signal) {
		return false
	}
	return r.first(h.earlier.at, h.signal.at, func(e *event) bool {
		if !e.reads() || !sameWave(e.Actor, h.signal.Actor) || !e.isDeliberate() {
			return false
		}
		source := r.source(e)
		return source != nil && sameWave(source.Actor, h.earlier.Actor)
	}) == nil
}

func (r reading) otherWaveIsLate() diagnosis {
	h := r.handOver()
	late, signaller := r.Actor(h.earlier.Actor), r.Actor(h.signal.Actor)
	if r.barrier == nil || r.barrier.at > h.signal.at {
		d := says("nothing makes %s wait for %s of %s before %s", signaller, h.earlier.phrase(), late, h.signal.phrase()).
			fixedBy(r.remedy(finding.AddBarrier, h.signal, h.earlier))
		if h.signal.origin() != nil && !r.hasRelease() {
			return d.fixedBy(r.makeRelease()...)
		}
		return d
	}
	d := says("%s does not wait for %s of %s, so %s of %s overtakes it", r.barrier.phrase(), h.earlier.phrase(), late, h.signal.phrase(), signaller)
	switch {
	case h.signal.origin() != nil && !r.hasRelease():
		return d.fixedBy(r.makeRelease()...)
	case !r.barrier.isSyncThreads() && h.earlier.origin() != nil && !h.earlier.isFencedBefore(h.signal):
		return d.fixedBy(r.remedy(finding.FenceBarrier, r.barrier, h.earlier))
	}
	return d.fixedBy(r.remedy(finding.ReleaseBeforeBarrier, r.barrier, h.earlier))
}

// overtaken is for an access that is in flight at its own wave's signal.
func (r reading) overtaken(d diagnosis) diagnosis {
	h := r.handOver()
	if h.earlier.Instr == nil || h.signal.Instr == nil {
		return d.fixedBy(r.makeRelease()...)
	}
	if loose := r.unawaited(h.earlier.Actor, h.earlier.Instr, h.signal.Instr, ""); loose != "" {
		d.cause = fmt.Sprintf("%s overtakes %s: %s", h.signal.phrase(), h.earlier.phrase(), loose)
	}
	if !r.hasRelease() {
		return d.fixedBy(r.makeRelease()...)
	}
	d.cause += "; the source has a release there, so the compiler has dropped its wait, or cannot see the access"
	return d.fixedBy(r.addWait(h.earlier, h.signal))
}

// crosses words a barrier that an access of its own workgroup is in flight at.
func (r reading) crosses(e *event) string {
	if loose := r.unawaited(e.Actor, e.Instr, r.barrier.Instr, ""); loose != "" {
		return fmt.Sprintf("%s is still in flight at %s: %s", e.phrase(), r.barrier.phrase(), loose)
	}
	return fmt.Sprintf("%s lines the waves up, but does not wait for %s, which is still in flight", r.barrier.phrase(), e.phrase())
}

func (r reading) inFlight() diagnosis {
	switch {
	case sameWave(r.read.Actor, r.write.Actor):
		d := says("%s keeps no order with %s, which comes before it in the same wave: %s", r.read.phrase(), r.write.phrase(),
			r.unawaited(r.read.Actor, r.write.Instr, r.read.Instr, "no wait lies between them"))
		if r.read.Instr.Op.Unit == isa.ScalarMemory {
			return d.fixedBy(r.remedy(finding.MakeAtomic, r.read, r.write))
		}
		return d.fixedBy(r.addWait(r.write, r.read))
	case r.barrier != nil && sameGroup(r.read.Actor, r.write.Actor):
		return says("%s", r.crosses(r.write)).fixedBy(r.fenceBarrier(r.write))
	case r.signal.sameExecution(r.write):
		return r.torn(r.write)
	case !sameWave(r.signal.Actor, r.write.Actor):
		return r.otherWaveIsLate()
	}
	write, signal := r.nameApart()
	return r.overtaken(says("nothing waits for %s before %s, which overtakes it", write, signal))
}

func (r reading) torn(e *event) diagnosis {
	flag := r.subject(r.flag, model.Bytes{})
	d := says("%s arrives in pieces, in any order, so %s can be new while %s is still old", e.phrase(), flag, r.variable)
	if r.write.Actor.Operation != nil {
		return d.fixedBy(r.remedy(finding.AwaitSignal, r.write, nil))
	}
	return d.fixedBy(finding.Remedy{Action: finding.FlagEachPiece, At: e.where(), Count: int(r.UnitBytes())})
}

func (r reading) overtook() diagnosis {
	flag := r.subject(r.flag, model.Bytes{})
	switch {
	case r.flag.sameExecution(r.read):
		return r.torn(r.read)
	case r.flag.Serial < r.read.Serial:
		return says("%s does not wait for %s, and takes effect first", r.read.phrase(), r.flag.phrase()).
			fixedBy(r.makeAcquire()...)
	case r.signal.sameExecution(r.write):
		return says("%s and %s are read by separate loads, and %s lands between them, so old data pairs with a new flag", r.variable, flag, r.write.phrase()).
			fixedBy(r.remedy(finding.LoadTogether, r.read, r.flag))
	}
	return says("%s is read before %s, and both are written in between", r.variable, flag).
		fixedBy(r.about(finding.ReadAfterFlag, r.read, r.flag))
}

func (r reading) overran() diagnosis {
	switch {
	case r.signal == r.write && r.read.Instr.Op.Unit == isa.ScalarMemory:
		return says("%s is a scalar load, which %s overtakes", r.read.phrase(), r.write.phrase()).
			fixedBy(r.remedy(finding.MakeAtomic, r.read, r.write))
	case r.signal == r.write:
		return says("%s overwrites %s before %s, which comes first in the same wave, has read it: %s", r.write.phrase(), r.variable, r.read.phrase(),
			r.unawaited(r.read.Actor, r.read.Instr, r.write.Instr, "no wait lies between them")).fixedBy(r.addWait(r.read, r.write))
	case r.signal == nil:
		return says("%s, so it reads what %s writes after the barrier", r.crosses(r.read), r.write.phrase()).fixedBy(r.fenceBarrier(r.read))
	case !sameWave(r.signal.Actor, r.read.Actor):
		return r.otherWaveIsLate()
	}
	return r.overtaken(says("%s is still in flight when %s lets %s overwrite %s", r.read.phrase(), r.signal.phrase(), r.who(r.write.Actor), r.variable))
}

func (r reading) overwritten() diagnosis {
	return says("%s of %s overwrites %s before %s of %s has read it, since no barrier lies between them",
		r.write.phrase(), r.Actor(r.write.Actor), r.variable, r.read.phrase(), r.Actor(r.read.Actor)).
		fixedBy(r.remedy(finding.AddBarrier, r.write, r.read))
}

func (r reading) unordered() diagnosis {
	reader, writer := r.who(r.read.Actor), r.who(r.write.Actor)
	d := says("nothing makes %s wait for %s of %s before it reads %s", reader, r.write.phrase(), writer, r.variable)
	if deleted := r.deletedPoll(); deleted != nil {
		return *deleted
	}
	if poll := r.pollOfOtherWave(); poll != nil {
		return says("%s waits at %s, but no barrier holds %s back from %s, which misses %s", r.Actor(poll.Actor), poll.phrase(), reader, r.read.phrase(), r.write.phrase()).
			fixedBy(r.remedy(finding.AddBarrier, r.read, poll)).citing(poll)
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
		source := r.source(e)
		return source != nil && sameWave(source.Actor, r.write.Actor) && source.Serial < r.write.Serial && e.Instr.Access.Scope >= r.scope
	})
}
