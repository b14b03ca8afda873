package reduce

import (
	"maps"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// unreadStores knows the stores that write only ordered lines that nothing reads. What they store is dead, so waves
// that differ only in that are alike. A store to a line of one agent is left alone, since that tells its wave apart anyway.
type unreadStores struct {
	isRead  map[*wave.Instr]bool
	adopted map[*wave.Instr]bool // those that are not
	dropped *wave.DroppedStores  // nil if there are none
}

func (p *policy) noteStore(t *model.Transfer, unread bool) {
	if !p.Unread || t.Instr.Op.Class != isa.Store {
		return
	}
	// The lanes of a flat store may go elsewhere another time.
	isRead := !unread || t.Instr.Op.Space == isa.Flat
	if known, seen := p.knowledge.stores.isRead[t.Instr]; !seen || isRead && !known {
		if p.notes.stores == nil {
			p.notes.stores = map[*wave.Instr]bool{}
		}
		p.notes.stores[t.Instr] = p.notes.stores[t.Instr] || isRead
	}
}

func (k *Knowledge) learnStore(in *wave.Instr, isRead bool) {
	if k.stores.isRead == nil {
		k.stores.isRead = map[*wave.Instr]bool{}
	}
	known, seen := k.stores.isRead[in]
	k.stores.isRead[in] = known || isRead
	k.loadsGrew = k.loadsGrew || isRead && k.stores.adopted[in] || !isRead && !seen
}

// adopt reports whether the hashes of waves have changed. With forget, it starts from nothing, since lines have changed their class.
func (u *unreadStores) adopt(forget bool) (changed bool) {
	if forget {
		clear(u.isRead)
	}
	unread := map[*wave.Instr]bool{}
	for in, isRead := range u.isRead {
		if !isRead {
			unread[in] = true
		}
	}
	if maps.Equal(unread, u.adopted) {
		return false
	}
	if u.adopted, u.dropped = unread, nil; len(unread) > 0 {
		u.dropped = wave.NewDroppedStores(unread)
	}
	return true
}

func (p *policy) HashRegisters(w *wave.Wave) uint64 {
	if dropped := p.knowledge.stores.dropped; p.Unread && dropped != nil {
		return dropped.Hash(w)
	}
	return w.Hash()
}
