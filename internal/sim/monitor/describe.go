package monitor

import (
	"cmp"
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

func (r *race) report(harm Harm) Report {
	d := cmp.Or(r.later.work.dispatch, r.earlier.work.dispatch)
	subject := subjectOf(d, r.allocation, r.address)
	apart := r.earlier.work != r.later.work
	worded := Race{
		Earlier: r.earlier.describe(subject, apart), Later: r.later.describe(subject, apart),
		Subject: subject.Name, Scope: r.scope, Link: r.gap.link, Harm: harm,
	}
	if r.gap.link == NoBarrier && r.gap.via == nil && r.isBackwards() {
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

// isBackwards reports whether the access that came first in the run is the later one in the code.
func (r *race) isBackwards() bool {
	a, b := r.earlier.site, r.later.site
	if a == nil || b == nil || a.object != b.object || a.object.FunctionAt(a.instr.Addr) == nil {
		return r.isAhead
	}
	f := flow.New(a.object, a.object.FunctionAt(a.instr.Addr))
	earlier, _ := f.Index(a.instr.Addr)
	if later, found := f.Index(b.instr.Addr); found && f.LeadsTo(earlier, later) != f.LeadsTo(later, earlier) {
		return f.LeadsTo(later, earlier)
	}
	return r.isAhead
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
		described.Stream, described.InGraph = work.order.Stream, work.order.InGraph()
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
