package monitor

import (
	"cmp"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// gap is what the chain from an earlier access lacks. It is the zero value if the two are ordered.
type gap struct {
	open bool
	link Link
	via  *wave.Instr
	in   *site // via is an instruction of the same code object as this
}

func gapAt(link Link, via *site) gap {
	if via == nil {
		return gap{open: true, link: link}
	}
	return gap{true, link, via.instr, via}
}

// gapAfter says whether the machine code forces an earlier access to come before this one.
func (v *visit) gapAfter(a stamp) gap {
	switch index := a.wave - v.g.first; {
	case a.wave < v.horizon:
		return gap{}
	case a.wave == v.stamp.wave:
		return v.gapInWave(a)
	case index < uint32(len(v.g.waves)):
		return v.gapInGroup(a, int(index))
	case v.work.holds(a.wave) && (v.watch.Independent || v.w.known.empty()):
		return gap{open: true, link: NoChain}
	}
	return v.gapBetweenGroups(a)
}

// keepsOrder reports whether two accesses to one byte, issued in order, take the same queue (rule 2).
func keepsOrder(a, b traits) bool { return a.throughVectorQueue() && b.throughVectorQueue() }

// awaitsScalarLoad reports whether an assumption puts this write after an earlier scalar load of its workgroup.
func (v *visit) awaitsScalarLoad(a stamp) bool {
	return v.l.scalarLoadFirst && a.traits.counter() == access.ScalarCounter && v.stamp.traits.has(writes)
}

func (v *visit) gapInWave(a stamp) gap {
	b := v.stamp.traits
	if a.traits.counter() == b.counter() || keepsOrder(a.traits, b) || v.w.own.done.covers(a) || v.awaitsScalarLoad(a) {
		return gap{}
	}
	return gap{open: true, link: NoWait}
}

func (v *visit) gapInGroup(a stamp, index int) gap {
	g, known := v.g, v.w.view.of(index)
	byBarrier := g.view.of(index).issued.covers(a)
	switch {
	case !known.issued.covers(a):
		return gap{open: true, link: NoBarrier}
	case g.kernel.SharesQueue && keepsOrder(a.traits, v.stamp.traits), v.awaitsScalarLoad(a):
		return gap{}
	case !known.done.covers(a) && byBarrier:
		return gap{true, NoWait, g.barrier, v.site}
	case !known.done.covers(a) && !a.isBy(v.releaseOf(a, index)):
		return gapAt(NoRelease, v.releaseOf(a, index))
	case !a.traits.has(writes) || v.hits&access.FirstLevel == 0 || !g.kernel.CachePerWave || v.w.freshView.of(index).done.covers(a):
		return gap{}
	case v.w.freshView.of(index).issued.covers(a) && a.isBy(v.releaseOf(a, index)): // the signal itself, read again
		return gap{}
	case byBarrier:
		return gap{true, NoAcquire, g.barrier, v.site}
	}
	return gapAt(NoAcquire, v.w.acquirer)
}

// releaseOf returns the write by which the wave has learnt that another of its workgroup has issued an access.
func (v *visit) releaseOf(a stamp, index int) (found *site) {
	if v.g.releases != nil {
		v.g.releases.each(func(r *release) bool {
			if p := r.progressOf(index); p.issued.covers(a) && v.w.known.knows(r) {
				found = r.site
			}
			return true
		})
	}
	return found
}

func (v *visit) gapBetweenGroups(a stamp) gap {
	m, known := v.watch.monitor, &v.w.known
	other, nearest := v.work, gap{open: true, link: NoChain}
	if !other.holds(a.wave) {
		if other = m.workOf(a.wave); other == nil || v.work.follows(other) || other.isKnownTo(known) {
			return gap{}
		}
		nearest.link = NoEvent
	}
	if known.empty() {
		return nearest
	}
	rs := m.published[other.groupOf(a.wave)]
	if rs == nil {
		if a.wave <= other.forgotten {
			return gap{}
		}
		return nearest
	}
	// The newest release that the wave knows of says most, but an older one may be the one that its caches know of.
	index := other.waveOf(a.wave)
	rs.each(func(r *release) bool {
		if !known.knows(r) {
			return true
		}
		if next := v.gapThrough(r, a, index, other); closeness(next) >= closeness(nearest) {
			nearest = next
		}
		return nearest.open
	})
	if nearest.link == NoBarrier && rs.hasUpdateBefore(a, index, nearest.in) {
		// Each wave signals for itself there, as at a lock, so no barrier was meant to let another speak for it.
		return gap{open: true, link: NoChain}
	}
	return nearest
}

// closeness ranks gaps by how much of the chain is there.
func closeness(g gap) int {
	switch {
	case !g.open:
		return 5
	case g.link == NoAcquire:
		return 4
	case g.link == NoRelease, g.link == NoWait:
		return 3
	case g.link == NoBarrier:
		return 2
	case g.link == NoEvent:
		return 1
	}
	return 0
}

// gapThrough follows the chain through a known release of the workgroup that made an earlier access.
func (v *visit) gapThrough(r *release, a stamp, index int, other *work) gap {
	m, p := v.watch.monitor, r.progressOf(index)
	isPeer := other.device != v.work.device && controlsL2(v.l.st)
	// Whoever has read a signal has seen that write itself take effect.
	isSignal := r.wave == index && a.isBy(r.site) && a.count == r.own.issued[a.traits.counter()]
	isHidden := !p.done.covers(a) && !isSignal || a.traits.has(staysInDie) && !p.leftDie.covers(a) ||
		isPeer && a.traits.has(staysInDevice) && !p.leftDevice.covers(a) && m.device(other.device).writtenBackAt < r.tick
	switch {
	case !p.issued.covers(a) && (r.wave == index || r.wave == model.NoWave || r.site.intent.Unmarked && !r.site.polled.Load()):
		return gap{open: true, link: NoChain}
	case !p.issued.covers(a):
		return gapAt(NoBarrier, r.site)
	case isHidden && r.hasty:
		return gapAt(NoWait, r.site)
	case isHidden:
		return gapAt(NoRelease, r.site)
	case !a.traits.has(writes) || r.tick <= v.work.inherited:
		return gap{}
	}
	for _, level := range staleLevels {
		if v.hits&level != 0 && (level != access.DeviceL2 || isPeer) && !v.g.freshness(v.w, level).knows(r) {
			return gapAt(NoAcquire, cmp.Or(v.g.acquirer, v.w.acquirer))
		}
	}
	return gap{}
}

// controlsL2 reports whether the target has instructions that write back and empty a GPU's L2.
// On the others, only the kind of memory decides what another GPU sees.
func controlsL2(st *model.Stepper) bool {
	if st == nil {
		return false
	}
	family := st.Target.Family
	return family == target.GFX90A || family == target.GFX942 || family >= target.GFX12
}
