package repair_test

import (
	"fmt"
	"slices"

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

// ordering says what the source asks of an access, and puts between it and another. The accesses on either side of
// a weakened fence or barrier are its partners.
func ordering(o *codeobj.Object, address, other uint64) string {
	a, b := o.Origin(address), o.Origin(other)
	switch {
	case a == nil:
		all := instructions(o)
		in := all[slices.IndexFunc(all, func(in isa.Inst) bool { return in.Addr == address })]
		return fmt.Sprint(in.Op.Mnemonic, access.Of(o.Target, &in).Scope)
	case b == nil || a == b:
		return fmt.Sprint(a.Operation)
	}
	var fences []string
	for _, f := range codeobj.FencesBetween(a, b) {
		fences = append(fences, fmt.Sprint(f))
	}
	slices.Sort(fences)
	return fmt.Sprint(a.Operation, a.LeadsTo(b), fences)
}

// orderings is ordering for the original's instructions that come from the same lines as two of a mutant's.
func orderings(original, weakened *codeobj.Object, address, other uint64) (all []string) {
	twins := func(address uint64) (found []uint64) {
		wanted := framesAt(weakened, address)
		for _, in := range instructions(original) {
			sameKind := (original.Origin(in.Addr) == nil) == (weakened.Origin(address) == nil)
			if sameKind && slices.EqualFunc(framesAt(original, in.Addr), wanted, func(a, b codeobj.Frame) bool { return a.Location == b.Location }) {
				found = append(found, in.Addr)
			}
		}
		return found
	}
	others := twins(other)
	for _, a := range twins(address) {
		for _, b := range others {
			all = append(all, ordering(original, a, b))
		}
	}
	if all == nil { // nothing can be said
		return []string{ordering(weakened, address, other)}
	}
	return all
}
