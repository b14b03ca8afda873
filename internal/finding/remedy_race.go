package finding

import "fmt"

// The actions for races that no edit of one access removes, and for unwritten memory.
var (
	// OrderStreams makes the work of At wait for that of Other. Subject names their streams.
	OrderStreams = define("order-streams", func(r Remedy) string {
		return fmt.Sprintf("put both on one stream, or make one wait for the other with hipEventRecord and hipStreamWaitEvent (they are on %s)", r.Subject)
	})
	// HandOver orders Other before At, which are in different workgroups.
	HandOver = define("hand-over", func(r Remedy) string {
		return fmt.Sprintf("order %s and %s with a release and an acquire at %s scope, or put them in separate kernels; "+
			"if any order will do, make both atomic", r.Other, r.At, r.Scope)
	})
	StoreFromOneLane = define("store-from-one-lane", func(r Remedy) string {
		return fmt.Sprintf("let one lane make %s, or give each lane its own element, or combine the values with an atomic", r.At)
	})
	// Initialise is for the LDS or private variable Subject.
	Initialise = define("initialise", func(r Remedy) string {
		if r.Scope != "" {
			return fmt.Sprintf("write %s first, with a %s before %s", r.Subject, r.At.barrier(), r.At)
		}
		return fmt.Sprintf("give %s a value before %s", r.Subject, r.At)
	})
	ClearAllocation = define("clear-allocation", func(r Remedy) string {
		return fmt.Sprintf("fill %s with hipMemset, a copy or a kernel before %s reads it", r.Subject, r.At)
	})
	KeepInBounds = define("keep-in-bounds", func(r Remedy) string {
		return fmt.Sprintf("check the index of %s against the size of %s", r.At, r.Subject)
	})
	ConvergeAtBarrier = define("converge-at-barrier", func(r Remedy) string {
		return fmt.Sprintf("move %s out of the branch, so that every thread of the workgroup reaches it", r.At)
	})
)
