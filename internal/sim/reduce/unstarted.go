package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// startKey names the forecast of all that any workgroup of a dispatch may do once it has a slot.
func startKey(k *model.Kernel) uint64 { return model.Mix(0, dispatchKey(k)) }

func dispatchKey(k *model.Kernel) uint64 { return uint64(k.Stream)<<32 | uint64(k.Order) }

// startSteps appends the steps that fill a free slot of one dispatch, if any has one. Nothing need come before them,
// since a workgroup that starts at once can still be late with all its requests.
func (d *dependences) startSteps(steps []model.Step) (_ []model.Step, found bool) {
	if !d.s.HasWaitingGroups() {
		return steps, false
	}
	outer := d.st.OuterSteps(d.s, nil)
	first := slices.IndexFunc(outer, func(step model.Step) bool { return step.Verb == model.Start })
	for _, step := range outer {
		if step.Verb == model.Start && step.Stream == outer[first].Stream {
			steps = append(steps, step)
		}
	}
	return steps, first >= 0
}

// needUnstarted keeps all slots of a dispatch taken, if its waiting workgroups may do something that conflicts.
func (d *dependences) needUnstarted(conflicts func(*footprint) bool) {
	for i := range d.s.Work {
		k := d.s.Work[i].Kernel()
		if k == nil || d.s.Work[i].Started == k.Groups {
			continue
		}
		if start := d.knowledge.forecast.nodes[startKey(k)]; start != nil && start.adopted != nil && !conflicts(start.adopted) {
			continue
		}
		for index, g := range d.s.Workgroups {
			switch {
			case g.Kernel != k || g.Alive == 0:
			case len(g.Waves) > 1:
				d.need(d.barrierOf(index))
			default:
				d.need(d.first[index])
			}
		}
	}
}

// conflictsWith errs towards a conflict, since it knows neither the caches nor the workgroups of a footprint.
func (e *effect) conflictsWith(f *footprint) bool {
	u := f.at(e.slot)
	return u.reads|u.writes != 0 && e.writes|u.writes|e.fills|u.fills != 0 || f.writesBack && (e.leaves|e.stays)&access.DeviceL2 != 0
}
