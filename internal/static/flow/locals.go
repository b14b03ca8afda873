package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Unoptimised code keeps each variable on the stack, and reaches it through a flat pointer. One whose address goes
// nowhere else is followed like a spill. Values find those variables, and are then worked out afresh.

// local is such a variable, as its accesses show it.
type local struct {
	accesses []int
	escapes  bool
}

const localWords = 16

func (f *Func) findLocals() {
	f.overlookWholeWaveSpills()
	locals := map[uint32]*local{}
	localAt := func(offset uint32) *local {
		if locals[offset] == nil {
			locals[offset] = new(local)
		}
		return locals[offset]
	}
	var passedOn []*Value
	for _, i := range f.Memory {
		switch in := &f.Insts[i]; {
		case in.Op.Class == isa.Call:
			passedOn = append(passedOn, f.passedTo(i)...)
		case in.Op.IsAccess() && !f.IsPrivate(i):
			for word := range int(in.Data().Count) {
				passedOn = append(passedOn, f.Operand(i, in.Data(), word))
			}
			if variable, ok := f.localOf(i); ok {
				l := localAt(variable)
				l.accesses = append(l.accesses, i)
			} else {
				passedOn = append(passedOn, f.addressParts(i)...)
			}
		}
	}
	f.Trace(func(v *Value) bool {
		if variable, ok := f.frameOffset(v); ok {
			localAt(variable).escapes = true
		}
		return v.Op != Read
	}, passedOn...)
	slots := map[int]place{}
	for variable, l := range locals {
		if !l.escapes && f.keepToWords(l.accesses) {
			for _, i := range l.accesses {
				slots[i] = firstLocal + place(variable)*localWords + place(f.Address(i).Const/4)
			}
		}
	}
	f.followLocals(slots)
}

// overlookWholeWaveSpills takes it for no change of lanes when all are switched on to save or reload a register.
func (f *Func) overlookWholeWaveSpills() {
	last := none
	for i := range f.Insts {
		if !f.summaries[i].has(setsExec) {
			continue
		}
		if last != none && f.BlockOf(last) == f.BlockOf(i) {
			opens, closes := &f.Insts[last], &f.Insts[i]
			if formOf(opens).savesExec && opens.Src[0].IsConst() && formOf(closes).op == copyOf && closes.Src[0].Is(isa.Scalar, opens.Dst[0].Reg) {
				f.summaries[last].traits &^= setsExec
				f.summaries[i].traits &^= setsExec
			}
		}
		last = i
	}
}

// passedTo returns what unoptimised code has put in vector registers for call i: in its block, and for no other use.
func (f *Func) passedTo(i int) (passed []*Value) {
	for reg := range results.Count {
		p := firstVector + place(reg)
		for j := i - 1; j >= f.Blocks[f.BlockOf(i)].First; j-- {
			if f.writesPlace(j, p) {
				passed = append(passed, f.before(i, p))
				break
			}
			if in := &f.Insts[j]; in.Op.Space == isa.Flat && runOf(in.Address()).has(p) {
				break
			}
		}
	}
	return passed
}

func (f *Func) followLocals(slots map[int]place) {
	f.locals = slots
	f.values.reset()
	for i := range f.summaries {
		if f.summaries[i].memos = 0; slots[i] != 0 && f.Insts[i].Op.Class == isa.Store {
			f.noteSpill(i)
		}
	}
}

// localOf returns the place in the frame of the variable that access i goes to, at a fixed distance from its start.
func (f *Func) localOf(i int) (offset uint32, ok bool) {
	if !f.PointsToStack(i) || f.Insts[i].Op.Class == isa.Atomic {
		return 0, false
	}
	address := f.Address(i)
	if len(address.Terms) != 1 || address.Terms[0].Factor != 1 || address.Const > 4*localWords-uint32(f.Insts[i].Op.Bytes) {
		return 0, false
	}
	return f.frameOffset(address.Terms[0].Value)
}

// frameOffset knows the low word of a cast from the stack, which keeps a null pointer null.
func (f *Func) frameOffset(v *Value) (offset uint32, ok bool) {
	if v.Op != Select {
		return 0, false
	}
	arms := f.Args(v)[:2]
	null := slices.IndexFunc(arms, func(arm *Value) bool { return arm.Is(0) })
	if null < 0 {
		return 0, false
	}
	sum := f.Sum(arms[1-null])
	isCast := f.Depends(func(v *Value) bool { return v.Is(^uint32(0)) }, f.Args(v)[2])
	return sum.Const, isCast && sum.Const < frameWords && len(sum.Terms) <= 1
}

// keepToWords reports whether each of some accesses takes whole words, or all take the same part of the first.
func (f *Func) keepToWords(accesses []int) bool {
	splitsWord := func(i int) bool { return (f.Address(i).Const|uint32(f.Insts[i].Op.Bytes))%4 != 0 }
	return !slices.ContainsFunc(accesses, splitsWord) || !slices.ContainsFunc(accesses, func(i int) bool {
		return f.Address(i).Const != 0 || f.Insts[i].Op.Bytes != f.Insts[accesses[0]].Op.Bytes
	})
}
