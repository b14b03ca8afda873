package access

import (
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// below returns the vector caches that an access with a scope passes by, on a target that encodes scopes.
func below(scope Scope) Caches {
	return [...]Caches{0, FirstLevel, FirstLevel | DieL2, FirstLevel | DieL2 | DeviceL2}[scope]
}

// gfx942Scope reads sc0 and sc1 as a two-bit scope.
func gfx942Scope(p isa.Policy) Scope {
	scope := Wave
	if p.GLC {
		scope += Workgroup
	}
	if p.SCC {
		scope += Agent
	}
	return scope
}

func vectorAccess(t *target.Target, in *isa.Inst) Access {
	var a Access
	var passes Caches
	switch {
	case t.Family >= target.GFX12:
		a.Scope, passes = Scope(in.Policy.Scope), below(Scope(in.Policy.Scope))
		a.Nontemporal = isNontemporalHint(in)
	case t.Family == target.GFX942:
		a, passes = gfx942Access(in)
	default:
		a, passes = glcAccess(t, in)
	}
	a.Stated = a.Scope
	if in.Op.Class == isa.Atomic {
		// No atomic executes in a cache that is private to part of a GPU.
		passes |= WithinDevice
		a.Scope = max(a.Scope, Agent)
	}
	reaches := present(t) &^ passes
	if in.Op.Class != isa.Store {
		a.Hits = reaches & (FirstLevel | GL1 | DeviceL2)
	}
	if in.Op.Class != isa.Load {
		a.Stays = reaches & (DieL2 | DeviceL2)
	}
	a.Counter, a.ReportsEarly = LoadCounter, in.Op.Space == isa.Flat && t.Family < target.GFX10
	if t.HasStoreCounter() && in.Op.Class != isa.Load && !in.Returns() {
		a.Counter = StoreCounter
	}
	if in.Op.Async {
		a.Counter = AsyncCounter
	}
	return a
}

func isNontemporalHint(in *isa.Inst) bool {
	if in.Op.Class == isa.Atomic {
		return in.Policy.TH&2 != 0
	}
	return in.Policy.TH == 1 || in.Policy.TH == 4 || in.Policy.TH >= 6
}

func gfx942Access(in *isa.Inst) (a Access, passes Caches) {
	a.Nontemporal = in.Policy.SLC
	a.Scope = gfx942Scope(in.Policy)
	if in.Op.Class == isa.Atomic {
		// sc0 asks for the old value, so sc1 alone chooses between agent and system.
		a.Scope = Agent
		if in.Policy.SCC {
			a.Scope = System
		}
	}
	if a.Scope == Workgroup {
		a.splitMisses = FirstLevel
	} else {
		passes = below(a.Scope)
	}
	if a.Nontemporal {
		passes |= FirstLevel
	}
	return a, passes
}

// glcAccess covers the families in which no bit passes L2, so that agent and system scope look alike.
func glcAccess(t *target.Target, in *isa.Inst) (a Access, passes Caches) {
	a.Nontemporal = in.Policy.SLC
	if in.Op.Class != isa.Load {
		a.Scope = System
		return a, 0
	}
	if in.Policy.GLC {
		passes = FirstLevel
	}
	passes |= gl1Passed(t, in.Policy)
	switch {
	case passes == present(t)&(FirstLevel|GL1):
		a.Scope = System
	case in.Policy.GLC:
		a.Scope = Workgroup
	}
	return a, passes
}

func gl1Passed(t *target.Target, p isa.Policy) Caches {
	if t.Family == target.GFX10 && p.DLC || t.Family == target.GFX11 && p.GLC {
		return GL1
	}
	return 0
}

func scalarAccess(t *target.Target, in *isa.Inst) Access {
	passes := gl1Passed(t, in.Policy)
	if in.Policy.GLC || in.Policy.Scope > 0 {
		passes |= ScalarCache
	}
	if Scope(in.Policy.Scope) == System {
		passes |= DeviceL2
	}
	return Access{
		Hits:      present(t) & (ScalarCache | GL1 | DeviceL2) &^ passes,
		Scope:     Scope(in.Policy.Scope),
		Counter:   scalarCounter(t),
		Unordered: true,
	}
}

func maintenance(t *target.Target, in *isa.Inst) Access {
	const l2s = DieL2 | DeviceL2
	var a Access
	switch scope := Scope(in.Policy.Scope); in.Op.Mnemonic {
	case "buffer_wbinvl1", "buffer_wbinvl1_vol":
		a = Access{Invalidates: FirstLevel, Scope: Agent}
		if t.Family == target.GFX9 {
			a.Scope = System
		}
	case "buffer_gl0_inv":
		a = Access{Invalidates: FirstLevel, Scope: Workgroup}
	case "buffer_gl1_inv", "s_gl1_inv":
		a = Access{Invalidates: GL1, Scope: System}
	case "buffer_invl2":
		a = Access{Invalidates: DeviceL2, Scope: System}
	case "s_dcache_inv", "s_dcache_inv_vol":
		a = Access{Invalidates: ScalarCache, Scope: Agent}
	case "buffer_inv":
		a = Access{Scope: gfx942Scope(in.Policy), Counter: LoadCounter}
		if a.Scope == Workgroup {
			a.splitInvalidates = FirstLevel
		} else {
			a.Invalidates = below(a.Scope)
		}
	case "buffer_wbl2":
		a = Access{Scope: System, Counter: LoadCounter}
		if t.Family == target.GFX942 {
			a.Scope = gfx942Scope(in.Policy)
		}
		a.WritesBack = below(a.Scope) & l2s
	case "global_inv":
		a = Access{Invalidates: below(scope), Scope: scope, Counter: LoadCounter}
	case "global_wb":
		a = Access{WritesBack: below(scope) & l2s, Scope: scope, Counter: StoreCounter}
	case "global_wbinv":
		a = Access{Invalidates: below(scope), WritesBack: below(scope) & l2s, Scope: scope, Counter: StoreCounter}
	}
	// An XCD's L2 is probed, so it holds no stale line to invalidate.
	a.Invalidates &= present(t) &^ DieL2
	a.WritesBack &= present(t)
	return a
}
