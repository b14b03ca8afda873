package queue

import (
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/sim/order"
)

// maxPending is where submitting blocks, as it does when a hardware queue is full.
const maxPending = 1 << 14

// Enqueue adds the operations of a HIP call to a stream.
func (c *Client) Enqueue(s *Stream, call string, operations ...*Operation) error {
	g := c.gpus
	for _, op := range operations {
		op.stream, op.After = s, append(op.After, s.Implied()...)
		if len(s.pending) == 0 {
			g.busy = append(g.busy, s)
		}
		if !s.listed {
			s.listed, c.unseen = true, append(c.unseen, s)
		}
		op.Work = g.host.Submit(&s.order, call)
		s.pending, s.newest = append(s.pending, op), op
		g.pending++
		g.hostCalls += count(op.CallsHost)
	}
	return c.await(func() bool { return c.gpus.pending < maxPending })
}

func (g *GPUs) finish(op *Operation) {
	g.ticks++
	g.pending--
	g.hostCalls -= count(op.CallsHost)
	s := op.stream
	*op = Operation{Work: op.Work, endedAt: g.ticks}
	if s.pending = s.pending[1:]; len(s.pending) == 0 {
		g.busy = slices.DeleteFunc(g.busy, func(other *Stream) bool { return other == s })
	}
	g.standstill = standstill{}
}

func (g *GPUs) startable() (operations []*Operation) {
	for _, s := range g.busy {
		if op := s.pending[0]; !op.started && ended(op.After...) && (op.Ready == nil || op.Ready()) {
			operations = append(operations, op)
		}
	}
	return operations
}

// runsAlone reports whether all other pending work waits for a started operation, however indirectly.
func (g *GPUs) runsAlone(op *Operation) bool {
	known := map[*Stream]bool{op.stream: true}
	var waits func(s *Stream) bool
	waits = func(s *Stream) bool {
		if _, isKnown := known[s]; !isKnown {
			known[s] = slices.ContainsFunc(s.pending[0].After, func(first *Operation) bool { return !ended(first) && waits(first.stream) })
		}
		return known[s]
	}
	return !slices.ContainsFunc(g.busy, func(s *Stream) bool { return !waits(s) })
}

// advance starts one operation or runs the kernels a little, as the seed chooses. It reports false if neither can be done.
func (g *GPUs) advance() (bool, error) {
	g.lastAdvance = time.Now()
	startable := g.startable()
	// Kernels that only wait, as a rank does for the next one's launch, give way to what can start.
	choices := len(startable) + count(g.canRun() && (len(startable) == 0 || !g.simulation.Waiting()))
	if choices == 0 {
		return false, g.judgeStandstill()
	}
	if choice := g.choose(choices); choice < len(startable) {
		return true, g.perform(startable[choice])
	}
	return true, g.runKernels()
}

// choose draws only where there is a choice, which keeps the draws the same wherever the work was paused.
func (g *GPUs) choose(choices int) int {
	if choices == 1 {
		return 0
	}
	return g.random.IntN(choices)
}

// perform starts a kernel, or does all of another operation.
func (g *GPUs) perform(op *Operation) error {
	g.start(op)
	if op.Kernel != nil {
		return g.startKernel(op)
	}
	defer g.finish(op)
	if op.Run == nil {
		return nil
	}
	return op.Run()
}

// start fixes what an operation follows.
func (g *GPUs) start(op *Operation) {
	var after []*order.Work
	for _, other := range op.After {
		if other != nil {
			after = append(after, other.Work)
		}
	}
	op.started = true
	op.Work.Start(after...)
	if op.Awaits != "" {
		op.Work.FollowAll()
	}
	if op.CallsHost {
		g.host.Saw(op.Work)
	}
}

func count(set bool) int {
	if set {
		return 1
	}
	return 0
}
