package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/live"
)

// FoundError is a finding in a run. As an error, it stops the process.
type FoundError struct {
	finding.Finding
	Kernel, Launch string
}

func (e *FoundError) Error() string { return e.Message }

// UnsupportedError names what the stand-in or the machine lacks.
type UnsupportedError string

func (e UnsupportedError) Error() string { return string(e) }

// Outcome is what became of one run.
type Outcome struct {
	Seed uint64
	// Accepts picks the findings that the user lives with.
	Accepts func(finding.Finding) bool

	Status      syscall.WaitStatus
	Interrupted bool
	Found       []*FoundError // of any severity, whether or not they stopped a process
	Unsupported []string
	Refusal     error
	Warnings    []string
	stoppedBy   *FoundError
	crashed     bool

	TargetID   string
	Launches   int
	Timed      bool
	StaleReads []live.StaleRead
	Unfinished []string // where kernels stood when their process ended
}

// counts reports whether a finding fails the run.
func (o *Outcome) counts(found *FoundError) bool {
	f := found.Finding
	f.Target, _, _ = strings.Cut(o.TargetID, ":")
	return f.Severity == finding.Error && !o.Accepts(f)
}

// ranToItsEnd is false for a program whose exit status says only that it was stopped, or that a launch was unsupported.
func (o *Outcome) ranToItsEnd() bool {
	return !o.Interrupted && o.stoppedBy == nil && len(o.Unsupported) == 0 && o.Refusal == nil
}

func (o *Outcome) failedByItself() bool { return o.Status != 0 && o.ranToItsEnd() }

func (o *Outcome) failed() bool {
	return slices.ContainsFunc(o.Found, o.counts) || o.failedByItself() && !o.Accepts(finding.Finding{Kind: finding.ProgramFailure})
}

func (o *Outcome) passed() bool { return o.ranToItsEnd() && !o.failed() }

func (o *Outcome) summary() finding.RunSummary {
	s := finding.RunSummary{Runs: 1, Passed: count(o.passed()), Launches: o.Launches}
	if o.failed() {
		s.FailingSeeds = []uint64{o.Seed}
	}
	return s
}

// ShowsMoreThan reports whether the output of this run is the better one to show.
func (o *Outcome) ShowsMoreThan(other *Outcome) bool {
	rank := func(o *Outcome) int { return count(!o.failed()) + count(o.passed()) }
	return cmp.Or(cmp.Compare(rank(o), rank(other)), cmp.Compare(o.Seed, other.Seed)) < 0
}

// Stopped records what stopped a process: a bug, a lack, bad input, or nothing.
func (o *Outcome) Stopped(err error) {
	if found, ok := errors.AsType[*FoundError](err); ok {
		o.Found, o.stoppedBy = append(o.Found, found), found
	} else if lack, ok := errors.AsType[UnsupportedError](err); ok {
		o.Unsupported = append(o.Unsupported, string(lack))
	} else if o.Refusal == nil && !o.crashed {
		o.Refusal = err
	}
}

// Crashed records that a process which shares GPUs with others was killed. What goes wrong around that is its effect.
func (o *Outcome) Crashed(process string, signal syscall.Signal) {
	if o.crashed {
		return
	}
	o.crashed, o.Refusal = true, nil
	found := &FoundError{Finding: finding.Finding{
		Kind: finding.ProgramFailure, Severity: finding.Error,
		Message: fmt.Sprintf("a rank, %s, is killed by %s (%v)", process, unix.SignalName(signal), signal),
		Cause:   "it shared its GPUs with other processes, which would wait for it, so the run was ended",
	}}
	found.Advise(finding.Remedy{Action: finding.ReadOutput})
	o.Stopped(found)
}

// Warn adds a warning, once.
func (o *Outcome) Warn(text string) {
	if !slices.Contains(o.Warnings, text) {
		o.Warnings = append(o.Warnings, text)
	}
}

func count(set bool) int {
	if set {
		return 1
	}
	return 0
}
