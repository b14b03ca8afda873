package memory

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/x448/float16"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

// Notation says how to print the bytes of an element.
type Notation uint8

// The notations.
const (
	Unsigned Notation = iota
	Signed
	Float
	Pointer
)

// Element is a scalar within an allocation, such as scratch[1].slot[2].
type Element struct {
	Name     string
	Offset   uint64 // of its first byte within the allocation
	Size     int    // 1, 2, 4 or 8
	Notation Notation
}

// ElementAt returns the scalar that holds an address. Without type information, that is a 32-bit word.
func (a *Allocation) ElementAt(addr uint64) Element {
	offset := addr - a.Base
	if a.Element != nil {
		return a.Element(offset)
	}
	offset &^= 3
	word := Element{Name: a.Name, Offset: offset, Size: min(4, len(a.Bytes)-int(offset))}
	if len(a.Bytes) > 4 {
		word.Name = fmt.Sprintf("%s+%d", a.Name, offset)
	}
	return word
}

var notations = map[codeobj.TypeKind]Notation{codeobj.Signed: Signed, codeobj.Float: Float, codeobj.Pointer: Pointer}

// Scalar says how to print the typed element at an offset. One with no type is a single byte.
func Scalar(e codeobj.Element, offset uint64) Element {
	if e.Type == nil || !slices.Contains([]uint64{1, 2, 4, 8}, e.Type.Size) {
		return Element{Name: e.String(), Offset: offset, Size: 1}
	}
	element := Element{Name: e.Name, Offset: offset - e.Skip, Size: int(e.Type.Size)}
	if isBfloat := e.Type.Kind == codeobj.Float && strings.Contains(e.Type.Name, "bf"); !isBfloat {
		element.Notation = notations[e.Type.Kind]
	}
	return element
}

// Format prints the element's bytes.
func (e Element) Format(bytes []byte) string {
	var padded [8]byte
	size := copy(padded[:], bytes)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch {
	case e.Notation == Signed:
		unused := 64 - 8*size
		return strconv.FormatInt(int64(bits)<<unused>>unused, 10)
	case e.Notation == Float && size == 2:
		return float16.Frombits(uint16(bits)).String()
	case e.Notation == Float && size == 4:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32)
	case e.Notation == Float && size == 8:
		return strconv.FormatFloat(math.Float64frombits(bits), 'g', -1, 64)
	case e.Notation == Pointer, bits >= 1<<24:
		return fmt.Sprintf("%#x", bits)
	}
	return strconv.FormatUint(bits, 10)
}
