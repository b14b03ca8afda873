package codeobj

import (
	"cmp"
	"debug/dwarf"
	"fmt"
)

// TypeKind says how the bytes of a value are read.
type TypeKind uint8

// The kinds of type. Enumerations are integers, vectors are arrays, and unions are structs whose fields overlap.
const (
	Unknown TypeKind = iota
	Signed
	Unsigned
	Float
	Bool
	Pointer
	Array
	Struct
)

// Type is a source type, without its typedefs and qualifiers. A nil *Type is void, or unknown.
type Type struct {
	Name   string
	Kind   TypeKind
	Size   uint64
	Elem   *Type   // of an array or a pointer; cycles pass through pointers only
	Count  uint64  // of an array; 0 if it is not stated
	Fields []Field // of a struct

	Enumerators map[string]int64
}

// Field is a member of a struct. A base class, or an anonymous struct or union, has no name.
type Field struct {
	Name   string
	Offset uint64
	Type   *Type

	Bits, Shift uint64 // the width of a bit field, and its first bit in the byte at Offset
}

// Size is the number of bytes that hold the member, which must have a type.
func (f Field) Size() uint64 {
	if f.Bits > 0 {
		return (f.Shift + f.Bits + 7) / 8
	}
	return f.Type.Size
}

// Element is the part of a variable that an access touches.
type Element struct {
	Name string // scratch[1].slot[0][2]
	Type *Type  // a scalar, but nil in padding and where there is no debug information
	Skip uint64 // bytes from the start of the named part
}

// String is the name, followed by the distance into it if there is one.
func (e Element) String() string {
	if e.Skip == 0 {
		return e.Name
	}
	return fmt.Sprintf("%s+%d", e.Name, e.Skip)
}

const maxTypeDepth = 200

// ElementAt names the scalar at an offset in a value of this type that is called name.
func (t *Type) ElementAt(name string, offset uint64) Element {
	for depth := 0; t != nil && depth < maxTypeDepth; depth++ {
		switch {
		case t.Kind == Array && t.Elem != nil && t.Elem.Size > 0:
			name = fmt.Sprintf("%s[%d]", name, offset/t.Elem.Size)
			t, offset = t.Elem, offset%t.Elem.Size
		case t.Kind == Struct:
			f := t.fieldAt(offset)
			if f.Name != "" {
				name += "." + f.Name
			}
			t, offset = f.Type, offset-f.Offset
		case t.Kind == Array || t.Kind == Unknown:
			t = nil
		default:
			return Element{name, t, offset}
		}
	}
	return Element{name, nil, offset}
}

func (t *Type) fieldAt(offset uint64) Field {
	for _, f := range t.Fields {
		empty := f.Type == nil || f.Type.Kind == Struct && len(f.Type.Fields) == 0
		if !empty && f.Bits == 0 && offset >= f.Offset && offset-f.Offset < f.Type.Size {
			return f
		}
	}
	return Field{}
}

// typeOf reads the type that an entry refers to.
func (d *debugInfo) typeOf(e *dwarf.Entry, depth int) *Type {
	offset := attribute[dwarf.Offset](d, e, dwarf.AttrType)
	if t, known := d.types[offset]; known || offset == 0 || depth > maxTypeDepth {
		return t
	}
	if e = d.entry(offset); e == nil {
		return nil
	}
	name, _ := e.Val(dwarf.AttrName).(string)
	size, _ := e.Val(dwarf.AttrByteSize).(int64)
	t := &Type{Name: name, Size: uint64(max(size, 0))}
	switch e.Tag {
	case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		d.types[offset] = d.typeOf(e, depth+1)
		return d.types[offset]
	case dwarf.TagBaseType:
		encoding, _ := e.Val(dwarf.AttrEncoding).(int64)
		t.Kind = encodings[encoding]
	case dwarf.TagEnumerationType:
		t.Kind = cmp.Or(d.typeOf(e, depth+1), &Type{Kind: Signed}).Kind
		t.Enumerators = d.enumerators(e)
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		t.Kind, t.Size, t.Elem = Pointer, cmp.Or(t.Size, 8), d.typeOf(e, depth+1)
		t.Name = cmp.Or(t.Elem, &Type{Name: "void"}).Name + " *"
	case dwarf.TagArrayType:
		t = d.arrayType(e, t.Size, depth)
	case dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
		t.Kind, d.types[offset] = Struct, t
		t.Fields = d.fields(e, depth)
	}
	d.types[offset] = t
	return t
}

// encodings maps DW_ATE_* values.
var encodings = map[int64]TypeKind{2: Bool, 4: Float, 5: Signed, 6: Signed, 7: Unsigned, 8: Unsigned, 16: Unsigned}

func (d *debugInfo) arrayType(e *dwarf.Entry, paddedSize uint64, depth int) *Type {
	var counts []uint64
	d.walk(e.Offset, func(dimension *dwarf.Entry, _ int) bool {
		count, _ := dimension.Val(dwarf.AttrCount).(int64)
		counts = append(counts, uint64(max(count, 0)))
		return false
	})
	t := cmp.Or(d.typeOf(e, depth+1), &Type{})
	name, dimensions := t.Name, ""
	for i := min(len(counts), maxTypeDepth) - 1; i >= 0; i-- {
		dimensions = fmt.Sprintf("[%d]", counts[i]) + dimensions
		t = &Type{Name: name + dimensions, Kind: Array, Elem: t, Count: counts[i], Size: counts[i] * t.Size}
		if i == 0 {
			t.Size = max(t.Size, paddedSize)
		}
	}
	return t
}

func (d *debugInfo) fields(e *dwarf.Entry, depth int) (fields []Field) {
	d.walk(e.Offset, func(member *dwarf.Entry, _ int) bool {
		if member.Tag != dwarf.TagMember && member.Tag != dwarf.TagInheritance {
			return false
		}
		name, _ := member.Val(dwarf.AttrName).(string)
		bits, _ := member.Val(dwarf.AttrBitSize).(int64)
		// A static member has neither offset.
		if offset, placed := member.Val(dwarf.AttrDataMemberLoc).(int64); placed {
			fields = append(fields, Field{Name: name, Offset: uint64(offset), Type: d.typeOf(member, depth+1)})
		} else if bit, placed := member.Val(dwarf.AttrDataBitOffset).(int64); placed && bits > 0 && bits <= 64 {
			fields = append(fields, Field{name, uint64(bit) / 8, d.typeOf(member, depth+1), uint64(bits), uint64(bit) % 8})
		}
		return false
	})
	return fields
}

func (d *debugInfo) enumerators(e *dwarf.Entry) map[string]int64 {
	values := map[string]int64{}
	d.walk(e.Offset, func(enumerator *dwarf.Entry, _ int) bool {
		name, _ := enumerator.Val(dwarf.AttrName).(string)
		values[name], _ = enumerator.Val(dwarf.AttrConstValue).(int64)
		return false
	})
	return values
}
