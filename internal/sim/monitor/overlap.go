package monitor

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// Suspect is two accesses to one byte that a state leaves unordered, and that are not both deliberate.
type Suspect struct {
	// First is the load of the two, if one is. Second is zero if it has taken effect, and its bytes lie dirty in
	// another L2 or have left an old line in a cache; and if it is another lane of First.
	First, Second Side
	Line          uint64
	LDS           bool
	Bytes         model.Bytes
	Lanes         bool // they are two lanes of one store
	Stale         bool // First can find an old line in a cache
	// Unmarked is set if both are deliberate, provided that a deliberate load reads the bytes.
	Unmarked bool
}

// Side is the request of a wave, or the operation of a copy engine or the host.
type Side struct {
	Actor model.Actor
	Instr *wave.Instr
	// Step performs it. Where a wave waits for its turn to issue the request, that must come first.
	Step model.Name
}

// Overlaps finds the suspects of single states, and so needs no clocks. Each goroutine needs its own.
type Overlaps struct {
	*Intents
	found       []Suspect
	own, rivals []touch
	steps       []model.Step
}

// Find returns the suspects in which a step has a part. The result holds until the next call.
func (o *Overlaps) Find(st *model.Stepper, s *model.State, step *model.Step) []Suspect {
	o.found, o.own = o.found[:0], o.own[:0]
	switch {
	case step.Optional || step.Downwards:
	case step.Verb == model.Perform:
		o.findForRequest(st, s, step)
	case step.Verb == model.Resume:
		o.findForTurn(st, s.Workgroups[s.GroupOf(step.Name)], step.Wave)
	case step.Verb == model.Host:
		o.own = appendHost(o.own, st.HostAccesses(s, step.Stream, step.Addr))
		for i := range o.own {
			o.findQueued(st, s, &o.own[i])
			o.findDirty(st, s, &o.own[i])
		}
	}
	return o.found
}

func (o *Overlaps) findForRequest(st *model.Stepper, s *model.State, step *model.Step) {
	g, t := s.RequestOf(step)
	o.own = appendTouches(o.own, st, g, step.Wave, t)
	for i := range o.own {
		a := &o.own[i]
		if t.Collides && !t.IsAtomic() && i == 0 {
			if intent := o.intentOf(a); !intent.Towards(access.Workgroup) {
				o.found = append(o.found, Suspect{First: a.side(), Line: a.line, LDS: a.lds, Bytes: a.bytes, Lanes: true})
			}
		}
		o.findQueued(st, s, a)
		if a.lds {
			continue
		}
		o.findDirty(st, s, a)
		if !a.writes && t.Access.Hits != 0 {
			o.findStale(st, s, a)
		}
		if len(s.Work) > 1 {
			o.findHosts(st, s, a)
		}
	}
}

// findQueued finds the requests that could take effect instead of a.
func (o *Overlaps) findQueued(st *model.Stepper, s *model.State, a *touch) {
	for _, g := range s.Workgroups {
		if a.lds && g != a.group {
			continue
		}
		for _, w := range g.Waves {
			for i, q := range w.Queue {
				if !a.mayMeet(st, q.Transfer) || g == a.group && w.Index == a.wave && q.Serial == a.transfer.Serial {
					continue
				}
				if _, blocked := st.Blocker(g, w.Index, i); !blocked {
					o.rivals = appendTouches(o.rivals[:0], st, g, w.Index, q.Transfer)
					o.judgeRivals(a)
				}
			}
		}
	}
}

// findForTurn is for the waves of one CU, whose requests to a line keep their order. They race to issue them.
func (o *Overlaps) findForTurn(st *model.Stepper, g *model.Group, wave int) {
	for _, other := range g.Waves {
		if other.Index == wave || !other.WaitsForTurn() || !g.Waves[wave].WaitsForTurn() {
			continue
		}
		mine, theirs := g.Waves[wave].Registers.Next(), other.Registers.Next()
		if mine.Op.Class == theirs.Op.Class && mine.Op.Class != isa.Store {
			continue
		}
		if len(o.own) == 0 {
			for _, t := range st.Upcoming(g, g.Waves[wave]) {
				o.own = appendTouches(o.own, st, g, wave, t)
			}
		}
		o.rivals = o.rivals[:0]
		for _, t := range st.Upcoming(g, other) {
			o.rivals = appendTouches(o.rivals, st, g, other.Index, t)
		}
		for i := range o.own {
			o.judgeRivals(&o.own[i])
		}
	}
}

func (o *Overlaps) findHosts(st *model.Stepper, s *model.State, a *touch) {
	o.rivals, o.steps = o.rivals[:0], st.OuterSteps(s, o.steps[:0])
	for _, step := range o.steps {
		if step.Verb == model.Host {
			o.rivals = appendHost(o.rivals, st.HostAccesses(s, step.Stream, step.Addr))
		}
	}
	o.judgeRivals(a)
}

func (o *Overlaps) judgeRivals(a *touch) {
	for i := range o.rivals {
		b := &o.rivals[i]
		if a.lds != b.lds || a.line != b.line || !a.bytes.Overlaps(b.bytes) || !a.writes && !b.writes {
			continue
		}
		if b.writes {
			o.judge(a, b)
		} else {
			o.judge(b, a)
		}
	}
}

// judge is for an access and a write that overlaps it.
func (o *Overlaps) judge(a, write *touch) {
	scope, bytes := a.scopeTo(write), a.bytes.And(write.bytes)
	mine, theirs := o.intentOf(a), o.intentOf(write)
	if mine.Towards(scope) && (!a.writes || theirs.Towards(scope)) {
		return
	}
	if a.stores() && write.stores() {
		one, other := a.transfer.Stored(a.line), write.transfer.Stored(a.line)
		if bytes = bytes.Differing(&one, &other); bytes.Empty() {
			return
		}
	}
	unmarked := a.writes && (mine.Unmarked || mine.Towards(scope)) && (theirs.Unmarked || theirs.Towards(scope))
	if !unmarked || a.stores() && write.stores() {
		o.found = append(o.found, Suspect{First: a.side(), Second: write.side(), Line: a.line, LDS: a.lds, Bytes: bytes, Unmarked: unmarked})
	}
}

// findDirty finds the bytes of an access that another L2 holds dirty.
func (o *Overlaps) findDirty(st *model.Stepper, s *model.State, a *touch) {
	for _, g := range s.Workgroups {
		if g != a.group && len(g.Dirty) > 0 {
			scope := access.System
			if a.group != nil && a.group.Kernel.Device == g.Kernel.Device {
				scope = access.Agent
			}
			o.judgeDirty(g.Dirty, a, scope, false)
		}
	}
	for device, l2 := range s.L2s {
		if a.group == nil || device != a.group.Kernel.Device {
			o.judgeDirty(l2.Dirty, a, access.System, !marksStores(st.Target))
		}
	}
}

// judgeDirty knows no more of the write than that it has stayed in an L2. A deliberate one does that only on a
// target that has no mark for it.
func (o *Overlaps) judgeDirty(dirty []model.DirtyLine, a *touch, scope access.Scope, mayBeDeliberate bool) {
	for _, d := range dirty {
		bytes := d.Bytes.And(a.bytes)
		if d.Addr != a.line || bytes.Empty() {
			continue
		}
		if a.stores() {
			bytes = bytes.Differing(new(a.transfer.Stored(a.line)), d.Contents)
		}
		intent := o.intentOf(a)
		if !bytes.Empty() && !(intent.Towards(scope) && !a.writes) && !(mayBeDeliberate && (intent.Towards(scope) || intent.Unmarked)) {
			o.found = append(o.found, Suspect{First: a.side(), Line: a.line, Bytes: bytes})
		}
	}
}

// findStale finds a load that has more than one version to choose from.
func (o *Overlaps) findStale(st *model.Stepper, s *model.State, a *touch) {
	bytes, level := st.StaleBytes(s, a.group, a.wave, a.transfer)
	scope := access.Agent
	if level == access.DeviceL2 {
		scope = access.System
	}
	if !bytes.Empty() && !o.intentOf(a).Towards(scope) {
		o.found = append(o.found, Suspect{First: a.side(), Line: a.line, Bytes: bytes, Stale: true})
	}
}

func (o *Overlaps) intentOf(a *touch) Intent {
	switch {
	case a.group != nil && a.lds && a.transfer.LoadsToLDS(), a.group == nil && a.host.Operation.Copy != nil:
		return Intent{}
	case a.group == nil:
		return Intent{Reason: Atomic, Scope: access.System}
	}
	return o.Of(a.group.Kernel.Kernel.Object, a.transfer.Instr.Addr, a.lds)
}
