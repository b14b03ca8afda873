package syncdiff

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
)

// graph is a function with its callees inlined, so that inlining by the compiler is no difference.
type graph struct {
	root   *function
	blocks []block // the first is the entry
	exit   int
	steps  []*step
	// widePolls are the steps that poll more than one word at a time.
	widePolls []*step

	undecoded int
	// pointerCalls counts the calls through pointers, and cut holds the callees that were left out.
	pointerCalls int
	cut          []*function
	standsAlone  func(callee *function) bool

	otherCode, syncCode uint64
}

// largestGraph bounds the blocks that inlining may add up to, and so its time on a deep tree of calls.
const largestGraph = 1 << 18

func (fn *function) measure() {
	if fn.measured {
		return
	}
	fn.measured = true
	for _, b := range fn.blocks {
		if b.call != nil && b.call.callee != nil && b.call.callee != fn {
			callee := b.call.callee
			callee.measure()
			fn.inlinedBlocks = min(largestGraph, fn.inlinedBlocks+len(callee.blocks)+callee.inlinedBlocks)
		}
	}
}

// isDispatcher reports whether a function reaches so much code that its callees are better judged one by one.
func (fn *function) isDispatcher() bool { return fn.inlinedBlocks > largestGraph/8 }

// callWait stands for the wait with which any function begins.
var callWait = step{kind: wait, meaning: access.Access{
	Waits: access.Waits{}.With(access.LoadCounter, 0).With(access.LDSCounter, 0),
}}

// inlined leaves out the callees that stand alone.
func inlined(fn *function, standsAlone func(*function) bool) *graph {
	g := &graph{root: fn, standsAlone: standsAlone}
	_, g.exit = g.splice(fn, nil)
	for b := range g.blocks {
		for k := range g.blocks[b].steps {
			g.steps = append(g.steps, &g.blocks[b].steps[k])
		}
	}
	g.widePolls = filter(g.steps, func(s *step) bool { return s.is(polled) && s.extent > wordBytes })
	return g
}

// dropBarriers is for a workgroup of one wave, in which an optimiser leaves them out.
func (g *graph) dropBarriers() {
	g.steps = nil
	for b := range g.blocks {
		steps := slices.DeleteFunc(slices.Clone(g.blocks[b].steps), func(s step) bool { return s.kind == barrier })
		g.blocks[b].steps = steps
		for k := range steps {
			g.steps = append(g.steps, &steps[k])
		}
	}
}

// splice appends the blocks of a function that is reached through a chain of calls, outermost first.
func (g *graph) splice(fn *function, chain []*call) (first, last int) {
	first = len(g.blocks)
	g.undecoded += fn.undecoded
	g.otherCode, g.syncCode = combine(g.otherCode, fn.otherCode), combine(g.syncCode, fn.syncCode)
	for _, b := range fn.blocks {
		if len(chain) > 0 {
			b = b.moved(int32(first), chain)
		}
		g.blocks = append(g.blocks, b)
	}
	for i, b := range fn.blocks {
		switch c := b.call; {
		case c == nil:
			continue
		case c.callee == nil:
			g.pointerCalls++
		case g.standsAlone(c.callee), len(g.blocks)+len(c.callee.blocks) > largestGraph:
			g.cut = append(g.cut, c.callee)
		case c.callee != g.root && !slices.ContainsFunc(chain, func(outer *call) bool { return outer.callee == c.callee }):
			calleeFirst, calleeLast := g.splice(c.callee, append(chain, c))
			g.blocks[calleeLast].next, g.blocks[first+i].next = g.blocks[first+i].next, []int32{int32(calleeFirst)}
			continue
		}
		g.blocks[first+i].steps = append(slices.Clip(g.blocks[first+i].steps), callWait)
	}
	return first, first + len(fn.blocks) - 1
}

// moved returns a callee's block as its outermost caller sees it.
func (b block) moved(by int32, chain []*call) block {
	b.next, b.steps = slices.Clone(b.next), slices.Clone(b.steps)
	for k := range b.next {
		b.next[k] += by
	}
	for k := range b.steps {
		s := &b.steps[k]
		for _, c := range slices.Backward(chain) {
			s.object, s.position, s.line = c.inCaller(s.object), combine(s.position, c.at.position), c.at.line
		}
	}
	return b
}

// inOrder returns the blocks that the entry reaches, each before those that it leads to, but for loops.
func (g *graph) inOrder() []int32 {
	type frame struct{ block, next int32 }
	var order []int32
	seen := make([]bool, len(g.blocks))
	seen[0] = true
	for stack := []frame{{}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		next := g.blocks[top.block].next
		if int(top.next) == len(next) {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			continue
		}
		succ := next[top.next]
		if top.next++; !seen[succ] {
			seen[succ], stack = true, append(stack, frame{block: succ})
		}
	}
	slices.Reverse(order)
	return order
}
