package codeobj

import (
	"debug/dwarf"
	"slices"
)

// SkimmedAndParsed lists the entries of the functions, as skimming finds them and as package dwarf does.
func (o *Object) SkimmedAndParsed() (skimmed, parsed []dwarf.Offset) {
	d := o.debug()
	for _, u := range d.units {
		skimmed = slices.Concat(skimmed, u.header.functions(d.info, d.abbreviations))
	}
	r := d.data.Reader()
	for e, _ := r.Next(); e != nil; e, _ = r.Next() {
		if e.Tag == dwarf.TagSubprogram && e.Val(dwarf.AttrLowpc) != nil {
			parsed = append(parsed, e.Offset)
		}
	}
	return skimmed, parsed
}
