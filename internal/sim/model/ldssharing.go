package model

import "slices"

// ldsTouch is one instruction of one wave using one block of LDS between two barriers.
type ldsTouch struct {
	block  uint64
	epoch  uint64
	site   uint64
	wave   int
	writes updates
}

// loadUnit stands for the wave of a load that goes straight to LDS, which keeps no order with any wave.
const loadUnit = -1

// ldsRecord finds the LDS instructions that race. All others can take effect as they are issued.
type ldsRecord struct {
	touches   map[ldsTouch]Bytes
	blocks    map[uint64][]ldsTouch
	unbounded map[uint64]bool // sites that no barrier keeps to one epoch
	shared    map[uint64]bool
	adopted   map[uint64]bool
	loadsIn   bool // some load goes straight to LDS
}

func newLDSRecord() ldsRecord {
	return ldsRecord{
		touches: map[ldsTouch]Bytes{}, blocks: map[uint64][]ldsTouch{},
		unbounded: map[uint64]bool{}, shared: map[uint64]bool{}, adopted: map[uint64]bool{},
	}
}

// noteLDS notes the LDS side of an instruction, and reports whether it must be queued.
func (st *Stepper) noteLDS(g *group, w *wavefront, t *transfer) bool {
	site, record := t.instr.Addr, &st.knowledge.lds
	if st.inPlace != nil {
		return g.kernel.sampling.site(site)
	}
	if st.knowledge.fixed {
		return record.adopted[site]
	}
	touch := ldsTouch{epoch: g.epoch, site: site, wave: w.index}
	if t.loadsToLDS() {
		touch.wave, touch.writes = loadUnit, otherWrites
	} else if t.writes() {
		touch.writes = updatesOf(t.instr, &t.instr.Access)
	}
	if t.loadsToLDS() || w.signalled || w.admitted {
		st.noteUnbounded(site)
	}
	st.ldsLines = appendLDSLines(st.ldsLines[:0], t.operands)
	for _, line := range st.ldsLines {
		if touch.block = line.addr; !line.bytes.Without(record.touches[touch]).Empty() {
			if st.notes.ldsTouches == nil {
				st.notes.ldsTouches = map[ldsTouch]Bytes{}
			}
			st.notes.ldsTouches[touch] = st.notes.ldsTouches[touch].or(line.bytes)
		}
	}
	return record.adopted[site]
}

// noteUncoveredLDS is called where a wave lets a barrier open.
func (st *Stepper) noteUncoveredLDS(w *wavefront) {
	for i := range w.flights {
		if f := &w.flights[i]; f.usesLDS {
			st.noteUnbounded(f.instr.Addr)
		}
	}
}

func (st *Stepper) noteUnbounded(site uint64) {
	if !st.knowledge.fixed && !st.knowledge.lds.unbounded[site] && !slices.Contains(st.notes.unbounded, site) {
		st.notes.unbounded = append(st.notes.unbounded, site)
	}
}

func (r *ldsRecord) learnTouch(touch ldsTouch, bytes Bytes) (grew bool) {
	known, seen := r.touches[touch]
	if !seen {
		r.blocks[touch.block] = append(r.blocks[touch.block], touch)
	}
	r.touches[touch] = known.or(bytes)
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
	for _, b := range r.blocks[a.block] {
		apart := a.wave != b.wave || a.wave == loadUnit && a.site != b.site
		if apart && (a.writes != b.writes || !a.writes.commute()) && (a.epoch == b.epoch || r.unbounded[a.site] || r.unbounded[b.site]) &&
			r.touches[a].Overlaps(r.touches[b]) {
			r.shared[a.site], r.shared[b.site] = true, true
		}
	}
	return len(r.shared) > before
}
