package process

import (
	"sync"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/shim"
)

// commands holds a channel for each command that the process has yet to carry out, oldest first.
type commands struct {
	mutex   sync.Mutex
	waiting []chan struct{}
}

func (c *commands) add() <-chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.waiting = append(c.waiting, make(chan struct{}))
	return c.waiting[len(c.waiting)-1]
}

func (c *commands) acknowledge() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.waiting) > 0 {
		close(c.waiting[0])
		c.waiting = c.waiting[1:]
	}
}

func (c *commands) outstanding() bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return len(c.waiting) > 0
}

// command has the process do something. The GPUs pause for it, unless it blocks. The channel closes when it is done.
func (p *process) command(c shim.Command) (<-chan struct{}, error) {
	done := p.commands.add()
	if p.link.Send(c) != nil {
		p.commands.acknowledge() // it has gone, and the thread that drives its work may be another process's
	}
	if !waitFor(done) {
		p.client.NoteTiming()
	}
	return done, nil
}

// waitFor gives a process the time to do what takes none, even on a busy machine.
func waitFor(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(time.Second):
		return false
	}
}
