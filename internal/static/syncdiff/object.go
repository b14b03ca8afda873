package syncdiff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// An object has a name that survives recompiling: that of a variable, of a kernel's parameter, or of a function's
// argument register. A pointer that is loaded from one of these adds its offset: queue->8.
const (
	ldsObject         = "LDS"
	loadedFrom        = "->"
	argumentRegisters = 31
	registerPrefix    = "register v"
	deepestPointer    = 3
)

func isArgumentRegister(object string) bool { return strings.HasPrefix(object, registerPrefix) }

func (r *reader) findObject(s *step, i int) {
	if r.InLDS(i) {
		s.object, s.traits = ldsObject, s.traits|inLDS
		return
	}
	// A pointer comes first, since a long stride can look like the address of a variable.
	if s.object = r.pointerName(r.Pointers(i), 0); s.object != "" {
		return
	}
	if variable := r.Variable(i); variable != nil {
		s.object, s.traits = variable.SourceName(), s.traits|inVariable
	}
}

// pointerName names the one value among some that is a known pointer.
func (r *reader) pointerName(values []*flow.Value, depth int) (only string) {
	for _, v := range values {
		name := r.valueName(v, depth)
		if name != "" && only != "" && name != only {
			return ""
		} else if name != "" {
			only = name
		}
	}
	return only
}

func (r *reader) valueName(v *flow.Value, depth int) string {
	if v.Op == flow.Entry && r.Source.Kernel == nil {
		for reg := range argumentRegisters {
			if v.IsEntry(isa.Vector, reg) {
				return fmt.Sprint(registerPrefix, reg)
			}
		}
	}
	const pointerBytes = 8
	if v.Op != flow.Read || depth == deepestPointer || r.Insts[v.Inst].Op.Bytes < pointerBytes {
		return ""
	}
	address := r.Address(v.Inst)
	offset := address.Const + wordBytes*uint32(v.Word)
	variable := r.Variable(v.Inst)
	switch {
	case offset%pointerBytes != 0:
		return ""
	case r.readsArgument(v.Inst):
		return r.parameterName(int(offset))
	case variable != nil:
		return fmt.Sprint(variable.SourceName(), loadedFrom, uint64(offset)-variable.Address)
	}
	if pointee, ok := r.ConstantPointer(r.Sum(v)); ok {
		return r.variableName(pointee)
	}
	if holder := r.pointerName(r.Pointers(v.Inst), depth+1); holder != "" {
		return fmt.Sprint(holder, loadedFrom, int32(offset))
	}
	return ""
}

func (r *reader) variableName(address uint64) string {
	if variable := r.Object.VariableAt(address); variable != nil {
		return variable.SourceName()
	}
	return ""
}

// readsArgument reports whether load i reads a kernel's arguments or its dispatch packet.
func (r *reader) readsArgument(i int) bool {
	if r.Source.Kernel == nil || r.Insts[i].Op.Unit != isa.ScalarMemory {
		return false
	}
	terms := r.Address(i).Terms
	return len(terms) == 1 && terms[0].Value.Op == flow.Entry && terms[0].Factor == 1
}

// parameter is a kernel's parameter and its place among the arguments.
type parameter struct {
	codeobj.Parameter
	codeobj.Argument
}

// parameterName names the pointer at an offset in the kernel's arguments, as the source does if that is known.
func (r *reader) parameterName(offset int) string {
	if r.parameters == nil {
		r.parameters = parametersOf(r.Source.Kernel)
	}
	for _, p := range r.parameters {
		if offset >= p.Offset && offset < p.Offset+p.Size && p.Parameter.Name != "" {
			element := p.Type.ElementAt(p.Parameter.Name, uint64(offset-p.Offset))
			if element.Type != nil && element.Type.Size < 8 {
				return ""
			}
			return element.String()
		}
	}
	return fmt.Sprint("argument+", offset)
}

func parametersOf(k *codeobj.Kernel) []parameter {
	parameters := []parameter{}
	declared := k.Parameters()
	if len(declared) == 0 {
		return parameters
	}
	metadata, _ := k.Metadata() // without it the parameters go by their offsets
	if explicit := slices.DeleteFunc(slices.Clone(metadata.Arguments), codeobj.Argument.Hidden); len(explicit) == len(declared) {
		for i := range declared {
			parameters = append(parameters, parameter{declared[i], explicit[i]})
		}
	}
	return parameters
}

// arguments names the objects that the argument registers of call i point into.
func (r *reader) arguments(i int) map[string]string {
	objects := map[string]string{}
	for reg := range argumentRegisters {
		sum := r.Sum(r.Operand(i, isa.Operand{File: isa.Vector, Reg: uint16(reg), Count: 1}, 0))
		var bases []*flow.Value
		for _, t := range sum.Terms {
			if t.Factor == 1 {
				bases = append(bases, t.Value)
			}
		}
		name := r.pointerName(bases, 0)
		if name == "" {
			name = r.variableName(uint64(sum.Const))
		}
		if name != "" {
			objects[fmt.Sprint(registerPrefix, reg)] = name
		}
	}
	return objects
}

// inCaller returns the name that the caller has for an object of the callee.
func (c *call) inCaller(object string) string {
	if !isArgumentRegister(object) {
		return object
	}
	register, _, _ := strings.Cut(object, loadedFrom)
	if passed, known := c.arguments[register]; known {
		return passed + object[len(register):]
	}
	return ""
}
