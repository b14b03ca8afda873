package abi

import (
	"math"
	"reflect"
	"strconv"
	"strings"
)

// Properties is hipDeviceProp_t since HIP 6. A tag lists the values of hipDeviceAttribute_t that ask for
// the field; the elements of an array take consecutive ones.
type Properties struct {
	Name                              [256]byte
	UUID                              [16]byte
	_                                 [3]int32
	TotalGlobalMem                    int64    `attribute:"84"`
	SharedMemPerBlock                 int64    `attribute:"74"`
	RegsPerBlock                      int32    `attribute:"71"`
	WarpSize                          int32    `attribute:"87"`
	MemPitch                          int64    `attribute:"58"`
	MaxThreadsPerBlock                int32    `attribute:"55 56"`
	MaxThreadsDim                     [3]int32 `attribute:"26"`
	MaxGridSize                       [3]int32 `attribute:"29"`
	ClockRate                         int32    `attribute:"5"`
	TotalConstMem                     int64    `attribute:"83"`
	Major                             int32    `attribute:"23"`
	Minor                             int32    `attribute:"61"`
	TextureAlignment                  int64    `attribute:"81"`
	TexturePitchAlignment             int64    `attribute:"82"`
	DeviceOverlap                     int32    `attribute:"12"`
	MultiProcessorCount               int32    `attribute:"63 10015"`
	_                                 [2]int32
	CanMapHostMemory                  int32 `attribute:"3"`
	_                                 int32
	MaxTexture1D                      int32 `attribute:"39"`
	_                                 [2]int32
	MaxTexture2D                      [2]int32 `attribute:"43"`
	_                                 [7]int32
	MaxTexture3D                      [3]int32 `attribute:"49"`
	_                                 [24]int32
	_                                 int64
	ConcurrentKernels                 int32 `attribute:"8"`
	_                                 int32
	PCIBusID                          int32 `attribute:"67"`
	_                                 [3]int32
	AsyncEngineCount                  int32 `attribute:"2"`
	UnifiedAddressing                 int32 `attribute:"85"`
	MemoryClockRate                   int32 `attribute:"60"`
	MemoryBusWidth                    int32 `attribute:"59"`
	L2CacheSize                       int32 `attribute:"19"`
	_                                 int32
	MaxThreadsPerMultiProcessor       int32 `attribute:"57"`
	StreamPrioritiesSupported         int32 `attribute:"78"`
	GlobalL1CacheSupported            int32 `attribute:"14"`
	LocalL1CacheSupported             int32 `attribute:"20"`
	SharedMemPerMultiprocessor        int64 `attribute:"76"`
	RegsPerMultiprocessor             int32 `attribute:"72"`
	ManagedMemory                     int32 `attribute:"24"`
	_                                 [2]int32
	HostNativeAtomicSupported         int32 `attribute:"15"`
	_                                 int32
	PageableMemoryAccess              int32 `attribute:"65"`
	ConcurrentManagedAccess           int32 `attribute:"9"`
	_                                 int32
	CanUseHostPointerForRegisteredMem int32 `attribute:"4"`
	CooperativeLaunch                 int32 `attribute:"10"`
	CooperativeMultiDeviceLaunch      int32 `attribute:"11"`
	SharedMemPerBlockOptin            int64 `attribute:"75"`
	_                                 [2]int32
	MaxBlocksPerMultiProcessor        int32 `attribute:"25"`
	_                                 int64
	HostRegisterSupported             int32 `attribute:"90"`
	_                                 [3]int32
	MemoryPoolsSupported              int32 `attribute:"88"`
	_                                 [8 + 63 + 32]int32
	GCNArchName                       [256]byte
	MaxSharedMemoryPerMultiProcessor  int64 `attribute:"10002"`
	ClockInstructionRate              int32 `attribute:"10000 10017"`
	Arch                              uint32
	_                                 [2]int64
	_                                 [6]int32
}

// The attributes that are no field of Properties, yet not zero, and the ends of the two ranges of attributes.
const (
	attributeVirtualMemory   = 89
	attributeLastCommon      = 92
	attributeFirstAMD        = 10000
	attributeStreamWaitValue = 10013
	attributeImages          = 10014
	attributeFineGrain       = 10016
	attributeDies            = 10018
	attributeMaxVGPRs        = 10019
	attributeLastAMD         = 10020
)

// Attributes returns the answer of hipDeviceGetAttribute for each valid attribute.
func (p *Properties) Attributes() map[int32]int32 {
	values := map[int32]int32{
		attributeVirtualMemory: 1, attributeStreamWaitValue: 1, attributeFineGrain: 1, attributeDies: 1, attributeMaxVGPRs: 256,
		attributeImages: min(p.MaxTexture1D, 1),
	}
	for attribute := range int32(attributeLastAMD + 1) {
		if attribute <= attributeLastCommon || attribute >= attributeFirstAMD {
			values[attribute] += 0
		}
	}
	for field, value := range reflect.ValueOf(*p).Fields() {
		for tag := range strings.FieldsSeq(field.Tag.Get("attribute")) {
			number, _ := strconv.Atoi(tag)
			if value.Kind() != reflect.Array {
				values[int32(number)] = int32(min(value.Int(), math.MaxInt32))
				continue
			}
			for i := range value.Len() {
				values[int32(number+i)] = int32(value.Index(i).Int())
			}
		}
	}
	return values
}

// OldProperties is hipDeviceProp_t before HIP 6.
type OldProperties struct {
	Name                                                               [256]byte
	TotalGlobalMem, SharedMemPerBlock                                  int64
	RegsPerBlock, WarpSize, MaxThreadsPerBlock                         int32
	MaxThreadsDim, MaxGridSize                                         [3]int32
	ClockRate, MemoryClockRate, MemoryBusWidth                         int32
	TotalConstMem                                                      int64
	Major, Minor, MultiProcessorCount, L2CacheSize                     int32
	MaxThreadsPerMultiProcessor, _                                     int32
	ClockInstructionRate                                               int32
	Arch                                                               uint32
	ConcurrentKernels, _, PCIBusID, _                                  int32
	MaxSharedMemoryPerMultiProcessor                                   int64
	_, CanMapHostMemory, GCNArch                                       int32
	GCNArchName                                                        [256]byte
	_, CooperativeLaunch, CooperativeMultiDeviceLaunch                 int32
	_, MaxTexture1D                                                    int32
	MaxTexture2D                                                       [2]int32
	MaxTexture3D                                                       [3]int32
	_                                                                  [2]int64
	MemPitch, TextureAlignment, TexturePitchAlignment                  int64
	_                                                                  [9]int32
	ManagedMemory, _, ConcurrentManagedAccess, PageableMemoryAccess, _ int32
}

// Old returns the same properties in the old layout.
func (p *Properties) Old() OldProperties {
	old := OldProperties{GCNArch: 100*p.Major + 10*p.Minor}
	for field, value := range reflect.ValueOf(&old).Elem().Fields() {
		if same := reflect.ValueOf(p).Elem().FieldByName(field.Name); field.IsExported() && same.IsValid() {
			value.Set(same)
		}
	}
	return old
}
