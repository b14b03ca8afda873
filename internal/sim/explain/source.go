package explain

import (
	"slices"
	"strings"

	"github.com/wavecheck/wavecheck/internal/gpu/access"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/sim/model"
	"github.com/wavecheck/wavecheck/internal/sim/wave"
)

// What the source asked for comes from the compiler's IR. It shapes causes and fixes, and no verdict depends on it.

func objectOf(a model.Actor) *codeobj.Object { return a.Dispatch.Kernel.Object }

// framesOf prefers the IR's, which are right within a clause too.
func framesOf(a model.Actor, in *wave.Instr) []codeobj.Frame {
	if origin := objectOf(a).Origin(in.Addr); origin != nil {
		return origin.Frames
	}
	return objectOf(a).Frames(in.Addr)
}

// origin is nil where the source is not known.
func (e *event) origin() *codeobj.Origin {
	if e == nil || e.Instr == nil {
		return nil
	}
	return objectOf(e.Actor).Origin(e.Instr.Addr)
}

func (e *event) isSyncThreads() bool {
	return e.Instr != nil && slices.ContainsFunc(framesOf(e.Actor, e.Instr), func(f codeobj.Frame) bool {
		return strings.HasPrefix(f.Function, "__syncthreads")
	})
}

// isPlain reports whether an access is known to be neither atomic nor volatile.
func (e *event) isPlain() bool {
	origin := e.origin()
	return origin != nil && origin.Order == codeobj.NotAtomic && !origin.Volatile
}

// isDeliberate reports whether an access is known to be meant to meet those of other threads.
func (e *event) isDeliberate() bool {
	if e.Instr == nil || e.Instr.Op.Class == isa.Atomic || e.Instr.Access.Nontemporal {
		return true
	}
	if e.origin() != nil {
		return !e.isPlain()
	}
	return !e.LDS && e.Instr.Access.Scope >= access.Agent
}

// lacksScope reports whether an atomic access has less than some scope: in the source, or else in its instruction.
func (e *event) lacksScope(scope access.Scope) bool {
	if origin := e.origin(); origin != nil {
		return origin.Order != codeobj.NotAtomic && origin.Scope < scope
	}
	return e.Instr != nil && !e.LDS && e.isDeliberate() && !e.Instr.Access.Nontemporal && e.Instr.Access.Scope < scope
}

// releases reports whether the source orders an earlier access before this one, within a scope at least.
func (e *event) releases(earlier *event, scope access.Scope) bool {
	return e.orders(earlier.origin(), e.origin(), codeobj.Order.Releases, scope)
}

// acquires reports whether the source orders a later access after this one, within a scope at least.
func (e *event) acquires(later *event, scope access.Scope) bool {
	return e.orders(e.origin(), later.origin(), codeobj.Order.Acquires, scope)
}

func (e *event) orders(earlier, later *codeobj.Origin, has func(codeobj.Order) bool, scope access.Scope) bool {
	own := e.origin()
	return own != nil && slices.ContainsFunc(append(codeobj.FencesBetween(earlier, later), own.Operation), func(o codeobj.Operation) bool {
		return has(o.Order) && o.Scope >= scope
	})
}

// isFencedBefore reports whether the source has the release that a barrier needs between this access and a later one.
func (e *event) isFencedBefore(later *event) bool {
	return slices.ContainsFunc(codeobj.FencesBetween(e.origin(), later.origin()), func(o codeobj.Operation) bool {
		return o.Order.Releases() && o.Scope == access.Workgroup
	})
}

// isSequencedBefore reports whether the source keeps this write before a later read, or is not known.
func (e *event) isSequencedBefore(read *event, scope access.Scope) bool {
	isFull := func(o codeobj.Operation) bool { return o.Order == codeobj.SeqCst && o.Scope >= scope }
	a, b := e.origin(), read.origin()
	return a == nil || b == nil || isFull(a.Operation) && isFull(b.Operation) || slices.ContainsFunc(codeobj.FencesBetween(a, b), isFull)
}

// isFencedFrom reports whether the source has a fence of any order between this access and a later one.
func (e *event) isFencedFrom(later *event, scope access.Scope) bool {
	return slices.ContainsFunc(codeobj.FencesBetween(e.origin(), later.origin()), func(o codeobj.Operation) bool { return o.Scope >= scope })
}
