package reduce

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// sharedLine says how a line is used.
type sharedLine struct {
	model.LineUse // its Notes point back here, once it is adopted
	addr          uint64
	// If two agents that can run together touch a byte of a line, and one of them writes it, the line is taken to be
	// ordered until some run shows otherwise, and is then shared.
	ordered, shared bool
	personal        bool // neither, but one dispatch both reads and writes it
	alone           bool // waves of one CU conflict on it, but no request for it has been seen in company
	unread          bool
	roundingMatters bool // something reads what its floating-point atomics leave

	loaders   uint64 // the workgroups of the loads that a cache can answer, by loaderBit
	scalar    bool   // a scalar load reads it
	commutes  bool   // all its writes can happen in any order
	heldDirty bool   // a write can stay in an L2
	slot      int    // its place in a footprint
	bit       uint32 // and within that slot, if it is ordered and has to share it
}

// bitsOf returns what stands for some bytes of an ordered line in its slot.
func (l *sharedLine) bitsOf(bytes model.Bytes) uint32 { return cmp.Or(l.bit, bytes.Words()) }

func factsOf(line *model.LineUse) *sharedLine { return line.Notes.(*sharedLine) }

var unused sharedLine

func loaderBit(stream, group int) uint64 { return 1 << ((group + 17*stream) % 64) }

// agent is one path to memory, whose accesses to a line keep their order.
type agent struct {
	stream, order, group int32
	wave                 int16
	scalar               bool
}

func (a agent) runsWith(b agent) bool { return a != b && (a.stream != b.stream || a.order == b.order) }

// mayShareCU ignores the workgroup, because symmetry lets one stand in for another.
func (a agent) mayShareCU(b agent) bool {
	return a.stream == b.stream && a.wave != b.wave && !a.scalar && !b.scalar
}

type lineTouch struct {
	line  uint64
	agent agent
}

// usage is how one agent, or all, have used a line.
type usage struct {
	read, written, cached model.Bytes
	levels, stays         access.Caches
	updates               updates
	collides              bool // its own lanes do
	// leavesOut is the narrowest scope that its atomics which commute are not atomic towards, or 0.
	leavesOut access.Scope
}

// updates is a set of kinds of write. Writes of one kind commute, unless that is otherWrites.
type updates uint16

const (
	otherWrites updates = 1
	// unreadSums are floating-point atomics that return nothing. Their order changes only bytes that nothing reads.
	unreadSums updates = 1 << 15
)

// updatesOf tells apart the atomics that return nothing, and whose order does not change their result.
func updatesOf(in *wave.Instr, a *access.Access) updates {
	op := in.Op
	kind := slices.Index([]isa.AtomicOp{isa.AtomicAdd, isa.AtomicSub, isa.AtomicAnd, isa.AtomicOr, isa.AtomicXor, isa.AtomicMin, isa.AtomicMax}, op.Atomic)
	switch {
	case !model.Commutes(in) || a.Hits|a.Stays != 0 || op.Bytes != 4 && kind > 1:
		return otherWrites
	case kind <= 1:
		return 2 << flag(op.Bytes == 8)
	}
	return 2 << (kind + 5*int(op.AtomicType))
}

func (u updates) commute() bool { return u&otherWrites == 0 && u&(u-1) == 0 }

func newUsage(bytes model.Bytes, reads bool, writes updates, a *access.Access) usage {
	only := func(applies bool) model.Bytes { return model.Bytes{bytes[0] * flag(applies), bytes[1] * flag(applies)} }
	return usage{only(reads), only(writes != 0), only(a.Hits != 0), a.Hits, a.Stays, writes, false, 0}
}

func (u usage) or(v usage) usage {
	return usage{
		u.read.Or(v.read), u.written.Or(v.written), u.cached.Or(v.cached), u.levels | v.levels, u.stays | v.stays,
		u.updates | v.updates, u.collides || v.collides, min(cmp.Or(u.leavesOut, v.leavesOut), cmp.Or(v.leavesOut, u.leavesOut)),
	}
}

func (u usage) conflicts(v usage) bool {
	return u.written.Overlaps(v.read) || v.written.Overlaps(u.read) || u.written.Overlaps(v.written) && !(u.updates|v.updates).commute()
}

// isOutOfScope reports whether two agents write a byte, and may lie further apart than one of them is atomic.
func (u usage) isOutOfScope(v usage, a, b agent) bool {
	leavesOut := u.or(v).leavesOut
	return leavesOut != 0 && u.written.Overlaps(v.written) && (a.stream != b.stream || leavesOut <= access.Agent && a.group != b.group)
}

type lineRecord struct {
	learned, adopted    sharedLine
	all                 usage
	agents              []agent
	dispatches          []dispatchUse
	conflicts, withinCU bool // two agents do; they can be waves of one CU
	accompanied         bool // a wave has gone on to other accesses while its request for the line was queued
	unordered           bool
}

// dispatchUse is what all agents of one dispatch do to a line.
type dispatchUse struct {
	stream, order int32
	reads, writes bool
}

func (k *Knowledge) used(line uint64) *sharedLine {
	if record := k.lines[line]; record != nil {
		return &record.adopted
	}
	return &unused
}

// DefersLine notes a piece of an access, and returns its line if that is shared.
func (p *policy) DefersLine(g *model.Group, w *model.Wavefront, t *model.Transfer, piece *model.Piece) *model.LineUse {
	k, addr := g.Kernel, p.machine.LineOf(piece.Addr)
	a := p.machine.AccessOn(addr, k.Device, t.Access)
	var writes updates
	if t.Writes() {
		writes = updatesOf(t.Instr, &a)
	}
	if p.isUnreadSum(t, &a, addr) {
		writes = unreadSums
	}
	u := newUsage(piece.Bytes, !t.Writes() || t.IsAtomic() && !writes.commute(), writes, &a)
	if u.collides = piece.Collides && writes != unreadSums; writes != 0 && writes.commute() && !p.knowledge.fixed {
		if scope := p.knowledge.intents.Of(k.Kernel.Object, t.Instr.Addr, false).Scope; scope < access.Agent || scope < access.System && p.machine.Peers {
			u.leavesOut = scope + 1
		}
	}
	p.noteLine(addr, agent{int32(k.Stream), int32(k.Order), int32(g.ID), int16(w.Index), t.Path == model.ScalarPath}, u)
	line := p.knowledge.used(addr)
	if line.shared {
		p.noteStore(t, false)
		return &line.LineUse
	}
	piece.Watched = line.ordered
	piece.Unread = line.unread && p.Unread && !p.machine.IsExpected(addr)
	p.noteStore(t, piece.Unread && line.ordered)
	// Were another workgroup to stand in for this one, a line that both use would pass for unshared.
	if !line.ordered && !notesOf(g).pinned && (line.personal || t.Writes()) {
		p.ownNotes(g).pinned = true
	}
	return nil
}

func (p *policy) isUnreadSum(t *model.Transfer, a *access.Access, line uint64) bool {
	return t.IsAtomic() && t.Instr.Op.AtomicType >= isa.AtomicFloat && !t.Instr.Returns() && a.Hits|a.Stays == 0 &&
		p.knowledge.IgnoresUnreadSums && !p.knowledge.used(line).roundingMatters && !p.machine.IsExpected(line)
}

func (p *policy) DefersHost(stream int, addr uint64, bytes model.Bytes, writes bool) *model.LineUse {
	p.noteLine(addr, agent{stream: int32(stream), group: model.NoGroup}, newUsage(bytes, !writes, otherWrites*updates(flag(writes)), &access.Access{}))
	if line := p.knowledge.used(addr); line.shared {
		return &line.LineUse
	}
	return nil
}

func (p *policy) noteLine(line uint64, a agent, u usage) {
	touch := lineTouch{line, a}
	if known := p.knowledge.touches[touch]; p.knowledge.fixed || known.or(u) == known {
		return
	}
	if p.notes.touches == nil {
		p.notes.touches = map[lineTouch]usage{}
	}
	p.notes.touches[touch] = p.notes.touches[touch].or(u)
}

// noteCompany is called when a wave goes on while it has requests queued. A request that is always alone may as well
// be issued at the moment when it takes effect, so its issue need be no choice.
func (p *policy) noteCompany(g *model.Group, w *model.Wavefront) {
	for _, r := range w.Queue {
		if r.Line == nil || !factsOf(r.Line).alone {
			continue
		}
		if addr := factsOf(r.Line).addr; !slices.Contains(p.notes.accompanied, addr) {
			p.notes.accompanied = append(p.notes.accompanied, addr)
		}
		// The pass is void, but what it finds must still be possible.
		g.FixOrder(w)
	}
}
