package simd

import "golang.org/x/sys/cpu"

func hostRoutines() Routines {
	// Every processor with these two also has F16C.
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return Portable
	}
	return Routines{
		Kernels: kernelsAVX2, WidenHalf: widenHalf, NarrowToHalf: narrowToHalf,
		Adjust: adjustAVX2, Merge: mergeAVX2, Offsets: offsetsAVX2, Follows: followsAVX2, Gather: gatherAVX2, Interleave: interleaveAVX2,
		Multiply: multiplyAVX2, WidenF16: widenF16AVX2, WidenBF16: widenBF16AVX2, Flush: flushAVX2,
		WidenBytes: widenBytesAVX2, AddIntegers: addIntegersAVX2,
	}
}

func adjustAVX2(to, from *Row, a Adjustment, lo, hi uint)
func mergeAVX2(to, from *Row, lanes uint64, mask, shift uint32)
func offsetsAVX2(addresses *[64]uint64, from *Row, base uint64, add, step uint32, lo, hi uint) (least, greatest uint32, stepped bool)
func followsAVX2(addresses *[64]uint64, step uint64) uint64
func gatherAVX2(registers []uint32, stride, words int, addresses []uint64, base uint64, memory []byte)
func interleaveAVX2(to []byte, registers []uint32, stride, words int)
func multiplyAVX2(d, a, b []float32, tiles []Tile, terms []Term)
func widenF16AVX2(to []float32, from []uint32, lanes int)
func widenBF16AVX2(to []float32, from []uint32, lanes int)
func addIntegersAVX2(to []uint32, integers []float32)
func widenBytesAVX2(to []float32, from []uint32, lanes int, signed bool)
func flushAVX2(values []float32, smallest float32)
