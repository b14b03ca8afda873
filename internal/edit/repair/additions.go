package repair

import (
	"fmt"
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// additions compares the synchronising instructions of each target's code before and after a patch.
func additions(verdicts []verdict) map[string][]string {
	counts, counted := map[string]map[string]int{}, map[build]bool{}
	for _, v := range verdicts {
		b := v.unit.build()
		if counts[b.targetID] == nil {
			counts[b.targetID] = map[string]int{}
		}
		if !counted[b] {
			counted[b] = true
			countSynchronisation(v.spec.Kernel(), counts[b.targetID], 1)
			countSynchronisation(v.unit.spec.Kernel(), counts[b.targetID], -1)
		}
	}
	adds := map[string][]string{}
	for targetID, changed := range counts {
		adds[targetID] = []string{}
		for _, name := range slices.Sorted(maps.Keys(changed)) {
			if changed[name] != 0 {
				adds[targetID] = append(adds[targetID], fmt.Sprintf("%+d %s", changed[name], name))
			}
		}
	}
	return adds
}

// countSynchronisation reads the whole of a kernel's object, since a header's edit reaches other kernels too.
func countSynchronisation(k *codeobj.Kernel, counts map[string]int, each int) {
	t := k.Object.Target
	for _, f := range k.Object.Functions {
		for _, in := range isa.NewDecoder(t, k.WaveSize()).Append(nil, f.Code, f.Address) {
			switch a := access.Of(t, &in); {
			case in.Op.Class == isa.Wait:
				counts["wait"] += each
			case in.Op.Class == isa.Cache, in.Op.Class == isa.Barrier, in.Op.Class == isa.BarrierSignal, in.Op.Name == "s_nop":
				counts[in.String()] += each
			case in.Op.Class == isa.Atomic:
				counts[in.Op.Mnemonic] += each
			case in.Op.IsAccess() && a.Scope >= access.Agent && a.Scope > access.PlainScope(t, in):
				counts[fmt.Sprintf("%s at %s scope", in.Op.Mnemonic, a.Scope)] += each
			}
		}
	}
}
