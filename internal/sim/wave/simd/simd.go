// Package simd holds the loops over lanes that matter for speed. Each has a portable form, and on x86-64 another
// for AVX2, which is chosen at run time and gives the same bits.
package simd

// Routines is one implementation of the loops.
type Routines struct {
	// Multiply adds products of a and b to d, by fused steps in the order of the terms. Every NaN becomes NaN.
	Multiply func(d, a, b []float32, tiles []Tile, terms []Term)
	// WidenF16 and WidenBF16 turn each register of so many lanes into two: its low halves, and its high halves.
	WidenF16, WidenBF16 func(to []float32, from []uint32, lanes int)
	// Flush turns what is smaller than a number into a zero of the same sign.
	Flush func(values []float32, smallest float32)
}

// Portable runs everywhere.
var Portable = Routines{Multiply: multiply, WidenF16: widenF16, WidenBF16: widenBF16, Flush: flush}

// Host is the fastest that this processor can run.
var Host = hostRoutines()
