package wave

import (
	"encoding/binary"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Start says which wave of which launch to create.
type Start struct {
	Kernel                 *codeobj.Kernel
	Kernarg, Packet, Queue uint64    // addresses
	Arguments              []byte    // the kernarg bytes, for preloading
	Group                  [3]uint32 // workgroup ID
	Size                   [3]uint32 // threads of this workgroup
	Index                  int       // of the wave in its workgroup
	// ScratchBytes is the scratch memory of each lane. The wave gets at least what the kernel states,
	// and dynamicStackBytes more if the kernel cannot state its depth.
	ScratchBytes int
}

const (
	dynamicStackBytes = 64 << 10
	preloadStubBytes  = 256
)

// New returns a wave at its kernel's entry, with the registers that the descriptor asks for.
func New(p *Program, s *Start) *Wave {
	k := s.Kernel
	w := wavePool.Get().(*Wave)
	*w = Wave{
		program: p, lanes: p.lanes, allLanes: lowBits(uint(p.lanes)), mode: initialMode(k), queue: s.Queue,
		files: [2][]uint32{w.files[0][:0], w.files[1][:0]},
	}
	stack := int(k.ScratchSize)
	if k.Has(codeobj.DynamicStack) {
		stack += dynamicStackBytes
	}
	w.scratch.limit = uint64(max(s.ScratchBytes, stack))
	w.setUserRegisters(s)
	w.setGroupRegisters(s)
	w.setThreadIDs(s)
	entry := k.Address
	if _, dwords := k.PreloadedArguments(); dwords > 0 && p.family < target.GFX1250 {
		entry += preloadStubBytes
	}
	w.jump(p.base + entry)
	return w
}

func (s *Start) threads() int { return int(s.Size[0] * s.Size[1] * s.Size[2]) }

func (w *Wave) setUserRegisters(s *Start) {
	registers := w.sgpr[:0]
	pair := func(p codeobj.Properties, value uint64) {
		if s.Kernel.Has(p) {
			registers = append(registers, uint32(value), uint32(value>>32))
		}
	}
	if s.Kernel.Has(codeobj.ScratchBuffer) {
		registers = append(registers, scratchResource[:]...)
	}
	pair(codeobj.DispatchPointer, s.Packet)
	pair(codeobj.QueuePointer, s.Queue)
	pair(codeobj.KernargPointer, s.Kernarg)
	pair(codeobj.DispatchID, 0)
	pair(codeobj.FlatScratchInit, 0)
	if s.Kernel.Has(codeobj.PrivateSize) {
		registers = append(registers, uint32(w.scratch.limit))
	}
	first, dwords := s.Kernel.PreloadedArguments()
	for i := first; i < first+dwords && len(registers) < s.Kernel.UserSGPRs(); i++ {
		var dword [4]byte
		copy(dword[:], s.Arguments[min(4*i, len(s.Arguments)):])
		registers = append(registers, binary.LittleEndian.Uint32(dword[:]))
	}
}

func (w *Wave) setGroupRegisters(s *Start) {
	if w.program.family >= target.GFX12 {
		const yzValid = 1 << 30
		w.sgpr[isa.TTMP+7] = s.Group[1]&0xffff | s.Group[2]<<16
		w.sgpr[isa.TTMP+8] = uint32(s.Index)<<25 | yzValid
		w.sgpr[isa.TTMP+9] = s.Group[0]
		return
	}
	next := s.Kernel.UserSGPRs()
	for axis, id := range s.Group {
		if s.Kernel.WantsWorkgroupID(axis) {
			w.sgpr[next] = id
			next++
		}
	}
	if s.Kernel.WantsWorkgroupInfo() {
		waves := (s.threads() + w.lanes - 1) / w.lanes
		w.sgpr[next] = bit[uint32](s.Index == 0)<<31 | uint32(waves)
		if w.program.family >= target.GFX10 {
			w.sgpr[next] |= uint32(s.Index) << 20
		}
	}
}

func (w *Wave) setThreadIDs(s *Start) {
	axes := min(s.Kernel.WorkItemAxes(), 3)
	packed := w.program.family != target.GFX9 && w.program.family != target.GFX10
	first := s.Index * w.lanes
	count := max(0, min(w.lanes, s.threads()-first))
	w.setExec(lowBits(uint(count)))
	w.reserve(0, axes)
	id := [3]uint32{uint32(first) % s.Size[0], uint32(first) / s.Size[0] % s.Size[1], uint32(first) / s.Size[0] / s.Size[1]}
	for lane := range count {
		for axis, position := range id[:axes] {
			if packed {
				w.files[0][lane] |= position << (10 * axis)
			} else {
				w.files[0][axis*w.lanes+lane] = position
			}
		}
		for axis := range id {
			if id[axis]++; id[axis] < s.Size[axis] {
				break
			}
			id[axis] = 0
		}
	}
}
