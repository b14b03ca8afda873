package codeobj

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"slices"
	"sort"
)

const (
	maxAddress   = 1 << 48
	maxImageSize = 4 << 30
	pageSize     = 4096
)

// Section is a part of the object that the loader maps.
type Section struct {
	Name       string
	Address    uint64
	Size       uint64
	Data       []byte // nil where it starts as zeros
	Writable   bool
	Executable bool
}

// pointer is a place that holds an address, and so depends on where the object is loaded.
type pointer struct {
	at, to uint64
	kind   relocationKind
}

func (o *Object) linked() bool { return o.file.Type != elf.ET_REL }

func (o *Object) readSections() error {
	next := uint64(0)
	for _, s := range o.file.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 || s.Type != elf.SHT_PROGBITS && s.Type != elf.SHT_NOBITS {
			continue
		}
		if !o.linked() {
			s.Addr = next
			next += (s.Size/pageSize + 1) * pageSize
		}
		if s.Addr > maxAddress || s.Size > maxAddress {
			return fmt.Errorf("section %s claims %d bytes at %#x", s.Name, s.Size, s.Addr)
		}
		section := &Section{
			Name: s.Name, Address: s.Addr, Size: s.Size,
			Writable: s.Flags&elf.SHF_WRITE != 0, Executable: s.Flags&elf.SHF_EXECINSTR != 0,
		}
		if s.Type == elf.SHT_PROGBITS {
			var err error
			if section.Data, err = o.storedBytes(s); err != nil {
				return err
			}
		}
		if s.Size > 0 {
			o.Sections = append(o.Sections, section)
		}
	}
	slices.SortFunc(o.Sections, func(a, b *Section) int { return cmp.Compare(a.Address, b.Address) })
	for i := 1; i < len(o.Sections); i++ {
		if a, b := o.Sections[i-1], o.Sections[i]; a.Address+a.Size > b.Address {
			return fmt.Errorf("sections %s and %s overlap", a.Name, b.Name)
		}
	}
	return nil
}

// storedBytes returns an uncompressed section without copying it.
func (o *Object) storedBytes(s *elf.Section) ([]byte, error) {
	data, ok := span(o.data, s.Offset, s.Size)
	if !ok {
		return nil, fmt.Errorf("section %s lies past the end", s.Name)
	}
	return data, nil
}

// containing finds the item, in a list sorted by address, whose extent holds an address.
func containing[T any](items []*T, address uint64, extent func(*T) (start, size uint64)) *T {
	i := sort.Search(len(items), func(i int) bool {
		start, _ := extent(items[i])
		return start > address
	})
	if i > 0 {
		if start, size := extent(items[i-1]); address-start < size {
			return items[i-1]
		}
	}
	return nil
}

// SectionAt returns the section that holds an address, or nil.
func (o *Object) SectionAt(address uint64) *Section {
	return containing(o.Sections, address, func(s *Section) (uint64, uint64) { return s.Address, s.Size })
}

// Bytes returns what the file holds from an address to the end of its section. Pointers are not relocated.
func (o *Object) Bytes(address uint64) []byte {
	if s := o.SectionAt(address); s != nil && s.Data != nil {
		return s.Data[address-s.Address:]
	}
	return nil
}

// PointerAt returns the address that the loader stores at an address, as in a table of functions.
func (o *Object) PointerAt(address uint64) (uint64, bool) {
	i, found := slices.BinarySearchFunc(o.pointers, address, func(p pointer, at uint64) int { return cmp.Compare(p.at, at) })
	if !found {
		return 0, false
	}
	return o.pointers[i].to, true
}

// Size is the address just past the last section.
func (o *Object) Size() uint64 {
	if len(o.Sections) == 0 {
		return 0
	}
	last := o.Sections[len(o.Sections)-1]
	return last.Address + last.Size
}

// Load returns a new image of the object for mapping at base: byte i belongs at base+i.
func (o *Object) Load(base uint64) ([]byte, error) { return o.load(base, true) }

// LoadData is Load with zeros for the code, which then takes no memory.
func (o *Object) LoadData(base uint64) ([]byte, error) { return o.load(base, false) }

func (o *Object) load(base uint64, withCode bool) ([]byte, error) {
	if o.undefined != "" {
		return nil, fmt.Errorf("the code uses %s, which it does not define", Demangle(o.undefined))
	}
	if o.Size() > maxImageSize {
		return nil, fmt.Errorf("code and variables take %d bytes; the limit is %d", o.Size(), maxImageSize)
	}
	image := make([]byte, o.Size())
	for _, s := range o.Sections {
		if withCode || !s.Executable {
			copy(image[s.Address:], s.Data)
		}
	}
	for _, p := range o.pointers {
		p.kind.write(image[p.at:], base+p.to)
	}
	return image, nil
}

// Digest identifies the code and its data. Debug information, and so the source's path, is no part of it.
func (o *Object) Digest() string {
	hash := sha256.New()
	hash.Write([]byte(o.Target.Name))
	for _, s := range o.Sections {
		hash.Write(le.AppendUint64(le.AppendUint64(nil, s.Address), s.Size))
		hash.Write(s.Data)
	}
	for _, p := range o.pointers {
		hash.Write(le.AppendUint64(le.AppendUint64(nil, p.at), p.to))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
