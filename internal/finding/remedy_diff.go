package finding

// The actions that undo a difference between two builds.
var (
	RestoreScope     = define("restore-scope", saying("restore the scope; __hip_atomic_* and __scoped_atomic_* number their scopes differently"))
	RestoreBypass    = define("restore-bypass", saying("restore the mark that made it bypass the cache, or make it an atomic with a scope"))
	RestoreAcquire   = define("restore-acquire", saying("restore the acquire order or the fence, at its old scope"))
	RestoreRelease   = define("restore-release", saying("restore the release order or the fence, at its old scope"))
	RestoreBarrier   = define("restore-barrier", saying("restore the barrier"))
	RestoreAtomic    = define("restore-atomic", saying("make the update an atomic again"))
	RestorePoll      = define("restore-poll", saying("poll with an atomic load, which the compiler must repeat"))
	RestoreWidth     = define("restore-width", saying("access the whole value at once, through one aligned vector type or one atomic"))
	ReviewLostAccess = define("review-lost-access", saying("check that nothing waits for it or relies on it"))
	ReviewRetryLoop  = define("review-retry-loop", saying("wavecheck audit --notes says what makes the atomic native on this target"))
	ReviewCost       = define("review-cost", saying("none is needed, unless the cost matters"))
	ReviewChange     = define("review-change", saying("none is needed if the change was meant"))
)
