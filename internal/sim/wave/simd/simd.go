// Package simd holds the loops over lanes that matter for speed. Each has a portable form, and on x86-64 another
// for AVX2, which is chosen at run time and gives the same bits.
package simd

// Width is how many lanes a step of a loop takes. Every range of lanes here is a multiple of it, and not empty.
const Width = 8

// Row is one vector register. In a wave of 32 lanes its second half belongs to the next register.
type Row [64]uint32

// Routines is one implementation of the loops.
type Routines struct {
	// Kernels are by glob patterns for the names of their operations, with spaces between. None is portable:
	// the interpreter's own loops are that.
	Kernels map[string]Kernel
	// WidenHalf and NarrowToHalf convert between f16 and f32, for the kernels on floats.
	WidenHalf, NarrowToHalf Kernel

	// Adjust sets each lane to (from << left >> right) & and ^ xor, where the shift to the right keeps the sign.
	Adjust func(to, from *Row, a Adjustment, lo, hi uint)
	// Merge copies the bits of a mask, in some lanes, from another row that it first shifts to the left.
	Merge func(to, from *Row, lanes uint64, mask, shift uint32)

	// Offsets sets each lane's address to base plus the 32-bit sum of its word and add. It returns the least
	// and the greatest of those sums, and whether each follows the one before by step.
	Offsets func(addresses *[64]uint64, from *Row, base uint64, add, step uint32, lo, hi uint) (least, greatest uint32, stepped bool)
	// Follows returns a bit for each of all 64 lanes whose address follows that of the lane before by step.
	Follows func(addresses *[64]uint64, step uint64) uint64
	// Gather loads so many words for each address into as many registers, which lie stride words apart.
	// It checks no bounds: the bytes must lie in memory, whose first has the address base.
	Gather func(registers []uint32, stride, words int, addresses []uint64, base uint64, memory []byte)
	// Interleave is the reverse of it for addresses that follow each other.
	Interleave func(to []byte, registers []uint32, stride, words int)

	// Multiply adds products of a and b to d, by fused steps in the order of the terms. Every NaN becomes NaN.
	Multiply func(d, a, b []float32, tiles []Tile, terms []Term)
	// WidenF16 and WidenBF16 turn each register of so many lanes into two: its low halves, and its high halves.
	WidenF16, WidenBF16 func(to []float32, from []uint32, lanes int)
	// WidenBytes turns each register into four, one for each byte, which is an integer.
	WidenBytes func(to []float32, from []uint32, lanes int, signed bool)
	// AddIntegers adds floats that are integers below 2^31 to words, with wrapping.
	AddIntegers func(to []uint32, integers []float32)
	// Flush turns what is smaller than a number into a zero of the same sign.
	Flush func(values []float32, smallest float32)
}

// Portable runs everywhere.
var Portable = Routines{
	Adjust: adjust, Merge: merge, Offsets: offsets, Follows: follows, Gather: gather, Interleave: interleave,
	Multiply: multiply, WidenF16: widenF16, WidenBF16: widenBF16, WidenBytes: widenBytes, AddIntegers: addIntegers, Flush: flush,
}

// Host is the fastest that this processor can run.
var Host = hostRoutines()

// Pair is a value in every lane: its low words and, if it has 64 bits, its high words.
type Pair [2]*Row

// Operands are what an operation works on. The result may be a source too.
type Operands struct {
	Src      [3]Pair
	Dst      Pair
	Lo, Hi   uint   // the lanes to compute; inactive ones between them give results that are dropped
	Selector uint64 // a source with a bit for each lane
	Flags    uint64 // a result with a bit for each lane
}

// Kernel is one operation. One on floats rounds to nearest and keeps denormals. It stops before lanes that it
// cannot be sure of, such as those with a NaN, and then raises Lo to the first of them and returns false.
type Kernel func(*Operands) (done bool)
