package hip

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wavecheck/wavecheck/internal/finding"
)

// standstill is a time during which no pending work can advance. It is a hang unless the program may still act.
type standstill struct {
	since  time.Time // zero until the first look at the host's memory
	digest uint64    // of that memory, taken before the kernels last looked at it
}

// disturb tells the kernels that memory has changed from outside.
func (p *process) disturb() {
	p.standstill = standstill{}
	if len(p.running) > 0 {
		p.simulation.Disturb()
	}
}

// judgeStandstill returns a hang once nothing is left that could end the standstill.
func (p *process) judgeStandstill() error {
	if err := p.reconcile(); err != nil {
		return err
	}
	if digest := p.hostDigest(); p.standstill.since.IsZero() || digest != p.standstill.digest {
		if len(p.onHost) > 0 {
			p.disturb()
		}
		p.standstill.since, p.standstill.digest = time.Now(), digest
		return nil
	}
	if p.commands.outstanding() || !p.allThreadsWait() && time.Since(p.standstill.since) < p.options.Patience {
		return nil
	}
	if len(p.running) > 0 {
		return p.failure()
	}
	return p.blockedStream()
}

func (p *process) allThreadsWait() bool {
	const shimThreads = 1
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.link.PID))
	return len(threads) == p.waitingThreads+shimThreads
}

// blockedStream is the hang of a stream that waits for a value while no kernel runs.
func (p *process) blockedStream() error {
	i := slices.IndexFunc(p.busy, func(s *stream) bool { return s.pending[0].awaits != "" && !s.pending[0].ready() })
	if i < 0 {
		return nil
	}
	return &foundError{Finding: finding.Finding{
		Kind: finding.Hang, Severity: finding.Error,
		Message: "a stream never gets past " + p.busy[i].pending[0].awaits,
		Cause:   "no kernel is running, and the program does not write the value",
		Fix:     "write the value from the host or from a stream that does not wait for this one",
	}}
}

// A program may watch pinned memory, or wait for a callback, without asking for the work. If it has been silent
// this long, or has made only other calls for the longer time, the work advances unasked.
const (
	silence = 250 * time.Millisecond
	neglect = 8 * silence
)

func (p *process) advanceUnasked() error {
	observable := p.pending > 0 && (len(p.onHost) > 0 || p.hostCalls > 0)
	if !observable || p.waitingThreads > 0 {
		p.lastAdvance = time.Now()
		return nil
	}
	quiet, lastCall, start := time.Since(p.lastCall) >= silence, p.lastCall, time.Now()
	if !quiet && time.Since(p.lastAdvance) < neglect {
		return nil
	}
	p.timed = true
	return p.drive(func() bool { return p.pending == 0 || p.lastCall != lastCall && (quiet || time.Since(start) > neglect) })
}
