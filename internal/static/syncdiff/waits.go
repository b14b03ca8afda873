package syncdiff

import (
	"math"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// counters is a set of wait counters.
type counters uint8

func (set counters) has(c access.Counter) bool { return set>>c&1 != 0 }

// neededWaits returns, for each wait for 0, the counters on which it fetches a register. Such waits come and go with
// the schedule, and the rest are fences. Partial waits count for nothing here, since a compiler may distrust them.
func (r *reader) neededWaits() map[int]counters {
	needed := map[int]counters{}
	r.loads = r.loads[:0]
	for _, i := range r.Memory {
		if in := &r.Insts[i]; !in.Dst[0].IsReg() || in.Op.Class == isa.Call {
			continue
		}
		for flight := range r.Flights(i) {
			flight.Touching, flight.Unordered = r.Insts[i].Dst[0], true
			r.loads = append(r.loads, flight)
			flight.Covered = func(wait int) {
				// Compilers drain loads ahead of a loop, so as not to wait in it.
				if next, found := r.afterWaits(wait); !found || indexesRegisters(&r.Insts[next]) || r.uses(next, flight.Touching) {
					needed[wait] |= 1 << flight.Counter
				}
			}
			r.Follow(flight, func(k int) bool { return !r.isFetchedFor(k, flight) })
		}
	}
	return needed
}

// isFetchedFor reports whether instruction i needs what a load brings, which a partial wait must then have fetched.
func (r *reader) isFetchedFor(i int, load flow.Flight) bool {
	return r.uses(i, load.Touching) && !r.Access(i).ReturnsLast(r.Target, load.Counter)
}

// uses reports whether instruction i reads or writes any of some registers.
func (r *reader) uses(i int, registers isa.Operand) bool {
	var buffer [2 * isa.MaxRegs]isa.Operand
	registers.Half = isa.Whole
	return slices.ContainsFunc(r.Insts[i].Writes(r.Insts[i].Reads(buffer[:0])), registers.Overlaps)
}

// addWait adds the step of wait i, given the counters on which a register needs it.
func (r *reader) addWait(i int, needed counters) {
	s := r.add(i, wait, r.Access(i))
	for c := range access.NumCounters {
		switch limit, named := s.meaning.Waits.Limit(c); {
		case limit > 0:
			s.spares[c] = r.stepsSpared(i, c)
		case named && !needed.has(c) && c != access.ScalarCounter && !r.isRoutine(i):
			s.deliberate |= 1 << c
		}
	}
	if s.deliberate != 0 && (r.mayBeForRegister(i, s.deliberate) || r.mayBeForVolatile(i)) {
		s.traits |= doubtful
	}
}

// stepsSpared counts back from wait i, which is the latest step, to the earliest access that it leaves outstanding.
func (r *reader) stepsSpared(i int, c access.Counter) uint16 {
	earliest := i
	for spared := range r.Spared(i, c) {
		earliest = spared
	}
	k, _ := slices.BinarySearch(r.sources, earliest)
	return uint16(min(len(r.steps)-1-k, math.MaxUint16))
}

// mayBeForRegister reports whether wait i holds up arithmetic on a register that loads on each of some counters
// also fill. Compilers leave such waits behind when one that they add later makes them needless.
func (r *reader) mayBeForRegister(i int, drained counters) bool {
	next, _ := r.afterWaits(i)
	if r.Insts[next].Op.Class != isa.ALU {
		return false
	}
	var buffer [2 * isa.MaxRegs]isa.Operand
	used := r.Insts[next].Writes(r.Insts[next].Reads(buffer[:0]))
	for k := range r.loads {
		if load := &r.loads[k]; drained.has(load.Counter) && slices.ContainsFunc(used, load.Touching.Overlaps) {
			if drained &^= 1 << load.Counter; drained == 0 {
				break
			}
		}
	}
	return drained == 0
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
func (r *reader) isRoutine(i int) bool {
	next, _ := r.afterWaits(i)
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
