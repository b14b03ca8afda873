package model

import (
	"encoding/binary"
	"iter"
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// Line is the contents of one cache line. A target with shorter lines uses the start of it.
type Line [memory.BlockBytes]byte

// Bytes is a set of the bytes of a line.
type Bytes [2]uint64

var wholeLine = Bytes{^uint64(0), ^uint64(0)}

func lowBits(n uint64) Bytes { return Bytes{1<<n - 1, 1<<(max(n, 64)-64) - 1} }

// byteRange is the bytes from start up to end.
func byteRange(start, end uint64) Bytes { return lowBits(end).Without(lowBits(start)) }

// Or returns the bytes that are in either set.
func (b Bytes) Or(c Bytes) Bytes { return Bytes{b[0] | c[0], b[1] | c[1]} }

// Without returns the bytes that are not in the other set.
func (b Bytes) Without(c Bytes) Bytes { return Bytes{b[0] &^ c[0], b[1] &^ c[1]} }

// And returns the bytes that are in both sets.
func (b Bytes) And(c Bytes) Bytes { return Bytes{b[0] & c[0], b[1] & c[1]} }

// Empty reports whether the set has no byte.
func (b Bytes) Empty() bool { return b[0]|b[1] == 0 }

// Overlaps reports whether the sets share a byte.
func (b Bytes) Overlaps(c Bytes) bool { return !b.And(c).Empty() }

// Differing returns the bytes of a set in which two lines differ.
func (b Bytes) Differing(one, other *Line) (differing Bytes) {
	for at, mask := range b.chunks() {
		for rest := (one.chunk(at) ^ other.chunk(at)) & mask; rest != 0; {
			offset := bits.TrailingZeros64(rest) / 8
			differing[at/64] |= 1 << (at%64 + offset)
			rest &^= 0xff << (8 * offset)
		}
	}
	return differing
}

// Has reports whether the byte at an offset is in the set.
func (b Bytes) Has(offset int) bool { return b[offset/64]>>(offset%64)&1 != 0 }

// Words is the set of 4-byte words that hold the bytes.
func (b Bytes) Words() uint32 { return wordsOf(b[0]) | wordsOf(b[1])<<16 }

func wordsOf(x uint64) uint32 {
	x |= x >> 1
	x = (x | x>>2) & 0x1111111111111111
	x = (x | x>>3) & 0x0303030303030303
	x = (x | x>>6) & 0x000f000f000f000f
	x = (x | x>>12) & 0x000000ff000000ff
	return uint32(x|x>>24) & 0xffff
}

// chunks yields the offset of each 8 bytes that hold part of the set, with that part as a bit mask.
func (b Bytes) chunks() iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for half, rest := range b {
			for rest != 0 {
				at := bits.TrailingZeros64(rest) &^ 7
				if !yield(64*half+at, spread[uint8(rest>>at)]) {
					return
				}
				rest &^= 0xff << at
			}
		}
	}
}

// spread widens each bit to a byte.
var spread = func() (table [256]uint64) {
	for set := range table {
		for bit := range members(uint64(set)) {
			table[set] |= 0xff << (8 * bit)
		}
	}
	return table
}()

func (l *Line) chunk(at int) uint64 { return binary.LittleEndian.Uint64(l[at:]) }

func (l *Line) equal(other *Line, where Bytes) bool {
	for at, mask := range where.chunks() {
		if (l.chunk(at)^other.chunk(at))&mask != 0 {
			return false
		}
	}
	return true
}

func (l *Line) patch(from *Line, where Bytes) {
	for at, mask := range where.chunks() {
		binary.LittleEndian.PutUint64(l[at:], l.chunk(at)&^mask|from.chunk(at)&mask)
	}
}

func (l *Line) hash(h uint64, where Bytes) uint64 {
	for at, mask := range where.chunks() {
		h = Mix(h, l.chunk(at)&mask)
	}
	return h
}

// members yields the numbers of the bits that are set, such as the lanes of a mask.
func members(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for set != 0 && yield(bits.TrailingZeros64(set)) {
			set &= set - 1
		}
	}
}

// Mix folds a value into a hash. It is the same in every process, because saved runs hold such hashes.
func Mix(h, value uint64) uint64 {
	high, low := bits.Mul64(h^value^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
	return high ^ low + h
}

func flag(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}
