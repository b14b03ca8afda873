package audit

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// The scalar registers in which a function that is not a kernel receives what the runtime set up.
const (
	hiddenArgumentsInFunction = 8
	workgroupIDsInFunction    = 12
)

// argumentsRegister returns the register that points to a kernel's arguments. Those before it point to packets.
func argumentsRegister(k *codeobj.Kernel) (reg int) {
	for property, size := range map[codeobj.Properties]int{codeobj.ScratchBuffer: 4, codeobj.DispatchPointer: 2, codeobj.QueuePointer: 2} {
		if k.Has(property) {
			reg += size
		}
	}
	return reg
}

// readsLaunchData reports whether access i reads the arguments or the dispatch packet, which never change.
func (p *pass) readsLaunchData(i int) bool {
	last := hiddenArgumentsInFunction
	if k := p.Source.Kernel; k != nil {
		last = argumentsRegister(k)
	}
	return slices.ContainsFunc(p.Pointers(i), func(v *flow.Value) bool { return isEntryIn(v, 0, last+1) })
}

func isEntryIn(v *flow.Value, first, count int) bool {
	for reg := first; reg < first+count; reg++ {
		if v.IsEntry(isa.Scalar, reg) {
			return true
		}
	}
	return false
}

// readsConstant reports whether load i reads memory that no kernel writes.
func (p *pass) readsConstant(i int) bool {
	if variable := p.Variable(i); variable != nil {
		return !variable.Writable || p.Object.SectionAt(variable.Address).Name == ".data.rel.ro" // as the table of LDS offsets
	}
	// The tables of the linker and of the compiler have no symbols.
	if address := p.Address(i); !slices.ContainsFunc(address.Terms, func(t flow.Term) bool { return t.Factor == 1 }) {
		return p.Object.SectionAt(uint64(address.Const)) != nil
	}
	return p.readsLaunchData(i)
}

// workgroupSize returns the most work-items that the function's workgroup can have.
func (p *pass) workgroupSize() int {
	if k := p.Source.Kernel; k != nil {
		if metadata, err := k.Metadata(); err == nil && metadata.MaxWorkgroupSize > 0 {
			return metadata.MaxWorkgroupSize
		}
	}
	return flow.LargestWorkgroup
}

func (p *pass) isWorkgroupID(v *flow.Value) bool {
	const axes, firstTemporary = 3, isa.TTMP + 7
	switch k := p.Source.Kernel; {
	case p.Target.Family >= target.GFX12:
		return isEntryIn(v, firstTemporary, axes)
	case k != nil:
		return isEntryIn(v, k.UserSGPRs(), axes)
	}
	return isEntryIn(v, workgroupIDsInFunction, axes)
}

// inDeviceLibrary reports whether instruction i belongs to printf, malloc or the like. Inlined, they have no
// lines of their own, but they work on buffers that hidden arguments point to.
func (p *pass) inDeviceLibrary(i int) (found bool) {
	for _, prefix := range []string{"__ockl_", "__ocml_", "__printf_"} {
		if strings.HasPrefix(p.Source.Symbol, prefix) || p.Source.FailsAssertion() {
			return true
		}
	}
	if !p.Insts[i].Op.IsAccess() {
		return false
	}
	const longestChain = 16
	for chain, k := p.Pointers(i), 0; k < min(len(chain), longestChain) && !found; k++ {
		if v := chain[k]; v.Op == flow.Read {
			found, chain = p.isLibraryBuffer(v), append(chain, p.Pointers(v.Inst)...)
		}
	}
	return found
}

// isLibraryBuffer reports whether a loaded word is the hidden argument of the host calls, of printf or of the heap.
func (p *pass) isLibraryBuffer(v *flow.Value) bool {
	address := p.Address(v.Inst)
	if len(address.Terms) != 1 {
		return false
	}
	base, offset := address.Terms[0].Value, int(address.Const)+4*v.Word
	offsets, hiddenSize := []int{72, 80, 96}, 256
	if p.Object.Version < 5 {
		offsets, hiddenSize = []int{24}, 56
	}
	k := p.Source.Kernel
	if k == nil {
		return base.IsEntry(isa.Scalar, hiddenArgumentsInFunction) && slices.Contains(offsets, offset)
	}
	// The metadata has the last word, but is slow to read.
	if !base.IsEntry(isa.Scalar, argumentsRegister(k)) || !slices.Contains(offsets, offset+hiddenSize-int(k.KernargSize)) {
		return false
	}
	metadata, err := k.Metadata()
	return err == nil && slices.ContainsFunc(metadata.Arguments, func(a codeobj.Argument) bool { return a.Offset == offset && a.Hidden() })
}
