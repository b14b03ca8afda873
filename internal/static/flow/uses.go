package flow

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// EarlyUse is an instruction that touches the result of an outstanding load.
type EarlyUse struct {
	Inst  int
	Reads bool
}

// UseOf says whether instruction i touches the result of an outstanding load, and whether that is still at risk after it.
func (f *Func) UseOf(flight Flight, i int) (use EarlyUse, touched, atRisk bool) {
	var buffer [isa.MaxRegs]isa.Operand
	in, result := &f.Insts[i], flight.Touching
	switch {
	case slices.ContainsFunc(in.Reads(buffer[:0]), result.Overlaps):
		return EarlyUse{i, true}, true, false
	case !slices.ContainsFunc(in.Writes(buffer[:0]), result.Overlaps):
		return EarlyUse{}, false, true
	case f.Access(i).ReturnsLast(f.Target, flight.Counter):
		return EarlyUse{}, false, in.Dst[0] != result
	}
	return EarlyUse{i, false}, true, false
}

// AwaitsEveryLoad reports whether no path, with any lanes, touches a register before the wait that covers its load.
// It errs towards no, and says so for code that leaves the function or indexes its registers.
func (f *Func) AwaitsEveryLoad() bool {
	for i := range f.Insts {
		if !f.isInPlainSight(i) {
			return false
		}
	}
	early := false
	for _, load := range f.Memory {
		if in := &f.Insts[load]; in.Dst[0].IsReg() && in.Op.Class != isa.Call {
			for flight := range f.Flights(load) {
				flight.Touching = in.Dst[0]
				flight.Touching.Half = isa.Whole // with ECC, a load of one half clears the other
				f.Follow(flight, func(i int) bool {
					_, touched, _ := f.UseOf(flight, i)
					early = early || touched
					return !early
				})
			}
		}
	}
	return !early
}

// isInPlainSight reports whether instruction i shows which registers it uses, and where the wave goes on.
func (f *Func) isInPlainSight(i int) bool {
	switch op := f.Insts[i].Op; op.Class {
	case isa.Unknown, isa.SetPC, isa.AddPC:
		return false
	case isa.Call:
		callee := f.Callee(i)
		return callee != nil && callee.FailsAssertion()
	case isa.ALU, isa.Other:
		return !strings.Contains(op.Name, "movrel") && !strings.Contains(op.Name, "gpr_idx")
	}
	return true
}
