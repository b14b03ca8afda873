package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
)

const scalarNames = "i8 to i64, u8 to u64, f16, bf16, f32, f64 or ptr"

var scalarTypes = func() map[string]*codeobj.Type {
	types := map[string]*codeobj.Type{}
	add := func(name string, kind codeobj.TypeKind, size uint64) {
		types[name] = &codeobj.Type{Name: name, Kind: kind, Size: size}
	}
	for _, size := range []uint64{1, 2, 4, 8} {
		add(fmt.Sprint("i", 8*size), codeobj.Signed, size)
		add(fmt.Sprint("u", 8*size), codeobj.Unsigned, size)
		add(fmt.Sprintf("int%d_t", 8*size), codeobj.Signed, size)
		add(fmt.Sprintf("uint%d_t", 8*size), codeobj.Unsigned, size)
		if size > 1 {
			add(fmt.Sprint("f", 8*size), codeobj.Float, size)
		}
	}
	add("bf16", codeobj.Float, 2)
	add("ptr", codeobj.Pointer, 8)
	for name, size := range map[string]uint64{"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8} {
		add(name, codeobj.Signed, size)
		add("unsigned "+name, codeobj.Unsigned, size)
	}
	add("unsigned", codeobj.Unsigned, 4)
	add("size_t", codeobj.Unsigned, 8)
	add("bool", codeobj.Bool, 1)
	add("float", codeobj.Float, 4)
	add("double", codeobj.Float, 8)
	return types
}()

func typeNamed(o *codeobj.Object, name string) (*codeobj.Type, error) {
	t := scalarTypes[name]
	if t == nil {
		t = o.TypeNamed(name)
	}
	if t == nil || t.Size == 0 {
		return nil, fmt.Errorf("expected a type (%s, or one that the code uses), found %s", scalarNames, excerpt(name))
	}
	return t, nil
}

func arrayOf(element *codeobj.Type, count uint64) *codeobj.Type {
	name := fmt.Sprintf("%s[%d]", element.Name, count)
	return &codeobj.Type{Name: name, Kind: codeobj.Array, Elem: element, Count: count, Size: uint64(product(int(count), int(element.Size)))}
}

// untyped stands for bytes that the debug information does not describe.
func untyped(size int) *codeobj.Type {
	return &codeobj.Type{Name: fmt.Sprint(size, " bytes"), Size: uint64(size)}
}

func isScalarSize(size uint64) bool { return size == 1 || size == 2 || size == 4 || size == 8 }

func isBfloat(t *codeobj.Type) bool { return t.Kind == codeobj.Float && strings.Contains(t.Name, "bf") }

// members lists a struct's members in order, with those of its bases and anonymous members in their place.
func members(t *codeobj.Type) (all []codeobj.Field) {
	var add func(t *codeobj.Type, offset uint64, depth int)
	add = func(t *codeobj.Type, offset uint64, depth int) {
		for _, f := range t.Fields {
			// The bounds hold for any debug information that is not damaged.
			if f.Type == nil || f.Offset > t.Size || f.Size() > t.Size-f.Offset || depth > maxNesting {
				continue
			}
			if f.Offset += offset; f.Name == "" {
				add(f.Type, f.Offset, depth+1)
			} else {
				all = append(all, f)
			}
		}
	}
	add(t, 0, 0)
	return all
}

// wrapped returns the type of a first member that fills its struct, as that of std::atomic does, or nil.
func wrapped(t *codeobj.Type) *codeobj.Type {
	if all := members(t); len(all) > 0 && all[0].Bits == 0 && all[0].Type.Size == t.Size {
		return all[0].Type
	}
	return nil
}

func memberNamed(t *codeobj.Type, name string) (codeobj.Field, error) {
	all := members(t)
	if i := slices.IndexFunc(all, func(f codeobj.Field) bool { return f.Name == name }); i >= 0 {
		return all[i], nil
	}
	names := make([]string, len(all))
	for i, f := range all {
		names[i] = f.Name
	}
	return codeobj.Field{}, fmt.Errorf("%s has no member %s (expected %s)", t.Name, name, listed(names))
}

// listed joins the first few names for a message.
func listed(names []string) string {
	const most = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
