package explain

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

func remedy(action finding.Action, at, other *event, scope access.Scope) finding.Remedy {
	return finding.Remedy{Action: action, At: at.where(), Other: other.where(), Scope: scope.String()}
}

func (r reading) remedy(action finding.Action, at, other *event) finding.Remedy {
	return remedy(action, at, other, r.scope)
}

// about is a remedy that names the variable.
func (r reading) about(action finding.Action, at, other *event) finding.Remedy {
	remedy := r.remedy(action, at, other)
	remedy.Subject = r.variable
	return remedy
}

// handOver is an earlier access, a signal that follows it, another side's sight of that signal, and a later access.
type handOver struct{ earlier, signal, flag, later *event }

func (r reading) handOver() handOver {
	if r.how == overran {
		return handOver{r.read, r.signal, r.flag, r.write}
	}
	if r.flag == nil {
		return handOver{r.write, r.signal, nil, r.read}
	}
	return handOver{r.write, r.signal, r.outerFlag(), r.read}
}

// hasRelease reports whether the source releases the earlier access at the scope that is needed.
func (r reading) hasRelease() bool {
	h := r.handOver()
	return h.signal != nil && h.signal.releases(h.earlier, r.scope) && !h.signal.lacksScope(r.scope)
}

func (r reading) hasAcquire() bool {
	h := r.handOver()
	return h.flag != nil && h.flag.acquires(h.later, r.scope) && !h.flag.lacksScope(r.scope)
}

// makeRelease is for a signal that does not wait for an earlier access. The language needs the other side too,
// whatever this target does, and naming it spares the user a second round.
func (r reading) makeRelease() []finding.Remedy {
	if r.lacksAcquire() {
		return r.bothSides()
	}
	return r.releaseSide()
}

// makeAcquire is makeRelease from the other side.
func (r reading) makeAcquire() []finding.Remedy {
	if h := r.handOver(); h.signal.origin() != nil && !r.hasRelease() && sameGroup(h.signal.Actor, h.earlier.Actor) {
		return r.bothSides()
	}
	return r.acquireSide()
}

func (r reading) bothSides() []finding.Remedy {
	release, acquire := r.releaseSide(), r.acquireSide()
	if h := r.handOver(); h.signal.Instr != h.flag.Instr {
		return append(release, acquire...)
	}
	if last := &release[len(release)-1]; last.Action == finding.MakeRelease && acquire[len(acquire)-1].Action == finding.MakeAcquire {
		last.Action = finding.MakeAcquireRelease
	}
	return release
}

// lacksAcquire asks the source or, with none, whether an invalidate lies between the flag and a read that caches can answer.
func (r reading) lacksAcquire() bool {
	h := r.handOver()
	switch {
	case h.flag == nil || h.later.Instr == nil || h.flag.sameExecution(h.later):
		return false
	case h.flag.origin() != nil:
		return !r.hasAcquire()
	case r.how == overran || r.scope <= access.Workgroup || r.read.Instr.Access.Hits&access.FirstLevel == 0 || h.flag.at > r.read.at:
		return false
	}
	return r.first(h.flag.at, r.read.at, func(e *event) bool { return e.Kind == model.Invalidated && sameGroup(e.Actor, r.read.Actor) }) == nil
}

func (r reading) releaseSide() []finding.Remedy {
	h := r.handOver()
	release := r.remedy(finding.MakeRelease, h.signal, h.earlier)
	if h.earlier.phrase() == h.signal.phrase() {
		release.Subject = r.subject(h.signal, model.Bytes{})
	}
	return r.side(release, h.signal, h.signal.releases(h.earlier, access.Wave))
}

func (r reading) acquireSide() []finding.Remedy {
	h := r.handOver()
	return r.side(r.remedy(finding.MakeAcquire, h.flag, h.later), h.flag, h.flag.acquires(h.later, access.Wave))
}

// side never asks for an order that the source has, if only at too narrow a scope.
func (r reading) side(order finding.Remedy, e *event, hasOrder bool) []finding.Remedy {
	widen := r.remedy(finding.WidenScope, e, nil)
	switch {
	case e.origin() == nil || !e.lacksScope(r.scope):
		return []finding.Remedy{order}
	case hasOrder:
		return []finding.Remedy{widen}
	}
	return []finding.Remedy{widen, order}
}

// widenAcquire is for an invalidate of too few caches, which may only be that of a barrier.
func (r reading) widenAcquire(invalidate *event) []finding.Remedy {
	if r.handOver().flag.origin() != nil && !r.hasAcquire() {
		return r.makeAcquire()
	}
	return []finding.Remedy{r.remedy(finding.WidenScope, invalidate, r.read)}
}

func (r reading) widenRelease(writeBack *event) []finding.Remedy {
	if r.signal.origin() != nil && !r.hasRelease() {
		return r.makeRelease()
	}
	return []finding.Remedy{r.remedy(finding.WidenScope, writeBack, r.write)}
}

// addWait is for a request that is still in flight at a later instruction.
func (r reading) addWait(request, later *event) finding.Remedy {
	wait := r.remedy(finding.AddWait, later, request)
	counter := request.Instr.Access.Counter
	if request.LDS && request.Instr.Op.Space != isa.LDS && request.noun() != loadIntoLDS {
		counter = access.LDSCounter // a flat access
	}
	wait.Subject = counter.WaitForAll(r.Machine.Target)
	return wait
}

// fenceBarrier is for a barrier that an access of its own workgroup crosses.
func (r reading) fenceBarrier(crossing *event) finding.Remedy {
	if r.barrier.isSyncThreads() {
		return r.addWait(crossing, r.barrier)
	}
	return r.remedy(finding.FenceBarrier, r.barrier, crossing)
}

// passOn is for an acquire that one wave has made for its whole workgroup.
func (r reading) passOn(acquire *event, d diagnosis) diagnosis {
	barrier := r.last(r.read.at, func(e *event) bool { return e.Kind == model.Arrived && sameWave(e.Actor, r.read.Actor) })
	if barrier != nil && r.opensBetween(acquire, r.read) {
		d.cause += ", since no acquire follows " + barrier.phrase()
		return d.fixedBy(r.remedy(finding.FenceBarrier, barrier, r.read)).citing(barrier)
	}
	d.cause += ", since no barrier comes before " + r.read.phrase()
	return d.fixedBy(r.remedy(finding.AddBarrier, r.read, acquire))
}

// reach makes an access pass the caches, and the one that it meets atomic too. One that has the widest scope,
// and still meets a GPU's L2, needs other memory.
func (r reading) reach(e, partner *event) (remedies []finding.Remedy) {
	origin := e.origin()
	isAtomic := origin != nil && origin.Order != codeobj.NotAtomic || origin == nil && e.isDeliberate() && !e.Instr.Access.Nontemporal
	switch {
	case isAtomic && e.lacksScope(r.scope):
		remedies = append(remedies, r.remedy(finding.WidenScope, e, partner))
	case isAtomic:
	case e.Kind == model.Loaded && e.Instr.Op.Bytes > widestAtomic:
		remedies = append(remedies, r.remedy(finding.MakeVolatile, e, partner))
	default:
		remedies = append(remedies, r.remedy(finding.MakeAtomic, e, partner))
	}
	switch {
	case partner == nil || partner.Instr == nil || partner.Instr == e.Instr:
	case partner.isPlain() && partner.Instr.Op.Bytes <= widestAtomic:
		remedies = append(remedies, r.remedy(finding.MakeAtomic, partner, e))
	case partner.origin() != nil && partner.lacksScope(r.scope):
		remedies = append(remedies, r.remedy(finding.WidenScope, partner, e))
	}
	if e.Instr.Access.Scope == access.System && (e.From|e.Caches)&access.DeviceL2 != 0 || len(remedies) == 0 {
		remedies = append(remedies, r.about(finding.UseFineMemory, e, nil))
	}
	return remedies
}

// nameApart returns phrases for a write and its signal, with their variables if they share a source line.
func (r reading) nameApart() (write, signal string) {
	if write, signal = r.write.phrase(), r.signal.phrase(); write != signal {
		return write, signal
	}
	return write + " to " + r.variable, signal + " to " + r.subject(r.signal, model.Bytes{})
}
