package audit

import (
	"slices"

	"github.com/wavecheck/wavecheck/internal/finding"
	"github.com/wavecheck/wavecheck/internal/gpu/codeobj"
	"github.com/wavecheck/wavecheck/internal/gpu/isa"
	"github.com/wavecheck/wavecheck/internal/static/flow"
)

var waveLock = &Rule{
	Name:  "wave-lock",
	Title: "Lanes of one wave spin on a lock whose release lies after the loop",
	Reason: `A wave has one program counter. The lane that takes the lock is masked off until all the
others have left the loop, and they cannot leave until it releases the lock. A release written
inside the loop does not help: the compiler moves it out. The same befalls lanes that lose a slot
to another and wait for the winner to fill it.

It is an error if every lane of a kernel contends for one lock, and a warning if two lanes may.
It is a note if each lane has its own lock, or if the losers give up in the end.`,
	Fix:    "let one lane at a time run the loop, or take the lock once for the whole wave.",
	Target: "gfx942",
	Example: `__global__ void add(int *lock, volatile int *sum) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *sum = *sum + 1;
  atomicExch(lock, 0);
}`,
	Corrected: `__global__ void add(int *lock, volatile int *sum) {
  for (auto waiting = __ballot(1); waiting; waiting &= waiting - 1)
    if (__lane_id() == __builtin_ctzll(waiting)) {
      while (atomicCAS(lock, 0, 1) != 0) {}
      *sum = *sum + 1;
      atomicExch(lock, 0);
    }
}`,
	check: checkWaveLock,
}

var laneDeadlock = diagnosis{
	severity: finding.Error,
	message:  "lanes of one wave spin on a lock that is released only after the loop",
	cause:    "the lane that gets the lock waits at the end of the loop for the lanes that wait for it",
	remedy:   finding.Remedy{Action: finding.TakeLockByTurns},
}

func checkWaveLock(p *pass) {
	judged := map[int]bool{} // the innermost loop that waits on a read speaks for it
	for _, spin := range p.Spins() {
		for _, test := range spin.Tests {
			for _, read := range test.Reads {
				if retry, ok := p.takerAround(spin, read); ok {
					p.judgeLock(retry.Loop, spin.Bounded, test, retry.Inst)
				} else if spin.Divergent && !judged[read] {
					if judged[read] = true; p.takes(read) && !p.admitsOthers(test, read) || p.awaitsTurn(spin, test, read) {
						p.judgeLock(spin.Loop, spin.Bounded, test, read)
					} else {
						p.judgeClaim(spin, read)
					}
				}
			}
		}
	}
	for _, retry := range p.Retries() {
		if p.expectsFreeBit(retry) {
			p.judgeLock(retry.Loop, false, flow.Test{Value: retry.Expected[0]}, retry.Inst)
		}
	}
}

// judgeLock judges a loop that lanes leave as a read gives them the lock.
func (p *pass) judgeLock(l *flow.Loop, bounded bool, test flow.Test, read int) {
	takes := p.takes(read)
	lanes := p.contenders(l, test, read)
	if lanes == flow.Single {
		return
	}
	releasesInside := slices.ContainsFunc(p.WritesIn(l), func(i int) bool { return p.releases(i, read) })
	handedToCaller := takes && !releasesInside && p.Source.Kernel == nil
	if !p.releasedAfter(l, read) && !handedToCaller || p.runsAlone() {
		return
	}
	d, address := laneDeadlock, p.Address(read)
	switch {
	case bounded:
		d = d.doubted(finding.Note, "a counter or a clock may end the wait")
	case p.Distinct(address):
		d = d.doubted(finding.Note, "each lane has its own lock, so it takes two waves that each hold some")
	case !p.UniformSum(address) || p.choosesBit(read):
		d = d.doubted(finding.Warning, "it hangs if two lanes want the same lock")
	case lanes != flow.All || p.Source.Kernel == nil || releasesInside || !takes:
		d = d.doubted(finding.Warning, "it hangs if two lanes get here together")
	}
	p.report(read, d)
}

// contenders says how many lanes try for a lock together.
func (p *pass) contenders(l *flow.Loop, test flow.Test, read int) flow.Lanes {
	lanes := p.LanesEntering(l)
	if lanes == flow.Single || p.Lanes(read) == flow.Single && !p.Accumulates(read) && !p.Combined(read, test.Value) {
		return flow.Single
	}
	for _, first := range p.near(read) { // a compiler may peel the first try off the loop
		isPeeled := p.Insts[first].Op == p.Insts[read].Op && !p.isAttempt(first) && !p.Contains(l, p.BlockOf(first)) && p.Dominates(first, read)
		if isPeeled && p.takes(first) && p.Overlap(first, read) && p.Insts[first].Returns() {
			lanes = max(lanes, p.Lanes(first))
		}
	}
	return lanes
}

// releases reports whether instruction i writes the lock that another reads, other than in trying to take it.
func (p *pass) releases(i, read int) bool {
	return i != read && p.Writes(i) && (p.Overlap(i, read) || p.takes(read) && p.MayAlias(i, read)) && !p.isAttempt(i)
}

func (p *pass) isAttempt(i int) bool {
	if p.attempts == nil {
		p.attempts = map[int]bool{}
		for _, spin := range p.Spins() {
			for _, test := range spin.Tests {
				for _, read := range test.Reads {
					p.attempts[read] = true
				}
			}
		}
	}
	return p.attempts[i]
}

// releasedAfter reports whether a lane that leaves a loop goes on to release the lock without taking it anew.
func (p *pass) releasedAfter(l *flow.Loop, read int) (found bool) {
	var exits []int
	for from := range p.Exits(l) {
		exits = append(exits, p.Blocks[from].End-1)
	}
	p.Walk(func(i int) bool {
		if found || p.Contains(l, p.BlockOf(i)) {
			return false
		}
		found = p.releases(i, read) || p.calleeWrites(i, read)
		return !p.Writes(i) || !p.Overlap(i, read)
	}, exits...)
	return found
}

// calleeWrites reports whether instruction i calls a function that writes the address of a read: a fixed
// address, or one at a fixed distance from its first argument.
func (p *pass) calleeWrites(i, read int) bool {
	source := p.Callee(i)
	if source == nil {
		return false
	}
	lock, callee := p.Address(read), flow.New(p.Object, source)
	offset, passed := lock.Distance(p.Sum(p.Operand(i, isa.Operand{File: isa.Vector, Count: 1}, 0)))
	return slices.ContainsFunc(callee.Memory, func(j int) bool {
		if !callee.Writes(j) {
			return false
		}
		address := callee.Address(j)
		if len(address.Terms) == 0 {
			return len(lock.Terms) == 0 && address.Const == lock.Const
		}
		return passed && len(address.Terms) == 1 && address.Terms[0].Value.IsEntry(isa.Vector, 0) && int(address.Const) == offset
	})
}

// runsAlone reports whether the function only ever starts with one lane.
func (p *pass) runsAlone() bool {
	if p.Source.Kernel != nil {
		return p.workgroupSize() == 1
	}
	return p.calls().entersAlone(p.Source, map[*codeobj.Function]bool{})
}
