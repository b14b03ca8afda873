package launch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/plan"
)

// arguments returns the kernarg bytes with the explicit arguments filled in.
func (p *planner) arguments(d *plan.Dispatch, args list) ([]byte, error) {
	metadata, err := d.Kernel.Metadata()
	if err != nil {
		return nil, err
	}
	size, err := plan.KernargSize(d.Kernel, metadata)
	if err != nil {
		return nil, err
	}
	signature := &codeobj.Type{Name: d.Kernel.ShortName(), Kind: codeobj.Struct, Size: uint64(size)}
	if metadata.Arguments == nil && size > 0 && args.items != nil {
		err = inferParameters(signature, args)
	} else {
		signature.Fields = Parameters(d.Kernel, metadata)
	}
	if err != nil {
		return nil, err
	}
	if signature.Fields, err = p.omitTritonPointers(len(args.items), signature.Fields); err != nil {
		return nil, err
	}
	if len(args.items) != len(signature.Fields) {
		return nil, fmt.Errorf("expected %d (%s), found %d", len(signature.Fields), describe(signature.Fields), len(args.items))
	}
	segment := region{Type: signature, bytes: make([]byte, size)}
	e := encoder{names: &p.namespace, device: d.Device, hasDevice: true}
	return segment.bytes, e.members(segment, args)
}

// inferParameters serves assembly that has a kernarg segment and no metadata to describe it.
func inferParameters(signature *codeobj.Type, args list) error {
	laidOut, _, err := typeOfValue(args)
	if err != nil {
		return err
	}
	last := laidOut.Fields[len(laidOut.Fields)-1]
	if size := last.Offset + last.Type.Size; size > signature.Size {
		return fmt.Errorf("expected at most %d bytes, found %d", signature.Size, size)
	}
	signature.Fields = laidOut.Fields
	return nil
}

// Parameters takes the layout from the metadata, and names and types from the debug information where it agrees.
func Parameters(k *codeobj.Kernel, metadata codeobj.Metadata) []codeobj.Field {
	explicit := slices.DeleteFunc(slices.Clone(metadata.Arguments), codeobj.Argument.Hidden)
	if len(explicit) == 0 {
		return nil
	}
	declared := k.Parameters()
	if len(declared) != len(explicit) {
		declared = mangledParameters(k)
	}
	if len(declared) != len(explicit) {
		declared = make([]codeobj.Parameter, len(explicit))
	}
	fields := make([]codeobj.Field, len(explicit))
	for i, a := range explicit {
		t := declared[i].Type
		if t == nil || t.Size != uint64(a.Size) {
			if t = untyped(a.Size); a.Kind == "global_buffer" && a.Size == 8 {
				t = scalarTypes["ptr"]
			}
		}
		name := cmp.Or(declared[i].Name, a.Name, fmt.Sprint("argument ", i+1))
		fields[i] = codeobj.Field{Name: name, Offset: uint64(a.Offset), Type: t}
	}
	return fields
}

// mangledParameters reads the types of the scalars off a C++ symbol, which a stripped library still has.
func mangledParameters(k *codeobj.Kernel) (all []codeobj.Parameter) {
	_, list, _ := strings.Cut(k.Name(), k.ShortName()+"(")
	words, _ := splitWords(strings.TrimSuffix(list, ")") + ",")
	start := 0
	for i, word := range words {
		if strings.HasSuffix(word, ",") {
			name := strings.TrimSuffix(strings.Join(words[start:i+1], " "), ",")
			all, start = append(all, codeobj.Parameter{Type: scalarTypes[name]}), i+1
		}
	}
	return all
}

func describe(parameters []codeobj.Field) string {
	parts := make([]string, len(parameters))
	for i, f := range parameters {
		parts[i] = f.Name + ": " + f.Type.Name
	}
	return cmp.Or(strings.Join(parts, ", "), "the kernel has no parameters")
}
