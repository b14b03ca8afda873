package finding

import "fmt"

// The actions that order two accesses.
var (
	// AddBarrier goes before At, and after Other.
	AddBarrier = define("add-barrier", func(r Remedy) string {
		return fmt.Sprintf("put __syncthreads() between %s and %s", r.Other, r.At)
	})
	MakeAtomic = define("make-atomic", func(r Remedy) string {
		return fmt.Sprintf("make %s an atomic at %s scope", r.At, r.Scope)
	})
	MakeRelease = define("make-release", func(r Remedy) string {
		return fmt.Sprintf("make %s a release at %s scope", r.At, r.Scope)
	})
	MakeAcquire = define("make-acquire", func(r Remedy) string {
		return fmt.Sprintf("make %s an acquire at %s scope", r.At, r.Scope)
	})
	WidenScope = define("widen-scope", func(r Remedy) string {
		return fmt.Sprintf("give %s %s scope; it is compiled with a narrower one, so check its scope constant", r.At, r.Scope)
	})
)
