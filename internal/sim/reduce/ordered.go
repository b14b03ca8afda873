package reduce

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/monitor"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// An access to an ordered line takes effect as it is issued. In its place the state keeps an open access, which lasts
// for as long as the real one could be in flight, dirty or unknown to another wave. Whatever meets an open access
// shows that the line is not ordered after all, and it becomes shared. docs/search.md has the argument.

// waves is a set of the waves of one workgroup.
type waves uint32

const (
	allWaves = ^waves(0)
	noWave   = -1
)

func only(w *model.Wavefront) waves { return 1 << w.Index }

// spread is what a barrier makes of those who know something.
func (known waves) spread() waves { return allWaves * waves(flag(known != 0)) }

// openAccess is some bytes of a line, with how far an access to them is known to have come.
type openAccess struct {
	line  *sharedLine
	bytes model.Bytes
	instr *wave.Instr
	progress
}

type progress struct {
	writes updates // 0 for a load
	scalar bool
	stays  access.Caches

	inFlight mark // the instruction, until a wait of its own wave covers it
	// These hold the waves that know it to be ahead of their own vector requests; to be complete; to be covered by
	// their latest write-back; and to have left the L2 of the die and of the GPU.
	ahead, done, flushing, leftDie, leftDevice waves

	signal       mark // the first deferred write that was issued once it was visible
	signalsPeers bool // it was visible to other GPUs by then
	knownInGPU   bool // such a write has taken effect, and only other GPUs are left to tell
}

// mark names an instruction of a wave.
type mark struct {
	wave   int8
	serial uint32
}

var noMark = mark{wave: noWave}

func markOf(w *model.Wavefront, serial uint32) mark { return mark{int8(w.Index), serial} }

// visible returns the waves that know every workgroup of the GPU to see the access, and those that know it of all GPUs.
func (p *progress) visible() (inGPU, everywhere waves) {
	if inGPU = p.done; p.stays&access.DieL2 != 0 {
		inGPU = p.leftDie
	}
	if p.stays&access.DeviceL2 != 0 {
		return inGPU, p.leftDevice
	}
	return inGPU, inGPU
}

func (a *openAccess) conflicts(b *openAccess) bool {
	return a.line == b.line && a.bytes.Overlaps(b.bytes) && a.writes|b.writes != 0 &&
		(a.writes != b.writes || !a.writes.commute())
}

// writeBack is one that a wave has issued, and no wait has covered.
type writeBack struct {
	mark
	levels access.Caches
}

// atSplitBarrier reports whether a wave runs between its signal and its wait. It then neither tells nor learns anything.
func atSplitBarrier(w *model.Wavefront) bool { return w.Signalled || w.Admitted }

func (p *policy) OnIssue(g *model.Group, w *model.Wavefront, t *model.Transfer, within *memory.Allocation) {
	if within == nil || !within.ReadOnly {
		p.noteCompany(g, w)
	}
	if p.isTrial() {
		return
	}
	p.checkInvalidateOrder()
	for _, piece := range p.st.Pieces() {
		if piece.Watched {
			p.open(g, w, t, &piece)
		}
	}
}

func (p *policy) open(g *model.Group, w *model.Wavefront, t *model.Transfer, piece *model.Piece) {
	addr := p.machine.LineOf(piece.Addr)
	meaning := p.machine.AccessOn(addr, g.Kernel.Device, t.Access)
	a := openAccess{p.knowledge.used(addr), piece.Bytes, t.Instr, progress{
		scalar: t.Path == model.ScalarPath, stays: meaning.Stays, inFlight: markOf(w, t.Serial), signal: noMark,
	}}
	if t.Writes() {
		a.writes = updatesOf(t.Instr, &meaning)
	}
	if !a.scalar {
		a.ahead = only(w)
	}
	if t.Access.Nontemporal && meaning.Hits != t.Access.Hits {
		p.st.Assumes(model.NontemporalUncached)
	}
	notes := p.ownNotes(g)
	if other := p.findRival(g, w, &a); other != nil {
		p.noteOverlap(g, &a, other)
	} else if atSplitBarrier(w) || notes.mayBeStale(w, &a, meaning.Hits) {
		p.noteOverlap(g, &a, &a)
	}
	if a.writes != 0 {
		notes.addStale(&a, access.ScalarCache, allWaves)
	}
	notes.open = append(notes.open, a)
	if p.learnsForecasts() {
		p.footprintOf(w).addUse(a.line.slot, useOf(a.line.bitsOf(a.bytes), a.writes != 0, meaning.Hits))
	}
}

// findRival returns an open access that is not ordered before a new one.
func (p *policy) findRival(g *model.Group, w *model.Wavefront, a *openAccess) *openAccess {
	s := p.st.State()
	for _, other := range s.Workgroups {
		open := notesOf(other).open
		for i := range open {
			b := &open[i]
			if !a.conflicts(b) || b.knownInGPU && other.Kernel.Device == g.Kernel.Device {
				continue
			}
			if other != g || b.done&only(w) == 0 && (a.scalar || b.ahead&only(w) == 0) {
				return b
			}
		}
	}
	left := stateNotesOf(s).left
	for i := range left {
		if b := &left[i]; a.conflicts(&b.openAccess) && !b.precedes(g.Kernel) && !(b.knownInGPU && b.kernel.Device == g.Kernel.Device) {
			return &b.openAccess
		}
	}
	return nil
}

func (p *policy) OnWait(g *model.Group, w *model.Wavefront, in *wave.Instr) {
	if p.isTrial() || len(notesOf(g).open) == 0 || atSplitBarrier(w) {
		return
	}
	notes := p.ownNotes(g)
	var flushed access.Caches
	if i := notes.writeBackOf(w); i >= 0 && !w.InFlight(notes.writeBacks[i].serial) {
		flushed = notes.writeBacks[i].levels
		notes.writeBacks = slices.Delete(notes.writeBacks, i, i+1)
	}
	drainsCU := p.machine.DrainsCU(g.Kernel, in)
	for i := range notes.open {
		a := &notes.open[i]
		switch {
		case int(a.inFlight.wave) == w.Index && !w.InFlight(a.inFlight.serial):
			a.inFlight, a.done = noMark, a.done|only(w)
		case drainsCU && a.ahead == allWaves && a.done&only(w) == 0 && p.st.Assumes(model.ReleaseCoversCU):
			a.done |= only(w)
		}
		if flushed != 0 && a.flushing&only(w) != 0 {
			a.flush(only(w), flushed)
		}
	}
}

func (p *progress) flush(by waves, levels access.Caches) {
	p.flushing, p.done = p.flushing&^by, p.done|by
	if levels&p.stays&access.DieL2 != 0 {
		p.leftDie |= by
	}
	if inGPU, _ := p.visible(); levels&p.stays&access.DeviceL2 != 0 {
		p.leftDevice |= inGPU & by
	}
}

// coverByWriteBack follows rules 7 and 8.
func (p *policy) coverByWriteBack(g *model.Group, w *model.Wavefront, levels access.Caches) {
	notes := p.ownNotes(g)
	if i := notes.writeBackOf(w); i >= 0 {
		notes.writeBacks = slices.Delete(notes.writeBacks, i, i+1)
	}
	notes.writeBacks = append(notes.writeBacks, writeBack{markOf(w, w.Serial), levels})
	for i := range notes.open {
		a := &notes.open[i]
		isOwn := int(a.inFlight.wave) == w.Index && !a.scalar
		if a.done&only(w) != 0 || isOwn || a.ahead == allWaves && p.st.Assumes(model.ReleaseCoversCU) {
			a.flushing |= only(w)
		}
	}
}

// passOn tells all waves of a workgroup what any knew when it came to a barrier.
func (n *groupNotes) passOn(k *model.Kernel) {
	for i := range n.open {
		a := &n.open[i]
		if a.writes != 0 && k.CachePerWave {
			n.addStale(a, access.FirstLevel, a.done.spread()&^a.done)
		}
		if k.SharesQueue {
			a.ahead = a.ahead.spread()
		}
		a.done, a.leftDie, a.leftDevice = a.done.spread(), a.leftDie.spread(), a.leftDevice.spread()
	}
}

// leave takes what a wave that ends has told nobody of out of its workgroup, so that it no longer matters whose it was.
func (p *policy) leave(g *model.Group, w *model.Wavefront) {
	notes := p.ownNotes(g)
	if i := notes.writeBackOf(w); i >= 0 {
		notes.writeBacks = slices.Delete(notes.writeBacks, i, i+1)
	}
	notes.open = slices.DeleteFunc(notes.open, func(a openAccess) bool {
		isLeft := (a.ahead|a.done)&^only(w) == 0 && a.signal == noMark && (a.ahead|a.done != 0 || int(a.inFlight.wave) == w.Index)
		if isLeft {
			p.abandon(g.Kernel, &a)
		}
		return isLeft
	})
	for i := range notes.open {
		a := &notes.open[i]
		if a.flushing &^= only(w); int(a.inFlight.wave) == w.Index {
			a.inFlight = noMark
		}
	}
}

// noteOverlap says that a line is not ordered. The lines that look most like flags become shared first, since the
// others may then turn out to be ordered by them.
func (p *policy) noteOverlap(g *model.Group, a, b *openAccess) {
	if p.notes.overlaps == nil {
		p.notes.overlaps = map[uint64]likeness{}
	}
	likenessOf := func(in *wave.Instr) likeness {
		switch intent := p.knowledge.intents.Of(g.Kernel.Kernel.Object, in.Addr, false); {
		case in.Op.Class == isa.Atomic, intent.Awaited:
			return likeFlag
		case intent.Reason != monitor.Plain:
			return likeAtomic
		}
		return likeData
	}
	p.notes.overlaps[a.line.addr] = max(p.notes.overlaps[a.line.addr], likenessOf(a.instr), likenessOf(b.instr))
}

type likeness uint8

const (
	likeData likeness = iota + 1
	likeAtomic
	likeFlag
)
