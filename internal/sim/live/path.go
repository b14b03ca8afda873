package live

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// synchronisers remembers which functions may synchronise with another workgroup.
type synchronisers map[*codeobj.Function]bool

// includes errs towards yes: for code that it cannot follow, and for any loop that waits for memory.
func (known synchronisers) includes(o *codeobj.Object, function *codeobj.Function) bool {
	if verdict, seen := known[function]; seen {
		return verdict
	}
	known[function] = true // for a recursive call
	f := flow.New(o, function)
	known[function] = f.Undecoded > 0 || slices.ContainsFunc(f.Memory, func(i int) bool {
		if f.Insts[i].Op.Class != isa.Call {
			return reachesOtherWorkgroups(f, i)
		}
		callee := f.Callee(i)
		return callee == nil || !callee.FailsAssertion() && known.includes(o, callee)
	}) || len(f.Spins()) > 0
	return known[function]
}

// On most targets an atomic store looks like a plain one. The workgroup that reads it shows more.
func reachesOtherWorkgroups(f *flow.Func, i int) bool {
	a := f.Access(i)
	switch f.Insts[i].Op.Class {
	case isa.Atomic:
		return !f.InLDS(i)
	case isa.Load:
		return a.Scope >= access.Agent && !a.Nontemporal
	case isa.Cache:
		return a.Scope >= access.Agent
	}
	return f.Insts[i].Op.Class == isa.Other
}
