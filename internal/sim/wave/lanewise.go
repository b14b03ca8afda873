package wave

import (
	"math"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Lanewise runs a wave so that each lane stands for itself alone, beside other lanes in any state. It takes only
// instructions in which no lane depends on another, and goes both ways wherever the code asks whether any lane is set.
type Lanewise struct {
	*Wave
	// Possible holds the lanes that can come this way.
	Possible uint64
	// ForOthers is set if the latest such question found some lane set, and it cannot have been one of those.
	ForOthers bool
	// Together is set where all lanes are given the same values. The wave then runs as it is, and goes one way only.
	Together bool

	masks    liveSet // the scalar registers that hold a bit for each lane; the others are the same for all
	nonEmpty liveSet // the masks in which some lane is known to be set
}

// NewLanewise begins with a copy of a wave.
func NewLanewise(w *Wave) Lanewise {
	l := Lanewise{Wave: w.Clone(), Possible: w.allLanes}
	l.classify(l.maskAt(isa.EXEC), true, w.Exec() != 0)
	return l
}

// Fork returns an independent copy.
func (l Lanewise) Fork() Lanewise {
	l.Wave = l.Clone()
	return l
}

func (l *Lanewise) maskAt(reg uint16) isa.Operand {
	return isa.Operand{File: isa.Scalar, Reg: reg, Count: uint8(l.lanes / 32)}
}

func (l *Lanewise) isMask(o isa.Operand) bool {
	return o.File == isa.Scalar && l.masks.holdsAny([]isa.Operand{o})
}

// isMaskAsNumber reports whether an operand shows each lane the bits of the others.
func (l *Lanewise) isMaskAsNumber(o isa.Operand) bool { return l.isMask(o) && o.Type != isa.LaneMask }

func (l *Lanewise) classify(o isa.Operand, isMask, nonEmpty bool) {
	if o.File == isa.Scalar {
		mark(l.masks.scalar[:], o, isMask || o.Overlaps(execRegisters))
		// Writing half of a mask ends what is known of the whole.
		mark(l.nonEmpty.scalar[:], l.maskAt(o.Reg&^uint16(l.lanes/maxLanes)), false)
		mark(l.nonEmpty.scalar[:], o, nonEmpty)
	}
}

// Step executes the next instruction, which must not be of class Memory, unless one lane would depend on another.
// If the other lanes could change the way, it returns the wave that has gone the other way.
func (l *Lanewise) Step() (other *Lanewise, ok bool) {
	in := l.pc
	if l.Together {
		return nil, l.Execute(in) == nil
	}
	var buffer [2][isa.MaxRegs]isa.Operand
	reads, writes := in.Reads(buffer[0][:0]), in.Writes(buffer[1][:0])
	_, crossesLanes := crossLaneOps[in.Op.Name]
	switch {
	case crossesLanes, in.shuffle.lanes != nil, in.wholeWave != nil, in.indexes, l.mode&modeIndexing != 0,
		in.jumps() && in.Op.Class != isa.Branch && in.Op.Class != isa.CondBranch, slices.ContainsFunc(writes, isAlwaysLive),
		slices.ContainsFunc(in.Src[:], func(o isa.Operand) bool { return o.Is(isa.Special, isa.VCCZ) || o.Is(isa.Special, isa.EXECZ) }):
		return nil, false
	case in.Op.Class == isa.CondBranch:
		return l.branch(in)
	case in.Class == Compute && in.Op.Unit != isa.VectorUnit && slices.ContainsFunc(reads, l.isMask):
		return l.combineMasks(in)
	case slices.ContainsFunc(reads, l.isMaskAsNumber), l.Execute(in) != nil:
		return nil, false
	}
	for _, o := range writes {
		l.classify(o, in.Op.Unit == isa.VectorUnit, false)
	}
	return nil, true
}

// MayLoad reports whether no lane of the next instruction, a load, depends on another.
func (l *Lanewise) MayLoad() bool {
	var buffer [isa.MaxRegs]isa.Operand
	return l.Together || !isAlwaysLive(l.pc.destination) && !slices.ContainsFunc(l.pc.Reads(buffer[:0]), l.isMaskAsNumber)
}

// IssueLoad is Issue for such a load.
func (l *Lanewise) IssueLoad(r *Request) error {
	l.classify(l.pc.destination, false, false)
	return l.Issue(r)
}

func isAlwaysLive(o isa.Operand) bool {
	return o.File == isa.Accum || o.File == isa.Vector && o.Reg+uint16(o.Count) > trackedVGPRs
}

func (l *Lanewise) branch(in *Instr) (other *Lanewise, ok bool) {
	var tested isa.Operand
	switch in.Op.Cond {
	case isa.IfEXECZ, isa.IfEXECNZ:
		tested = l.maskAt(isa.EXEC)
	case isa.IfVCCZ, isa.IfVCCNZ:
		tested = l.maskAt(isa.VCC)
	}
	if !l.isMask(tested) {
		return nil, l.Execute(in) == nil
	}
	takenIfAny := in.Op.Cond == isa.IfEXECNZ || in.Op.Cond == isa.IfVCCNZ
	return l.askAny(tested, l.read(in, tested), func(w *Wave, some bool) { w.pc = either(some == takenIfAny, in.target, in.next) }), true
}

// askAny answers whether any lane of a mask is set, in both ways unless that is known. in holds the mask, if any register does.
func (l *Lanewise) askAny(in isa.Operand, lanes uint64, answer func(w *Wave, some bool)) (other *Lanewise) {
	if l.nonEmpty.holdsAny([]isa.Operand{in}) {
		answer(l.Wave, true)
		return nil
	}
	other = new(l.Fork())
	some, none := either(lanes != 0, l, other), either(lanes != 0, other, l)
	some.ForOthers = some.Possible&lanes == 0
	some.classify(in, true, true)
	answer(some.Wave, true)
	none.Possible, none.ForOthers = none.Possible&^lanes, false
	none.write(in, 0)
	none.classify(in, false, false)
	answer(none.Wave, false)
	return other
}

// maskFacts is what is known of all lanes of an operand, those that are not followed too.
type maskFacts struct {
	isMask, nonEmpty bool
	value            uint64 // if it is no mask
}

func (l *Lanewise) factsOf(in *Instr, o isa.Operand) maskFacts {
	if l.isMask(o) {
		return maskFacts{isMask: true, nonEmpty: l.nonEmpty.holdsAny([]isa.Operand{o})}
	}
	value := l.read(in, o) & l.allLanes
	return maskFacts{nonEmpty: value != 0, value: value}
}

// combined returns the facts of a bitwise operation's result.
func (l *Lanewise) combined(f func(a, b uint64) uint64, a, b maskFacts) maskFacts {
	extremes := func(m maskFacts) [2]uint64 {
		return either(m.isMask, [2]uint64{0, math.MaxUint64}, [2]uint64{m.value, m.value})
	}
	always, ever, whereA, whereB := l.allLanes, uint64(0), l.allLanes, l.allLanes
	for _, x := range extremes(a) {
		for _, y := range extremes(b) {
			always, ever = always&f(x, y), ever|f(x, y)&l.allLanes
			whereA, whereB = whereA&f(math.MaxUint64, y), whereB&f(x, math.MaxUint64)
		}
	}
	return maskFacts{always != ever, always != 0 || a.nonEmpty && whereA == l.allLanes || b.nonEmpty && whereB == l.allLanes, always}
}

// combineMasks executes a scalar instruction that reads a mask.
func (l *Lanewise) combineMasks(in *Instr) (other *Lanewise, ok bool) {
	name := in.Op.Name[:max(0, strings.LastIndexByte(in.Op.Name, '_'))]
	name, saves := strings.CutSuffix(name, "_saveexec")
	exec := l.maskAt(isa.EXEC)
	a, b, to := in.Src[0], either(saves, exec, in.Src[1]), either(saves, exec, in.Dst[0])
	f, setIfAny := scalarLogic[name], true
	switch name {
	case "s_cmp_eq", "s_cmp_lg":
		f, setIfAny = scalarLogic["s_xor"], name == "s_cmp_lg"
	case "s_cselect":
		f, a = scalarLogic["s_mov"], either(l.scc, a, b)
	}
	if f == nil || !strings.HasSuffix(in.Op.Name, either(l.lanes == maxLanes, "64", "32")) {
		return nil, false
	}
	before, lanes := l.factsOf(in, exec), f(l.read(in, a), l.read(in, b))&l.allLanes
	result := l.combined(f, l.factsOf(in, a), l.factsOf(in, b))
	if l.Execute(in) != nil {
		return nil, false
	}
	if l.classify(to, result.isMask, result.nonEmpty); saves {
		l.classify(in.Dst[0], true, before.nonEmpty)
	}
	if !in.Op.WritesSCC || l.live().flags&liveSCC == 0 || !result.isMask {
		return nil, true
	}
	return l.askAny(to, lanes, func(w *Wave, some bool) { w.scc = some == setIfAny }), true
}

// HashWay is equal for waves that will be followed alike.
func (l *Lanewise) HashWay() uint64 {
	live, h := l.live(), hasher(l.Hash()).add(l.Possible, bit[uint64](l.ForOthers))
	for i, registers := range live.scalar {
		h = h.add(l.masks.scalar[i]&registers, l.nonEmpty.scalar[i]&registers)
	}
	return uint64(h)
}

// HashShared hashes the live state that all lanes share.
func (l *Lanewise) HashShared() uint64 {
	live := l.live()
	h := hasher(0).add(l.pc.Addr, uint64(l.mode)<<1|bit[uint64](l.scc && live.flags&liveSCC != 0))
	h = h.add(0, either(live.flags&liveClock != 0, uint64(hasher(0).add(l.clock, l.delay)), 0))
	for reg := range live.scalars() {
		h = h.add(uint64(reg), either(l.holdsMask(reg), math.MaxUint64, uint64(l.sgpr[reg])))
	}
	return uint64(h)
}

func (l *Lanewise) holdsMask(reg uint) bool { return l.masks.scalar[reg/64]>>(reg%64)&1 != 0 }

// HashLane hashes the rest of it for one lane.
func (l *Lanewise) HashLane(lane uint) uint64 {
	live, h := l.live(), hasher(0)
	for reg := range live.scalars() {
		if l.holdsMask(reg) && (l.lanes < maxLanes || reg%2 == lane/32) {
			h = h.add(uint64(reg), uint64(l.sgpr[reg]>>(lane%32)&1))
		}
	}
	registers := either(l.Exec()>>lane&1 != 0, live.active, live.inactive)
	if lane == 0 && !l.nonEmpty.holdsAny([]isa.Operand{execRegisters}) {
		registers.include(&live.idle)
	}
	for reg := range registers.members(len(l.files[0]) / l.lanes) {
		h = h.add(uint64(reg), uint64(l.vgpr(reg)[lane]))
	}
	return uint64(h)
}
