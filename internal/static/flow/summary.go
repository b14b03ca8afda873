package flow

import (
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// summary is what scans need to know of an instruction, in a quarter of its size.
type summary struct {
	touches   signature
	writes    [2]run
	block     int32
	memos     int32 // see values.memos
	waits     access.Waits
	counter   access.Counter // its own
	inOrderOn uint8          // a bit for each counter on which it completes in order
	traits
}

type traits uint16

const (
	leadsBlock traits = 1 << iota
	inMemory          // Func.Memory lists it
	waits
	unordered
	setsExec
	setsSCC
	mayFillSlot
	fillsSlot
	endsBlock
	undecoded
	namesStack // it reads the base of the stack's aperture
)

func (t traits) has(some traits) bool { return t&some != 0 }

// results are the registers in which a function may return a value. Compiled code reads no other that a call changes.
var results = isa.Operand{File: isa.Vector, Count: 32}

// fill works out all that does not depend on where the instruction stands.
func (s *summary) fill(m mode, in *isa.Inst) {
	*s = summary{}
	switch in.Op.Class {
	case isa.Nop:
	case isa.ALU:
		s.addRegisters(in)
		if in.Op.Name == "v_writelane_b32" {
			s.traits |= mayFillSlot
		}
		if in.Src[0].Is(isa.Special, isa.PrivateBase) {
			s.traits |= namesStack
		}
	case isa.Wait:
		s.waits, s.traits = m.meaningOf(in).Waits, waits
	default:
		s.addRegisters(in)
		s.addEffects(m, in)
	}
}

func (f *Func) listEffects() {
	f.Memory, f.jumps, f.Undecoded, f.castsStack = f.Memory[:0], f.jumps[:0], 0, false
	f.spills.reset(f)
	for i := range f.summaries {
		traits := f.summaries[i].traits
		if !traits.has(inMemory | mayFillSlot | endsBlock | undecoded | namesStack) {
			continue
		}
		f.castsStack = f.castsStack || traits.has(namesStack)
		if traits.has(inMemory) {
			f.Memory = append(f.Memory, i)
		}
		if traits.has(mayFillSlot) {
			f.noteSpill(i)
		}
		if traits.has(endsBlock) {
			f.jumps = append(f.jumps, jump{from: i})
		}
		if traits.has(undecoded) {
			f.Undecoded++
		}
	}
}

func (s *summary) addRegisters(in *isa.Inst) {
	touches, second := implicit, in.Dst[1]
	touches.add(in.Dst[0])
	touches.add(in.Src[0])
	touches.add(in.Src[1])
	if second.File|in.Src[2].File|in.Src[3].File != isa.None || in.Dual.Op != nil {
		if in.Dual.Op != nil {
			second = in.Dual.Dst
			for _, o := range &in.Dual.Src {
				touches.add(o)
			}
		}
		touches.add(second)
		for _, o := range in.Src[2:] {
			touches.add(o)
		}
		s.writes[1] = runOf(second)
	}
	s.touches, s.writes[0] = touches, runOf(in.Dst[0])
	if in.Op.WritesSCC {
		s.traits |= setsSCC
		if in.Src[1].File == isa.None { // a saveexec does not name EXEC
			var buffer [isa.MaxRegs]isa.Operand
			for _, o := range in.Writes(buffer[:0]) {
				if o.Is(isa.Scalar, isa.EXEC) {
					s.writes[1] = runOf(o)
				}
			}
		}
	}
	if s.writes[0].first == isa.EXEC || s.writes[1].first == isa.EXEC {
		s.traits |= setsExec
	}
}

func (s *summary) addEffects(m mode, in *isa.Inst) {
	switch in.Op.Class {
	case isa.Unknown:
		s.traits |= undecoded
		s.waitForAll() // what seems to follow may be the rest of it
	case isa.Load, isa.Store, isa.Atomic, isa.Cache, isa.Permute, isa.Message:
		s.traits |= inMemory
		a := m.meaningOf(in)
		if s.counter = a.Counter; !a.InOrder() {
			s.traits |= unordered
		} else if s.inOrderOn = 1 << a.Counter; in.Op.Space == isa.Flat {
			s.inOrderOn |= 1 << access.LDSCounter
		}
		if in.Op.Class == isa.Store && (in.Op.Space == isa.Scratch || in.Op.Space == isa.Buffer) {
			s.traits |= mayFillSlot
		}
	case isa.Call:
		s.traits |= inMemory
		s.writes[1] = runOf(results)
		s.waitForAll() // as every function does first
	case isa.Barrier, isa.BarrierSignal, isa.BarrierWait, isa.Sleep, isa.Trap:
		s.traits |= inMemory
	case isa.Branch, isa.CondBranch, isa.SetPC, isa.AddPC, isa.End:
		s.traits |= endsBlock
	}
	if aborts(in) {
		s.traits |= endsBlock
	}
}

func (s *summary) waitForAll() {
	s.traits |= waits
	for c := range access.NumCounters {
		s.waits = s.waits.With(c, 0)
	}
}

// addWrites adds the places that a block writes to a set.
func (f *Func) addWrites(set *placeSet, block *Block) {
	var all traits
	for i := block.First; i < block.End; i++ {
		s := &f.summaries[i]
		all |= s.traits
		set.addRun(s.writes[0])
		if s.writes[1].count > 0 {
			set.addRun(s.writes[1])
		}
		if s.has(fillsSlot) {
			first, data := f.spilled(i)
			for word := range place(data.Count) {
				set.add(first + word)
			}
		}
	}
	if all.has(setsSCC) {
		set.add(scc)
	}
}

// writesPlace reports whether instruction i writes p.
func (f *Func) writesPlace(i int, p place) bool {
	s := &f.summaries[i]
	switch {
	case p == scc:
		return s.has(setsSCC)
	case p < firstLane:
		return s.writes[0].has(p) || s.writes[1].has(p)
	case !s.has(fillsSlot):
		return false
	}
	first, data := f.spilled(i)
	return p-first < place(data.Count)
}
