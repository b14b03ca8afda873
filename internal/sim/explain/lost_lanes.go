package explain

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/search"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// updateWatcher looks for two lanes of a wave that load one address and store to it again, on one source line.
// Memory that only one wave uses leaves no events, so it listens to what is issued.
type updateWatcher struct {
	model.NoListener
	loads       map[updateSite]*wave.Instr
	load, store *event
}

type updateSite struct {
	actor model.Actor
	line  finding.Location
	addr  uint64
	inLDS bool
}

func (u *updateWatcher) OnIssue(g *model.Group, w *model.Wavefront, t *model.Transfer, _ *memory.Allocation) {
	r, class := t.Operands, t.Instr.Op.Class
	if u.store != nil || r == nil || r.Contiguous || class != isa.Load && class != isa.Store {
		return
	}
	actor := model.ActorOf(g, w)
	line, seen := Place(actor, t.Instr, "").Location, map[updateSite]uint64{}
	for rest := r.Global | r.LDS; rest != 0; rest &= rest - 1 {
		lane := bits.TrailingZeros64(rest)
		site := updateSite{actor, line, r.Addr[0][lane], r.LDS>>lane&1 != 0}
		switch seen[site] |= 1 << lane; {
		case bits.OnesCount64(seen[site]) < 2:
		case class == isa.Load:
			u.loads[site] = t.Instr
		case u.loads[site] != nil:
			e := model.Event{Kind: model.Stored, Actor: actor, Instr: t.Instr, Lanes: seen[site], LDS: site.inLDS, Addr: site.addr}
			u.store = &event{Event: e}
			e.Kind, e.Instr = model.Loaded, u.loads[site]
			u.load = &event{Event: e}
			return
		}
	}
}

// lostAmongLanes explains a wrong result by an update, such as h[bin]++, that several lanes make to one element at once.
func (x *explainer) lostAmongLanes() *diagnosis {
	if x.run == nil {
		return nil
	}
	watcher, player := &updateWatcher{loads: map[updateSite]*wave.Instr{}}, search.NewPlayer(x.Machine, x.run)
	player.Listen(watcher)
	if player.Play(player.Begin(), x.run.Steps) != nil || watcher.store == nil || !watcher.store.isPlain() {
		return nil
	}
	store := watcher.store
	element, _ := x.elementAt(&store.Event, store.Addr)
	update := remedy(finding.UpdateAtomically, store, watcher.load, access.Workgroup)
	update.Subject = element.Name
	return new(says("%s of %s both load %s and store it again with %s, so one's update is lost",
		lanes(store.Lanes), x.Actor(store.Actor), element.Name, store.phrase()).fixedBy(update))
}
