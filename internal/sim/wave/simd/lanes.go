package simd

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Adjustment takes a field out of a word, extends it, and applies abs and neg.
type Adjustment struct{ Left, Right, And, Xor uint32 }

// Apply adjusts one word.
func (a Adjustment) Apply(v uint32) uint32 {
	return uint32(int32(v<<(a.Left&31))>>(a.Right&31))&a.And ^ a.Xor
}

func adjust(to, from *Row, a Adjustment, lo, hi uint) {
	for i, v := range from[lo:hi] {
		to[lo+uint(i)] = a.Apply(v)
	}
}

func merge(to, from *Row, lanes uint64, mask, shift uint32) {
	for ; lanes != 0; lanes &= lanes - 1 {
		i := bits.TrailingZeros64(lanes) & 63
		to[i] ^= (to[i] ^ from[i]<<(shift&31)) & mask
	}
}

func offsets(addresses *[64]uint64, from *Row, base uint64, add, step uint32, lo, hi uint) (least, greatest uint32, stepped bool) {
	least, stepped = math.MaxUint32, true
	for i, v := range from[lo:hi] {
		addresses[lo+uint(i)] = base + uint64(v+add)
		least, greatest, stepped = min(least, v+add), max(greatest, v+add), stepped && v == from[lo]+uint32(i)*step
	}
	return least, greatest, stepped
}

func follows(addresses *[64]uint64, step uint64) (lanes uint64) {
	for lane := 1; lane < len(addresses); lane++ {
		if addresses[lane] == addresses[lane-1]+step {
			lanes |= 1 << lane
		}
	}
	return lanes
}

func gather(registers []uint32, stride, words int, addresses []uint64, base uint64, memory []byte) {
	for word := range words {
		register, from := registers[word*stride:][:len(addresses)], memory[4*word:]
		for lane, address := range addresses {
			register[lane] = binary.LittleEndian.Uint32(from[address-base:])
		}
	}
}

func interleave(to []byte, registers []uint32, stride, words int) {
	for word := range words {
		for lane, v := range registers[word*stride:][:len(to)/4/words] {
			binary.LittleEndian.PutUint32(to[4*(lane*words+word):], v)
		}
	}
}
