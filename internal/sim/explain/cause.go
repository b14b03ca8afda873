package explain

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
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

func (x *explainer) reading(m *miss) reading {
	return reading{m, x, x.subject(m.read, m.bytes), m.read.Actor.ScopeWith(m.write.Actor)}
}

func (x *explainer) diagnoseMiss(m *miss) diagnosis {
	r := x.reading(m)
	diagnose := [...]func() diagnosis{
		dropped: r.dropped, staleCopy: r.staleCopy, heldDirty: r.heldDirty, inFlight: r.inFlight,
		overtook: r.overtook, overran: r.overran, validatedEarly: r.validatedEarly, overwritten: r.overwritten, unordered: r.unordered,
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
		return r.passOn(e, says("%s empties only its own wave's cache; the %s, on another CU, still holds the old %s", e.phrase(), cache, r.variable)).
			citing(e, flag)
	}
	if e := invalidate(func(e *event) bool { return e.at > flag.at && e.Caches&level == 0 }); e != nil {
		if level == access.DeviceL2 && r.hasAcquire() {
			return r.wrongMemory("%s is an acquire, but none empties the %s, which still holds the old %s", flag, cache).citing(e)
		}
		return says("%s has too narrow a scope to empty the %s, which still holds the old %s", e.phrase(), cache, r.variable).
			fixedBy(r.widenAcquire(e)...).citing(e, flag)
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
			fixedBy(r.widenRelease(writeBack)...).citing(writeBack)
	case writeBack.Kind == model.Issued:
		return says("the source asks for a release, but no wait follows %s in the machine code, so %s overtakes it; "+
			"unless that code is written by hand, this is a fault of the compiler", writeBack.phrase(), r.signal.phrase()).
			fixedBy(r.addWait(writeBack, r.signal)).
			citing(writeBack)
	}
	return r.otherWaveIsLate().citing(writeBack)
}
