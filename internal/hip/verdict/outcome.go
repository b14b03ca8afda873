package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/sim/live"
)

// FoundError stops a program that has shown a bug.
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
	Seed        uint64
	Status      syscall.WaitStatus
	Interrupted bool
	Found       []*FoundError
	Unsupported []string
	Refusal     error
	Warnings    []string
	crashed     bool

	TargetID   string
	Launches   int
	Timed      bool
	StaleReads []live.StaleRead
	Unfinished []string // where kernels stood when their process ended
}

func (o *Outcome) passed() bool {
	return o.Status == 0 && !o.Interrupted && len(o.Found) == 0 && len(o.Unsupported) == 0 && o.Refusal == nil
}

// failed is false for a program that exited only because it was stopped.
func (o *Outcome) failed() bool {
	return len(o.Found) > 0 || o.Status != 0 && !o.Interrupted && len(o.Unsupported) == 0 && o.Refusal == nil
}

// ShowsMoreThan reports whether the output of this run is the better one to show.
func (o *Outcome) ShowsMoreThan(other *Outcome) bool {
	rank := func(o *Outcome) int { return count(!o.failed()) + count(o.passed()) }
	return cmp.Or(cmp.Compare(rank(o), rank(other)), cmp.Compare(o.Seed, other.Seed)) < 0
}

// Stopped records what stopped a process: a bug, a lack, bad input, or nothing.
func (o *Outcome) Stopped(err error) {
	if found, ok := errors.AsType[*FoundError](err); ok {
		o.Found = append(o.Found, found)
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
	o.Found = append(o.Found, &FoundError{Finding: finding.Finding{
		Kind: ProgramFailure, Severity: finding.Error,
		Message: fmt.Sprintf("a rank, %s, is killed by %s (%v)", process, unix.SignalName(signal), signal),
		Cause:   "it shared its GPUs with other processes, which would wait for it, so the run was ended",
		Fix:     "see the program's own output",
	}})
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
