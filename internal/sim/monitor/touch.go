package monitor

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// touch is what a request does to one line.
type touch struct {
	group    *model.Group // nil for the host and the copy engines
	wave     int
	transfer *model.Transfer
	host     model.HostAccess
	line     uint64
	bytes    model.Bytes
	lds      bool
	writes   bool
}

func appendTouches(touches []touch, st *model.Stepper, g *model.Group, wave int, t *model.Transfer) []touch {
	if t.Line != nil {
		touches = append(touches, touch{group: g, wave: wave, transfer: t, line: st.LineOf(t.Addr), bytes: t.Bytes, writes: t.Writes()})
	}
	for _, line := range t.LDSLines {
		touches = append(touches, touch{group: g, wave: wave, transfer: t, line: line.Addr, bytes: line.Bytes, lds: true, writes: t.Writes() || t.LoadsToLDS()})
	}
	return touches
}

func appendHost(touches []touch, accesses []model.HostAccess) []touch {
	for _, h := range accesses {
		touches = append(touches, touch{host: h, line: h.Line, bytes: h.Bytes, writes: h.Writes})
	}
	return touches
}

func (a *touch) mayMeet(st *model.Stepper, t *model.Transfer) bool {
	if a.lds {
		return t.LDSLines != nil && (a.writes || t.Writes() || t.LoadsToLDS())
	}
	return t.Line != nil && st.LineOf(t.Addr) == a.line && t.Bytes.Overlaps(a.bytes) && (a.writes || t.Writes())
}

func (a *touch) stores() bool { return a.group != nil && a.transfer.Instr.Op.Class == isa.Store }

// scopeTo returns the narrowest scope that holds both.
func (a *touch) scopeTo(b *touch) access.Scope {
	if a.group == nil || b.group == nil {
		return access.System
	}
	return model.ActorOf(a.group, nil).ScopeWith(model.ActorOf(b.group, nil))
}

func (a *touch) side() Side {
	if a.group == nil {
		return Side{Actor: model.Actor{Operation: a.host.Operation}, Step: a.host.Step}
	}
	g, t := a.group, a.transfer
	step := model.Name{Verb: model.Perform, Stream: g.Kernel.Stream, Group: g.ID, Wave: a.wave, Site: t.Instr.Addr, Addr: t.Addr}
	return Side{model.ActorOf(g, g.Waves[a.wave]), t.Instr, step}
}
