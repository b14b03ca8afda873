package queue

import (
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/abi"
)

// drive advances the work until a condition holds. Other threads get their turn between the steps.
func (c *Client) drive(done func() bool) error {
	for !done() {
		advanced, err := c.gpus.advance()
		if err != nil {
			return err
		}
		c.unlock()
		if !advanced {
			time.Sleep(time.Millisecond)
		}
		if c.lock(); c.stopped {
			return ErrStopped
		}
	}
	return nil
}

// await is drive for a thread of the program.
func (c *Client) await(done func() bool) error {
	c.waitingThreads++
	defer func() { c.waitingThreads-- }()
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

// Query advances the work a little, so that a loop of queries ends.
func (c *Client) Query(operations ...*Operation) error {
	const steps = 4
	for range steps {
		if c.sawEnd(operations) {
			return c.takeLaunchFailure()
		}
		if _, err := c.gpus.advance(); err != nil {
			return err
		}
	}
	return abi.NotReady
}
