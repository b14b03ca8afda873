package codeobj

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

const maxDebugSection = 2 << 30

// debugInfo indexes DWARF as questions come. It only decorates reports, so whatever is missing or damaged
// in it reads as unknown.
type debugInfo struct {
	sync.Mutex
	data   *dwarf.Data
	units  []*unit
	ranges []*extent[*unit]
	types  map[dwarf.Offset]*Type

	info, abbreviations []byte

	declarations map[*Variable]*dwarf.Entry

	inlinedNames  map[dwarf.Offset]string // by abstract origin
	expanded      []*scope
	expandedCalls int
}

// extent ties a range of addresses to what lies there.
type extent[T any] struct {
	start, end uint64
	value      T
}

func sortExtents[T any](extents []*extent[T]) {
	slices.SortStableFunc(extents, func(a, b *extent[T]) int { return cmp.Compare(a.start, b.start) })
}

func valueAt[T any](extents []*extent[T], address uint64) (value T) {
	if e := containing(extents, address, func(e *extent[T]) (uint64, uint64) { return e.start, e.end - e.start }); e != nil {
		value = e.value
	}
	return value
}

func appendExtents[T any](extents []*extent[T], d *debugInfo, e *dwarf.Entry, value T) []*extent[T] {
	ranges, _ := d.data.Ranges(e)
	for _, r := range ranges {
		if r[0] < r[1] {
			extents = append(extents, &extent[T]{r[0], r[1], value})
		}
	}
	return extents
}

// unit is one compilation unit.
type unit struct {
	entry  *dwarf.Entry
	header unitHeader

	linesRead bool
	files     []*dwarf.LineFile
	rows      []row

	skimmed   bool
	functions []*extent[*scope]

	indexed   bool
	variables []staticVariable
}

// staticVariable is a variable outside every stack frame.
type staticVariable struct {
	entry    *dwarf.Entry
	function dwarf.Offset // of the function that declares it, or 0
}

func (o *Object) readDebugInfo() *debugInfo {
	d := &debugInfo{types: map[dwarf.Offset]*Type{}, declarations: map[*Variable]*dwarf.Entry{}, inlinedNames: map[dwarf.Offset]string{}}
	section := func(name string) []byte {
		data, _ := o.debugSection(".debug_" + name)
		return data
	}
	d.info, d.abbreviations = section("info"), section("abbrev")
	var err error
	d.data, err = dwarf.New(d.abbreviations, nil, nil, d.info, section("line"), nil, section("ranges"), section("str"))
	if err != nil {
		return d
	}
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if d.data.AddSection(".debug_"+name, section(name)) != nil {
			return d
		}
	}
	for _, header := range unitHeaders(d.info) {
		e := d.entry(dwarf.Offset(header.first))
		if e == nil || e.Tag != dwarf.TagCompileUnit {
			break
		}
		u := &unit{entry: e, header: header}
		d.units = append(d.units, u)
		d.ranges = appendExtents(d.ranges, d, e, u)
	}
	sortExtents(d.ranges)
	return d
}

// inflated returns a compressed section. For zlib, package elf takes twice as long.
func (o *Object) inflated(s *elf.Section) ([]byte, error) {
	const headerSize = 24
	stored, ok := span(o.File(), s.Offset, s.FileSize)
	if !ok || len(stored) < headerSize || elf.CompressionType(le.Uint32(stored)) != elf.COMPRESS_ZLIB || s.Size > maxExpansion*s.FileSize {
		return s.Data()
	}
	r, err := zlib.NewReader(bytes.NewReader(stored[headerSize:]))
	if err != nil {
		return nil, err
	}
	return readAll(r, s.Size)
}

// debugSection returns a section, decompressed and relocated. Package elf cannot relocate for this machine.
func (o *Object) debugSection(name string) (data []byte, err error) {
	index := slices.IndexFunc(o.file.Sections, func(s *elf.Section) bool { return s.Name == name })
	switch {
	case index < 0:
		return nil, nil
	case o.file.Sections[index].Size > maxDebugSection:
		return nil, fmt.Errorf("%s is too large", name)
	case o.file.Sections[index].Flags&elf.SHF_COMPRESSED != 0:
		data, err = o.inflated(o.file.Sections[index])
	default:
		data, err = o.storedBytes(o.file.Sections[index])
	}
	table := slices.IndexFunc(o.file.Sections, func(s *elf.Section) bool { return s.Type == elf.SHT_RELA && int(s.Info) == index })
	if err != nil || o.linked() || table < 0 {
		return data, err
	}
	data = bytes.Clone(data)
	return data, o.eachRelocation(o.file.Sections[table], o.symbols, func(r relocation) error {
		if to, ok := span(data, r.offset, uint64(r.kind.size)); ok {
			r.kind.write(to, r.symbol.Value+r.addend)
		}
		return nil
	})
}

// walk visits the entries below the one at an offset, in order, with their depth from 1.
// It enters an entry's children if visit returns true.
func (d *debugInfo) walk(parent dwarf.Offset, visit func(e *dwarf.Entry, depth int) bool) {
	r := d.data.Reader()
	r.Seek(parent)
	if e, err := r.Next(); e == nil || err != nil || !e.Children {
		return
	}
	for depth := 1; depth > 0; {
		e, err := r.Next()
		switch {
		case e == nil || err != nil:
			return
		case e.Tag == 0:
			depth--
		case !visit(e, depth):
			r.SkipChildren()
		case e.Children:
			depth++
		}
	}
}

func (d *debugInfo) entry(offset dwarf.Offset) *dwarf.Entry {
	r := d.data.Reader()
	r.Seek(offset)
	e, _ := r.Next()
	return e
}

// attribute looks on an entry, then on the declaration or abstract instance that the entry completes.
func attribute[T any](d *debugInfo, e *dwarf.Entry, name dwarf.Attr) (value T) {
	const maxHops = 4
	for hops := 0; e != nil && hops < maxHops; hops++ {
		if value, ok := e.Val(name).(T); ok {
			return value
		}
		origin, ok := cmp.Or(e.Val(dwarf.AttrAbstractOrigin), e.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		e = d.entry(origin)
	}
	return value
}

// index lists a unit's static variables.
func (d *debugInfo) index(u *unit) {
	if u.indexed {
		return
	}
	u.indexed = true
	var enclosing []*dwarf.Entry
	d.walk(u.entry.Offset, func(e *dwarf.Entry, depth int) bool {
		enclosing = append(enclosing[:depth-1], e)
		if e.Tag == dwarf.TagVariable {
			u.variables = append(u.variables, staticVariable{e, innermostFunction(enclosing)})
		}
		return e.Tag != dwarf.TagInlinedSubroutine
	})
}

func innermostFunction(enclosing []*dwarf.Entry) dwarf.Offset {
	for _, e := range slices.Backward(enclosing) {
		if e.Tag == dwarf.TagSubprogram {
			return e.Offset
		}
	}
	return 0
}

// functionAt returns the unit and the function that hold an address. Either may be nil.
func (d *debugInfo) functionAt(address uint64) (*unit, *scope) {
	u := valueAt(d.ranges, address)
	if u == nil {
		return nil, nil
	}
	if !u.skimmed {
		u.skimmed = true
		for _, offset := range u.header.functions(d.info, d.abbreviations) {
			if e := d.entry(offset); e != nil {
				u.functions = appendExtents(u.functions, d, e, &scope{entry: e})
			}
		}
		sortExtents(u.functions)
	}
	return u, valueAt(u.functions, address)
}
