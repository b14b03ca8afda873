package finding

// The actions for what check finds about a launch as a whole.
var (
	UseMemoryThatPassesL2 = define("use-memory-that-passes-l2", func(Remedy) string {
		return "put what the GPUs and the host hand over in fine-grained or uncached memory: no acquire empties this GPU's L2"
	})
	ReachAssertion = define("reach-assertion", func(Remedy) string {
		return "give the launch the workgroups, threads and arguments that lead to it"
	})
	KeepAssertions = define("keep-assertions", func(Remedy) string { return "build without -DNDEBUG, or pass -UNDEBUG" })
)
