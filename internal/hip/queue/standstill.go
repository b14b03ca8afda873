package queue

import (
	"context"
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/hip/verdict"
)

// standstill is a time during which no pending work can advance. It is a hang unless the program may still act.
type standstill struct {
	since  time.Time // the last look at the host's memory; zero until the first
	waited time.Duration
	paused time.Duration // for a late rank, before the kernels were known to be stuck
	digest uint64        // of that memory, taken before the kernels last looked at it
}

// Disturb tells the kernels that memory has changed from outside.
func (g *GPUs) Disturb() {
	g.standstill = standstill{}
	if len(g.running) > 0 {
		g.simulation.Disturb()
	}
}

// judgeStandstill returns a hang once nothing is left that could end the standstill.
func (g *GPUs) judgeStandstill() error {
	if err := g.Heap.Reconcile(); err != nil {
		return err
	}
	if digest := g.Heap.HostDigest(); g.standstill.since.IsZero() || digest != g.standstill.digest {
		if g.Heap.AnyOnHost() {
			g.Disturb()
		}
		g.standstill = standstill{since: time.Now(), digest: digest}
		return nil
	}
	busy := slices.ContainsFunc(g.clients, func(c *Client) bool { return c.host.Busy() })
	mayAct := !g.hostWaits()
	g.standstill.since, g.standstill.waited = time.Now(), g.standstill.waited+g.patienceSpent(time.Since(g.standstill.since))
	if busy || mayAct && g.standstill.waited < g.Patience {
		return nil
	}
	if len(g.running) > 0 {
		return g.explain()
	}
	return g.blockedStream()
}

// hostWaits reports whether every thread of every client waits for the GPUs. One whose work another thread
// has just driven to its end does not.
func (g *GPUs) hostWaits() bool {
	return !slices.ContainsFunc(g.clients, func(c *Client) bool {
		return c.host.Threads() != len(c.waits) || slices.ContainsFunc(c.waits, func(done *func() bool) bool { return (*done)() })
	})
}

// blockedStream is the hang of a stream that waits for a value while no kernel runs.
func (g *GPUs) blockedStream() error {
	i := slices.IndexFunc(g.busy, func(s *Stream) bool { return s.pending[0].Awaits != "" && !s.pending[0].Ready() })
	if i < 0 {
		return nil
	}
	found := &verdict.FoundError{Finding: finding.Finding{
		Kind: finding.Hang, Severity: finding.Error,
		Message: "a stream never gets past " + g.busy[i].pending[0].Awaits,
		Cause:   "no kernel is running, and the program does not write the value" + g.describeProcesses(),
	}}
	found.Advise(finding.Remedy{Action: finding.WriteAwaited})
	return found
}

// A program may watch pinned memory, or wait for a callback, without asking for the work. If it has been silent
// this long, or has made only other calls for the longer time, the work advances unasked.
const (
	silence = 250 * time.Millisecond
	neglect = 8 * silence
)

// Watch advances the work of a program that waits without saying so, until the context or the client ends.
func (c *Client) Watch(ctx context.Context) {
	ticker := time.NewTicker(silence / 4)
	defer ticker.Stop()
	for c.Do(c.advanceUnasked) {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (c *Client) advanceUnasked() error {
	g := c.gpus
	observable := g.pending > 0 && (g.Heap.AnyOnHost() || g.hostCalls > 0)
	if !observable || slices.ContainsFunc(g.clients, func(c *Client) bool { return len(c.waits) > 0 }) {
		g.lastAdvance = time.Now()
		return nil
	}
	quiet, lastCall, start := time.Since(g.lastCall) >= silence, g.lastCall, time.Now()
	if !quiet && time.Since(g.lastAdvance) < neglect {
		return nil
	}
	g.timed = true
	return c.drive(func() bool {
		g := c.gpus
		g.host.SawAll()
		return g.pending == 0 || g.lastCall != lastCall && (quiet || time.Since(start) > neglect)
	})
}
