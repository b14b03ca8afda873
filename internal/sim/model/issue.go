package model

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// pollCost is what an access past the caches takes from a wave's quantum, so that a spin on a line
// that is not known to be shared soon yields.
const pollCost = 64

// issue turns a memory instruction into requests (rule 2). Those that the policy does not defer take effect at once.
func (st *Stepper) issue(g *Group, w *Wavefront, in *wave.Instr, hasTurn bool) *Fault {
	if !hasTurn && !st.uncounted && st.Policy.Yields(w, in) {
		w.status = contended
		return nil
	}
	r := &st.prepared
	if err := w.Registers.Prepare(in, r); err != nil {
		return faultOf(err)
	}
	if st.uncounted && st.moveAtOnce(g, w, r) {
		return nil
	}
	t := &st.issuing
	*t = Transfer{Instr: in, Operands: r, Access: st.AccessOf(g.Kernel, in), Serial: w.Serial + 1}
	if in.Op.Unit == isa.ScalarMemory {
		t.Path = ScalarPath
	}
	whole, fault := st.checkRequest(g.Kernel, t)
	if fault != nil {
		return fault
	}
	direct := whole != nil && st.isDirect(g, whole, t)
	st.pieces = st.pieces[:0]
	if !direct && st.splitAndAsk(g, w, t) && !hasTurn {
		w.status = contended
		return nil
	}
	if err := w.Registers.Issue(r); err != nil {
		return faultOf(err)
	}
	w.Serial++
	for _, l := range st.listeners {
		l.OnIssue(g, w, t, whole)
	}
	if t.LoadsToLDS() {
		for lane := range members(r.Lanes &^ r.Global) {
			clear(g.ownLDS()[r.ToLDS[lane]:][:r.LDSBytes()]) // a buffer's range check has dropped it
		}
	}
	if direct {
		st.performDirectly(g, w, t, whole)
	}
	st.submitAll(g, w, t)
	if hasTurn {
		g.FixOrder(w)
	}
	return nil
}

// moveAtOnce is the rest of issue for most loads and stores of a wave that needs no counters. It reports false, and has done
// nothing, for the others and for any that may be a fault.
func (st *Stepper) moveAtOnce(g *Group, w *Wavefront, r *wave.Request) bool {
	if !r.IsPlain() || r.Global|r.LDS != r.Lanes {
		return false
	}
	t, k := &st.issuing, g.Kernel
	t.Instr, t.Operands = r.Instr, r
	var within *memory.Allocation
	var in window
	changes := &st.state.activity.Local
	switch {
	case r.Global != 0:
		var fault *Fault
		if t.Access = st.AccessOf(k, r.Instr); t.polls() {
			return false
		}
		if within, fault = st.checkGlobal(k.Dispatch, r); fault != nil || within == nil {
			return false
		}
		in, changes = window{within.Base, within.Bytes}, &st.state.activity.Global
	case r.End > uint64(k.LDSBytes):
		return false
	case r.Instr.Op.Class == isa.Store:
		in.bytes = g.ownLDS()
	default:
		in.bytes = g.LDS
	}
	w.Registers.Pass(r)
	w.Serial++
	for _, l := range st.listeners {
		l.OnIssue(g, w, t, within)
	}
	if moveWhole(w, r, in) {
		*changes++
	}
	return true
}

func (st *Stepper) checkRequest(k *Kernel, t *Transfer) (whole *memory.Allocation, fault *Fault) {
	r := t.Operands
	if r.LDS != 0 || t.LoadsToLDS() {
		fault = checkLDS(k, r)
	}
	if r.Global != 0 && fault == nil {
		return st.checkGlobal(k.Dispatch, r)
	}
	return nil, fault
}

// isDirect reports whether all global lanes of an instruction can work on their allocation's own bytes.
func (st *Stepper) isDirect(g *Group, a *memory.Allocation, t *Transfer) bool {
	return a.ReadOnly && !t.LoadsToLDS() || st.Policy.Direct(g)
}

// submitAll puts an instruction on its counters, and queues or performs st.pieces and its LDS lanes.
func (st *Stepper) submitAll(g *Group, w *Wavefront, t *Transfer) {
	r := t.Operands
	if t.Instr.Op.Space != isa.LDS {
		late := t.LoadsToLDS() && st.Policy.DefersLDS(g, w, t)
		st.submit(g, w, t, flight{lanes: r.Lanes &^ r.LDS}, late)
		if t.polls() && len(w.Queue) == 0 {
			w.spent += pollCost
		}
	}
	if t.Instr.Op.Space == isa.LDS || t.Instr.Op.Space == isa.Flat {
		t.Path = LDSPath
		st.pieces = st.pieces[:0]
		if r.LDS != 0 {
			t.Piece = Piece{Lanes: r.LDS}
			t.Collides = st.lanesCollide(t, &t.Piece)
			st.pieces = append(st.pieces, t.Piece)
		}
		f := flight{lanes: r.LDS, usesLDS: r.LDS != 0 && len(g.Waves) > 1}
		st.submit(g, w, t, f, r.LDS != 0 && st.Policy.DefersLDS(g, w, t))
	}
}

// submit handles the pieces that are on one counter. With late, all of them are queued.
func (st *Stepper) submit(g *Group, w *Wavefront, t *Transfer, f flight, late bool) {
	if len(st.pieces) == 0 {
		f.instr, f.counter = t.Instr, t.counter()
		st.count(w, f)
		return
	}
	var kept *wave.Request
	var hash uint64
	atOnce, earlier := st.pieces[:0], len(w.Queue)
	for _, t.Piece = range st.pieces {
		f.watched = f.watched || t.Watched
		if _, blocked := st.findBlocker(g, w.Index, w.Queue, Request{Transfer: t}); !blocked && !late && t.Line == nil {
			atOnce = append(atOnce, t.Piece)
			continue
		}
		if kept == nil {
			kept, hash = st.keep(t.Operands)
		}
		queued := *t
		queued.Operands, queued.hash = kept, Mix(hash, t.Addr+uint64(t.Path))
		queued.Access = st.AccessOn(st.LineOf(t.Addr), g.Kernel.Device, t.Access)
		if t.Access.Nontemporal && (t.Access.Hits&^queued.Access.Hits)&access.WithinDevice != 0 {
			st.Relied |= NontemporalUncached
		}
		st.enqueue(g, w, &queued)
		f.pending++
	}
	f.instr, f.counter = t.Instr, t.counter()
	st.count(w, f)
	if len(atOnce) > 0 && earlier > 0 && st.showsIssue(t) {
		g.fixOrderOfFirst(w, earlier)
	}
	if kept == nil {
		st.performTogether(g, w, t, atOnce, f.lanes&^t.Operands.Private)
		return
	}
	for _, t.Piece = range atOnce {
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

func (st *Stepper) enqueue(g *Group, w *Wavefront, t *Transfer) {
	w.Queue = append(w.Queue, Request{Transfer: t})
	if t.Path == LDSPath || t.LoadsToLDS() {
		t.LDSLines = AppendLDSLines(nil, t.Operands)
	}
	for _, l := range st.listeners {
		l.OnQueue(g, w, t)
	}
	if st.Observe != nil {
		st.emitIssued(g, w, t)
	}
}
