package reduce

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// awaiting is a wave that stands in an await. Its loads are the last requests in its queue.
type awaiting struct {
	*await
	wave   int
	loop   uint64 // hash of the wave as it began
	chosen int    // undecided until the first of its loads takes effect
}

const undecided = -1

// awaits is what is known of them on one machine.
type awaits struct {
	machine          *model.Machine
	adopted, learned map[*wave.Instr]bool  // the loads whose every turn must be searched
	used             map[*pollingLoop]bool // since the last adoption

	judged sync.Map // by key; nil where the wave does not spin
	count  atomic.Int64
}

func (a *awaits) adopt(forget bool) {
	if forget {
		clear(a.learned)
	}
	a.adopted, a.used = maps.Clone(a.learned), map[*pollingLoop]bool{}
}

func newAwaits(m *model.Machine) *awaits {
	return &awaits{machine: m, learned: map[*wave.Instr]bool{}, used: map[*pollingLoop]bool{}}
}

// remember spares the steppers judging one await twice.
func (a *awaits) remember(key uint64, judge func() *await) *await {
	const most = 1 << 14
	if known, ok := a.judged.Load(key); ok {
		return known.(*await)
	}
	if a.count.Add(1)%most == 0 {
		a.judged.Clear()
	}
	judged := judge()
	a.judged.Store(key, judged)
	return judged
}

// UsedAwaits reports whether any wave has stood in an await since the last adoption.
func (k *Knowledge) UsedAwaits() bool { return len(k.awaits.used) > 0 }

// checkConstants gives up the awaits whose loops read, besides their polls, what something writes or shares.
func (k *Knowledge) checkConstants() {
	for loop := range k.awaits.used {
		for addr, bytes := range loop.constants {
			if line := k.lines[addr]; line != nil && (line.conflicts || line.all.written.Overlaps(bytes)) {
				k.awaits.learned[loop.polls[0].Instr] = true
			}
		}
	}
}

func (n *groupNotes) awaitOf(w *model.Wavefront) int {
	return slices.IndexFunc(n.awaits, func(a awaiting) bool { return a.wave == w.Index })
}

func firstLoad(w *model.Wavefront) int {
	return slices.IndexFunc(w.Queue, func(r model.Request) bool { return r.Instr.Returns() })
}

// updateAwaits shows each await what memory holds now, and begins one for each wave that has come to spin.
func (p *policy) updateAwaits(s *model.State) {
	for index, g := range s.Workgroups {
		for i, a := range notesOf(g).awaits {
			if next := p.lookAgain(g, &a); next != a.await {
				g = p.st.OwnGroup(index)
				p.ownNotes(g).awaits[i].await = next
			}
		}
		for _, w := range g.Waves {
			if g.Changed() && s.Owns(g) && w.Changed() && !w.Stopped() && notesOf(g).awaitOf(w) < 0 {
				p.beginAwait(g, w)
			}
		}
		if g.Changed() && s.Owns(g) {
			p.dropBrokenAwaits(g)
		}
	}
}

// dropBrokenAwaits voids the pass if it finds any. Their waves take their turns from here on.
func (p *policy) dropBrokenAwaits(g *model.Group) {
	for i, a := range slices.Backward(notesOf(g).awaits) {
		if a.broken || p.holdsUpOthers(g, &a) {
			if p.notes.brokenAwaits = append(p.notes.brokenAwaits, a.polls[0].Instr); a.repolls[a.polls[0].Instr] {
				p.notes.brokenAwaits = slices.AppendSeq(p.notes.brokenAwaits, maps.Keys(a.repolls)) // or each would cost a pass
			}
			notes := p.ownNotes(g)
			notes.awaits = slices.Delete(notes.awaits, i, i+1)
		}
	}
}

// holdsUpOthers reports whether another wave of the CU must wait for the loads of an await, and not just for one turn.
// One that asks for the same single word may: it could have issued first, and that order is searched too.
func (p *policy) holdsUpOthers(g *model.Group, a *awaiting) bool {
	w := g.Waves[a.wave]
	waitsAlong := func(other *model.Wavefront) bool {
		return a.start.Together && len(other.Queue) == 1 && isGlobalLoad(other.Queue[0].Instr) &&
			isOneWord(other.Queue[0].Operands) && other.Queue[0].Operands.Low == a.polls[0].Low
	}
	loads := w.Queue[firstLoad(w):]
	follows := func(r model.Request) bool {
		return r.Path == model.WriteBackPath || slices.ContainsFunc(loads, func(load model.Request) bool { return load.Line == r.Line })
	}
	return loads[0].Ranked() && slices.ContainsFunc(g.Waves, func(other *model.Wavefront) bool {
		return other != w && !waitsAlong(other) && (slices.ContainsFunc(other.Queue, follows) || !other.Stopped() && p.st.DrainsCU(g.Kernel, other.Registers.Next()))
	})
}

func (p *policy) lookAgain(g *model.Group, a *awaiting) *await {
	if a.chosen != undecided {
		return a.await
	}
	h, current, fits := observe(p.st, g, a.polls, a.history)
	if !fits {
		return &await{pollingLoop: a.pollingLoop, broken: true}
	} else if current == a.current {
		return a.await
	}
	key := hashAwait(a.loop, a.polls, h, &current)
	return p.knowledge.awaits.remember(key, func() *await {
		next := &await{pollingLoop: a.pollingLoop, key: key, history: h, current: current}
		if a.exit == nil {
			next.pollingLoop = new(*a.pollingLoop)
			next.broken = !next.findExit()
		} else {
			next.broken = !next.judge()
		}
		return next
	})
}

func (p *policy) beginAwait(g *model.Group, w *model.Wavefront) {
	polls := p.pollsOf(g, w)
	if polls == nil {
		return
	}
	h, current, _ := observe(p.st, g, polls, make(history, len(polls)))
	loop := model.Mix(model.Mix(w.HashApartFromRegisters(), p.HashRegisters(w.Registers)), dispatchKey(g.Kernel))
	key := hashAwait(loop, polls, h, &current)
	a := p.knowledge.awaits.remember(key, func() *await {
		l := newPollingLoop(p.machine, g.Kernel, w, polls)
		spinning := l.spin(h)
		if spinning == nil {
			return nil
		}
		a := &await{pollingLoop: l, key: key, history: h}
		a.broken = !l.learnTurns(spinning, h) || !a.findExit()
		return a
	})
	if a == nil {
		return
	}
	if p.notes.loops = append(p.notes.loops, a.pollingLoop); a.counts {
		p.st.Relied |= model.LongWaits
	}
	notes := p.ownNotes(g)
	notes.awaits = append(notes.awaits, awaiting{a, w.Index, loop, undecided})
}

// pollsOf returns the queued loads of a wave that waits for them, if their turns add states and they could be an await.
func (p *policy) pollsOf(g *model.Group, w *model.Wavefront) (polls []poll) {
	first := firstLoad(w)
	if first < 0 || p.knowledge.awaits.adopted[w.Queue[first].Instr] || !p.st.HoldsUp(w, w.Queue[first].Transfer, w.Registers.Next()) {
		return nil
	}
	loads := w.Queue[first:]
	if isOneWord(loads[0].Operands) && len(loads) == 1 && !p.knowledge.loops.adoptedWide[loads[0].Operands.Low] ||
		slices.ContainsFunc(loads, func(r model.Request) bool { return !p.mayAwait(g, r) }) {
		return nil
	}
	for len(loads) > 0 {
		t, lanes := loads[0].Transfer, uint64(0)
		if slices.ContainsFunc(polls, func(earlier poll) bool { return earlier.Instr.Destination().Overlaps(t.Instr.Destination()) }) {
			return nil
		}
		for ; len(loads) > 0 && loads[0].Serial == t.Serial; loads = loads[1:] {
			lanes |= loads[0].Lanes
		}
		for offset, unit := 0, p.machine.UnitBytes(); offset < t.Operands.Bytes; offset += unit {
			polls = append(polls, poll{t.Operands, t.Instr.Access, lanes, offset, min(unit, t.Operands.Bytes-offset)})
		}
	}
	if len(polls) > mostPolls || slices.ContainsFunc(polls, func(each poll) bool { return !p.isOneRequest(w, &each) }) {
		return nil
	}
	return polls
}

// mayAwait holds for a load that no cache answers, and that cannot be part of a race.
func (p *policy) mayAwait(g *model.Group, r model.Request) bool {
	furthest := access.Agent + access.Scope(flag(p.machine.Peers))
	return r.Path == model.VectorPath && isGlobalLoad(r.Instr) && r.Line != nil && r.Line.Cached.Empty() && r.Access.Hits == 0 &&
		p.knowledge.intents.Of(g.Kernel.Kernel.Object, r.Instr.Addr, false).Towards(furthest)
}

// isOneRequest reports whether each lane of a poll gets all its bytes from one queued request.
func (p *policy) isOneRequest(w *model.Wavefront, each *poll) bool {
	unit, queued := uint64(p.machine.UnitBytes()), uint64(0)
	for _, r := range w.Queue {
		for lane := range eachLane(r.Lanes * flag(r.Instr == each.Instr)) {
			addr := each.addr(lane)
			queued |= flag(addr >= r.Addr && addr+uint64(each.size) <= r.Addr+unit && each.BytesOf(lane) == each.Bytes) << lane
		}
	}
	return queued == each.lanes
}

// performAwaited follows each load of an await. The first makes the choice for all.
func (p *policy) performAwaited(g *model.Group, w *model.Wavefront, t *model.Transfer) {
	index := notesOf(g).awaitOf(w)
	if index < 0 || !t.Instr.Returns() {
		return
	}
	notes := p.ownNotes(g)
	a := &notes.awaits[index]
	if a.chosen == undecided {
		a.chosen = p.st.Earlier()
	}
	for i := 0; i < len(a.polls) && a.chosen > 0; i++ {
		each := &a.polls[i]
		for lane := range eachLane(t.Lanes * flag(each.Instr == t.Instr)) {
			w.OwnRegisters().DeliverBytes(t.Instr, lane, each.offset, a.history[i][lane][a.choices[a.chosen][lane].of(i)])
		}
	}
	// Only a look for a hang takes a turn that the await leaves out.
	if firstLoad(w) < 0 || len(a.choices) == 0 {
		notes.awaits = slices.Delete(notes.awaits, index, index+1)
	}
}
