package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// ldsTouch is one instruction of one wave using one block of LDS between two barriers.
type ldsTouch struct {
	block    uint64
	epoch    uint64
	site     uint64
	wave     int
	writes   updates
	collides bool
}

// loadUnit stands for the wave of a load that goes straight to LDS, which keeps no order with any wave.
const loadUnit = -1

// ldsRecord finds the LDS instructions that race. All others can take effect as they are issued.
type ldsRecord struct {
	touches   map[ldsTouch]model.Bytes
	blocks    map[uint64][]ldsTouch
	unbounded map[uint64]bool // sites that no barrier keeps to one epoch
	shared    map[uint64]bool
	adopted   map[uint64]bool
	loadsIn   bool // some load goes straight to LDS
}

func newLDSRecord() ldsRecord {
	return ldsRecord{
		touches: map[ldsTouch]model.Bytes{}, blocks: map[uint64][]ldsTouch{},
		unbounded: map[uint64]bool{}, shared: map[uint64]bool{}, adopted: map[uint64]bool{},
	}
}

// DefersLDS notes the LDS side of an instruction, and reports whether it must be queued.
func (p *policy) DefersLDS(g *model.Group, w *model.Wavefront, t *model.Transfer) bool {
	site, record := t.Instr.Addr, &p.knowledge.lds
	if p.knowledge.fixed {
		return record.adopted[site]
	}
	touch := ldsTouch{epoch: notesOf(g).epoch, site: site, wave: w.Index, collides: t.Collides}
	if t.LoadsToLDS() {
		touch.wave, touch.writes = loadUnit, otherWrites
	} else if t.Writes() {
		touch.writes = updatesOf(t.Instr, &t.Instr.Access)
	}
	if t.LoadsToLDS() || w.Signalled || w.Admitted {
		p.noteUnbounded(site)
	}
	p.ldsLines = model.AppendLDSLines(p.ldsLines[:0], t.Operands)
	for _, line := range p.ldsLines {
		if touch.block = line.Addr; !line.Bytes.Without(record.touches[touch]).Empty() {
			if p.notes.ldsTouches == nil {
				p.notes.ldsTouches = map[ldsTouch]model.Bytes{}
			}
			p.notes.ldsTouches[touch] = p.notes.ldsTouches[touch].Or(line.Bytes)
		}
	}
	return record.adopted[site]
}

// noteUncoveredLDS is called where a wave lets a barrier open.
func (p *policy) noteUncoveredLDS(w *model.Wavefront) {
	for in := range w.UncoveredLDS() {
		p.noteUnbounded(in.Addr)
	}
}

func (p *policy) noteUnbounded(site uint64) {
	if !p.knowledge.fixed && !p.knowledge.lds.unbounded[site] && !slices.Contains(p.notes.unbounded, site) {
		p.notes.unbounded = append(p.notes.unbounded, site)
	}
}

func (r *ldsRecord) learnTouch(touch ldsTouch, bytes model.Bytes) (grew bool) {
	known, seen := r.touches[touch]
	if !seen {
		r.blocks[touch.block] = append(r.blocks[touch.block], touch)
	}
	r.touches[touch] = known.Or(bytes)
	r.loadsIn = r.loadsIn || touch.wave == loadUnit
	return r.findRaces(touch)
}

func (r *ldsRecord) learnUnbounded(site uint64) (grew bool) {
	r.unbounded[site] = true
	for touch := range r.touches {
		grew = touch.site == site && r.findRaces(touch) || grew
	}
	return grew
}

func (r *ldsRecord) findRaces(a ldsTouch) (grew bool) {
	before := len(r.shared)
	if a.collides {
		r.shared[a.site] = true
	}
	for _, b := range r.blocks[a.block] {
		apart := a.wave != b.wave || a.wave == loadUnit && a.site != b.site
		if apart && (a.writes != b.writes || !a.writes.commute()) && (a.epoch == b.epoch || r.unbounded[a.site] || r.unbounded[b.site]) &&
			r.touches[a].Overlaps(r.touches[b]) {
			r.shared[a.site], r.shared[b.site] = true, true
		}
	}
	return len(r.shared) > before
}
