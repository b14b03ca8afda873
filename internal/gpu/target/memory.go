package target

// MemoryKind is how an allocation was requested from the runtime.
type MemoryKind uint8

// The kinds of allocation.
const (
	Coarse     MemoryKind = iota // hipMalloc and __device__ variables
	Fine                         // hipDeviceMallocFinegrained
	Uncached                     // hipDeviceMallocUncached
	Host                         // coherent hipHostMalloc
	HostCoarse                   // hipHostMallocNonCoherent
)

func (k MemoryKind) String() string {
	return [...]string{"coarse", "fine", "uncached", "host", "host-coarse"}[k]
}

// Mapping is how a GPU's L2 treats a page. AMD calls it the MTYPE.
type Mapping uint8

// The mappings.
const (
	RW Mapping = iota // never stale, but writes stay dirty
	CC                // never stale, and writes go through
	NC                // may be stale, and writes stay dirty
	UC                // skips L2
)

// GoesStale reports whether L2 can keep a line that another GPU or the host has since written.
func (m Mapping) GoesStale() bool { return m == NC }

// DropsFloatAtomics reports whether a native floating-point atomic on memory of a kind changes nothing and returns 0.
func (t *Target) DropsFloatAtomics(kind MemoryKind) bool {
	return kind != Coarse && kind != HostCoarse && t.Family != GFX942 && t.Family < GFX12
}

// HoldsWrites reports whether a write can stay dirty in L2.
func (m Mapping) HoldsWrites() bool { return m == RW || m == NC }

// Mapping returns the Linux driver's choice for memory of a kind, on this GPU (local) or on a peer.
func (t *Target) Mapping(kind MemoryKind, local bool) Mapping {
	onHost := kind == Host || kind == HostCoarse
	coherent := kind == Fine || kind == Host
	local = local && !onHost
	switch {
	case kind == Uncached, onHost && t.Name == "gfx942":
		return UC
	case t.Family == GFX942 && local:
		return RW
	case t.Family == GFX942, t.Family >= GFX12:
		return NC
	case local && (t.Family == GFX90A || t.Name == "gfx908"):
		if coherent {
			return CC
		}
		return RW
	case coherent:
		return UC
	}
	return NC
}

// CanInvalidateL2 reports whether any instruction empties the L2 of the lines that other GPUs and the host may have written.
func (t *Target) CanInvalidateL2() bool {
	return t.Family == GFX90A || t.Family == GFX942 || t.Family >= GFX12
}
