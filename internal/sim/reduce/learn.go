package reduce

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

func (k *Knowledge) learnTouch(touch lineTouch, u usage) {
	record := k.lines[touch.line]
	if record == nil {
		record = &lineRecord{learned: sharedLine{addr: touch.line}}
		k.lines[touch.line] = record
	}
	known, seen := k.touches[touch]
	if !seen {
		record.agents = append(record.agents, touch.agent)
	}
	u = known.or(u)
	k.touches[touch] = u

	if u.conflicts(record.all) && !record.withinCU {
		for _, other := range record.agents {
			adds := other.runsWith(touch.agent) && (!record.conflicts || other.mayShareCU(touch.agent))
			if adds && u.conflicts(k.touches[lineTouch{touch.line, other}]) {
				record.conflicts, record.withinCU = true, record.withinCU || other.mayShareCU(touch.agent)
			}
		}
	}
	record.all = record.all.or(u)
	record.noteDispatch(touch.agent, u)
	if record.all.leavesOut != 0 && !record.unordered && slices.ContainsFunc(record.agents, func(other agent) bool {
		return other.runsWith(touch.agent) && u.isOutOfScope(k.touches[lineTouch{touch.line, other}], touch.agent, other)
	}) {
		record.conflicts, record.unordered = true, true
	}
	record.conflicts = record.conflicts || u.collides
	record.unordered = record.unordered || u.collides || touch.agent.group == model.NoGroup

	line := &record.learned
	line.Cached, line.Levels = record.all.cached, record.all.levels
	line.scalar, line.heldDirty = line.scalar || touch.agent.scalar, record.all.stays != 0
	line.commutes = record.all.updates.commute() && record.all.leavesOut == 0
	if u.levels != 0 {
		line.loaders |= loaderBit(int(touch.agent.stream), int(touch.agent.group))
	}
	k.classify(record)
}

func (r *lineRecord) noteDispatch(by agent, u usage) {
	i := slices.IndexFunc(r.dispatches, func(d dispatchUse) bool { return d.stream == by.stream && d.order == by.order })
	if i < 0 {
		i, r.dispatches = len(r.dispatches), append(r.dispatches, dispatchUse{stream: by.stream, order: by.order})
	}
	d := &r.dispatches[i]
	d.reads, d.writes = d.reads || !u.read.Empty(), d.writes || !u.written.Empty()
}

// classify brings what is learned of a line up to date, and notes whether the steppers have acted on less.
func (k *Knowledge) classify(record *lineRecord) {
	line, adopted := &record.learned, &record.adopted
	line.shared = record.conflicts && (record.unordered || k.ordersNothing)
	line.ordered, line.Contended = record.conflicts && !line.shared, line.shared && record.withinCU && record.accompanied
	line.alone = line.shared && record.withinCU && !record.accompanied
	line.personal = !record.conflicts && slices.ContainsFunc(record.dispatches, func(d dispatchUse) bool { return d.reads && d.writes })
	line.unread = !line.shared && record.all.read.Empty()
	line.roundingMatters = record.all.updates&unreadSums != 0 && record.all.read.Overlaps(record.all.written)

	line.slot, line.bit, line.Notes = adopted.slot, adopted.bit, adopted.Notes
	k.sharingGrew = k.sharingGrew || line.shared != adopted.shared || line.ordered != adopted.ordered || line.Contended != adopted.Contended ||
		line.roundingMatters != adopted.roundingMatters
	k.loadsGrew = k.loadsGrew || line.personal != adopted.personal || adopted.unread && !line.unread ||
		line.shared && *line != *adopted || line.ordered && (line.Levels != adopted.Levels || line.scalar != adopted.scalar)
}

// shareOverlaps makes lines shared that have turned out not to be ordered. It leaves those that may yet be, once
// the flags that order them are shared.
func (k *Knowledge) shareOverlaps() {
	wanted := likeData
	if k.sharingGrew {
		wanted = likeFlag
	}
	for _, likeness := range k.overlaps {
		wanted = max(wanted, likeness)
	}
	for addr, likeness := range k.overlaps {
		if likeness == wanted {
			k.lines[addr].unordered = true
			k.classify(k.lines[addr])
		}
	}
	clear(k.overlaps)
}

// orderNothing makes every line with a conflict shared.
func (k *Knowledge) orderNothing() {
	if k.ordersNothing {
		return
	}
	k.ordersNothing = true
	for _, record := range k.lines {
		k.classify(record)
	}
}

// maxSlots bounds the size of a footprint. Further lines share slots, which only costs reduction.
const maxSlots = 512

// adoptLines reports whether any line has a new place in the footprints.
func (k *Knowledge) adoptLines() (moved bool) {
	addrs := slices.Sorted(maps.Keys(k.lines))
	shared, whole, split := 0, 0, 0
	for _, addr := range addrs {
		if line := &k.lines[addr].learned; line.shared {
			line.slot = ldsSlots + shared%maxSlots
			shared, k.cachedLevels = shared+1, k.cachedLevels|line.Levels
		}
	}
	k.firstOrderedSlot = ldsSlots + min(shared, maxSlots) + 1
	for _, addr := range addrs {
		record := k.lines[addr]
		before := record.adopted
		if line := &record.learned; line.ordered && !line.unread && whole < wholeOrderedSlots {
			line.slot, line.bit = k.firstOrderedSlot+whole, 0
			whole++
		} else if line.ordered {
			line.slot, line.bit = k.firstOrderedSlot+wholeOrderedSlots+split/32%splitOrderedSlots, 1<<(split%32)
			split++
		}
		record.learned.Notes = &record.adopted
		record.adopted = record.learned
		moved = moved || record.adopted.slot != before.slot || record.adopted.bit != before.bit
	}
	k.hasOrdered = whole+split > 0
	return moved
}

// barrierSlot stands for a wave's next barrier. The levels that are wanted there may not have been invalidated before it.
func (k *Knowledge) barrierSlot() int { return k.firstOrderedSlot - 1 }
