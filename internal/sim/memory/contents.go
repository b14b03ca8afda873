package memory

import (
	"hash/maphash"
	"slices"
)

// Contents is what the allocations of a map hold. Unmapped bytes read as zero.
type Contents interface {
	Read(addr uint64, dst []byte)
	Write(addr uint64, src []byte)
	// WriteUnhashed is Write for bytes that nothing reads. It leaves the hash as it is.
	WriteUnhashed(addr uint64, src []byte)
	// Fork returns contents that start equal to these. Later writes to the fork do not reach these.
	Fork() Contents
	// Hash is equal for equal contents that were forked from the same ones.
	Hash() uint64
}

// Flat returns contents that live in the allocations themselves. Its forks hold only until it is next written.
func (m *Map) Flat() Contents { return flat{m} }

type flat struct{ space *Map }

func (f flat) Read(addr uint64, dst []byte) {
	clear(dst)
	for _, a := range f.space.Overlapping(addr, len(dst)) {
		start := max(addr, a.Base)
		copy(dst[start-addr:], a.Bytes[start-a.Base:])
	}
}

func (f flat) Write(addr uint64, src []byte) {
	for _, a := range f.space.Overlapping(addr, len(src)) {
		start := max(addr, a.Base)
		copy(a.Bytes[start-a.Base:], src[start-addr:])
	}
}

func (f flat) WriteUnhashed(addr uint64, src []byte) { f.Write(addr, src) }

func (f flat) Fork() Contents { return &overlay{base: f} }
func (f flat) Hash() uint64   { return 0 }

// overlay keeps written blocks in a persistent search tree, so that a fork costs nothing.
type overlay struct {
	base flat
	root *node
	hash uint64
}

// node is a node of a digital search tree, which the scrambled address keeps balanced.
type node struct {
	addr     uint64
	block    *block
	children [4]*node
}

type block struct {
	bytes [BlockBytes]byte
	hash  uint64
}

var seed = maphash.MakeSeed()

func scramble(addr uint64) uint64 { return addr / BlockBytes * 0x9e3779b97f4a7c15 }

// hashBlock must not be linear in the address: the blocks' hashes are summed, and a+d may equal b+c.
func hashBlock(addr uint64, bytes []byte) uint64 {
	return maphash.Comparable(seed, [2]uint64{addr, maphash.Bytes(seed, bytes)})
}

func (o *overlay) find(addr uint64) *block {
	for n, path := o.root, scramble(addr); n != nil; n, path = n.children[path>>62], path<<2 {
		if n.addr == addr {
			return n.block
		}
	}
	return nil
}

func (n *node) with(addr, path uint64, b *block) *node {
	if n == nil {
		return &node{addr: addr, block: b}
	}
	changed := *n
	if n.addr == addr {
		changed.block = b
	} else {
		changed.children[path>>62] = n.children[path>>62].with(addr, path<<2, b)
	}
	return &changed
}

func (o *overlay) Read(addr uint64, dst []byte) {
	for len(dst) > 0 {
		offset := addr % BlockBytes
		size := min(len(dst), int(BlockBytes-offset))
		if b := o.find(addr - offset); b != nil {
			copy(dst[:size], b.bytes[offset:])
		} else {
			o.base.Read(addr, dst[:size])
		}
		addr, dst = addr+uint64(size), dst[size:]
	}
}

func (o *overlay) Write(addr uint64, src []byte)         { o.write(addr, src, true) }
func (o *overlay) WriteUnhashed(addr uint64, src []byte) { o.write(addr, src, false) }

func (o *overlay) write(addr uint64, src []byte, hashed bool) {
	for len(src) > 0 {
		offset := addr % BlockBytes
		size := min(len(src), int(BlockBytes-offset))
		o.writeBlock(addr-offset, int(offset), src[:size], hashed)
		addr, src = addr+uint64(size), src[size:]
	}
}

func (o *overlay) writeBlock(addr uint64, offset int, src []byte, hashed bool) {
	var old block
	if b := o.find(addr); b != nil {
		old = *b
	} else {
		o.base.Read(addr, old.bytes[:])
		old.hash = hashBlock(addr, old.bytes[:])
	}
	if slices.Equal(old.bytes[offset:offset+len(src)], src) {
		return
	}
	changed := &block{old.bytes, old.hash}
	copy(changed.bytes[offset:], src)
	if hashed {
		changed.hash = hashBlock(addr, changed.bytes[:])
	}
	o.hash += changed.hash - old.hash
	o.root = o.root.with(addr, scramble(addr), changed)
}

func (o *overlay) Fork() Contents {
	fork := *o
	return &fork
}

func (o *overlay) Hash() uint64 { return o.hash }
