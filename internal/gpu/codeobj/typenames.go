package codeobj

import (
	"debug/dwarf"
	"strings"
)

// TypeNamed returns the type or typedef that the debug information knows by a name, or nil.
// Leading namespaces may be left out.
func (o *Object) TypeNamed(name string) (found *Type) {
	d := o.debug()
	d.Lock()
	defer d.Unlock()
	wanted := "::" + strings.ReplaceAll(name, " ", "")
	for _, u := range d.units {
		scopes := []string{""}
		d.walk(u.entry.Offset, func(e *dwarf.Entry, depth int) bool {
			own, _ := e.Val(dwarf.AttrName).(string)
			scopes = append(scopes[:depth], scopes[depth-1]+"::"+strings.ReplaceAll(own, " ", ""))
			switch e.Tag {
			case dwarf.TagBaseType, dwarf.TagTypedef, dwarf.TagEnumerationType, dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType:
				if e.Val(dwarf.AttrDeclaration) == nil && (scopes[depth] == wanted || found == nil && strings.HasSuffix(scopes[depth], wanted)) {
					found = d.typeOf(&dwarf.Entry{Field: []dwarf.Field{{Attr: dwarf.AttrType, Val: e.Offset}}}, 0)
				}
				return true
			}
			return e.Tag == dwarf.TagNamespace
		})
	}
	return found
}
