package explain

import (
	"fmt"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// code answers questions about the control flow of the functions that a run has been through.
type code struct {
	functions map[*codeobj.Function]*flow.Func
	paths     map[[2]*wave.Instr]bool
}

// span finds two instructions in one function.
func (c *code) span(a model.Actor, one, other *wave.Instr) (f *flow.Func, from, to int, ok bool) {
	if one == nil || other == nil {
		return nil, 0, 0, false
	}
	function := objectOf(a).FunctionAt(one.Addr)
	if function == nil {
		return nil, 0, 0, false
	}
	if c.functions == nil {
		c.functions, c.paths = map[*codeobj.Function]*flow.Func{}, map[[2]*wave.Instr]bool{}
	}
	if c.functions[function] == nil {
		c.functions[function] = flow.New(objectOf(a), function)
	}
	f = c.functions[function]
	from, hasFrom := f.Index(one.Addr)
	to, hasTo := f.Index(other.Addr)
	return f, from, to, hasFrom && hasTo
}

// leadsTo reports whether control can go from one event's instruction to another's without passing a barrier.
func (c *code) leadsTo(one, other *event) bool {
	// The machine code also leads from one branch of an if to the other, and may have the two in any order.
	if a, b := one.origin(), other.origin(); a != nil && b != nil {
		return a.LeadsTo(b)
	}
	f, from, to, ok := c.span(one.Actor, one.Instr, other.Instr)
	if !ok {
		return false
	}
	key := [2]*wave.Instr{one.Instr, other.Instr}
	if _, known := c.paths[key]; !known {
		c.paths[key] = f.LeadsTo(from, to)
	}
	return c.paths[key]
}

// isMeantBefore reports whether the program has one access before another, of another wave between the same two barriers.
func (x *explainer) isMeantBefore(one, other *event) bool {
	forwards, backwards := x.leadsTo(one, other), x.leadsTo(other, one)
	if forwards && backwards {
		// In a loop, it is the one that its wave came to sooner.
		if sooner := x.accessesSinceBarrier(one) - x.accessesSinceBarrier(other); sooner != 0 {
			return sooner < 0
		}
		return one.Instr.Addr < other.Instr.Addr
	}
	return forwards
}

func (x *explainer) accessesSinceBarrier(e *event) int {
	barrier := x.last(x.issueOf(e).at, func(b *event) bool { return b.Kind == model.Arrived && sameWave(b.Actor, e.Actor) })
	if barrier == nil {
		return int(e.Serial)
	}
	return int(e.Serial - barrier.Serial)
}

// looseWait returns the last wait on a request's counter that stands between it and a later instruction, if that wait
// leaves some outstanding.
func (c *code) looseWait(a model.Actor, request, later *wave.Instr) (wait *isa.Inst, limit int) {
	f, from, to, ok := c.span(a, request, later)
	for i := to - 1; ok && i > from; i-- {
		if limit, waits := f.Access(i).Waits.Limit(request.Access.Counter); waits && limit > 0 {
			return &f.Insts[i], limit
		}
	}
	return nil, 0
}

// unawaited words what keeps a request from being complete at a later instruction. absent is the phrase for no wait at all.
func (c *code) unawaited(a model.Actor, request, later *wave.Instr, absent string) string {
	if wait, limit := c.looseWait(a, request, later); wait != nil {
		return fmt.Sprintf("`%s` between them is too loose, since it lets %d stay outstanding", wait, limit)
	}
	return absent
}
