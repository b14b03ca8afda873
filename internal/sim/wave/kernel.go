package wave

import (
	"path"
	"strings"

	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// vectorized is how a part runs on the host's vector instructions.
type vectorized struct {
	kernel simd.Kernel // nil if it cannot
	// The kernel is right while these bits of the MODE register have these values.
	modeMask, mode uint32
	// halves has a bit for each source, and halfResult, that is an f16 where the kernel has an f32.
	halves uint8
}

const halfResult = 1 << 3

// kernelFor returns the host's kernel for an operation, or nil.
func kernelFor(name string) simd.Kernel {
	name = strings.Replace(name, "cmpx_", "cmp_", 1)
	for patterns, kernel := range simd.Host.Kernels {
		for pattern := range strings.FieldsSeq(patterns) {
			if ok, _ := path.Match(pattern, name); ok {
				return kernel
			}
		}
	}
	if words := strings.Split(name, "_"); words[0] == "cmp" {
		return derivedCompare(words[1], func(relation string) simd.Kernel { return kernelFor("cmp_" + relation + "_" + words[2]) })
	}
	return nil
}

// derivedCompare builds a relation that has no kernel from another, by swapping and negating.
func derivedCompare(relation string, kernelOf func(relation string) simd.Kernel) simd.Kernel {
	switch relation {
	case "gt":
		return swapped(kernelOf("lt"))
	case "ge":
		return swapped(kernelOf("le"))
	case "le": // of integers, since floats have their own
		return negated(kernelOf("gt"))
	case "ne":
		return negated(kernelOf("eq"))
	case "u":
		return negated(kernelOf("o"))
	}
	if opposite, ok := strings.CutPrefix(relation, "n"); ok {
		return negated(kernelOf(opposite))
	}
	return nil
}

func swapped(compare simd.Kernel) simd.Kernel {
	if compare == nil {
		return nil
	}
	return func(o *simd.Operands) bool {
		o.Src[0], o.Src[1] = o.Src[1], o.Src[0]
		return compare(o)
	}
}

func negated(compare simd.Kernel) simd.Kernel {
	if compare == nil {
		return nil
	}
	return func(o *simd.Operands) bool {
		done := compare(o)
		o.Flags = ^o.Flags
		return done
	}
}

// vectorize gives a part its operation's kernel, unless it has a modifier or a type that no kernel knows.
func (p *part) vectorize() {
	if p.clamp || p.omod != 0 || p.hostKernel == nil {
		return
	}
	v := vectorized{kernel: p.hostKernel()}
	if p.traits&onReals == 0 {
		p.vectorized = v
		return
	}
	const bothRoundings, f32Denormals, f16Denormals = 15 << modeRounding, 3 << modeDenormals, 12 << modeDenormals
	kinds := [4]kind{3: p.result}
	for i := range p.src {
		kinds[i] = p.src[i].kind
	}
	for i, k := range kinds {
		switch k {
		case bf16:
			return
		case f16:
			v.halves, v.mode = v.halves|1<<i, v.mode|f16Denormals
		case f32:
			v.mode |= f32Denormals
		}
	}
	if v.modeMask = v.mode | bothRoundings; p.result == f16 || p.traits&packsResult != 0 {
		v.modeMask |= modeF16Clamps
	}
	p.vectorized = v
}

// runOnHalves runs a kernel on floats with its f16 sources widened and its f16 result narrowed.
func (x *alu) runOnHalves(p *part) (done bool) {
	wide := &x.widened
	wide.Lo, wide.Hi = x.Lo, x.Hi
	for i := range p.src {
		if wide.Src[0][0], wide.Dst[0] = x.Src[i][0], &x.floats[i]; p.halves>>i&1 != 0 {
			simd.Host.WidenHalf(wide)
		}
	}
	for i := range p.src {
		if wide.Src[i][0] = x.Src[i][0]; p.halves>>i&1 != 0 {
			wide.Src[i][0] = &x.floats[i]
		}
	}
	if p.halves&halfResult == 0 {
		wide.Dst[0] = x.Dst[0]
		done = p.kernel(wide)
		x.Lo, x.Flags = wide.Lo, wide.Flags
		return done
	}
	if wide.Dst[0] = &x.floats[0]; !p.kernel(wide) {
		return false
	}
	wide.Src[0][0], wide.Dst[0] = wide.Dst[0], x.Dst[0]
	return simd.Host.NarrowToHalf(wide)
}
