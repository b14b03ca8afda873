package explain

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// These causes are what the optimiser says it has done to the source.

// remarksOn leaves out those about other kernels, and about headers that are not the user's.
func remarksOn(a model.Actor) []codeobj.Remark {
	if a.Dispatch == nil {
		return nil
	}
	return slices.DeleteFunc(objectOf(a).Remarks(), func(r codeobj.Remark) bool {
		return r.InRuntime() || slices.ContainsFunc(objectOf(a).Kernels, func(k *codeobj.Kernel) bool {
			return k.Symbol == r.Symbol && k != a.Dispatch.Kernel
		})
	})
}

func placeOf(r codeobj.Remark, what string) finding.Place {
	return finding.Place{Location: r.Location, Column: r.Column, What: what}
}

// hoistedFrom returns the load that was taken out of the loop that starts at a line: the nearest from there on.
func hoistedFrom(remarks []codeobj.Remark, loop finding.Location, slack int) (load finding.Place, ok bool) {
	const longestPoll = 12 // lines
	least := longestPoll
	for _, r := range remarks {
		if distance := r.Line - loop.Line; r.Kind == codeobj.HoistedLoad && r.File == loop.File && distance >= -slack && max(distance, -distance) <= least {
			load, least, ok = placeOf(r, "load"), max(distance, -distance), true
		}
	}
	return load, ok
}

// deletedPoll explains a read that nothing holds back, by a loop that waited in the source.
func (r reading) deletedPoll() *diagnosis {
	remarks := remarksOn(r.read.Actor)
	for _, loop := range remarks {
		if loop.Kind != codeobj.DeletedLoop {
			continue
		}
		load, ok := hoistedFrom(remarks, loop.Location, 0)
		if !ok {
			continue
		}
		d := says("the compiler has removed %s, which only repeats %s, a plain one; so nothing makes %s wait for %s",
			placeOf(loop, "loop"), load, r.who(r.read.Actor), r.write.phrase()).
			fixedBy(finding.Remedy{Action: finding.MakeAtomic, At: load, Scope: r.scope.String()})
		if isPoll := r.read.origin() == nil || r.read.where().Location == load.Location; isPoll && r.write.isPlain() {
			d = d.fixedBy(r.remedy(finding.MakeAtomic, r.write, nil))
		}
		return &d
	}
	return nil
}

// readsNothing explains a loop that goes on for ever with no load in it.
func (x *explainer) readsNothing(w *waiter) diagnosis {
	loop := Place(w.Actor, w.Instr, "loop")
	const linesBack = 12 // the wave may stand anywhere in the loop
	if load, ok := hoistedFrom(remarksOn(w.Actor), loop.Location, linesBack); ok {
		return says("%s reads nothing that another wave writes, since the compiler has moved %s, a plain one, out of it", loop, load).
			fixedBy(finding.Remedy{Action: finding.MakeAtomic, At: load, Scope: x.widestScope().String()})
	}
	if _, hasSource := objectOf(w.Actor).OperationsIn(w.Actor.Dispatch.Kernel.Function); hasSource {
		return says("%s reads nothing that another wave writes, and its condition stays true", loop).
			fixedBy(finding.Remedy{Action: finding.CheckLoopCondition, At: loop, Count: x.waveSize(w.Actor)})
	}
	return says("%s reads nothing that another wave writes; if it is meant to, the compiler has moved a plain load out of it", loop).
		fixedBy(finding.Remedy{Action: finding.PollAtomically, At: loop})
}

// widestScope holds every wave of a launch, and the host if it writes.
func (x *explainer) widestScope() access.Scope {
	if x.Devices() > 1 || x.last(x.count, func(e *event) bool { return e.Actor.Operation != nil }) != nil {
		return access.System
	}
	return access.Agent
}

// exchangeInRegisters explains a wrong result by an exchange between lanes, through LDS, that the compiler has undone.
func (x *explainer) exchangeInRegisters(failed model.Actor) *diagnosis {
	if failed.Dispatch == nil && len(x.Dispatches()) > 0 {
		failed.Dispatch = x.Dispatches()[0]
	}
	for _, r := range remarksOn(failed) {
		if r.Kind != codeobj.KeptInRegister {
			continue
		}
		f := flow.New(objectOf(failed), failed.Dispatch.Kernel.Function)
		if slices.ContainsFunc(f.Memory, func(i int) bool {
			in := &f.Insts[i]
			return in.Op.Class == isa.Store && in.Op.Space == isa.LDS && f.Object.Location(in.Addr) == r.Location
		}) {
			at := placeOf(r, "store")
			return new(says("the compiler has moved %s, to LDS, out of its loop, as it may where nothing tells it that other lanes read the value", at).
				fixedBy(finding.Remedy{Action: finding.AddWaveBarrier, At: at, Subject: "LDS"}))
		}
	}
	return nil
}
