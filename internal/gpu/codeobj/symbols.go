package codeobj

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// Function is a kernel or a function that kernels call.
type Function struct {
	Symbol  string
	Address uint64
	Code    []byte
	Kernel  *Kernel // nil if it is not one
}

// FailsAssertion reports whether the function, which may be nil, is the one that a failed assert calls.
func (f *Function) FailsAssertion() bool {
	return f != nil && (f.Symbol == "__assert_fail" || f.Symbol == "__assertfail")
}

// Name is the demangled symbol, with parameter types.
func (f *Function) Name() string { return Demangle(f.Symbol) }

// ShortName is the demangled symbol without its return and parameter types: ns::scan<int>.
func (f *Function) ShortName() string {
	return demangle.Filter(StableSymbol(f.Symbol), demangle.NoParams, maxNameLength)
}

// Matches reports whether a user who writes name means this function: its symbol, its demangled name,
// or that name without parameters, template arguments or leading namespaces.
func (f *Function) Matches(name string) bool {
	if name == f.Symbol {
		return true
	}
	withoutSpaces := strings.NewReplacer(" ", "").Replace
	bare := demangle.Filter(StableSymbol(f.Symbol), demangle.NoParams, demangle.NoTemplateParams, maxNameLength)
	return slices.ContainsFunc([]string{bare, f.ShortName(), strings.TrimPrefix(f.Name(), "void "), f.Name()}, func(spelling string) bool {
		return strings.HasSuffix("::"+withoutSpaces(spelling), "::"+withoutSpaces(name))
	})
}

// Variable is a __device__ or __constant__ variable.
type Variable struct {
	Symbol   string
	Address  uint64
	Size     uint64
	Writable bool
}

// Name is the demangled symbol.
func (v *Variable) Name() string { return Demangle(v.Symbol) }

var maxNameLength = demangle.MaxLength(16) // 64 KiB: substitutions let a short symbol expand exponentially

// Demangle returns a C++ symbol as the source spells it, and any other symbol unchanged.
func Demangle(symbol string) string { return demangle.Filter(StableSymbol(symbol), maxNameLength) }

// StableSymbol drops the hash of the compilation unit that clang adds to the symbols of internal kernels and variables.
func StableSymbol(symbol string) string {
	symbol, _, _ = strings.Cut(symbol, ".intern.")
	symbol, _, _ = strings.Cut(symbol, ".static.")
	return symbol
}

// FunctionAt returns the function that holds an address, or nil.
func (o *Object) FunctionAt(address uint64) *Function {
	return containing(o.Functions, address, func(f *Function) (uint64, uint64) { return f.Address, uint64(len(f.Code)) })
}

// VariableAt returns the variable that holds an address, or nil.
func (o *Object) VariableAt(address uint64) *Variable {
	return containing(o.Variables, address, func(v *Variable) (uint64, uint64) { return v.Address, v.Size })
}

func optionalSymbols(symbols []elf.Symbol, err error) ([]elf.Symbol, error) {
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	return symbols, err
}

func (o *Object) readSymbols() (err error) {
	if o.symbols, err = optionalSymbols(o.file.Symbols()); err == nil && o.symbols == nil {
		o.symbols, err = optionalSymbols(o.file.DynamicSymbols())
	}
	for i, s := range o.symbols {
		if !o.linked() && o.inSection(s) {
			o.symbols[i].Value += o.file.Sections[s.Section].Addr
		}
	}
	return err
}

func (o *Object) inSection(s elf.Symbol) bool {
	return s.Section != elf.SHN_UNDEF && s.Section < elf.SHN_LORESERVE && int(s.Section) < len(o.file.Sections)
}

// readDefinitions sorts the symbols into kernels, functions and variables.
func (o *Object) readDefinitions() error {
	sizes := map[uint64]uint64{}
	for _, s := range o.symbols {
		section := o.SectionAt(s.Value)
		if section == nil || !o.inSection(s) || o.file.Sections[s.Section].Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		switch kind := elf.ST_TYPE(s.Info); {
		case kind == elf.STT_OBJECT && strings.HasSuffix(s.Name, ".kd"):
			if err := o.addKernel(s); err != nil {
				return err
			}
		case kind == elf.STT_FUNC && section.Executable:
			o.Functions = append(o.Functions, &Function{Symbol: s.Name, Address: s.Value})
			sizes[s.Value] = max(sizes[s.Value], s.Size)
		case kind == elf.STT_OBJECT && s.Size > 0 && !strings.HasPrefix(s.Name, "__hip_cuid_"):
			if s.Size > section.Address+section.Size-s.Value {
				return fmt.Errorf("variable %s runs past its section", s.Name)
			}
			o.Variables = append(o.Variables, &Variable{s.Name, s.Value, s.Size, section.Writable})
		}
	}
	slices.SortStableFunc(o.Variables, func(a, b *Variable) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortStableFunc(o.Kernels, func(a, b *Kernel) int { return cmp.Compare(a.Address, b.Address) })
	o.delimitFunctions(sizes)
	return nil
}

// delimitFunctions keeps one function for each address, a kernel if there is one, and gives it its code.
// Hand-written assembly often states no size; such a function runs up to the next.
func (o *Object) delimitFunctions(sizes map[uint64]uint64) {
	all := make([]*Function, 0, len(o.Kernels)+len(o.Functions))
	for _, k := range o.Kernels {
		all = append(all, k.Function)
	}
	all = append(all, o.Functions...)
	slices.SortStableFunc(all, func(a, b *Function) int { return cmp.Compare(a.Address, b.Address) })
	all = slices.CompactFunc(all, func(a, b *Function) bool { return a.Address == b.Address })
	for i, f := range all {
		f.Code = o.Bytes(f.Address)
		size := uint64(len(f.Code))
		if stated := sizes[f.Address]; stated > 0 {
			size = min(size, stated)
		}
		if i+1 < len(all) {
			size = min(size, all[i+1].Address-f.Address)
		}
		f.Code = f.Code[:size]
	}
	o.Functions = all
	for _, k := range o.Kernels {
		if shared := o.FunctionAt(k.Address); shared != nil {
			k.Code = shared.Code
		}
	}
}
