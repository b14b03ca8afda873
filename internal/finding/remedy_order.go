package finding

import "fmt"

// The actions that order two accesses, or make one reach the other. `wavecheck fix` can make each of them.
var (
	// AddBarrier goes before At, and after Other.
	AddBarrier = define("add-barrier", func(r Remedy) string {
		return fmt.Sprintf("put %s between %s and %s", r.At.barrier(), r.Other, r.At)
	})
	// AddWaveBarrier keeps the compiler from moving At past what other lanes of its wave do.
	AddWaveBarrier = define("add-wave-barrier", func(r Remedy) string {
		return fmt.Sprintf("if lanes exchange values through %s, put __syncwarp() or __builtin_amdgcn_wave_barrier() before and after %s", r.Subject, r.At)
	})
	// FenceBarrier is for a barrier At that orders execution only.
	FenceBarrier = define("fence-barrier", func(r Remedy) string {
		return fmt.Sprintf("use __syncthreads() at %s, which also orders memory", r.At.where())
	})
	// ReleaseBeforeBarrier makes Other complete before the barrier At.
	ReleaseBeforeBarrier = define("release-before-barrier", func(r Remedy) string {
		return fmt.Sprintf("put a release fence at %s scope before %s, in every wave that makes %s", r.Scope, r.At, r.Other)
	})
	MakeAtomic = define("make-atomic", func(r Remedy) string {
		if r.At.What == "load" || r.At.What == "store" {
			return fmt.Sprintf("make %s an atomic %s at %s scope", r.At, r.At.What, r.Scope)
		}
		return fmt.Sprintf("make %s an atomic at %s scope", r.At, r.Scope)
	})
	// UpdateAtomically joins the load Other and the store At.
	UpdateAtomically = define("update-atomically", func(r Remedy) string {
		return fmt.Sprintf("update %s at %s with one atomic operation at %s scope, or under a lock", r.Subject, r.At.where(), r.Scope)
	})
	MakeVolatile = define("make-volatile", func(r Remedy) string {
		return fmt.Sprintf("make %s volatile, which passes the caches and keeps its width", r.At)
	})
	// MakeRelease orders Other, if it is known, before At.
	MakeRelease = define("make-release", func(r Remedy) string {
		return fmt.Sprintf("make %s a release at %s scope", r.At.with(r.Subject), r.Scope) + r.inTriton("release")
	})
	// MakeAcquire orders Other, if it is known, after At.
	MakeAcquire = define("make-acquire", func(r Remedy) string {
		return fmt.Sprintf("make %s an acquire at %s scope", r.At, r.Scope) + r.inTriton("acquire")
	})
	MakeAcquireRelease = define("make-acquire-release", func(r Remedy) string {
		return fmt.Sprintf("make %s both a release and an acquire at %s scope", r.At.with(r.Subject), r.Scope) + r.inTriton("acq_rel")
	})
	// AddFence keeps the store Other before the load At, which no release and acquire do.
	AddFence = define("add-fence", func(r Remedy) string {
		return fmt.Sprintf("put a sequentially consistent fence at %s scope between %s and %s", r.Scope, r.Other, r.At)
	})
	// WidenScope is for an access or a fence.
	WidenScope = define("widen-scope", func(r Remedy) string {
		if r.At.isTriton() {
			return fmt.Sprintf("give %s scope=%q", r.At, tritonScopes[r.Scope])
		}
		return fmt.Sprintf("give %s %s scope; it is compiled with a narrower one, so check its scope constant", r.At, r.Scope)
	})
	// AddWait puts the instruction Subject after Other and before At.
	AddWait = define("add-wait", func(r Remedy) string {
		return fmt.Sprintf("put `%s` in inline assembly between %s and %s", r.Subject, r.Other, r.At)
	})
)

// with tells an access from another on its line, by the variable that it touches.
func (p Place) with(variable string) string {
	if variable == "" {
		return p.String()
	}
	return p.String() + " to " + variable
}
