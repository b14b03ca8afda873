package codeobj

// Package dwarf allocates for every entry, even one that it skips, and a library has tens of millions.
// This file finds the few that matter by their sizes alone. It reads 32-bit DWARF with 8-byte addresses.

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
)

// unitHeader is where a unit lies in .debug_info, and its abbreviations in .debug_abbrev.
type unitHeader struct{ first, end, abbreviations int }

func unitHeaders(info []byte) (headers []unitHeader) {
	const lengthSize, size = 4, 11
	for at := 0; at+size < len(info); at = headers[len(headers)-1].end {
		h := unitHeader{at + size, min(at+lengthSize+int(le.Uint32(info[at:])), len(info)), int(le.Uint32(info[at+6:]))}
		if version := le.Uint16(info[at+lengthSize:]); version >= 5 {
			h.first, h.abbreviations = at+size+1, int(le.Uint32(info[at+8:]))
		}
		headers = append(headers, h)
	}
	return headers
}

// A form's size is a number of bytes, or one of these.
const (
	variableNumber = -1 - iota
	zeroTerminated
	countedByNumber
	countedByByte
	countedByShort
	countedByWord
)

const formImplicitConst = 0x21

var formSizes = map[uint64]int{
	0x19: 0, formImplicitConst: 0,
	0x0b: 1, 0x0c: 1, 0x11: 1, 0x25: 1, 0x29: 1,
	0x05: 2, 0x12: 2, 0x26: 2, 0x2a: 2,
	0x27: 3, 0x2b: 3,
	0x06: 4, 0x0e: 4, 0x10: 4, 0x13: 4, 0x17: 4, 0x1f: 4, 0x28: 4, 0x2c: 4,
	0x01: 8, 0x07: 8, 0x14: 8, 0x20: 8,
	0x1e: 16,
	0x0d: variableNumber, 0x0f: variableNumber, 0x15: variableNumber, 0x1a: variableNumber,
	0x1b: variableNumber, 0x22: variableNumber, 0x23: variableNumber,
	0x08: zeroTerminated,
	0x09: countedByNumber, 0x18: countedByNumber, 0x0a: countedByByte, 0x03: countedByShort, 0x04: countedByWord,
}

// shape is what an abbreviation says of its entries.
type shape struct {
	sizes      []int
	isFunction bool // with code
}

// cursor reads zeros once it is used up.
type cursor []byte

func (c *cursor) take(n uint64) (taken []byte) {
	n = min(n, uint64(len(*c)))
	taken, *c = (*c)[:n], (*c)[n:]
	return taken
}

func (c *cursor) number() uint64 {
	value, size := binary.Uvarint(*c)
	c.take(uint64(max(size, -size, 1)))
	return value
}

func (c *cursor) skip(size int) {
	n := uint64(size)
	switch size {
	case variableNumber:
		c.number()
		return
	case zeroTerminated:
		text, _, _ := bytes.Cut(*c, []byte{0})
		n = uint64(len(text) + 1)
	case countedByNumber:
		n = c.number()
	case countedByByte, countedByShort, countedByWord:
		var count [4]byte
		copy(count[:], c.take(1<<(countedByByte-size)))
		n = uint64(le.Uint32(count[:]))
	}
	c.take(n)
}

// readShapes leaves out the abbreviations that have an unknown form.
func readShapes(c cursor) map[uint64]*shape {
	shapes := map[uint64]*shape{}
	for code := c.number(); code != 0; code = c.number() {
		s, tag, known := new(shape), dwarf.Tag(c.number()), true
		c.take(1) // whether it has children
		for name, form := c.number(), c.number(); name|form != 0; name, form = c.number(), c.number() {
			size, ok := formSizes[form]
			if known = known && ok; size != 0 {
				s.sizes = append(s.sizes, size)
			}
			if form == formImplicitConst {
				c.number()
			}
			hasCode := dwarf.Attr(name) == dwarf.AttrLowpc || dwarf.Attr(name) == dwarf.AttrRanges
			s.isFunction = s.isFunction || tag == dwarf.TagSubprogram && hasCode
		}
		if known {
			shapes[code] = s
		}
	}
	return shapes
}

// functions returns the entries of a unit that are functions with code, up to the first that it cannot read.
func (h unitHeader) functions(info, abbreviations []byte) (offsets []dwarf.Offset) {
	shapes := readShapes(abbreviations[min(h.abbreviations, len(abbreviations)):])
	for c := cursor(info[min(h.first, h.end):h.end]); len(c) > 0; {
		offset, code := h.end-len(c), c.number()
		if code == 0 {
			continue
		}
		s := shapes[code]
		if s == nil {
			break
		}
		if s.isFunction {
			offsets = append(offsets, dwarf.Offset(offset))
		}
		for _, size := range s.sizes {
			c.skip(size)
		}
	}
	return offsets
}
