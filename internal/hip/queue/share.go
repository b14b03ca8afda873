package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/wavecheck/wavecheck/internal/hip/heap"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// Sharing holds the GPUs that the processes of a run have in common. A process joins them at its first IPC call.
// Until then nothing could tell its own GPUs from these, and unrelated processes neither wait for nor stop each other.
type Sharing struct {
	mutex sync.Mutex // taken after the lock of a process's own GPUs, and before that of the shared ones
	gpus  *GPUs
}

// membership is how some GPUs stand to the run's Sharing.
type membership struct {
	// Exports holds what the IPC handles name. It is nil unless these are the shared GPUs.
	Exports  map[string]any
	movedTo  *GPUs    // where their one client has gone
	departed []string // how the clients that have left ended
}

func (c *Client) lock() {
	c.first.mutex.Lock()
	if shared := c.first.movedTo; shared != nil {
		c.first.mutex.Unlock()
		shared.mutex.Lock()
	}
}

func (c *Client) unlock() { c.gpus.mutex.Unlock() }

// Shares reports whether the process has joined the shared GPUs.
func (c *Client) Shares() bool { return c.gpus.Exports != nil }

// Share moves the process, with its memory and pending work, to the shared GPUs. The first to come brings them.
// GPUs and Memory give other results afterwards.
func (c *Client) Share() error {
	for !c.Shares() {
		if done, err := c.tryToShare(); done || err != nil {
			return err
		}
		// The waves of a kernel that has started cannot move.
		if err := c.await(func() bool { return c.Shares() || len(c.gpus.running) == 0 }); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) tryToShare() (bool, error) {
	own, sharing := c.gpus, c.gpus.Sharing
	sharing.mutex.Lock()
	defer sharing.mutex.Unlock()
	if shared := sharing.gpus; shared != nil {
		shared.mutex.Lock()
		defer func() { c.other(own, shared).mutex.Unlock() }()
		if len(shared.clients) > 0 && shared.failure == nil {
			if len(own.running) > 0 {
				return false, nil
			}
			return true, shared.absorb(c)
		}
	}
	sharing.gpus, own.Exports = own, map[string]any{}
	return true, nil
}

// other returns the one of two GPUs that the client does not use.
func (c *Client) other(a, b *GPUs) *GPUs {
	if c.gpus == a {
		return b
	}
	return a
}

func (g *GPUs) absorb(c *Client) error {
	own := c.gpus
	if own.Target != "" && g.Target != "" && own.Target != g.Target {
		return fmt.Errorf("processes that share GPUs were built for %s and for %s; name one with --target", g.Target, own.Target)
	}
	if err := g.Heap.Absorb(own.Heap); errors.Is(err, heap.ErrSameAddress) {
		return verdict.UnsupportedError(err.Error())
	} else if err != nil {
		return err
	}
	g.Target, g.ticks, g.timed = cmp.Or(g.Target, own.Target), max(g.ticks, own.ticks), true
	g.clients, g.busy = append(g.clients, c), append(g.busy, own.busy...)
	g.pending, g.hostCalls, g.launches = g.pending+own.pending, g.hostCalls+own.hostCalls, g.launches+own.launches
	g.unsupported, g.standstill = append(g.unsupported, own.unsupported...), standstill{}
	g.absorbed = append(g.absorbed, own.monitor.Reports()...)
	c.gpus, own.movedTo = g, g
	for _, each := range g.clients {
		each.Memory().Label("(" + each.host.Name() + ")")
	}
	return nil
}

// Leave ends the process's calls, and drops the work that it has not started. The text says how it ended.
// The last client to leave gets the GPUs, to report on and to free.
func (c *Client) Leave(ending string) (*GPUs, error) {
	c.lock()
	defer c.unlock()
	g := c.gpus
	c.stopped = true
	if g.clients = slices.DeleteFunc(g.clients, func(other *Client) bool { return other == c }); len(g.clients) == 0 {
		return g, nil
	}
	g.departed, g.standstill = append(g.departed, c.host.Name()+" "+ending), standstill{}
	runs := false
	for _, s := range slices.Clone(g.busy) {
		if s.client == c {
			runs = g.cancel(s) || runs
		}
	}
	if runs || g.failure != nil {
		return nil, nil // its kernels still use its memory
	}
	return nil, c.Memory().Forget()
}

// cancel makes markers of the operations that have not started, and reports whether one has.
func (g *GPUs) cancel(s *Stream) (runs bool) {
	for _, op := range s.pending {
		if runs = runs || op.started; !op.started {
			op.Kernel, op.Run, op.Ready, op.Awaits = nil, nil, nil, ""
		}
	}
	return runs
}

// patienceSpent is what some time at a standstill counts for. Time in which a long call held the lock counts little,
// and so does time in which another process, which may yet launch the kernel that is waited for, computes.
func (g *GPUs) patienceSpent(elapsed time.Duration) time.Duration {
	const longestLook, slowerWhileComputing = 50 * time.Millisecond, 12
	elapsed = min(elapsed, longestLook)
	if len(g.clients) > 1 && slices.ContainsFunc(g.clients, func(c *Client) bool { return len(c.waits) == 0 && c.host.Computing() }) {
		return elapsed / slowerWhileComputing
	}
	return elapsed
}

// pauseForLateRank says how long to rest after a step. Kernels that wait for another process to launch its own would
// otherwise take the core and the lock that it needs, and spin on into their timeouts.
func (g *GPUs) pauseForLateRank(stepStart time.Time) time.Duration {
	const restPerWork, longest = 32, 200 * time.Millisecond
	isLate := func(c *Client) bool {
		return len(c.waits) == 0 && (stepStart.Sub(c.lastCall) < silence || g.simulation.Waiting())
	}
	if len(g.clients) < 2 || len(g.running) == 0 || g.standstill.paused > g.Patience || !slices.ContainsFunc(g.clients, isLate) {
		return 0
	}
	pause := min(restPerWork*time.Since(stepStart), longest)
	g.standstill.paused += pause
	return pause
}

// describeProcesses returns lines for the cause of a hang, which say what each process that shares the GPUs is doing.
func (g *GPUs) describeProcesses() (text string) {
	if len(g.clients)+len(g.departed) < 2 {
		return ""
	}
	for _, c := range g.clients {
		doing := "has given the GPUs nothing to do"
		if i := slices.IndexFunc(g.running, func(op *Operation) bool { return op.stream.client == c }); i >= 0 {
			doing = fmt.Sprintf("runs %s on GPU %d", g.running[i].Kernel.Kernel.ShortName(), g.running[i].Kernel.Device)
		} else if slices.ContainsFunc(g.busy, func(s *Stream) bool { return s.client == c }) {
			doing = "has work that cannot start"
		}
		text += "\n" + c.host.Name() + " " + doing
	}
	for _, ending := range g.departed {
		text += "\n" + ending
	}
	return text
}

// Stopped reports whether the process has ended, or is being ended.
func (c *Client) Stopped() bool { return c.stopped }
