package explain

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// lostUpdate finds a store that overwrote a write which its wave had not seen when it read the same bytes.
func (x *explainer) lostUpdate() *diagnosis {
	examined := 0
	for _, store := range slices.Backward(x.events) {
		if store.at >= x.end || store.Kind != model.Stored || store.Instr == nil {
			continue
		}
		if examined++; examined > examinedReads {
			break
		}
		touches := func(e *event) bool { return !e.common(store).Empty() }
		other := x.last(store.at, func(e *event) bool { return e.changes() && touches(e) })
		load := x.last(store.at, func(e *event) bool { return e.reads() && touches(e) && sameWave(e.Actor, store.Actor) })
		if other == nil || load == nil || load.Kind != model.Loaded || other.at < load.at && load.missed(other).Empty() || sameWave(other.Actor, store.Actor) {
			continue
		}
		switch unlock := x.unlockAfter(load); {
		case unlock == nil:
		case !sameWave(unlock.Actor, store.Actor) && !x.opensBetween(store, unlock) && x.isMeantBefore(store, unlock):
			return new(says("nothing makes %s wait for %s of %s before %s frees the lock", x.Actor(unlock.Actor), store.phrase(), x.Actor(store.Actor), unlock.phrase()).
				fixedBy(remedy(finding.AddBarrier, unlock, store, access.Workgroup)).citing(load, other, store, unlock))
		case x.miss != nil && x.miss.how < unordered:
			continue // the lock is at fault, and the miss says how
		}
		variable := x.subject(store, store.common(other))
		update := remedy(finding.UpdateAtomically, store, load, store.Actor.ScopeWith(other.Actor))
		update.Subject = variable
		return new(says("%s writes %s, which %s of %s does not see and %s overwrites, so its update is lost",
			x.Actor(other.Actor), variable, load.phrase(), x.Actor(store.Actor), store.phrase()).
			fixedBy(update).
			citing(load, other, store))
	}
	return nil
}

// isSameUpdate reports whether a load's wave goes on to store the bytes that it shares with another's store, by the
// same line of source. No barrier can part two waves that both do h[bin]++.
func (x *explainer) isSameUpdate(load, store *event) bool {
	return store.Kind == model.Stored && load.where().Location == store.where().Location && x.first(load.at, x.count, func(e *event) bool {
		return e.Kind == model.Stored && e.Actor == load.Actor && e.Instr == store.Instr && e.common(store).Overlaps(load.Bytes)
	}) != nil
}

// unlockAfter returns the write that gives a word back the value from which a load's workgroup had taken it, or nil.
func (x *explainer) unlockAfter(load *event) *event {
	taken := x.last(load.at, func(e *event) bool {
		return e.Kind == model.Updated && e.changes() && sameGroup(e.Actor, load.Actor) && (sameWave(e.Actor, load.Actor) || x.opensBetween(e, load))
	})
	if taken == nil {
		return nil
	}
	return x.first(taken.at+1, x.count, func(e *event) bool {
		return e.changes() && sameGroup(e.Actor, load.Actor) && !taken.common(e).Empty() && taken.missed(e).Empty()
	})
}
