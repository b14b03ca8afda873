package codeobj

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"slices"
)

// relocationKind says how one R_AMDGPU_* type turns an address into bytes.
type relocationKind struct {
	size       uint8
	shift      uint8
	pcRelative bool
	viaTable   bool // refers to a slot of the global offset table
	branch     bool // counts words from the next instruction
}

var absolute64 = relocationKind{size: 8}

var relocationKinds = map[uint32]relocationKind{
	1:  {size: 4},                                              // ABS32_LO
	2:  {size: 4, shift: 32},                                   // ABS32_HI
	3:  absolute64,                                             // ABS64
	4:  {size: 4, pcRelative: true},                            // REL32
	5:  {size: 8, pcRelative: true},                            // REL64
	6:  {size: 4},                                              // ABS32
	7:  {size: 4, pcRelative: true, viaTable: true},            // GOTPCREL
	8:  {size: 4, pcRelative: true, viaTable: true},            // GOTPCREL32_LO
	9:  {size: 4, pcRelative: true, viaTable: true, shift: 32}, // GOTPCREL32_HI
	10: {size: 4, pcRelative: true},                            // REL32_LO
	11: {size: 4, pcRelative: true, shift: 32},                 // REL32_HI
	13: absolute64,                                             // RELATIVE64
	14: {size: 2, pcRelative: true, shift: 2, branch: true},    // REL16
}

func (k relocationKind) write(to []byte, value uint64) {
	if k.branch {
		value -= 4
	}
	var buffer [8]byte
	le.PutUint64(buffer[:], value>>k.shift)
	copy(to, buffer[:k.size])
}

type relocation struct {
	kind   relocationKind
	offset uint64
	symbol elf.Symbol
	addend uint64
}

// eachRelocation visits the entries of one SHT_RELA section.
func (o *Object) eachRelocation(table *elf.Section, symbols []elf.Symbol, visit func(relocation) error) error {
	const entrySize = 24
	data, err := o.storedBytes(table)
	for ; err == nil && len(data) >= entrySize; data = data[entrySize:] {
		number, index := le.Uint32(data[8:]), int(le.Uint32(data[12:]))
		if number == 0 {
			continue
		}
		kind, known := relocationKinds[number]
		if !known || index > len(symbols) {
			return fmt.Errorf("%s has a relocation of type %d against symbol %d", table.Name, number, index)
		}
		r := relocation{kind: kind, offset: le.Uint64(data), addend: le.Uint64(data[16:])}
		if index > 0 {
			r.symbol = symbols[index-1]
		}
		err = visit(r)
	}
	return err
}

// relocate resolves whatever does not depend on the load address, and lists the rest in o.pointers.
func (o *Object) relocate() error {
	l := linker{Object: o, slots: map[elf.Symbol]uint64{}, copied: map[*Section]bool{}}
	l.table = &Section{Name: ".got", Address: (o.Size()/pageSize + 1) * pageSize}
	for _, s := range o.file.Sections {
		if s.Type != elf.SHT_RELA {
			continue
		}
		if err := l.applyTable(s); err != nil {
			return err
		}
	}
	if l.table.Size > 0 {
		o.Sections = append(o.Sections, l.table)
	}
	slices.SortFunc(o.pointers, func(a, b pointer) int { return cmp.Compare(a.at, b.at) })
	return nil
}

type linker struct {
	*Object
	table  *Section
	slots  map[elf.Symbol]uint64
	copied map[*Section]bool
}

func (l *linker) applyTable(table *elf.Section) error {
	if l.linked() {
		if table.Flags&elf.SHF_ALLOC == 0 {
			return nil
		}
		symbols, err := optionalSymbols(l.file.DynamicSymbols())
		if err != nil {
			return err
		}
		return l.eachRelocation(table, symbols, func(r relocation) error { return l.apply(r, r.offset) })
	}
	if int(table.Info) >= len(l.file.Sections) {
		return fmt.Errorf("%s applies to no section", table.Name)
	}
	section := l.file.Sections[table.Info]
	if section.Flags&elf.SHF_ALLOC == 0 || section.Type != elf.SHT_PROGBITS {
		return nil
	}
	return l.eachRelocation(table, l.symbols, func(r relocation) error { return l.apply(r, section.Addr+r.offset) })
}

func (l *linker) apply(r relocation, at uint64) error {
	s := l.SectionAt(at)
	if s == nil || s.Data == nil || s.Address+s.Size-at < uint64(r.kind.size) {
		return fmt.Errorf("relocation at %#x lies outside the code and data", at)
	}
	to := r.symbol.Value
	if r.symbol.Name != "" && r.symbol.Section == elf.SHN_UNDEF {
		l.undefined = r.symbol.Name
		to = maxAddress // in no section, so a call to it is never taken for a call to another function
	}
	if r.kind.viaTable {
		to = l.slot(r.symbol, to)
	}
	to += r.addend
	switch {
	case r.kind.pcRelative:
		to -= at
	case r.symbol.Section != elf.SHN_ABS:
		l.pointers = append(l.pointers, pointer{at, to, r.kind})
		return nil
	}
	if !l.copied[s] {
		s.Data, l.copied[s] = bytes.Clone(s.Data), true
	}
	r.kind.write(s.Data[at-s.Address:], to)
	return nil
}

func (l *linker) slot(symbol elf.Symbol, address uint64) uint64 {
	at, ok := l.slots[symbol]
	if !ok {
		at = l.table.Address + l.table.Size
		l.table.Size += 8
		l.slots[symbol] = at
		l.pointers = append(l.pointers, pointer{at, address, absolute64})
	}
	return at
}
