package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

var staleScalarLoad = &Rule{
	Name:  "stale-scalar-load",
	Title: "Data is read through the scalar cache after an acquire",
	Reason: `An acquire empties the vector caches and leaves the scalar cache alone. The compiler uses a scalar
load for a uniform address if it sees no store to it on the way, even past a fence, and so may return
data from before the acquire.

It is a warning if the load reads a __device__ variable, memory that the function also writes, or
what the wave has just waited for. Otherwise it is a note: most such loads read inputs that never change.`,
	Fix:    "read the data with a relaxed atomic load, which is always a vector load.",
	Target: "gfx942",
	Example: `__device__ int data, flag;
__global__ void receive(int *out) {
  while (atomicCAS(&flag, 1, 2) != 1) {}
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  *out = data;
}`,
	Corrected: `__device__ int data, flag;
__global__ void receive(int *out) {
  while (atomicCAS(&flag, 1, 2) != 1) {}
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  *out = __scoped_atomic_load_n(&data, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}`,
	check: checkStaleScalarLoad,
}

func checkStaleScalarLoad(p *pass) {
	if !slices.ContainsFunc(p.Memory, p.invalidatesForAgent) {
		return
	}
	loads := p.filter(func(i int) bool { return p.Insts[i].Op.Unit == isa.ScalarMemory && p.Reads(i) && !p.readsConstant(i) })
	if len(loads) == 0 {
		return
	}
	signals := p.filter(func(i int) bool {
		return p.Reads(i) && p.Access(i).Scope >= access.Agent && !p.inDeviceLibrary(i)
	})
	acquired := p.scalarLoadsAfter(p.acquiresAfter(signals))
	waits := p.acquiresAfter(slices.DeleteFunc(signals, func(i int) bool { return !p.isAttempt(i) }))
	slices.Sort(acquired)
	slices.Sort(waits)
	for _, load := range loads {
		if _, found := slices.BinarySearch(acquired, load); !found {
			continue
		}
		d := diagnosis{
			severity: finding.Warning,
			message:  "data is read through the scalar cache after an acquire",
			cause:    "the acquire does not invalidate the scalar cache, so this load can return an old copy",
			remedy:   finding.Remedy{Action: finding.LoadAsVector},
		}
		isWritten := func(i int) bool { return p.Writes(i) && p.Related(i, load) }
		if p.Variable(load) == nil && !p.isAwaited(load, waits) && !slices.ContainsFunc(p.near(load), isWritten) {
			d = d.doubted(finding.Note, "nothing shows that the data changes during the launch")
		}
		p.report(load, d)
	}
}

// isAwaited reports whether a function reads through the pointer of a load only after one of the acquires, and once.
func (p *pass) isAwaited(load int, acquires []int) bool {
	const nearest = 4
	return p.LoopOf(load) == nil && slices.ContainsFunc(around(acquires, load, nearest), func(acquire int) bool {
		return p.Dominates(acquire, load) && !slices.ContainsFunc(p.near(load), func(i int) bool {
			return p.Reads(i) && !p.Dominates(acquire, i) && p.Related(i, load)
		})
	})
}

func (p *pass) invalidatesForAgent(i int) bool {
	if p.Insts[i].Op.Class != isa.Cache {
		return false
	}
	a := p.Access(i)
	return a.Invalidates&^access.ScalarCache != 0 && a.Scope >= access.Agent
}

// acquiresAfter returns the invalidates that follow some reads with no write between, which would make them part of a release.
func (p *pass) acquiresAfter(reads []int) (acquires []int) {
	p.Walk(func(i int) bool {
		if p.invalidatesForAgent(i) {
			acquires = append(acquires, i)
			return false
		}
		return !p.Writes(i) || p.InLDS(i)
	}, reads...)
	return acquires
}

// scalarLoadsAfter returns the cached scalar loads that can follow some instructions before their cache is emptied.
func (p *pass) scalarLoadsAfter(from []int) (loads []int) {
	p.Walk(func(i int) bool {
		if op := p.Insts[i].Op; op.Unit != isa.ScalarMemory {
			return true
		}
		a := p.Access(i)
		if a.Hits&access.ScalarCache != 0 && p.Reads(i) {
			loads = append(loads, i)
		}
		return a.Invalidates&access.ScalarCache == 0
	}, from...)
	return loads
}
