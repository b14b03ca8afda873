package monitor

import (
	"bytes"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// meet compares the access with those that a cell remembers, and adds it. It reports whether the cell has changed.
func (v *visit) meet(c *cell) bool {
	changed := v.polls && !c.polled
	if v.chains || c.polled {
		v.findUnmarkedSignal(c)
	}
	switch {
	case !v.records:
	case v.stamp.traits.has(writes):
		v.meetAsWrite(c)
		changed = true
	default:
		changed = v.meetAsRead(c) || changed
	}
	// The run that follows a conflict must meet the accesses of other streams again.
	return changed && !(v.watch.Independent && v.watch.Conflicted())
}

// findUnmarkedSignal takes an unmarked store for deliberate once a deliberate load reads its word, in either order.
func (v *visit) findUnmarkedSignal(c *cell) {
	if v.chains && c.write.traits.has(unmarked) && c.write.wave >= v.horizon && !c.polled {
		if v.signalLate(c.write); v.polls {
			v.watch.monitor.sites.at(c.write).polled.Store(true)
		}
	}
	if c.polled && v.signals && v.stamp.traits.has(unmarked) {
		v.site.polled.Store(true)
		v.signal(v.from, v.to)
	}
	c.polled = c.polled || v.polls
}

func (v *visit) meetAsRead(c *cell) (changed bool) {
	if c.write.wave >= v.horizon {
		v.check(c.write, c)
	}
	var superseded [2]bool
	for i, a := range &c.others {
		if a.wave >= v.horizon && a.traits.has(writes) {
			superseded[i] = v.check(a, c) == ordered
		} else {
			superseded[i] = a.wave < v.horizon || !v.gapAfter(a).open
		}
	}
	switch first, second := c.others[0], c.others[1]; {
	case superseded[0] && superseded[1]:
		c.others = [2]stamp{v.stamp}
	case superseded[0]:
		c.others = [2]stamp{second, v.stamp}
	case superseded[1]:
		c.others[1] = v.stamp
	case v.isSibling(first) && !v.isSibling(second):
		return false // two workgroups say more than two waves of one
	case v.watch.Independent && max(first.wave, second.wave)-min(first.wave, second.wave) >= uint32(len(v.g.waves)):
		return false // whoever writes is in another workgroup than one of them
	default:
		c.others[1] = v.stamp
	}
	return true
}

func (v *visit) isSibling(a stamp) bool { return a.wave-v.g.first < uint32(len(v.g.waves)) }

func (v *visit) meetAsWrite(c *cell) {
	replaced, outcome := c.write, ordered
	if replaced.wave >= v.horizon {
		outcome = v.check(replaced, c)
	}
	v.yieldToBeaten(replaced)
	// The next deliberate write need not be ordered after this one, and so must meet the plain accesses itself.
	deliberate := v.stamp.traits.scope() > access.Wave
	for i, a := range &c.others {
		if (a.wave < v.horizon || v.check(a, c) != sameValue) && !deliberate {
			c.others[i] = stamp{}
		}
	}
	c.write = v.stamp
	if outcome == sameValue {
		c.write.traits |= repeats
		replaced.traits |= repeats
	}
	if outcome == sameValue || deliberate && replaced.wave != 0 && replaced.traits.scope() == access.Wave {
		c.keep(replaced, v)
	}
}

// keep puts a write that has been replaced among the others, if there is room.
func (c *cell) keep(a stamp, v *visit) {
	for _, i := range [...]int{1, 0} {
		if other := c.others[i]; other.wave < v.horizon || other.traits.has(repeats) && v.isSibling(other) {
			c.others[i] = a
			return
		}
	}
}

// outcome is how two accesses to the same bytes stand to each other.
type outcome uint8

const (
	ordered outcome = iota
	sameValue
	excused // by being deliberate
	suspect
)

// check compares the access with an earlier one. At least one of them writes.
func (v *visit) check(a stamp, c *cell) outcome {
	b := v.stamp
	if a.wave == b.wave && a.count == b.count && a.traits|repeats == b.traits|repeats {
		return v.checkLanes()
	}
	scope := v.scopeTo(a)
	isExcused := areDeliberate(a.traits, b.traits, a.traits.scope() >= scope, b.traits.scope() >= scope)
	if isExcused && (!v.watch.Independent || scope == access.Workgroup) {
		return excused
	}
	gap := v.gapAfter(a)
	if !gap.open {
		return ordered
	}
	bothWrite := a.traits.has(writes) && b.traits.has(writes)
	if bothWrite && v.rewrites(a) {
		return sameValue
	}
	if v.watch.Independent && scope > access.Workgroup {
		v.watch.conflicted.Store(true)
	}
	if !isExcused {
		v.suspectRace(a, gap, scope, c)
	}
	return suspect
}

// areDeliberate reports whether two accesses may meet in any order: a deliberate load and any write, or two deliberate writes.
func areDeliberate(a, b traits, deliberateA, deliberateB bool) bool {
	return deliberateA && (deliberateB || !a.has(writes)) || deliberateB && !b.has(writes)
}

// scopeTo is the narrowest scope that holds this wave and that of an earlier access.
func (v *visit) scopeTo(a stamp) access.Scope {
	if v.isSibling(a) {
		return access.Workgroup
	}
	if !v.work.holds(a.wave) {
		if other := v.watch.monitor.workOf(a.wave); other != nil && other.dispatch != nil && v.r != nil && other.device != v.work.device {
			return access.System
		}
	}
	return access.Agent
}

// valueOf returns what the latest write, or one that it repeats, has left in the cell's bytes.
func (v *visit) valueOf(a stamp) []byte {
	if a.traits.has(valueKept) && v.page.values != nil {
		offset := v.base + v.pageStart
		return v.page.values[v.from-offset : v.to-offset]
	}
	return v.held(v.from, v.to)
}

func (v *visit) rewrites(a stamp) bool { return bytes.Equal(v.valueOf(a), v.written(v.from, v.to)) }

// checkLanes compares the lanes of one store that go to the same bytes.
func (v *visit) checkLanes() outcome {
	r := v.r
	if r == nil || r.Instr.Op.Class != isa.Store || v.site.scope() > access.Wave {
		return ordered
	}
	lanes := r.Global
	if v.lds {
		lanes = r.LDS
	}
	size := uint64(r.Bytes)
	for own := v.from - (v.from-v.start)%size; own < v.to; own += size {
		lane := v.lane + int((own-v.start)/size)
		for other := range members(lanes & (1<<lane - 1)) {
			theirs := r.Lane(other)[v.part*r.Bytes:][:size]
			if r.Addr[v.part][other] != own {
				continue
			}
			if !bytes.Equal(theirs, r.Lane(lane)[v.part*r.Bytes:][:size]) {
				v.suspectLanes(own, theirs, [2]int{other, lane})
				return suspect
			}
			break
		}
	}
	return ordered
}
