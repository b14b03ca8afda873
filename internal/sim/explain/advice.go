package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/model"
)

// Machine code does not say what its source asked for. These words only keep a fix from telling the user to
// add what is there already; no verdict depends on them.
var (
	releaseWords = regexp.MustCompile(`(?i)(release|acq_rel|seq_cst)\b`)
	acquireWords = regexp.MustCompile(`(?i)(acquire|acq_rel|seq_cst)\b`)
)

func (e *event) frames() []codeobj.Frame {
	if e.Instr == nil {
		return nil
	}
	return e.Actor.Dispatch.Kernel.Object.Frames(e.Instr.Addr)
}

// asksFor reports whether the user's own lines behind an event's instruction name a memory order.
func (e *event) asksFor(order *regexp.Regexp) bool {
	files := source.Files{}
	return slices.ContainsFunc(e.frames(), func(f codeobj.Frame) bool {
		line, _ := files.Line(f.Location)
		code, _, _ := strings.Cut(line, "//")
		return !f.InRuntime() && order.MatchString(code)
	})
}

func (e *event) isSyncThreads() bool {
	return slices.ContainsFunc(e.frames(), func(f codeobj.Frame) bool { return strings.HasPrefix(f.Function, "__syncthreads") })
}

// lacksScope reports whether an access is compiled with less than the scope that the two sides need.
func (r reading) lacksScope(e *event) bool {
	return e.Instr != nil && !e.LDS && e.Instr.Access.Scope < r.scope && r.scope > access.Workgroup
}

// makeRelease is the fix for a signal, under the given name, that does not wait for what came before it.
// It also names the reader's side if that is wrong too, which spares the user a second round.
func (r reading) makeRelease(signal string) string {
	switch flag := r.flagWithNoAcquire(); {
	case flag == nil:
		return r.releaseAlone(signal)
	case flag.asksFor(acquireWords):
		return fmt.Sprintf("%s; %s needs that scope too", r.releaseAlone(signal), flag.phrase())
	case flag.Instr == r.signal.Instr && !flag.asksFor(releaseWords):
		return fmt.Sprintf("make %s both a release and an acquire at %s scope", signal, r.scope)
	default:
		return r.releaseAlone(signal) + ", and " + r.makeAcquire(flag)
	}
}

// flagWithNoAcquire returns the reader's sight of the signal, if no invalidate lies between it and a read that caches can answer.
func (r reading) flagWithNoAcquire() *event {
	if r.how == overran || r.flag == nil || r.scope <= access.Workgroup || r.read.Instr == nil || r.read.Instr.Access.Hits&access.FirstLevel == 0 {
		return nil
	}
	flag := r.outerFlag()
	invalidate := r.first(flag.at, r.read.at, func(e *event) bool { return e.Kind == model.Invalidated && sameGroup(e.Actor, r.read.Actor) })
	if invalidate != nil || flag.at > r.read.at {
		return nil
	}
	return flag
}

func (r reading) releaseAlone(signal string) string {
	switch {
	case !r.signal.asksFor(releaseWords):
		return fmt.Sprintf("make %s a release at %s scope", signal, r.scope)
	case r.lacksScope(r.signal):
		return r.widenScope(signal)
	}
	return fmt.Sprintf("%s is written as a release, so check that its scope constant means %s; if it does, the compiler "+
		"has dropped the wait, and one in inline assembly restores it", signal, r.scope)
}

func (r reading) makeAcquire(flag *event) string {
	if flag.asksFor(acquireWords) {
		return r.widenScope(flag.phrase())
	}
	return fmt.Sprintf("make %s an acquire at %s scope", flag.phrase(), r.scope)
}

func (r reading) widenScope(what string) string {
	return fmt.Sprintf("give %s %s scope; it is compiled with a narrower one, so check its scope constant", what, r.scope)
}

// fenceBarrier is the fix for a barrier that a workgroup's own accesses cross.
func (r reading) fenceBarrier() string {
	if r.barrier.isSyncThreads() {
		return fmt.Sprintf("the barrier at %s is __syncthreads(), so the compiler has dropped its wait, or cannot see an access "+
			"that is made in inline assembly; add the wait in inline assembly", r.barrier.place())
	}
	return fmt.Sprintf("use __syncthreads() at %s, or put a release fence at workgroup scope before the barrier", r.barrier.place())
}

// memoryAdvice is for an access that has the widest scope already, and still meets a GPU's L2.
func (r reading) memoryAdvice(e *event) string {
	if e.Instr.Access.Scope == access.System && (e.From|e.Caches)&access.DeviceL2 != 0 {
		return fmt.Sprintf(", and put %s in fine-grained memory: no access to coarse-grained memory passes this GPU's L2", r.variable)
	}
	return ""
}

// nameApart returns phrases for a write and its signal, with their variables if they share a source line.
func (r reading) nameApart() (write, signal string) {
	if write, signal = r.write.phrase(), r.signal.phrase(); write != signal {
		return write, signal
	}
	return write + " to " + r.variable, signal + " to " + r.subject(r.signal, model.Bytes{})
}
