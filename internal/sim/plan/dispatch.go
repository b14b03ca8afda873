package plan

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Dispatch is one kernel on one GPU.
type Dispatch struct {
	Kernel                 *codeobj.Kernel
	Device                 int
	Process                memory.Process // that launched it; nil in a plan
	Base                   uint64         // where this device's image of Kernel.Object is loaded
	Grid, Block            Extent         // workgroups; threads in one
	Resident               int            // 0 means all
	LDSBytes               int            // static and dynamic
	ScratchBytes           int            // for each lane, a dynamic stack included
	Kernarg, Packet, Queue uint64
	Arguments              []byte // the kernarg bytes
	// Services gives the hidden arguments that only a runtime can, such as hidden_hostcall_buffer, by their kind.
	Services map[string]uint64
}

// Reaches reports whether the dispatch may make an access.
func (d *Dispatch) Reaches(a *memory.Allocation, writes bool) bool {
	return !a.Bars(d.Device, writes) && a.HeldBy(d.Process)
}

// PageBytes is the distance between the segments of a dispatch.
const PageBytes = 4096

const (
	queueBytes        = 256
	maxKernargBytes   = 1 << 20
	kernargPadding    = 64 // a scalar load may read past the last argument, up to the end of its line
	dynamicStackBytes = 16 << 10
)

// Complete does a runtime's part for a dispatch that has its kernel, device, base, shape and explicit arguments.
// It returns the queue, the packet, the kernarg segment and any GWS counter, laid out from an address, for the caller to map.
func (d *Dispatch) Complete(at uint64, dynamicLDS int) ([]*memory.Allocation, error) {
	metadata, err := d.Kernel.Metadata()
	if err != nil {
		return nil, err
	}
	d.LDSBytes, d.ScratchBytes = int(d.Kernel.LDSSize)+dynamicLDS, int(d.Kernel.ScratchSize)
	if d.Kernel.Has(codeobj.DynamicStack) {
		d.ScratchBytes += dynamicStackBytes
	}
	if err := d.checkShape(metadata); err != nil {
		return nil, err
	}
	size, err := KernargSize(d.Kernel, metadata)
	if err != nil {
		return nil, err
	}
	d.Queue, d.Packet, d.Kernarg = at, at+PageBytes, at+2*PageBytes
	explicit := d.Arguments
	d.Arguments = make([]byte, (size/kernargPadding+1)*kernargPadding)
	copy(d.Arguments, explicit)
	hidden := d.hiddenArguments(dynamicLDS)
	for _, a := range metadata.Arguments {
		if a.Hidden() {
			copy(d.Arguments[a.Offset:][:a.Size], binary.LittleEndian.AppendUint64(nil, hidden[a.Kind]))
		}
	}
	segments := []*memory.Allocation{
		{Name: "queue", Base: d.Queue, Bytes: make([]byte, queueBytes), Home: d.Device, ReadOnly: true},
		{Name: "dispatch packet", Base: d.Packet, Bytes: d.packet(), Home: d.Device, ReadOnly: true},
		{Name: "kernel arguments", Base: d.Kernarg, Bytes: d.Arguments, Home: d.Device, ReadOnly: true},
	}
	if UsesGWS(d.Kernel.Object.Target.Family) {
		segments = append(segments, &memory.Allocation{Name: "grid barrier", Base: d.Queue + GWSCounterOffset, Bytes: make([]byte, 4), Home: d.Device})
	}
	return segments, nil
}

// KernargSize is the size of all of a kernel's arguments, the hidden ones too.
func KernargSize(k *codeobj.Kernel, metadata codeobj.Metadata) (int, error) {
	size := int(k.KernargSize)
	for _, a := range metadata.Arguments {
		size = max(size, a.Offset+a.Size)
	}
	if size > maxKernargBytes {
		return 0, fmt.Errorf("the arguments take %d bytes; the limit is %d", size, maxKernargBytes)
	}
	return size, nil
}

func (d *Dispatch) checkShape(metadata codeobj.Metadata) error {
	block, limit := d.Block, target.MaxBlockThreads
	if metadata.MaxWorkgroupSize > 0 {
		limit = min(limit, metadata.MaxWorkgroupSize)
	}
	if block.Count() > limit {
		return fmt.Errorf("block: expected at most %d threads, found %d", limit, block.Count())
	}
	given := []int{int(block[0]), int(block[1]), int(block[2])}
	if required := metadata.RequiredWorkgroup; len(required) == len(given) && !slices.Equal(required, given) {
		return fmt.Errorf("block: expected %dx%dx%d, which the kernel requires, found %s", required[0], required[1], required[2], block)
	}
	for axis := range block {
		if uint64(d.Grid[axis])*uint64(block[axis]) > math.MaxUint32 {
			return fmt.Errorf("grid: expected fewer than 2^32 threads along each axis")
		}
	}
	if gpu := d.Kernel.Object.Target; d.LDSBytes > gpu.MaxLDSBytes() {
		return fmt.Errorf("lds: expected at most %d bytes on %s, found %d with the static ones", gpu.MaxLDSBytes(), gpu, d.LDSBytes)
	}
	return nil
}

func (d *Dispatch) dimensions() uint16 {
	axes := uint16(3)
	for axes > 1 && d.Grid[axes-1] == 1 && d.Block[axes-1] == 1 {
		axes--
	}
	return axes
}

// hiddenArguments returns those that are not zero, by their kind in the metadata.
func (d *Dispatch) hiddenArguments(dynamicLDS int) map[string]uint64 {
	hidden := map[string]uint64{
		"hidden_grid_dims":        uint64(d.dimensions()),
		"hidden_dynamic_lds_size": uint64(dynamicLDS),
		"hidden_queue_ptr":        d.Queue,
	}
	for axis, name := range []string{"x", "y", "z"} {
		hidden["hidden_block_count_"+name] = uint64(d.Grid[axis])
		hidden["hidden_group_size_"+name] = uint64(d.Block[axis])
	}
	maps.Copy(hidden, d.Services)
	return hidden
}

// packet returns an hsa_kernel_dispatch_packet_t.
func (d *Dispatch) packet() []byte {
	const kernelDispatch = 2
	le, packet := binary.LittleEndian, make([]byte, 64)
	le.PutUint16(packet, kernelDispatch)
	le.PutUint16(packet[2:], d.dimensions())
	for axis := range 3 {
		le.PutUint16(packet[4+2*axis:], uint16(d.Block[axis]))
		le.PutUint32(packet[12+4*axis:], d.Grid[axis]*d.Block[axis])
	}
	le.PutUint32(packet[24:], uint32(d.ScratchBytes))
	le.PutUint32(packet[28:], uint32(d.LDSBytes))
	le.PutUint64(packet[32:], d.Base+d.Kernel.DescriptorAddress)
	le.PutUint64(packet[40:], d.Kernarg)
	return packet
}

// WavesPerGroup counts the waves of one workgroup.
func (d *Dispatch) WavesPerGroup() int {
	lanes := d.Kernel.WaveSize()
	return (d.Block.Count() + lanes - 1) / lanes
}

// Waves counts those of all workgroups.
func (d *Dispatch) Waves() int { return d.Grid.Count() * d.WavesPerGroup() }
