package abi

// NodeType is hipGraphNodeType.
type NodeType int32

// The types of node.
const (
	KernelNode NodeType = iota
	CopyNode
	FillNode
	HostNode
	ChildNode
	EmptyNode
	WaitNode
	RecordNode
	SignalSemaphoreNode
	WaitSemaphoreNode
	AllocateNode
	FreeNode
	BatchNode NodeType = 14
)

// Where hipGraphNodeParams has the parameters of its type, and where those of a copy have their Copy3D.
const (
	NodeParametersOffset = 16
	CopyParametersOffset = 16
)

// KernelParameters is hipKernelNodeParams.
type KernelParameters struct {
	Block           Dim3
	Extra, Function uint64
	Grid            Dim3
	Arguments       uint64
	SharedBytes     uint32
}

// FillParameters is hipMemsetParams.
type FillParameters struct {
	To            uint64
	ElementBytes  uint32
	Height, Pitch uint64
	Value         uint32
	Width         uint64 // in elements
}

// HostParameters is hipHostNodeParams.
type HostParameters struct{ Function, Data uint64 }

// AllocateParameters is hipMemAllocNodeParams.
type AllocateParameters struct {
	Pool                  PoolProperties
	Accesses, AccessCount uint64
	Size, Address         uint64
}

// BatchParameters is hipBatchMemOpNodeParams.
type BatchParameters struct {
	Context    uint64
	Count      uint32
	Operations uint64
	Flags      uint32
}

// InstantiateParameters is hipGraphInstantiateParams.
type InstantiateParameters struct {
	FailingNode, Flags uint64
	Result             int32
	Stream             uint64
}

// Flags of hipGraphInstantiateWithFlags.
const (
	InstantiateAutoFree = 1 << iota
	InstantiateUpload
	InstantiateDeviceLaunch
	InstantiateNodePriority
)

// UpdateResult is hipGraphExecUpdateResult.
type UpdateResult int32

// The results of hipGraphExecUpdate.
const (
	Updated                   UpdateResult = 0
	TopologyChanged           UpdateResult = 2
	NodeTypeChanged           UpdateResult = 3
	ParametersChanged         UpdateResult = 5
	UnsupportedFunctionChange UpdateResult = 7
)

// The modes of a capture.
const (
	CaptureGlobal = iota
	CaptureThreadLocal
	CaptureRelaxed
)

// The values of hipStreamCaptureStatus.
const (
	NotCapturing = iota
	Capturing
	CaptureSpoilt
)

// OldFillParameters is HIP_MEMSET_NODE_PARAMS, which HIP 7 gave up for hipMemsetParams.
type OldFillParameters struct {
	To, Pitch           uint64
	Value, ElementBytes uint32
	Width, Height       uint64
}
