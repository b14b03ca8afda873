package wave

import (
	"iter"
	"math"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/sim/wave/simd"
)

// lowBits returns a mask of n bits, for n up to 64.
func lowBits(n uint) uint64 { return 1<<n - 1 }

func bit[T uint32 | uint64](b bool) T {
	if b {
		return 1
	}
	return 0
}

// signExtend reads the low n bits of v as a signed number.
func signExtend(v uint64, n uint) int64 { return int64(v<<(64-n)) >> (64 - n) }

// setBits yields the positions of the ones in a mask, lowest first.
func setBits(mask uint64) iter.Seq[uint] {
	return func(yield func(uint) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(uint(bits.TrailingZeros64(mask)) & 63) {
				return
			}
		}
	}
}

// span returns the shortest range of lanes that holds a mask.
func span(mask uint64) (lo, hi uint) {
	switch mask { // the baseline x86-64 instructions that scan bits are slow on AMD's processors
	case math.MaxUint64:
		return 0, 64
	case math.MaxUint32:
		return 0, 32
	}
	return uint(bits.TrailingZeros64(mask)) & 63, uint(bits.Len64(mask))
}

// isRun reports whether the ones in a mask have no gap between them.
func isRun(mask uint64) bool { return (mask+mask&-mask)&mask == 0 }

// wholeVectors widens a range of lanes to one that the host's vector instructions can take.
func wholeVectors(lo, hi uint) (_, _ uint) {
	return lo &^ (simd.Width - 1), (hi + simd.Width - 1) &^ (simd.Width - 1)
}

// isWholeVectors reports whether a mask is such a range.
func isWholeVectors(mask uint64) bool {
	lo, hi := span(mask)
	return mask != 0 && isRun(mask) && (lo|hi)%simd.Width == 0
}

// firstOne is the position of the lowest one, or -1.
func firstOne(v uint64) uint32 {
	if v == 0 {
		return ^uint32(0)
	}
	return uint32(bits.TrailingZeros64(v))
}

// leadingZeros counts the zeros above the highest one in a value of n bits, or is -1.
func leadingZeros(v uint64, n uint) uint32 { return firstOne(bits.Reverse64(v) >> (64 - n)) }

// leadingSigns counts the bits that equal the sign in a value of n bits, or is -1 if all do.
func leadingSigns(v uint64, n uint) uint32 { return leadingZeros(v^uint64(signExtend(v, n)>>63), n) }
