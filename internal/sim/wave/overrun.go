package wave

import (
	"math/bits"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

// The variables of a code object lie side by side, so bounds alone do not show that an access has left one for the next.
// It takes knowing which variable the instruction's address is counted from.

// anchor says that all lanes of an access go into one variable. Which one is known only if the linker has recorded it.
type anchor struct {
	isSet    bool
	variable *codeobj.Variable
}

// Overrun returns a lane whose address has left the variable that it is counted from, and that variable, or nil.
func (r *Request) Overrun() (lane int, left *codeobj.Variable) {
	f := r.Instr.function
	if f == nil { // an instruction that stands for part of another
		return 0, nil
	}
	first := r.Addr[0][bits.TrailingZeros64(r.Global)] - f.program.base
	if first >= f.program.object.Size() {
		return 0, nil
	}
	a := f.anchors()[r.Instr.index]
	if a.isSet && a.variable == nil {
		a.variable = f.program.object.VariableAt(first)
	}
	if a.variable == nil {
		return 0, nil
	}
	for lane := range setBits(r.Global) {
		if r.Addr[0][lane]-f.program.base-a.variable.Address >= a.variable.Size {
			return int(lane), a.variable
		}
	}
	return 0, nil
}

// findAnchors returns an anchor for each instruction of a function.
func (p *Program) findAnchors(source *codeobj.Function) []anchor {
	code := flow.New(p.object, source)
	anchors := make([]anchor, len(code.Insts))
	for _, i := range code.Memory {
		if !code.Insts[i].Op.IsAccess() {
			continue
		}
		additions := code.Anchors(i)
		for k, addition := range additions {
			const literalOffset = 4
			named := p.references()[code.Insts[addition].Addr+literalOffset]
			if k > 0 && addition != additions[0] && (named == nil || named != anchors[i].variable) {
				anchors[i] = anchor{} // it chooses between variables, or may
				break
			}
			anchors[i] = anchor{true, named}
		}
	}
	return anchors
}
