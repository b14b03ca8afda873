package codeobj

import "debug/elf"

// References returns the variable that each literal in the code stands for, by the literal's address. Unlike its
// value, that is right even if an offset is folded in. It takes a link with --emit-relocs, and leaves out static variables.
func (o *Object) References() map[uint64]*Variable {
	references := map[uint64]*Variable{}
	table := o.file.Section(".rela.text")
	if table == nil || !o.linked() {
		return references
	}
	// A damaged table only means that less is known.
	_ = o.eachRelocation(table, o.symbols, func(r relocation) error {
		if v := o.VariableAt(r.symbol.Value); v != nil && !r.kind.viaTable && elf.ST_TYPE(r.symbol.Info) == elf.STT_OBJECT {
			references[r.offset] = v
		}
		return nil
	})
	return references
}
