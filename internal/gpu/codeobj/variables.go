package codeobj

import (
	"cmp"
	"debug/dwarf"
	"strings"
)

// Parameter is a kernel's parameter as its source declares it.
type Parameter struct {
	Name string
	Type *Type
}

// Parameters lists the kernel's parameters in order. It is empty without full debug information.
func (k *Kernel) Parameters() (parameters []Parameter) {
	d := k.Object.debug()
	d.Lock()
	defer d.Unlock()
	if _, function := d.functionAt(k.Address); function != nil {
		d.walk(function.entry.Offset, func(e *dwarf.Entry, _ int) bool {
			if e.Tag == dwarf.TagFormalParameter {
				parameters = append(parameters, Parameter{attribute[string](d, e, dwarf.AttrName), d.typeOf(e, 0)})
			}
			return false
		})
	}
	return parameters
}

// TypeOf returns a variable's type, or nil without full debug information.
func (o *Object) TypeOf(v *Variable) *Type {
	d := o.debug()
	d.Lock()
	defer d.Unlock()
	if e := d.declaration(v); e != nil {
		return d.typeOf(e, 0)
	}
	return nil
}

// ElementAt names the scalar at an address. It reports false outside every variable.
func (o *Object) ElementAt(address uint64) (Element, bool) {
	v := o.VariableAt(address)
	if v == nil {
		return Element{}, false
	}
	return o.TypeOf(v).ElementAt(v.SourceName(), address-v.Address), true
}

// SourceName drops the function from the name of a static local, and the suffix that makes a symbol unique.
func (v *Variable) SourceName() string {
	symbol, _, _ := strings.Cut(v.Symbol, ".")
	name := Demangle(cmp.Or(symbol, v.Symbol))
	if i := strings.LastIndex(name, ")::"); i >= 0 {
		return name[i+len(")::"):]
	}
	return name
}

// declaration finds a variable by its symbol. A static local states none, and is found by its name.
func (d *debugInfo) declaration(v *Variable) *dwarf.Entry {
	if e, known := d.declarations[v]; known {
		return e
	}
	var found *dwarf.Entry
	name := v.SourceName()
	for _, u := range d.units {
		d.index(u)
		for _, candidate := range u.variables {
			symbol := cmp.Or(attribute[string](d, candidate.entry, dwarf.AttrLinkageName), attribute[string](d, candidate.entry, dwarf.AttrName))
			if symbol == v.Symbol && candidate.function == 0 {
				d.declarations[v] = candidate.entry
				return candidate.entry
			}
			if symbol == name && cmp.Or(d.typeOf(candidate.entry, 0), &Type{}).Size == v.Size {
				found = candidate.entry
			}
		}
	}
	d.declarations[v] = found
	return found
}
