package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// alternatives returns the values that a Phi chooses between.
func (f *Func) alternatives(v *Value) []*Value {
	if v.Inst != none { // a write that some lanes skip
		return []*Value{f.result(v.Inst, v.place), f.lookUp(v.Block, v.Inst, v.place)}
	}
	block := &f.Blocks[v.Block]
	args := f.newArgs(len(block.Preds))[:len(block.Preds)]
	for k, pred := range block.Preds {
		args[k] = f.lookUp(pred, f.Blocks[pred].End, v.place)
	}
	if block.dominator == none {
		args = append(args, f.entry(v.place))
	}
	return args
}

// simplified sees through a Phi that only hands back what was there before, as after a save and a restore.
func (f *Func) simplified(v *Value) *Value {
	if v.Op != Phi {
		return v
	}
	if v.same == nil {
		v.same = v
		if f.depth++; f.depth <= maxDepth {
			v.same = f.soleSource(v)
		}
		f.depth--
	}
	return v.same
}

// soleSource returns the one earlier value that reaches a Phi through it and its kind, or else the Phi.
func (f *Func) soleSource(phi *Value) *Value {
	const largestWeb = 64
	horizon := f.Blocks[phi.Block].dominator
	if phi.Inst != none || horizon == none {
		return phi
	}
	var source *Value
	earlier := make([]*Value, 0, 16)
	web := append(make([]*Value, 0, largestWeb), phi)
	for k := 0; k < len(web); k++ {
		for _, arg := range f.alternatives(web[k]) {
			switch {
			case arg.Block == none || f.Blocks[arg.Block].rank <= f.Blocks[horizon].rank:
				earlier = append(earlier, arg)
			case arg.Op != Phi || len(web) == largestWeb:
				return phi
			case !slices.Contains(web, arg):
				web = append(web, arg)
			}
		}
	}
	for _, arg := range earlier {
		if arg = f.simplified(arg); source != nil && arg != source {
			return phi
		}
		source = arg
	}
	if source == nil {
		return phi
	}
	return source
}

// Choosers returns the conditions that decide which argument a Phi takes. A loop's own Phi has none.
func (f *Func) Choosers(phi *Value) []*Value {
	if phi.Inst != none {
		return []*Value{f.Exec(phi.Inst)}
	}
	block := &f.Blocks[phi.Block]
	if block.dominator == none || f.isHeader(phi) {
		return nil
	}
	var branches []int
	f.eachBetween(phi.Block, func(b int) { branches = append(branches, b) })
	var conditions []*Value
	for _, b := range append(branches, block.dominator) {
		if l := f.Blocks[b].Loop; l != nil && f.Divergent(b) && !f.Contains(l, phi.Block) {
			continue // every lane gets past a loop
		}
		if condition := f.Condition(b); condition != nil {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

// isHeader reports whether a Phi carries a value from one turn of a loop to the next.
func (f *Func) isHeader(phi *Value) bool {
	l := f.Blocks[phi.Block].Loop
	return phi.Inst == none && l != nil && l.Header == phi.Block
}

// missesLanes reports whether instruction reader may run for lanes that skipped the vector instruction writer.
// Compilers put no branch around a short conditional, so there is no join to show it.
func (f *Func) missesLanes(writer, reader int) bool {
	if !f.narrowedBefore(writer) {
		return false
	}
	if reader <= writer || reader > f.Blocks[f.BlockOf(writer)].End {
		return true
	}
	for j := writer + 1; j < reader; j++ {
		if f.summaries[j].has(setsExec) && !f.narrows(j) {
			return true
		}
	}
	return false
}

// narrowedBefore reports whether the last change of EXEC before instruction i lies in its block, and chose lanes.
func (f *Func) narrowedBefore(i int) bool {
	for j := i - 1; j >= f.Blocks[f.BlockOf(i)].First; j-- {
		if f.summaries[j].has(setsExec) {
			return f.narrows(j) || !f.restores(j) && !f.Insts[j].Src[0].IsConst()
		}
	}
	return false
}

// narrows reports whether an instruction that sets EXEC can only take lanes away.
func (f *Func) narrows(i int) bool {
	form := formOf(&f.Insts[i])
	return form.op == And || form.op == AndNot && !form.savesExec || form.op >= Equal && form.op <= Compare
}

// restores reports whether an instruction that sets EXEC adds saved lanes to it.
func (f *Func) restores(i int) bool {
	in := &f.Insts[i]
	return formOf(in).op == Or && (in.Src[0].Is(isa.Scalar, isa.EXEC) || formOf(in).savesExec) && !savedLanes(in).IsConst()
}

func savedLanes(in *isa.Inst) isa.Operand {
	if in.Src[0].Is(isa.Scalar, isa.EXEC) {
		return in.Src[1]
	}
	return in.Src[0]
}

// fork finds where the lanes that instruction i reads from p left EXEC, and returns EXEC as it was before that.
// Restoring them thus gives the old value, not one that seems to depend on the condition. It is nil if unknown.
func (f *Func) fork(i int, p place) *Value {
	const longestChain = 16
	end := f.BlockOf(i)
	for range longestChain {
		writer, b := f.lastWrite(f.BlockOf(i), i, p)
		if b == none {
			return nil
		}
		if l := f.Blocks[b].Loop; l != nil && !f.Contains(l, end) {
			return f.execOnEntry(l, end)
		}
		if writer == none {
			return nil
		}
		in, ok := &f.Insts[writer], false
		switch form := formOf(in); {
		case p >= firstLane:
			p, ok = placeOf(in.Src[0])
		case form.op == OneLane:
			p, ok = f.reloaded(writer, 0)
		case form.savesExec && form.op == And, form.op == copyOf && in.Src[0].Is(isa.Scalar, isa.EXEC):
			return f.lookUp(b, writer, isa.EXEC)
		case form.savesExec, form.op == copyOf:
			p, ok = placeOf(in.Src[0])
		case form.op == Xor: // the lanes of an else
			p, ok = placeOf(in.Src[1])
		}
		if i = writer; !ok {
			return nil
		}
	}
	return nil
}

// execOnEntry returns the lanes that entered l, or the outermost loop around it that has ended by block after.
func (f *Func) execOnEntry(l *Loop, after int) *Value {
	for l.Parent != nil && !f.Contains(l.Parent, after) {
		l = l.Parent
	}
	first := f.Blocks[l.Header].Preds[0]
	switch {
	case f.Contains(l, first):
		return nil
	case l.Parent != nil && l.Parent.Header == l.Header:
		return f.lookUp(l.Header, f.Blocks[l.Header].First, isa.EXEC)
	}
	return f.lookUp(first, f.Blocks[first].End, isa.EXEC)
}

// entering returns the lanes that enter a loop, or nil if the function starts with it.
func (f *Func) entering(l *Loop) *Value {
	if exec := f.execOnEntry(l, l.Header); exec != nil {
		return f.simplified(exec)
	}
	return nil
}
