package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

var stalePoll = &Rule{
	Name:  "stale-poll",
	Title: "A loop waits on a load that can keep hitting a stale cache",
	Reason: `Nothing updates a compute unit's caches when another unit writes. A poll that may be served from
them sees the new value only once something evicts the line, which can be never. A nontemporal
load skips the cache on gfx9 and CDNA, but is only a hint from gfx10 on. The compiler may also
move a plain load out of the loop, or make it a scalar load.

It is an error if the loop never loads again, or can end only through the scalar cache. It is a
warning otherwise, since the memory may be uncached. It is a note if the writer seems to share
the cache, or if the loop may change the value itself.`,
	Fix:    "poll with an atomic load whose scope includes the writer.",
	Target: "gfx1201",
	Example: `__global__ void wait(int *flag) {
  while (!__builtin_nontemporal_load(flag + threadIdx.x)) asm volatile("" ::: "memory");
}`,
	Corrected: `__global__ void wait(int *flag) {
  while (!__scoped_atomic_load_n(flag + threadIdx.x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) {}
}`,
	check: checkStalePoll,
}

var pollAtomically = finding.Remedy{Action: finding.PollAtScope, Scope: access.Agent.String()}

func checkStalePoll(p *pass) {
	judged := map[int]bool{} // the innermost loop that waits on a read speaks for it
	for _, spin := range p.Spins() {
		for _, test := range spin.Tests {
			// Beside a fresh read, a cached one is the value waited for, loaded again.
			stale := !slices.ContainsFunc(test.Reads, func(i int) bool { return judged[i] || p.staleCaches(spin, i) == 0 })
			if stale && (!spin.Bounded || !p.isAssertion(spin, test) && !p.mayChange(spin, test.Reads[0])) {
				p.report(test.Reads[0], p.diagnosePoll(spin, test.Reads[0]))
			}
			for _, i := range test.Reads {
				judged[i] = true
			}
		}
	}
	for _, l := range p.Loops {
		if p.lostItsPoll(l) { // the load has lost its line, too
			p.report(p.Blocks[l.Latch].End-1, p.diagnoseHoisting(l))
		}
	}
}

func (p *pass) diagnoseHoisting(l *flow.Loop) diagnosis {
	d := diagnosis{
		severity: finding.Error,
		message:  "a loop waits on a value that is loaded only once",
		cause:    "the compiler moved the load out of the loop, so a wave that has to wait never ends",
		remedy:   pollAtomically,
	}
	for range p.Body(l) { // only a sleep can be there, and compilers seldom move a load past one
		return d.doubted(finding.Warning, "but a loop that sleeps may be meant to stop the wave")
	}
	return d
}

// staleCaches returns the caches that may answer read i, and that the loop does not empty on every turn.
func (p *pass) staleCaches(spin *flow.Spin, i int) access.Caches {
	caches := p.Access(i).Hits & access.WithinDevice
	if caches == 0 || p.InLDS(i) || p.readsConstant(i) {
		return 0
	}
	for j := range p.Body(spin.Loop) {
		if emptied := p.Access(j).Invalidates; emptied != 0 && p.runsEveryTurn(spin.Loop, j) {
			caches &^= emptied
		}
	}
	return caches
}

// runsEveryTurn reports whether no counter or clock decides that a turn of the loop runs instruction i.
func (p *pass) runsEveryTurn(l *flow.Loop, i int) bool {
	for v := range p.Leaves(l, p.Guards(p.BlockOf(i), l)) {
		if p.Variation(l, v) == flow.Advancing {
			return false
		}
	}
	return true
}

// isAssertion reports whether one outcome of a test always ends in an abort: the loop checks the value, and does not wait for it.
func (p *pass) isAssertion(spin *flow.Spin, test flow.Test) bool {
	return slices.ContainsFunc(p.Memory, func(i int) bool {
		callee := p.Callee(i)
		if !p.Aborts(i) && !callee.FailsAssertion() {
			return false
		}
		return p.Forces(spin.Loop, test.Value, i)
	})
}

func (p *pass) diagnosePoll(spin *flow.Spin, read int) diagnosis {
	a, caches := p.Access(read), p.staleCaches(spin, read)
	d := diagnosis{severity: finding.Warning, message: "a loop waits on a load that can keep hitting a stale cache", remedy: pollAtomically}
	switch {
	case caches&access.ScalarCache != 0:
		d.cause = "it is a scalar load, and no write or fence refreshes the scalar cache"
		if !spin.Bounded && len(spin.Tests) == 1 && len(p.WritesIn(spin.Loop)) == 0 {
			d.severity = finding.Error
		}
	case a.Nontemporal:
		d.cause = "on this GPU nontemporal is only a hint, so the load is right only on uncached memory"
	case a.Scope == access.Workgroup:
		d.cause = "the load has workgroup scope, so it can miss what another workgroup writes"
	default:
		d.cause = "the load does not bypass the cache, and the loop does not invalidate it on every turn"
	}
	switch {
	case p.mayChange(spin, read):
		return d.doubted(finding.Note, "the loop may change the value itself")
	case p.mayBeLocal(read):
		return d.doubted(finding.Note, "the pointer may lead to LDS or to the stack")
	case p.workgroupShares(caches) && p.writerIsNear(read):
		return d.doubted(finding.Note, "the writer seems to be in the same workgroup, which shares that cache")
	}
	return d
}

// mayChange reports whether a loop can write what it polls, in a way that the flow of values does not show.
func (p *pass) mayChange(spin *flow.Spin, read int) bool {
	for i := range p.Body(spin.Loop) {
		switch {
		case p.Insts[i].Op.Class == isa.Call:
			return true
		case !p.Writes(i):
		case spin.Bounded, p.Overlap(i, read):
			return true
		case p.Related(i, read) && p.Variation(spin.Loop, p.Operand(i, p.Insts[i].Data(), 0)) != flow.Invariant:
			return true
		}
	}
	return false
}

// workgroupShares reports whether all the waves of a workgroup write through the given caches.
func (p *pass) workgroupShares(caches access.Caches) bool {
	k := p.Kernel()
	spread := k != nil && (k.WGPMode() || k.TgSplit())
	return caches&access.ScalarCache == 0 && (caches&access.FirstLevel == 0 || !spread)
}

// mayBeLocal reports whether a load goes through a pointer that is likely not to lead to global memory.
func (p *pass) mayBeLocal(read int) bool {
	a := p.Access(read)
	return p.Insts[read].Op.Space == isa.Flat && !a.Nontemporal && p.Variable(read) == nil && (p.Source.Kernel == nil || a.Scope == access.Workgroup)
}

// writerIsNear reports whether another branch of the same workgroup writes the polled word.
func (p *pass) writerIsNear(read int) bool {
	return slices.ContainsFunc(p.near(read), func(i int) bool {
		setsFlag := p.Insts[i].Op.Class == isa.Store || p.Insts[i].Op.Atomic == isa.AtomicSwap && !p.isAttempt(i)
		return setsFlag && p.Overlap(i, read) && !p.Dominates(read, i) &&
			!p.Depends(p.isWorkgroupID, slices.Concat(p.Guards(p.BlockOf(i), nil), p.Guards(p.BlockOf(read), nil), []*flow.Value{p.Exec(i)})...)
	})
}

// lostItsPoll reports whether nothing in a loop can end it, and an earlier load decides whether a wave stays in it.
func (p *pass) lostItsPoll(l *flow.Loop) bool {
	conditions, endless := p.Endless(l)
	return endless && p.Depends(func(v *flow.Value) bool {
		return v.Op == flow.Read && p.Insts[v.Inst].Op.Class == isa.Load && !p.readsConstant(v.Inst) &&
			p.Access(v.Inst).Scope <= access.Workgroup
	}, conditions...)
}
