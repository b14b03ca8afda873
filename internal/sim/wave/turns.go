package wave

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Turns follows a wave round a loop that waits, while nothing that the loop reads changes. It finds the counters:
// the state that changes from turn to turn all the same.
type Turns struct {
	first    *Wave
	counters liveSet
	ran      map[*Instr]*execution
	alien    bool // something else than registers and the clock has changed
}

// execution is what the turns have shown of one instruction.
type execution struct {
	count  int
	result uint64 // of a vector comparison, or else SCC
	varies bool
}

// NewTurns begins at a wave that stands where each turn will end.
func NewTurns(first *Wave) *Turns { return &Turns{first: first, ran: map[*Instr]*execution{}} }

func (in *Instr) compares() bool {
	return strings.HasPrefix(in.Op.Name, "s_cmp") || strings.HasPrefix(in.Op.Name, "v_cmp_")
}

// testsBits reports whether SCC, which the code goes on to use, stands in for a comparison, as after the s_and of count % 4096.
func (in *Instr) testsBits() bool {
	isCarry := strings.HasPrefix(in.Op.Name, "s_add") || strings.HasPrefix(in.Op.Name, "s_sub")
	return !isCarry && in.next != nil && in.next.function == in.function && in.function.live()[in.next.index].flags&liveSCC != 0 &&
		slices.ContainsFunc(in.Writes(nil), func(o isa.Operand) bool { return o.Is(isa.Special, isa.SCC) })
}

// Executed notes an instruction that has just run, and returns how often it has.
func (t *Turns) Executed(w *Wave, in *Instr) int {
	if in.Op.Unit == isa.VectorUnit && w.Exec() == 0 {
		return 0
	}
	e := t.ran[in]
	if e == nil {
		e = &execution{}
		t.ran[in] = e
	}
	result := bit[uint64](w.scc)
	if in.Op.Unit == isa.VectorUnit && in.compares() {
		result = w.read(in, in.Dst[0])
	}
	e.result, e.varies = result, e.varies || e.count > 0 && result != e.result
	e.count++
	return e.count
}

// Ran reports whether an instruction has been part of any turn.
func (t *Turns) Ran(in *Instr) bool { return t.ran[in] != nil }

// End notes the state at the end of a turn.
func (t *Turns) End(w *Wave) {
	live, first := w.live(), t.first
	for reg := range live.scalars() {
		if w.sgpr[reg] != first.sgpr[reg] {
			t.counters.scalar[reg/64] |= 1 << (reg % 64)
		}
	}
	for reg := range live.active.members(len(first.files[0]) / w.lanes) {
		if hasher(0).lanes(w.vgpr(reg), w.Exec()) != hasher(0).lanes(first.vgpr(reg), w.Exec()) {
			t.counters.active[reg/64] |= 1 << (reg % 64)
		}
	}
	t.counters.flags |= live.flags & uint8(liveSCC*bit[uint32](w.scc != first.scc)|liveClock*bit[uint32](w.clock != first.clock || w.delay != first.delay))
	reset := w.Clone()
	reset.copyFrom(first, &t.counters, first.Exec())
	t.alien = t.alien || reset.Hash() != first.Hash() || w.Exec() != first.Exec()
	reset.Release()
}

func (w *Wave) vgpr(reg uint) []uint32 { return w.files[0][reg*uint(w.lanes):][:w.lanes] }

func (l *liveSet) scalars() iter.Seq[uint] { return registersIn(l.scalar[:], isa.NumScalar) }

func (s *vgprSet) members(below int) iter.Seq[uint] { return registersIn(s[:], below) }

func registersIn(set []uint64, below int) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for i, word := range set {
			for n := range setBits(word) {
				if reg := 64*uint(i) + n; reg >= uint(below) || !yield(reg) {
					return
				}
			}
		}
	}
}

// copyFrom takes some state from another wave. Each active lane gets what the first of some lanes of that one holds.
func (w *Wave) copyFrom(other *Wave, set *liveSet, lanes uint64) {
	for reg := range set.scalars() {
		w.sgpr[reg] = other.sgpr[reg]
	}
	for reg := range set.active.members(len(other.files[0]) / w.lanes) {
		for lane := range setBits(w.Exec()) {
			w.vgpr(reg)[lane] = other.vgpr(reg)[bits.TrailingZeros64(lanes)]
		}
	}
	if set.flags&liveSCC != 0 {
		w.scc = other.scc
	}
	if set.flags&liveClock != 0 {
		w.clock, w.delay = other.clock, other.delay
	}
}

// Counters can take a wave's count of its turns back by one.
type Counters struct {
	// HasLimit is set if they are compared with something that the turns have not reached. If not, no later turn is new.
	HasLimit bool

	counters liveSet
	inputs   liveSet // they and all that they are compared with
	first    *Wave
	second   uint64 // hash of the inputs after one turn
}

// Counters returns nil unless the counters have no say in anything but the instructions of the turns, and never meet
// what another wave can change. second is the wave after the first turn, and polls counts the turns of the loop itself.
func (t *Turns) Counters(second *Wave, polls int, isNews func(*Instr) bool) *Counters {
	if t.alien || t.counters == (liveSet{}) || t.first.live() == &everythingLive {
		return nil
	}
	c := &Counters{counters: t.counters, first: t.first}
	spread := influence{Turns: t, polls: polls, isNews: isNews, known: map[*Instr]taint{}, steered: map[*Instr]bool{}}
	if !spread.staysInLoop() {
		return nil
	}
	c.inputs, c.HasLimit = spread.inputs(), spread.hasLimit
	var uniform bool
	if c.second, uniform = second.hashUniform(&c.inputs); !uniform {
		return nil
	}
	return c
}

// CountersAtStandstill is Counters for a wave that will read nothing new, so that the turns have shown all that they decide.
func (t *Turns) CountersAtStandstill(second *Wave) *Counters {
	hash, uniform := second.hashUniform(&t.counters)
	if t.alien || !uniform {
		return nil
	}
	return &Counters{HasLimit: true, counters: t.counters, inputs: t.counters, first: t.first, second: hash}
}

// hashUniform hashes some state, if all active lanes agree on it.
func (w *Wave) hashUniform(set *liveSet) (hash uint64, uniform bool) {
	h := hasher(0).add(either(set.flags&liveClock != 0, uint64(hasher(0).add(w.clock, w.delay)), 0), bit[uint64](w.scc && set.flags&liveSCC != 0))
	for reg := range set.scalars() {
		h = h.add(0, uint64(w.sgpr[reg]))
	}
	exec := w.Exec()
	for reg := range set.active.members(len(w.files[0]) / w.lanes) {
		if exec == 0 {
			return 0, false
		}
		value := w.vgpr(reg)[bits.TrailingZeros64(exec)]
		for lane := range setBits(exec) {
			if w.vgpr(reg)[lane] != value {
				return 0, false
			}
		}
		h = h.add(0, uint64(value))
	}
	return uint64(h), true
}

// IsOneTurnOn reports whether a wave, which stands where the turns end, has counted one more than the first had.
func (c *Counters) IsOneTurnOn(w *Wave) bool {
	hash, uniform := w.hashUniform(&c.inputs)
	return uniform && hash == c.second
}

// TakeBack gives such a wave the first one's counters.
func (c *Counters) TakeBack(w *Wave) { w.copyFrom(c.first, &c.counters, c.first.Exec()) }
