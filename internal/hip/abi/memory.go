package abi

// Location is hipMemLocation.
type Location struct{ Type, ID int32 }

// The types of location.
const (
	OnDevice = 1 + iota
	OnHost
	OnHostNode
	OnNearestHostNode
)

// The numbers that stand for a device where there is none.
const (
	HostDevice = -1
	NoDevice   = -2
)

// Access is hipMemAccessDesc.
type Access struct {
	Location
	Flags uint32
}

// The flags of an Access.
const (
	AccessNone      = 0
	AccessRead      = 1
	AccessReadWrite = 3
)

// Placement is how hipMemPoolProps and hipMemAllocationProp both start.
type Placement struct {
	Type, HandleTypes int32
	Location          Location
}

// The types of a Placement.
const (
	AllocationPinned   = 1
	AllocationUncached = 0x4000_0000
)

// HandleIsDescriptor is the one of the HandleTypes that Linux has.
const HandleIsDescriptor = 1

// PoolProperties is hipMemPoolProps.
type PoolProperties struct {
	Placement
	_       uint64
	MaxSize uint64
	_       [56]byte
}

// PhysicalProperties is hipMemAllocationProp.
type PhysicalProperties struct {
	Placement
	_     uint64
	Flags uint32
}

// The attributes of a pool. Those before PoolThreshold are ints.
const (
	PoolThreshold = 4 + iota
	PoolReserved
	PoolReservedHigh
	PoolUsed
	PoolUsedHigh
)

// The values of hipMemoryAdvise.
const (
	SetReadMostly = 1 + iota
	UnsetReadMostly
	SetPreferredLocation
	UnsetPreferredLocation
	SetAccessedBy
	UnsetAccessedBy
	SetCoarseGrain   = 100
	UnsetCoarseGrain = 101
)

// The values of hipMemRangeAttribute.
const (
	RangeReadMostly = 1 + iota
	RangePreferredLocation
	RangeAccessedBy
	RangeLastPrefetch
	RangeCoherency = 100
)

// Extent is hipExtent, and hipPos: bytes, rows and planes.
type Extent struct{ Width, Height, Depth uint64 }

// PitchedPointer is hipPitchedPtr.
type PitchedPointer struct{ Pointer, Pitch, Width, Height uint64 }

// Side is the source or the destination of a Copy3D.
type Side struct {
	Array    uint64
	Position Extent
	PitchedPointer
}

// Copy3D is hipMemcpy3DParms.
type Copy3D struct {
	From, To  Side
	Extent    Extent
	Direction int32
}

// PeerCopy3D is hipMemcpy3DPeerParms.
type PeerCopy3D struct {
	From, To struct {
		Side
		Device int32
	}
	Extent Extent
}

// DriverMemory says where a side of a driver-style copy lies.
type DriverMemory struct {
	Type                       MemoryType
	Host, Device, Array, Pitch uint64
}

// DriverSide2D is the source or the destination of a DriverCopy2D.
type DriverSide2D struct {
	X, Y uint64
	DriverMemory
}

// DriverCopy2D is hip_Memcpy2D.
type DriverCopy2D struct {
	From, To      DriverSide2D
	Width, Height uint64
}

// DriverSide3D is the source or the destination of a DriverCopy3D.
type DriverSide3D struct {
	Position Extent
	_        uint64
	DriverMemory
	Height uint64
}

// DriverCopy3D is HIP_MEMCPY3D.
type DriverCopy3D struct {
	From, To DriverSide3D
	Extent   Extent
}

// BatchSide is hipMemcpy3DOperand.
type BatchSide struct {
	Type    int32
	Operand uint64
	// Place is a position in an array. For a pointer it has the lengths of a row and a plane, or zero for those of the copy.
	Place Extent
}

// The types of a BatchSide.
const (
	BatchSideIsPointer = 1
	BatchSideIsArray   = 2
)

// BatchCopy3D is hipMemcpy3DBatchOp.
type BatchCopy3D struct {
	From, To BatchSide
	Extent   Extent
	_        [2]int32
}

// The directions of a copy.
const (
	CopyHostToHost = iota
	CopyToDevice
	CopyToHost
	CopyDeviceToDevice
	CopyDefault
	CopyNoCU = 1024
)
