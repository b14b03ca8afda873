package reduce

import (
	"cmp"
	"slices"

	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// groupNotes is what the reductions keep with a workgroup.
type groupNotes struct {
	step   *step  // the one that may change them
	epoch  uint64 // names the interval since the last barrier
	pinned bool   // it has used memory that is its own, so no other workgroup can stand in for it

	open       []openAccess
	writeBacks []writeBack
	stale      []staleLine
	awaits     []awaiting
}

// stateNotes is what they keep with a whole state.
type stateNotes struct {
	step *step
	left []leftAccess
	idle []staleLine // in the caches of the workgroups that have yet to start
}

// step has a size, so that no two have one address.
type step struct{ _ byte }

var (
	noGroupNotes groupNotes
	noStateNotes stateNotes
)

func notesOf(g *model.Group) *groupNotes {
	if notes, ok := g.Notes.(*groupNotes); ok {
		return notes
	}
	return &noGroupNotes
}

func stateNotesOf(s *model.State) *stateNotes {
	if notes, ok := s.Notes.(*stateNotes); ok {
		return notes
	}
	return &noStateNotes
}

func (p *policy) thisStep() *step {
	if p.step == nil {
		p.step = new(step)
	}
	return p.step
}

// ownNotes makes the notes of a writable workgroup writable.
func (p *policy) ownNotes(g *model.Group) *groupNotes {
	n := notesOf(g)
	if n.step != p.thisStep() {
		n = &groupNotes{p.step, n.epoch, n.pinned, slices.Clone(n.open), slices.Clone(n.writeBacks), slices.Clone(n.stale), slices.Clone(n.awaits)}
		g.Notes = n
	}
	return n
}

func (p *policy) ownStateNotes() *stateNotes {
	s := p.st.State()
	n := stateNotesOf(s)
	if n.step != p.thisStep() {
		n = &stateNotes{p.step, slices.Clone(n.left), slices.Clone(n.idle)}
		s.Notes = n
	}
	return n
}

func (n *groupNotes) writeBackOf(w *model.Wavefront) int {
	return slices.IndexFunc(n.writeBacks, func(b writeBack) bool { return int(b.wave) == w.Index })
}

// tidy drops the notes that no step can notice, and joins those that say the same, so that states can meet again.
func (p *policy) tidy(s *model.State) {
	for _, g := range s.Workgroups {
		if n := notesOf(g); g.Changed() && s.Owns(g) && len(n.open)+len(n.stale)+len(n.writeBacks) > 0 {
			p.tidyGroup(g)
		}
	}
	n := stateNotesOf(s)
	isOver := func(a leftAccess) bool {
		return s.Ended() || len(s.Work) == 1 && s.Work[0].ID == a.kernel.Stream && s.Work[0].Kernel() != a.kernel
	}
	if slices.ContainsFunc(n.left, isOver) {
		n = p.ownStateNotes()
		n.left = slices.DeleteFunc(n.left, isOver)
	}
	if len(n.idle) > 0 && !s.HasWaitingGroups() {
		p.ownStateNotes().idle = nil
	}
}

func (p *policy) tidyGroup(g *model.Group) {
	n := notesOf(g)
	isDead := func(s staleLine) bool { return !p.matters(g, s) }
	if n.step != p.step && !g.Drained() && !slices.ContainsFunc(n.stale, isDead) {
		return
	}
	n = p.ownNotes(g)
	stale := n.stale
	n.stale = n.stale[:0]
	for _, s := range stale {
		if s.waves != 0 && !isDead(s) {
			n.stale = withStale(n.stale, s)
		}
	}
	n.open = slices.DeleteFunc(n.open, func(a openAccess) bool { return a.writes == 0 && !p.mayBeWritten(&a) })
	if g.Drained() {
		for i := range n.open {
			p.abandon(g.Kernel, &n.open[i])
		}
		n.open = nil
	}
	if n.join(); len(n.open) == 0 {
		n.writeBacks = nil
	}
}

// mayBeWritten reports whether any wave may yet write what an open access has read. Nothing else could meet it.
func (p *policy) mayBeWritten(a *openAccess) bool {
	s, bits := p.st.State(), a.line.bitsOf(a.bytes)
	return !p.Forecast || s.HasWaitingGroups() || len(s.Work) > 1 && hasOuterWork(s) || slices.ContainsFunc(s.Workgroups, func(g *model.Group) bool {
		return slices.ContainsFunc(g.Waves, func(w *model.Wavefront) bool { return future(w, a.line.slot).writes&bits != 0 })
	})
}

// join makes one of the open accesses to a line that have come equally far.
func (n *groupNotes) join() {
	slices.SortStableFunc(n.open, func(a, b openAccess) int { return cmp.Compare(a.line.addr, b.line.addr) })
	kept := n.open[:0]
	for _, a := range n.open {
		i := len(kept) - 1
		for i >= 0 && kept[i].line == a.line && kept[i].progress != a.progress {
			i--
		}
		if i >= 0 && kept[i].line == a.line {
			kept[i].bytes = kept[i].bytes.Or(a.bytes)
		} else {
			kept = append(kept, a)
		}
	}
	n.open = kept
}

func hashBytes(line *sharedLine, bytes model.Bytes) uint64 {
	return model.Mix(model.Mix(line.addr, bytes[0]), bytes[1])
}

func hashStale(lines []staleLine) (sum uint64) {
	for _, s := range lines {
		sum += model.Mix(hashBytes(s.line, s.bytes), uint64(s.level)<<32|uint64(s.waves))
	}
	return sum
}

// hashIn names an instruction by its place among those of its wave that are outstanding, since serial numbers only grow.
func (m mark) hashIn(g *model.Group) uint64 {
	if m == noMark {
		return 0
	}
	return uint64(m.wave+1)<<24 | uint64(g.Waves[m.wave].OutstandingBefore(m.serial))
}

func (p *policy) HashNotes(g *model.Group) (sum uint64) {
	n := notesOf(g)
	if len(g.LDS) > 0 && g.Alive > 0 {
		sum = model.Mix(0, n.epoch)
	}
	for i := range n.open {
		a := &n.open[i]
		h := model.Mix(hashBytes(a.line, a.bytes), uint64(a.writes)<<16|uint64(a.stays)<<8|flag(a.scalar)<<2|flag(a.signalsPeers)<<1|flag(a.knownInGPU))
		h = model.Mix(model.Mix(h, uint64(a.ahead)<<32|uint64(a.done)), uint64(a.leftDie)<<32|uint64(a.leftDevice))
		sum += model.Mix(model.Mix(h, uint64(a.flushing)), a.inFlight.hashIn(g)<<32|a.signal.hashIn(g))
	}
	for _, b := range n.writeBacks {
		sum += model.Mix(uint64(b.levels), b.hashIn(g))
	}
	for _, a := range n.awaits {
		sum += model.Mix(a.key, uint64(a.chosen)<<8|uint64(a.wave))
	}
	return sum + hashStale(n.stale)
}

func (p *policy) HashOutside(s *model.State) uint64 {
	n := stateNotesOf(s)
	sum := s.MemoryHash() + hashStale(n.idle)
	for i := range n.left {
		a := &n.left[i]
		sum += model.Mix(hashBytes(a.line, a.bytes), uint64(a.kernel.Stream)<<48|uint64(a.kernel.Order)<<32|uint64(a.writes)<<1|flag(a.knownInGPU))
	}
	return sum
}
