package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/finding/source"
	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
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

func remedy(action finding.Action, at, other *event, scope access.Scope) finding.Remedy {
	return finding.Remedy{Action: action, At: at.where(), Other: other.where(), Scope: scope.String()}
}

func (r reading) remedy(action finding.Action, at, other *event) finding.Remedy {
	return remedy(action, at, other, r.scope)
}

// about is a remedy that names the variable.
func (r reading) about(action finding.Action, at, other *event) finding.Remedy {
	remedy := r.remedy(action, at, other)
	remedy.Subject = r.variable
	return remedy
}

// makeRelease is for a signal that does not wait for an earlier access.
// It also names the reader's side if that is wrong too, which spares the user a second round.
func (r reading) makeRelease(earlier *event) []finding.Remedy {
	release := r.releaseAlone(earlier)
	switch flag := r.flagWithNoAcquire(); {
	case flag == nil:
		return []finding.Remedy{release}
	case flag.Instr == r.signal.Instr && release.Action == finding.MakeRelease:
		release.Action = finding.MakeAcquireRelease
		return []finding.Remedy{release}
	default:
		return []finding.Remedy{release, r.makeAcquire(flag)}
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

func (r reading) releaseAlone(earlier *event) finding.Remedy {
	switch {
	case !r.signal.asksFor(releaseWords):
		release := r.remedy(finding.MakeRelease, r.signal, earlier)
		if earlier.phrase() == r.signal.phrase() {
			release.Subject = r.subject(r.signal, model.Bytes{})
		}
		return release
	case r.lacksScope(r.signal):
		return r.remedy(finding.WidenScope, r.signal, earlier)
	}
	return r.addWait(earlier, r.signal)
}

func (r reading) makeAcquire(flag *event) finding.Remedy {
	if flag.asksFor(acquireWords) {
		return r.remedy(finding.WidenScope, flag, r.read)
	}
	return r.remedy(finding.MakeAcquire, flag, r.read)
}

// addWait is for a request that is still in flight at a later instruction.
func (x *explainer) addWait(request, later *event) finding.Remedy {
	return finding.Remedy{Action: finding.AddWait, At: later.where(), Other: request.where(), Subject: x.waitFor(request.Instr)}
}

// waitFor spells the instruction that waits until a request has taken effect.
func (x *explainer) waitFor(in *wave.Instr) string {
	t := x.Machine.Target
	switch name := in.Access.Counter.Name(t); {
	case t.HasScalarCounter():
		return "s_wait_" + name + " 0"
	case in.Access.Counter == access.StoreCounter:
		return "s_waitcnt_vscnt null, 0"
	default:
		return "s_waitcnt " + name + "(0)"
	}
}

// fenceBarrier is for a barrier that an access of its own workgroup crosses.
func (r reading) fenceBarrier(crossing *event) finding.Remedy {
	if r.barrier.isSyncThreads() {
		return r.addWait(crossing, r.barrier)
	}
	return r.remedy(finding.FenceBarrier, r.barrier, crossing)
}

// passOn is for an acquire that one wave has made for its whole workgroup.
func (r reading) passOn(acquire *event) finding.Remedy {
	barrier := r.last(r.read.at, func(e *event) bool { return e.Kind == model.Arrived && sameWave(e.Actor, r.read.Actor) })
	if barrier != nil {
		return r.remedy(finding.FenceBarrier, barrier, r.read)
	}
	return r.remedy(finding.AddBarrier, r.read, acquire)
}

// reach makes an access pass the caches. One that has the widest scope, and still meets a GPU's L2, needs other memory.
func (r reading) reach(action finding.Action, e *event) []finding.Remedy {
	remedies := []finding.Remedy{r.remedy(action, e, nil)}
	if e.Instr.Access.Scope == access.System && (e.From|e.Caches)&access.DeviceL2 != 0 {
		remedies = append(remedies, r.about(finding.UseFineMemory, e, nil))
	}
	return remedies
}

// nameApart returns phrases for a write and its signal, with their variables if they share a source line.
func (r reading) nameApart() (write, signal string) {
	if write, signal = r.write.phrase(), r.signal.phrase(); write != signal {
		return write, signal
	}
	return write + " to " + r.variable, signal + " to " + r.subject(r.signal, model.Bytes{})
}
