package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// returns reports whether an s_setpc goes through the registers that hold a function's return address.
func returns(in *isa.Inst) bool { return in.Src[0].Is(isa.Scalar, 30) }

// Calls lists the instructions that enter another function, tail calls included, by address.
func (f *Func) Calls() []int {
	calls := slices.DeleteFunc(slices.Clone(f.Memory), func(i int) bool { return f.Insts[i].Op.Class != isa.Call })
	for _, j := range f.jumps {
		if f.isTailCall(j.from) {
			calls = append(calls, j.from)
		}
	}
	slices.Sort(calls)
	return calls
}

func (f *Func) isTailCall(i int) bool {
	switch in := &f.Insts[i]; in.Op.Class {
	case isa.Branch, isa.CondBranch, isa.AddPC:
		return f.destination(i) == none
	case isa.SetPC:
		return f.destination(i) == none && !returns(in)
	}
	return false
}

// Callee returns the function that instruction i enters, or nil if it is no call or an indirect one.
func (f *Func) Callee(i int) *codeobj.Function {
	in := &f.Insts[i]
	if in.Op.Class != isa.Call && !f.isTailCall(i) {
		return nil
	}
	address, ok := in.Target()
	if !ok && in.Op.Class != isa.AddPC {
		address, ok = f.ConstantPointer(f.Sum(f.Operand(i, in.Src[0], 0)))
	}
	if !ok {
		return nil
	}
	return f.Object.FunctionAt(address)
}

// spares reports whether call i goes to a function that calls no other and leaves a vector register alone.
// Compilers know that too, and keep values there.
func (f *Func) spares(i int, p place) bool {
	if !p.isVector() {
		return false
	}
	callee := f.Callee(i)
	if callee == nil {
		return false
	}
	changed, known := f.changedBy[callee]
	if !known {
		changed = new(placeSet)
		for _, in := range isa.NewDecoder(f.Target, f.WaveSize).Append(nil, callee.Code, callee.Address) {
			if class := in.Op.Class; class == isa.Call || class == isa.Unknown || class == isa.SetPC && !returns(&in) {
				changed.addRun(runOf(results))
			}
			for _, o := range in.Writes(nil) {
				changed.addRun(runOf(o))
			}
		}
		f.changedBy[callee] = changed
	}
	return !changed.has(p)
}

// ConstantPointer returns the address that a sum stands for, if it is a constant or one that the loader fills in.
func (f *Func) ConstantPointer(s Sum) (address uint64, ok bool) {
	const wordBytes = 4
	if len(s.Terms) == 0 {
		return uint64(s.Const), true
	}
	if v := s.Terms[0].Value; len(s.Terms) == 1 && v.Op == Read {
		if slot := f.Address(v.Inst); len(slot.Terms) == 0 {
			return f.Object.PointerAt(uint64(slot.Const + wordBytes*uint32(v.Word)))
		}
	}
	return 0, false
}
