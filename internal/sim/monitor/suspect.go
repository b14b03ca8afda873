package monitor

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// judgement is what has been made so far of one suspect: a pair of lines, or a line that reads undefined bytes.
type judgement struct {
	launches int  // in which it was a suspect
	final    bool // it has been reported as an error
	report   int  // its index in Monitor.reports, plus one
}

// isDue reports whether a suspect that has done no harm yet is to be tried in this launch.
func (m *Monitor) isDue(j *judgement) bool { return !j.final && (j.launches == 0 || m.credit > 0) }

func (m *Monitor) judgementOf(key string) *judgement {
	if m.judgements[key] == nil {
		m.judgements[key] = &judgement{}
	}
	return m.judgements[key]
}

// race is a pair of lines whose accesses were unordered in one run, with the first two that were.
type race struct {
	*judgement
	earlier, later party
	gap            gap
	scope          access.Scope
	allocation     *memory.Allocation // nil in LDS
	address        uint64

	isDue       bool
	isAhead     bool // the earlier access is of a wave that has come further
	differs     bool // some of its writes may have changed the bytes
	alterations []alteration
}

// party is one of the two accesses.
type party struct {
	stamp
	site  *site // nil for a copy or a fill
	work  *work
	value []byte
	lane  string
}

func (p party) line() string {
	if p.site == nil {
		return p.work.order.Call
	}
	return p.site.line()
}

func (v *visit) partiesWith(a stamp) (earlier, later party) {
	m := v.watch.monitor
	return party{stamp: a, site: m.sites.at(a), work: cmp.Or(m.workOf(a.wave), v.work)}, party{stamp: v.stamp, site: v.site, work: v.work}
}

// raceWith returns the race between this access's line and that of an earlier one, or nil if that is not due.
func (v *visit) raceWith(a stamp, gap gap, scope access.Scope) *race {
	watch, m := v.watch, v.watch.monitor
	watch.mutex.Lock()
	defer watch.mutex.Unlock()
	pair := [2]uint32{uint32(a.traits>>traitBits)<<1 | uint32(flag(v.work.holds(a.wave))), uint32(v.stamp.traits >> traitBits)}
	found := watch.racesByPair[pair]
	if found == nil {
		earlier, later := v.partiesWith(a)
		lines := []string{earlier.line(), later.line()}
		slices.Sort(lines)
		j := m.judgementOf(fmt.Sprint(lines, earlier.work == v.work))
		if i := slices.IndexFunc(watch.races, func(r *race) bool { return r.judgement == j }); i >= 0 {
			found = watch.races[i]
		} else {
			found = &race{judgement: j, earlier: earlier, later: later, gap: gap, scope: scope}
			// A race that is due also takes a kernel off all cores but one, so it is tried ever more rarely.
			found.isDue = m.isDue(j) && bits.OnesCount(uint(j.launches+1)) == 1
			found.isAhead = v.isSibling(a) && !v.w.own.issued.covers(a)
			watch.races = append(watch.races, found)
		}
		watch.racesByPair[pair] = found
	}
	if !found.isDue {
		return nil
	}
	if watch.Independent {
		watch.conflicted.Store(true)
		return nil
	}
	return found
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// mostAlterations bounds the memory of a race that every thread of a large launch has.
const mostAlterations = 1 << 14

func (v *visit) suspectRace(a stamp, gap gap, scope access.Scope, c *cell) {
	r := v.raceWith(a, gap, scope)
	if r == nil || len(r.alterations) >= mostAlterations {
		return
	}
	b, old := v.stamp, v.valueOf(c.write)
	change := alteration{at: v.work.keyOf(b), address: v.from}
	for _, p := range []party{r.earlier, r.later} {
		if p.site != nil && p.site.intent.Updates && r.lacksAnyChain() {
			r.gap = gapAt(LostUpdate, p.site)
		}
	}
	var theirs, ours []byte
	if b.traits.has(writes) {
		ours = v.written(v.from, v.to)
	}
	switch {
	case !a.traits.has(writes):
		change.at, change.values = v.work.keyOf(a), [2][]byte{bytes.Clone(ours), bytes.Clone(old)}
	case !b.traits.has(writes):
		theirs, change.before, change.values[1] = old, new(v.work.keyOf(a)), bytes.Clone(old)
	default:
		// Where requests are late, either may have been the last to land.
		theirs, change.values[0] = old, bytes.Clone(old)
		r.alterations = append(r.alterations, alteration{at: v.work.keyOf(a), address: v.from, values: [2][]byte{1: bytes.Clone(ours)}})
		v.findLostUpdate(r, c)
		v.noteBeaten(r, a, change.values[0])
	}
	if a != c.write {
		theirs = nil // overwritten since
	}
	differs := !a.traits.has(repeats) && ours == nil || ours != nil && !bytes.Equal(ours, old)
	// A barrier is no fix for lines that also race between workgroups with no chain at all.
	widens := differs && r.gap.link == NoBarrier && gap.link == NoChain
	if widens {
		r.earlier, r.later = v.partiesWith(a)
		r.gap, r.scope = gap, scope
	}
	if widens || !r.differs && (differs || r.address == 0 && r.allocation == nil) {
		at := firstDifference(ours, old)
		r.allocation, r.address = v.allocation, v.from+uint64(at)
		if r.earlier.traits|repeats == a.traits|repeats && r.later.traits == b.traits {
			r.earlier.stamp, r.later.stamp = a, b
			r.earlier.value, r.later.value = v.scalarAt(theirs, r.address), v.scalarAt(ours, r.address)
		}
	}
	if r.differs = r.differs || differs; differs {
		r.alterations = append(r.alterations, change)
	}
}

func firstDifference(a, b []byte) int {
	for i := range a {
		if a[i] != b[i] {
			return i
		}
	}
	return 0
}

// scalarAt picks, from the bytes of the cell, those of the scalar that holds an address. It returns nil for a part of one.
func (v *visit) scalarAt(value []byte, address uint64) []byte {
	e := subjectOf(v.work.dispatch, v.allocation, address)
	if from := v.base + e.Offset; value != nil && from >= v.from && from+uint64(e.Size) <= v.to {
		return bytes.Clone(value[from-v.from:][:e.Size])
	}
	return nil
}

func (r *race) lacksAnyChain() bool {
	return r.gap.link == NoChain || r.gap.link == NoBarrier && r.gap.via == nil
}

// findLostUpdate recognises two stores by their wave's own load of the same bytes.
func (v *visit) findLostUpdate(r *race, c *cell) {
	if !r.lacksAnyChain() || v.r == nil || v.r.Instr.Op.Class != isa.Store {
		return
	}
	for _, load := range &c.others {
		if m := v.watch.monitor; load.wave == v.stamp.wave && m.sites.at(c.write) == v.site && !load.traits.has(writes) {
			r.gap = gapAt(LostUpdate, m.sites.at(load))
		}
	}
}

func (v *visit) suspectLanes(address uint64, theirs []byte, lanes [2]int) {
	r := v.raceWith(v.stamp, gap{open: true, link: SameStore}, access.Workgroup)
	if r == nil || len(r.alterations) >= mostAlterations {
		return
	}
	if !r.differs {
		v.from, v.to = address, address+uint64(len(theirs))
		r.differs, r.allocation, r.address = true, v.allocation, address
		r.earlier.value, r.later.value = v.scalarAt(theirs, address), v.scalarAt(v.written(v.from, v.to), address)
		r.earlier.lane, r.later.lane = fmt.Sprint(" lane ", lanes[0]), fmt.Sprint(" lane ", lanes[1])
	}
	value := bytes.Clone(theirs)
	r.alterations = append(r.alterations, alteration{at: v.work.keyOf(v.stamp), address: address, values: [2][]byte{value, value}})
}

// isExcused reports whether an unmarked store has since turned out to be deliberate.
func (r *race) isExcused() bool {
	isDeliberate := func(p party) bool { return p.site != nil && p.site.scope() >= r.scope }
	return areDeliberate(r.earlier.traits, r.later.traits, isDeliberate(r.earlier), isDeliberate(r.later))
}

// isSpeculated reports whether a party is a load that has lost its line, as one does that a compiler has moved out of a branch.
func (r *race) isSpeculated() bool {
	return slices.ContainsFunc([]party{r.earlier, r.later}, func(p party) bool {
		if p.site == nil || p.traits.has(writes) {
			return false
		}
		frames := p.site.object.Frames(p.site.instr.Addr)
		return len(frames) > 0 && frames[0].Line == 0
	})
}
