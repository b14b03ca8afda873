package codeobj

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding/source"
)

// sharedVariable is a __shared__ variable of a fixed size.
type sharedVariable struct {
	name     string
	typ      *Type
	align    uint64
	offset   uint64
	function dwarf.Offset // that declares it, or 0
}

// SharedElementAt names the scalar at an offset in the kernel's LDS, or else gives the offset.
func (k *Kernel) SharedElementAt(offset uint64) Element {
	for _, v := range k.sharedLayout() {
		if offset-v.offset < v.typ.Size {
			return v.typ.ElementAt(v.name, offset-v.offset)
		}
	}
	return Element{Name: "LDS", Skip: offset}
}

// inferSharedLayout does what the back end does, since LLVM's debug information gives these variables no place.
// It gives up unless the variables, or just one choice of the kernel's own, fill its LDS, as the optimiser may have split one.
func (k *Kernel) inferSharedLayout() []sharedVariable {
	d := k.Object.debug()
	d.Lock()
	defer d.Unlock()
	u, function := d.functionAt(k.Address)
	if function == nil {
		return nil
	}
	var own, visible []sharedVariable
	for _, v := range d.sharedVariables(u) {
		if v.function == function.entry.Offset {
			own, visible = append(own, v), append(visible, v)
		} else if !k.Object.isKernelEntry(u, v.function) {
			visible = append(visible, v)
		}
	}
	for _, variables := range [][]sharedVariable{own, visible} {
		if layout := layOut(variables, uint64(k.LDSSize)); len(layout) > 0 {
			return layout
		}
	}
	return layOutSurvivors(own, uint64(k.LDSSize))
}

// layOutSurvivors is for a kernel that leaves some of its variables unused, as the instances of a template do.
func layOutSurvivors(variables []sharedVariable, staticSize uint64) (found []sharedVariable) {
	const mostVariables = 10
	for choice := 1; len(variables) <= mostVariables && choice < 1<<len(variables); choice++ {
		var chosen []sharedVariable
		for i, v := range variables {
			if choice>>i&1 != 0 {
				chosen = append(chosen, v)
			}
		}
		switch layout := layOut(chosen, staticSize); {
		case layout != nil && found != nil:
			return nil
		case layout != nil:
			found = layout
		}
	}
	return found
}

func (o *Object) isKernelEntry(u *unit, offset dwarf.Offset) bool {
	return slices.ContainsFunc(u.functions, func(f *extent[*scope]) bool {
		return f.value.entry.Offset == offset && cmp.Or(o.FunctionAt(f.start), &Function{}).Kernel != nil
	})
}

// sharedVariables needs the source, as nothing else tells these from a function's other variables.
func (d *debugInfo) sharedVariables(u *unit) (shared []sharedVariable) {
	sources := source.Files{}
	d.index(u)
	for _, v := range u.variables {
		line, _ := sources.Line(d.location(u, v.entry, dwarf.AttrDeclFile, dwarf.AttrDeclLine))
		name := attribute[string](d, v.entry, dwarf.AttrName)
		statement := declaringStatement(line, name)
		if t := d.typeOf(v.entry, 0); t != nil && strings.Contains(statement, "__shared__") && !strings.Contains(statement, "extern") {
			const superAlignment = 16 // the back end widens each alignment up to this, for wider accesses
			align := min(superAlignment, uint64(1)<<bits.Len64(max(t.Size, 1)-1))
			align = max(align, uint64(attribute[int64](d, v.entry, dwarf.AttrAlignment)))
			shared = append(shared, sharedVariable{name: name, typ: t, align: align, function: v.function})
		}
	}
	return shared
}

func declaringStatement(line, name string) string {
	for statement := range strings.SplitSeq(line, ";") {
		if slices.Contains(strings.FieldsFunc(statement, func(r rune) bool { return strings.ContainsRune(" \t,[]=*&(){}", r) }), name) {
			return statement
		}
	}
	return ""
}

// layOut orders by alignment, then size, then symbol. It returns nothing if that leaves a gap, which the back end might fill.
func layOut(variables []sharedVariable, staticSize uint64) []sharedVariable {
	mangled := func(v sharedVariable) string { return fmt.Sprint(len(v.name), v.name) }
	layout := slices.Clone(variables)
	slices.SortFunc(layout, func(a, b sharedVariable) int {
		return cmp.Or(cmp.Compare(b.align, a.align), cmp.Compare(b.typ.Size, a.typ.Size), cmp.Compare(mangled(a), mangled(b)))
	})
	end := uint64(0)
	for i, v := range layout {
		orderUnknown := i > 0 && v.typ.Size == layout[i-1].typ.Size && (v.function != layout[i-1].function || v.function == 0)
		if end%v.align != 0 || orderUnknown {
			return nil
		}
		layout[i].offset, end = end, end+v.typ.Size
	}
	if !slices.Contains([]uint64{end, (end + 3) &^ 3, (end + 7) &^ 7}, staticSize) { // padded as a struct is
		return nil
	}
	return layout
}
