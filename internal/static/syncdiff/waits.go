package syncdiff

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// registers is a set of scalar, vector and accumulation registers. Higher vector banks fold onto the first.
type registers [3][4]uint64

func (set *registers) update(o isa.Operand, present bool) (held bool) {
	if !o.IsReg() {
		return false
	}
	for reg := o.Reg; reg < o.Reg+uint16(o.Count); reg++ {
		word, bit := &set[o.File-isa.Scalar][reg/64%4], uint64(1)<<(reg%64)
		held = held || *word&bit != 0
		if *word &^= bit; present {
			*word |= bit
		}
	}
	return held
}

// pending holds, for each counter, the registers whose loads may be outstanding.
type pending [access.NumCounters]registers

func (p *pending) include(other *pending) (grew bool) {
	for c := range p {
		for file := range p[c] {
			for w, word := range other[c][file] {
				grew = grew || word&^p[c][file][w] != 0
				p[c][file][w] |= word
			}
		}
	}
	return grew
}

// deliberateWaits finds the waits that are fences, and for each the counters that it drains as one.
// The rest only fetch a register, and come and go with the schedule.
func (r *reader) deliberateWaits() map[int]uint8 {
	deliberate := map[int]uint8{}
	r.everLoaded = pending{}
	arriving := make([]pending, len(r.Blocks))
	settled := make([]bool, len(r.Blocks))
	for again := true; again; {
		again = false
		for b, block := range r.Blocks {
			if settled[b] {
				continue
			}
			settled[b] = true
			leaving := arriving[b]
			for i := block.First; i < block.End; i++ {
				r.track(&leaving, i, deliberate)
			}
			for _, succ := range block.Succs {
				if arriving[succ].include(&leaving) {
					settled[succ], again = false, again || succ <= b
				}
			}
		}
	}
	return deliberate
}

func (r *reader) track(p *pending, i int, deliberate map[int]uint8) {
	in := &r.Insts[i]
	if in.Op.Class == isa.Wait {
		deliberate[i] = r.drain(p, i)
		return
	}
	if in.Op.Class < isa.Message || in.Op.Class > isa.Permute || !in.Returns() {
		return
	}
	counter := r.Access(i).Counter
	for _, set := range [...]*pending{p, &r.everLoaded} {
		set[counter].update(in.Dst[0], true)
		if in.Op.Space == isa.Flat {
			set[access.LDSCounter].update(in.Dst[0], true)
		}
	}
}

// mayBeForRegister reports whether wait i holds up arithmetic on a register that loads on each of some counters
// also fill. Compilers leave such waits behind when one that they add later makes them needless.
func (r *reader) mayBeForRegister(i int, counters uint8) bool {
	next, _ := r.afterWaits(i)
	in := &r.Insts[next]
	var buffer [2 * isa.MaxRegs]isa.Operand
	used := in.Writes(in.Reads(buffer[:0]))
	for c, loaded := range r.everLoaded {
		if counters>>c&1 != 0 && !slices.ContainsFunc(used, func(o isa.Operand) bool { return loaded.update(o, false) }) {
			return false
		}
	}
	return in.Op.Class == isa.ALU
}

// drain applies wait i, and returns the counters on which it has no reason but to order memory.
func (r *reader) drain(p *pending, i int) (counters uint8) {
	next, found := r.afterWaits(i)
	var buffer [2 * isa.MaxRegs]isa.Operand
	used := r.Insts[next].Writes(r.Insts[next].Reads(buffer[:0]))
	limits := r.Access(i).Waits
	for c := range access.NumCounters {
		limit, named := limits.Limit(c)
		if !named {
			continue
		}
		// Compilers drain loads ahead of a loop, so as not to wait in it.
		needed := (!found || indexesRegisters(&r.Insts[next])) && p[c] != registers{}
		for _, o := range used {
			needed = p[c].update(o, false) || needed
		}
		if limit == 0 {
			p[c] = registers{}
			if !needed && c != access.ScalarCounter && !r.isRoutine(i, next) {
				counters |= 1 << c
			}
		}
	}
	return counters
}

// indexesRegisters reports whether an instruction starts a move to or from a register that is chosen at run time.
func indexesRegisters(in *isa.Inst) bool {
	return in.Op.Name == "s_set_gpr_idx_on" || strings.Contains(in.Op.Name, "_movrel")
}

// afterWaits returns the instruction that wait i holds up. None is found if a branch or another block comes first.
func (r *reader) afterWaits(i int) (next int, found bool) {
	for end := r.Blocks[r.BlockOf(i)].End; i+1 < end; {
		if i++; !r.isFiller(i) {
			class := r.Insts[i].Op.Class
			return i, class != isa.Branch && class != isa.CondBranch
		}
	}
	return i, false
}

// beforeWaits returns the instruction that wait i follows, or -1.
func (r *reader) beforeWaits(i int) int {
	for i >= 0 && r.isFiller(i) {
		i--
	}
	return i
}

// mayBeForVolatile reports whether wait i stands where the one that follows any volatile load does.
func (r *reader) mayBeForVolatile(i int) bool {
	previous := r.beforeWaits(i)
	next, _ := r.afterWaits(i)
	class := r.Insts[next].Op.Class
	return (class == isa.ALU || class == isa.Load) && previous >= 0 && r.Insts[previous].Op.Class == isa.Load && r.isMarked(previous)
}

func (r *reader) isFiller(i int) bool {
	op := r.Insts[i].Op
	return op.Class == isa.Wait || op.Class == isa.Nop || op.Name == "s_set_vgpr_msb"
}

// isRoutine reports whether wait i belongs to the calling convention, to the acquire of the access before it, or to a
// volatile load.
func (r *reader) isRoutine(i, next int) bool {
	previous := r.beforeWaits(i)
	switch class := r.Insts[next].Op.Class; {
	case previous < 0, class == isa.SetPC, class == isa.Call:
		return true
	case class == isa.Cache && r.Access(next).Invalidates != 0:
		class = r.Insts[previous].Op.Class
		return class == isa.Load || class == isa.Atomic
	case r.mayBeForVolatile(i):
		frames := r.Object.Frames(r.Insts[i].Addr)
		return len(frames) > 0 && slices.Equal(frames, r.Object.Frames(r.Insts[previous].Addr))
	}
	return false
}
