package explain

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
	"github.com/wavecheck/wavecheck/internal/sim/search"
)

// storeWatcher notes whether any instruction writes an address, on a shared line or not.
type storeWatcher struct {
	model.NoListener
	addr    uint64
	written bool
}

func (s *storeWatcher) OnIssue(_ *model.Group, _ *model.Wavefront, t *model.Transfer, _ *memory.Allocation) {
	r := t.Operands
	if r == nil || t.Instr.Op.Class == isa.Load {
		return
	}
	for lanes := r.Global; lanes != 0; lanes &= lanes - 1 {
		s.written = s.written || s.addr-r.Addr[0][bits.TrailingZeros64(lanes)] < uint64(r.Bytes)
	}
}

// neverWritten explains a wrong result that no run seems to get right, and that this one has not written at all.
func (x *explainer) neverWritten(want *plan.Expectation, s *model.State) bool {
	if x.run == nil || x.turning.to > 0 {
		return false
	}
	got := contents(s, plan.Range{Addr: want.Addr, Size: len(want.Bytes)})
	watcher := &storeWatcher{addr: want.Addr}
	for i := 0; i < len(got) && got[i] == want.Bytes[i]; i++ {
		watcher.addr++
	}
	player := search.NewPlayer(x.Machine, x.run)
	player.Listen(watcher)
	a := x.Memory.Find(watcher.addr)
	if player.Play(player.Begin(), x.run.Steps) != nil || watcher.written || a.Bytes[watcher.addr-a.Base] != got[watcher.addr-want.Addr] {
		return false
	}
	name, _, _ := x.firstDifference(want.Addr, got, want.Bytes)
	x.diagnosis = says("nothing writes %s in this run, so it keeps its first value", name).
		fixedBy(finding.Remedy{Action: finding.CheckResultIsWritten, Subject: name, Count: x.waveSize(model.Actor{Dispatch: x.Dispatches()[0]})})
	return true
}
