package finding

import "fmt"

// The actions that the audit's rules advise.
var (
	TakeLockByTurns = define("take-lock-by-turns", saying("let one lane at a time run the loop, or take the lock once for the whole wave"))
	PollAtScope     = define("poll-at-scope", func(r Remedy) string {
		return fmt.Sprintf("poll with an atomic load at %s scope, or at system scope if the host or another GPU writes", r.Scope)
	})
	LoadWithFlag = define("load-with-flag", saying("load the flag and its data with one atomic load, or load the data after the loop"))
	LoadAsVector = define("load-as-vector", saying("read it with a relaxed atomic load, which is always a vector load"))

	// AwaitLoad and the next three put the wait in Subject before At, to cover Other.
	AwaitLoad = define("await-load", func(r Remedy) string {
		return fmt.Sprintf("wait for the load first, as with %s; in inline assembly, put the load and its wait in one statement", r.Subject)
	})
	AwaitWriteBack = define("await-write-back", func(r Remedy) string {
		return "the compiler has probably dropped the wait: use one with LLVM pull request 178316, or put " +
			fmt.Sprintf(`asm volatile("%s" ::: "memory") between a release fence and a relaxed write`, r.Subject)
	})
	AwaitLoadToLDS = define("await-load-to-lds", func(r Remedy) string {
		return fmt.Sprintf("wait for the load into LDS with %s before the barrier", r.Subject)
	})
	AwaitLDSWrite = define("await-lds-write", saying("use __syncthreads, or wait for the write before the barrier"))
)

// The actions that replace a compare-and-swap loop. A promise that is untrue loses updates, so each says that first.
var (
	CallAtomic = define("call-atomic", saying("call the atomic operation itself: clang 22 makes it one instruction here"))

	PromiseCoarseGrained = define("promise-coarse-grained",
		saying(keepLoopOnFineGrained+"say so with [[clang::atomic(no_fine_grained_memory)]] or -fno-atomic-fine-grained-memory"+ifByHand))
	PromiseCoarseGrainedAndNormal = define("promise-coarse-grained-and-normal", saying(keepLoopOnFineGrained+"if denormals may be flushed, "+
		"say so with [[clang::atomic(no_fine_grained_memory, ignore_denormal_mode)]] or -munsafe-fp-atomics"+ifByHand))
	// PromiseOwnMemory has a Scope if narrowing the atomic to it would do as well.
	PromiseOwnMemory = define("promise-own-memory", func(r Remedy) string {
		orNarrow := ""
		if r.Scope != "" {
			orNarrow = fmt.Sprintf(", or use %s scope", r.Scope)
		}
		return "keep the loop if the memory can be fine-grained memory of the host or of another GPU, where the native atomic can lose updates; " +
			"otherwise say so with [[clang::atomic(no_remote_memory)]] or [[clang::atomic(no_fine_grained_memory)]]" + orNarrow + ifByHand
	})
)

const (
	keepLoopOnFineGrained = "keep the loop if the memory can be fine-grained, as pinned host memory is: " +
		"there the native atomic silently loses updates; otherwise "
	ifByHand = ", and call the atomic operation if the loop is written by hand"
)
