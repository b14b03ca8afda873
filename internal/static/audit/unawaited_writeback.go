package audit

import (
	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
)

var unawaitedWriteback = &Rule{
	Name:  "unawaited-writeback",
	Title: "A store or atomic can pass the write-back that should precede it",
	Reason: `A release writes the dirty lines of an L2 back, waits for that, and only then sets the flag. Without
the wait, a reader behind another L2 can see the flag before the data. LLVM 19 to 22 drop the wait
when no other vector access is outstanding, so the source is usually right.

It is an error if the flag follows the write-back directly and the function has written data
before it, and a warning if the path or the data is less sure. It is a note if nothing seems to
need writing back, or if the store is a plain one.`,
	Fix:    "use a compiler with LLVM pull request 178316, or wait by hand between the fence and a relaxed store.",
	Target: "gfx942",
	Example: `__global__ void publish(int *data, int *skip, int *flag) {
  *data = 42;
  if (__scoped_atomic_load_n(skip, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) return;
  __scoped_atomic_store_n(flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_DEVICE);
}`,
	Corrected: `__global__ void publish(int *data, int *skip, int *flag) {
  *data = 42;
  if (__scoped_atomic_load_n(skip, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)) return;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
  __scoped_atomic_store_n(flag, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}`,
	check: checkUnawaitedWriteback,
}

func checkUnawaitedWriteback(p *pass) {
	var dirt map[int]dirtiness
	for _, writeback := range p.Memory {
		if p.Insts[writeback].Op.Class != isa.Cache || p.Access(writeback).WritesBack == 0 {
			continue
		}
		p.Follow(p.FlightOf(writeback), func(i int) bool {
			if !p.Writes(i) || p.InLDS(i) {
				return true
			}
			if dirt == nil {
				dirt = p.findDirt()
			}
			d := p.diagnoseOvertaking(writeback, i, dirt[writeback])
			p.report(i, d)
			return d.severity == finding.Note
		})
	}
}

// dirtiness is what a write-back may have to write.
type dirtiness uint8

const (
	clean       dirtiness = iota
	cleaned               // its own stores, for which an earlier write-back was issued
	othersDirty           // the stores of a caller, a callee or another wave
	ownDirty
)

// findDirt says, for each write-back, which stores can precede it.
func (p *pass) findDirt() map[int]dirtiness {
	dirt := map[int]dirtiness{}
	mark := func(kind dirtiness, from []int) {
		p.Walk(func(i int) bool {
			if p.Insts[i].Op.Class != isa.Cache || p.Access(i).WritesBack == 0 {
				return true
			}
			dirt[i] = kind
			return kind == cleaned
		}, from...)
	}
	others := p.filter(func(i int) bool {
		op := p.Insts[i].Op
		return op.Class == isa.Call || op.Class == isa.Barrier || op.Class == isa.BarrierWait || op.Space == isa.LDS
	})
	if p.Source.Kernel == nil {
		others = append(others, 0)
	}
	own := p.filter(func(i int) bool { return p.Insts[i].Op.Class == isa.Store && p.Writes(i) && p.Access(i).Stays != 0 })
	mark(cleaned, own)
	mark(othersDirty, others)
	mark(ownDirty, own)
	return dirt
}

func (p *pass) diagnoseOvertaking(writeback, write int, dirt dirtiness) diagnosis {
	d := diagnosis{
		severity: finding.Error,
		message:  "a write can pass the write-back that should precede it",
		cause:    "no wait follows the write-back, so this write can be seen before the data that it releases",
		remedy:   p.await(finding.AwaitWriteBack, p.FlightOf(writeback)),
	}
	a, flushed := p.Access(write), p.Access(writeback)
	staysBehind := flushed.WritesBack&^a.Stays == 0
	loop := p.LoopOf(write)
	switch {
	case staysBehind && a.Scope < flushed.Scope:
		return d.doubted(finding.Note, "its scope is too narrow for a flag")
	case dirt == clean:
		return d.doubted(finding.Note, "this wave has stored nothing that needs writing back")
	case loop != nil && !p.Contains(loop, p.BlockOf(writeback)) && !p.runsEveryTurn(loop, write):
		return d.doubted(finding.Note, "only a rare turn of a later loop gets here")
	case dirt == cleaned:
		return d.doubted(finding.Warning, "an earlier write-back may cover this wave's own stores")
	case dirt == othersDirty:
		return d.doubted(finding.Warning, "that data would be another wave's or another function's")
	case p.BlockOf(writeback) != p.BlockOf(write):
		return d.doubted(finding.Warning, "branches lie between the two")
	case staysBehind:
		return d.doubted(finding.Warning, "it matters if the host or another GPU reads the flag")
	}
	return d
}
