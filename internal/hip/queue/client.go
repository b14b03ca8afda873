package queue

import (
	"errors"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/heap"
)

// ErrStopped ends a call whose process has ended, or is being ended.
var ErrStopped = errors.New("stopped")

// Host is a process, as the GPUs see it.
type Host interface {
	heap.HostMemory
	// Threads counts the program's own threads.
	Threads() int
	// Busy reports whether a callback or a print has yet to return.
	Busy() bool
	// Computing reports whether some thread is on a core, or waits for one.
	Computing() bool
	// Name tells it from the other processes in a report.
	Name() string
	// Stop starts to end the process. It must not wait.
	Stop(cause error)
}

// Client is one process's use of the GPUs. All its methods but Do, Call, Watch and Leave need the lock that Do holds.
type Client struct {
	gpus, first  *GPUs // they differ once it has moved to the shared ones
	host         Host
	null         []*Stream      // by device
	unseen       []*Stream      // all those with work that the program has not seen end, and some more
	waits        []*func() bool // what each waiting thread waits for
	lastCall     time.Time
	stopped      bool
	launchFailed bool // and no call has said so yet
}

// Join adds a process.
func (g *GPUs) Join(host Host) *Client {
	c := &Client{gpus: g, first: g, host: host}
	for device := range g.Devices {
		c.null = append(c.null, c.NewStream("the null stream", device, 0))
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.clients = append(g.clients, c)
	return c
}

// GPUs returns what the client has joined.
func (c *Client) GPUs() *GPUs { return c.gpus }

// Memory returns memory as the process addresses it.
func (c *Client) Memory() heap.View { return heap.View{Heap: c.gpus.Heap, Own: c.host} }

// Do does some work under the lock, and reports whether the process may go on. A failure stops every client,
// and is given to this one as the cause.
func (c *Client) Do(work func() error) bool {
	c.lock()
	defer c.unlock()
	if c.stopped {
		return false
	}
	if err := work(); errors.Is(err, ErrStopped) {
		c.stop(err)
	} else if err != nil {
		c.gpus.failure = err
		c.stop(err)
		for _, other := range c.gpus.clients {
			other.stop(ErrStopped)
		}
	}
	return !c.stopped
}

func (c *Client) stop(cause error) {
	if !c.stopped {
		c.stopped = true
		c.host.Stop(cause)
	}
}

// Call is Do for a HIP call. Any value that tells the threads apart stands for the caller.
func (c *Client) Call(thread any, work func() error) bool {
	return c.Do(func() error {
		g := c.gpus
		g.timed = g.timed || g.caller != thread && g.pending > 0
		g.caller = thread
		defer func() { c.lastCall, c.gpus.lastCall = time.Now(), time.Now() }()
		return work()
	})
}

// NoteTiming records that the host's timing has had a say in the run.
func (c *Client) NoteTiming() { c.gpus.timed = true }
