package flow

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Block is the run of instructions from First up to, but without, End.
type Block struct {
	First, End int
	Succs      []int
	Preds      []int
	Loop       *Loop // the innermost that holds it

	memoryFrom, memoryTo int32
	// A depth-first search numbers the block entered and its descendants up to left.
	entered, left int
	rank          int // in reverse postorder
	climb         int // the last call of eachBetween that passed it
	dominator     int // the immediate one, or none
}

const none = -1

type graph struct {
	jumps      []jump
	edges      []int // the memory of every Succs and Preds
	loopBlocks []int // the memory of every loop's blocks
	climbs     int
	unentered  []bool // the memory of Walk, all false
	order      []int  // blocks in reverse postorder
}

// jump is an instruction that ends its block, with its destination if that lies in the function.
type jump struct{ from, to int }

// BlockOf returns the block that holds instruction i.
func (f *Func) BlockOf(i int) int { return int(f.summaries[i].block) }

// Aborts reports whether instruction i is the trap that ends the dispatch.
func (f *Func) Aborts(i int) bool { return aborts(&f.Insts[i]) }

func aborts(in *isa.Inst) bool {
	const abort = 2
	return in.Op.Class == isa.Trap && in.Imm() == abort
}

func (f *Func) findBlocks() {
	if f.Blocks = f.Blocks[:0]; len(f.Insts) == 0 {
		return
	}
	f.summaries[0].traits |= leadsBlock
	for k := range f.jumps {
		j := &f.jumps[k]
		if j.to = f.destination(j.from); j.to != none {
			f.summaries[j.to].traits |= leadsBlock
		}
		if j.from+1 < len(f.Insts) {
			f.summaries[j.from+1].traits |= leadsBlock
		}
	}
	var block *Block
	memory := int32(0)
	for i := range f.summaries {
		s := &f.summaries[i]
		if s.has(leadsBlock) {
			f.Blocks = append(f.Blocks, Block{First: i, memoryFrom: memory})
			block = &f.Blocks[len(f.Blocks)-1]
		}
		if s.has(inMemory) {
			memory++
		}
		block.End, block.memoryTo, s.block = i+1, memory, int32(len(f.Blocks)-1)
	}
	f.findSuccessors()
}

func (f *Func) findSuccessors() {
	f.edges = slices.Grow(f.edges[:0], 4*len(f.Blocks))
	jumps := f.jumps
	for b := range f.Blocks {
		block, start, fallsThrough := &f.Blocks[b], len(f.edges), true
		if len(jumps) > 0 && jumps[0].from == block.End-1 {
			fallsThrough = f.Insts[block.End-1].Op.Class == isa.CondBranch
			if to := jumps[0].to; to != none && (to != block.End || !fallsThrough) {
				f.edges = append(f.edges, f.BlockOf(to))
			}
			jumps = jumps[1:]
		}
		if fallsThrough && b+1 < len(f.Blocks) {
			f.edges = append(f.edges, b+1)
		}
		block.Succs = slices.Clip(f.edges[start:])
	}
}

func (f *Func) destination(i int) int {
	address, ok := f.Insts[i].Target()
	if !ok && f.Insts[i].Op.Class == isa.SetPC {
		address, ok = f.longBranch(i)
	}
	if !ok {
		return none
	}
	words := int(int32(address-f.Insts[i].Addr)) / 4 // no instruction is shorter than one
	if to, inside := f.indexAmong(address, max(0, i+min(words, 0)), min(len(f.Insts), i+max(words, 0))); inside {
		return to
	}
	return none
}

// longBranch follows the program counter through the additions that lead up to an s_setpc.
// Values cannot do it, because they need the graph.
func (f *Func) longBranch(i int) (address uint64, ok bool) {
	const longestSequence = 12
	low := f.Insts[i].Src[0]
	for j := i - 1; j >= max(0, i-longestSequence) && !f.summaries[j].has(endsBlock); j-- {
		in := &f.Insts[j]
		if !in.Dst[0].Is(low.File, low.Reg) {
			continue
		}
		switch op := formOf(in).op; {
		case op == programCounter:
			return address + in.Next(), true
		case op != Add || !in.Src[0].Is(low.File, low.Reg) || !in.Src[1].IsConst():
			return 0, false
		}
		address += uint64(int32(in.Value(in.Src[1])))
	}
	return 0, false
}

// orderBlocks searches from the entry, and then from each block that no known edge reaches.
// Code of the second kind is not a predecessor of the first, so that it cannot blur its values.
func (f *Func) orderBlocks() {
	f.order = f.order[:0]
	entered := 0
	for root := range f.Blocks {
		if f.Blocks[root].entered == 0 {
			start := len(f.order)
			entered = f.search(root, entered)
			slices.Reverse(f.order[start:])
			f.findPredecessors(f.order[start:])
		}
	}
	for rank, b := range f.order {
		f.Blocks[b].rank = rank
	}
}

// search appends the new blocks that root reaches in postorder, and returns the last number that it gave.
func (f *Func) search(root, entered int) int {
	type frame struct{ block, next int }
	entered++
	f.Blocks[root].entered = entered
	for stack := append(make([]frame, 0, 64), frame{root, 0}); len(stack) > 0; {
		top := &stack[len(stack)-1]
		block := &f.Blocks[top.block]
		if top.next == len(block.Succs) {
			block.left = entered
			f.order = append(f.order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		succ := block.Succs[top.next]
		top.next++
		if f.Blocks[succ].entered == 0 {
			entered++
			f.Blocks[succ].entered = entered
			stack = append(stack, frame{succ, 0})
		}
	}
	return entered
}

// findPredecessors links the blocks of one search tree. Each list comes out in reverse postorder.
func (f *Func) findPredecessors(tree []int) {
	eachEdge := func(visit func(from int, to *Block)) {
		for _, b := range tree {
			for _, succ := range f.Blocks[b].Succs {
				if f.descends(succ, tree[0]) {
					visit(b, &f.Blocks[succ])
				}
			}
		}
	}
	eachEdge(func(_ int, to *Block) { to.rank++ }) // until ranks are given, the number of predecessors
	for _, b := range tree {
		start := len(f.edges)
		f.edges = f.edges[:start+f.Blocks[b].rank]
		f.Blocks[b].Preds = f.edges[start:start:len(f.edges)]
	}
	eachEdge(func(from int, to *Block) { to.Preds = append(to.Preds, from) })
}

func (f *Func) descends(b, ancestor int) bool {
	return f.Blocks[ancestor].entered <= f.Blocks[b].entered && f.Blocks[b].entered <= f.Blocks[ancestor].left
}

// LeadsTo reports whether control can go from one instruction to an element of Memory without passing a barrier.
func (f *Func) LeadsTo(from, to int) (found bool) {
	f.Walk(func(i int) bool {
		found = found || i == to
		return f.Insts[i].Op.Class != isa.Barrier && f.Insts[i].Op.Class != isa.BarrierWait
	}, from)
	return found
}

// Walk visits the elements of Memory that can run after any of the instructions from, some more than once.
// A path ends where visit returns false.
func (f *Func) Walk(visit func(i int) bool, from ...int) {
	entered := f.unentered
	if f.unentered = nil; len(entered) < len(f.Blocks) { // visit may start a walk of its own
		entered = make([]bool, len(f.Blocks))
	}
	var pending []int
	if len(from) > 1 {
		from = slices.Sorted(slices.Values(from))
	}
	walk := func(b, after int) {
		memory := f.MemoryIn(b)
		first, _ := slices.BinarySearch(memory, after+1)
		for _, i := range memory[first:] {
			if _, hasOwnWalk := slices.BinarySearch(from, i); !visit(i) || hasOwnWalk {
				return
			}
		}
		for _, succ := range f.Blocks[b].Succs {
			if !entered[succ] {
				entered[succ], pending = true, append(pending, succ)
			}
		}
	}
	for _, i := range from {
		walk(f.BlockOf(i), i)
	}
	for k := 0; k < len(pending); k++ { //nolint:intrange // the list grows
		walk(pending[k], none)
	}
	for _, b := range pending {
		entered[b] = false
	}
	f.unentered = entered
}

// MemoryIn returns the part of Memory that lies in a block.
func (f *Func) MemoryIn(b int) []int { return f.Memory[f.Blocks[b].memoryFrom:f.Blocks[b].memoryTo] }
