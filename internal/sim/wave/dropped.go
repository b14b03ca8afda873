package wave

import (
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// DroppedStores hashes waves as if some stores wrote nothing. A register that only leads to what they write is then dead.
// Any number of goroutines may use it.
type DroppedStores struct {
	stores map[*Instr]bool
	live   sync.Map // *function to func() []liveSet
}

// NewDroppedStores takes a set of stores, which must not change afterwards.
func NewDroppedStores(stores map[*Instr]bool) *DroppedStores { return &DroppedStores{stores: stores} }

// Hash is Wave.Hash with fewer live registers.
func (d *DroppedStores) Hash(w *Wave) uint64 {
	if w.live() == &everythingLive {
		return w.Hash()
	}
	f, program := w.pc.function, w.program
	live, known := d.live.Load(f)
	if !known {
		live, _ = d.live.LoadOrStore(f, sync.OnceValue(func() []liveSet { return program.liveness(f, d) }))
	}
	return w.hashOf(&live.(func() []liveSet)()[w.pc.index])
}

// stepBack is liveSet.stepBack, but for the data of a dropped store and for instructions whose results are dead.
func (d *DroppedStores) stepBack(live *liveSet, in *Instr) {
	switch {
	case d == nil, !d.stores[in] && live.needs(in):
		live.stepBack(in)
	case d.stores[in]:
		reads := in.Reads(nil)
		data := slices.IndexFunc(reads, func(o isa.Operand) bool { return o.Is(in.Data().File, in.Data().Reg) && o.Count == in.Data().Count })
		for i, o := range reads {
			if i != data {
				live.noteRead(o)
			}
		}
		live.noteRead(execRegisters)
	}
}
