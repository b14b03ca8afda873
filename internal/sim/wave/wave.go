// Package wave runs one wavefront: its registers, its scratch memory and the meaning of each instruction.
// It emits memory requests, and knows no cache, counter, LDS contents or other wave.
package wave

import (
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

const maxLanes = 64

type row = simd.Row

// Wave is the state of one wavefront. Clone, Hash, Prepare and Touches only read it, and may run concurrently.
type Wave struct {
	program  *Program
	pc       *Instr
	lanes    int
	allLanes uint64
	// files holds the VGPRs and the AGPRs, as many as the functions entered so far name.
	files   [2][]uint32
	scratch scratch
	clock   uint64
	delay   uint64 // what the clock has gained since the wave last used memory that others can
	queue   uint64 // the address of its dispatch's
	mode    uint32
	scc     bool
	sgpr    [isa.NumScalar]uint32
}

// UnsupportedError names an instruction or feature that has no semantics here.
type UnsupportedError struct{ What string }

func (e *UnsupportedError) Error() string { return "unsupported: " + e.What }

// FaultError is a bad access that the wave itself sees: scratch out of range, or a jump outside the code.
type FaultError struct{ What string }

func (e *FaultError) Error() string { return e.What }

var wavePool = sync.Pool{New: func() any { return new(Wave) }}

// Clone returns an independent copy.
func (w *Wave) Clone() *Wave {
	c := wavePool.Get().(*Wave)
	spare := c.files
	*c = *w
	for i, file := range w.files {
		c.files[i] = append(spare[i][:0], file...)
	}
	w.scratch.share()
	return c
}

// Release lets a later wave reuse this one's memory. Calling it is optional.
func (w *Wave) Release() {
	w.scratch = scratch{}
	wavePool.Put(w)
}

// Next returns the instruction at the program counter.
func (w *Wave) Next() *Instr { return w.pc }

// Lanes is the size of the wave: 32 or 64.
func (w *Wave) Lanes() int { return w.lanes }

// Exec is the mask of active lanes.
func (w *Wave) Exec() uint64 { return w.laneMask(isa.EXEC) }

func (w *Wave) laneMask(reg uint16) uint64 {
	return (uint64(w.sgpr[reg]) | uint64(w.sgpr[reg+1])<<32) & w.allLanes
}

func (w *Wave) setExec(mask uint64) {
	w.sgpr[isa.EXEC] = uint32(mask)
	if w.lanes == maxLanes {
		w.sgpr[isa.EXEC+1] = uint32(mask >> 32)
	}
}

// Execute performs the next instruction, which must not be of class Memory. After an error the wave has not moved.
func (w *Wave) Execute(in *Instr) error {
	if in.Class >= Wait && in.Class <= Trap {
		w.pc = in.next
		return nil
	}
	x := w.borrowALU()
	defer x.release()
	return x.step(in)
}

// RunCompute executes Compute instructions until the next is of another class, or may touch a watched register,
// or at least limit have run and the last one jumped backwards, so that an endless loop stops at repeatable points.
func (w *Wave) RunCompute(space *Workspace, limit int, watch *RegSet) (ran int, err error) {
	if watch != nil && watch.used == 0 {
		watch = nil
	}
	x := (*alu)(space)
	x.Wave = w
	for in := w.pc; in.Class == Compute && (watch == nil || !in.MayTouch(watch)); in = w.pc {
		if err := x.step(in); err != nil {
			return ran, err
		}
		if ran++; ran >= limit && w.pc.Addr <= in.Addr {
			break
		}
	}
	return ran, nil
}

func (x *alu) step(in *Instr) error {
	x.pc = in.next
	err := in.run(x, in)
	if err != nil {
		x.pc = in
	}
	return err
}

// vector returns the i-th register of an operand in the Vector or Accum file.
func (w *Wave) vector(o isa.Operand, i int) *row {
	return (*row)(w.files[fileIndex(o.File)][(int(o.Reg)+i)*w.lanes:])
}

// register is where a vector register starts, worked out beforehand.
type register struct{ file, start uint32 }

func (p *Program) register(o isa.Operand) register {
	return register{uint32(fileIndex(o.File)), uint32(int(o.Reg) * p.lanes)}
}

// point makes a pair that of one register, or of two.
func (w *Wave) point(pair *simd.Pair, r register, words uint8) {
	file := w.files[r.file&1][r.start:]
	if pair[0] = (*row)(file); words == 2 {
		pair[1] = (*row)(file[w.lanes:])
	}
}

func fileIndex(f isa.File) int { return int(f-isa.Vector) & 1 }

// reserve makes sure that the first count registers of a file exist.
func (w *Wave) reserve(file, count int) {
	// The padding lets the last register of a 32-lane wave be a whole row.
	size := count*w.lanes + maxLanes - w.lanes
	if missing := size - len(w.files[file]); count > 0 && missing > 0 {
		w.files[file] = append(w.files[file], make([]uint32, missing)...)
	}
}

// jump continues at an address of the loaded code.
func (w *Wave) jump(address uint64) {
	w.pc = w.program.instrAt(address - w.program.base)
	if f := w.pc.function; f != nil {
		for file, count := range f.registers {
			w.reserve(file, count)
		}
	}
}
