package monitor

import "github.com/wavecheck/wavecheck/internal/gpu/access"

// visitLoadToLDS is the side in LDS of a load into it. Bytes that are unwritten at its source become so here.
func (v *visit) visitLoadToLDS(memory []byte, counter access.Counter) {
	r, s, size := v.r, &v.g.lds, uint64(v.r.LDSBytes())
	var blocks uint64
	for lane := range members(r.Lanes) {
		to := uint64(r.ToLDS[lane])
		blocks |= s.blocks(to, to+size)
		clear(s.unwritten[to:][:size])
	}
	for _, at := range v.l.copiedUnwritten {
		s.unwritten[at], s.incomplete, s.era = 0xff, s.incomplete|blocks, s.era+1
	}
	if v.l.copiedUnwritten = v.l.copiedUnwritten[:0]; !v.watch.findsRaces {
		return
	}
	if blocks&s.logged.byAny != 0 {
		v.l.flushLog(v.g, memory)
	}
	v.prepare(true, counter, nil)
	v.enterLDS(memory)
	v.role, v.signals, v.part = role{records: true}, false, 0
	v.stamp.traits = v.stamp.traits&^(3<<scopeShift) | writes | intoLDS
	v.w.lastLoadToLDS, v.w.released, s.unsettled.bySeveral = v.stamp, nil, s.unsettled.bySeveral|blocks
	var from, to uint64
	for lane := range members(r.Lanes) {
		if at := uint64(r.ToLDS[lane]); at != to || to == from || lane != v.lane+int((to-from)/size) {
			v.visitRun(from, to)
			v.lane, from, to = lane, at, at
		}
		to += size
	}
	v.visitRun(from, to)
	v.page = nil
}

// loadedIntoLDS is written for a load into LDS, as far as memory tells.
func (v *visit) loadedIntoLDS(from, to uint64) []byte {
	r, size := v.r, v.r.LDSBytes()
	v.buffer = v.buffer[:0]
	for lane := v.lane; uint64(len(v.buffer)) < to-v.start; lane++ {
		if v.buffer = append(v.buffer, zeroPage[:size]...); r.Global>>lane&1 != 0 {
			v.watch.monitor.space.Flat().Read(r.Addr[0][lane], v.buffer[len(v.buffer)-size:][:r.BytesOf(lane)])
		}
	}
	return v.buffer[from-v.start : to-v.start]
}
