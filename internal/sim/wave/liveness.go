package wave

import (
	"math"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// trackedVGPRs is how many VGPRs can be dead. Those above, and the AGPRs, hold spills and always count.
const trackedVGPRs = 256

type vgprSet [trackedVGPRs / 64]uint64

func (s *vgprSet) include(other *vgprSet) {
	for i := range s {
		s[i] |= other[i]
	}
}

// liveSet holds the state that may yet be read. A write to a VGPR ends the life of its active lanes only,
// so the lanes that are active now and those that are not have a set each.
type liveSet struct {
	scalar           [isa.NumScalar / 64]uint64
	active, inactive vgprSet
	// idle holds the VGPRs whose lane 0 is live if no lane is active, because v_readfirstlane then reads it.
	idle  vgprSet
	flags uint8
}

const (
	liveSCC = 1 << iota
	liveClock
)

var everythingLive = func() liveSet {
	const all = math.MaxUint64
	vgprs := vgprSet{all, all, all, all}
	return liveSet{scalar: [2]uint64{all, all}, active: vgprs, inactive: vgprs, flags: liveSCC | liveClock}
}()

func (l *liveSet) lanesOf(reg uint, exec uint64) uint64 {
	has := func(s *vgprSet) uint64 { return -(s[reg/64] >> (reg % 64) & 1) }
	return has(&l.active)&exec | has(&l.inactive)&^exec | has(&l.idle)&bit[uint64](exec == 0)
}

func (l *liveSet) include(other *liveSet) {
	l.scalar[0], l.scalar[1], l.flags = l.scalar[0]|other.scalar[0], l.scalar[1]|other.scalar[1], l.flags|other.flags
	l.active.include(&other.active)
	l.inactive.include(&other.inactive)
	l.idle.include(&other.idle)
}

// mark adds an operand's registers to a set, or removes them.
func mark(set []uint64, o isa.Operand, present bool) {
	for reg := uint(o.Reg); reg < min(uint(o.Reg)+uint(o.Count), 64*uint(len(set))); reg++ {
		set[reg/64] = set[reg/64]&^(1<<(reg%64)) | bit[uint64](present)<<(reg%64)
	}
}

// liveness finds what is live before each instruction. Everything is live where control leaves for an unknown
// place, so the result holds however a wave came to the instruction, and whatever its callers and callees do.
func (p *Program) liveness(f *function, dropped *DroppedStores) []liveSet {
	a := analysis{function: f, sets: make([]liveSet, len(f.instrs)), jumps: p.knownJumps(f), dropped: dropped}
	for changed := true; changed; {
		changed = false
		for i := len(f.instrs) - 1; i >= 0; i-- {
			if live := a.before(&f.instrs[i]); live != a.sets[i] {
				a.sets[i], changed = live, true
			}
		}
	}
	return a.sets
}

type analysis struct {
	*function
	sets    []liveSet
	jumps   map[int]knownJump // by the index of their s_getpc
	dropped *DroppedStores    // may be nil
}

func (a *analysis) at(in *Instr) liveSet {
	if in == nil || in.function != a.function {
		return everythingLive
	}
	return a.sets[in.index]
}

func (a *analysis) before(in *Instr) (live liveSet) {
	if jump, ok := a.jumps[in.index]; ok {
		if !jump.fails {
			live = a.at(jump.target)
		}
		for i := jump.last; i >= in.index; i-- {
			live.stepBack(&a.instrs[i])
		}
		return live
	}
	switch {
	case in.Class == End, in.Class == Trap, in.Class == Unsupported:
		return live
	case in.Op.Class == isa.CondBranch:
		live = a.afterBranch(in)
	case in.jumps():
		live = a.at(in.target)
	default:
		live = a.at(in.next)
	}
	a.dropped.stepBack(&live, in)
	return live
}

func (a *analysis) afterBranch(in *Instr) liveSet {
	taken, skipped := a.at(in.target), a.at(in.next)
	if none, some := &taken, &skipped; in.Op.Cond == isa.IfEXECZ || in.Op.Cond == isa.IfEXECNZ {
		if in.Op.Cond == isa.IfEXECNZ {
			none, some = some, none
		}
		none.active, some.idle = vgprSet{}, vgprSet{}
	}
	taken.include(&skipped)
	return taken
}

var execRegisters = isa.Operand{File: isa.Scalar, Reg: isa.EXEC, Count: 2}

// stepBack turns what is live after an instruction into what is live before it.
func (l *liveSet) stepBack(in *Instr) {
	if in.indexes {
		*l = everythingLive
		return
	}
	var buffer [isa.MaxRegs]isa.Operand
	for _, o := range in.Writes(buffer[:0]) {
		l.noteWrite(in, o)
	}
	for _, o := range in.Reads(buffer[:0]) {
		l.noteRead(o)
	}
	if source := in.shuffle.source; source.File == isa.Vector {
		switch in.shuffle.reach {
		case anyLane:
			mark(l.inactive[:], source, true)
		case activeOrFirst:
			mark(l.idle[:], source, true)
		case activeLanes:
		}
	}
	if in.keepsPart {
		l.noteRead(in.Dst[0])
	}
	for _, o := range in.wholeWave {
		if o.File == isa.Vector {
			mark(l.inactive[:], o, true)
		}
	}
	l.noteRead(execRegisters)
	if in.readsClock {
		l.flags |= liveClock
	}
}

func (l *liveSet) noteRead(o isa.Operand) {
	switch {
	case o.File == isa.Scalar:
		mark(l.scalar[:], o, true)
	case o.File == isa.Vector:
		mark(l.active[:], o, true)
	case o.Is(isa.Special, isa.SCC):
		l.flags |= liveSCC
	}
}

func (l *liveSet) noteWrite(in *Instr, o isa.Operand) {
	switch {
	case o.Overlaps(execRegisters):
		l.noteExecChange(in)
	case o.Is(isa.Special, isa.SCC):
		l.flags &^= liveSCC
	case o.File == isa.Scalar:
		mark(l.scalar[:], o, false)
	case o.File == isa.Vector && o.Half == isa.Whole:
		mark(l.active[:], o, false)
	}
}

// noteExecChange accounts for lanes that an instruction may switch on or off.
func (l *liveSet) noteExecChange(in *Instr) {
	after := *l
	mayStop, mayStart := execChange(in)
	if mayStop {
		l.active.include(&after.inactive)
		l.active.include(&after.idle)
		l.inactive.include(&after.idle)
	}
	if mayStart {
		l.inactive.include(&after.active)
	}
}

func execChange(in *Instr) (mayStop, mayStart bool) {
	name, to := in.Op.Name, in.Dst[0]
	same := func(o isa.Operand) bool { return o.Is(isa.Scalar, to.Reg) && o.Count == to.Count }
	savesElsewhere := !to.Overlaps(execRegisters)
	switch name = name[:max(0, strings.LastIndexByte(name, '_'))]; {
	case strings.HasPrefix(name, "v_cmpx"), name == "s_and_saveexec" && savesElsewhere,
		name == "s_and" && (same(in.Src[0]) || same(in.Src[1])), name == "s_and_not1" && same(in.Src[0]):
		return true, false
	case name == "s_or_saveexec" && savesElsewhere, name == "s_or" && (same(in.Src[0]) || same(in.Src[1])):
		return false, true
	}
	return true, true
}
