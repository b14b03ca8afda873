package queue

import (
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// drive advances the work until a condition holds. Other threads get their turn between the steps.
func (c *Client) drive(done func() bool) error {
	for !done() {
		start := time.Now()
		advanced, err := c.gpus.advance()
		if err != nil {
			return err
		}
		pause := time.Millisecond
		if advanced {
			pause = c.gpus.pauseForLateRank(start)
		}
		c.unlock()
		time.Sleep(pause)
		if c.lock(); c.stopped {
			return ErrStopped
		}
	}
	return nil
}

// await is drive for a thread of the program.
func (c *Client) await(done func() bool) error {
	c.waits = append(c.waits, &done)
	defer func() { c.waits = slices.DeleteFunc(c.waits, func(wait *func() bool) bool { return wait == &done }) }()
	return c.drive(done)
}

// Await returns once some operations have ended.
func (c *Client) Await(operations ...*Operation) error {
	if err := c.await(func() bool { return c.sawEnd(operations) }); err != nil {
		return err
	}
	return c.takeLaunchFailure()
}

// sawEnd reports whether some operations have ended, for a program that is told so.
func (c *Client) sawEnd(operations []*Operation) bool {
	if !ended(operations...) {
		return false
	}
	for _, op := range operations {
		if op != nil {
			c.gpus.host.Saw(op.Work)
		}
	}
	return true
}

// AwaitAll returns once all that the client has submitted has ended.
func (c *Client) AwaitAll() error {
	return c.Await(c.LastOperations(func(*Stream) bool { return true })...)
}

// Query advances the work a little, so that a loop of queries ends. A kernel outlasts the first few, as on hardware,
// unless the program has paused before it asks.
func (c *Client) Query(operations ...*Operation) error {
	const steps, outlasted = 4, 8
	g, insists := c.gpus, false
	for _, op := range operations {
		if !ended(op) {
			op.queries++
			insists = insists || op.queries > outlasted
		}
	}
	if !insists && !ended(operations...) && time.Since(g.lastCall) >= silence {
		insists, g.timed = true, true
	}
	if err := g.advanceBesideKernels(operations); err != nil {
		return err
	}
	for step := 0; insists && step < steps && !ended(operations...); step++ {
		if _, err := g.advance(); err != nil {
			return err
		}
	}
	if !c.sawEnd(operations) {
		return abi.NotReady
	}
	return c.takeLaunchFailure()
}

// advanceBesideKernels does the work that needs no kernel, until some operations have ended.
func (g *GPUs) advanceBesideKernels(operations []*Operation) error {
	for !ended(operations...) {
		startable := slices.DeleteFunc(g.startable(), func(op *Operation) bool { return op.Kernel != nil })
		if len(startable) == 0 {
			break
		}
		if err := g.perform(startable[g.choose(len(startable))]); err != nil {
			return err
		}
	}
	return nil
}
