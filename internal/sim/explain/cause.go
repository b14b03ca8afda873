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
		overtook: r.overtook, overran: r.overran, unordered: r.unordered,
	}[m.how]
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
		return says("the compiler made %s a scalar load, and no fence empties the scalar cache, which still holds the old %s", r.read.phrase(), r.variable).
			fixedBy(r.remedy(finding.MakeAtomic, r.read, r.write))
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
		return says("%s has too narrow a scope to empty the %s, which still holds the old %s", e.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.WidenScope, e, r.read)).citing(e, flag)
	}
	if e := invalidate(func(e *event) bool {
		return e.Caches&level != 0 && e.Serial > flag.Serial && sameWave(e.Actor, flag.Actor)
	}); e != nil {
		return says("%s does not wait for %s, so the %s can take the old %s again after it", e.phrase(), flag.phrase(), cache, r.variable).
			fixedBy(r.remedy(finding.MakeAcquire, flag, r.read)).citing(e, flag)
	}
	return says("nothing empties the %s between %s and %s, so it still holds the old %s%s", cache, flag.phrase(), r.read.phrase(), r.variable, r.filledBy()).
		fixedBy(r.makeAcquire(flag)).citing(flag)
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
	if r.read.Kind == model.Updated || r.read.Instr.Access.Scope >= access.Agent && r.lacksScope(r.read) {
		return d.fixedBy(r.reach(finding.WidenScope, r.read)...)
	}
	if r.read.Instr.Op.Bytes > widestAtomic {
		return d.fixedBy(r.reach(finding.MakeVolatile, r.read)...)
	}
	return d.fixedBy(r.reach(finding.MakeAtomic, r.read)...)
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
			fixedBy(r.reach(finding.MakeAtomic, r.write)...)
	}
	writeBack := r.last(r.signal.at, func(e *event) bool {
		return (e.Kind == model.Issued || e.Kind == model.Completed) && e.Caches != 0 &&
			sameWave(e.Actor, r.signal.Actor) && e.Serial < r.signal.Serial
	})
	switch {
	case writeBack == nil || sameWave(r.write.Actor, r.signal.Actor) && writeBack.Serial < r.write.Serial:
		return says("nothing writes the %s back between %s and %s, so %s stays there", cache, r.write.phrase(), r.signal.phrase(), r.variable).
			fixedBy(r.makeRelease(r.write)...)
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

func (r reading) otherWaveIsLate() diagnosis {
	writer, signaller := r.Actor(r.write.Actor), r.Actor(r.signal.Actor)
	if r.barrier == nil {
		d := says("nothing makes %s wait for %s of %s before %s", signaller, r.write.phrase(), writer, r.signal.phrase()).
			fixedBy(r.remedy(finding.AddBarrier, r.signal, r.write))
		if !r.signal.asksFor(releaseWords) {
			return d.fixedBy(r.makeRelease(r.write)...)
		}
		return d
	}
	return says("%s does not wait for %s of %s, so %s of %s overtakes it", r.barrier.phrase(), r.write.phrase(), writer, r.signal.phrase(), signaller).
		fixedBy(r.remedy(finding.ReleaseBeforeBarrier, r.barrier, r.write))
}

func (r reading) inFlight() diagnosis {
	switch {
	case sameWave(r.read.Actor, r.write.Actor):
		return says("%s keeps no order with %s, which comes before it in the same wave", r.read.phrase(), r.write.phrase()).
			fixedBy(r.remedy(finding.MakeAtomic, r.read, r.write))
	case r.barrier != nil && sameGroup(r.read.Actor, r.write.Actor):
		return says("%s lines the waves up, but does not wait for %s, which is still in flight", r.barrier.phrase(), r.write.phrase()).
			fixedBy(r.fenceBarrier(r.write))
	case r.signal.sameExecution(r.write):
		return r.torn(r.write)
	case !sameWave(r.signal.Actor, r.write.Actor):
		return r.otherWaveIsLate()
	}
	write, signal := r.nameApart()
	return says("nothing waits for %s before %s, which overtakes it", write, signal).
		fixedBy(r.makeRelease(r.write)...)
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
			fixedBy(r.makeAcquire(r.flag))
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
	case r.signal == nil || r.barrier != nil && !sameWave(r.signal.Actor, r.read.Actor):
		return says("%s does not wait for %s, which then reads what %s writes after the barrier", r.barrier.phrase(), r.read.phrase(), r.write.phrase()).
			fixedBy(r.remedy(finding.ReleaseBeforeBarrier, r.barrier, r.read))
	}
	return says("%s is still in flight when %s lets %s overwrite %s", r.read.phrase(), r.signal.phrase(), r.who(r.write.Actor), r.variable).
		fixedBy(r.makeRelease(r.read)...)
}

func (r reading) unordered() diagnosis {
	reader, writer := r.who(r.read.Actor), r.who(r.write.Actor)
	d := says("nothing makes %s wait for %s of %s before it reads %s", reader, r.write.phrase(), writer, r.variable)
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
