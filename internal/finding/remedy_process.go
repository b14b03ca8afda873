package finding

// The actions for a program that fails by itself.
var (
	ReadOutput = define("read-output", saying("see the program's own output"))
	// LookForUnordered is for a failure in which no load was stale.
	LookForUnordered = define("look-for-unordered", saying("if only some seeds fail, look for streams, waves or workgroups that nothing orders"))
	// OrderStaleLoads is for a failure in which some were.
	OrderStaleLoads = define("order-stale-loads", saying("if a load must see its write, put a release after the write and an acquire before the load, "+
		"both at a scope that holds the two waves"))
)
