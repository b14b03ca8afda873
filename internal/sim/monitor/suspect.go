package monitor

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// judgement is what has been made so far of one suspect: a pair of lines, or a line that reads undefined bytes.
type judgement struct {
	launches int  // in which it was a suspect
	final    bool // it has been reported as an error
	report   int  // its index in Monitor.reports, plus one
}

// isDue reports whether a suspect that has done no harm yet is to be tried in this launch: ever more rarely.
func (j *judgement) isDue() bool { return !j.final && bits.OnesCount(uint(j.launches+1)) == 1 }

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

	isAhead     bool // the earlier access is of a wave that has come further, so it is the later one in the code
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

// raceWith returns the race between this access's line and that of an earlier one, or nil if that is not due.
func (v *visit) raceWith(a stamp, gap gap, scope access.Scope) *race {
	watch, m := v.watch, v.watch.monitor
	watch.mutex.Lock()
	defer watch.mutex.Unlock()
	pair := [2]uint32{uint32(a.traits>>traitBits)<<1 | uint32(flag(v.work.holds(a.wave))), uint32(v.stamp.traits >> traitBits)}
	found := watch.racesByPair[pair]
	if found == nil {
		earlier, later := party{stamp: a, site: m.sites.at(a), work: m.workOf(a.wave)}, party{stamp: v.stamp, site: v.site, work: v.work}
		earlier.work = cmp.Or(earlier.work, v.work)
		lines := []string{earlier.line(), later.line()}
		slices.Sort(lines)
		j := m.judgementOf(fmt.Sprint(lines, earlier.work == v.work))
		if i := slices.IndexFunc(watch.races, func(r *race) bool { return r.judgement == j }); i >= 0 {
			found = watch.races[i]
		} else {
			found = &race{judgement: j, earlier: earlier, later: later, gap: gap, scope: scope}
			found.isAhead = v.isSibling(a) && !v.w.own.issued.covers(a)
			watch.races = append(watch.races, found)
		}
		watch.racesByPair[pair] = found
	}
	if !found.isDue() {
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
	}
	if a != c.write {
		theirs = nil // overwritten since
	}
	differs := !a.traits.has(repeats) && ours == nil || ours != nil && !bytes.Equal(ours, old)
	if !r.differs && (differs || r.address == 0 && r.allocation == nil) {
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

// findLostUpdate recognises two stores by their wave's own load of the same bytes.
func (v *visit) findLostUpdate(r *race, c *cell) {
	if r.gap.link != NoChain && (r.gap.link != NoBarrier || r.gap.via != nil) || v.r == nil || v.r.Instr.Op.Class != isa.Store {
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

func (r *race) report(harm Harm) Report {
	d := cmp.Or(r.later.work.dispatch, r.earlier.work.dispatch)
	subject := subjectOf(d, r.allocation, r.address)
	apart := r.earlier.work != r.later.work
	worded := Race{
		Earlier: r.earlier.describe(subject, apart), Later: r.later.describe(subject, apart),
		Subject: subject.Name, Scope: r.scope, Link: r.gap.link, Harm: harm,
	}
	if r.isAhead && r.gap.link == NoBarrier && r.gap.via == nil {
		worded.Earlier, worded.Later = worded.Later, worded.Earlier
	}
	if r.gap.via != nil {
		worded.Via = PartyAt("", r.gap.in.object, &r.gap.via.Inst)
	}
	for _, p := range []party{r.later, r.earlier} {
		if scope := p.traits.scope(); scope > access.Wave && scope < r.scope && worded.Link == NoChain {
			worded.Link, worded.Via = NarrowScope, p.site.party("")
		}
	}
	if a := r.earlier; worded.Link == NoWait && (worded.Via.Place.What != "barrier" || a.traits.has(intoLDS)) {
		worded.Wait = waitFor(a.site.object.Target, a.site.instr.Access.Counter, a.traits.counter())
	}
	return Report{worded.Finding(), d}
}

// waitFor spells the wait that covers an access on a counter. A flat one's lanes in LDS are on another than its own.
func waitFor(t *target.Target, own, counted access.Counter) string {
	if counted == access.LDSCounter {
		own = counted
	}
	switch {
	case t.HasScalarCounter():
		return fmt.Sprintf("s_wait_%s 0", own.Name(t))
	case own == access.StoreCounter:
		return "s_waitcnt_vscnt null, 0"
	}
	return fmt.Sprintf("s_waitcnt %s(0)", own.Name(t))
}

func (p party) describe(subject memory.Element, apart bool) (described Party) {
	work, d := p.work, p.work.dispatch
	if d == nil {
		described = Party{Actor: work.order.Call, Work: work.order.Call + " on " + work.order.Stream}
		described.Place.What = [...]string{"read", "write"}[flag(p.traits.has(writes))]
	} else {
		described = p.site.party(waveName(d, int((p.wave-work.first)/work.groupWaves), work.waveOf(p.wave)) + p.lane)
		if apart {
			described.Actor = d.Kernel.ShortName() + " " + described.Actor
			described.Work = fmt.Sprintf("%s of %s on %s", work.order.Call, d.Kernel.ShortName(), work.order.Stream)
		}
	}
	if apart {
		described.Stream = work.order.Stream
	}
	if p.value != nil {
		described.Value = subject.Format(p.value)
	}
	return described
}

func (s *site) party(actor string) Party { return PartyAt(actor, s.object, &s.instr.Inst) }

func waveName(d *plan.Dispatch, group, wave int) string {
	if d.WavesPerGroup() == 1 {
		return fmt.Sprint("workgroup ", group)
	}
	return fmt.Sprintf("workgroup %d wave %d", group, wave)
}

// subjectOf names the scalar at an address in an allocation or, if that is nil, in a dispatch's LDS.
func subjectOf(d *plan.Dispatch, a *memory.Allocation, address uint64) memory.Element {
	if a != nil {
		return a.ElementAt(address)
	}
	if typed := d.Kernel.SharedElementAt(address); typed.Type != nil {
		return memory.Scalar(typed, address)
	}
	return memory.Element{Name: d.Kernel.SharedElementAt(address &^ 3).String(), Offset: address &^ 3, Size: 4}
}
