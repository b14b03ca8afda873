package finding

import "fmt"

// The actions that change where data lies, or how it is sent.
var (
	UseCoarseMemory = define("use-coarse-memory", func(r Remedy) string {
		return fmt.Sprintf("put %s in coarse-grained memory, or build with -fatomic-fine-grained-memory", r.Subject)
	})
	UseFineMemory = define("use-fine-memory", func(r Remedy) string {
		return fmt.Sprintf("put %s in fine-grained memory: no access to coarse-grained memory passes this GPU's L2", r.Subject)
	})
	AwaitSignal = define("await-signal", func(r Remedy) string {
		return fmt.Sprintf("wait for a signal that follows %s, not for part of its data", r.At)
	})
	// FlagEachPiece counts the bytes that arrive whole.
	FlagEachPiece = define("flag-each-piece", func(r Remedy) string {
		return fmt.Sprintf("give each piece of %d bytes a flag of its own, or publish the data with a release and an acquire", r.Count)
	})
	LoadTogether = define("load-together", func(r Remedy) string {
		return fmt.Sprintf("read the data and its flag with one load at %s: a vector or a 64-bit atomic, which the compiler cannot split", r.At.where())
	})
	CopyInStream = define("copy-in-stream", func(r Remedy) string {
		return fmt.Sprintf("put %s on the stream of the launch that writes %s, after it", r.At, r.Subject)
	})
)

// The actions that change who waits for what.
var (
	ReadAfterFlag = define("read-after-flag", func(r Remedy) string {
		return fmt.Sprintf("read %s after %s, and make that an acquire at %s scope", r.Subject, r.Other, r.Scope)
	})
	AwaitFlag = define("await-flag", func(r Remedy) string {
		return fmt.Sprintf("if it needs that value, make it wait before %s for a flag that the writer releases at %s scope", r.At.where(), r.Scope)
	})
	ReleaseEarlierWrite = define("release-earlier-write", func(r Remedy) string {
		return fmt.Sprintf("release the earlier write to %s at %s scope before this one can happen", r.Subject, r.Scope)
	})
	AwaitLaterValue = define("await-later-value", saying("wait for a value that only follows this write, such as a count of rounds"))
	// KeepAwaitedValue is for a write At that erases what Other wrote.
	KeepAwaitedValue = define("keep-awaited-value", func(r Remedy) string {
		return fmt.Sprintf("let %s happen only before %s, or after every waiter has seen that value", r.At, r.Other)
	})
	WaitInSameAsm = define("wait-in-same-asm", func(r Remedy) string {
		return fmt.Sprintf("wait with `%s` before the use; in inline assembly, put the load and its wait in one asm statement", r.Subject)
	})
	OneLaneAtATime = define("one-lane-at-a-time", func(r Remedy) string {
		return fmt.Sprintf("let one active lane at a time run the loop at %s and its critical section, as wavesync's mutex does", r.At.where())
	})
	AvoidWaitingForLane = define("avoid-waiting-for-lane", saying("do not let a lane wait for another lane of its wave; otherwise, check who should write the value"))
	ReachSameBarriers   = define("reach-same-barriers", saying("make every wave reach the same barriers"))
	PollAtomically      = define("poll-atomically", saying("if the loop is meant to poll, read the flag with an atomic load, and check that something writes it"))
	TakeTickets         = define("take-tickets", saying("number the work with an atomic ticket, not by blockIdx, or launch only as many workgroups as can be resident"))
	LaunchResident      = define("launch-resident", saying("if it waits for a later workgroup, launch only as many as can be resident"))
	LetOneSideWin       = define("let-one-side-win", saying("real timing usually breaks such a cycle; to rule it out, let one side win, as a ticket lock does"))
	OrderOrAllow        = define("order-or-allow", func(r Remedy) string {
		return fmt.Sprintf("order them, or leave %s out of outputs= if it may vary", r.Subject)
	})
)

// The actions for a failure that no missing order explains.
var (
	CheckIndex     = define("check-index", saying("check the index against the size of the allocation"))
	GiveDynamicLDS = define("give-dynamic-lds",
		saying("give the launch the size of its extern __shared__ array: as lds=BYTES or --lds for check, or third between <<< and >>>"))
	// CheckComputation and CheckLogic count the lanes of a wave.
	CheckComputation = define("check-computation", func(r Remedy) string {
		return fmt.Sprintf("check the computation and the launch; waves here have %d lanes", r.Count)
	})
	CheckLogic = define("check-logic", func(r Remedy) string {
		return fmt.Sprintf("check the logic for this order of events; waves here have %d lanes", r.Count)
	})
	CheckLoopCondition = define("check-loop-condition", func(r Remedy) string {
		return fmt.Sprintf("check the condition of %s; waves here have %d lanes", r.At, r.Count)
	})
	CheckResultIsWritten = define("check-result-is-written", func(r Remedy) string {
		return fmt.Sprintf("check the index and the condition of the store that should write %s; waves here have %d lanes", r.Subject, r.Count)
	})
	CheckAwaitedValue = define("check-awaited-value", saying("check that the value it waits for is written, and is not overwritten before every waiter has seen it"))
)

func saying(words string) func(Remedy) string { return func(Remedy) string { return words } }
