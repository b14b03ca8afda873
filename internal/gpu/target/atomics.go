package target

// Operation is a group of atomic operations that are native under the same conditions.
type Operation uint8

// The operations. Those on integers are of 32 or 64 bits.
const (
	IntegerAdd   Operation = iota
	IntegerOther           // sub, and, or, xor, min and max
	AddF32
	AddF64
	AddPackedF16
	AddPackedBF16
	MinMaxF32
	MinMaxF64
)

// Atomic is one use of an atomic operation.
type Atomic struct {
	Operation  Operation
	InLDS      bool
	Flat       bool // through a pointer that may also reach LDS
	ResultUsed bool
}

// Promises is a set of things that a program can tell the compiler about an atomic.
type Promises uint8

// The promises.
const (
	AgentScope      Promises = 1 << iota // or a narrower one
	NoFineGrained                        // the memory is not fine-grained
	NoRemote                             // the memory is this GPU's own
	IgnoreDenormals                      // denormal results may be flushed
)

// NativeUnder returns the sets of promises, any of which lets LLVM 22 use one instruction for an atomic.
// There are none if the GPU has no such instruction, and the only one is empty if it is always used.
func (t *Target) NativeUnder(a Atomic) []Promises {
	isInteger := a.Operation <= IntegerOther
	switch {
	case !t.hasAtomic(a):
		return nil
	case a.InLDS, a.Operation == IntegerAdd, t.Family == GFX1250:
		return []Promises{0}
	case t.Family == GFX942, t.Family == GFX12:
		return []Promises{AgentScope, NoFineGrained, NoRemote}
	case isInteger:
		return []Promises{NoFineGrained, NoRemote}
	case a.Operation == AddF32 && t.Family <= GFX90A:
		return []Promises{NoFineGrained | IgnoreDenormals}
	}
	return []Promises{NoFineGrained}
}

func (t *Target) hasAtomic(a Atomic) bool {
	family := t.Family
	isCDNA := family == GFX90A || family == GFX942
	onlyUnused := t.Name == "gfx908" && !a.ResultUsed && !a.InLDS
	switch a.Operation {
	case AddF32:
		return a.InLDS || isCDNA || family >= GFX11 || onlyUnused
	case AddF64:
		return isCDNA || family == GFX1250
	case AddPackedF16:
		return family == GFX942 || family >= GFX12 || !a.Flat && (family == GFX90A && !a.InLDS || onlyUnused)
	case AddPackedBF16:
		return family == GFX942 || family >= GFX12
	case MinMaxF32:
		return a.InLDS || family >= GFX10
	case MinMaxF64:
		return a.InLDS || isCDNA || family == GFX10 || family == GFX1250
	}
	return true
}
