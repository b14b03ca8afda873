package api

import (
	"fmt"
	"strconv"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

const (
	maxBlockThreads = 1024
	threadsPerUnit  = 2048
	blocksPerUnit   = 32
	simdsPerUnit    = 4
)

// gpu is the model of every device of a process. A unit is what HIP calls a multiprocessor.
type gpu struct {
	*target.Target
	id    string // with features
	units int
}

// version splits a name such as gfx90a into 9 and 0.
func (g *gpu) version() (major, minor int32) {
	digits := g.Name[len("gfx") : len(g.Name)-1]
	number, _ := strconv.Atoi(digits)
	return int32(number / 10), int32(number % 10)
}

func (g *gpu) ldsBytes() int { return g.Target.MaxLDSBytes() }

// registersPerSIMD counts the 32-bit vector registers of all lanes.
func (g *gpu) registersPerSIMD() int {
	switch {
	case g.Family == target.GFX9:
		return 256 * 64
	case g.Family <= target.GFX10:
		return 512 * 64
	}
	return 768 * 64
}

// occupancy is how many workgroups of a kernel one unit holds.
func (g *gpu) occupancy(f *function, threads int, dynamicLDS uint64) int {
	const registerGranule = 8
	lanes := f.WaveSize()
	registers := int(heap.AlignUp(uint64(max(f.metadata.VGPRs, 1)), registerGranule)) * lanes
	waves := min(threadsPerUnit/lanes, g.registersPerSIMD()/registers*simdsPerUnit)
	byLDS := uint64(g.ldsBytes()) / max(uint64(f.LDSSize)+product(dynamicLDS), 1)
	return min(blocksPerUnit, waves/((threads+lanes-1)/lanes), int(byLDS))
}

func (g *gpu) properties(ordinal int32) *abi.Properties {
	const (
		kilohertz = 1_000_000
		// Everything in hipDeviceArch_t but funnel shifts, extended barriers, surfaces and dynamic parallelism.
		features = 0b0_1001_0111_1111_1111
	)
	lds, registers := int64(g.ldsBytes()), int32(g.registersPerSIMD()*simdsPerUnit)
	p := &abi.Properties{
		TotalGlobalMem: heap.DeviceBytes, TotalConstMem: 1<<31 - 1, MemPitch: 1<<31 - 1, L2CacheSize: 4 << 20,
		SharedMemPerBlock: lds, SharedMemPerBlockOptin: lds, SharedMemPerMultiprocessor: lds, MaxSharedMemoryPerMultiProcessor: lds,
		RegsPerBlock: registers, RegsPerMultiprocessor: registers, WarpSize: int32(g.WaveSize()),
		MaxThreadsPerBlock: maxBlockThreads, MaxThreadsDim: [3]int32{maxBlockThreads, maxBlockThreads, maxBlockThreads},
		MaxGridSize:         [3]int32{1<<31 - 1, 1 << 16, 1 << 16},
		MultiProcessorCount: int32(g.units), MaxThreadsPerMultiProcessor: threadsPerUnit, MaxBlocksPerMultiProcessor: blocksPerUnit,
		ClockRate: kilohertz, MemoryClockRate: kilohertz, ClockInstructionRate: kilohertz / 10, MemoryBusWidth: 4096,
		TextureAlignment: pitchAlignment, TexturePitchAlignment: pitchAlignment, PCIBusID: ordinal + 1, Arch: features,
		DeviceOverlap: 1, ConcurrentKernels: 1, AsyncEngineCount: 2, StreamPrioritiesSupported: 1,
		CanMapHostMemory: 1, UnifiedAddressing: 1, ManagedMemory: 1, ConcurrentManagedAccess: 1, MemoryPoolsSupported: 1,
		HostRegisterSupported: 1, CanUseHostPointerForRegisteredMem: 1,
		GlobalL1CacheSupported: 1, LocalL1CacheSupported: 1, CooperativeLaunch: 1, CooperativeMultiDeviceLaunch: 1,
	}
	p.Major, p.Minor = g.version()
	copy(p.Name[:], g.productName())
	copy(p.UUID[:], fmt.Sprintf("wavecheck-%06d", ordinal))
	copy(p.GCNArchName[:len(p.GCNArchName)-1], g.id)
	return p
}

func (g *gpu) productName() string { return "wavecheck " + g.Name }
