package wave

import "sync"

// pair is a value in every lane: its low words and, if it has 64 bits, its high words.
type pair [2]*row

// alu is a wave with the working space that one instruction needs. Keeping that apart keeps clones small.
type alu struct {
	*Wave
	lo, hi uint // the lanes to compute; inactive ones between them give results that are dropped
	part   *part

	src      [3]pair
	dst      pair
	selector uint64 // a source with a bit for each lane
	flags    uint64 // a result with a bit for each lane

	real    [4][maxLanes]float64 // a floating-point operation's sources and result
	fetched [3][2]row
	uniform [3][2]uniformRows
	results [2][2]row
	spare   row
	from    laneMap

	moved        [1]part // an instruction with M0 added to its registers
	movedSources [3]source

	products *productSpace
}

var aluPool = sync.Pool{New: func() any {
	x := new(alu)
	for i := range x.src {
		x.src[i] = pair{&noBits, &noBits}
	}
	x.dst = pair{&x.results[0][0], &x.results[0][1]}
	return x
}}

func (w *Wave) borrowALU() *alu {
	x := aluPool.Get().(*alu)
	x.Wave = w
	return x
}

func (x *alu) release() { aluPool.Put(x) }

// The loops below are small enough to be inlined, and take their argument with them. So the operations that
// matter for speed are written as func(x *alu) { x.map2(func...) }, and the others as binary(func...).

func (x *alu) map2(f func(a, b uint32) uint32) {
	a, b, d := x.src[0][0][:], x.src[1][0][:], x.dst[0][:]
	for i, hi := x.lo, min(x.hi, maxLanes); i < hi; i++ {
		d[i] = f(a[i], b[i])
	}
}

func (x *alu) map3(f func(a, b, c uint32) uint32) {
	a, b, c, d := x.src[0][0][:], x.src[1][0][:], x.src[2][0][:], x.dst[0][:]
	for i, hi := x.lo, min(x.hi, maxLanes); i < hi; i++ {
		d[i] = f(a[i], b[i], c[i])
	}
}

// each visits the lanes to compute.
func (x *alu) each(f func(lane uint)) {
	for i, hi := x.lo, min(x.hi, maxLanes); i < hi; i++ {
		f(i)
	}
}

// test sets the flag of each lane to f's result, which is 0 or 1.
func (x *alu) test(f func(lane uint) uint64) {
	var flags uint64
	for i, lo := min(x.hi, maxLanes), x.lo; i > lo; {
		i--
		flags += flags + f(i&63)
	}
	x.flags = flags << (x.lo & 63)
}

func unary(f func(a uint32) uint32) func(*alu) {
	return func(x *alu) {
		a, d := x.src[0][0], x.dst[0]
		x.each(func(i uint) { d[i] = f(a[i]) })
	}
}

func binary32(f func(a, b uint32) uint32) func(*alu) { return func(x *alu) { x.map2(f) } }

func ternary(f func(a, b, c uint32) uint32) func(*alu) { return func(x *alu) { x.map3(f) } }

func binary64(f func(a, b uint64) uint64) func(*alu) {
	return func(x *alu) {
		a, b, d := x.src[0].words(), x.src[1].words(), x.dst.words()
		x.each(func(i uint) { d.set(i, f(a.get(i), b.get(i))) })
	}
}

// words is a pair in a form that the compiler keeps in registers.
type words struct{ low, high *row }

// words checks its rows for nil once, outside the loop that uses them.
func (p *pair) words() words { return words{(*row)(p[0][:]), (*row)(p[1][:])} }

func (v words) get(lane uint) uint64 { return uint64(v.low[lane]) | uint64(v.high[lane])<<32 }

func (v words) set(lane uint, value uint64) {
	v.low[lane], v.high[lane] = uint32(value), uint32(value>>32)
}

func (r *row) fill(value uint32) {
	for i := 0; i < maxLanes; i += 4 {
		r[i], r[i+1], r[i+2], r[i+3] = value, value, value, value
	}
}

// uniformRows remembers rows that hold one value in every lane, since a loop reads the same scalars again and again.
type uniformRows [16]row

func (u *uniformRows) holding(value uint32) *row {
	r := &u[value*0x9e3779b1>>28]
	if r[0] != value {
		r.fill(value)
	}
	return r
}

// merge copies the bits in a mask from the given lanes of another row.
func (r *row) merge(from *row, lanes uint64, mask uint32) {
	if lo, hi := span(lanes); mask == allBits && isRun(lanes) {
		copy(r[lo:hi], from[lo:hi])
		return
	}
	for i := range setBits(lanes) {
		r[i] ^= (r[i] ^ from[i]) & mask
	}
}

const allBits = ^uint32(0)
