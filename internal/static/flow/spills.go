package flow

import (
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/gpu/target"
)

// spills lets a value be followed through a lane of a vector register, or through a fixed slot of the stack.
type spills struct {
	slots  map[place]struct{} // those that the function writes
	locals map[int]place      // by instruction; see findLocals
	// scratchResource is the buffer descriptor of private memory, on targets that reach it through one.
	scratchResource isa.Operand
}

func (s *spills) reset(f *Func) {
	if len(s.slots) > 0 || s.slots == nil {
		s.slots = map[place]struct{}{}
	}
	s.scratchResource, s.locals = findScratchResource(f), nil
}

// findScratchResource knows that the descriptor arrives in s[0:3], and that a kernel's prologue may move it.
func findScratchResource(f *Func) isa.Operand {
	const prologue = 8
	resource := isa.Operand{File: isa.Scalar}
	switch k, family := f.Source.Kernel, f.Target.Family; {
	case family == target.GFX942 || family > target.GFX10:
		return isa.Operand{}
	case k == nil:
		return resource
	case !k.UsesScratch() || !k.Has(codeobj.ScratchBuffer):
		return isa.Operand{}
	}
	for i := range min(prologue, len(f.Insts)) {
		if in := &f.Insts[i]; formOf(in).op == copyOf && in.Src[0].Is(isa.Scalar, 0) {
			return in.Dst[0]
		}
	}
	return resource
}

// IsPrivate reports whether instruction i is an access to the lane's own stack.
func (f *Func) IsPrivate(i int) bool {
	in := &f.Insts[i]
	if in.Op.Space == isa.Flat {
		return f.locals[i] != 0
	}
	return in.Op.Space == isa.Scratch || in.Op.Space == isa.Buffer && in.Base().Is(f.scratchResource.File, f.scratchResource.Reg)
}

func (f *Func) noteSpill(i int) {
	if first, data := f.spilled(i); data.File != isa.None {
		f.summaries[i].traits |= fillsSlot
		for word := range place(data.Count) {
			f.slots[first+word] = struct{}{}
		}
	}
}

// spilled returns what a store or a v_writelane puts in a slot, if it does.
func (f *Func) spilled(i int) (first place, data isa.Operand) {
	in := &f.Insts[i]
	first, ok := laneSlot(in, in.Dst[0])
	data = in.Src[0]
	if in.Op.Class == isa.Store {
		first, ok = f.stackSlot(i)
		data = in.Data()
	}
	if !ok {
		return 0, isa.Operand{}
	}
	return first, data
}

// reloaded returns the slot from which a load or a v_readlane takes one word of its result, if it does.
func (f *Func) reloaded(i, word int) (slot place, ok bool) {
	switch in := &f.Insts[i]; {
	case in.Op.Class == isa.Load:
		slot, ok = f.stackSlot(i)
	case in.Op.Name == "v_readlane_b32":
		slot, ok = laneSlot(in, in.Src[0])
	}
	slot += place(word)
	_, written := f.slots[slot]
	return slot, ok && written
}

func laneSlot(in *isa.Inst, holder isa.Operand) (place, bool) {
	if holder.File != isa.Vector || !in.Src[1].IsConst() {
		return 0, false
	}
	return firstLane + place(holder.Reg)*64 + place(in.Value(in.Src[1])%64), true
}

func (f *Func) stackSlot(i int) (place, bool) {
	const stackPointer, framePointer = 32, 33
	if slot, ok := f.locals[i]; ok {
		return slot, true
	}
	in := &f.Insts[i]
	if !f.IsPrivate(i) || in.Address().File != isa.None || in.Op.Bytes < 4 || in.Offset < 0 {
		return 0, false
	}
	base, slot := in.Base(), firstStack+place(in.Offset/4)
	if in.Op.Space == isa.Buffer {
		base = in.ScalarOffset()
	}
	switch {
	case base.Is(isa.Scalar, stackPointer):
		return slot + frameWords, true
	case base.Is(isa.Scalar, framePointer):
		return slot + 2*frameWords, true
	}
	return slot, !base.IsReg()
}
