package launch

import (
	"bytes"
	"slices"
	"sync"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/memory"
)

// MapImage loads a code object at a base. Each variable is an allocation of its own, and the padding between
// writable ones stays unmapped, so that overruns show. The suffix follows every name.
func MapImage(space *memory.Map, o *codeobj.Object, base uint64, device int, suffix string) error {
	image, err := o.LoadData(base)
	if err != nil {
		return err
	}
	for _, section := range o.Sections {
		for _, a := range splitSection(o, section, image, suffix) {
			a.Base, a.Home, a.ReadOnly = base+a.Base, device, !changesAtRunTime(section)
			if err := space.Add(a); err != nil {
				return err
			}
		}
	}
	return nil
}

// changesAtRunTime leaves out the sections that only the loader writes.
func changesAtRunTime(s *codeobj.Section) bool {
	return s.Writable && !slices.Contains([]string{".got", ".data.rel.ro", ".relro_padding"}, s.Name)
}

// splitSection returns a section's variables and the nameless data between them, at the object's own addresses.
func splitSection(o *codeobj.Object, s *codeobj.Section, image []byte, suffix string) (parts []*memory.Allocation) {
	if s.Executable && s.Data != nil {
		return []*memory.Allocation{{Name: s.Name + suffix, Base: s.Address, Bytes: s.Data}}
	}
	next, end := s.Address, s.Address+s.Size
	addNameless := func(upTo uint64) {
		gap := image[next:upTo]
		if len(gap) > 0 && (!s.Writable || next == s.Address || !isPadding(gap, upTo)) {
			parts = append(parts, &memory.Allocation{Name: s.Name + suffix, Base: next, Bytes: bytes.Clone(gap)})
		}
	}
	for _, v := range o.Variables {
		if v.Address < next || v.Address >= end {
			continue
		}
		addNameless(v.Address)
		next = v.Address + v.Size
		a := &memory.Allocation{Name: v.SourceName() + suffix, Base: v.Address, Bytes: bytes.Clone(image[v.Address:next])}
		nameElements(a, sync.OnceValue(func() *codeobj.Type { return variableType(o, v) }))
		parts = append(parts, a)
	}
	addNameless(end)
	return parts
}

// isPadding reports whether the alignment of what follows explains a gap. Otherwise it may hold a variable whose
// symbol was stripped. A lone byte is the marker that clang leaves in each translation unit.
func isPadding(gap []byte, end uint64) bool {
	return uint64(len(gap)) < max(end&-end, 2) && len(bytes.Trim(gap, "\x00")) == 0
}

// variableType makes a variable without debug information a word or an array of words, or else of bytes.
func variableType(o *codeobj.Object, v *codeobj.Variable) *codeobj.Type {
	switch t := o.TypeOf(v); {
	case t != nil && t.Size == v.Size:
		return t
	case v.Size == 4:
		return scalarTypes["u32"]
	case v.Size%4 == 0:
		return arrayOf(scalarTypes["u32"], v.Size/4)
	}
	return arrayOf(scalarTypes["u8"], v.Size)
}

// nameElements lets reports name the scalars of an allocation. The type is read only if one does.
func nameElements(a *memory.Allocation, typeOf func() *codeobj.Type) {
	a.Element = func(offset uint64) memory.Element {
		return memory.Scalar(typeOf().ElementAt(a.Name, offset), offset)
	}
}
