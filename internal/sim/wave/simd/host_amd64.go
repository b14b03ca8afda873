package simd

import "golang.org/x/sys/cpu"

func hostRoutines() Routines {
	// Every processor with these two also has F16C.
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return Portable
	}
	return Routines{Multiply: multiplyAVX2, WidenF16: widenF16AVX2, WidenBF16: widenBF16AVX2, Flush: flushAVX2}
}

func multiplyAVX2(d, a, b []float32, tiles []Tile, terms []Term)
func widenF16AVX2(to []float32, from []uint32, lanes int)
func widenBF16AVX2(to []float32, from []uint32, lanes int)
func flushAVX2(values []float32, smallest float32)
