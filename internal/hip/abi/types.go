package abi

import "math/bits"

// Dim3 is dim3.
type Dim3 = [3]uint32

// The stream handles that need no creating, beside null.
const (
	StreamLegacy    = 1
	StreamPerThread = 2
)

// Flags of streams and events.
const (
	StreamNonBlocking  = 1
	EventDisableTiming = 2
	EventInterprocess  = 4
	EventFences        = 0xe000_0000 // of which an event may have one
	EventFlags         = 0xe000_0007 // all that exist
)

// Flags of hipExtMallocWithFlags.
const (
	MallocDefault = iota
	MallocFineGrained
	MallocSignalMemory
	MallocUncached
	MallocContiguous
)

// Flags of hipHostMalloc, hipHostRegister and hipMallocManaged.
const (
	HostCoherent      = 0x4000_0000
	HostNonCoherent   = 0x8000_0000
	HostCoarseGrained = 8
	AttachGlobal      = 1
	AttachHost        = 2
	AttachSingle      = 4
	HostRegisterFlags = 0xf // all that exist
	HostAllocFlags    = 7   // those of hipHostAlloc
)

// The conditions of hipStreamWaitValue.
const (
	WaitAtLeast = iota
	WaitEqual
	WaitAnd
	WaitNor
)

// The keys of a launch's extra list.
const (
	LaunchBuffer = 1 + iota
	LaunchBufferSize
	LaunchEnd
)

// Flags of a launch on several devices.
const (
	NoPreSync  = 1
	NoPostSync = 2
)

// Flags of hipSetDeviceFlags, and the settings that AMD GPUs ignore.
const (
	DeviceSchedules     = 7    // of which a device may have one
	DeviceFlags         = 0x1f // all that exist
	LastCachePreference = 3
	BanksOfFourBytes    = 1
	BanksOfEightBytes   = 2
)

// The limits of hipDeviceGetLimit.
const (
	LimitStack = iota
	LimitPrintf
	LimitHeap
)

// MemoryType is hipMemoryType since HIP 6.
type MemoryType int32

// The memory types.
const (
	Unregistered MemoryType = iota
	HostMemory
	DeviceMemory
	ManagedMemory
	ArrayMemory MemoryType = 10
)

// Old returns the number that the type had before HIP 6, which told of managed memory by a flag.
func (t MemoryType) Old() MemoryType {
	return map[MemoryType]MemoryType{DeviceMemory: 1, ArrayMemory: 2}[t]
}

// PointerAttributes is hipPointerAttribute_t.
type PointerAttributes struct {
	Type                       MemoryType
	Device                     int32
	DevicePointer, HostPointer uint64
	IsManaged                  int32
	AllocationFlags            uint32
}

// The attributes of hipPointerGetAttribute that are answered, and the last that exists.
const (
	PointerMemoryType  = 2
	PointerOnDevice    = 3
	PointerOnHost      = 4
	PointerSynchronous = 6
	PointerBufferID    = 7
	PointerIsManaged   = 8
	PointerDevice      = 9
	PointerRangeStart  = 11
	PointerRangeSize   = 12
	PointerMapped      = 13
	PointerAccessFlags = 16
	PointerLast        = 17
)

// FunctionAttributes is hipFuncAttributes.
type FunctionAttributes struct {
	BinaryVersion, CacheModeCA                             int32
	ConstSizeBytes, LocalSizeBytes                         int64
	MaxDynamicSharedSizeBytes, MaxThreadsPerBlock, NumRegs int32
	PreferredShmemCarveout, PTXVersion                     int32
	SharedSizeBytes                                        int64
}

// List returns the attributes in the order of hipFunction_attribute.
func (a FunctionAttributes) List() []int32 {
	return []int32{
		a.MaxThreadsPerBlock, int32(a.SharedSizeBytes), int32(a.ConstSizeBytes), int32(a.LocalSizeBytes), a.NumRegs,
		a.PTXVersion, a.BinaryVersion, a.CacheModeCA, a.MaxDynamicSharedSizeBytes, a.PreferredShmemCarveout,
	}
}

// The attributes of hipFuncSetAttribute.
const (
	FunctionMaxDynamicShared = 8
	FunctionCarveout         = 9
)

// LaunchParameters is hipLaunchParams.
type LaunchParameters struct {
	Function            uint64
	Grid, Block         Dim3
	Arguments           uint64
	SharedBytes, Stream uint64
}

// FatBinary is the wrapper that compiled code registers.
type FatBinary struct {
	Magic, Version uint32
	Bundle         uint64
	Unit, _        uint32 // with KpackMagic, which of the binary's bundles this was
}

// FatBinaryMagic marks a wrapper whose code is in the program.
const FatBinaryMagic = 0x48495046

// KpackMagic marks one whose code has been moved to kpack archives. Its Bundle leads to a link to them.
const KpackMagic = 0x4b504948

// Product multiplies sizes. It saturates, so that an absurd size fails its check instead of wrapping round.
func Product(factors ...uint64) uint64 {
	result := uint64(1)
	for _, factor := range factors {
		high, low := bits.Mul64(result, factor)
		if result = low; high != 0 || low > 1<<60 {
			result = 1 << 60
		}
	}
	return result
}
