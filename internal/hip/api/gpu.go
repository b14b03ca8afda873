package api

import (
	"fmt"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/hip/abi"
	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// gpu is the model of every device of a process. A unit is what HIP calls a multiprocessor.
type gpu struct {
	*target.Target
	id    string // with features
	units int
}

// pages reports whether kernels reach the program's own memory, by faulting its pages in.
func (g *gpu) pages() bool { return strings.Contains(g.id, "xnack+") }

// pages is gpu.pages, but leaves the GPU unchosen. Only the user asks for XNACK.
func (p *Runtime) pages() bool { return (&gpu{id: p.GPUs().Target}).pages() }

// occupancy is how many workgroups of a kernel one unit holds.
func (g *gpu) occupancy(f *function, threads int, dynamicLDS uint64) int {
	return g.Occupancy(target.Workgroup{
		Threads: threads, WaveSize: f.WaveSize(), VGPRs: f.metadata.VGPRs, LDSBytes: uint64(f.LDSSize) + abi.Product(dynamicLDS),
	})
}

func (g *gpu) properties(ordinal int32) *abi.Properties {
	const (
		threads   = target.MaxBlockThreads
		kilohertz = 1_000_000
		// Everything in hipDeviceArch_t but funnel shifts, extended barriers, surfaces and dynamic parallelism.
		features = 0b0_1001_0111_1111_1111
	)
	lds, registers := int64(g.MaxLDSBytes()), int32(g.RegistersPerUnit())
	p := &abi.Properties{
		TotalGlobalMem: heap.DeviceBytes, TotalConstMem: 1<<31 - 1, MemPitch: 1<<31 - 1, L2CacheSize: 4 << 20,
		SharedMemPerBlock: lds, SharedMemPerBlockOptin: lds, SharedMemPerMultiprocessor: lds, MaxSharedMemoryPerMultiProcessor: lds,
		RegsPerBlock: registers, RegsPerMultiprocessor: registers, WarpSize: int32(g.WaveSize()),
		MaxThreadsPerBlock: threads, MaxThreadsDim: [3]int32{threads, threads, threads},
		MaxGridSize:         [3]int32{int32(target.MaxGrid[0]), int32(target.MaxGrid[1]), int32(target.MaxGrid[2])},
		MultiProcessorCount: int32(g.units), MaxThreadsPerMultiProcessor: target.ThreadsPerUnit, MaxBlocksPerMultiProcessor: target.WorkgroupsPerUnit,
		ClockRate: kilohertz, MemoryClockRate: kilohertz, ClockInstructionRate: kilohertz / 10, MemoryBusWidth: 4096,
		TextureAlignment: pitchAlignment, TexturePitchAlignment: pitchAlignment, PCIBusID: ordinal + 1, Arch: features,
		DeviceOverlap: 1, ConcurrentKernels: 1, AsyncEngineCount: 2, StreamPrioritiesSupported: 1,
		CanMapHostMemory: 1, UnifiedAddressing: 1, ManagedMemory: 1, ConcurrentManagedAccess: 1, MemoryPoolsSupported: 1,
		HostRegisterSupported: 1, CanUseHostPointerForRegisteredMem: 1,
		HostNativeAtomicSupported: 1, PageableMemoryAccess: flag(g.pages()),
		GlobalL1CacheSupported: 1, LocalL1CacheSupported: 1, CooperativeLaunch: 1, CooperativeMultiDeviceLaunch: 1,
	}
	if side := int32(mostAlongAxis); g.HasImages() {
		p.MaxTexture1D, p.MaxTexture2D, p.MaxTexture3D = side, [2]int32{side, side}, [3]int32{side, side, side}
	}
	p.Major, p.Minor = g.Version()
	copy(p.Name[:], g.productName())
	copy(p.UUID[:], fmt.Sprintf("wavecheck-%06d", ordinal))
	copy(p.GCNArchName[:len(p.GCNArchName)-1], g.id)
	return p
}

func (g *gpu) productName() string { return "wavecheck " + g.Name }
