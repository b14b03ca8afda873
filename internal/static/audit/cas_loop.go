package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

var casLoop = &Rule{
	Name:  "cas-loop",
	Title: "A compare-and-swap loop does the work of an atomic that this target has",
	Reason: `Of the lanes that retry a compare-and-swap on one word, one succeeds in each round, so the work grows
with the square of their number. The compiler emits such a loop where the native instruction might
be wrong: on fine-grained or remote memory, or for denormal numbers. Older headers write it by hand.

It is a warning, since the result is right, and the code does not say how the memory was allocated.
A loop for which the GPU has no instruction is not reported.`,
	Fix: `keep the loop if the memory can be fine-grained, as pinned host memory is: there a native atomic can
silently lose updates. Otherwise promise the compiler what is true of the memory; the finding says how.`,
	Target: "gfx90a",
	Example: `__global__ void sum(float *total, const float *values) {
  atomicAdd(total + threadIdx.x % 4, values[threadIdx.x]);
}`,
	Corrected: `__global__ void sum(float *total, const float *values) {
  [[clang::atomic(no_fine_grained_memory, ignore_denormal_mode)]] {
    __scoped_atomic_fetch_add(total + threadIdx.x % 4, values[threadIdx.x], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  }
}`,
	check: checkCASLoop,
}

func checkCASLoop(p *pass) {
	for _, retry := range p.Retries() {
		emulation, ok := p.Emulates(retry)
		if !ok {
			continue
		}
		atomic := target.Atomic{Operation: emulation.Operation, InLDS: p.InLDS(retry.Inst), ResultUsed: true}
		atomic.Flat = p.Insts[retry.Inst].Op.Space == isa.Flat && !atomic.InLDS
		ways := p.Target.NativeUnder(atomic)
		if atomic.ResultUsed = false; ways == nil && p.Target.NativeUnder(atomic) != nil && !p.UsedAfter(retry.Loop, retry.Inst) {
			ways = p.Target.NativeUnder(atomic)
		}
		if ways != nil {
			p.report(retry.Inst, diagnosis{
				severity: finding.Warning,
				message:  "a compare-and-swap loop does the work of a native atomic (" + emulation.Name + ")",
				cause:    "each round lets one contender through, so the work grows with the square of their number",
				remedy:   adviseNative(ways, p.Access(retry.Inst).Scope),
			})
		}
	}
}

func adviseNative(ways []target.Promises, scope access.Scope) finding.Remedy {
	switch narrows := slices.Contains(ways, target.AgentScope); {
	case slices.Contains(ways, 0), narrows && scope <= access.Agent:
		return finding.Remedy{Action: finding.CallAtomic}
	case narrows:
		return finding.Remedy{Action: finding.PromiseOwnMemory, Scope: access.Agent.String()}
	case slices.Contains(ways, target.NoRemote):
		return finding.Remedy{Action: finding.PromiseOwnMemory}
	case slices.Contains(ways, target.NoFineGrained):
		return finding.Remedy{Action: finding.PromiseCoarseGrained}
	}
	return finding.Remedy{Action: finding.PromiseCoarseGrainedAndNormal}
}
