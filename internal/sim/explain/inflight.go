package explain

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// These causes are for a request that a later one has overtaken.

// signalOutrunsOtherWave reports whether one wave signals for the access of another that it has in no way waited for.
// Whatever the caches did, that comes first.
func (r reading) signalOutrunsOtherWave() bool {
	h := r.handOver()
	if r.how == overtook || r.how == validatedEarly || h.signal == nil || h.signal.Instr == nil || h.earlier.Instr == nil || sameWave(h.signal.Actor, h.earlier.Actor) ||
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
	if r.barrier == nil || r.barrier.at > h.signal.at || !r.opensBetween(h.earlier, h.signal) {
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
	return d.fixedBy(finding.Remedy{Action: finding.FlagEachPiece, At: e.where(), Count: r.UnitBytes()})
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
	if crossed := r.crossedChecks(); crossed != nil {
		return *crossed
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

func (r reading) validatedEarly() diagnosis {
	claim, check := r.signal, r.flag
	d := says("%s finds %s unclaimed, but nothing keeps %s before it, so that reads what %s writes once %s has claimed it",
		check.phrase(), r.subject(check, model.Bytes{}), r.read.phrase(), r.write.phrase(), claim.phrase())
	if !sameWave(check.Actor, r.read.Actor) && !r.opensBetween(r.read, check) {
		d = d.fixedBy(r.remedy(finding.AddBarrier, check, r.read))
	}
	var fences []finding.Remedy
	if !r.read.isFencedFrom(check, r.scope) {
		fences = append(fences, r.remedy(finding.AddFence, check, r.read))
	}
	switch {
	case claim.isFencedFrom(r.write, r.scope) || claim.Kind == model.Updated && claim.acquires(r.write, r.scope):
	case claim.Kind == model.Updated:
		fences = append(fences, r.remedy(finding.MakeAcquire, claim, r.write))
	default:
		fences = append(fences, r.remedy(finding.AddFence, r.write, claim))
	}
	if d = d.fixedBy(fences...); d.remedies == nil {
		return d.fixedBy(r.addWait(r.read, check))
	}
	return d
}
