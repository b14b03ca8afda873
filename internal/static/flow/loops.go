package flow

import (
	"iter"
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

// Loop is a cycle of blocks. Compilers let nested loops share a header, so each edge back to it closes a loop
// of its own, inside that of the next such edge.
type Loop struct {
	Header, Latch int
	Parent        *Loop

	blocks   []int // those that no inner loop holds
	children []*Loop
	// The loop is number index in a preorder of the nest, and those inside it follow it up to end.
	index, end  int
	size, depth int   // it counts itself in both
	sideEntries []int // blocks that jump into it past its header, until a loop around it takes them
	outermost   *Loop // a short cut towards it, while loops are being found

	writes []int // nil until asked for
}

// Contains reports whether the loop, or one inside it, holds a block.
func (f *Func) Contains(l *Loop, b int) bool {
	if b == none {
		return false
	}
	inner := f.Blocks[b].Loop
	return inner != nil && l.index <= inner.index && inner.index < l.end
}

// LoopOf returns the innermost loop that holds instruction i, or nil.
func (f *Func) LoopOf(i int) *Loop { return f.Blocks[f.BlockOf(i)].Loop }

// Blocks yields the blocks of the loop and of those inside it.
func (l *Loop) Blocks() iter.Seq[int] {
	return func(yield func(int) bool) { l.eachBlock(yield) }
}

func (l *Loop) eachBlock(yield func(int) bool) bool {
	return !slices.ContainsFunc(l.blocks, func(b int) bool { return !yield(b) }) &&
		!slices.ContainsFunc(l.children, func(inner *Loop) bool { return !inner.eachBlock(yield) })
}

// Body yields the elements of Memory that lie in a loop.
func (f *Func) Body(l *Loop) iter.Seq[int] {
	return func(yield func(int) bool) {
		for b := range l.Blocks() {
			for _, i := range f.MemoryIn(b) {
				if !yield(i) {
					return
				}
			}
		}
	}
}

// Exits yields the edges that leave a loop, but for those that lead only to an abort.
func (f *Func) Exits(l *Loop) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for b := range l.Blocks() {
			for _, succ := range f.Blocks[b].Succs {
				if !f.Contains(l, succ) && !f.doomed(succ) && !yield(b, succ) {
					return
				}
			}
		}
	}
}

// doomed reports whether a block runs straight into an abort.
func (f *Func) doomed(b int) bool {
	const longestRun = 4
	for range longestRun {
		if len(f.Blocks[b].Succs) != 1 {
			break
		}
		b = f.Blocks[b].Succs[0]
	}
	return f.Aborts(f.Blocks[b].End - 1)
}

// Divergent reports whether a block takes lanes away and then branches on whether any are left.
// A branch on EXEC alone is how compilers spell one that is always, or never, taken.
func (f *Func) Divergent(b int) bool {
	block := &f.Blocks[b]
	if cond := f.Insts[block.End-1].Op.Cond; cond != isa.IfEXECZ && cond != isa.IfEXECNZ {
		return false
	}
	return f.narrowedBefore(block.End - 1)
}

// partial reports whether the loop may be no more than one path through its parent, as a continue makes.
func (f *Func) partial(l *Loop) bool {
	return l.Parent != nil && l.Parent.Header == l.Header && !f.Divergent(l.Latch)
}

// forks reports whether a loop has more than one path. Compilers leave many that can never be taken.
func (f *Func) forks(l *Loop) bool {
	for b := range l.Blocks() {
		if succs := f.Blocks[b].Succs; len(succs) == 2 && f.Contains(l, succs[0]) && f.Contains(l, succs[1]) {
			return true
		}
	}
	return false
}

func (f *Func) findLoops() {
	f.Loops, f.loopBlocks, f.Nesting = f.Loops[:0], f.loopBlocks[:0], 0
	for _, header := range slices.Backward(f.order) {
		for _, latch := range f.Blocks[header].Preds {
			if f.descends(latch, header) {
				f.addLoop(header, latch)
			}
		}
	}
	f.numberLoops()
}

// numberLoops gives each loop a range of numbers that holds those of the loops inside it.
func (f *Func) numberLoops() {
	next := 0
	for _, l := range slices.Backward(f.Loops) {
		free := &next
		if l.depth = 1; l.Parent != nil {
			free, l.depth = &l.Parent.end, l.Parent.depth+1
		}
		l.index, l.end = *free, *free+1
		*free += l.size
		f.Nesting = max(f.Nesting, l.depth)
	}
}

// addLoop gathers the blocks that reach the latch without leaving the header's subtree. A second way into
// the cycle, which makes it irreducible, is thus left outside.
func (f *Func) addLoop(header, latch int) {
	l := &Loop{Header: header, Latch: latch, size: 1}
	f.Loops = append(f.Loops, l)
	start := len(f.loopBlocks)
	for pending := append(make([]int, 0, 32), latch, header); len(pending) > 0; {
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch inner := f.Blocks[b].Loop.top(); {
		case inner == l:
			continue
		case !f.descends(b, header):
			l.sideEntries = append(l.sideEntries, b)
			continue
		case inner == nil:
			f.Blocks[b].Loop, f.loopBlocks = l, append(f.loopBlocks, b)
		default:
			inner.Parent, inner.outermost, l.children = l, l, append(l.children, inner)
			l.size, b = l.size+inner.size, inner.Header
			pending, inner.sideEntries = append(pending, inner.sideEntries...), nil
		}
		if b != header {
			pending = append(pending, f.Blocks[b].Preds...)
		}
	}
	l.blocks = f.loopBlocks[start:]
}

// top returns the outermost loop found so far around l, and shortens the way there.
func (l *Loop) top() *Loop {
	for l != nil && l.outermost != nil {
		if next := l.outermost.outermost; next != nil {
			l.outermost = next
		}
		l = l.outermost
	}
	return l
}
