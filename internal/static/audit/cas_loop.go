package audit

import (
	"slices"
	"strings"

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

It is a warning, since the result is right. A loop for which the GPU has no instruction is not
reported.`,
	Fix: `promise the compiler what is true of the memory; the finding lists what would do on its GPU.
On gfx908, gfx90a, gfx10 and gfx11 a native atomic on fine-grained or host memory can silently do nothing.`,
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
				finding.Warning, "a compare-and-swap loop does the work of a native atomic (" + emulation.Name + ")",
				"each round lets one contender through, so the work grows with the square of their number",
				adviseNative(ways, p.Access(retry.Inst).Scope),
			})
		}
	}
}

var promiseAdvice = map[target.Promises]string{
	target.AgentScope:    "use agent scope",
	target.NoFineGrained: "if the memory is not fine-grained, say so with [[clang::atomic(no_fine_grained_memory)]] or -fno-atomic-fine-grained-memory",
	target.NoRemote:      "if it is this GPU's own memory, say so with [[clang::atomic(no_remote_memory)]] or -fno-atomic-remote-memory",
	target.NoFineGrained | target.IgnoreDenormals: "if the memory is not fine-grained and denormals may be flushed, say so with " +
		"[[clang::atomic(no_fine_grained_memory, ignore_denormal_mode)]] or -munsafe-fp-atomics",
}

func adviseNative(ways []target.Promises, scope access.Scope) string {
	if slices.Contains(ways, 0) || slices.Contains(ways, target.AgentScope) && scope <= access.Agent {
		return "call the atomic operation itself: clang 22 makes it one instruction here"
	}
	var advice []string
	for _, way := range ways {
		advice = append(advice, promiseAdvice[way])
	}
	return strings.Join(advice, "; or ") + "; if the loop is written by hand, also call the atomic operation instead"
}
