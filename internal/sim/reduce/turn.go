package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// needTurn is for a wave that can resume. It matters to others only if it had to wait for its turn.
func (d *dependences) needTurn(it *item) {
	g := d.s.Workgroups[it.group]
	w := g.Waves[it.wave]
	if !w.WaitsForTurn() {
		return
	}
	in := w.Registers.Next()
	if in.Class != wave.Cache {
		requests := slices.Clone(w.Queue)
		for _, t := range d.st.Upcoming(g, w) {
			requests = append(requests, model.Request{Transfer: t})
		}
		d.needFollowers(it, requests)
	} else if a := d.st.AccessOf(g.Kernel, in); a.WritesBack != 0 || a.Invalidates&d.knowledge.cachedLevels != 0 {
		d.needGroup(it.group)
		d.needs.Everything = a.Invalidates&access.DeviceL2 != 0
	}
}

// needFollowers is for an item that puts some requests of its wave ahead of those of the other waves of the CU.
// It adds all that could then wait for them, or come ahead of them instead (rules 2 and 8).
func (d *dependences) needFollowers(leader *item, ahead []model.Request) {
	g := d.s.Workgroups[leader.group]
	if d.st.MayDrainCU(g.Kernel) || d.st.IsAssumed(model.ScalarLoadFirst) {
		d.needGroup(leader.group)
		return
	}
	for i := d.first[leader.group]; i < d.first[leader.group+1]; i++ {
		if it := &d.items[i]; it.kind <= requestItem && it.wave != leader.wave && d.follows(it, ahead) {
			d.need(i)
		}
	}
}

func (d *dependences) follows(it *item, ahead []model.Request) bool {
	w := d.s.Workgroups[it.group].Waves[it.wave]
	if it.kind == requestItem {
		own := w.Queue[it.index]
		return own.Path == model.WriteBackPath || slices.ContainsFunc(ahead, func(r model.Request) bool {
			return r.Path == model.WriteBackPath || d.st.LineOf(r.Addr) == d.st.LineOf(own.Addr)
		})
	}
	return !w.Stopped() && (willWriteBack(w) || slices.ContainsFunc(ahead, func(r model.Request) bool {
		line := d.knowledge.used(d.st.LineOf(r.Addr))
		return r.Line == nil && r.Path != model.LDSPath || line.shared && future(w, line.slot) != use{}
	}))
}
