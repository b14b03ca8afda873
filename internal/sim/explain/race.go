package explain

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// race describes two accesses that a failure's runs take in either order.
func race(m *model.Machine, f *search.Failure, outputs []plan.Range) (finding.Finding, error) {
	x, end, err := replayWhole(m, &f.Run, f.Race.Lead)
	if err != nil {
		return finding.Finding{}, err
	}
	other, otherEnd, err := replayWhole(m, f.Other, f.Race.Lead)
	if err != nil {
		return finding.Finding{}, fmt.Errorf("the other run: %w", err)
	}
	var harm monitor.Harm
	switch f.Race.Harm {
	case search.Harmful:
		harm.Change = x.describeChange(otherEnd, end, outputs)
	case search.Untried:
		harm.Untried = "the rest of the launch is too long"
	case search.Harmless:
	}
	r, shown := x.findRace(&f.Race.Suspect), &f.Run
	// A write that overtakes a load shows in the run where the load sees it.
	if x.cause == "" {
		if overrun := other.findRace(&f.Race.Suspect); other.cause != "" {
			x, r, shown = other, overrun, f.Other
			if harm.Change != "" {
				harm.Change = x.describeChange(end, otherEnd, outputs)
			}
		}
	}
	r.Harm = harm
	found := r.Finding()
	if x.cause != "" {
		x.finish()
		x.addCopies(m, shown)
		found.Cause, found.Trace = x.cause+"\n"+harm.String(), x.Trace
		found.Advise(x.remedies...)
	}
	found.Cause += x.callers(found.Remedies)
	return found, nil
}

// replayWhole keeps the events round the point at which a run leaves its lead, and sets the explainer's end there.
func replayWhole(m *model.Machine, run *search.Run, lead int) (*explainer, *model.State, error) {
	x := &explainer{Names: Names{m}, notes: map[*event]string{}}
	player := search.NewPlayer(m, run)
	player.Observe = x.Observe
	s := player.Begin()
	if err := player.Play(s, run.Steps[:lead]); err != nil {
		return nil, nil, err
	}
	end := x.count
	player.Observe = func(e *model.Event) {
		if x.count < end+remembered/2 {
			x.add(e)
		}
	}
	err := player.Play(s, run.Steps[lead:])
	x.end = end
	return x, s, err
}

// describeChange says how the end of one run differs from that of the run that is shown.
func (n Names) describeChange(s, shown *model.State, outputs []plan.Range) string {
	if describe := func(s *model.State) string {
		switch {
		case s.Fault != nil:
			return "fails (" + string(s.Fault.Kind) + ")"
		case !s.Ended():
			return "does not end"
		}
		return "passes"
	}; describe(s) != describe(shown) {
		return fmt.Sprintf("the launch %s, where this run %s", describe(s), describe(shown))
	}
	for _, r := range outputs {
		if name, there, here := n.firstDifference(r.Addr, contents(s, r), contents(shown, r)); name != "" {
			return fmt.Sprintf("%s ends as %s instead of %s", name, there, here)
		}
	}
	return "the results differ"
}

// findRace finds the two accesses among the events, and the link that is missing between them.
func (x *explainer) findRace(suspect *monitor.Suspect) (r monitor.Race) {
	touches := func(e *event) bool {
		return (e.reads() || e.writes()) && e.Addr == suspect.Line && e.LDS == suspect.LDS && e.Bytes.Overlaps(suspect.Bytes)
	}
	eventOf := func(side monitor.Side) *event {
		e := x.first(x.end, x.count, func(e *event) bool { return touches(e) && e.Actor == side.Actor && e.Instr == side.Instr })
		if e == nil {
			// A load into LDS has no event for its write.
			e = x.first(x.end, x.count, func(e *event) bool { return e.reads() && e.Actor == side.Actor && e.Instr == side.Instr })
		}
		return cmp.Or(e, &event{Event: model.Event{Kind: model.Issued, Actor: side.Actor, Instr: side.Instr, Addr: suspect.Line, LDS: suspect.LDS, Bytes: suspect.Bytes}, at: x.end})
	}
	first := eventOf(suspect.First)
	second := first
	switch {
	case suspect.Second != monitor.Side{}:
		second = eventOf(suspect.Second)
	case !suspect.Lanes:
		second = cmp.Or(x.last(x.end, func(e *event) bool { return touches(e) && e.writes() }), first)
	}
	x.end = max(first.at, second.at) + 1
	r = monitor.Race{
		Earlier: x.racer(second, suspect), Later: x.racer(first, suspect), Scope: first.Actor.ScopeWith(second.Actor),
		Subject: x.subject(&event{Event: model.Event{Actor: first.Actor, Addr: suspect.Line, LDS: suspect.LDS, Bytes: suspect.Bytes}}, suspect.Bytes),
	}
	x.evidence = []*event{first, second}
	x.findLink(&r, first, second, suspect)
	return r
}

func (x *explainer) findLink(r *monitor.Race, first, second *event, suspect *monitor.Suspect) {
	if suspect.Lanes {
		r.Link = monitor.SameStore
		return
	}
	for _, e := range []*event{first, second} {
		if e.Instr == nil {
			continue
		}
		if intent := e.intent(); intent.Reason == monitor.Atomic && !intent.Towards(r.Scope) {
			r.Link, r.Via = monitor.NarrowScope, x.party(e)
			return
		}
	}
	if first.Kind == model.Loaded {
		m := x.classify(first, false)
		if m.how == noMiss {
			m = x.classifyOverrun(first)
		}
		if m.signal != nil && !m.signal.maySignal() {
			m.how, m.signal = unordered, nil
		}
		if x.miss = &m; m.how < unordered && (m.isHandOver() || r.Scope == access.Workgroup && !x.isSameUpdate(first, m.write) || x.updateOf(first) == nil) {
			x.diagnosis = x.diagnoseMiss(&m)
			return
		}
		if m.how == noMiss {
			x.miss = nil
		} else if lacking := x.reading(&m).missingWait(); lacking != nil {
			x.diagnosis = lacking.citing(m.read, m.write)
			return
		}
	}
	if load, store := x.updateOf(first), x.updateOf(second); load != nil && store != nil && second.Kind == model.Stored && first.Actor != second.Actor {
		r.Link, r.Via = monitor.LostUpdate, x.party(store)
	} else if r.Scope == access.Workgroup {
		x.linkWithinGroup(r, first, second)
	}
}

func (x *explainer) linkWithinGroup(r *monitor.Race, first, second *event) {
	r.Link = monitor.NoBarrier
	if sameWave(first.Actor, second.Actor) {
		r.Link, r.Wait = monitor.NoWait, ""
	} else if d := x.outOfStep(first, second); d != nil {
		x.diagnosis = *d
	}
	// The barrier goes before the access that comes later in its wave's program.
	if x.isMeantBefore(first, second) || !x.isMeantBefore(second, first) && first.writes() {
		r.Earlier, r.Later = r.Later, r.Earlier
	}
}

func (e *event) intent() monitor.Intent {
	return new(monitor.Intents).Of(e.Actor.Dispatch.Kernel.Object, e.Instr.Addr, e.LDS)
}

// maySignal reports whether a write can be meant as a flag.
func (e *event) maySignal() bool {
	return e.Instr == nil || e.intent().Reason != monitor.Plain || e.intent().Unmarked
}

// updateOf returns the load of a plain update that an event is the load or the store of, or nil.
func (x *explainer) updateOf(e *event) *event {
	own := func(kind model.EventKind) func(*event) bool {
		return func(other *event) bool {
			return other.Kind == kind && other.Actor == e.Actor && !other.common(e).Empty()
		}
	}
	if e.Kind == model.Stored {
		return x.last(e.at, own(model.Loaded))
	}
	if e.Kind == model.Loaded && x.first(e.at, x.count, own(model.Stored)) != nil {
		return e
	}
	return nil
}

// racer is party for an access to a suspect's bytes, which a load into LDS writes.
func (x *explainer) racer(e *event, suspect *monitor.Suspect) monitor.Party {
	p := x.party(e)
	if suspect.LDS && e.Instr != nil && e.Instr.Has(isa.LDSDirect) {
		p.Place.What = loadIntoLDS
	}
	return p
}

func (x *explainer) party(e *event) monitor.Party {
	if e.Instr != nil {
		return monitor.PartyAt(x.Actor(e.Actor), e.Actor.Dispatch.Kernel.Object, &e.Instr.Inst)
	}
	what := "write"
	if e.reads() {
		what = "read"
	}
	return monitor.Party{Actor: x.Actor(e.Actor), Place: Place(e.Actor, nil, what)}
}
