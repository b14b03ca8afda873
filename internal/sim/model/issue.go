package model

import (
	"math/bits"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// pollCost is what an access past the caches takes from a wave's quantum, so that a spin on a line
// that is not known to be shared soon yields.
const pollCost = 64

// issue turns a memory instruction into requests. Those that no other wave could notice take effect at once.
func (st *Stepper) issue(g *group, w *wavefront, in *wave.Instr, hasTurn bool) *Fault {
	if !hasTurn && st.pausesBefore(w, in) {
		w.status = contended
		return nil
	}
	r := &st.prepared
	if err := w.registers.Prepare(in, r); err != nil {
		return faultOf(err)
	}
	t := &st.issuing
	*t = transfer{instr: in, operands: r, access: st.accessOf(g.kernel, in), serial: w.serial + 1}
	if in.Op.Unit == isa.ScalarMemory {
		t.path = scalarPath
	}
	whole, fault := st.checkRequest(g.kernel, t)
	if fault != nil {
		return fault
	}
	direct := whole != nil && st.isDirect(g, whole, t)
	st.pieces = st.pieces[:0]
	if !direct && st.splitAndNote(g, w, t) && !hasTurn {
		w.status = contended
		return nil
	}
	if err := w.registers.Issue(r); err != nil {
		return faultOf(err)
	}
	w.serial++
	st.watchForSpin(g, w, r, whole)
	if t.loadsToLDS() {
		for lane := range members(r.Lanes &^ r.Global) {
			clear(g.ownLDS()[r.ToLDS[lane]:][:r.LDSBytes()]) // a buffer's range check has dropped it
		}
	}
	if direct {
		st.performDirectly(g, w, t, whole)
	}
	st.submitAll(g, w, t)
	if hasTurn {
		g.lastRank++
		g.rankQueue(w, len(w.queue))
	}
	return nil
}

func (st *Stepper) checkRequest(k *kernel, t *transfer) (whole *memory.Allocation, fault *Fault) {
	r := t.operands
	if r.LDS != 0 || t.loadsToLDS() {
		fault = checkLDS(k, r)
	}
	if r.Global != 0 && fault == nil {
		return st.checkGlobal(k.Device, r)
	}
	return nil, fault
}

// isDirect reports whether all global lanes of an instruction can work on their allocation's own bytes.
func (st *Stepper) isDirect(g *group, a *memory.Allocation, t *transfer) bool {
	return a.ReadOnly && !t.loadsToLDS() || g.kernel.sampling.none() && st.state.isFlat(st.Machine)
}

// splitAndNote fills st.pieces. It reports whether the order of issue matters to the other waves of the CU.
func (st *Stepper) splitAndNote(g *group, w *wavefront, t *transfer) (contends bool) {
	r := t.operands
	unit := st.unitBytes
	if t.path == scalarPath {
		unit = min(unit, scalarLineBytes)
	} else if r.Instr.Op.Class == isa.Atomic {
		unit = max(unit, uint64(r.Bytes))
	}
	st.split(r, unit)
	for i := range st.pieces {
		p := &st.pieces[i]
		if p.line = st.classify(g, w, t, p); p.line == nil {
			continue
		}
		contends = contends || p.line.contended && t.path == vectorPath && g.kernel.sharesQueue && len(g.waves) > 1
		if p.isWide() {
			st.Relied |= WideAccessWhole
		}
	}
	return contends
}

func (p *piece) isWide() bool {
	chunks := 0
	for range p.bytes.chunks() {
		chunks++
	}
	return chunks > 1
}

func (st *Stepper) split(r *wave.Request, unit uint64) {
	if r.Contiguous && r.Global != 0 {
		size, firstLane := uint64(r.Bytes), uint64(bits.TrailingZeros64(r.Global))
		start := r.Addr[0][firstLane]
		end := start + size*uint64(bits.OnesCount64(r.Global))
		for addr := start &^ (unit - 1); addr < end; addr += unit {
			from, to := max(start, addr), min(end, addr+unit)
			lanes := (uint64(1)<<((to-1-start)/size+1) - 1<<((from-start)/size)) << firstLane
			st.pieces = append(st.pieces, piece{addr: addr, size: unit, lanes: lanes, bytes: st.BytesOf(from, to)})
		}
		return
	}
	for lane := range members(r.Global) {
		start, size := r.Addr[0][lane], uint64(r.BytesOf(lane))
		for addr := start &^ (unit - 1); addr < start+size; addr += unit {
			p := st.pieceAt(addr, unit)
			p.lanes |= 1 << lane
			p.bytes = p.bytes.or(st.BytesOf(max(start, addr), min(start+size, addr+unit)))
		}
	}
}

// BytesOf returns the bytes from one address up to another, within one line.
func (m *Machine) BytesOf(from, to uint64) Bytes {
	line := m.LineOf(from)
	return byteRange(from-line, to-line)
}

func (st *Stepper) pieceAt(addr, size uint64) *piece {
	for i := len(st.pieces) - 1; i >= 0; i-- {
		if st.pieces[i].addr == addr {
			return &st.pieces[i]
		}
	}
	st.pieces = append(st.pieces, piece{addr: addr, size: size})
	return &st.pieces[len(st.pieces)-1]
}

// submitAll puts an instruction on its counters, and queues or performs st.pieces and its LDS lanes.
func (st *Stepper) submitAll(g *group, w *wavefront, t *transfer) {
	r := t.operands
	if t.instr.Op.Space != isa.LDS {
		late := t.loadsToLDS() && st.noteLDS(g, w, t)
		st.submit(g, w, t, flight{lanes: r.Lanes &^ r.LDS}, late)
		if t.polls() && len(w.queue) == 0 {
			w.spent += pollCost
		}
	}
	if t.instr.Op.Space == isa.LDS || t.instr.Op.Space == isa.Flat {
		t.path = ldsPath
		st.pieces = st.pieces[:0]
		if r.LDS != 0 {
			st.pieces = append(st.pieces, piece{lanes: r.LDS})
		}
		f := flight{lanes: r.LDS, usesLDS: r.LDS != 0 && len(g.waves) > 1 && st.inPlace == nil}
		st.submit(g, w, t, f, r.LDS != 0 && st.noteLDS(g, w, t))
	}
}

// submit handles the pieces that are on one counter. With late, all of them are queued.
func (st *Stepper) submit(g *group, w *wavefront, t *transfer, f flight, late bool) {
	if len(st.pieces) == 0 {
		f.instr, f.counter = t.instr, t.counter()
		st.count(w, f)
		return
	}
	var kept *wave.Request
	var hash uint64
	atOnce := st.pieces[:0]
	for _, t.piece = range st.pieces {
		if _, blocked := st.findBlocker(g, w.index, w.queue, request{transfer: t}); !blocked && !late && t.line == nil {
			atOnce = append(atOnce, t.piece)
			continue
		}
		if kept == nil {
			kept, hash = st.keep(t.operands)
		}
		queued := *t
		queued.operands, queued.hash = kept, mix(hash, t.addr+uint64(t.path))
		queued.access = st.accessOn(st.LineOf(t.addr), g.kernel.Device, t.access)
		st.enqueue(g, w, &queued)
		f.pending++
	}
	f.instr, f.counter = t.instr, t.counter()
	st.count(w, f)
	if kept == nil {
		st.performTogether(g, w, t, atOnce, f.lanes&^t.operands.Private)
		return
	}
	for _, t.piece = range atOnce {
		st.perform(g, w, t, 0, false)
	}
}

// keptOperands remembers the latest operands that were queued. A search meets the same ones again and again.
type keptOperands [256]struct {
	hash    uint64
	request *wave.Request
}

// keep returns a lasting copy of an instruction's operands, and their hash.
func (st *Stepper) keep(r *wave.Request) (*wave.Request, uint64) {
	hash := hashOperands(r)
	slot := &st.kept[hash%uint64(len(st.kept))]
	if slot.hash != hash || slot.request.Instr != r.Instr {
		slot.hash, slot.request = hash, r.Clone()
	}
	return slot.request, hash
}

func (st *Stepper) enqueue(g *group, w *wavefront, t *transfer) {
	w.queue = append(w.queue, request{transfer: t})
	if t.path == ldsPath || t.loadsToLDS() {
		t.ldsLines = appendLDSLines(nil, t.operands)
	}
	if st.learnsForecasts() {
		st.footprintOf(w).add(t)
	}
	if st.Observe != nil {
		st.emitIssued(g, w, t)
	}
}

// maintain invalidates and writes back. It returns false if the wave must first wait for its turn.
func (st *Stepper) maintain(g *group, w *wavefront, in *wave.Instr, hasTurn bool) bool {
	a := st.accessOf(g.kernel, in)
	if !hasTurn && a.Invalidates != 0 && st.inPlace == nil && st.pauses.decide(st.invalidateContends(g, w, a.Invalidates)) {
		return false
	}
	w.serial++
	if a.Invalidates != 0 {
		st.invalidate(g, w, a.Invalidates)
		st.emitMaintenance(g, w, Invalidated, in, a.Invalidates)
	}
	f := flight{instr: in, counter: a.Counter}
	if t := (transfer{instr: in, access: a, path: writeBackPath, serial: w.serial, hash: in.Addr}); a.WritesBack != 0 {
		_, blocked := st.findBlocker(g, w.index, w.queue, request{transfer: &t})
		if blocked || st.hasDirty(g, a.WritesBack) {
			queued := t
			st.enqueue(g, w, &queued)
			f.pending++
		} else {
			st.emitMaintenance(g, w, Completed, in, a.WritesBack)
		}
	}
	if a.Counter != access.NoCounter {
		st.count(w, f)
	}
	return true
}

// pauses records, or replays, at which invalidates of one step a wave pauses.
type pauses struct {
	bits     uint64
	replayed bool
	count    int
}

func (p *pauses) decide(contends bool) bool {
	bit := uint64(1) << p.count
	p.count++
	if contends && !p.replayed {
		p.bits |= bit
	}
	// Pausing is always allowed, so that is what happens when the bits run out.
	return bit == 0 || p.bits&bit != 0
}

// invalidateContends reports whether a load could still want a line that an invalidate would remove.
func (st *Stepper) invalidateContends(g *group, w *wavefront, levels access.Caches) bool {
	if levels&access.DeviceL2 != 0 && len(st.state.l2s[g.kernel.Device].copies) > 0 {
		return true
	}
	return slices.ContainsFunc(g.copies, func(c lineCopy) bool {
		return c.isIn(levels, g.firstCacheOf(w.index)) && (c.wave == anyWave && g.alive > 1 || g.hasRequests())
	})
}
