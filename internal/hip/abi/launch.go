package abi

// LaunchConfiguration is hipLaunchConfig_t.
type LaunchConfiguration struct {
	Grid, Block                     Dim3
	SharedBytes, Stream, Attributes uint64
	AttributeCount                  uint32
}

// DriverLaunchConfiguration is HIP_LAUNCH_CONFIG.
type DriverLaunchConfiguration struct {
	Grid, Block        Dim3
	SharedBytes        uint32
	Stream, Attributes uint64
	AttributeCount     uint32
}

// ModuleLaunchParameters is hipFunctionLaunchParams.
type ModuleLaunchParameters struct {
	Function          uint64
	Grid, Block       Dim3
	SharedBytes       uint32
	Stream, Arguments uint64
}

// LaunchAttribute is hipLaunchAttribute, for the values that are one int.
type LaunchAttribute struct {
	ID, _ int32
	Value int32
	_     [15]int32
}

// The attributes of launches, kernel nodes and streams.
const (
	AttributeAccessWindow = 1
	AttributeCooperative  = 2
	AttributeSyncPolicy   = 3
	AttributePriority     = 8
)

// AccessWindow is hipAccessPolicyWindow.
type AccessWindow struct {
	Base     uint64
	Hit      int32
	HitRatio float32
	Miss     int32
	Size     uint64
}

// AccessPersisting is the property of an AccessWindow that a miss cannot have.
const AccessPersisting = 2

// ValueOperation is hipStreamBatchMemOpParams.
type ValueOperation struct {
	Type           int32
	Address, Value uint64
	Condition      uint32
	_              [2]uint64
}

// The types of a ValueOperation.
const (
	WaitValue32  = 1
	WriteValue32 = 2
	WaitValue64  = 4
	WriteValue64 = 5
)
