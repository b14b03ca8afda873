package wave

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// influence follows the counters of a loop through its function, along every path.
type influence struct {
	*Turns
	polls    int
	isNews   func(*Instr) bool
	known    map[*Instr]taint // before each instruction
	steered  map[*Instr]bool  // those that depend on a counter
	hasLimit bool
}

// taint holds the registers that depend on a counter, and those that depend on what another wave can change.
type taint struct{ count, news liveSet }

func (l *liveSet) keepLive(live *liveSet) {
	l.scalar[0], l.scalar[1], l.flags = l.scalar[0]&live.scalar[0], l.scalar[1]&live.scalar[1], l.flags&live.flags
	for i := range l.active {
		l.active[i] &= live.active[i] | live.inactive[i] | live.idle[i]
	}
}

func (l *liveSet) holdsAny(operands []isa.Operand) bool {
	var read liveSet
	for _, o := range operands {
		read.noteRead(o)
	}
	read.keepLive(l)
	return read != liveSet{}
}

// set makes the results of an instruction part of the set or not. A vector register keeps its inactive lanes.
func (l *liveSet) set(results []isa.Operand, present bool) {
	for _, o := range results {
		switch {
		case present:
			l.noteRead(o)
		case o.File == isa.Scalar:
			mark(l.scalar[:], o, false)
		case o.Is(isa.Special, isa.SCC):
			l.flags &^= liveSCC
		}
	}
}

func (f *influence) staysInLoop() bool {
	start := f.first.pc
	f.known[start] = taint{count: f.counters}
	for work := []*Instr{start}; len(work) > 0; {
		in := work[len(work)-1]
		after, ok := f.across(in)
		if work = work[:len(work)-1]; !ok {
			return false
		}
		for _, next := range successors(in) {
			if next == nil || next.function != start.function {
				if after.count != (liveSet{}) {
					return false
				}
				continue
			}
			before, seen := f.known[next]
			joined := before
			joined.count.include(&after.count)
			joined.news.include(&after.news)
			joined.count.keepLive(&start.function.live()[next.index])
			joined.news.keepLive(&start.function.live()[next.index])
			if (joined != before || !seen) && (joined.count != liveSet{} || f.Ran(next)) {
				f.known[next], work = joined, append(work, next)
			}
		}
	}
	return true
}

func successors(in *Instr) []*Instr {
	switch {
	case in.Class == End, in.Class == Trap:
		return nil
	case in.Op.Class == isa.CondBranch:
		return []*Instr{in.next, in.target}
	case in.jumps():
		return []*Instr{in.target}
	}
	return []*Instr{in.next}
}

// across returns the taint after an instruction, or false if a counter could have an effect that the turns have not shown.
func (f *influence) across(in *Instr) (t taint, ok bool) {
	t = f.known[in]
	t.count.flags &^= liveClock
	reads, writes := in.Reads(nil), in.Writes(nil)
	ran := f.ran[in]
	readsCount, news := t.count.holdsAny(reads), t.news.holdsAny(reads) || in.Class == Memory && f.isNews(in)
	// Whether an instruction runs that some turns leave out is up to a counter.
	count := readsCount || ran != nil && (ran.count != f.polls || in.readsClock)
	isLimit := false
	if count {
		f.steered[in] = true
		isUntracked := func(o isa.Operand) bool { return o.Overlaps(execRegisters) || isAlwaysLive(o) }
		// Which lanes are still there changes nothing in how each of them compares.
		meetsNews := news && (!in.compares() || t.news.holdsAny(in.Src[:]))
		if ran == nil || meetsNews || in.Class > Counted && in.Class != Wait || in.indexes || slices.ContainsFunc(writes, isUntracked) {
			return t, false
		}
		// A comparison that every turn decides alike is a limit that no run reaches.
		isLimit = (in.compares() || in.testsBits()) && !ran.varies && ran.count == f.polls
		count, f.hasLimit = !isLimit || !in.compares(), f.hasLimit || isLimit
	}
	if t.count.set(writes, count); isLimit && !in.compares() {
		t.count.flags &^= liveSCC
	}
	t.news.set(writes, news)
	return t, true
}

// inputs returns what the steered instructions depend on, at the end of a turn.
func (f *influence) inputs() liveSet {
	needed := map[*Instr]liveSet{}
	for grew := true; grew; {
		grew = false
		for in := range f.ran {
			var set liveSet
			for _, next := range successors(in) {
				set.include(new(needed[next]))
			}
			writes := in.Writes(nil)
			feeds := set.holdsAny(writes)
			for _, o := range writes {
				set.noteWrite(in, o)
			}
			if set.inactive = (vgprSet{}); f.steered[in] || feeds {
				set.set(in.Reads(nil), true)
			}
			set.set([]isa.Operand{execRegisters}, false)
			if set.include(new(needed[in])); set != needed[in] {
				needed[in], grew = set, true
			}
		}
	}
	inputs := needed[f.first.pc]
	inputs.include(&f.counters)
	inputs.keepLive(f.first.live())
	return inputs
}
