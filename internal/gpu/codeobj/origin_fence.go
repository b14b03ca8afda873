package codeobj

import (
	"maps"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Fencing is the widest scopes at which the source may release and acquire. access.Wave stands for not at all.
type Fencing struct{ Release, Acquire access.Scope }

// AnyFencing is for where the source cannot be followed.
var AnyFencing = Fencing{access.System, access.System}

func (f *Fencing) include(o *Origin) {
	if o.isCall || o.Kind == InlineAssembly {
		*f = AnyFencing
	}
	if o.Order.Releases() && !o.limited {
		f.Release = max(f.Release, o.Scope)
	}
	if o.Order.Acquires() && !o.limited {
		f.Acquire = max(f.Acquire, o.Scope)
	}
}

// Origins is all the accesses of the IR that one instruction may be made from.
type Origins []*Origin

// HasVolatileStore reports whether there is IR, and it has one. It reads less of the IR than an Origin takes.
func (o *Object) HasVolatileStore() bool {
	if o.operations != nil {
		for _, operations := range o.operations() {
			if slices.Contains(operations, Operation{Kind: Store, Volatile: true}) {
				return true
			}
		}
	}
	return false
}

// Origins gives an instruction whose place is lost, as when two branches are merged, those that no other has claimed.
func (o *Object) Origins(in *isa.Inst) Origins {
	if origin := o.Origin(in.Addr); origin != nil {
		return origin.copies
	}
	function := o.FunctionAt(in.Addr)
	if o.origins == nil || function == nil {
		return nil
	}
	o.origins.Lock()
	defer o.origins.Unlock()
	claimed := map[*Origin]bool{}
	for _, origin := range o.origins.functions[function] {
		if origin != nil {
			for _, c := range origin.copies {
				claimed[c] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(o.origins.module()[function.Symbol]), func(origin *Origin) bool { return claimed[origin] || !origin.becomes(in) })
}

// AreVolatile reports whether the access is sure to be volatile, and not atomic.
func (all Origins) AreVolatile() bool {
	return len(all) > 0 && !slices.ContainsFunc(all, func(o *Origin) bool { return !o.Volatile || o.Order != NotAtomic })
}

// Fencing is that of the access's own order.
func (all Origins) Fencing() (f Fencing) {
	for _, o := range all {
		f.include(o)
	}
	return f
}

// FencingUntil is that of every way to the next time that another access is made.
func (all Origins) FencingUntil(later Origins) Fencing {
	after := walk(all, true, later)
	return fencingOn(after, slices.DeleteFunc(slices.Clone(later), func(o *Origin) bool { return !after[o] }), all)
}

// FencingUntilBarrier is that of every way to any barrier.
func (all Origins) FencingUntilBarrier() Fencing {
	after := walk(all, true, nil)
	return fencingOn(after, barriersAmong(after), all)
}

// FencingBeforeBarriers is that of every way from the start of a kernel to any barrier.
func (k *Kernel) FencingBeforeBarriers() Fencing {
	if k.Object.origins == nil {
		return AnyFencing
	}
	all := k.Object.origins.module()[k.Function.Symbol]
	around := walk(all, true, nil)
	maps.Copy(around, walk(all, false, nil))
	return barriersAmong(around).FencingBefore()
}

func barriersAmong(steps map[*Origin]bool) Origins {
	return slices.DeleteFunc(slices.Collect(maps.Keys(steps)), func(o *Origin) bool { return !o.isBarrier })
}

// FencingBefore is that of every way from the start of the function.
func (all Origins) FencingBefore() Fencing { return fencingOn(walk(all, false, nil), all, nil) }

func fencingOn(after map[*Origin]bool, ends, starts Origins) (f Fencing) {
	if len(ends) == 0 {
		return AnyFencing
	}
	for o := range walk(ends, false, starts) {
		if after[o] && (!o.isStep || o.Kind >= Fence) {
			f.include(o)
		}
	}
	return f
}

// walk returns what lies after or before some steps. It passes neither them again nor the others.
func walk(from Origins, forwards bool, others Origins) map[*Origin]bool {
	reached, stops := map[*Origin]bool{}, map[*Origin]bool{}
	for _, o := range slices.Concat(from, others) {
		stops[o] = true
	}
	for pending := slices.Clone(from); len(pending) > 0; pending = pending[1:] {
		steps := pending[0].prev
		if forwards {
			steps = pending[0].next
		}
		for _, o := range steps {
			if !reached[o] && !stops[o] {
				pending = append(pending, o)
			}
			reached[o] = true
		}
	}
	return reached
}
