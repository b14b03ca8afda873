package wave

import (
	"sync"

	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// alu is a wave with the working space that one instruction needs. Keeping that apart keeps clones small.
type alu struct {
	*Wave
	simd.Operands
	part *part

	real    [4][maxLanes]float64 // a floating-point operation's sources and result
	fetched [3][2]row
	uniform [3][2]uniformRows
	results [2][2]row
	spare   row
	from    laneMap
	padded  [2 * maxLanes]uint32 // a register and then zeros, so that noLane reads zero

	moved        [1]part // an instruction with M0 added to its registers
	movedSources [3]source

	widened   simd.Operands // of a kernel on halves
	floats    [3]row
	addresses [maxLanes]uint64 // of a load
	loaded    [4 * maxLanes]uint32

	products *productSpace
}

// Workspace is what RunCompute works in. One goroutine may use it for any number of waves.
type Workspace alu

// NewWorkspace returns one that is ready for use.
func NewWorkspace() *Workspace {
	x := new(Workspace)
	for i := range x.Src {
		x.Src[i] = simd.Pair{&noBits, &noBits}
	}
	x.Dst = simd.Pair{&x.results[0][0], &x.results[0][1]}
	return x
}

var aluPool = sync.Pool{New: func() any { return (*alu)(NewWorkspace()) }}

func (w *Wave) borrowALU() *alu {
	x := aluPool.Get().(*alu)
	x.Wave = w
	return x
}

func (x *alu) release() { aluPool.Put(x) }

// The loops below are small enough to be inlined, and take their argument with them. So the operations that
// matter for speed are written as func(x *alu) { x.map2(func...) }, and the others as binary(func...).

func (x *alu) map2(f func(a, b uint32) uint32) {
	a, b, d := x.Src[0][0][:], x.Src[1][0][:], x.Dst[0][:]
	for i, hi := x.Lo, min(x.Hi, maxLanes); i < hi; i++ {
		d[i] = f(a[i], b[i])
	}
}

func (x *alu) map3(f func(a, b, c uint32) uint32) {
	a, b, c, d := x.Src[0][0][:], x.Src[1][0][:], x.Src[2][0][:], x.Dst[0][:]
	for i, hi := x.Lo, min(x.Hi, maxLanes); i < hi; i++ {
		d[i] = f(a[i], b[i], c[i])
	}
}

// each visits the lanes to compute.
func (x *alu) each(f func(lane uint)) {
	for i, hi := x.Lo, min(x.Hi, maxLanes); i < hi; i++ {
		f(i)
	}
}

// test sets the flag of each lane to f's result, which is 0 or 1.
func (x *alu) test(f func(lane uint) uint64) {
	var flags uint64
	for i, lo := min(x.Hi, maxLanes), x.Lo; i > lo; {
		i--
		flags += flags + f(i&63)
	}
	x.Flags = flags << (x.Lo & 63)
}

func unary(f func(a uint32) uint32) func(*alu) {
	return func(x *alu) {
		a, d := x.Src[0][0], x.Dst[0]
		x.each(func(i uint) { d[i] = f(a[i]) })
	}
}

func binary32(f func(a, b uint32) uint32) func(*alu) { return func(x *alu) { x.map2(f) } }

func ternary(f func(a, b, c uint32) uint32) func(*alu) { return func(x *alu) { x.map3(f) } }

func binary64(f func(a, b uint64) uint64) func(*alu) {
	return func(x *alu) {
		a, b, d := wordsOf(&x.Src[0]), wordsOf(&x.Src[1]), wordsOf(&x.Dst)
		x.each(func(i uint) { d.set(i, f(a.get(i), b.get(i))) })
	}
}

// words is a pair in a form that the compiler keeps in registers.
type words struct{ low, high *row }

// wordsOf checks the rows for nil once, outside the loop that uses them.
func wordsOf(p *simd.Pair) words { return words{(*row)(p[0][:]), (*row)(p[1][:])} }

func (v words) get(lane uint) uint64 { return uint64(v.low[lane]) | uint64(v.high[lane])<<32 }

func (v words) set(lane uint, value uint64) {
	v.low[lane], v.high[lane] = uint32(value), uint32(value>>32)
}

func fill(r *row, value uint32) {
	for i := 0; i < maxLanes; i += 4 {
		r[i], r[i+1], r[i+2], r[i+3] = value, value, value, value
	}
}

// uniformRows remembers rows that hold one value in every lane, since a loop reads the same scalars again and again.
type uniformRows [16]row

func (u *uniformRows) holding(value uint32) *row {
	r := &u[value*0x9e3779b1>>28]
	if r[0] != value {
		fill(r, value)
	}
	return r
}

// merge copies the bits in a mask from the given lanes of one row to another.
func merge(to, from *row, lanes uint64, mask uint32) {
	if lo, hi := span(lanes); mask == allBits && isRun(lanes) {
		copy(to[lo:hi], from[lo:hi])
		return
	}
	simd.Host.Merge(to, from, lanes, mask, 0)
}

const allBits = ^uint32(0)
