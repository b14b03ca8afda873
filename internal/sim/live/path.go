package live

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// codeTraits says which ways a function can take. Each errs towards the slower.
type codeTraits struct {
	// synchronises is set if it may do so with another workgroup: by an access, in a loop that waits for memory, or
	// in code that cannot be followed.
	synchronises bool
	// needsCounters is set unless its waits are known to hold no request up, and to cover every load in time.
	needsCounters bool
}

// knownCode remembers the traits of the functions that have been launched or called.
type knownCode map[*codeobj.Function]codeTraits

func (known knownCode) traitsOf(o *codeobj.Object, function *codeobj.Function) codeTraits {
	if traits, seen := known[function]; seen {
		return traits
	}
	traits := codeTraits{synchronises: true, needsCounters: true}
	known[function] = traits // for a recursive call
	f := flow.New(o, function)
	traits.synchronises = f.Undecoded > 0 || slices.ContainsFunc(f.Memory, func(i int) bool { return reachesOtherWorkgroups(f, i) }) ||
		slices.ContainsFunc(f.Calls(), func(i int) bool {
			callee := f.Callee(i)
			return callee == nil || !callee.FailsAssertion() && known.traitsOf(o, callee).synchronises
		}) || len(f.Spins()) > 0
	writesBack := func(i int) bool { return f.Access(i).WritesBack != 0 }
	traits.needsCounters = traits.synchronises || slices.ContainsFunc(f.Memory, writesBack) || !f.AwaitsEveryLoad()
	known[function] = traits
	return traits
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
