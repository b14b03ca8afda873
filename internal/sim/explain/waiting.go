package explain

import (
	"fmt"
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// waiter is a wave of a run that does not end.
type waiter struct {
	model.Standing
	poll *event // its latest read since the waiting began, or nil
	// The compiler can leave a poll to one lane and share its result, so more lanes may be in the loop than poll.
	looping uint64
}

// waiters returns the waves that have not ended, those that poll first.
func (x *explainer) waiters(s *model.State, since int) (waiters []waiter, unstarted int) {
	standings, unstarted := s.Standings()
	polls := x.polls(since)
	for _, standing := range standings {
		w := waiter{standing, polls[standing.Actor], x.looping[standing.Actor]}
		if w.poll != nil {
			w.looping |= w.poll.Lanes
		}
		waiters = append(waiters, w)
	}
	slices.SortStableFunc(waiters, func(a, b waiter) int { return a.rank() - b.rank() })
	return waiters, unstarted
}

// polls returns the read that each wave is likeliest to be waiting on: one that it repeats, and of those an atomic.
func (x *explainer) polls(since int) map[model.Actor]*event {
	type site struct {
		actor model.Actor
		instr *wave.Instr
	}
	polls, weights, firstSerials := map[model.Actor]*event{}, map[model.Actor]int{}, map[site]uint32{}
	for _, e := range x.events {
		if e.at < since || !e.reads() {
			continue
		}
		weight := 0
		if first, seen := firstSerials[site{e.Actor, e.Instr}]; !seen {
			firstSerials[site{e.Actor, e.Instr}] = e.Serial
		} else if first != e.Serial {
			weight = 2
		}
		if e.Kind == model.Updated {
			weight++
		}
		if weight >= weights[e.Actor] {
			polls[e.Actor], weights[e.Actor] = e, weight
		}
	}
	return polls
}

func (w *waiter) rank() int {
	switch {
	case w.poll != nil:
		return 0
	case !w.AtBarrier:
		return 1
	}
	return 2
}

func (w *waiter) instr() *wave.Instr {
	if w.poll != nil {
		return w.poll.Instr
	}
	return w.Instr
}

func (x *explainer) stall(s *model.State, since int) {
	x.Message = "a wave waits until a cache happens to evict a line"
	if m := x.findStarvedRead(since); m != nil {
		x.at(m.read.Actor, m.read.Instr)
		x.miss, x.diagnosis = m, x.diagnoseMiss(m)
		if m.how == staleCopy {
			x.Message = "a loop keeps reading a stale " + x.subject(m.read, m.bytes)
		} else {
			x.Message = "a loop waits for a write to " + x.subject(m.read, m.bytes) + " that stays in a cache"
		}
		return
	}
	x.hang(s, since)
	x.Message = "the launch ends only if a cache happens to evict a line"
	for _, op := range s.Awaits() {
		x.awaitedByHost(op)
	}
}

// findStarvedRead returns a read of the waiting that a cache keeps from its value.
func (x *explainer) findStarvedRead(since int) *miss {
	for _, e := range x.events {
		if e.at < since || !e.reads() {
			continue
		}
		if m := x.classify(e, true); m.how == staleCopy || m.how == heldDirty {
			// Whatever came before it, the loop is owed the write by itself.
			m.signal, m.flag, m.barrier = nil, nil, nil
			x.end = e.at + 1
			return &m
		}
	}
	return nil
}

func (x *explainer) hang(s *model.State, since int) {
	x.Message = "the launch never ends"
	waiters, unstarted := x.waiters(s, since)
	x.end = since
	x.closing = x.standings(waiters)
	if len(waiters) == 0 {
		for _, op := range s.Awaits() {
			x.awaitedByHost(op)
		}
		return
	}
	for _, w := range waiters {
		if d := x.laneDeadlock(&w); d != nil {
			x.at(w.Actor, w.instr())
			x.Message, x.diagnosis = "lanes of one wave wait for each other for ever", *d
			return
		}
	}
	for _, w := range waiters {
		if d := x.erased(&w); d != nil && unstarted == 0 {
			x.at(w.Actor, w.instr())
			x.diagnosis = *d
			return
		}
	}
	w := &waiters[0]
	x.at(w.Actor, w.instr())
	x.diagnosis = x.whyWaits(w, unstarted)
}

// laneDeadlock recognises lanes that wait for a value which other lanes of their wave have set.
func (x *explainer) laneDeadlock(w *waiter) *diagnosis {
	if w.poll == nil || w.looping == w.AllLanes {
		return nil
	}
	taken := x.last(w.poll.at, func(e *event) bool {
		return e.changes() && sameWave(e.Actor, w.Actor) && !e.common(w.poll).Empty() && e.Lanes&^w.looping != 0
	})
	if taken == nil {
		return nil
	}
	lock := x.subject(w.poll, w.poll.common(taken))
	return new(says("%s of %s took %s and left the loop, but a wave has one program counter, so the code that frees it cannot run while the loop goes on in %s",
		lanes(taken.Lanes&^w.looping), x.Actor(w.Actor), lock, lanes(w.looping)).
		fixedBy(finding.Remedy{Action: finding.OneLaneAtATime, At: w.poll.where()}).citing(taken))
}

// erased recognises a value that was written for a waiter, and overwritten before the waiter saw it.
func (x *explainer) erased(w *waiter) *diagnosis {
	if w.poll == nil || x.turning.hopeless {
		return nil
	}
	changes := func(e *event) bool { return e.changes() && !e.common(w.poll).Empty() }
	eraser := x.last(x.end, changes)
	// An update that counts is on its way to the awaited value, unless it is what dooms the run.
	if eraser == nil || eraser.Kind == model.Updated && eraser.Instr.Op.Atomic != isa.AtomicSwap && !x.turning.holds(eraser) {
		return nil
	}
	awaited := x.last(eraser.at, changes)
	// The waiter's own write is what it waits for only where that has let another wave through, as the last arrival at a barrier does.
	letsOtherGo := func(e *event) bool { return e.reads() && e.Instr == w.poll.Instr && e.saw(awaited) }
	if awaited == nil || sameWave(awaited.Actor, w.Actor) && x.first(awaited.at, eraser.at, letsOtherGo) == nil || w.poll.missed(awaited).Empty() ||
		x.first(awaited.at, eraser.at+1, func(e *event) bool { return e.reads() && sameWave(e.Actor, w.Actor) && e.saw(awaited) }) != nil {
		return nil
	}
	common := w.poll.common(awaited)
	return new(says("%s of %s sets %s, but %s of %s overwrites that before %s has seen it, so the wait at %s never ends",
		awaited.phrase(), x.who(awaited.Actor), x.Values(&awaited.Event, common, &awaited.Written), eraser.phrase(), x.who(eraser.Actor), x.Actor(w.Actor), w.poll.place()).
		fixedBy(x.keepAwaited(eraser, awaited)).citing(awaited, eraser))
}

// keepAwaited looks for an access of the eraser's wave that the program has after it, and that overtook it.
func (x *explainer) keepAwaited(eraser, awaited *event) finding.Remedy {
	signal := x.first(0, awaited.at, func(e *event) bool {
		return e.changes() && sameWave(e.Actor, eraser.Actor) && e.Serial > eraser.Serial && e.isDeliberate()
	})
	scope := eraser.Actor.ScopeWith(awaited.Actor)
	if signal != nil && eraser.Instr != nil && !signal.releases(eraser, scope) {
		return remedy(finding.MakeRelease, signal, eraser, scope)
	}
	return remedy(finding.KeepAwaitedValue, eraser, awaited, scope)
}

func (x *explainer) whyWaits(w *waiter, unstarted int) diagnosis {
	actor, at := x.Actor(w.Actor), place(w.Actor, w.instr())
	switch {
	case w.AtBarrier:
		return says("%s waits at the barrier at %s, which the rest of its workgroup never signals", actor, at).
			fixedBy(finding.Remedy{Action: finding.ReachSameBarriers})
	case w.poll == nil && unstarted == 0:
		return x.readsNothing(w)
	case unstarted > 0 && x.InPlace():
		// Most launches of a whole program are larger than the GPU, whatever their fault.
		d := x.whyWaits(w, 0)
		d.cause += fmt.Sprintf("; the waiting waves keep their slots, so workgroups that might write it cannot start (%d of them)", unstarted)
		return d.fixedBy(finding.Remedy{Action: finding.LaunchResident})
	case unstarted > 0:
		return says("%s spins at %s and keeps its slot, so the workgroup that it waits for cannot start; no order of starting is promised", actor, at).
			fixedBy(finding.Remedy{Action: finding.TakeTickets})
	}
	value := x.Values(&w.poll.Event, w.poll.Bytes, &w.poll.Read)
	d := says("%s waits at %s on %s, and no wave that could change that can run", actor, at, value).citing(x.source(w.poll))
	if w.looping != w.AllLanes && x.last(x.count, func(e *event) bool { return e.changes() && !e.common(w.poll).Empty() && !sameWave(e.Actor, w.Actor) }) == nil {
		d.cause += "; its own other lanes cannot run while the loop goes on in " + lanes(w.looping)
		return d.fixedBy(finding.Remedy{Action: finding.AvoidWaitingForLane})
	}
	return d.fixedBy(finding.Remedy{Action: finding.CheckAwaitedValue})
}

const listedWaiters = 8

// standings gives one step for each set of waves that wait alike.
func (x *explainer) standings(waiters []waiter) (steps []finding.Step) {
	var alike []int
	for _, w := range waiters {
		action := "loops"
		if w.poll != nil {
			action = "spins on " + x.Values(&w.poll.Event, w.poll.Bytes, &w.poll.Read)
		} else if w.AtBarrier {
			action = "waits at the barrier"
		}
		step := x.step(w.Actor, w.instr(), action, "")
		if w.poll != nil && w.looping != w.AllLanes {
			step.Note = "in " + lanes(w.looping)
		}
		i := slices.IndexFunc(steps, func(s finding.Step) bool {
			return s.Site == step.Site && (s.Action == action && s.Note == step.Note || len(steps) >= listedWaiters)
		})
		if i < 0 {
			steps, alike = append(steps, step), append(alike, 0)
		} else {
			alike[i]++
		}
	}
	for i, more := range alike {
		if more > 0 {
			steps[i].Action += fmt.Sprintf(" (and %d more)", more)
		}
	}
	return steps
}

func (x *explainer) livelock(since int) {
	x.Message = "waves can keep each other from ever ending"
	x.diagnosis = says("the last steps can repeat for ever with every wave taking its turns, each undoing what another waits for").
		fixedBy(finding.Remedy{Action: finding.LetOneSideWin})
	for _, e := range x.events {
		if e.at >= since && (e.reads() || e.writes()) {
			x.evidence = append(x.evidence, e)
		}
	}
	if len(x.evidence) > 0 {
		x.at(x.evidence[0].Actor, x.evidence[0].Instr)
		x.notes[x.evidence[0]] = "the cycle begins"
	}
}
