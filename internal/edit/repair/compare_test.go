package repair_test

import (
	"github.com/wavecheck/wavecheck/internal/check/launch"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// These compare a mutant, or its repair, with the original, and use nothing of explain or repair.

func instructions(o *codeobj.Object) (all []isa.Inst) {
	for _, f := range o.Functions {
		all = isa.NewDecoder(o.Target, o.Kernels[0].WaveSize()).Append(all, f.Code, f.Address)
	}
	return all
}

// costsMore reports whether some kernel has more barriers or cache instructions than it had, or more at system scope.
func costsMore(now, before []*launch.Spec) bool {
	cost := func(k *codeobj.Kernel) (ordering, system int) {
		for _, in := range isa.NewDecoder(k.Object.Target, k.WaveSize()).Append(nil, k.Code, k.Address) {
			if in.Op.Class == isa.Cache || in.Op.Class == isa.Barrier || in.Op.Class == isa.BarrierWait {
				ordering++
			}
			if access.Of(k.Object.Target, &in).Scope == access.System {
				system++
			}
		}
		return ordering, system
	}
	for i := range now {
		ordering, system := cost(now[i].Kernel())
		if oldOrdering, oldSystem := cost(before[i].Kernel()); ordering > oldOrdering || system > oldSystem {
			return true
		}
	}
	return false
}

func framesAt(o *codeobj.Object, address uint64) []codeobj.Frame {
	if origin := o.Origin(address); origin != nil {
		return origin.Frames
	}
	return o.Frames(address)
}
