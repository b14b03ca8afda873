package flow

import "github.com/wavecheck/wavecheck/internal/gpu/isa"

// part says which piece of its instruction's work a Value is.
type part uint8

const (
	mainPart  part = iota
	innerPart      // the first step of an operation on three sources
	execPart       // the new EXEC of a saveexec or a v_cmpx
)

// operation returns instruction i, or the half of a dual issue that writes p.
func (f *Func) operation(i int, p place) *isa.Inst {
	in := &f.Insts[i]
	if in.Dual.Op == nil {
		return in
	}
	x, y := in.Halves()
	if _, first := wordOf(x.Dst[0], p); first {
		return &x
	}
	return &y
}

// define makes the value that instruction i leaves in p, or finds the one that it copies.
func (f *Func) define(i int, p place) *Value {
	if p >= firstLane {
		first, data := f.spilled(i)
		return f.operand(i, data, int(p-first))
	}
	in := f.operation(i, p)
	form := formOf(in)
	word, isResult := wordOf(in.Dst[0], p)
	if copied := f.copied(i, in, form, p); copied != nil {
		return copied
	}
	v := Value{Op: form.op, Inst: i, Block: f.BlockOf(i), Word: word, Name: in.Op.Name, place: p}
	switch isComparison := v.IsComparison(); {
	case in.Op.IsAccess() && !f.IsPrivate(i):
		v.Op = Read
	case v.Op == Opaque:
	case !isResult && p == isa.EXEC && (form.savesExec || isComparison):
		v.part, v.Word = execPart, 0
		if isComparison {
			v.Op = And
		}
	case isComparison:
		v.Word = 0
	case !isResult && p == scc && in.Dst[0].IsReg():
		v.Op, v.Word = Flag, 0
	case !isResult, v.Op == copyOf, word > 0 && !form.wordwise(), isModified(in) && v.Op != Select:
		v.Op = Other
	}
	return f.newValue(v)
}

// copied returns the existing value that an instruction puts in p, or nil if it computes a new one.
func (f *Func) copied(i int, in *isa.Inst, form form, p place) *Value {
	word, isResult := wordOf(in.Dst[0], p)
	if p == isa.EXEC && f.restores(i) {
		saved, _ := placeOf(savedLanes(in))
		return f.fork(i, saved)
	}
	if in.Op.Class == isa.Call && f.castsStack && f.spares(i, p) {
		return f.lookUp(f.BlockOf(i), i, p)
	}
	if !isResult {
		return nil
	}
	if slot, ok := f.reloaded(i, word); ok {
		return f.lookUp(f.BlockOf(i), i, slot)
	}
	switch {
	case form.savesExec:
		return f.lookUp(f.BlockOf(i), i, isa.EXEC+place(word))
	case form.op == programCounter:
		return f.constant(uint32(in.Next() >> (32 * word)))
	case form.op == copyOf && in.Src[1].File != isa.None: // v_pk_mov_b32 takes each word from its own source
		return f.operand(i, in.Src[word], int(in.OpSel>>word&1))
	case form.op == copyOf && !isModified(in):
		return f.operand(i, in.Src[0], word)
	}
	return nil
}

func isModified(in *isa.Inst) bool {
	return in.Has(isa.Clamp|isa.HasSDWA|isa.HasDPP|isa.HasDPP8) || in.Src[0].Mods|in.Src[1].Mods != 0 ||
		in.Src[0].Half == isa.High || in.Src[1].Half == isa.High
}

// arguments is Args before it is simplified and remembered.
func (f *Func) arguments(v *Value) []*Value {
	switch v.Op {
	case Const, Entry, Opaque:
		return nil
	case Phi:
		return f.alternatives(v)
	case Read:
		return f.addressParts(v.Inst)
	}
	in := f.operation(v.Inst, v.place)
	switch {
	case v.Op == Flag:
		result, _ := placeOf(in.Dst[0])
		return []*Value{f.result(v.Inst, result)}
	case v.Op == Other:
		return f.everySource(v, in)
	case v.IsComparison():
		return f.comparedWords(v.Inst, in)
	case v.part == execPart:
		return []*Value{f.newLanes(v, in), f.Exec(v.Inst)}
	}
	return f.sources(v, in)
}

func (f *Func) sources(v *Value, in *isa.Inst) []*Value {
	source := func(k int) *Value { return f.operand(v.Inst, in.Src[k], v.Word) }
	form := formOf(in)
	if form.inner != Const && v.part != innerPart {
		return []*Value{f.step(v, form.inner, innerPart), source(2)}
	}
	args := append(f.newArgs(3), source(0))
	if in.Src[1].File != isa.None {
		args = append(args, source(1))
	}
	if form.reversed {
		args[0], args[1] = args[1], args[0]
	}
	switch {
	case v.Op == Select && in.Op.ReadsSCC:
		args = append(args, f.before(v.Inst, scc))
	case v.Op == Select, v.Op == Field:
		args = append(args, f.operand(v.Inst, in.Src[2], 0))
	}
	return args
}

// newLanes returns what a saveexec or a v_cmpx combines with EXEC.
func (f *Func) newLanes(v *Value, in *isa.Inst) *Value {
	form := formOf(in)
	if form.savesExec {
		return f.operand(v.Inst, in.Src[0], 0)
	}
	return f.step(v, form.op, mainPart)
}

// step makes a value that the instruction of v computes on its way there.
func (f *Func) step(v *Value, op Op, part part) *Value {
	return f.newValue(Value{Op: op, Inst: v.Inst, Block: v.Block, Word: v.Word, Name: v.Name, place: v.place, part: part})
}

func (f *Func) comparedWords(i int, in *isa.Inst) []*Value {
	words := int(max(1, in.Src[0].Count))
	args := f.newArgs(2 * words)
	for word := range words {
		args = append(args, f.operand(i, in.Src[0], word), f.operand(i, in.Src[1], word))
	}
	return args
}

func (f *Func) everySource(v *Value, in *isa.Inst) []*Value {
	args := f.newArgs(4)
	for _, o := range in.Src {
		words := int(o.Count)
		if o.Type == isa.LaneMask {
			words = min(words, 1)
		}
		for word := range words {
			args = append(args, f.operand(v.Inst, o, word))
		}
	}
	if in.Op.ReadsSCC {
		args = append(args, f.before(v.Inst, scc))
	}
	return args
}

func addressOperands(in *isa.Inst) [3]isa.Operand {
	return [...]isa.Operand{in.Address(), in.Base(), in.ScalarOffset()}
}

// addressParts returns the values whose sum, with the offset, is the address of access i.
func (f *Func) addressParts(i int) []*Value {
	parts := f.newArgs(3)
	for _, o := range addressOperands(&f.Insts[i]) {
		if o.File != isa.None {
			parts = append(parts, f.Operand(i, o, 0))
		}
	}
	return parts
}
