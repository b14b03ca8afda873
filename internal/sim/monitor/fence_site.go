package monitor

import (
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// sourceSite is an access that is deliberate or volatile.
type sourceSite struct {
	instr   *wave.Instr
	origins codeobj.Origins
	isData  bool // it is volatile, and no loop waits on it

	isReported bool
}

func (f *Fences) siteOf(in *wave.Instr, lds bool) *sourceSite {
	s, known := f.sites[in]
	if !known {
		origins, intent := f.object.Origins(&in.Inst), f.intents.Of(f.object, in.Addr, lds)
		if origins.AreVolatile() || intent.Reason != Plain {
			s = &sourceSite{instr: in, origins: origins, isData: origins.AreVolatile() && !intent.Awaited}
		}
		f.sites[in] = s
	}
	return s
}

// way is from the start of a kernel or a site, to a site or a barrier. Nil stands for the start and for the barrier.
type way struct {
	kernel   *codeobj.Kernel
	from, to *sourceSite
}

func (w way) fencing() codeobj.Fencing {
	switch {
	case w.from == nil && w.to == nil:
		return w.kernel.FencingBeforeBarriers()
	case w.to == nil:
		return w.from.origins.FencingUntilBarrier()
	case w.from != nil:
		return w.from.origins.FencingUntil(w.to.origins)
	case w.kernel.Object.FunctionAt(w.to.instr.Addr) == w.kernel.Function:
		return w.to.origins.FencingBefore()
	}
	return codeobj.AnyFencing
}
