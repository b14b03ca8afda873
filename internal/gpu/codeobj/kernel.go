package codeobj

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// Kernel is a function that can be launched. Its Address is the entry point.
type Kernel struct {
	*Function
	Descriptor
	Object            *Object
	DescriptorAddress uint64

	sharedLayout func() []sharedVariable
}

// Descriptor is the 64-byte kernel descriptor, field for field.
type Descriptor struct {
	LDSSize     uint32 // static
	ScratchSize uint32 // for each lane
	KernargSize uint32
	_           [4]byte
	EntryOffset int64
	_           [20]byte
	Rsrc3       uint32
	Rsrc1       uint32
	Rsrc2       uint32
	Properties  Properties
	Preload     uint16
	_           [4]byte
}

// Properties is a set of kernel code properties.
type Properties uint16

// The properties. The first seven each ask for user SGPRs, in this order.
const (
	ScratchBuffer Properties = 1 << iota
	DispatchPointer
	QueuePointer
	KernargPointer
	DispatchID
	FlatScratchInit
	PrivateSize

	Wave32       Properties = 1 << 10
	DynamicStack Properties = 1 << 11
)

// Has reports whether the kernel has a property.
func (k *Kernel) Has(p Properties) bool { return k.Properties&p != 0 }

func (k *Kernel) family() target.Family { return k.Object.Target.Family }

// WaveSize is the number of lanes in a wave.
func (k *Kernel) WaveSize() int {
	if k.family() == target.GFX1250 || k.family() >= target.GFX10 && k.Has(Wave32) {
		return 32
	}
	return 64
}

// WGPMode reports whether the waves of a workgroup may run on either CU of a workgroup processor.
func (k *Kernel) WGPMode() bool {
	return k.family() >= target.GFX10 && k.family() != target.GFX1250 && k.Rsrc1>>29&1 != 0
}

// TgSplit reports whether the waves of a workgroup may run on different CUs.
func (k *Kernel) TgSplit() bool {
	return (k.family() == target.GFX90A || k.family() == target.GFX942) && k.Rsrc3>>16&1 != 0
}

// UserSGPRs is the stated number of user SGPRs, padding included. Workgroup IDs follow them.
func (k *Kernel) UserSGPRs() int {
	if k.family() == target.GFX1250 {
		return int(k.Rsrc2 >> 1 & 63)
	}
	return int(k.Rsrc2 >> 1 & 31)
}

// UsesScratch reports whether the private segment is enabled.
func (k *Kernel) UsesScratch() bool { return k.Rsrc2&1 != 0 }

// WantsWorkgroupID reports whether the workgroup's ID along axis 0, 1 or 2 is passed.
func (k *Kernel) WantsWorkgroupID(axis int) bool { return k.Rsrc2>>(7+axis)&1 != 0 }

// WantsWorkgroupInfo reports whether the workgroup information SGPR is passed.
func (k *Kernel) WantsWorkgroupInfo() bool { return k.Rsrc2>>10&1 != 0 }

// WorkItemAxes is the number of axes, 1 to 3, along which work-item IDs are passed.
func (k *Kernel) WorkItemAxes() int { return int(k.Rsrc2>>11&3) + 1 }

// FloatMode is the initial low byte of the MODE register: rounding and denormals.
func (k *Kernel) FloatMode() uint8 { return uint8(k.Rsrc1 >> 12) }

// PreloadedArguments says which dwords of the arguments start in SGPRs.
func (k *Kernel) PreloadedArguments() (firstDword, dwords int) {
	return int(k.Preload >> 7), int(k.Preload & 127)
}

func (o *Object) addKernel(symbol elf.Symbol) error {
	k := &Kernel{Object: o, DescriptorAddress: symbol.Value}
	k.sharedLayout = sync.OnceValue(k.inferSharedLayout)
	name := strings.TrimSuffix(symbol.Name, ".kd")
	if _, err := binary.Decode(o.Bytes(symbol.Value), le, &k.Descriptor); err != nil {
		return fmt.Errorf("descriptor of %s: %w", name, err)
	}
	k.Function = &Function{Symbol: name, Address: symbol.Value + uint64(k.EntryOffset), Kernel: k}
	if s := o.SectionAt(k.Address); s == nil || !s.Executable || s.Data == nil {
		return fmt.Errorf("the entry point of %s lies outside the code", name)
	}
	o.Kernels = append(o.Kernels, k)
	return nil
}
