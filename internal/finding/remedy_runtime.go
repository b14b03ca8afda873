package finding

import "fmt"

// The actions that change a program's HIP calls.
var (
	// SimulateLargerGPU counts the workgroups that fit.
	SimulateLargerGPU = define("simulate-larger-gpu", func(r Remedy) string {
		return fmt.Sprintf("note that only %d workgroups of this kernel fit at a time; --compute-units simulates a larger GPU", r.Count)
	})
	FreeAfterUse  = define("free-after-use", saying("free it after the last kernel that uses it"))
	ShareWithGPU  = define("share-with-gpu", saying("allocate it with hipHostMalloc or hipMallocManaged, or pass it to hipHostRegister"))
	OpenHandle    = define("open-handle", saying("send the handle of hipIpcGetMemHandle, not the address, and keep it open with hipIpcOpenMemHandle until the kernel ends"))
	WriteAwaited  = define("write-awaited", saying("write the value from the host or from a stream that does not wait for this one"))
	LaunchPlainly = define("launch-plainly", saying("launch one of the two without the cooperative call, or join them in one kernel"))
	OrderInGraph  = define("order-in-graph", saying("give their nodes an edge, which a capture gets from hipEventRecord and hipStreamWaitEvent; "+
		"if they are of two graphs, order those launches"))
	// GrantAccess names the call that gives the access, and counts the GPU that lacks it.
	GrantAccess = define("grant-access", func(r Remedy) string {
		return fmt.Sprintf("give GPU %d access with %s before the launch", r.Count, r.Subject)
	})
	// MendLaunch names what the launch must keep to.
	MendLaunch = define("mend-launch", func(r Remedy) string {
		return fmt.Sprintf("launch it %s, and check the result of each launch: hipGetLastError gives that of <<<>>>", r.Subject)
	})
)
